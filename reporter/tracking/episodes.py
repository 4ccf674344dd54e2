"""An episode: one stretch of time in which an object is not synced."""

from msgspec.structs import replace

from reporter.rules.findings import Key, State
from reporter.rules.incidents import Failure
from reporter.tracking.alerts import Alert, Stored


class Clock(Stored, frozen=True):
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


class Episode(Alert, frozen=True, kw_only=True):
    uid: str = ""
    """A short hash. Another one means that the object was deleted and made again."""
    previous: State | None = None
    """The state before the present one. None if it was so when we first could look."""
    changed: int = 0
    """When it entered its present state."""
    changed_run: int = 0
    """The run that saw that. Zero if it was so when we first could look."""
    stuck: int = 0
    """When it was first stale or blocked."""
    failed: int = 0
    """When it first was so for another reason than a pause. Retries do not move this."""
    paused: int = 0
    """Since when it has been paused, if it is."""
    clock: Clock = Clock(0)
    threshold: float = 0
    failure: Failure | None = None
    waits: bool = False
    """It is stuck only because its root is."""
    group: Key | None = None
    """The incident, or else the root, of which people hear in its place."""
    lapsed: int = 0
    """Since when it has not been seen to belong to that."""
    flapping: bool = False
    """This episode was the one too many, and its messages say so."""
    ignored: bool = False
    silenced_until: int = 0
    """Both by its annotations."""
    selector: str = ""
    """A hash of the label selector under which it was last listed."""
    unseen: int = 0
    """Since when no list has been able to show how it is."""
    audience: tuple[str, ...] = ()
    """The names of the sinks whose routes took it at the latest sighting."""

    @property
    def held(self) -> bool:
        return self.clock.held

    @property
    def stuck_since(self) -> int:
        return self.paused or self.failed

    @property
    def roots(self) -> list[Key]:
        """What it waits on, and the incident that it is part of."""
        keys = self.description.root if self.waits else None, self.group
        return [key for key in dict.fromkeys(keys) if isinstance(key, Key)]

    def reduced(self) -> "Episode":
        """Without what only an open episode needs."""
        return replace(self, uid="", clock=Clock(0), failure=None, changed=0, failed=0, paused=0)
