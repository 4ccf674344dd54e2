"""Learns how often Argo CD renews a status by its timer, which no Application states."""

from collections.abc import Mapping
from statistics import median_low

from reporter.rules.findings import Heartbeat
from reporter.rules.times import HOUR, MINUTE
from reporter.tracking.episodes import Stored

GAPS_KEPT = 5
# An app often skips a tick of the timer, so a healthy gap reaches twice the timeout.
TICKS_IN_THE_LONGEST_GAP = 2
# Each tick comes with up to a minute of jitter, and the refresh then waits in a queue.
ALLOWANCE = 3 * MINUTE
# Argo CD's FAQ suggests this timeout where webhooks are used.
SLOWEST_USUAL_TIMER = HOUR


class Sample(Stored, frozen=True):
    """One of the few apps whose renewals are timed."""

    renewed: int
    work: str
    """A hash of its revision and its last sync. A renewal that changes this was not the timer's."""
    gaps: tuple[int, ...] = ()
    """The latest times between two renewals, oldest first."""


def resampled(
    before: Mapping[str, Sample], heartbeats: Mapping[str, Heartbeat], pace: int
) -> dict[str, Sample]:
    return {name: _renewed(before.get(name), one, pace) for name, one in heartbeats.items()}


def _renewed(before: Sample | None, heartbeat: Heartbeat, pace: int) -> Sample:
    if before is None:
        return Sample(heartbeat.due, heartbeat.work)
    gap = heartbeat.due - before.renewed
    is_telling = _tells_of_the_timer(gap, pace, has_worked=heartbeat.work != before.work)
    gaps = (*before.gaps, gap) if gap > 0 and is_telling else before.gaps
    return Sample(heartbeat.due, heartbeat.work, gaps[-GAPS_KEPT:])


def _tells_of_the_timer(gap: int, pace: int, *, has_worked: bool) -> bool:
    if not pace:
        return not has_worked
    if has_worked:
        # If only a commit ended a long quiet time, the timer is slower than we thought, or is off.
        return gap > longest_healthy_gap(pace)
    # Someone may have slowed the timer down. But a gap that is longer than any usual timer gives
    # was an outage.
    return gap <= longest_healthy_gap(max(pace, SLOWEST_USUAL_TIMER))


def pace_of(samples: Mapping[str, Sample]) -> int:
    """The usual time between two renewals. Zero until most of the samples have shown one."""
    gaps = [_usual_gap(one) for one in samples.values() if one.gaps]
    return median_low(gaps) if len(gaps) > len(samples) - len(gaps) else 0


def _usual_gap(sample: Sample) -> int:
    """We take a short gap, because outages only lengthen them. We skip the shortest, which may
    come from a manual refresh."""
    shortest, *longer = sorted(sample.gaps)
    return longer[0] if len(longer) > 1 else shortest


def longest_healthy_gap(pace: int) -> int:
    return TICKS_IN_THE_LONGEST_GAP * pace + ALLOWANCE
