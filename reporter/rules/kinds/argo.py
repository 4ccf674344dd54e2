"""The rules for an Argo CD Application. The first that matches wins."""

import math
from contextlib import suppress

from msgspec.structs import replace

from reporter.rules.context import Context, Rule, deleting, first_match, never_reconciled
from reporter.rules.findings import UNREPORTED, Age, State, Verdict, key_of
from reporter.rules.kinds.application import Application, Resources
from reporter.rules.reading.allowed import NOTHING, as_text, unseal
from reporter.rules.reading.redact import is_commit, safe_reason, safe_revision, with_last_good
from reporter.rules.reasons import NO_RESOURCES, traits
from reporter.rules.sync_windows import Target, closed_until, selected, stalling
from reporter.rules.times import MINUTE, format_time, parse_time

# An operation reads Succeeded before the app reads Synced: by seconds, or a minute under load.
STATUS_LAG_SECONDS = 90
HEALS_OF_A_LOOP = 3
# Twice Argo CD's longest pause between self-heals.
HEAL_BACKOFF = 10 * MINUTE
_REQUESTED = Verdict(
    State.PENDING,
    "SyncRunning",
    "sync requested",
    age=Age("sync requested", "a requested sync has not started for {}"),
    advice="SyncHasNotStarted",
)
_HYDRATION = {
    "Hydrating": ("Hydrating", "hydrating for {}"),
    "Failed": ("HydrationFailed", "hydration failing for {}"),
}


def judge(app: Application, context: Context) -> Verdict:
    if verdict := first_match(_BEFORE_COMPARING, app, context):
        return _with_evidence(verdict, app)
    verdict = first_match(_IF_SYNCED if app.is_synced else _IF_OUT_OF_SYNC, app, context)
    if verdict is None:
        return Verdict(State.SYNCED, correction=app.last_self_heal(), manual=not app.automated)
    # Whatever one project holds must not cost any app its own verdict.
    with suppress(Exception):
        verdict = _behind_a_window(verdict, app, context) or verdict
    if traits(verdict.reason).pause or traits(verdict.reason).excused:
        verdict = first_match(_OUTRANKING_A_CHOICE, app, context) or verdict
    if app.is_synced:
        return _with_evidence(replace(verdict, detail=f"Synced, but {verdict.detail}"), app)
    differs = " ".join(filter(None, ["OutOfSync", safe_revision(*app.status.sync.all())]))
    verdict = replace(verdict, detail=f"{differs}, {verdict.detail}")
    if app.has("SharedResourceWarning"):
        verdict = replace(verdict, detail=f"{verdict.detail}; another app has one of its resources")
        # The usual advice for an app that only differs is to sync, which would take it back.
        if traits(verdict.reason).windowed and traits(verdict.reason).failure:
            verdict = replace(verdict, advice="ResourceIsShared")
    return _with_evidence(verdict, app)


def _with_evidence(verdict: Verdict, app: Application) -> Verdict:
    if verdict is UNREPORTED:
        return verdict
    # A deploy that leaves the app OutOfSync has not brought it into line.
    fell_short = not (app.is_synced or app.operation) and app.has_synced_this_revision()
    return replace(
        verdict,
        revision=safe_revision(*app.status.sync.all()),
        deployed=max(verdict.deployed, 0 if fell_short else app.last_deploy()),
        correction=app.last_self_heal(),
    )


def _skipped(app: Application, context: Context) -> Verdict | None:
    if app.is_skipped:
        return Verdict(State.BLOCKED, "ReconcileSkipped", "reconciliation skipped by annotation")
    return None


def _not_compared(app: Application, context: Context) -> Verdict | None:
    if app.status.sync.status in ("Synced", "OutOfSync"):
        return None
    if not (app.status.sync.status or app.status.conditions):
        return never_reconciled(app, context)
    if (verdict := _error(app, context)) is None:
        return UNREPORTED
    # After a failed render the status names only the branch.
    if is_commit(safe_revision(*app.status.sync.all())):
        return verdict
    return replace(verdict, detail=with_last_good(verdict.detail, *app.last_deployed().all()))


def _error(app: Application, context: Context) -> Verdict | None:
    if not (errors := app.status.conditions and app.errors):
        return None
    oldest = min(errors, key=lambda one: parse_time(one.last_transition_time) or float("inf"))
    reason = safe_reason(oldest.type)
    return context.aged(reason, f"{reason} for {{}}", parse_time(oldest.last_transition_time))


def _error_of_its_own(app: Application, context: Context) -> Verdict | None:
    """A SyncError is left over from auto-sync, and nothing clears it while that is held back."""
    return _error(app, context) if any(one.type != "SyncError" for one in app.errors) else None


