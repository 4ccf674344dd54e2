"""What is remembered of an object between its episodes: that it flaps, or is paused by routine."""

from collections.abc import Iterable

from msgspec.structs import replace

from reporter.rules.times import DAY, HOUR
from reporter.tracking.alerts import Stored
from reporter.tracking.episodes import Episode

FLAP_WINDOW = 6 * HOUR
FLAPPING_EPISODES = 3
SETTLE_TIME = HOUR
# Long enough for an app that is promoted once a month.
ROUTINE_LASTS = 35 * DAY


class Habits(Stored, frozen=True):
    failures: tuple[int, ...] = ()
    """When each of its recent episodes was first announced as a failure."""
    heard: frozenset[tuple[str, str | None]] = frozenset()
    """The sinks that heard of those, each with a reason."""
    flapping: int = 0
    """While it is kept quiet for flapping: when it last changed."""
    brief_pause: int = 0
    """When its last pause ended, if that was within the threshold."""

    def as_of(self, now: int) -> "Habits":
        failures = tuple(time for time in self.failures if 0 <= now - time <= FLAP_WINDOW)
        flapping = self.flapping if 0 <= now - self.flapping < SETTLE_TIME else 0
        heard = self.heard if failures or flapping else NO_HABITS.heard
        brief_pause = self.brief_pause if now - self.brief_pause <= ROUTINE_LASTS else 0
        return Habits(failures, heard, flapping, brief_pause)

    def after_change(self, before: Episode | None, episode: Episode, now: int) -> "Habits":
        """`before` is the same episode as the last run left it."""
        habits = self.as_of(now)
        if habits.flapping and (before is None or episode.closed or before.state != episode.state):
            habits = replace(habits, flapping=now)
        if before and before.paused and (episode.closed or not episode.paused):
            was_brief = now - before.paused <= before.threshold
            habits = replace(habits, brief_pause=now if was_brief else 0)
        return habits

    def after_failure(self, episode: Episode, sinks: Iterable[str], now: int) -> "Habits":
        """An episode counts once, when its failure is first announced to any sink."""
        habits = replace(self, heard=self.heard | {(sink, episode.reason) for sink in sinks})
        if self.failures and self.failures[-1] >= episode.failed:
            return habits
        is_too_many = len(self.failures) + 1 >= FLAPPING_EPISODES
        flapping = episode.changed if is_too_many else 0
        return replace(habits, failures=(*self.failures, now), flapping=flapping)


NO_HABITS = Habits()
