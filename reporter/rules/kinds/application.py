"""What may be read of an Argo CD Application."""

import re

from msgspec import field

from reporter.rules.context import Context
from reporter.rules.findings import Correction, Heartbeat, Links, Resource, key_of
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

_PULLED_LABEL = "apps.open-cluster-management.io/pull-to-ocm-managed-cluster"
_WAITING_FOR = re.compile(r"waiting for (?:healthy state of|\w+ of hook) ([^\s/]*)/(\w+)/(\S+)")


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


class Deploy(Revisions, frozen=True):
    deployed_at: Scalar = None


class Hydration(Allowed, frozen=True):
    phase: str = ""
    started_at: Scalar = None
    dry_commit: Sealed = field(default=NOTHING, name="drySHA")
    hydrated_commit: Sealed = field(default=NOTHING, name="hydratedSHA")


class Hydrator(Allowed, frozen=True):
    current_operation: Hydration = Hydration()
    last_successful_operation: Sealed = NOTHING


class ResourceStatus(Allowed, frozen=True):
    """An entry of `status.resources`, or of `syncResult.resources`."""

    group: str = ""
    kind: str = ""
    namespace: str = ""
    name: Word = ""
    status: str = ""
    health: Health = Health()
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
        return is_true(self.metadata.annotations.skip_reconcile) and not self.is_pulled

    @property
    def is_pulled(self) -> bool:
        """Open Cluster Management has another Argo CD sync it, and copies its status here."""
        return is_true(self.metadata.labels.get(_PULLED_LABEL))

    @property
    def is_syncing(self) -> bool:
        return self.last.phase in ("Running", "Terminating")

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

    def last_deployed(self) -> Deploy:
        """Only full syncs that succeed are in the history. Self-heals are not."""
        history = unseal(self.status.history, tuple[Deploy, ...], ())
        return history[-1] if history else Deploy()

    def last_deploy(self) -> int:
        return parse_time(self.last_deployed().deployed_at) or 0

    def last_self_heal(self) -> Correction | None:
        """Before Argo CD counted them, they showed only as automatic syncs of a part."""
        operation = self.last.operation
        counter = operation.sync.auto_heal_attempts_count
        is_uncounted = operation.initiated_by.automated and operation.sync.resources is not NOTHING
        at = (counter or is_uncounted) and parse_time(self.last.finished_at)
        return Correction(at, "SelfHealLoop", self.last_deploy(), counter) if at else None

    def awaited(self) -> Resources:
        """What a running sync waits for. Reading this needs `deep`, or `show: resources`."""
        if not self.is_syncing:
            return ()
        tasks = unseal(self.last.sync_result, Resources, (), at="resources")
        if running := tuple(one for one in tasks if one.hook_phase == "Running"):
            return running
        # The message names only the first, and gives no namespace.
        named = _WAITING_FOR.match(unseal_text(self.last.message))
        listed = unseal(self.status.resources, Resources, ()) if named else ()
        same = (one for one in listed if named and (one.kind, one.name) == named.group(2, 3))
        return (next(same, ResourceStatus(named[1], named[2], "", named[3])),) if named else ()

    def waits_for_a_pause(self) -> bool:
        """Argo CD calls a paused rollout or a suspended job Suspended, and a sync waits for it."""
        awaited = {one.id for one in self.awaited()}
        listed = unseal(self.status.resources, Resources, ()) if awaited else ()
        # From Argo CD 3, only the app's own health is in the status.
        healths = {one.health.status for one in listed if one.id in awaited} - {""}
        return bool(awaited) and (healths or {self.status.health.status}) == {"Suspended"}

    def has_other_sources(self) -> bool:
        """The spec's sources have been edited since the last sync. Reading this needs `deep`."""
        name = "source" if self.spec.sources is NOTHING else "sources"
        tried = unseal(self.last.sync_result, object, None, at=name)
        wanted = unseal(getattr(self.spec, name), object, None)
        return None not in (tried, wanted) and tried != wanted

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
    children = (
        one for one in app.awaited() if (one.group, one.kind) == ("argoproj.io", "Application")
    )
    here = app.metadata.namespace
    return Links(
        _heartbeat(app),
        awaited=tuple(key_of(one.kind, one.namespace or here, one.name) for one in children),
        project=unseal_text(spec.project) or "default",
        shares=shared,
    )


def _heartbeat(app: Application) -> Heartbeat | None:
    if app.is_pulled or not (compared := parse_time(app.status.reconciled_at)):
        return None
    last = max(compared, parse_time(app.last.started_at) or 0)
    for condition in app.status.conditions:
        last = max(last, parse_time(condition.last_transition_time) or 0)
    # Argo CD stops comparing these, so their silence says nothing of the controller.
    if app.is_skipped or app.has("InvalidSpecError"):
        return Heartbeat(last)
    sync, operation = app.status.sync, app.last
    worked_on = sync.revision, sync.revisions, operation.started_at, operation.finished_at
    return Heartbeat(last, compared, worked_on)
