"""An episode: one stretch of time in which an object is not synced."""

from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.findings import Description, Key, State

EpisodeId = tuple[Key, int, int]


class Stored(Struct, frozen=True, omit_defaults=True, gc=False):
    """Part of the stored format: a field is kept by its name, unless it has its default."""


class Clock(Stored, frozen=True):
    """Measures how long an object has differed."""

    since: int
    seen: int = 0
    """When a run last saw the object differ."""
    restarted: int = 0
    """When a block, a wait, a closed sync window or a stop of the controller last ended.
    A date in the status does not count from earlier than this."""
    was_freed: bool = False
    """The clock has already restarted once because the object stopped waiting for another."""
    applied: str = ""
    """A hash of the revision that the object had applied when it was last seen."""
    held: bool = False
    """The last run doubted that the object was blocked, and left that for the next to confirm."""


class Failure(Stored, frozen=True):
    """How an object fails, and when it began to."""

    reason: str
    since: int
    diagnosis: str | None = None
    """Empty if the message names no cause that we know. None if no message has been read."""


class Episode(Stored, frozen=True, kw_only=True):
    key: Key
    opened: int
    opened_run: int
    """The number of the run that opened the episode, which tells two of one second apart."""
    description: Description
    """How the object was when it was last seen."""
    closed: int = 0
    outcome: str | None = None
    """`synced` or `gone`, once the episode is closed."""
    uid: str = ""
    """A short hash of the UID. Another one means that the object was deleted and made again."""
    previous: State | None = None
    """The state before the present one. None if the object was like this at our first look."""
    changed: int = 0
    """When the object entered its present state."""
    changed_run: int = 0
    """The run that saw it enter that state. Zero if it was like this at our first look."""
    stuck: int = 0
    """When the object was first stale or blocked."""
    failed: int = 0
    """When it was first stale or blocked by a failure, or else when it last left an incident."""
    failing_since: int = 0
    """When we first saw the failure that made it stale or blocked. Retries do not move this."""
    paused: int = 0
    """When the present pause began. Zero if the object is not paused."""
    clock: Clock = Clock(0)
    threshold: float = 0
    failure: Failure | None = None
    """For a member of an incident, this stays the failure for which it is a member."""
    waits_on: Key | None = None
    """The root with which the object is told."""
    incident: Key | None = None
    """The incident of which the object, or its root, is a member."""
    strayed: int = 0
    """When the object was first seen not to wait on its root, or not to fail as its incident does.
    Zero if it still does."""
    flapping: bool = False
    """This episode was the one too many, and its messages say so."""
    ignored: bool = False
    silenced_until: int = 0
    """Set by the annotations `drift-reporter/ignore` and `silence-until`."""
    selector: str = ""
    """A hash of the label selector under which the object was last listed."""
    unseen: int = 0
    """When lists stopped showing how the object is. Zero if the last one showed it."""
    audience: tuple[str, ...] = ()
    """The names of the sinks whose routes took the object when it was last seen."""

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
    def held(self) -> bool:
        return self.clock.held

    @property
    def group(self) -> Key | None:
        """The incident, or else the root, of which people hear in the object's place."""
        return self.incident or self.waits_on

    @property
    def groups(self) -> list[Key]:
        """The object's root and its incident, as far as it has them."""
        return [key for key in (self.waits_on, self.incident) if key]

    def reduced(self) -> Self:
        """Without what only an open episode needs."""
        times = dict.fromkeys(["changed", "failed", "failing_since", "paused", "strayed"], 0)
        return replace(self, uid="", clock=Clock(0), failure=None, **times)
