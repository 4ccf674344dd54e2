"""An alert: something that sinks are told of, and what each of them has been told."""

from collections.abc import Mapping
from typing import Literal, Self

from msgspec.structs import replace

from reporter.rules.findings import Description, Key, State
from reporter.tracking.episodes import Episode, Stored

Transition = Literal["stale", "blocked", "failure", "resolved", "reminder", "joined"]
"""The first four are told once each. `failure` is a real failure that follows a pause."""
_ANNOUNCEMENTS = ("stale", "blocked", "failure")


class Notice(Stored, frozen=True):
    """A transition as it was when it was recorded. It waits in `Told.queue` until it is sent."""

    transition: Transition
    at: int
    description: Description | None = None
    """Without one, the message uses the alert's latest."""
    previous: State | None = None
    existing: bool = False
    """The object was already like this when the sink was added."""


class Told(Stored, frozen=True):
    """What one sink has been told of one alert, or is queued to be told."""

    transitions: frozenset[Transition] = frozenset()
    """The transitions that are dealt with: queued, sent, given up, or recorded."""
    queue: tuple[Notice, ...] = ()
    """Oldest first."""
    delivered: bool = False
    unsure: bool = False
    """A notice may have arrived without our knowing."""
    recorded: Description | None = None
    """How the sink's silent first run found the object. An announcement clears this."""
    was_paused: bool = False
    """One of the announcements was of a pause."""
    last_was_pause: bool = False
    withheld: str | None = None
    """Why the last run kept news from this sink."""
    member_of: Key | None = None
    """The root or the incident whose alert stays open at this sink for the object's sake."""
    named: int = 0
    """When that alert named or counted the object. Zero if it has yet to."""
    threads: tuple[str, ...] = ()
    """Replies go to the first announcement. People may react to any."""
    last_told: int = 0
    is_owed_reminder: bool = False
    """The alert has been silenced or acknowledged since it was last told."""
    went_elsewhere: bool = False
    """The alert was told, but the sink has been pointed at another receiver since."""
    labels: Mapping[str, str] | None = None
    """The labels by which the receiver knows the alert, as they were when it was first queued."""

    @property
    def announced(self) -> bool:
        return "stale" in self.transitions or "blocked" in self.transitions

    @property
    def unsent(self) -> list[Notice]:
        """The announcements in the queue, as against what only follows them up."""
        return [one for one in self.queue if one.transition in _ANNOUNCEMENTS]

    @property
    def is_open(self) -> bool:
        """The sink has heard of the alert, or is about to."""
        return self.delivered or bool(self.unsent)

    @property
    def is_only_a_pause(self) -> bool:
        return self.last_was_pause and self.transitions == {"blocked"}

    def without(self, dropped: list[Notice]) -> "Told":
        """A sink that never hears of an alert does not hear of its end either."""
        told = replace(self, queue=tuple(one for one in self.queue if one not in dropped))
        return told if told.is_open else replace(told, queue=())


NOTHING_TOLD = Told()


class Alert(Episode, frozen=True, kw_only=True):
    """An episode, with what each sink has been told of it."""

    told: dict[str, Told] = {}
    """By sink."""

    @property
    def is_finished(self) -> bool:
        """It is closed, and each sink that knew of it has heard so, even one out of the config."""
        return bool(self.closed) and all(
            "resolved" in told.transitions and not told.queue for told in self.told.values()
        )

    def told_to(self, sink: str) -> Told:
        return self.told.get(sink, NOTHING_TOLD)

    def with_told(self, changes: Mapping[str, Told]) -> Self:
        if all(self.told_to(sink) == told for sink, told in changes.items()):
            return self
        merged = {**self.told, **changes}
        return replace(self, told={s: told for s, told in merged.items() if told != NOTHING_TOLD})


class Bundle(Alert, frozen=True, kw_only=True):
    """One sink's alert for an incident, or for a root that has no alert of its own there."""

    stands_for_root: bool = False
    """The sink has not been told of the root itself, only of what waits on it."""
    subject: str = ""
    """What the receiver knows the alert by, if an earlier release did not use its key."""

    @property
    def sink(self) -> str:
        return next(iter(self.told))


class BlindSpot(Alert, frozen=True, kw_only=True):
    """Something that the reporter cannot see, or a sink that it cannot reach."""
