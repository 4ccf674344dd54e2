"""Deep checks for Argo CD: green that cannot be trusted, waits for a person, and sets."""

from msgspec import Struct, field
from msgspec.structs import replace

from reporter.rules.findings import FROZEN, STUCK, SYNCED, UNREPORTED, Moment, State, Verdict
from reporter.rules.kinds import argo
from reporter.rules.kinds.conditions import Conditioned
from reporter.rules.kinds.sync_windows import Target, Window
from reporter.rules.reading import shares
from reporter.rules.reading.allowed import Allowed, Metadata, Object, Scalar, Word, as_text, unseal
from reporter.rules.reading.redact import safe_reason
from reporter.rules.reading.shares import Share
from reporter.rules.times import parse_time

SET_RETRY_SECONDS = 180
_HYDRATION = {
    "Hydrating": ("Hydrating", "hydrating"),
    "Failed": ("HydrationFailed", "hydration failing"),
}


class Owner(Allowed, frozen=True):
    kind: str | None = None
    name: Word = None


class OwnedMetadata(Metadata, frozen=True):
    owner_references: tuple[Owner, ...] | None = None


class Source(Allowed, frozen=True):
    repo_url: Word = field(default=None, name="repoURL")


class SourceHydrator(Allowed, frozen=True):
    dry_source: Source | None = None


class Spec(argo.Spec, frozen=True):
    project: Word = None
    source: Source | None = None
    sources: tuple[Source, ...] | None = None
    source_hydrator: SourceHydrator | None = None


class Hydration(Allowed, frozen=True):
    phase: str | None = None
    started_at: Scalar = None


class Hydrator(Allowed, frozen=True):
    current_operation: Hydration | None = None


class Status(argo.Status, frozen=True):
    reconciled_at: Scalar = None
    source_hydrator: Hydrator | None = None


class ResourceFlags(Allowed, frozen=True):
    status: str | None = None
    hook: bool | None = None
    requires_pruning: bool | None = None
    requires_deletion_confirmation: bool | None = None


class Application(argo.Application, frozen=True):
    metadata: OwnedMetadata
    spec: Spec | None = None
    status: Status | None = None


class ProjectSpec(Allowed, frozen=True):
    sync_windows: tuple[Window, ...] | None = None


class AppProject(Object, frozen=True):
    spec: ProjectSpec | None = None


class Strategy(Allowed, frozen=True):
    type: str | None = None


class SetSpec(Allowed, frozen=True):
    strategy: Strategy | None = None


class ApplicationSet(Conditioned, frozen=True):
    spec: SetSpec | None = None


class Links(Struct, frozen=True):
    project: str
    destination: Target
    application_set: str | None
    shares: tuple[Share, ...]


class SetLinks(Struct, frozen=True):
    is_rolling: bool
    shares: tuple[Share, ...] = shares.OF_APPLICATION_SET


def judge(app: Application, moment: Moment) -> Verdict:
    verdict = argo.judge(app, moment)
    if verdict is UNREPORTED and not (app.sync.status or app.conditions):
        return moment.never_reconciled(app.metadata.creation_timestamp)
    if app.status is None:
        return verdict
    if verdict.state is not State.SYNCED:
        return _waits_for_a_person(app, app.status, verdict, moment) or verdict
    if contradiction := _contradiction(app, app.status, verdict, moment):
        return argo.with_hints(contradiction, app)
    compared = parse_time(app.status.reconciled_at)
    if moment.frozen_after and compared and moment.now - compared > moment.frozen_after:
        return Verdict(State.UNKNOWN, FROZEN, moment.phrase("last compared {} ago", compared))
    healed = parse_time(app.last.finished_at) if verdict.heals else None
    if healed and moment.now - healed <= moment.threshold:
        return replace(verdict, last_heal=healed)
    return verdict


