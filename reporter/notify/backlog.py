"""Keeps the queues of a sink that is down from growing without end."""

from msgspec.structs import replace

from reporter.rules.findings import Key
from reporter.tracking.episodes import Episode, Notice, Told
from reporter.tracking.retention import is_finished
from reporter.tracking.stored import StoredState


def without(told: Told, dropped: list[Notice]) -> Told:
    """A sink that never hears of an episode does not hear of its end either."""
    told = replace(told, queue=tuple(notice for notice in told.queue if notice not in dropped))
    return told if told.unsent or told.delivered else replace(told, queue=())


def expire(stored: StoredState, max_age: float, now: int) -> None:
    """Of what is over, a sink is owed one announcement for each object, and only for a while."""
    newer: set[tuple[Key, str]] = set()
    for index, episode in reversed(list(enumerate(stored.episodes))):
        if not episode.closed:
            continue
        episode = replace(episode, closed=min(episode.closed, now))
        is_old = now - episode.closed > max_age
        for sink in [sink for sink, told in episode.told.items() if told.unsent]:
            keep = 0 if is_old or (episode.key, sink) in newer else 1
            episode = _expired(stored, episode, sink, keep)
            newer.add((episode.key, sink))
        stored.episodes[index] = episode


def shed(stored: StoredState) -> bool:
    """Make room by giving up the older half of what can go. False if nothing can."""
    if (history := stored.history.halved()) != stored.history:
        stored.history = history
        return True
    closed = sorted((one for one in stored.episodes if one.closed), key=lambda one: one.closed)
    spare = list(filter(is_finished, closed)) or [
        one for one in closed if any(told.unsent and not told.unsure for told in one.told.values())
    ]
    victims = {episode.id for episode in spare[: (len(spare) + 1) // 2]}
    kept = []
    for episode in stored.episodes:
        for sink in episode.told if episode.id in victims else ():
            episode = _expired(stored, episode, sink, keep=0)
        if not (episode.id in victims and is_finished(episode)):
            kept.append(episode)
    stored.episodes = kept
    return bool(victims)


def _expired(stored: StoredState, episode: Episode, sink: str, keep: int) -> Episode:
    """Drops all but the newest `keep` announcements from a sink's queue, and counts them."""
    told = episode.told[sink]
    if told.unsure and not told.delivered and len(told.queue) > len(told.unsent):
        # The alert may be open at the receiver, and an end is sent only after an announcement.
        keep = 1
    dropped = told.unsent[: len(told.unsent) - keep]
    if sink in stored.sinks:
        stored.sinks[sink].lost.expired += len(dropped)
    return episode.with_told({sink: without(told, dropped)})
