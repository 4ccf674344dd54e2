"""The rules for an Argo CD Application. The first that matches wins."""

from msgspec.structs import replace

from reporter.rules.findings import SYNCED, UNREPORTED, Moment, State, Verdict
from reporter.rules.kinds.sync_windows import Target
from reporter.rules.reading.allowed import (
    NOTHING,
    Allowed,
    Object,
    Scalar,
    Sealed,
    Word,
    is_true,
    unseal,
)
from reporter.rules.reading.redact import safe_reason, safe_revision
from reporter.rules.times import parse_time

FAILED_PHASES = ("Failed", "Error")
UNFINISHED_PHASES = ("Running", "Terminating")
# An operation reads Succeeded before the app reads Synced: by seconds, or a minute under load.
STATUS_LAG_SECONDS = 90
HEALS_OF_A_LOOP = 3
# Twice Argo CD's longest pause between self-heals.
HEAL_BACKOFF_SECONDS = 600


class Automated(Allowed, frozen=True):
    enabled: bool | None = None
    self_heal: bool | None = None
    prune: bool | None = None


class SyncPolicy(Allowed, frozen=True):
    automated: Automated | None = None


class Spec(Allowed, frozen=True):
    sync_policy: SyncPolicy | None = None
    destination: Sealed = NOTHING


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


class Operation(Allowed, frozen=True):
    sync: RequestedSync | None = None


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


class Condition(Allowed, frozen=True):
    type: str | None = None
    last_transition_time: Scalar = None
    message: Sealed = NOTHING


class Health(Allowed, frozen=True):
    status: str | None = None
    last_transition_time: Scalar = None


class Deploy(Allowed, frozen=True):
    deployed_at: Scalar = None


class Status(Allowed, frozen=True):
    sync: Sync | None = None
    conditions: tuple[Condition, ...] | None = None
    operation_state: OperationState | None = None
    health: Health | None = None
    history: Sealed = NOTHING
    resources: Sealed = NOTHING


class Application(Object, frozen=True):
    spec: Spec | None = None
    status: Status | None = None
    operation: Operation | None = None
    """Set from the request for a sync until its end."""

    @property
    def sync(self) -> Sync:
        return (self.status and self.status.sync) or Sync()

    @property
    def last(self) -> OperationState:
        return (self.status and self.status.operation_state) or OperationState()

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return (self.status and self.status.conditions) or ()

    @property
    def automated(self) -> Automated | None:
        automated = self.spec.sync_policy.automated if self.spec and self.spec.sync_policy else None
        return None if automated is None or automated.enabled is False else automated

    @property
    def destination(self) -> Target:
        return unseal(self.spec.destination, Target, Target()) if self.spec else Target()

    def has(self, condition: str) -> bool:
        return any(one.type == condition for one in self.conditions)

    def is_superseded(self) -> bool:
        """The last operation was for other revisions than are wanted now."""
        tried, wanted = self.last.requested.all(), self.sync.all()
        return bool(tried and wanted) and tried != wanted

    def last_deploy(self) -> int | None:
        """Only full syncs that succeed are in the history. Self-heals are not."""
        history = unseal(self.status.history, tuple[Deploy, ...], ()) if self.status else ()
        return parse_time(history[-1].deployed_at) if history else None


def judge(app: Application, moment: Moment) -> Verdict:
    verdict = _judged(app, moment)
    return verdict if verdict is SYNCED or verdict is UNREPORTED else with_hints(verdict, app)


def with_hints(verdict: Verdict, app: Application) -> Verdict:
    return replace(
        verdict,
        revision=safe_revision(*app.sync.all()),
        last_success=app.last_deploy(),
        heals=(app.last.requested.auto_heal_attempts_count or 0) if app.last.phase else None,
    )


def _judged(app: Application, moment: Moment) -> Verdict:
    if deleted := app.metadata.deletion_timestamp:
        return moment.aged("Deleting", "deleting for {}", parse_time(deleted))
    if app.metadata.annotations and is_true(app.metadata.annotations.skip_reconcile):
        return Verdict(State.BLOCKED, "ReconcileSkipped", "reconciliation skipped by annotation")
    if app.sync.status == "Synced":
        return _unhealthy(app, moment) or _synced(app, moment)
    if app.sync.status != "OutOfSync":
        return oldest_error(app, moment) or UNREPORTED
    verdict = of_operation(app, moment) or _at_rest(app, moment)
    differs = " ".join(filter(None, ["OutOfSync", safe_revision(*app.sync.all())]))
    shared = "; another app has one of its resources" * app.has("SharedResourceWarning")
    return replace(verdict, detail=f"{differs}, {verdict.detail}{shared}")


