"""Keeps each object's habits up to date: before sinks are told of it, and after."""

from collections import Counter

from msgspec.structs import replace

from reporter.notify.quiet import Quiet
from reporter.notify.run import Run
from reporter.rules.times import DAY, HOUR
from reporter.tracking.stored import NO_HABITS, Habits, StoredState

FLAP_WINDOW = 6 * HOUR
FLAPPING_EPISODES = 3
SETTLE_TIME = HOUR
# Long enough for an app that is promoted once a month.
ROUTINE_LASTS = 35 * DAY


def _aged(habits: Habits, now: int) -> Habits:
    failures = tuple(time for time in habits.failures if 0 <= now - time <= FLAP_WINDOW)
    flapping = habits.flapping if 0 <= now - habits.flapping < SETTLE_TIME else 0
    heard = habits.heard if failures or flapping else NO_HABITS.heard
    brief_pause = habits.brief_pause if now - habits.brief_pause <= ROUTINE_LASTS else 0
    return Habits(failures, heard, flapping, brief_pause)


def note_changes(stored: StoredState, run: Run) -> StoredState:
    """Also counts the news that is lost: that of a state which a flapping object has left."""
    now, before, lost = run.now, {one.id: one for one in run.last.episodes}, Counter[str]()
    habits = {name: _aged(one, now) for name, one in stored.habits.items()}
    for episode in stored.episodes:
        last, name = before.get(episode.id), str(episode.key)
        if last and last.closed:
            continue
        own = habits.get(name, NO_HABITS)
        has_changed = last is None or episode.closed or last.state != episode.state
        only_paused = episode.stuck and not episode.failed
        if own.flapping and has_changed and not only_paused:
            own = habits[name] = replace(own, flapping=now)
        if last and last.paused and (episode.closed or not episode.paused):
            was_brief = now - last.paused <= last.threshold
            habits[name] = replace(own, brief_pause=now if was_brief else 0)
        if episode.closed or episode.changed_run == stored.run:
            lost.update(s for s, told in episode.told.items() if told.withheld == Quiet.FLAPPING)
    kept = {name: one for name, one in habits.items() if one != NO_HABITS}
    return replace(stored, habits=kept).with_losses("flapping", lost)


def note_failures(stored: StoredState, run: Run) -> StoredState:
    """A pause is no flapping, nor is waiting on a root, however often that fails."""
    habits, episodes = dict(stored.habits), list(stored.episodes)
    for index, episode in enumerate(episodes):
        told = [sink for sink, one in episode.told.items() if run.now in (n.at for n in one.unsent)]
        if episode.closed or episode.paused or episode.group or not told:
            continue
        own = habits.get(str(episode.key), NO_HABITS)
        own = replace(own, heard=own.heard | {(sink, episode.reason) for sink in told})
        # An episode counts once, when its failure is first announced to any sink.
        if not own.failures or own.failures[-1] < episode.failed:
            flapping = episode.changed if len(own.failures) + 1 >= FLAPPING_EPISODES else 0
            own = replace(own, failures=(*own.failures, run.now), flapping=flapping)
        habits[str(episode.key)] = own
        episodes[index] = replace(episode, flapping=True) if own.flapping else episode
    return replace(stored, habits=habits, episodes=episodes)
