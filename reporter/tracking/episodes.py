"""An episode: one stretch of time in which an object is not synced. These values never change."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.findings import INCIDENT, Description, Key, State

EpisodeId = tuple[Key, int, int]
Transition = Literal["stale", "blocked", "failure", "resolved", "reminder"]
"""Each but a reminder is told once. `failure` is a real failure that follows a deliberate pause."""


class Notice(Struct, frozen=True, gc=False):
    """A transition as it was when it was recorded. It waits in `Told.queue` until it is sent."""

    transition: Transition
    at: int
    description: Description
    previous: State | None
    existing: bool = False
    """It was already so when the sink was added."""


class Told(Struct, frozen=True, gc=False):
    """What one sink has been told of one episode, or is queued to be told."""

    transitions: frozenset[Transition] = frozenset()
    """Those that are dealt with: queued, sent, given up, or recorded at a silent first run."""
    queue: tuple[Notice, ...] = ()
    """What is still to be sent, oldest first."""
    delivered: bool = False
    """The receiver has confirmed at least one notice."""
    unsure: bool = False
    """A notice may have arrived without our knowing."""
    silently: bool = False
    """A transition was only recorded, at the sink's silent first run."""
    was_paused: bool = False
    """One of the announcements was of a deliberate pause."""
    last_was_pause: bool = False
    """So was the latest."""
    named_root: bool = False
    """The sink has heard of this object's root, through this object or another."""
    withheld: str | None = None
    """Why the last run kept news from this sink."""
    thread: str | None = None
    """Where replies to the announcement go."""
    later_thread: str | None = None
    """The newest announcement's, if that was another message. People react to that one."""
    last_told: int = 0
    """For a sink that takes reminders: when it last got an announcement or one of those."""
    labels: Mapping[str, str] | None = None
    """Those by which the receiver knows the alert, as they were when it was first queued."""

    @property
    def announced(self) -> bool:
        return "stale" in self.transitions or "blocked" in self.transitions

    @property
    def unsent(self) -> list[Notice]:
        """The announcements in the queue, as against the end or a reminder."""
        return [
            notice for notice in self.queue if notice.transition not in ("resolved", "reminder")
        ]


NOTHING_TOLD = Told()


class Clock(Struct, frozen=True, gc=False):
    """The reporter's own measure of how long an object has differed."""

    since: int
    sightings: int = 0
    """Runs that have seen it differing since then. Counting stops when there are enough."""
    was_freed: bool = False
    """It has restarted once because the object stopped waiting for another."""
    seen: int = 0
    """The latest sighting."""
    earliest: int = 0
    """The last scan before the episode. No doubtful date can be older than that."""
    not_before: int = 0
    """When a block, a closed sync window or a stop of its controller last ended."""
    applied: str = ""
    """A hash of the revision that it had applied at the latest sighting."""
    held: bool = False
    """The last run doubted a stale or blocked verdict, and left it for the next to confirm."""


class Flaps(Struct, frozen=True, gc=False):
    """What is needed to tell that an object keeps breaking and recovering."""

    announced: int = 0
    """When this episode was first announced to any sink."""
    before: tuple[int, ...] = ()
    """The same for the object's recent episodes."""
    flapping: bool = False
    """This episode was the one too many, and its messages say so."""
    muted: bool = False
    """Nothing more is announced until the object keeps one state for a while."""


class Ack(Struct, frozen=True, array_like=True, gc=False):
    """Someone is on it. Part of the stored format."""

    until: int
    by: str
    comment: str = ""
    reactions: tuple[str, ...] = ()
    """The Slack users whose reactions have counted already."""


class Episode(Struct, frozen=True, kw_only=True, gc=False):
    key: Key
    uid: str = ""
    """A short hash. Another one means that the object was deleted and made again."""
    opened: int
    opened_run: int
    """The number of the run that opened it, which tells two episodes of one second apart."""
    description: Description
    """As at the latest sighting."""
    previous: State | None = None
    """The state before the present one. None if it was so when we first could look."""
    changed: int
    """When it entered its present state."""
    changed_run: int
    """The run that saw that. Zero if it was so when we first could look."""
    stuck: int = 0
    """When it was first stale or blocked."""
    clock: Clock
    waits: bool = False
    """It is stuck only because its root is."""
    root_stuck: int = 0
    """When its root was last seen stuck."""
    root_recovered: int = 0
    """The first run after that."""
    incident: Key | None = None
    """The incident that it is part of, which is then its root."""
    subsided: int = 0
    """Of an incident, since when most have been well again. Of a member, since when it has not
    been seen to fail in the incident's way."""
    peak: int = 0
    """Of an incident, the most members that have failed at once."""
    flaps: Flaps = Flaps()
    ignored: bool = False
    """By its annotation."""
    silenced_until: int = 0
    """By its annotation. Silences in the state are kept apart."""
    ack: Ack | None = None
    """The latest, which may have ended."""
    hushed: int = 0
    """When it was last seen silenced or acknowledged. When that ends, it is told again."""
    selector: str = ""
    """A hash of the label selector under which it was last listed."""
    unseen: int = 0
    """Since when no list has been able to show how it is."""
    audience: tuple[str, ...] = ()
    """The names of the sinks whose routes took it at the latest sighting."""
    told: Mapping[str, Told] = {}
    """By sink."""
    closed: int = 0
    outcome: str | None = None
    """How it closed: `synced` or `gone`."""

    @property
    def id(self) -> EpisodeId:
        return self.key, self.opened, self.opened_run

    @property
    def state(self) -> State:
        return self.description.state

    @property
    def reason(self) -> str | None:
        return self.description.reason

    @property
    def root(self) -> Key | None:
        root = self.description.root
        return self.incident or (root if isinstance(root, Key) else None)

    @property
    def held(self) -> bool:
        return self.clock.held

    @property
    def is_incident(self) -> bool:
        return self.key.kind == INCIDENT

    @property
    def has_queue(self) -> bool:
        return any(told.queue for told in self.told.values())

    def ack_at(self, now: int) -> Ack | None:
        return self.ack if self.ack and self.ack.until > now and not self.closed else None

    def told_to(self, sink: str) -> Told:
        return self.told.get(sink, NOTHING_TOLD)

    def with_told(self, changes: Mapping[str, Told]) -> "Episode":
        if all(self.told_to(sink) == told for sink, told in changes.items()):
            return self
        merged = {**self.told, **changes}
        return replace(self, told={s: told for s, told in merged.items() if told != NOTHING_TOLD})

    def notice(self, transition: Transition, at: int, *, existing: bool = False) -> Notice:
        return Notice(transition, at, self.description, self.previous, existing)