def _synced(app: Application, moment: Moment) -> Verdict:
    last, is_manual = app.last, app.automated is None
    if last.phase == "Succeeded" and not (
        app.operation or is_manual or last.requested.auto_heal_attempts_count
    ):
        return SYNCED  # Most are, and nothing more of them is worth working out.
    # Resources can be in place while the hooks that follow them still run, or have failed.
    going_on = of_operation(app, moment) if app.operation or not app.is_superseded() else None
    if going_on and not last.requested.dry_run:
        going_on = with_hints(replace(going_on, detail=f"Synced, but {going_on.detail}"), app)
        return Verdict(State.SYNCED, manual=is_manual, unsettled=going_on)
    return Verdict(State.SYNCED, manual=is_manual)


def _unhealthy(app: Application, moment: Moment) -> Verdict | None:
    health = app.status.health if moment.health and app.status else None
    if health is None or health.status not in ("Degraded", "Progressing"):
        return None
    # One deploy after another keeps an app Progressing, with the time of the first.
    since = parse_time(health.last_transition_time)
    since = since and max(since, app.last_deploy() or 0)
    return moment.aged(str(health.status), f"Synced, but {health.status} for {{}}", since)


def oldest_error(app: Application, moment: Moment) -> Verdict | None:
    errors = [one for one in app.conditions if (one.type or "").endswith("Error")]
    if not errors:
        return None
    oldest = min(errors, key=lambda one: parse_time(one.last_transition_time) or float("inf"))
    reason = safe_reason(oldest.type)
    return moment.aged(reason, f"{reason} for {{}}", parse_time(oldest.last_transition_time))


def of_operation(app: Application, moment: Moment) -> Verdict | None:
    """For a sync that is requested, is running, or has failed."""
    last = app.last
    started = parse_time(last.started_at)
    if last.phase == "Running" and last.retry_count:
        times = "once" if last.retry_count == 1 else f"{last.retry_count} times"
        verdict = moment.aged("SyncRetrying", f"sync failed {times}, retrying for {{}}", started)
        if not app.is_superseded():
            return verdict
        older = safe_revision(*last.requested.all())
        return replace(verdict, detail=f"{verdict.detail} at the older {older}: terminate it")
    if last.phase in UNFINISHED_PHASES and started is not None:
        return moment.aged("SyncRunning", "syncing for {}", started)
    if app.operation:
        return Verdict(State.PENDING, "SyncRunning", "sync requested")
    if last.phase in FAILED_PHASES:
        finished = parse_time(last.finished_at)
        detail = moment.phrase("sync failed {} ago", finished, "sync failed, age unknown")
        return Verdict(State.BLOCKED, "SyncFailed", detail, tentative=app.is_superseded())
    return None


def has_just_synced(app: Application, moment: Moment) -> bool:
    finished = parse_time(app.last.finished_at)
    return bool(finished and 0 <= moment.now - finished < min(STATUS_LAG_SECONDS, moment.threshold))


def _at_rest(app: Application, moment: Moment) -> Verdict:
    """OutOfSync, and no operation says why."""
    last, automated = app.last, app.automated
    finished = parse_time(last.finished_at)
    synced = moment.phrase("last synced {} ago", finished)
    if automated is None or app.has("SyncError"):
        if has_just_synced(app, moment):
            return Verdict(State.PENDING, "OutOfSync", synced)
        if automated is None:
            return Verdict(State.BLOCKED, "AutoSyncOff", f"{synced} (auto-sync off)")
        return Verdict(State.BLOCKED, "SyncError", f"{synced} (auto-sync declines to sync)")
    state = moment.state_since(finished)
    verdict = Verdict(state, "OutOfSync", synced, tentative=state is State.STALE)
    if not (
        last.phase == "Succeeded" and app.sync.all() and last.requested.all() == app.sync.all()
    ):
        return verdict
    if not automated.self_heal:
        return replace(verdict, reason="SelfHealOff", detail=f"{synced} (self-heal off)")
    # A quiet spell does not reset the counter, so only a recent heal shows a loop.
    heals = last.requested.auto_heal_attempts_count or 0
    if heals >= HEALS_OF_A_LOOP and moment.now - (finished or 0) < HEAL_BACKOFF_SECONDS:
        return replace(verdict, reason="SelfHealLoop", detail=f"self-healed {heals} times")
    return verdict
