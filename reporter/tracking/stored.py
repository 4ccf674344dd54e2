"""What one run leaves for the next. These structs are the stored format.

Fields may be added, with a default and at the end: older releases skip them. Anything else needs
a new format number and a migration.
"""

from enum import IntFlag
from fnmatch import fnmatchcase

from msgspec import Struct

from reporter.rules.findings import Counts, Key, ListStatus, State

FORMAT = 1

EpisodeId = tuple[Key, int, int]
Trend = dict[str, int]
"""By local date, the most objects that needed a person at once."""


class Told(IntFlag):
    """What one sink has been told, or is queued to be told, in one episode."""

    STALE = 1
    BLOCKED = 2
    FAILURE_AFTER_PAUSE = 4
    LAST_WAS_PAUSE = 8
    CLOSED = 16
    DELIVERED = 32
    UNSURE = 64
    """An announcement may have arrived without our knowing."""
    SILENTLY = 128
    NAMED_ROOT = 256
    """It has been told of this object's root, through this object or another."""
    WAS_PAUSED = 512


ANNOUNCED = Told.STALE | Told.BLOCKED


class Notice(Struct, array_like=True):
    """A transition as it was recorded, kept until no sink is owed it."""

    transition: str
    """`stale`, `blocked`, `failure` or `resolved`. An episode has one id for each."""
    at: int
    state: State
    previous: State | None
    reason: str | None
    revision: str | None
    detail: str
    cause: str | None
    existing: bool
    owed: list[str]


class Episode(Struct, array_like=True):
    key: Key
    uid: str
    opened: int
    opened_run: int
    state: State
    previous: State | None
    changed: int
    changed_run: int
    clock: int
    sightings: int = 0
    heals: int = 0
    held: bool = False
    stuck: int = 0
    """When it was first stale or blocked."""
    reason: str | None = None
    revision: str | None = None
    detail: str = ""
    cause: str | None = None
    shielded: int = 0
    """When its root was last seen stuck."""
    labels: dict[str, str] = {}
    ignored: bool = False
    silenced_until: int = 0
    selector: str = ""
    unseen: int = 0
    """Since when no list has been able to show it."""
    audience: tuple[str, ...] = ()
    told: dict[str, int] = {}
    withheld: dict[str, str] = {}
    notices: list[Notice] = []
    threads: dict[str, str] = {}
    announced: int = 0
    announced_before: list[int] = []
    flapping: bool = False
    muted: bool = False
    closed: int = 0
    outcome: str | None = None
    was_freed: bool = False
    """Its clock has restarted once because it stopped waiting."""

    @property
    def id(self) -> EpisodeId:
        return self.key, self.opened, self.opened_run

    def told_to(self, sink: str) -> Told:
        return Told(self.told.get(sink, 0))

    def notice(self, transition: str, at: int) -> Notice:
        """A snapshot of how things stand."""
        facts = self.state, self.previous, self.reason, self.revision, self.detail, self.cause
        return Notice(transition, at, *facts, existing=False, owed=[])

    def owed_to(self, sink: str) -> list[Notice]:
        return [notice for notice in self.notices if sink in notice.owed]

    def strike(self, notice: Notice, sink: str) -> None:
        notice.owed.remove(sink)
        self.notices = [other for other in self.notices if other.owed]


class Spell(Struct):
    """A stretch of time in which the reporter cannot see, or cannot tell."""

    subject: str
    since: int
    opened_run: int
    detail: str
    ended: int = 0
    queued: list[str] = []
    owed: list[str] = []
    owed_end: list[str] = []


class Silence(Struct):
    pattern: str
    until: int
    comment: str = ""

    def covers(self, key: Key) -> bool:
        return pattern_covers(self.pattern, key)


def pattern_covers(pattern: str, key: Key) -> bool:
    """A pattern is globs for `name`, `namespace/name` or `Kind/namespace/name`."""
    globs = reversed(pattern.lower().split("/", 2))
    return all(map(fnmatchcase, (part.lower() for part in reversed(key)), globs))


class Lost(Struct):
    """The exceptions to at-least-once delivery, counted since the sink was added."""

    flapping: int = 0
    rejected: int = 0
    expired: int = 0


class SinkRecord(Struct):
    added_run: int
    silent_start: bool
    digest_since: int
    lost: Lost
    tracks: bool = False
    absent_since: int = 0
    failing_since: int = 0
    rejected_in_a_row: int = 0
    digest_checked: int = 0
    """Zero unless it takes the digest."""
    digest_made_up: str = ""
    digest_lost: dict[str, Lost] = {}
    """By sink, the losses that its last digest had counted."""
    digest_due: int = 0
    digest_counts: dict[str, Counts] | None = None
    trend: Trend = {}


class KindSummary(Struct):
    kind: str
    status: ListStatus
    counts: Counts
    frozen: int = 0


class Claim(Struct):
    holder: str
    until: int
    until_wall: float
    """The same end on the real clock, which differs under `--now`."""


class StoredState(Struct, kw_only=True):
    format: int = FORMAT
    cluster: str
    former_names: list[tuple[str, int]] = []
    """Each with the last run that was made under it."""
    write: str = ""
    """Random for each write, so that a writer can recognise its own."""
    run: int = 0
    last_run: int = 0
    gap: int = 0
    """Seconds between the last two runs."""
    last_scan: int = 0
    last_error: str | None = None
    after_loss: bool = False
    claim: Claim | None = None
    scope: str = ""
    readable: dict[str, list[str]] = {}
    never_read: list[str] = []
    kinds: list[KindSummary] = []
    trend: Trend = {}
    sinks: dict[str, SinkRecord] = {}
    silences: list[Silence] = []
    spells: list[Spell] = []
    episodes: list[Episode] = []
    """Oldest first, which is what keeps each object's events in order."""

    def open_episodes(self) -> dict[Key, Episode]:
        return {episode.key: episode for episode in self.episodes if not episode.closed}

    def name_at(self, run: int) -> str:
        """What is open at a receiver under a former name must be closed under that name."""
        return next((name for name, last in self.former_names if run <= last), self.cluster)

    def silenced_until(self, episode: Episode, now: int) -> int:
        """Zero if it is not silenced."""
        ends = [silence.until for silence in self.silences if silence.covers(episode.key)]
        until = max([episode.silenced_until, *ends])
        return until if until > now else 0
