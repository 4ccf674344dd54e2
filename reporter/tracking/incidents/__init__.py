"""Decides which objects are told together: with the root that they wait on, or as an incident.

docs/concepts.md has the five rules. `members` keeps the first and the last (waiting and leaving),
`failures` the second (alike), and `forming` the third and the fourth (forming and joining).
"""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from reporter.rules.copies import changed
from reporter.rules.findings import Finding, Key
from reporter.rules.scans import Scan
from reporter.tracking.episodes import Episode
from reporter.tracking.incidents.failures import Suspect, failure_of, is_suspect
from reporter.tracking.incidents.forming import Gathering
from reporter.tracking.incidents.incident import Incident
from reporter.tracking.incidents.members import placed


def regrouped(
    before: Mapping[Key, Episode],
    sightings: Mapping[Key, Finding],
    known: Iterable[Incident],
    scan: Scan,
    last_scan: int,
) -> tuple[dict[Key, Episode], list[Incident]]:
    """The open episodes with their roots and incidents, and the incidents that have members."""
    episodes, suspects = dict(before), []
    for key, finding in sightings.items():
        failure = failure_of(before[key], finding, last_scan)
        episode = episodes[key] = placed(before[key], finding, failure, before)
        if is_suspect(episode, finding, scan):
            suspects.append(Suspect(finding, failure, is_due=episode.failed == scan.time))

    gathering = Gathering(known, scan)
    for suspect, incident in gathering.gather(suspects):
        key = suspect.finding.key
        episodes[key] = replace(
            episodes[key], incident=incident, waits_on=None, failure=suspect.failure, strayed=0
        )

    for key, episode in episodes.items():
        root = episodes.get(episode.waits_on) if episode.waits_on else None
        # What waits on a member is part of the incident too, and stays so if its root recovers.
        if root and not root.waits_on:
            episodes[key] = changed(episode, incident=root.incident)
        elif episode.incident and key in sightings:
            episodes[key] = _with_cause(episode, gathering.incidents[episode.incident])
    with_members = {episode.incident for episode in episodes.values()}
    return episodes, [one for key, one in gathering.incidents.items() if key in with_members]


def _with_cause(member: Episode, incident: Incident) -> Episode:
    if member.description.root or member.paused or member.strayed:
        return member
    return replace(member, description=replace(member.description, root=incident.description.root))
