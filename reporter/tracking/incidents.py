"""Gives each episode its group: the incident or the root of which people hear in its place."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain, count

from msgspec.structs import replace

from reporter.rules.copies import changed
from reporter.rules.findings import INCIDENT, Finding, Key, State
from reporter.rules.incidents import FEWEST, Failure, Incident, Suspect, outbreaks, suspects_of
from reporter.rules.reasons import UNHEALTHY, traits
from reporter.rules.scans import Scan
from reporter.tracking.episodes import Episode

Episodes = Mapping[Key, Episode]
Incidents = Mapping[Key, Incident]


def failure_reason(reason: str | None) -> str:
    """Whether Argo CD has used up its retries yet says nothing of how a sync fails."""
    return "SyncFailed" if reason == "SyncRetrying" else reason or ""


def failure_of(episode: Episode, finding: Finding, last_scan: int, now: int) -> Failure:
    """The same as at the last sighting, unless it now fails in another way."""
    verdict, last = finding.verdict, episode.failure
    reason = failure_reason(verdict.reason)
    is_retry = verdict.mid_pass or verdict.reason == "SyncRetrying"
    diagnosis = finding.diagnosis or (None if is_retry or not traits(reason).failure else "")
    if last is None:
        return Failure(reason, min(max(verdict.since or now, last_scan), now), diagnosis)
    if last.reason == reason and (not diagnosis or last.diagnosis in (diagnosis, None, "")):
        return replace(last, diagnosis=last.diagnosis or diagnosis)
    # One more attempt is no new failure, unless it hangs.
    since = (verdict.since or now) if verdict.mid_pass else last.since
    is_fresh = now - since <= finding.threshold
    return last if traits(reason).in_flight and is_fresh else Failure(reason, now, diagnosis)


def group(
    episodes: Episodes,
    sightings: Mapping[Key, Finding],
    known: Iterable[Incident],
    alerted: Set[Key],
    scan: Scan,
) -> tuple[dict[Key, Episode], list[Incident]]:
    """Takes the open episodes. Also returns the incidents that go on."""
    seen = ((finding, episodes[key]) for key, finding in sightings.items() if key in episodes)
    failing = [(f, one.failure) for f, one in seen if one.failure and not (one.waits or one.paused)]
    suspects = list(suspects_of(failing, scan))
    incidents = {one.key: one if one.way else _adopted(one, suspects, episodes) for one in known}
    claims = _claims(suspects, episodes, incidents, scan)
    unclaimed = [one for one in suspects if one.finding.key not in claims]
    following = {key for key, one in episodes.items() if _follows(one, scan.time)}
    # What fails comes first, so that what merely waits can be put down to it.
    for is_vague in (False, True):
        some = [s for s in unclaimed if s.is_vague == is_vague and s.finding.key not in claims]
        for incident, members in outbreaks(some, following, scan):
            key = _free_name(incident.key, incidents.keys() | alerted)
            incidents[key] = replace(incident, key=key)
            claims |= {one.finding.key: key for one in members}
        unclaimed = [one for one in unclaimed if one.finding.key not in claims]
        claims |= _claims(unclaimed, episodes, incidents, scan)

    counted: dict[Key | None, list[Episode]] = defaultdict(list)
    for key, episode in episodes.items():
        # Not seeing a member is not its recovery.
        is_unseen = key not in sightings and not (episode.waits or episode.lapsed)
        counted[episode.group if is_unseen else claims.get(key)].append(episode)
    measured = (_measured(one, counted[key], scan) for key, one in incidents.items())
    lasting = {one.key: one for one in measured if one}
    kept = {one.key: key for key in lasting for one in counted[key]}
    placed = dict(episodes)
    for key in sightings.keys() & episodes.keys():
        # The last members of an incident that is over have had their time to follow.
        is_left = key in claims and key not in kept
        episode = changed(episodes[key], group=None) if is_left else episodes[key]
        placed[key] = _placed(episode, kept, lasting, scan.time)
    groups = {episode.group for episode in placed.values()}
    return placed, [one for key, one in lasting.items() if key in groups]


def _adopted(incident: Incident, suspects: Sequence[Suspect], episodes: Episodes) -> Incident:
    members = [one for one in suspects if episodes[one.finding.key].group == incident.key]
    found = Counter((one.way, one.place, one.reconciler) for one in members).most_common(1)
    way, place, reconciler = found[0][0] if found else ("", "", "")
    return replace(incident, way=way, place=place, reconciler=reconciler)


def _claims(
    suspects: Sequence[Suspect], episodes: Episodes, incidents: Incidents, scan: Scan
) -> dict[Key, Key]:
    """The incident of each that is a member and still fails in its way, or else joins one."""
    claims = {}
    for suspect in suspects:
        key = suspect.finding.key
        own = incidents.get(episodes[key].group or key)
        if own and own.fits(suspect):
            claims[key] = own.key
        elif found := [one for one in incidents.values() if one.admits(suspect, scan.threshold)]:
            claims[key] = found[-1].key
    return claims


def _free_name(key: Key, taken: Set[Key]) -> Key:
    """An alert can outlast its incident, and must not be taken for the next one's."""
    numbered = (key._replace(name=f"{key.name}-{number}") for number in count(2))
    return next(one for one in chain([key], numbered) if one not in taken)


def _measured(incident: Incident, members: Sequence[Episode], scan: Scan) -> Incident | None:
    """None once it is over. The last one or two get a threshold to follow the others."""
    now, size = scan.time, len(members)
    dwindled = min(incident.dwindled or now, now) if size < FEWEST else 0
    # If none of them has become stuck since it began, nobody has heard of it.
    is_blip = size and all(one.failed < incident.began for one in members)
    if dwindled and (is_blip or now - dwindled >= scan.threshold):
        return None
    said = replace(incident.description, detail=f"{size} objects {incident.wording}")
    said, peak = said if size > 1 else incident.description, max(incident.peak, size)
    return replace(incident, description=said, count=size, peak=peak, dwindled=dwindled)


def _placed(episode: Episode, claims: Mapping[Key, Key], incidents: Incidents, now: int) -> Episode:
    root = episode.description.root
    if episode.waits and isinstance(root, Key):
        # What waits on a member keeps that as its cause, and is part of the incident all the same.
        return replace(episode, group=claims.get(root, root), lapsed=0)
    if key := claims.get(episode.key):
        said = replace(episode.description, root=root or incidents[key].description.root)
        return replace(episode, description=said, group=key, lapsed=0)
    if _follows(episode, now):
        return replace(episode, lapsed=min(episode.lapsed or now, now))
    return changed(episode, group=None, lapsed=0)


def _follows(episode: Episode, now: int) -> bool:
    """Once it is no longer seen to belong to its group, it gets a threshold to recover too."""
    if episode.group is None or episode.state is State.BLOCKED:
        return False
    is_own_failure = traits(episode.reason).failure and episode.reason != UNHEALTHY
    may_follow = episode.group.kind == INCIDENT or not is_own_failure
    return may_follow and now - (episode.lapsed or now) < episode.threshold