def _contradiction(
    app: Application, status: Status, synced: Verdict, moment: Moment
) -> Verdict | None:
    """Whatever in the status speaks against Synced."""
    operation = synced.unsettled
    # A sync that is merely running on a Synced app is ordinary, until it has run too long.
    if operation and (operation.state in STUCK or operation.reason == "SyncRetrying"):
        return operation
    started = parse_time(app.last.started_at) if app.last.phase in argo.UNFINISHED_PHASES else None
    if moment.state_since(started) is State.STALE:
        return moment.aged("SyncRunning", "Synced, but syncing for {}", started)
    if error := argo.oldest_error(app, moment):
        return replace(error, detail=f"Synced, but {error.detail}")
    hydration = status.source_hydrator and status.source_hydrator.current_operation
    if hydration and hydration.phase in _HYDRATION:
        reason, words = _HYDRATION[hydration.phase]
        return moment.aged(
            reason, f"Synced, but {words} for {{}}", parse_time(hydration.started_at)
        )
    return None


def _waits_for_a_person(
    app: Application, status: Status, verdict: Verdict, moment: Moment
) -> Verdict | None:
    # While the status is Unknown, requiresPruning is set on objects that are still in Git.
    if app.sync.status != "OutOfSync":
        return None
    resources = unseal(status.resources, tuple[ResourceFlags, ...], ())
    differing = [one for one in resources if one.status == "OutOfSync" and not one.hook]
    to_prune = [one for one in differing if one.requires_pruning]
    blocked, differs = replace(verdict, state=State.BLOCKED), verdict.detail.partition(",")[0]
    if verdict.reason == "SyncRunning" and app.last.phase == "Running":
        annotations = app.metadata.annotations
        approved = parse_time(annotations and annotations.deletion_approved) or 0
        may_ask = app.last.requested.prune and approved < (parse_time(app.last.started_at) or 0)
        if may_ask and any(one.requires_deletion_confirmation for one in to_prune):
            # Delete=confirm sets the same flag, on a resource whose pruning needs no approval.
            detail = f"{differs}, a prune waits to be confirmed"
            return replace(blocked, reason="AwaitingConfirmation", detail=detail, tentative=True)
    elif verdict.reason in ("OutOfSync", "SelfHealOff", "SelfHealLoop"):
        never_prunes = app.automated and not app.automated.prune
        only_pruning_is_left = to_prune and len(to_prune) == len(differing)
        if never_prunes and only_pruning_is_left and not argo.has_just_synced(app, moment):
            detail = f"{differs}, {len(to_prune)} to be pruned (pruning off)"
            return replace(blocked, reason="NeedsPruning", detail=detail, tentative=False)
    return None


def judge_set(application_set: ApplicationSet, moment: Moment) -> Verdict:
    error, current = map(application_set.condition, ("ErrorOccurred", "ResourcesUpToDate"))
    if error.is_("True") or current.is_("False"):
        failing = error if error.is_("True") else current
        reason = safe_reason(failing.reason)
        verdict = moment.aged(reason, "its apps cannot be updated for {}", failing.since())
        # An error stands until the next attempt, however soon its cause was gone.
        patience = moment.threshold and moment.threshold + SET_RETRY_SECONDS
        state = replace(moment, threshold=patience).state_since(failing.since())
        return replace(verdict, state=state, patience=patience)
    if application_set.conditions:
        return SYNCED
    return moment.never_reconciled(application_set.metadata.creation_timestamp)


def links(app: Application) -> Links:
    spec = app.spec or Spec()
    owners = (one for one in app.metadata.owner_references or () if one.kind == "ApplicationSet")
    owner = next((as_text(one.name) for one in owners), None)
    target = app.destination
    sources = spec.sources or [
        spec.source_hydrator.dry_source if spec.source_hydrator else spec.source
    ]
    repositories = (as_text(source.repo_url) for source in sources if source)
    shared = shares.of_app(as_text(target.name or target.server), *repositories)
    return Links(as_text(spec.project) or "default", target, owner, shared)


def windows_of(project: AppProject) -> tuple[Window, ...]:
    return (project.spec and project.spec.sync_windows) or ()


def set_links(application_set: ApplicationSet) -> SetLinks:
    strategy = application_set.spec.strategy if application_set.spec else None
    return SetLinks(is_rolling=strategy is not None and strategy.type == "RollingSync")
