"""Keeps each object's habits up to date: before sinks are told of it, and after."""

from collections import Counter

from msgspec.structs import replace

from reporter.notify.alerts import Told
from reporter.notify.quiet import Quiet
from reporter.notify.run import Run
from reporter.notify.stored import NO_HABITS, Habits, StoredState
from reporter.rules.findings import Key
from reporter.rules.times import DAY, HOUR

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
    """Counts each failure that this run has announced, whether by itself or as a member."""
    habits, episodes = dict(stored.habits), list(stored.episodes)
    # By sink and alert: whether all the members that it has just named are flapping.
    is_flapping: dict[tuple[str, Key | None], bool] = {}
    for index, episode in enumerate(episodes):
        sinks = [sink for sink, told in episode.told.items() if _is_told_at(told, run.now)]
        if episode.closed or episode.paused or not sinks:
            continue
        own = habits.get(str(episode.key), NO_HABITS)
        own = replace(own, heard=own.heard | {(sink, episode.reason) for sink in sinks})
        # An episode counts once, when its failure is first announced to any sink.
        if not own.failures or own.failures[-1] < episode.opened:
            is_one_too_many = len(own.failures) + 1 >= FLAPPING_EPISODES
            flapping = episode.changed if is_one_too_many else 0
            own = replace(own, failures=(*own.failures, run.now), flapping=flapping)
        habits[str(episode.key)] = own
        if own.flapping:
            episodes[index] = replace(episode, flapping=True)
        for alert in ((sink, episode.told[sink].member_of) for sink in sinks):
            is_flapping[alert] = is_flapping.get(alert, True) and bool(own.flapping)
    bundles = [
        replace(one, flapping=True) if is_flapping.get((one.sink, one.key)) else one
        for one in stored.bundles
    ]
    return replace(stored, habits=habits, episodes=episodes, bundles=bundles)


def _is_told_at(told: Told, now: int) -> bool:
    return told.named == now or any(notice.at == now for notice in told.unsent)
