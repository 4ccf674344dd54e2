"""What may be read of an Argo CD Application."""

from msgspec import field

from reporter.rules.context import Context
from reporter.rules.findings import Correction, Heartbeat, Links, Resource
from reporter.rules.reading import shares
from reporter.rules.reading.allowed import (
    NOTHING,
    Allowed,
    Metadata,
    Object,
    Scalar,
    Sealed,
    Word,
    as_text,
    is_true,
    unseal,
    unseal_text,
)
from reporter.rules.sync_windows import Target
from reporter.rules.times import parse_time


class Owner(Allowed, frozen=True):
    kind: str = ""
    name: Word = None


class OwnedMetadata(Metadata, frozen=True):
    owner_references: Sealed = NOTHING


class Automated(Allowed, frozen=True):
    enabled: bool | None = None
    self_heal: bool = False
    prune: bool = False
    allow_empty: bool = False


class SyncPolicy(Allowed, frozen=True):
    automated: Automated | None = None


class Source(Allowed, frozen=True):
    repo_url: Word = field(default=None, name="repoURL")


class Spec(Allowed, frozen=True):
    sync_policy: SyncPolicy = SyncPolicy()
    project: Sealed = NOTHING
    destination: Sealed = NOTHING
    source: Sealed = NOTHING
    sources: Sealed = NOTHING
    source_hydrator: Sealed = NOTHING


class Revisions(Allowed, frozen=True):
    revision: Word = None
    revisions: tuple[Word, ...] = ()

    def all(self) -> list[str]:
        return [str(one) for one in self.revisions or (self.revision,) if one not in (None, "")]


class Sync(Revisions, frozen=True):
    status: str = ""


class RequestedSync(Revisions, frozen=True):
    auto_heal_attempts_count: int = 0
    dry_run: bool = False
    prune: bool = False
    resources: Sealed = NOTHING
    """Never opened. That it is there shows a sync of only part of the app."""


class Initiator(Allowed, frozen=True):
    automated: bool = False
    username: Sealed = NOTHING


class Operation(Allowed, frozen=True):
    sync: RequestedSync = RequestedSync()
    initiated_by: Initiator = Initiator()


class OperationState(Allowed, frozen=True):
    phase: str = ""
    started_at: Scalar = None
    finished_at: Scalar = None
    retry_count: int = 0
    message: Sealed = NOTHING
    sync_result: Sealed = NOTHING
    operation: Operation = Operation()


class Condition(Allowed, frozen=True):
    type: str = ""
    last_transition_time: Scalar = None
    message: Sealed = NOTHING


class Health(Allowed, frozen=True):
    status: str = ""
    last_transition_time: Scalar = None


class Deploy(Allowed, frozen=True):
    deployed_at: Scalar = None


class Hydration(Allowed, frozen=True):
    phase: str = ""
    started_at: Scalar = None


class Hydrator(Allowed, frozen=True):
    current_operation: Hydration = Hydration()


class ResourceStatus(Allowed, frozen=True):
    """An entry of `status.resources`, or of `syncResult.resources`."""

    kind: str = ""
    namespace: str = ""
    name: Word = ""
    status: str = ""
    hook: bool = False
    hook_type: str = ""
    hook_phase: str = ""
    requires_pruning: bool = False
    requires_deletion_confirmation: bool = False
    message: Sealed = NOTHING

    @property
    def id(self) -> Resource:
        return Resource(self.kind, self.namespace, as_text(self.name))

    @property
    def differs(self) -> bool:
        return self.status == "OutOfSync" and not self.hook


Resources = tuple[ResourceStatus, ...]


class Status(Allowed, frozen=True):
    sync: Sync = Sync()
    conditions: tuple[Condition, ...] = ()
    operation_state: OperationState = OperationState()
    health: Health = Health()
    reconciled_at: Scalar = None
    source_hydrator: Hydrator = Hydrator()
    source_type: Sealed = NOTHING
    source_types: Sealed = NOTHING
    history: Sealed = NOTHING
    resources: Sealed = NOTHING


class Application(Object, frozen=True):
    metadata: OwnedMetadata
    spec: Spec = Spec()
    status: Status = Status()
    operation: Operation | None = None
    """Set from the request for a sync until its end."""

    @property
    def last(self) -> OperationState:
        return self.status.operation_state

    @property
    def is_synced(self) -> bool:
        return self.status.sync.status == "Synced"

    @property
    def errors(self) -> list[Condition]:
        return [one for one in self.status.conditions if one.type.endswith("Error")]

    @property
    def automated(self) -> Automated | None:
        automated = self.spec.sync_policy.automated
        return None if automated is None or automated.enabled is False else automated

    @property
    def is_skipped(self) -> bool:
        return is_true(self.metadata.annotations.skip_reconcile)

    @property
    def application_set(self) -> Word:
        owners = unseal(self.metadata.owner_references, tuple[Owner, ...], ())
        return next((one.name for one in owners if one.kind == "ApplicationSet"), None)

    def has(self, condition: str) -> bool:
        return condition in [one.type for one in self.status.conditions]

    def is_superseded(self) -> bool:
        """The last operation was for other revisions than are wanted now."""
        tried, wanted = self.last.operation.sync.all(), self.status.sync.all()
        return bool(tried and wanted) and tried != wanted

    def has_synced_this_revision(self) -> bool:
        tried, wanted = self.last.operation.sync.all(), self.status.sync.all()
        return self.last.phase == "Succeeded" and bool(wanted) and tried == wanted

    def last_deploy(self) -> int:
        """Only full syncs that succeed are in the history. Self-heals are not."""
        history = unseal(self.status.history, tuple[Deploy, ...], ())
        return (parse_time(history[-1].deployed_at) or 0) if history else 0

    def last_self_heal(self) -> Correction | None:
        """Before Argo CD counted them, they showed only as automatic syncs of a part."""
        operation = self.last.operation
        counter = operation.sync.auto_heal_attempts_count
        is_uncounted = operation.initiated_by.automated and operation.sync.resources is not NOTHING
        at = (counter or is_uncounted) and parse_time(self.last.finished_at)
        return Correction(at, "SelfHealLoop", self.last_deploy(), counter) if at else None

    def resources(self, context: Context) -> Resources:
        return context.read_if_deep(self.status.resources, Resources, ())


def links(app: Application, context: Context) -> Links:
    if not context.deep:
        return Links(_heartbeat(app))
    spec, target = app.spec, unseal(app.spec.destination, Target, Target())
    hydrated = unseal(spec.source_hydrator, Source, None, at="drySource")
    only = hydrated or unseal(spec.source, Source, None)
    sources = unseal(spec.sources, tuple[Source, ...], ()) or [only]
    repositories = (as_text(source.repo_url) for source in sources if source)
    shared = shares.of_app(as_text(target.name or target.server), *repositories)
    return Links(_heartbeat(app), project=unseal_text(spec.project) or "default", shares=shared)


def _heartbeat(app: Application) -> Heartbeat | None:
    if not (compared := parse_time(app.status.reconciled_at)):
        return None
    last = max(compared, parse_time(app.last.started_at) or 0)
    for condition in app.status.conditions:
        last = max(last, parse_time(condition.last_transition_time) or 0)
    # Argo CD stops comparing these, so their silence says nothing of the controller.
    if app.is_skipped or app.has("InvalidSpecError"):
        return Heartbeat(last)
    return Heartbeat(last, compared, "".join(app.status.sync.all()))
