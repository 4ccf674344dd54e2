"""What earlier sightings add to a verdict that was made from one."""

from typing import NamedTuple

from msgspec.structs import replace

from reporter.rules.findings import (
    IN_FLIGHT_REASONS,
    LACKS_DEPENDENCY,
    SOURCE_REASONS,
    WAITING_REASONS,
    Finding,
    State,
    Verdict,
)
from reporter.rules.times import format_age, is_past
from reporter.tracking.episodes import Clock, Episode

SIGHTINGS_NEEDED = 3
# Not ArtifactFailed, which a retry loop reports as well.
_WAITS_THAT_END = (*SOURCE_REASONS, LACKS_DEPENDENCY, "SourceNotReady")


class Opinion(NamedTuple):
    verdict: Verdict
    clock: Clock
    held: bool


def second_opinion(
    before: Episode | None, finding: Finding, last_scan: int, *, own_clock: bool, may_hold: bool
) -> Opinion:
    """The verdict that counts, given the open episode if there is one, and the clock after it."""
    verdict, now = finding.verdict, finding.moment.now
    held = may_hold and _is_doubtful(before, finding)
    state = State.PENDING if held else verdict.state
    if before and (restarted := _restarted(before, finding, state)):
        return Opinion(replace(verdict, state=state), restarted, held)
    clock = _ticked(before.clock if before else Clock(now), now, last_scan, verdict.clock_paused)

    if verdict.mid_pass and before and before.reason and _still_applies(before.reason, finding):
        # Routes and delays go by the reason, which must not flicker with each retry.
        verdict = replace(verdict, reason=before.reason)
    watched = now - clock.since
    overdue = (
        own_clock
        and not verdict.clock_paused
        and clock.sightings >= SIGHTINGS_NEEDED
        and is_past(watched, max(finding.moment.threshold, verdict.patience))
    )
    was_stale = before is not None and before.state is State.STALE
    if state is not State.PENDING or not (overdue or was_stale):
        return Opinion(replace(verdict, state=state), clock, held)
    # Our own clock settles that it is stale. Only whether it is blocked can still be in doubt.
    held = held and verdict.state is State.BLOCKED
    detail = f"{verdict.detail}; seen differing for {format_age(watched)}"
    return Opinion(replace(verdict, state=State.STALE, detail=detail), clock, held)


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


def _restarted(before: Episode, finding: Finding, state: State) -> Clock | None:
    """A new clock, if something has happened that gives the object a fresh start."""
    verdict, clock, now = finding.verdict, before.clock, finding.moment.now
    # Time spent waiting is not time spent failing. Only once, or a loop could hide behind it.
    still_waits = verdict.reason in WAITING_REASONS or (verdict.mid_pass and finding.cause)
    freed = before.reason in _WAITS_THAT_END and not (still_waits or clock.was_freed)
    unblocked = before.state is State.BLOCKED and state is not State.BLOCKED
    succeeded = clock.since < (verdict.last_success or 0) <= now
    return Clock(now, 1, clock.was_freed or freed) if freed or unblocked or succeeded else None


def _ticked(clock: Clock, now: int, last_scan: int, paused: bool) -> Clock:
    if clock.since > now:
        # The wall clock stepped back, so what we measured is void. What was stale still is.
        clock = replace(clock, since=now, sightings=0)
    if paused:
        return replace(clock, since=min(now, clock.since + max(0, now - last_scan)))
    return replace(clock, sightings=min(clock.sightings + 1, SIGHTINGS_NEEDED))


def _still_applies(reason: str, retrying: Finding) -> bool:
    """A failure stands until an attempt succeeds; a wait, while what it waited for is amiss."""
    return bool(retrying.cause) if reason in WAITING_REASONS else reason not in IN_FLIGHT_REASONS