def _unhealthy(app: Application, context: Context) -> Verdict | None:
    health = app.status.health
    if not (context.health and health.status in ("Degraded", "Progressing")):
        return None
    # One deploy after another keeps an app Progressing, with the time of the first.
    since = parse_time(health.last_transition_time)
    since = since and max(since, app.last_deploy())
    return context.aged(health.status, f"{health.status} for {{}}", since)


def _running(app: Application, context: Context) -> Verdict | None:
    last = app.last
    if not app.is_syncing:
        return _REQUESTED if app.operation else None
    started = parse_time(last.started_at)
    if last.phase == "Running" and last.retry_count:
        times = "once" if last.retry_count == 1 else f"{last.retry_count} times"
        verdict = context.aged("SyncRetrying", f"sync failed {times}, retrying for {{}}", started)
    elif started or app.operation:
        verdict = context.aged("SyncRunning", "syncing for {}", started)
    else:
        return None
    if last.phase == "Terminating":
        return replace(verdict, advice="SyncIsTerminating")
    # A newer commit waits for this operation, so it cannot be the fix. A young one ends by itself.
    if app.is_superseded() and (last.retry_count or verdict.state is State.STALE):
        older = safe_revision(*last.operation.sync.all())
        detail = f"{verdict.detail} at the older {older}"
        return replace(verdict, detail=detail, advice="SyncIsOutdated")
    if context.deep and last.retry_count and app.has_other_sources():
        return replace(verdict, advice="SyncIsOutdated")
    if context.deep and app.waits_for_a_pause():
        detail = f"{verdict.detail}, as it waits for a resource that is paused and not broken"
        return replace(verdict, detail=detail, advice="ResourceIsPaused")
    return verdict


def _failed(app: Application, context: Context) -> Verdict | None:
    if app.last.phase not in ("Failed", "Error"):
        return None
    finished = parse_time(app.last.finished_at)
    detail = context.phrase("sync failed {} ago", finished, "sync failed, age unknown")
    is_outdated = app.is_superseded() or (context.deep and app.has_other_sources())
    return Verdict(
        State.BLOCKED,
        "SyncFailed",
        detail,
        since=finished,
        age=Age(detail, "sync failing for {}"),
        doubtful=app.is_superseded(),
        advice="FailedSyncIsOutdated" if is_outdated else None,
    )


def _hooks_unfinished(app: Application, context: Context) -> Verdict | None:
    """Resources can be in place while the hooks that follow them still run, or have failed."""
    last = app.last
    if (last.phase == "Succeeded" and not app.operation) or last.operation.sync.dry_run:
        return None
    if running := _running(app, context):
        return running
    return None if app.is_superseded() or _was_mended(app, context) else _failed(app, context)


def _was_mended(app: Application, context: Context) -> bool:
    """All that the sync failed on is Synced by now, as a hook never is. Argo CD does not retry."""
    tasks = context.read_if_deep(app.last.sync_result, Resources, (), at="resources")
    failed = [one for one in tasks if one.status == "SyncFailed" or one.hook_phase == "Failed"]
    synced = {one.id for one in app.resources(context) if one.status == "Synced"}
    return bool(failed) and all(
        one.status == "SyncFailed" and not one.hook_type and one.id in synced for one in failed
    )


def _hydrating(app: Application, context: Context) -> Verdict | None:
    hydration = app.status.source_hydrator.current_operation
    if hydration.phase in _HYDRATION:
        return context.aged(*_HYDRATION[hydration.phase], parse_time(hydration.started_at))
    return None


def _renders_nothing(app: Application, context: Context) -> Verdict | None:
    """It may be meant, so it is listed and accuses nobody."""
    status = app.status
    has_rendered = status.source_type is not NOTHING or status.source_types is not NOTHING
    if not (context.deep and has_rendered and status.resources is NOTHING):
        return None
    is_meant = app.automated and app.automated.allow_empty
    return None if is_meant else Verdict(State.UNKNOWN, NO_RESOURCES, "it has no resources")


def _awaiting_confirmation(app: Application, context: Context) -> Verdict | None:
    last, approved = app.last, parse_time(app.metadata.annotations.deletion_approved) or 0
    may_ask = last.phase == "Running" and not last.retry_count and last.operation.sync.prune
    if not (may_ask and approved < (parse_time(last.started_at) or 0)):
        return None
    to_prune = (one for one in app.resources(context) if one.differs and one.requires_pruning)
    if not any(one.requires_deletion_confirmation for one in to_prune):
        return None
    # Delete=confirm sets the same flag, on a resource whose pruning needs no approval.
    detail = "a prune waits to be confirmed"
    return Verdict(State.BLOCKED, "AwaitingConfirmation", detail, doubtful=True)


def _last_synced(app: Application, context: Context, remark: str = "") -> str:
    return context.phrase("last synced {} ago", parse_time(app.last.finished_at)) + remark


