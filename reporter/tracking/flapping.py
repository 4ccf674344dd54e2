"""An object that keeps breaking and recovering is announced as such, and then kept quiet."""

from msgspec.structs import replace

from reporter.rules.times import HOUR
from reporter.tracking.episodes import Episode, Flaps

FLAP_WINDOW = 6 * HOUR
FLAPPING_EPISODES = 3
SETTLE_TIME = HOUR


def inherited(closed: Episode | None, now: int) -> Flaps:
    """What a new episode takes over from the object's last one."""
    if closed is None:
        return Flaps()
    times = filter(None, [*closed.flaps.before, closed.flaps.announced])
    return Flaps(
        before=tuple(time for time in times if 0 <= now - time <= FLAP_WINDOW),
        muted=closed.flaps.muted and 0 <= now - closed.closed < SETTLE_TIME,
    )


def announced(flaps: Flaps, now: int) -> Flaps:
    """An episode counts once, when it is first announced to any sink."""
    if flaps.announced:
        return flaps
    recent = sum(now - time <= FLAP_WINDOW for time in flaps.before)
    is_too_many = recent + 1 >= FLAPPING_EPISODES
    return replace(flaps, announced=now, flapping=is_too_many, muted=is_too_many)


def settled(flaps: Flaps, seconds_in_state: int) -> Flaps:
    is_over = flaps.muted and seconds_in_state >= SETTLE_TIME
    return replace(flaps, muted=False) if is_over else flaps
