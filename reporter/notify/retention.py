"""Keeps the memory bounded: what expires, what is merged, and what goes first when it is full."""

from reporter.notify.routes import Policy
from reporter.rules.findings import Key
from reporter.rules.times import DAY
from reporter.tracking.stored import Episode, StoredState, Told
from reporter.tracking.track import FLAP_WINDOW

# Long enough for a monthly digest to list a recovery.
MAX_KEPT_FOR_DIGEST = 35 * DAY


def tidy(stored: StoredState, policy: Policy, now: int) -> None:
    stored.silences = [silence for silence in stored.silences if silence.until > now]
    closed = [episode for episode in stored.episodes if episode.closed]
    queued: set[tuple[Key, str]] = set()
    for episode in reversed(closed):
        episode.closed = min(episode.closed, now)
        expired = now - episode.closed > policy.backlog_age
        for sink in episode.told:
            unsent = [notice for notice in episode.owed_to(sink) if notice.transition != "resolved"]
            # One late announcement per object and sink: the newest.
            keep = 0 if expired or (episode.key, sink) in queued else 1
            _expire(stored, episode, sink, len(unsent) - keep)
            if unsent:
                queued.add((episode.key, sink))

    since = [record.digest_since for record in stored.sinks.values() if record.digest_checked]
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

    stored.episodes = list(filter(is_needed, stored.episodes))


def _is_unfinished(episode: Episode) -> bool:
    """Something is queued, or a sink that is absent from the config has yet to hear the end."""
    return bool(episode.notices) or any(not told & Told.CLOSED for told in episode.told.values())


def _expire(stored: StoredState, episode: Episode, sink: str, count: int) -> None:
    """Drop a sink's oldest unsent announcements."""
    owed = episode.owed_to(sink)
    unsent = [notice for notice in owed if notice.transition != "resolved"]
    told = episode.told_to(sink)
    if told & Told.UNSURE and not told & Told.DELIVERED and len(owed) > len(unsent):
        # It may be open at the receiver, so it must be closed there, and so be announced.
        count = min(count, len(unsent) - 1)
    for notice in unsent[: max(count, 0)]:
        episode.strike(notice, sink)
        if sink in stored.sinks:
            stored.sinks[sink].lost.expired += 1
    drop_orphaned_closing(episode, sink)


def drop_orphaned_closing(episode: Episode, sink: str) -> None:
    """A sink that never hears of an episode does not hear of its end."""
    owed = episode.owed_to(sink)
    if [one.transition for one in owed] == ["resolved"] and not episode.told_to(
        sink
    ) & Told.DELIVERED:
        episode.strike(owed[0], sink)


def shed(stored: StoredState) -> bool:
    """Make room by giving up the older half of what can go. False if nothing can."""
    closed = sorted((one for one in stored.episodes if one.closed), key=lambda one: one.closed)

    def is_backlog(episode: Episode) -> bool:
        return any(
            notice.transition != "resolved" and not episode.told_to(sink) & Told.UNSURE
            for notice in episode.notices
            for sink in notice.owed
        )

    history = [episode for episode in closed if not _is_unfinished(episode)]
    spare = history or list(filter(is_backlog, closed))
    victims = spare[: (len(spare) + 1) // 2]
    for episode in victims:
        for sink in episode.told:
            _expire(stored, episode, sink, len(episode.notices))
    dropped = {episode.id for episode in victims if not _is_unfinished(episode)}
    stored.episodes = [episode for episode in stored.episodes if episode.id not in dropped]
    return bool(victims)
