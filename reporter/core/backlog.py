"""Keeps the memory bounded: what expires, what is merged, and what goes first when it is full."""

from reporter.core.episodes import FLAP_WINDOW
from reporter.core.memory import Episode, Memory, Told
from reporter.core.model import Key
from reporter.core.policy import Policy
from reporter.core.times import DAY

# Long enough for a monthly digest to list a recovery.
MAX_KEPT_FOR_DIGEST = 35 * DAY


def tidy(memory: Memory, policy: Policy, now: int) -> None:
    memory.silences = [silence for silence in memory.silences if silence.until > now]
    closed = [episode for episode in memory.episodes if episode.closed]
    queued: set[tuple[Key, str]] = set()
    for episode in reversed(closed):
        episode.closed = min(episode.closed, now)
        expired = now - episode.closed > policy.backlog_age
        for sink in episode.told:
            unsent = [notice for notice in episode.owed_to(sink) if notice.slot != "resolved"]
            # One late announcement per object and sink: the newest.
            keep = 0 if expired or (episode.key, sink) in queued else 1
            _expire(memory, episode, sink, len(unsent) - keep)
            if unsent:
                queued.add((episode.key, sink))

    since = [record.digest_since for record in memory.sinks.values() if record.digest_checked]
    digested = max(min(since, default=now), now - MAX_KEPT_FOR_DIGEST)
    newest = {episode.key: episode for episode in closed}
    newest_stuck = {episode.key: episode for episode in closed if episode.stuck}

    def is_needed(episode: Episode) -> bool:
        if not episode.closed or _is_unfinished(episode):
            return True
        recent = now - episode.closed <= FLAP_WINDOW
        if newest_stuck.get(episode.key) is episode:
            return recent or episode.closed > digested
        return recent and episode.muted and newest[episode.key] is episode

    memory.episodes = list(filter(is_needed, memory.episodes))


def _is_unfinished(episode: Episode) -> bool:
    """Something is queued, or a sink that is absent from the config has yet to hear the end."""
    return bool(episode.notices) or any(not told & Told.CLOSED for told in episode.told.values())


def _expire(memory: Memory, episode: Episode, sink: str, count: int) -> None:
    """Drop a sink's oldest unsent announcements."""
    owed = episode.owed_to(sink)
    unsent = [notice for notice in owed if notice.slot != "resolved"]
    told = episode.told_to(sink)
    if told & Told.UNSURE and not told & Told.DELIVERED and len(owed) > len(unsent):
        # It may be open at the receiver, so it must be closed there, and so be announced.
        count = min(count, len(unsent) - 1)
    for notice in unsent[: max(count, 0)]:
        episode.strike(notice, sink)
        if sink in memory.sinks:
            memory.sinks[sink].lost.expired += 1
    drop_orphaned_closing(episode, sink)


def drop_orphaned_closing(episode: Episode, sink: str) -> None:
    """A sink that never hears of an episode does not hear of its end."""
    owed = episode.owed_to(sink)
    if [one.slot for one in owed] == ["resolved"] and not episode.told_to(sink) & Told.DELIVERED:
        episode.strike(owed[0], sink)


def shed(memory: Memory) -> bool:
    """Make room by giving up the older half of what can go. False if nothing can."""
    closed = sorted((one for one in memory.episodes if one.closed), key=lambda one: one.closed)

    def is_backlog(episode: Episode) -> bool:
        return any(
            notice.slot != "resolved" and not episode.told_to(sink) & Told.UNSURE
            for notice in episode.notices
            for sink in notice.owed
        )

    history = [episode for episode in closed if not _is_unfinished(episode)]
    spare = history or list(filter(is_backlog, closed))
    victims = spare[: (len(spare) + 1) // 2]
    for episode in victims:
        for sink in episode.told:
            _expire(memory, episode, sink, len(episode.notices))
    dropped = {episode.id for episode in victims if not _is_unfinished(episode)}
    memory.episodes = [episode for episode in memory.episodes if episode.id not in dropped]
    return bool(victims)
