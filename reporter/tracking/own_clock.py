"""What the reporter's own memory adds to a verdict that was made from one sighting."""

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
from reporter.tracking.stored import Episode

SIGHTINGS_NEEDED = 3
# Not ArtifactFailed, which a retry loop reports as well.
_WAITS_THAT_END = (*SOURCE_REASONS, LACKS_DEPENDENCY, "SourceNotReady")


def second_opinion(
    episode: Episode, finding: Finding, last_scan: int, *, own_clock: bool, may_hold: bool
) -> Verdict:
    """Also winds the episode's clock, and notes whether the verdict is held."""
    verdict, now, threshold = finding.verdict, finding.moment.now, finding.moment.threshold
    stands = episode.state is verdict.state and (
        verdict.state is State.STALE or episode.reason == verdict.reason
    )
    episode.held = verdict.tentative and may_hold and threshold > 0 and not (episode.held or stands)
    state = State.PENDING if episode.held else verdict.state
    if _restarts(episode, finding, state):
        episode.clock, episode.sightings = now, 1
        return replace(verdict, state=state)
    _tick(episode, now, last_scan, paused=verdict.clock_paused)

    if verdict.mid_pass and episode.reason and _still_applies(episode.reason, finding):
        # Routes and delays go by the reason, which must not flicker with each retry.
        verdict = replace(verdict, reason=episode.reason)
    watched = now - episode.clock
    overdue = (
        own_clock
        and not verdict.clock_paused
        and episode.sightings >= SIGHTINGS_NEEDED
        and is_past(watched, max(threshold, verdict.patience))
    )
    if state is not State.PENDING or not (overdue or episode.state is State.STALE):
        return replace(verdict, state=state)
    episode.held &= verdict.state is State.BLOCKED
    detail = f"{verdict.detail}; seen differing for {format_age(watched)}"
    return replace(verdict, state=State.STALE, detail=detail)


def _restarts(episode: Episode, finding: Finding, state: State) -> bool:
    verdict = finding.verdict
    # Time spent waiting is not time spent failing. Only once, or a loop could hide behind it.
    waits_on = verdict.reason in WAITING_REASONS or (verdict.mid_pass and finding.cause)
    freed = episode.reason in _WAITS_THAT_END and not (waits_on or episode.was_freed)
    episode.was_freed |= freed
    unblocked = episode.state is State.BLOCKED and state is not State.BLOCKED
    succeeded = episode.clock < (verdict.last_success or 0) <= finding.moment.now
    return freed or unblocked or succeeded


def _tick(episode: Episode, now: int, last_scan: int, *, paused: bool) -> None:
    if episode.clock > now:
        # The wall clock stepped back. What was stale still is.
        episode.clock, episode.sightings = now, 0
    if paused:
        episode.clock = min(now, episode.clock + max(0, now - last_scan))
    else:
        episode.sightings = min(episode.sightings + 1, SIGHTINGS_NEEDED)


def _still_applies(reason: str, retrying: Finding) -> bool:
    """A failure stands until an attempt succeeds; a wait, while what it waited for is amiss."""
    return bool(retrying.cause) if reason in WAITING_REASONS else reason not in IN_FLIGHT_REASONS
