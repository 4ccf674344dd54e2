"""Keeps each object's habits up to date: before sinks are told of it, and after."""

from collections import Counter

from msgspec.structs import replace

from reporter.notify.quiet import Quiet
from reporter.notify.run import Run
from reporter.tracking.habits import NO_HABITS
from reporter.tracking.stored import StoredState


def note_changes(stored: StoredState, run: Run) -> StoredState:
    """Also counts the news that is lost: that of a state which a flapping object has left."""
    now, before = run.now, {one.id: one for one in run.last.episodes}
    habits, lost = dict(stored.habits), Counter[str]()
    for episode in stored.episodes:
        last, name = before.get(episode.id), str(episode.key)
        if not (last and last.closed):
            habits[name] = habits.get(name, NO_HABITS).after_change(last, episode, now)
            if episode.closed or episode.changed_run == stored.run:
                withheld = {sink: told.withheld for sink, told in episode.told.items()}
                lost.update(sink for sink, why in withheld.items() if why == Quiet.FLAPPING)
    kept = {name: left for name, one in habits.items() if (left := one.as_of(now)) != NO_HABITS}
    return replace(stored, habits=kept).with_losses("flapping", lost)


def note_failures(stored: StoredState, run: Run) -> StoredState:
    """A pause is no flapping, nor is waiting on a root, however often that fails."""
    habits, episodes = dict(stored.habits), list(stored.episodes)
    for index, episode in enumerate(episodes):
        told = [sink for sink, one in episode.told.items() if run.now in (n.at for n in one.unsent)]
        if told and not (episode.closed or episode.paused or episode.group):
            name = str(episode.key)
            habits[name] = habits.get(name, NO_HABITS).after_failure(episode, told, run.now)
            if habits[name].flapping:
                episodes[index] = replace(episode, flapping=True)
    return replace(stored, habits=habits, episodes=episodes)
