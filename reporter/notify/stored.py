"""What one run leaves for the next. These structs are the stored format, and never change in place.

A field may be added, with a default. Anything else needs a new format number and a migration.
"""

from collections.abc import Callable
from typing import Any, Literal

from msgspec.structs import replace

from cron.window import Window
from reporter.notify.alerts import Alert, BlindSpot, Bundle
from reporter.notify.commits import Blame, Posts
from reporter.notify.sent import SentLog
from reporter.rules.findings import STUCK, Counts, Key, ListStatus
from reporter.tracking.episodes import Stored
from reporter.tracking.silences import Ack, Silence
from reporter.tracking.tracked import Tracked

FORMAT = 3

Trend = dict[str, int]
"""By local date, the most objects that needed a person at once."""


class Lost(Stored, frozen=True):
    """The exceptions to at-least-once delivery, counted since the sink was added."""

    flapping: int = 0
    rejected: int = 0
    expired: int = 0


class PossiblePage(Stored, frozen=True):
    """A page that may have been open before the first run, and the objects that it would be for."""

    key: Key
    members: tuple[Key, ...]


class SinkRecord(Stored, frozen=True):
    added_run: int = 0
    """The first run with this sink that could read the cluster."""
    silent_start: bool = False
    """What was stuck by that run is recorded and not announced."""
    for_people: bool = False
    role: Literal["", "owner", "fallback"] = ""
    """An owner has a `match` and alerts, and so takes objects away from a fallback."""
    active_during: tuple[Window, ...] = ()
    receiver: str = ""
    """A hash of where its alerts go. Another receiver has heard nothing yet."""
    absent_since: int = 0
    """Since when the sink has been missing from the config."""
    failing_since: int = 0
    rejected_in_a_row: int = 0
    lost: Lost = Lost()
    digest_since: int = 0
    """The time of its last digest, or of its first run."""
    digest_checked: int = 0
    """Up to when the digest's schedule has been looked at. Zero unless it takes the digest."""
    digest_made_up: str = ""
    """The date on which it got a digest that was due on an earlier one."""
    digest_lost: dict[str, Lost] = {}
    """By sink, the losses that its last digest had counted."""
    digest_due: int = 0
    """The scheduled time of the digest that it is owed, if any."""
    digest_counts: dict[str, Counts] | None = None
    """By kind, the counts in its last digest, against which the next shows changes."""
    trend: Trend = {}
    """Counts only the sink's own objects. It is empty for a sink that takes them all."""
    possible_pages: list[PossiblePage] = []
    type: str = ""
    shadow: bool = False
    """A sink is a new one when its type changes, and when it enters or leaves shadow."""
    blames: list[Blame] = []
    posts: dict[str, Posts] = {}
    """By the `commit_id` of a blame. Only a sink that posts to a forge has these two."""
    synced_at: dict[str, dict[str, str]] = {}
    """For the apps of such a sink that have been Synced at a later commit than they last deployed:
    by app, and by the start of that deployed commit, the later one."""


class KindSummary(Stored, frozen=True):
    kind: str
    status: ListStatus
    counts: Counts
    frozen: int = 0
    grant: str = ""
    """If it is forbidden, where the permission to list it is to be found."""
    unknown: tuple[str, ...] = ()
    """The first few objects whose state is unknown, as NAMESPACE/NAME."""

    @property
    def is_unread(self) -> bool:
        return self.status != "ok" and not any(self.counts.values())


class Claim(Stored, frozen=True):
    """A run that is sending holds this, so that no other sends the same."""

    holder: str
    """A random name for that run."""
    until: int
    until_wall: float
    """The same end on the real clock, which differs under `--now`."""


class Habits(Stored, frozen=True):
    """What is remembered of an object between episodes: that it flaps, or is paused by routine."""

    failures: tuple[int, ...] = ()
    """When each of its recent episodes was first announced as a failure."""
    heard: frozenset[tuple[str, str | None]] = frozenset()
    """The sinks that heard of those, each with a reason."""
    flapping: int = 0
    """While it is kept quiet for flapping: when it last changed."""
    brief_pause: int = 0
    """When its last pause ended, if that was within the threshold."""


NO_HABITS = Habits()


class StoredState(Tracked, frozen=True, kw_only=True):
    format: int = FORMAT
    former_names: list[tuple[str, int]] = []
    """The cluster's former names, each with the last run that was made under it."""
    write: str = ""
    """Random for each write, so that a writer can recognise its own."""
    claim: Claim | None = None
    last_run: int = 0
    last_error: str | None = None
    after_loss: bool = False
    """An unreadable state came before this one, so no sink may start silently."""
    kinds: list[KindSummary] = []
    """The last scan's counts."""
    unchecked: tuple[str, ...] = ()
    """The kinds that it left out, since no run has had the right to list them."""
    trend: Trend = {}
    sinks: dict[str, SinkRecord] = {}
    silences: list[Silence] = []
    acks: dict[str, Ack] = {}
    """By object, for as long as its episode is open. One that has ended keeps its reactions."""
    episodes: list[Alert] = []
    bundles: list[Bundle] = []
    blind_spots: list[BlindSpot] = []
    habits: dict[str, Habits] = {}
    """By object."""
    sent: dict[str, SentLog] = {}
    """By sink."""

    @property
    def alerts(self) -> list[Alert]:
        return [*self.blind_spots, *self.bundles, *self.episodes]

    def open_episodes(self) -> dict[Key, Alert]:
        return {episode.key: episode for episode in self.episodes if not episode.closed}

    def stuck_objects(self) -> list[Alert]:
        return [one for one in self.episodes if not one.closed and one.state in STUCK]

    def name_at(self, run: int) -> str:
        """What is open at a receiver under a former name must be closed under that name."""
        return next((name for name, last in self.former_names if run <= last), self.cluster)

    def with_alerts(self, change: Callable[[Any], Any]) -> "StoredState":
        """`change` gets each alert, whatever its kind, and returns it changed or not."""
        return replace(
            self,
            blind_spots=list(map(change, self.blind_spots)),
            bundles=list(map(change, self.bundles)),
            episodes=list(map(change, self.episodes)),
        )

    def with_losses(self, why: str, by_sink: dict[str, int]) -> "StoredState":
        sinks = dict(self.sinks)
        for name in sinks.keys() & by_sink.keys():
            lost, count = sinks[name].lost, getattr(sinks[name].lost, why) + by_sink[name]
            sinks[name] = replace(sinks[name], lost=replace(lost, **{why: count}))
        return replace(self, sinks=sinks)
