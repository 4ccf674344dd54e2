"""Deep checks for Argo CD: green that cannot be trusted, sync windows and rolling syncs."""

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules import argo
from reporter.rules.allowed import Allowed, Metadata, Object, Scalar, Word, as_text
from reporter.rules.findings import FROZEN, Moment, State, Verdict
from reporter.rules.sync_windows import Destination, Window
from reporter.rules.times import parse_time


class Owner(Allowed, frozen=True):
    kind: str | None = None
    name: Word = None


class OwnedMetadata(Metadata, frozen=True):
    owner_references: tuple[Owner, ...] | None = None


class Spec(argo.Spec, frozen=True):
    project: Word = None
    destination: Destination | None = None


class Status(argo.Status, frozen=True):
    reconciled_at: Scalar = None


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


class ApplicationSet(Object, frozen=True):
    spec: SetSpec | None = None


class Links(Struct, frozen=True):
    project: str
    destination: Destination
    application_set: str | None


def judge(app: Application, moment: Moment) -> Verdict:
    verdict = argo.judge(app, moment)
    if verdict.state is not State.SYNCED or app.status is None:
        return verdict
    last = app.status.operation_state or argo.OperationState()
    started, compared = parse_time(last.started_at), parse_time(app.status.reconciled_at)
    if last.phase in argo.UNFINISHED_PHASES and moment.state_since(started) is State.STALE:
        detail = moment.phrase("Synced, but syncing for {}", started)
        return replace(verdict, state=State.STALE, reason="SyncRunning", detail=detail)
    if moment.frozen_after and compared and moment.now - compared > moment.frozen_after:
        return Verdict(State.UNKNOWN, FROZEN, moment.phrase("last compared {} ago", compared))
    return verdict


def links(app: Application) -> Links:
    spec = app.spec or Spec()
    owners = (one for one in app.metadata.owner_references or () if one.kind == "ApplicationSet")
    owner = next((as_text(one.name) for one in owners), None)
    return Links(as_text(spec.project) or "default", spec.destination or Destination(), owner)


def windows_of(project: AppProject) -> tuple[Window, ...]:
    return (project.spec and project.spec.sync_windows) or ()


def is_rolling(application_set: ApplicationSet) -> bool:
    strategy = application_set.spec.strategy if application_set.spec else None
    return strategy is not None and strategy.type == "RollingSync"
