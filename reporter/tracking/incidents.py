"""An incident has an episode of its own, which its members wait on as on a root."""

from collections import defaultdict

from msgspec.structs import replace

from reporter.rules.findings import (
    IN_FLIGHT_REASONS,
    PAUSES,
    STUCK,
    Finding,
    Key,
    Moment,
    State,
    Verdict,
)
from reporter.rules.scans import Incident
from reporter.tracking.episodes import Episode
from reporter.tracking.track import Run, Tracked, track

_SYMPTOMS = ("ComparisonError", "SyncRunning", "ArtifactFailed", *IN_FLIGHT_REASONS)


def track_incidents(tracked: Tracked, run: Run) -> Tracked:
    """Takes the objects' episodes as this run leaves them."""
    latest = {one.key: one for one in tracked.episodes if one.is_incident}
    ongoing = {key: _subsiding(one, run) for key, one in latest.items() if not one.closed}
    if not (ongoing or run.scan.incidents):
        return tracked

    by_id = {}
    members: dict[Key | None, list[Episode]] = defaultdict(list)
    for episode in tracked.episodes:
        if not (episode.closed or episode.is_incident):
            episode = _placed(episode, tracked.sightings.get(episode.key), ongoing, run)
            members[episode.incident].append(episode)
        by_id[episode.id] = episode

    sightings = dict(tracked.sightings)
    for key in ongoing | run.scan.incidents:
        before = ongoing.get(key) or latest.get(key)
        finding = _finding(key, ongoing.get(key), run.scan.incidents.get(key), members[key], run)
        # No timestamp dates an incident, so it always has the own clock.
        incident, sighting = track(before, finding, replace(run, own_clock=True))
        if incident:
            by_id[incident.id] = incident
        if sighting:
            sightings[key] = sighting
    return Tracked(list(by_id.values()), sightings)


def _subsiding(incident: Episode, run: Run) -> Episode:
    if incident.key in run.scan.incidents:
        return replace(incident, subsided=0)
    # Not seeing its members is not their recovery.
    if any(result.status == "failed" for result in run.scan.kinds.values()):
        return incident
    return replace(incident, subsided=min(incident.subsided or run.now, run.now))


def _placed(
    episode: Episode, sighting: Finding | None, ongoing: dict[Key, Episode], run: Run
) -> Episode:
    """With the incident that it is part of now, if any."""
    if sighting and sighting.incident:
        return replace(
            episode, incident=sighting.incident, waits=True, root_stuck=0, root_recovered=0
        )
    if episode.incident is None:
        return episode
    incident = ongoing.get(episode.incident)
    if incident and (run.scan.hides(episode.key) or _stays(episode, incident, run)):
        cause = episode.description.cause or incident.description.cause
        described = replace(episode.description, cause=cause)
        return replace(episode, description=described, waits=True, root_stuck=0, root_recovered=0)
    return replace(episode, incident=None, waits=episode.waits and sighting is not None)


def _stays(member: Episode, incident: Episode, run: Run) -> bool:
    """The scan no longer counts it in, but it gets a threshold to follow the others' recovery."""
    is_back_at_its_own_trouble = (
        0 < member.stuck < incident.opened and member.reason not in _SYMPTOMS
    )
    if member.reason in PAUSES or is_back_at_its_own_trouble:
        return False
    return not incident.subsided or run.now - incident.subsided < run.scan.threshold


def _finding(
    key: Key, before: Episode | None, found: Incident | None, members: list[Episode], run: Run
) -> Finding:
    moment = Moment(run.now, run.scan.threshold)
    if found:
        # What was stuck before the incident says nothing of the incident's age.
        opened = before.opened if before else run.now
        newly_stuck = sum(one.state in STUCK and one.stuck >= opened for one in members)
        state = State.STALE if 2 * newly_stuck > len(members) else moment.state_since(found.since)
        verdict = Verdict(state, found.reason, found.detail)
        return Finding(key, "", verdict, moment, cause=found.cause, extras=found.extras)
    if before and not before.subsided:
        return Finding(key, "", Verdict(State.UNKNOWN), moment)
    if not (before and members):
        return Finding(key, "", Verdict(State.SYNCED), moment)
    said = before.description
    detail = f"most have recovered, but not {len(members)} of them"
    verdict = Verdict(State.PENDING, said.reason, detail, clock_paused=True)
    return Finding(key, "", verdict, moment, cause=said.cause, extras=said.extras)
