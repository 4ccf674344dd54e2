"""What one look at a cluster finds. A scan is never changed after it is made."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Self
from zlib import crc32

from msgspec import Struct, field
from msgspec.structs import replace

from reporter.rules.findings import (
    Absence,
    Counts,
    Finding,
    Heartbeat,
    Key,
    ListStatus,
    State,
    Verdict,
)
from reporter.rules.kinds import Kind
from reporter.rules.reading.redact import fingerprint
from reporter.rules.reading.shares import Share
from reporter.rules.reasons import FROZEN

SAMPLES = 9


class Scope(Struct, frozen=True):
    namespaces: tuple[str, ...] = ()
    selector: str = ""
    kinds: tuple[str, ...] = ()
    chosen_kinds: tuple[str, ...] = ()
    """Those that the config names, if it narrows them."""

    @property
    def id(self) -> str:
        return fingerprint(sorted(self.namespaces), self.selector, self.kinds, length=12)


class KindResult(Struct, frozen=True):
    kind: Kind
    api_version: str
    status: ListStatus = "ok"
    error: str | None = None
    findings: list[Finding] = []
    """All that are not synced, and the synced ones that something still needs."""
    unselected: list[Finding] = []
    """Those that the selector leaves out, of a kind that explains others."""
    tally: Counter[tuple[tuple[str, ...], bool]] = field(default_factory=Counter)
    """The other synced objects, counted by audience and by `manual`."""
    sharing: Counter[Share] = field(default_factory=Counter)
    """With `deep`: how many objects, in any state, have each thing in common."""
    channels: Counter[str] = field(default_factory=Counter)
    """How many objects ask for each Slack channel."""
    due: list[int] = []
    """For each object with a heartbeat, when that should be renewed."""
    last_renewed: int = 0
    """When the controller last renewed any of these statuses."""
    samples: dict[str, Heartbeat] = {}
    """The heartbeats of a few objects, which are the same few at every run."""
    keys: set[Key] = set()
    """With `deep`, those of a Flux kind: what is not among them is missing."""
    namespaces: set[str] = set()
    """Those that hold its objects."""
    listed: set[str] = set()
    """The namespaces whose list succeeded. The empty name stands for all."""
    refused: set[str] = set()
    """The namespaces whose list was forbidden."""

    def note_sample(self, key: Key, heartbeat: Heartbeat) -> None:
        """Keeps it if its name's checksum is among the lowest, which favours no team or cluster."""
        checksum = f"{crc32(key.path.encode()):08x}"
        if len(self.samples) < SAMPLES or checksum < max(self.samples):
            self._keep_lowest({checksum: heartbeat})

    def _keep_lowest(self, samples: Mapping[str, Heartbeat]) -> None:
        self.samples.update(samples)
        while len(self.samples) > SAMPLES:
            del self.samples[max(self.samples)]

    def with_page(self, page: "KindResult") -> "KindResult":
        """Takes in one page of a list, while the scan is being made."""
        self.findings.extend(page.findings)
        self.unselected.extend(page.unselected)
        self.due.extend(page.due)
        self.tally.update(page.tally)
        self.sharing.update(page.sharing)
        self.channels.update(page.channels)
        self._keep_lowest(page.samples)
        self.keys.update(page.keys)
        self.namespaces.update(page.namespaces)
        return replace(self, last_renewed=max(self.last_renewed, page.last_renewed))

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


class Scan(Struct, frozen=True):
    time: int
    threshold: float
    scope: Scope
    kinds: dict[str, KindResult] = {}
    error: str | None = None
    """Discovery failed, so nothing is known."""
    absence: Absence = "certain"
    is_live: bool = True
    """It comes from an API server, and not from files."""
    deep: bool = False
    frozen_after: float = 0
    drift_age_for: Mapping[str, float] = {}

    def findings(self) -> Iterator[Finding]:
        for result in self.kinds.values():
            yield from result.findings

    def errors(self) -> list[str]:
        failed = {name: one.error for name, one in self.kinds.items() if one.status == "failed"}
        errors = [f"cannot list {name}: {error}" for name, error in failed.items()]
        return [self.error] if self.error else errors

    def hides(self, key: Key) -> bool:
        """Whether a failed or forbidden list keeps us from seeing this object."""
        result = self.kinds.get(key.kind)
        return result is not None and result.status != "ok" and not result.covers(key.namespace)

    def lacks(self, key: Key) -> bool:
        """Whether the scan shows that no such Flux object exists."""
        result = self.kinds.get(key.kind)
        if result is None or self.scope.selector or not result.covers(key.namespace):
            return False
        # A dump shows that an object is missing only if it holds that kind from that namespace.
        return key not in result.keys and (self.is_live or key.namespace in result.namespaces)

    def revised(self, revisions: Mapping[Key, Finding]) -> Self:
        """A copy in which these findings stand in for those of the same objects."""
        if not revisions:
            return self
        kinds = {
            name: replace(result, findings=[revisions.get(one.key, one) for one in result.findings])
            for name, result in self.kinds.items()
        }
        return replace(self, kinds=kinds)
