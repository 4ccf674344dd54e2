"""What the rules find out about one object."""

from collections.abc import Container
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.reading.redact import ShortDigest, safe_name
from reporter.rules.reading.shares import Share
from reporter.rules.times import format_age, is_past, parse_time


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
LACKS_SOURCE = ("ArtifactFailed", "SourceNotReady", "SourceUnavailable", "NoSourceArtifact")
LACKS_DEPENDENCY = "DependencyNotReady"
WAITING_REASONS = (*SOURCE_REASONS, *LACKS_SOURCE, LACKS_DEPENDENCY, "ChartPullError")
"""Any other reason is the object's own trouble, whatever goes on upstream."""
IN_FLIGHT_REASONS = ("Reconciling", "RevisionNotApplied", "SpecNotObserved")
UNHEALTHY = "HealthCheckFailed"
OWN_REASONS = (
    *PAUSES,
    *SOURCE_REASONS,
    *("Deleting", "SyncFailed", "SyncRunning", "OutOfSync", "SelfHealOff", "RollingSync"),
    *("SyncRetrying", "SyncError", "SelfHealLoop", "NeedsPruning", "AwaitingConfirmation"),
    *IN_FLIGHT_REASONS,
    *("DriftDetected", "NeverReconciled", "Hydrating", "HydrationFailed"),
    *("AwaitingApproval", "PlanOnly"),
    *("SharedDestination", "SharedRepository", "SharedHost"),
    *("RepoServerDown", "SourceControllerDown", "KustomizeControllerDown"),
)
"""Those that the rules name. The reconcilers have any number more."""
FROZEN = "StatusFrozen"
INCIDENT = "Incident"
"""The kind in the key of an incident, which is tracked like an object."""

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


class Resource(Struct, frozen=True, gc=False):
    kind: str
    namespace: str
    name: str


class Destination(Struct, frozen=True, gc=False):
    cluster: str
    """A name or a hash. Never a URL."""
    namespace: str | None = None


class Version(Struct, frozen=True, gc=False):
    wanted: str | None
    running: str | None


class Extras(Struct, frozen=True, omit_defaults=True, gc=False):
    """What the operator has chosen to `show`. It is stored as it is, without a codec."""

    diagnosis: str | None = None
    resources: tuple[Resource, ...] = ()
    resource_count: int = 0
    destination: Destination | None = None
    version: Version | None = None
    is_digest: bool = False
    """The revision is that of an artifact, and not a commit."""


NO_EXTRAS = Extras()


class Description(Struct, frozen=True, gc=False):
    """All that a message may say about an object. It is carried whole to the template."""

    state: State
    reason: str | None = None
    revision: str | None = None
    detail: str = ""
    cause: str | None = None
    labels: dict[str, str] = {}
    """Only those under `show_labels`."""
    extras: Extras = NO_EXTRAS


class Verdict(Struct, frozen=True, gc=False):
    """What one sighting shows, with hints for the reporter's own clock."""

    state: State
    reason: str | None = None
    detail: str = ""
    revision: str | None = None
    tentative: bool = False
    """It may rest on an old success, or on a status that is about to change, so a run doubts it."""
    undecided: bool = False
    """A deep check that could change it lacked its list."""
    mid_pass: bool = False
    """Flux is trying just now, which hides why the last attempt failed."""
    clock_paused: bool = False
    """It is not allowed to converge just now, so this time does not count against it."""
    patience: float = 0
    """The reporter's own clock waits at least this long, whatever the threshold."""
    last_success: int | None = None
    """When it last finished a deploy."""
    applied: str = ""
    """A hash of the revision that it last applied."""
    heals: int | None = 0
    """Argo CD's count of self-heals at this revision. None between two operations."""
    last_heal: int = 0
    """With `deep`: the time of the latest self-heal, if it is recent."""
    unsettled: "Verdict | None" = None
    """It reads synced, but if it has an open episode, this is the verdict."""
    manual: bool = False
    """Synced, but with auto-sync off."""


SYNCED = Verdict(State.SYNCED)
UNREPORTED = Verdict(State.UNKNOWN, "Unreported", "no usable status")


class Moment(Struct, frozen=True):
    """When, and how strictly, an object is judged."""

    now: int
    threshold: float
    frozen_after: float = 0
    health: bool = False

    def state_since(self, anchor: int | None) -> State:
        if anchor is not None and is_past(self.now - anchor, self.threshold):
            return State.STALE
        return State.PENDING

    def phrase(self, wording: str, anchor: int | None, undated: str = "age unknown") -> str:
        return undated if anchor is None else wording.format(format_age(self.now - anchor))

    def aged(self, reason: str, wording: str, anchor: int | None) -> Verdict:
        """Pending or stale by `anchor`. `wording` ends in the place for its age."""
        undated = wording.removesuffix(" {}").removesuffix(" for") + ", age unknown"
        return Verdict(self.state_since(anchor), reason, self.phrase(wording, anchor, undated))

    def never_reconciled(self, created: object) -> Verdict:
        """For an object with no status. One without a creation time has never been in a cluster."""
        since = parse_time(created)
        return self.aged("NeverReconciled", "not picked up for {}", since) if since else UNREPORTED


class Finding(Struct, frozen=True):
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
    channel: str | None = None
    """The Slack channel that its annotation, or its project's, asks for."""
    cause: str | None = None
    waits: bool = False
    """It fails only because its cause does, though its reason is not that of a wait."""
    extras: Extras = NO_EXTRAS
    diagnosis: str | None = None
    """With `deep` it is found for grouping, even where it is not shown."""
    shares: tuple[Share, ...] = ()
    incident: Key | None = None
    audience: tuple[str, ...] = ()
    """The names of the sinks whose routes take it."""

    def describe(self, shown_labels: Container[str]) -> Description:
        verdict = self.verdict
        labels = {
            name: safe_name(value) for name, value in self.labels.items() if name in shown_labels
        }
        # An episode has an age of its own.
        detail = verdict.detail.replace(", age unknown", "")
        revision, extras = verdict.revision, self.extras
        if isinstance(revision, ShortDigest):
            revision, extras = str(revision), replace(extras, is_digest=True)
        return Description(
            verdict.state, verdict.reason, revision, detail, self.cause, labels, extras
        )
