"""What tracking keeps from one run to the next, and what it makes of a scan."""

from collections.abc import Sequence

from msgspec import Struct

from reporter.rules.findings import Description, Key
from reporter.rules.scans import Scan
from reporter.tracking.controllers import STOPPED, Freeze, Pulse
from reporter.tracking.corrections import Corrections
from reporter.tracking.episodes import Episode, Stored
from reporter.tracking.history import History
from reporter.tracking.incidents.incident import Incident


class Memory(Stored, frozen=True):
    """What tracking keeps beside the episodes."""

    corrections: dict[str, Corrections] = {}
    """By object."""
    pulses: dict[str, Pulse] = {}
    """By controller."""
    incidents: list[Incident] = []


class Tracked(Struct, frozen=True, kw_only=True):
    """The part of the stored state that knows nothing of sinks."""

    cluster: str
    run: int = 0
    """How many runs have been recorded."""
    gap: int = 0
    """Seconds between the last two runs."""
    last_scan: int = 0
    """The time of the last run that could read the cluster."""
    scope: str = ""
    """A hash of the last scan's namespaces, selector and kinds."""
    readable: dict[str, list[str]] = {}
    """By kind, the namespaces in which some run could list it."""
    never_read: list[str] = []
    """Kinds that have been installed, and unreadable, since the first run."""
    episodes: Sequence[Episode] = []
    """Oldest first, which is what keeps each object's events in order."""
    memory: Memory = Memory()
    history: History = History()


class TrackedScan(Scan, frozen=True):
    """A scan whose verdicts have been weighed against earlier runs."""

    groups: dict[Key, Key] = {}
    """For each object that has one, the incident or else the root that stands for it."""
    incidents: dict[Key, Description] = {}
    freezes: dict[str, Freeze] = {}
    """Where statuses are no longer renewed, by the subject of the `blind` event that says so."""
    unchecked: tuple[str, ...] = ()
    """Kinds that the reporter can do without, and that no run has had the right to list."""

    @property
    def stopped(self) -> list[str]:
        """The controllers that write no status at all."""
        return [one.removeprefix(STOPPED) for one in self.freezes if one.startswith(STOPPED)]