def _has_just_synced(app: Application, context: Context) -> bool:
    age = context.now - (parse_time(app.last.finished_at) or 0)
    return 0 <= age < min(STATUS_LAG_SECONDS, context.threshold)


def _rolling(app: Application, context: Context) -> Verdict | None:
    """A set with a rolling sync turns auto-sync off, and starts each app's sync in its turn."""
    if app.automated or not (name := app.application_set):
        return None
    owner = context.upstream.get(key_of("ApplicationSet", app.metadata.namespace, name))
    if owner is None and "ApplicationSet" in context.failed_lists:
        return replace(_not_automatic(app, context) or UNREPORTED, undecided=True)
    if owner is None or (moved := owner.links.rollout_moved) is None:
        return None
    words = "waiting for its rolling sync"
    if not moved:
        return Verdict(State.PENDING, "RollingSync", words)
    wording, by_clock = words + ", which last moved {} ago", words + " for {}"
    verdict = context.aged("RollingSync", wording, moved, doubtful=True, by_clock=by_clock)
    return replace(verdict, deployed=moved)


def _not_automatic(app: Application, context: Context) -> Verdict | None:
    if app.automated and not app.has("SyncError"):
        return None
    if _has_just_synced(app, context):
        return Verdict(State.PENDING, "OutOfSync", _last_synced(app, context))
    if app.automated:
        detail = _last_synced(app, context, " (auto-sync declines to sync)")
        return Verdict(State.BLOCKED, "SyncError", detail)
    return Verdict(State.BLOCKED, "AutoSyncOff", _last_synced(app, context, " (auto-sync off)"))


def _needs_pruning(app: Application, context: Context) -> Verdict | None:
    if not app.automated or app.automated.prune or _has_just_synced(app, context):
        return None
    differing = [one for one in app.resources(context) if one.differs]
    if not (differing and all(one.requires_pruning for one in differing)):
        return None
    return Verdict(State.BLOCKED, "NeedsPruning", f"{len(differing)} to be pruned (pruning off)")


def _out_of_sync(app: Application, context: Context) -> Verdict:
    """The last sync is all that dates it, though the difference may be from a minute ago."""
    reason, detail = "OutOfSync", _last_synced(app, context)
    age = Age(detail, "differing for {}")
    if app.has_synced_this_revision():
        heal = app.last_self_heal()
        if not (app.automated and app.automated.self_heal):
            reason, detail = "SelfHealOff", f"{detail} (self-heal off)"
        # A quiet time does not reset the counter, so only a recent heal shows a loop.
        elif heal and heal.counter >= HEALS_OF_A_LOOP and context.now - heal.at < HEAL_BACKOFF:
            reason, detail = "SelfHealLoop", f"self-healed {heal.counter} times"
            age = Age(detail, detail + " in {}")
    verdict = context.aged(reason, "", parse_time(app.last.finished_at), doubtful=True)
    return replace(verdict, detail=detail, age=age)


def _behind_a_window(verdict: Verdict, app: Application, context: Context) -> Verdict | None:
    if not traits(verdict.reason).windowed or (name := context.links.project) is None:
        return None
    if (project := context.project(as_text(app.metadata.namespace), name)) is None:
        return replace(verdict, undecided=True) if "AppProject" in context.failed_lists else None
    target = unseal(app.spec.destination, Target, Target())
    windows = selected(project.links.windows, str(app.metadata.name), target)
    if traits(verdict.reason).syncing:
        windows = stalling(windows, is_manual=not app.last.operation.initiated_by.automated)
        overdue = min(context.now, (verdict.since or context.now) + int(context.threshold))
        if app.last.phase != "Running" or not closed_until(windows, overdue):
            return None
    if not (opening := closed_until(windows, context.now)):
        return None
    until = "further notice" if opening == math.inf else format_time(int(opening))
    return Verdict(State.PENDING, "SyncWindow", f"held by sync window until {until}")


_BEFORE_COMPARING: tuple[Rule[Application], ...] = (deleting, _skipped, _not_compared)
_OUTRANKING_A_CHOICE: tuple[Rule[Application], ...] = (_error_of_its_own, _unhealthy)
"""Syncing by hand, or only within a window, must not hide that something is broken."""
_IF_SYNCED: tuple[Rule[Application], ...] = (
    _unhealthy,
    _hooks_unfinished,
    _error,
    _hydrating,
    _renders_nothing,
)
"""If none of these matches, the app is synced."""
_IF_OUT_OF_SYNC: tuple[Rule[Application], ...] = (
    _awaiting_confirmation,
    _running,
    _failed,
    _rolling,
    _not_automatic,
    _needs_pruning,
    _out_of_sync,
)
