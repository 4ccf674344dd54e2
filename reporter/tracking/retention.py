"""Which closed episodes are still needed."""

from reporter.rules.times import DAY
from reporter.tracking.episodes import Episode
from reporter.tracking.flapping import FLAP_WINDOW
from reporter.tracking.stored import StoredState

# Long enough for a monthly digest to list a recovery.
MAX_KEPT_FOR_DIGEST = 35 * DAY


def is_finished(episode: Episode) -> bool:
    """It is closed, and every sink that knew of it has heard so, even one now out of the config."""
    return bool(episode.closed) and all(
        "resolved" in told.transitions and not told.queue for told in episode.told.values()
    )


def retained(stored: StoredState, now: int) -> list[Episode]:
    """A finished episode stays while a digest has yet to list it, or to tell flapping by."""
    since = [record.digest_since for record in stored.sinks.values() if record.digest_checked]
    digested = max(min(since, default=now), now - MAX_KEPT_FOR_DIGEST)
    closed = [episode for episode in stored.episodes if episode.closed]
    newest = {episode.key: episode for episode in closed}
    newest_stuck = {episode.key: episode for episode in closed if episode.stuck}

    def is_needed(episode: Episode) -> bool:
        if not is_finished(episode):
            return True
        is_recent = now - episode.closed <= FLAP_WINDOW
        if newest_stuck.get(episode.key) is episode:
            return is_recent or episode.closed > digested
        return is_recent and episode.flaps.muted and newest[episode.key] is episode

    return list(filter(is_needed, stored.episodes))
