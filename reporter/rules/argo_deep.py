"""Deep checks for Argo CD: green that cannot be trusted, sync windows and rolling syncs."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules import argo
from reporter.rules.allowed import Allowed, Metadata, Object, Scalar, Word, as_text
from reporter.rules.findings import FROZEN, Finding, Key, KindResult, Moment, State, Verdict
from reporter.rules.sync_windows import Destination, Window, is_open, next_opening, selected
from reporter.rules.times import format_time, parse_time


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


def resolve(results: dict[str, KindResult]) -> None:
    """Revise the verdicts that a project or an owner explains."""
    if "Application" not in results:
        return
    projects, sets = results.get("AppProject"), results.get("ApplicationSet")
    windows = {one.key: one.links or () for one in projects.findings} if projects else {}
    # An app outside Argo CD's namespace uses a project inside it.
    windows_by_name = {key.name: found for key, found in windows.items()}
    rolling = {one.key for one in sets.findings if one.links} if sets else set()
    for app in results["Application"].findings:
        link, namespace = app.links, app.key.namespace
        if link and app.verdict.reason in ("OutOfSync", "SelfHealOff"):
            own = windows.get(Key("AppProject", namespace, link.project))
            found = windows_by_name.get(link.project) if own is None else own
            if found is None and projects and projects.status != "ok":
                app.verdict = replace(app.verdict, undecided=True)
            elif found:
                _hold_behind_window(app, found)
        elif link and link.application_set and app.verdict.reason == "AutoSyncOff":
            if Key("ApplicationSet", namespace, link.application_set) in rolling:
                _wait(app, "RollingSync", "waiting for its rolling sync")
            elif sets and sets.status != "ok" and not sets.covers(namespace):
                app.verdict = replace(app.verdict, undecided=True)


def _hold_behind_window(app: Finding, windows: Sequence[Window]) -> None:
    chosen = selected(windows, app.key.name, app.links.destination)
    if words := _closed_until(chosen, app.moment.now):
        _wait(app, "SyncWindow", f"held by sync window until {words}")
        app.verdict = replace(app.verdict, clock_paused=True)


@lru_cache(maxsize=256)
def _closed_until(windows: tuple[Window, ...], now: int) -> str | None:
    if is_open(windows, now):
        return None
    opening = next_opening(windows, now)
    return format_time(opening) if opening else "further notice"


def _wait(app: Finding, reason: str, words: str) -> None:
    differs = " ".join(filter(None, ["OutOfSync", app.verdict.revision]))
    app.verdict = replace(
        app.verdict,
        state=State.PENDING,
        reason=reason,
        detail=f"{differs}, {words}",
        tentative=False,
    )
