"""An alert: something that sinks are told of, and what each of them has been told."""

from collections.abc import Mapping
from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.findings import Description, Key, State

STOPPED = "controller/"
"""How the subject of a blind spot begins, if that is a stopped controller."""

AlertId = tuple[Key, int, int]
Transition = Literal["stale", "blocked", "failure", "resolved", "reminder"]
"""Each but a reminder is told once. `failure` is a real failure that follows a deliberate pause."""


class Stored(Struct, frozen=True, omit_defaults=True, gc=False):
    """Part of the stored format: a field is kept by its name, unless it has its default."""


class Notice(Stored, frozen=True):
    """A transition as it was when it was recorded. It waits in `Told.queue` until it is sent."""

    transition: Transition
    at: int
    description: Description | None = None
    """The end needs none: it has the alert's last."""
    previous: State | None = None
    existing: bool = False
    """It was already so when the sink was added."""


class Told(Stored, frozen=True):
    """What one sink has been told of one alert, or is queued to be told."""

    transitions: frozenset[Transition] = frozenset()
    """Those that are dealt with: queued, sent, given up, or recorded."""
    queue: tuple[Notice, ...] = ()
    """Oldest first."""
    delivered: bool = False
    unsure: bool = False
    """A notice may have arrived without our knowing."""
    recorded: Description | None = None
    """How the sink's silent first run found it, until something is announced."""
    was_paused: bool = False
    """One of the announcements was of a pause."""
    last_was_pause: bool = False
    withheld: str | None = None
    """Why the last run kept news from this sink."""
    bundle: Key | None = None
    """The sink heard of it as a member of this root's alert."""
    threads: tuple[str, ...] = ()
    """Replies go to the first announcement. People may react to any."""
    last_told: int = 0
    is_owed_reminder: bool = False
    """It has been silenced or acknowledged since it was last told."""
    went_elsewhere: bool = False
    """It was told, but the sink has had another receiver since."""
    labels: Mapping[str, str] | None = None
    """Those by which the receiver knows the alert, as they were when it was first queued."""

    @property
    def announced(self) -> bool:
        return "stale" in self.transitions or "blocked" in self.transitions

    @property
    def unsent(self) -> list[Notice]:
        """The announcements in the queue, as against the end or a reminder."""
        return [one for one in self.queue if one.transition not in ("resolved", "reminder")]

    def without(self, dropped: list[Notice]) -> "Told":
        """A sink that never hears of an alert does not hear of its end either."""
        told = replace(self, queue=tuple(one for one in self.queue if one not in dropped))
        return told if told.unsent or told.delivered else replace(told, queue=())


NOTHING_TOLD = Told()


class Alert(Stored, frozen=True, kw_only=True):
    """An object's episode is one. So are a sink's bundle of episodes, and a blind spot."""

    key: Key
    opened: int
    opened_run: int
    """The number of the run that opened it, which tells two alerts of one second apart."""
    description: Description
    """As at the latest sighting."""
    told: dict[str, Told] = {}
    """By sink."""
    closed: int = 0
    outcome: str | None = None
    """`synced` or `gone`."""

    @property
    def id(self) -> AlertId:
        return self.key, self.opened, self.opened_run

    @property
    def state(self) -> State:
        return self.description.state

    @property
    def reason(self) -> str | None:
        return self.description.reason

    @property
    def is_finished(self) -> bool:
        """It is closed, and each sink that knew of it has heard, even one out of the config."""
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
