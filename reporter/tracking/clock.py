"""The clock: one time for each episode, from which its age and its state follow."""

from typing import NamedTuple

from msgspec.structs import replace

from reporter.rules.copies import changed
from reporter.rules.findings import STUCK, Finding, State, Verdict
from reporter.rules.reasons import traits
from reporter.rules.times import format_age, is_past
from reporter.tracking.episodes import Clock, Episode
from reporter.tracking.schedule import were_runs_missed


class Moment(NamedTuple):
    now: int
    is_first_look: bool
    """No earlier run has been able to look at objects of this kind."""
    last_gap: int
    """The time between the two runs before this one. Zero if there have not been two."""
    resumed: int
    """When the object's controller last came back from a stop."""


def weighed(
    before: Episode | None, finding: Finding, moment: Moment, *, own_clock: bool, has_deployed: bool
) -> tuple[Verdict, Clock]:
    """The verdict that counts, given the open episode if there is one, and the clock after it."""
    verdict, now = finding.verdict, moment.now
    held = not moment.is_first_look and _is_doubted(before, finding)
    is_blocked = verdict.state is State.BLOCKED and not held
    is_freed = before is not None and _is_freed(before, finding)
    is_unblocked = before is not None and before.state is State.BLOCKED and not is_blocked
    is_let_go = is_freed or is_unblocked or traits(verdict.reason).excused

    clock = _carried_on(before, moment)
    if is_let_go:
        clock = replace(clock, since=now, restarted=now, was_freed=clock.was_freed or is_freed)
    elif has_deployed:
        clock = replace(clock, since=now)
    # A doubtful date can be from long before the trouble. We use it only for lack of any other.
    if verdict.since is not None and (moment.is_first_look or not verdict.doubtful):
        clock = replace(clock, since=min(clock.since, max(verdict.since, clock.restarted)))
    clock = replace(clock, seen=now, held=held, applied=verdict.applied or clock.applied)

    if verdict.inherited:
        return verdict, clock
    stays_stale = bool(before and before.state is State.STALE) and not (is_let_go or has_deployed)
    may_turn_stale = own_clock or verdict.state in STUCK
    if is_blocked:
        state = State.BLOCKED
    elif stays_stale or (may_turn_stale and _is_overdue(verdict, clock, finding.threshold)):
        state = State.STALE
    else:
        state = State.PENDING
    return _with_age(changed(verdict, state=state), clock), clock


def _carried_on(before: Episode | None, moment: Moment) -> Clock:
    """The clock as the time since the last sighting leaves it."""
    now, resumed = moment.now, min(moment.resumed, moment.now)
    if before is None:
        return Clock(now, restarted=resumed)
    clock = before.clock
    since, gap = clock.since, now - (clock.seen or now)
    if were_runs_missed(gap, moment.last_gap):
        since += gap
    if before.state not in STUCK:
        since = max(since, resumed)
    # Both times lie in the future if the wall clock has stepped back.
    return replace(clock, since=min(since, now), restarted=min(max(clock.restarted, resumed), now))


def _is_overdue(verdict: Verdict, clock: Clock, threshold: float) -> bool:
    age = clock.seen - clock.since
    is_age_known = age > 0 or verdict.since is not None
    return is_age_known and is_past(age, max(threshold, verdict.patience))


def _with_age(verdict: Verdict, clock: Clock) -> Verdict:
    """Puts the clock's age in the detail, where the status alone would give another."""
    age = format_age(clock.seen - clock.since)
    has_just_begun = clock.since == clock.seen and verdict.state is State.PENDING
    if has_just_begun or clock.since == (verdict.since or clock.seen):
        return verdict
    if verdict.age:
        words = verdict.age.wording.format(age)
        return replace(verdict, detail=verdict.detail.replace(verdict.age.by_status, words, 1))
    if verdict.state is State.STALE:
        return replace(verdict, detail=f"{verdict.detail} for {age}")
    return verdict


def has_succeeded(before: Episode, verdict: Verdict, now: int) -> bool:
    """Back-to-back deploys leave an object green too briefly to see, but their successes show."""
    clock, last = before.clock, traits(before.reason)
    if clock.applied and verdict.applied and clock.applied != verdict.applied:
        return True
    # An app that differed while no sync ran, and now syncs again, may fall short at every deploy.
    if last.windowed and last.failure and _is_fresh_sync(verdict):
        return False
    return clock.since < verdict.deployed <= now


def _is_fresh_sync(verdict: Verdict) -> bool:
    return traits(verdict.reason).syncing and traits(verdict.reason).in_flight


def standing_reason(before: Episode, finding: Finding) -> str | None:
    """Routes, thresholds and delays go by the reason, which must not flicker with each retry."""
    verdict, last = finding.verdict, traits(before.reason)
    if _is_fresh_sync(verdict):
        return last.retried_as or verdict.reason
    if not verdict.mid_pass or before.state is State.BLOCKED:
        return verdict.reason
    # A wait stands while its root is still amiss, and a failure until an attempt succeeds.
    still_stands = finding.root is not None if _was_waiting(before) else not last.routine
    return before.reason if still_stands else verdict.reason


def _is_doubted(before: Episode | None, finding: Finding) -> bool:
    """A doubtful block is held back for one run, unless the episode has it already."""
    verdict = finding.verdict
    if not (verdict.state is State.BLOCKED and verdict.doubtful and finding.threshold):
        return False
    if before is None:
        return True
    is_known = before.state is State.BLOCKED and before.reason == verdict.reason
    return not (before.held or is_known)


def _is_freed(before: Episode, finding: Finding) -> bool:
    """The object has stopped waiting for another, and that time was not spent failing.

    This counts once in an episode, or an object that waits and fails in turns would never be stale.
    """
    verdict = finding.verdict
    still_waits = traits(verdict.reason).wait or (verdict.mid_pass and finding.root)
    return _was_waiting(before) and not still_waits and not before.clock.was_freed


def _was_waiting(before: Episode) -> bool:
    last = traits(before.reason)
    # With no root in sight, a lack of its source is the object's own failure, which it retries.
    is_own_failure = last.lacks_source and not before.waits_on
    return last.wait and not (last.excused or is_own_failure)
