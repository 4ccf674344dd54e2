"""What may be read of an Argo CD Application."""

from msgspec import field

from reporter.rules.context import Context
from reporter.rules.findings import Correction, Heartbeat, Links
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
)
from reporter.rules.sync_windows import Target
from reporter.rules.times import parse_time


class Owner(Allowed, frozen=True):
    kind: str | None = None
    name: Word = None


class OwnedMetadata(Metadata, frozen=True):
    owner_references: Sealed = NOTHING


class Automated(Allowed, frozen=True):
    enabled: bool | None = None
    self_heal: bool | None = None
    prune: bool | None = None
    allow_empty: bool | None = None


class SyncPolicy(Allowed, frozen=True):
    automated: Automated | None = None


class Source(Allowed, frozen=True):
    repo_url: Word = field(default=None, name="repoURL")


class SourceHydrator(Allowed, frozen=True):
    dry_source: Source = Source()


class Spec(Allowed, frozen=True):
    sync_policy: SyncPolicy | None = None
    project: Sealed = NOTHING
    destination: Sealed = NOTHING
    source: Sealed = NOTHING
    sources: Sealed = NOTHING
    source_hydrator: Sealed = NOTHING


class Revisions(Allowed, frozen=True):
    revision: Word = None
    revisions: tuple[Word, ...] | None = None

    def all(self) -> list[str]:
        return [str(one) for one in self.revisions or (self.revision,) if one not in (None, "")]


class Sync(Revisions, frozen=True):
    status: str | None = None


class RequestedSync(Revisions, frozen=True):
    auto_heal_attempts_count: int | None = None
    dry_run: bool | None = None
    prune: bool | None = None
    resources: Sealed = NOTHING
    """Never opened. That it is there shows a sync of only part of the app."""


class Initiator(Allowed, frozen=True):
    automated: bool | None = None
    username: Sealed = NOTHING


class Operation(Allowed, frozen=True):
    sync: RequestedSync | None = None
    initiated_by: Initiator | None = None


class OperationState(Allowed, frozen=True):
    phase: str | None = None
    started_at: Scalar = None
    finished_at: Scalar = None
    retry_count: int | None = None
    message: Sealed = NOTHING
    sync_result: Sealed = NOTHING
    operation: Operation | None = None

    @property
    def requested(self) -> RequestedSync:
        return (self.operation and self.operation.sync) or RequestedSync()

    @property
    def initiator(self) -> Initiator:
        return (self.operation and self.operation.initiated_by) or Initiator()


class Condition(Allowed, frozen=True):
    type: str | None = None
    last_transition_time: Scalar = None
    message: Sealed = NOTHING


class Health(Allowed, frozen=True):
    status: str | None = None
    last_transition_time: Scalar = None


class Deploy(Allowed, frozen=True):
    deployed_at: Scalar = None


class Hydration(Allowed, frozen=True):
    phase: str | None = None
    started_at: Scalar = None


class Hydrator(Allowed, frozen=True):
    current_operation: Hydration | None = None


class Resource(Allowed, frozen=True):
    """An entry of `status.resources`, or of `syncResult.resources`."""

    kind: str = ""
    namespace: str = ""
    name: Word = ""
    status: str | None = None
    hook: bool | None = None
    hook_type: str | None = None
    hook_phase: str | None = None
    requires_pruning: bool | None = None
    requires_deletion_confirmation: bool | None = None
    message: Sealed = NOTHING

    @property
    def id(self) -> tuple[str, str, str]:
        return self.kind, self.namespace, as_text(self.name)


class SyncResult(Allowed, frozen=True):
    resources: tuple[Resource, ...] = ()


class Status(Allowed, frozen=True):
    sync: Sync | None = None
    conditions: tuple[Condition, ...] | None = None
    operation_state: OperationState | None = None
    health: Health | None = None
    reconciled_at: Scalar = None
    source_hydrator: Hydrator | None = None
    source_type: Sealed = NOTHING
    source_types: Sealed = NOTHING
    history: Sealed = NOTHING
    resources: Sealed = NOTHING


