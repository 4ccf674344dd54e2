"""Since when an object has differed, by its status and by our own sightings."""

from typing import NamedTuple

from msgspec.structs import replace

from reporter.rules.copies import changed
from reporter.rules.findings import Finding, State, Verdict
from reporter.rules.reasons import LACKS_DEPENDENCY, traits
from reporter.rules.times import format_age, is_past
from reporter.tracking.episodes import Clock, Episode

SIGHTINGS_NEEDED = 3
# What a fresh Argo CD operation is, after each of these and no success since.
_SYNC_AFTER = {
    "SyncFailed": "SyncRetrying",
    "SyncRetrying": "SyncRetrying",
    "SelfHealLoop": "SelfHealLoop",
}


class Pace(NamedTuple):
    now: int
    last_scan: int
    """Zero if no run has been able to look at this kind."""
    interval: int
    """The time between the two runs before this one, or zero."""
    resumed: int
    """When the object's controller last came back from a stop."""


def differing_since(verdict: Verdict, clock: Clock, now: int) -> int | None:
    """By the status, but for what we have seen to be untrue of it."""
    if verdict.since is None:
        return None
    bounds = clock.not_before, clock.earliest if verdict.doubtful else 0
    # A bound in the future is from before the wall clock stepped back.
    return max([verdict.since, *(bound for bound in bounds if bound <= now)])


def weighed(
    before: Episode | None, finding: Finding, pace: Pace, *, own_clock: bool
) -> tuple[Verdict, Clock]:
    """The verdict that counts, given the open episode if there is one, and the clock after it."""
    verdict, now = finding.verdict, pace.now
    has_progressed = before is not None and _has_progressed(before, verdict, now)
    if before and not has_progressed:
        verdict = changed(verdict, reason=_standing_reason(before, finding))
    held = bool(pace.last_scan) and _is_doubted(before, finding)
    clock, restarts = _advanced(before, finding, pace, has_progressed=has_progressed, held=held)
    if verdict.state is State.BLOCKED and not held:
        return verdict, clock

    def is_overdue(since: int | None) -> bool:
        return since is not None and is_past(now - since, max(finding.threshold, verdict.patience))

    by_status = verdict.state is State.STALE and is_overdue(differing_since(verdict, clock, now))
    if by_status and not held:
        return verdict, clock
    has_watched = own_clock and clock.sightings >= SIGHTINGS_NEEDED and not _is_excused(verdict)
    stays_stale = before is not None and before.state is State.STALE and not restarts
    is_stale = stays_stale or (has_watched and is_overdue(max(clock.since, pace.resumed)))
    # What our own clock calls stale is in no doubt. Whether it is blocked still is.
    clock = changed(clock, held=verdict.state is State.BLOCKED or (by_status and not is_stale))
    if not is_stale:
        return changed(verdict, state=State.PENDING), clock
    detail = f"{verdict.detail}; seen differing for {format_age(now - clock.since)}"
    return replace(verdict, state=State.STALE, detail=detail), clock


def _advanced(
    before: Episode | None, finding: Finding, pace: Pace, *, has_progressed: bool, held: bool
) -> tuple[Clock, bool]:
    """The clock after this sighting, and whether it has started again."""
    verdict, now = finding.verdict, pace.now
    clock = before.clock if before else Clock(now, seen=now, earliest=pace.last_scan)
    # Time spent waiting is not time spent failing. Only once, or a loop could hide behind it.
    is_freed = before is not None and not clock.was_freed and _stops_waiting(before, finding)
    was_blocked = before is not None and before.state is State.BLOCKED
    is_unblocked = was_blocked and (held or verdict.state is not State.BLOCKED)
    restarts = has_progressed or is_freed or is_unblocked
    # If the wall clock has stepped back, what we measured is void. What was stale still is.
    if restarts or clock.since > now:
        since, sightings = now, 1
    else:
        # Our own absence is not drift: a gap counts only as far as the schedule explains it.
        gap, runs = max(0, now - (clock.seen or pace.last_scan)), not _is_excused(verdict)
        counted = int(min(gap, max(2 * pace.interval, finding.threshold / 4))) * runs
        since = min(now, clock.since + gap - counted)
        sightings = min(clock.sightings + runs, SIGHTINGS_NEEDED)
    let_go = now if is_unblocked or _is_excused(verdict) else clock.not_before
    return Clock(
        since,
        sightings,
        was_freed=clock.was_freed or is_freed,
        seen=now,
        earliest=clock.earliest,
        not_before=max(let_go, pace.resumed),
        applied=verdict.applied or clock.applied,
    ), restarts


def _is_excused(verdict: Verdict) -> bool:
    return verdict.reason == "SyncWindow"


def _has_progressed(before: Episode, verdict: Verdict, now: int) -> bool:
    """What deploys back to back is green too briefly to be seen, but its successes show."""
    clock = before.clock
    has_moved = "" not in (clock.applied, verdict.applied) and clock.applied != verdict.applied
    # If it was last seen to differ with no sync running, its deploys may all fall short.
    was_at_rest = traits(before.reason).windowed and traits(before.reason).failure
    is_next_try = was_at_rest and verdict.reason == "SyncRunning"
    return has_moved or (clock.since < verdict.deployed <= now and not is_next_try)


def _standing_reason(before: Episode, finding: Finding) -> str | None:
    """Routes and delays go by the reason, which must not flicker with each retry."""
    verdict, earlier = finding.verdict, before.reason or ""
    if verdict.reason == "SyncRunning":
        return _SYNC_AFTER.get(earlier, verdict.reason)
    is_unfailed = traits(earlier).in_flight or earlier in ("NeverReconciled", "RequestNotHandled")
    if not verdict.mid_pass or is_unfailed or before.state is State.BLOCKED:
        return verdict.reason
    # A failure stands until an attempt succeeds; a wait, while what it waited for is amiss.
    return earlier if finding.root or not traits(earlier).wait else verdict.reason


def _is_doubted(before: Episode | None, finding: Finding) -> bool:
    """A doubtful verdict is held back once, unless it only says again what is already known."""
    verdict = finding.verdict
    if not (verdict.doubtful and finding.threshold):
        return False
    if before is None:
        return True
    is_known = before.state is verdict.state and (
        verdict.state is State.STALE or before.reason == verdict.reason
    )
    return not (before.held or is_known)


def _stops_waiting(before: Episode, finding: Finding) -> bool:
    verdict = finding.verdict
    if before.group and _is_excused(verdict):
        return True  # It has come out of an outage, and only a sync window holds it now.
    # Not ArtifactFailed, which a retry loop reports as well.
    said_so = before.reason in (LACKS_DEPENDENCY, "SourceNotReady")
    waited = said_so or traits(before.reason).of_source
    return waited and not (traits(verdict.reason).wait or (verdict.mid_pass and finding.root))
