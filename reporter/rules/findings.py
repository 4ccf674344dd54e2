"""What a scan finds."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field

from reporter.rules.times import format_age, is_past


class State(StrEnum):
    SYNCED = "synced"
    PENDING = "pending"
    STALE = "stale"
    BLOCKED = "blocked"
    UNKNOWN = "unknown"


STUCK = (State.STALE, State.BLOCKED)
WORST_FIRST = (State.BLOCKED, State.STALE, State.PENDING, State.UNKNOWN, State.SYNCED)
PAUSES = ("AutoSyncOff", "Suspended", "ReconcileSkipped")
SOURCE_REASONS = ("SourceFailing", "SourceSuspended", "BehindSource")
LACKS_SOURCE = ("ArtifactFailed", "SourceNotReady", "SourceUnavailable")
LACKS_DEPENDENCY = "DependencyNotReady"
WAITING_REASONS = (*SOURCE_REASONS, *LACKS_SOURCE, LACKS_DEPENDENCY, "ChartPullError")
"""Any other reason is the object's own trouble, whatever goes on upstream."""
IN_FLIGHT_REASONS = ("Reconciling", "RevisionNotApplied")
OWN_REASONS = (
    *PAUSES,
    *SOURCE_REASONS,
    *("Deleting", "SyncFailed", "SyncRunning", "OutOfSync", "SelfHealOff", "RollingSync"),
    *IN_FLIGHT_REASONS,
    "DriftDetected",
)
"""Those that the rules name. The reconcilers have any number more."""
FROZEN = "StatusFrozen"

Counts = dict[State, int]
ListStatus = Literal["ok", "forbidden", "failed"]
Absence = Literal["certain", "unconfirmed", "meaningless"]
"""What it means that an object is not there. Only a file, which may be cut, leaves a doubt."""


class Key(NamedTuple):
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return "/".join(self)

    @property
    def path(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


def root_of(cause: str | None) -> Key | None:
    """The object that a cause names. A cycle or a missing target names none."""
    parts = (cause or "").split("/", 2)
    return Key(*parts) if len(parts) == len(Key._fields) else None


class Verdict(Struct, frozen=True):
    state: State
    reason: str | None = None
    detail: str = ""
    revision: str | None = None
    tentative: bool = False
    """Usually a new commit caught just before its sync, so a run holds it once."""
    undecided: bool = False
    """A deep check that could change it lacked its list."""
    mid_pass: bool = False
    """Flux is trying just now, which hides why the last attempt failed."""
    clock_paused: bool = False
    patience: float = 0
    """The reporter's own clock waits at least this long, whatever the threshold."""
    last_success: int | None = None
    heals: int = 0
    manual: bool = False
    """Synced, but with auto-sync off."""


SYNCED = Verdict(State.SYNCED)
UNREPORTED = Verdict(State.UNKNOWN, "Unreported", "no usable status")


class Moment(Struct, frozen=True):
    """When, and how strictly, an object is judged."""

    now: int
    threshold: float
    frozen_after: float = 0

    def state_since(self, anchor: int | None) -> State:
        if anchor is not None and is_past(self.now - anchor, self.threshold):
            return State.STALE
        return State.PENDING

    def phrase(self, wording: str, anchor: int | None, undated: str = "age unknown") -> str:
        return undated if anchor is None else wording.format(format_age(self.now - anchor))


class Finding(Struct):
    key: Key
    uid: str
    verdict: Verdict
    moment: Moment
    labels: dict[str, str] = {}
    """All of them, for routing. Only those under `show_labels` go any further."""
    ignored: bool = False
    silenced_until: int = 0
    bad_annotations: tuple[str, ...] = ()
    links: Any = None
    """With `deep`: references for matching objects to each other. Never printed."""
    source_was_checked: bool = False
    project: str | None = None
    cause: str | None = None
    audience: tuple[str, ...] = ()


class Scope(Struct, frozen=True):
    namespaces: tuple[str, ...] = ()
    selector: str = ""
    kinds: tuple[str, ...] = ()


class KindResult(Struct):
    kind: str
    api_version: str
    status: ListStatus = "ok"
    error: str | None = None
    findings: list[Finding] = []
    """All that are not synced, and the synced ones that something still needs."""
    tally: Counter[tuple[tuple[str, ...], bool]] = field(default_factory=Counter)
    """The other synced objects, counted by audience and by `manual`."""
    listed: set[str] = set()
    """The namespaces whose list succeeded. The empty name stands for all."""
    refused: set[str] = set()

    def covers(self, namespace: str) -> bool:
        return "" in self.listed or namespace in self.listed

    def _verdicts(self, sink: str | None) -> Iterator[tuple[Verdict, int]]:
        for (audience, manual), count in self.tally.items():
            if sink is None or sink in audience:
                yield Verdict(State.SYNCED, manual=manual), count
        for finding in self.findings:
            if sink is None or sink in finding.audience:
                yield finding.verdict, 1

    def counts(self, sink: str | None = None) -> Counts:
        counts = dict.fromkeys(State, 0)
        for verdict, count in self._verdicts(sink):
            counts[verdict.state] += count
        return counts

    def remarks(self, sink: str | None = None) -> Counter[str]:
        """How many objects are `manual`, `frozen` and `undecided`."""
        remarks: Counter[str] = Counter()
        for verdict, count in self._verdicts(sink):
            remarks["manual"] += count * (verdict.manual and verdict.state is State.SYNCED)
            remarks["frozen"] += count * (verdict.reason == FROZEN)
            remarks["undecided"] += count * verdict.undecided
        return remarks


class Scan(Struct):
    time: int
    threshold: float
    scope: Scope
    kinds: list[KindResult] = []
    error: str | None = None
    """Discovery failed, so nothing is known."""
    absence: Absence = "certain"

    def findings(self) -> Iterator[Finding]:
        for result in self.kinds:
            yield from result.findings

    def errors(self) -> list[str]:
        failed = [result for result in self.kinds if result.status == "failed"]
        return [self.error] if self.error else [f"cannot list {r.kind}: {r.error}" for r in failed]
