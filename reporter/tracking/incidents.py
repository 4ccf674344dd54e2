"""An incident has an episode of its own, which its members wait on as on a root."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from reporter.rules.context import Context
from reporter.rules.copies import changed
from reporter.rules.findings import STUCK, Finding, Key, State, Verdict
from reporter.rules.incidents import IN_FLIGHT_REASONS
from reporter.rules.scans import Incident
from reporter.tracking import flapping
from reporter.tracking.episodes import Episode
from reporter.tracking.track import Run, Tracked, track

_SYMPTOMS = ("ComparisonError", "SyncRunning", "ArtifactFailed", *IN_FLIGHT_REASONS)


def carry_on(before: list[Episode], tracked: Tracked, now: int) -> Tracked:
    """Flapping, and what each sink has heard of roots, for the episodes that were sighted."""
    latest = {one.key: one for one in before}
    stuck = {e.key for e in tracked.episodes if not e.closed and (e.state in STUCK or e.held)}

    def carried(episode: Episode) -> Episode:
        last = latest.get(episode.key)
        if last is None or last.id != episode.id:
            closed = last and replace(last, closed=last.closed or now)
            episode = replace(episode, flaps=flapping.inherited(closed, now))
        elif episode.state is last.state:
            episode = changed(episode, flaps=flapping.settled(episode.flaps, now - episode.changed))
        if last and last.description.root != episode.description.root:
            told = {sink: replace(one, named_root=False) for sink, one in episode.told.items()}
            episode = episode.with_told(told)
        if episode.description.root in stuck and (
            episode.waits or episode.reason in IN_FLIGHT_REASONS
        ):
            return replace(episode, root_stuck=now, root_recovered=0)
        if episode.root_stuck and not episode.root_recovered:
            return replace(episode, root_recovered=now)
        return episode

    return tracked._replace(
        episodes=[
            carried(one) if not one.closed and one.key in tracked.sightings else one
            for one in tracked.episodes
        ]
    )


def track_incidents(tracked: Tracked, run: Run) -> Tracked:
    """Takes the objects' episodes as this run leaves them."""
    latest = {one.key: one for one in tracked.episodes if one.is_incident}
    if all(one.closed for one in latest.values()) and not run.scan.incidents:
        return tracked
    claims = {key: sighting.incident for key, sighting in tracked.sightings.items()}
    objects = [one for one in tracked.episodes if not (one.closed or one.is_incident)]
    former = _by_incident(objects)
    ongoing = {
        key: _measured(incident, former[key], claims, run)
        for key, incident in latest.items()
        if not incident.closed
    }
    objects = [_placed(episode, claims, ongoing, run) for episode in objects]
    members = _by_incident(objects)

    by_id = {episode.id: episode for episode in (*tracked.episodes, *objects)}
    sightings = dict(tracked.sightings)
    for key in ongoing | run.scan.incidents:
        finding = _finding(key, ongoing.get(key), members[key], run)
        # No timestamp dates an incident, so it always has the own clock.
        before = ongoing.get(key) or latest.get(key)
        incident, sighting = track(before, finding, replace(run, own_clock=True))
        if incident:
            by_id[incident.id] = replace(incident, peak=max(incident.peak, _failing(key, run)))
        if sighting:
            sightings[key] = sighting
    return tracked._replace(episodes=list(by_id.values()), sightings=sightings)


def _by_incident(episodes: list[Episode]) -> dict[Key | None, list[Episode]]:
    members: dict[Key | None, list[Episode]] = defaultdict(list)
    for episode in episodes:
        members[episode.incident].append(episode)
    return members


def _failing(key: Key, run: Run) -> int:
    return run.scan.incidents[key].count if key in run.scan.incidents else 0


def _measured(
    incident: Episode, members: list[Episode], claims: Mapping[Key, Key | None], run: Run
) -> Episode:
    """It has subsided once at most half as many fail as did at its worst."""
    scan, key = run.scan, incident.key
    if any(scan.hides(one.key) for one in members):
        return incident
    # Members that now fail for another incident have not recovered from this one.
    masked = sum(claims.get(one.key) not in (None, key) for one in members)
    failing = _failing(key, run) + masked * (incident.state in STUCK)
    if 2 * failing > incident.peak or (key in scan.incidents and scan.incidents[key].is_majority):
        return replace(incident, subsided=0)
    return replace(incident, subsided=min(incident.subsided or run.now, run.now))


def _placed(
    episode: Episode, claims: Mapping[Key, Key | None], ongoing: Mapping[Key, Episode], run: Run
) -> Episode:
    """With the incident that it is part of now, if any."""
    claim = claims.get(episode.key)
    own = ongoing.get(episode.incident) if episode.incident else None
    if own and run.scan.hides(episode.key):
        return episode
    # An incident that people have heard of keeps its members, or it would close as if it were over.
    key = own.key if own and (own.state in STUCK or not claim) else claim
    if key is None and episode.incident is None:
        return episode
    member = replace(episode, subsided=0 if claim else episode.subsided or run.now)
    incident = ongoing.get(key) if key else None
    said = episode.description
    if key and (incident is None or _stays(member, incident, run)):
        cause = said.root or (incident.description.root if incident else None)
        member = replace(member, description=replace(said, root=cause), incident=key)
        return replace(member, waits=True, root_stuck=0, root_recovered=0)
    if incident and said.cause == incident.description.cause:
        said = replace(said, root=None)
    waits = episode.waits and isinstance(said.root, Key)
    return replace(episode, description=said, incident=None, waits=waits, subsided=0)


def _stays(member: Episode, incident: Episode, run: Run) -> bool:
    """A member gets a threshold to follow the others, unless it has a trouble of its own."""
    now, threshold = run.now, run.scan.threshold
    was_stuck_before = 0 < member.stuck < incident.opened and member.reason not in _SYMPTOMS
    if member.subsided and (member.state is State.BLOCKED or was_stuck_before):
        return False
    waited = [member.subsided, incident.subsided]
    if incident.subsided and incident.state not in STUCK and member.state in STUCK:
        # An incident that comes and goes, and is never announced, must not hide what stays broken.
        waited.append(max(member.changed, incident.opened))
    return all(now - since < threshold for since in waited if since)


def _finding(key: Key, before: Episode | None, members: list[Episode], run: Run) -> Finding:
    found, moment = run.scan.incidents.get(key), Context(run.now, run.scan.threshold)
    if found and not (before and before.subsided):
        return _at_its_height(found, before.opened if before else run.now, members, moment)
    if not (before and before.subsided):
        return Finding(key, "", Verdict(State.UNKNOWN), moment.threshold)
    if not members:
        return Finding(key, "", Verdict(State.SYNCED), moment.threshold)
    said, detail = before.description, f"most have recovered, but not {len(members)} of them"
    verdict = Verdict(State.PENDING, said.reason, detail, patience=float("inf"))
    return Finding(key, "", verdict, moment.threshold, root=said.root, extras=said.extras)


def _at_its_height(
    found: Incident, opened: int, members: list[Episode], moment: Context
) -> Finding:
    moment = replace(moment, threshold=found.threshold)
    # What was stuck before the incident says nothing of the incident's age.
    newly_stuck = sum(one.state in STUCK and one.stuck >= opened for one in members)
    state = State.STALE if 2 * newly_stuck > len(members) else State.PENDING
    verdict = Verdict(state, found.reason, found.detail, since=0)
    return Finding(found.key, "", verdict, moment.threshold, root=found.cause, extras=found.extras)
