"""What earlier sightings add to a verdict that was made from one."""

from typing import NamedTuple

from msgspec.structs import replace

from reporter.rules.copies import changed
from reporter.rules.findings import (
    IN_FLIGHT_REASONS,
    LACKS_DEPENDENCY,
    SOURCE_REASONS,
    WAITING_REASONS,
    Finding,
    Moment,
    State,
    Verdict,
)
from reporter.rules.times import format_age, is_past
from reporter.tracking.episodes import Clock, Episode

SIGHTINGS_NEEDED = 3
# Not ArtifactFailed, which a retry loop reports as well.
_WAITS_THAT_END = (*SOURCE_REASONS, LACKS_DEPENDENCY, "SourceNotReady")
# What a fresh Argo CD operation is, after each of these and no success since.
_SYNC_AFTER = {
    "SyncFailed": "SyncRetrying",
    "SyncRetrying": "SyncRetrying",
    "SelfHealLoop": "SelfHealLoop",
}


class Pace(NamedTuple):
    last_scan: int
    """Zero if no run has been able to look at this kind."""
    interval: int
    """The time between the two runs before this one, or zero."""


class Opinion(NamedTuple):
    verdict: Verdict
    clock: Clock
    held: bool


def second_opinion(
    before: Episode | None, finding: Finding, pace: Pace, *, own_clock: bool
) -> Opinion:
    """The verdict that counts, given the open episode if there is one, and the clock after it."""
    verdict, now, threshold = finding.verdict, finding.moment.now, finding.moment.threshold
    has_progressed = before is not None and _has_progressed(before.clock, verdict, now)
    if before and not has_progressed:
        verdict = changed(verdict, reason=_standing_reason(before, finding))
    held = bool(pace.last_scan) and _is_doubtful(before, finding)
    clock = before.clock if before else Clock(now, seen=now, synced=pace.last_scan)

    # Time spent waiting is not time spent failing. Only once, or a loop could hide behind it.
    is_freed = before is not None and not clock.was_freed and _stops_waiting(before, finding)
    was_blocked = before is not None and before.state is State.BLOCKED
    is_unblocked = was_blocked and (held or verdict.state is not State.BLOCKED)
    if restarts := has_progressed or is_freed or is_unblocked:
        clock = replace(clock, since=now, sightings=1, was_freed=clock.was_freed or is_freed)
    else:
        clock = _ticked(clock, finding, pace)
    unblocked = now if is_unblocked or verdict.clock_paused else clock.unblocked
    clock = replace(clock, seen=now, unblocked=unblocked, applied=verdict.applied or clock.applied)

    if verdict.state is State.STALE and _is_too_soon(verdict, clock, finding.moment):
        verdict, held = replace(verdict, state=State.PENDING), False
    watched = now - clock.since
    is_overdue = (
        own_clock
        and not verdict.clock_paused
        and clock.sightings >= SIGHTINGS_NEEDED
        and is_past(watched, max(threshold, verdict.patience))
    )
    stays_stale = before is not None and before.state is State.STALE and not restarts
    state = State.PENDING if held else verdict.state
    if state is not State.PENDING or not (is_overdue or stays_stale):
        return Opinion(changed(verdict, state=state), clock, held)
    # Our own clock settles that it is stale. Only whether it is blocked can still be in doubt.
    held = verdict.state is State.BLOCKED
    detail = f"{verdict.detail}; seen differing for {format_age(watched)}"
    return Opinion(replace(verdict, state=State.STALE, detail=detail), clock, held)


def _has_progressed(clock: Clock, verdict: Verdict, now: int) -> bool:
    """What deploys back to back is green too briefly to be seen, but its successes show."""
    has_moved = "" not in (clock.applied, verdict.applied) and clock.applied != verdict.applied
    return has_moved or clock.since < (verdict.last_success or 0) <= now


def _standing_reason(before: Episode, finding: Finding) -> str | None:
    """Routes and delays go by the reason, which must not flicker with each retry."""
    verdict, earlier = finding.verdict, before.reason or ""
    if verdict.reason == "SyncRunning":
        return _SYNC_AFTER.get(earlier, verdict.reason)
    if not verdict.mid_pass or earlier in (*IN_FLIGHT_REASONS, "NeverReconciled"):
        return verdict.reason
    if before.state is State.BLOCKED:
        return verdict.reason
    # A failure stands until an attempt succeeds; a wait, while what it waited for is amiss.
    return earlier if finding.cause or earlier not in WAITING_REASONS else verdict.reason


def _is_doubtful(before: Episode | None, finding: Finding) -> bool:
    """A tentative verdict is doubted once, unless it only says again what is already known."""
    verdict = finding.verdict
    if not (verdict.tentative and finding.moment.threshold):
        return False
    if before is None:
        return True
    is_known = before.state is verdict.state and (
        verdict.state is State.STALE or before.reason == verdict.reason
    )
    return not (before.held or is_known)


def _stops_waiting(before: Episode, finding: Finding) -> bool:
    verdict = finding.verdict
    if before.incident and not finding.incident:
        return verdict.reason != before.reason
    still_waits = verdict.reason in WAITING_REASONS or (verdict.mid_pass and finding.cause)
    return before.reason in _WAITS_THAT_END and not still_waits


def _is_too_soon(verdict: Verdict, clock: Clock, moment: Moment) -> bool:
    """Its timestamps call it stale, but we saw it let go, or synced, less than a threshold ago."""
    began = max(clock.unblocked, clock.synced if verdict.tentative else 0)
    return began <= moment.now and not is_past(moment.now - began, moment.threshold)


def _ticked(clock: Clock, finding: Finding, pace: Pace) -> Clock:
    now, paused = finding.moment.now, finding.verdict.clock_paused
    if clock.since > now:
        # The wall clock stepped back, so what we measured is void. What was stale still is.
        return replace(clock, since=now, sightings=1)
    # Our own absence is not drift: a gap counts only as far as the schedule explains it.
    gap = max(0, now - (clock.seen or pace.last_scan))
    counted = 0 if paused else int(min(gap, max(2 * pace.interval, finding.moment.threshold / 4)))
    sightings = min(clock.sightings + (not paused), SIGHTINGS_NEEDED)
    return replace(clock, since=min(now, clock.since + gap - counted), sightings=sightings)
