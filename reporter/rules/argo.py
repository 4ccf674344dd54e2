"""The rules for an Argo CD Application. The first that matches wins."""

from reporter.rules.allowed import Allowed, Object, Scalar, Word, is_true
from reporter.rules.findings import SYNCED, UNREPORTED, Moment, State, Verdict
from reporter.rules.redact import safe_reason, safe_revision
from reporter.rules.times import parse_time

FAILED_PHASES = ("Failed", "Error")
UNFINISHED_PHASES = ("Running", "Terminating")


class Automated(Allowed, frozen=True):
    enabled: bool | None = None
    self_heal: bool | None = None


class SyncPolicy(Allowed, frozen=True):
    automated: Automated | None = None


class Spec(Allowed, frozen=True):
    sync_policy: SyncPolicy | None = None


class Revisions(Allowed, frozen=True):
    revision: Word = None
    revisions: tuple[Word, ...] | None = None

    def all(self) -> list[str]:
        return [str(one) for one in self.revisions or (self.revision,) if one not in (None, "")]


class Sync(Revisions, frozen=True):
    status: str | None = None


class RequestedSync(Revisions, frozen=True):
    auto_heal_attempts_count: int | None = None


class Operation(Allowed, frozen=True):
    sync: RequestedSync | None = None


class OperationState(Allowed, frozen=True):
    phase: str | None = None
    started_at: Scalar = None
    finished_at: Scalar = None
    operation: Operation | None = None


class Condition(Allowed, frozen=True):
    type: str | None = None
    last_transition_time: Scalar = None


class Status(Allowed, frozen=True):
    sync: Sync | None = None
    conditions: tuple[Condition, ...] | None = None
    operation_state: OperationState | None = None


class Application(Object, frozen=True):
    spec: Spec | None = None
    status: Status | None = None


def judge(app: Application, moment: Moment) -> Verdict:
    status = app.status or Status()
    sync = status.sync or Sync()
    last = status.operation_state or OperationState()
    requested = (last.operation and last.operation.sync) or RequestedSync()
    heals = requested.auto_heal_attempts_count or 0
    automated = _automated(app)

    def verdict(state: State, reason: str, detail: str, *, tentative: bool = False) -> Verdict:
        revision = safe_revision(*sync.all())
        return Verdict(state, reason, detail, revision, tentative=tentative, heals=heals)

    if app.metadata.deletion_timestamp:
        since = parse_time(app.metadata.deletion_timestamp)
        detail = moment.phrase("deleting for {}", since, "deleting, age unknown")
        return verdict(moment.state_since(since), "Deleting", detail)
    if app.metadata.annotations and is_true(app.metadata.annotations.skip_reconcile):
        return verdict(State.BLOCKED, "ReconcileSkipped", "reconciliation skipped by annotation")
    if sync.status == "Synced":
        plain = automated and not heals
        return SYNCED if plain else Verdict(State.SYNCED, heals=heals, manual=automated is None)
    if sync.status != "OutOfSync":
        errors = [one for one in status.conditions or () if (one.type or "").endswith("Error")]
        if not errors:
            return UNREPORTED
        oldest = min(errors, key=lambda one: parse_time(one.last_transition_time) or float("inf"))
        since, reason = parse_time(oldest.last_transition_time), safe_reason(oldest.type)
        detail = reason + moment.phrase(" for {}", since, ", age unknown")
        return verdict(moment.state_since(since), reason, detail)

    differs = " ".join(filter(None, ["OutOfSync", safe_revision(*sync.all())]))
    started, finished = parse_time(last.started_at), parse_time(last.finished_at)
    last_synced = f"{differs}, {moment.phrase('last synced {} ago', finished)}"
    if last.phase in FAILED_PHASES:
        failed = moment.phrase("sync failed {} ago", finished, "sync failed, age unknown")
        superseded = bool(requested.all() and sync.all()) and requested.all() != sync.all()
        return verdict(State.BLOCKED, "SyncFailed", f"{differs}, {failed}", tentative=superseded)
    if automated is None:
        return verdict(State.BLOCKED, "AutoSyncOff", f"{last_synced} (auto-sync off)")
    if last.phase in UNFINISHED_PHASES and started is not None:
        detail = f"{differs}, {moment.phrase('syncing for {}', started)}"
        return verdict(moment.state_since(started), "SyncRunning", detail)
    state = moment.state_since(finished)
    tentative = state is State.STALE
    already_applied = last.phase == "Succeeded" and sync.all() and requested.all() == sync.all()
    if already_applied and not automated.self_heal:
        return verdict(state, "SelfHealOff", f"{last_synced} (self-heal off)", tentative=tentative)
    return verdict(state, "OutOfSync", last_synced, tentative=tentative)


def _automated(app: Application) -> Automated | None:
    automated = app.spec.sync_policy.automated if app.spec and app.spec.sync_policy else None
    return None if automated is None or automated.enabled is False else automated
