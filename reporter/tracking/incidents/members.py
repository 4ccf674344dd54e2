"""Keeps an object with its root or its incident, until it has plainly left."""

from collections.abc import Mapping

from msgspec.structs import replace

from reporter.rules.copies import changed
from reporter.rules.findings import STUCK, Finding, Key, State
from reporter.rules.reasons import traits
from reporter.rules.times import is_past
from reporter.tracking.episodes import Episode, Failure
from reporter.tracking.incidents.failures import is_same_failure


def placed(
    episode: Episode, finding: Finding, failure: Failure, episodes: Mapping[Key, Episode]
) -> Episode:
    """The episode after this sighting, in which it fails with `failure`."""
    now = episode.clock.seen
    root = finding.root if finding.waits and isinstance(finding.root, Key) else None
    if episode.paused and not root:
        # A pause mends nothing, but there is nothing left to wait for once the root has recovered.
        has_lost_root = episode.waits_on and episode.waits_on not in episodes
        return _without_group(episode, now) if has_lost_root else changed(episode, strayed=0)
    if root and _takes_root(episode, root, episodes):
        incident = episode.incident if root == episode.waits_on else None
        return changed(episode, waits_on=root, incident=incident, failure=failure, strayed=0)
    if not episode.group:
        return changed(episode, failure=failure)
    if not episode.waits_on and episode.failure and is_same_failure(episode.failure, failure):
        return changed(episode, failure=failure, strayed=0)
    episode = changed(episode, strayed=min(episode.strayed or now, now))
    if not _has_left(episode, now):
        return episode
    return replace(_without_group(episode, now), waits_on=root, failure=failure)


def _takes_root(episode: Episode, root: Key, episodes: Mapping[Key, Episode]) -> bool:
    if root == episode.waits_on or not episode.group or root not in episodes:
        return True
    # When a root recovers, the next in its chain looks like a root until its own turn comes.
    if episode.waits_on and episodes[root].waits_on == episode.waits_on:
        return False
    # A root that is only deploying does not take an object from where it may have been told.
    return episodes[root].state in STUCK or not (episode.incident or episode.state in STUCK)


def _has_left(episode: Episode, now: int) -> bool:
    """A recovery passes through other states, so a new one gets a threshold of its own."""
    if episode.state is State.BLOCKED or is_past(now - episode.strayed, episode.threshold):
        return True
    own = traits(episode.reason)
    return bool(episode.waits_on) and own.failure and not (own.routine or own.awaits_health)


def _without_group(episode: Episode, now: int) -> Episode:
    """If the object is still stuck, that is now news of its own."""
    is_failed = episode.state in STUCK and not episode.paused
    return replace(episode, waits_on=None, incident=None, strayed=0, failed=now if is_failed else 0)
