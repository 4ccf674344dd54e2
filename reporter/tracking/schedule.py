"""Tells missed runs from a slow schedule. A run does not know its schedule, only the gaps."""

from reporter.rules.times import HOUR

SHORTEST_ABSENCE = HOUR
# A daily schedule that is half a day late is still that schedule.
LONGEST_SCHEDULED_GAP = 36 * HOUR
# One run that is skipped doubles a gap, and that is no absence yet.
GAPS_IN_AN_ABSENCE = 3


def were_runs_missed(gap: int, last_gap: int) -> bool:
    """`last_gap` is the gap before, which stands for the schedule. It is zero if unknown."""
    if not last_gap or gap > LONGEST_SCHEDULED_GAP:
        return gap > LONGEST_SCHEDULED_GAP
    return gap > max(GAPS_IN_AN_ABSENCE * last_gap, SHORTEST_ABSENCE)