class Application(Object, frozen=True):
    metadata: OwnedMetadata
    spec: Spec | None = None
    status: Status | None = None
    operation: Operation | None = None
    """Set from the request for a sync until its end."""

    @property
    def reported(self) -> Status:
        return self.status or Status()

    @property
    def sync(self) -> Sync:
        return self.reported.sync or Sync()

    @property
    def is_synced(self) -> bool:
        return self.sync.status == "Synced"

    @property
    def last(self) -> OperationState:
        return self.reported.operation_state or OperationState()

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.reported.conditions or ()

    @property
    def errors(self) -> list[Condition]:
        return [one for one in self.conditions if (one.type or "").endswith("Error")]

    @property
    def automated(self) -> Automated | None:
        automated = self.spec.sync_policy.automated if self.spec and self.spec.sync_policy else None
        return None if automated is None or automated.enabled is False else automated

    @property
    def is_skipped(self) -> bool:
        return bool(self.metadata.annotations and is_true(self.metadata.annotations.skip_reconcile))

    @property
    def application_set(self) -> str | None:
        owners = unseal(self.metadata.owner_references, tuple[Owner, ...], ())
        return next((as_text(one.name) for one in owners if one.kind == "ApplicationSet"), None)

    def has(self, condition: str) -> bool:
        return any(one.type == condition for one in self.conditions)

    def is_superseded(self) -> bool:
        """The last operation was for other revisions than are wanted now."""
        tried, wanted = self.last.requested.all(), self.sync.all()
        return bool(tried and wanted) and tried != wanted

    def has_synced_this_revision(self) -> bool:
        wanted = self.sync.all()
        return self.last.phase == "Succeeded" and [] != wanted == self.last.requested.all()

    def last_deploy(self) -> int:
        """Only full syncs that succeed are in the history. Self-heals are not."""
        history = unseal(self.reported.history, tuple[Deploy, ...], ())
        return (parse_time(history[-1].deployed_at) or 0) if history else 0

    def last_self_heal(self) -> Correction | None:
        """Before Argo CD counted them, they showed only as automatic syncs of a part."""
        last, counter = self.last, self.last.requested.auto_heal_attempts_count or 0
        if not (counter or (last.requested.resources is not NOTHING and last.initiator.automated)):
            return None
        at = parse_time(last.finished_at)
        return Correction(at, "SelfHealLoop", self.last_deploy(), counter) if at else None

    def resources(self, context: Context) -> tuple[Resource, ...]:
        return context.read_if_deep(self.reported.resources, tuple[Resource, ...], ())

    def destination(self, context: Context) -> Target:
        return context.read_if_deep((self.spec or Spec()).destination, Target, Target())


def links(app: Application, context: Context) -> Links:
    if not context.deep:
        return Links(_heartbeat(app))
    spec, target = app.spec or Spec(), app.destination(context)
    named = context.read_if_deep(spec.project, Word, None)  # type: ignore[arg-type]
    hydrator = context.read_if_deep(spec.source_hydrator, SourceHydrator, None)
    sources = context.read_if_deep(spec.sources, tuple[Source, ...], ()) or [
        hydrator.dry_source if hydrator else context.read_if_deep(spec.source, Source, None)
    ]
    repositories = (as_text(source.repo_url) for source in sources if source)
    shared = shares.of_app(as_text(target.name or target.server), *repositories)
    return Links(_heartbeat(app), project=as_text(named) or "default", shares=shared)


def _heartbeat(app: Application) -> Heartbeat | None:
    if not (compared := parse_time(app.reported.reconciled_at)):
        return None
    times = [app.last.started_at, *(one.last_transition_time for one in app.conditions)]
    last = max(compared, *(parse_time(time) or 0 for time in times))
    # Argo CD stops comparing these, so their silence says nothing of the controller.
    if app.is_skipped or app.has("InvalidSpecError"):
        return Heartbeat(last)
    return Heartbeat(last, compared, "".join(app.sync.all()))
