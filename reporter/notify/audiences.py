"""Which routes there are in a run, and which of them take each episode."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from reporter.notify.alerts import Alert
from reporter.notify.routes import Policy, sink_of
from reporter.notify.stored import StoredState
from reporter.rules.copies import changed
from reporter.rules.findings import Finding, Key
from reporter.rules.scans import Scan
from reporter.tracking.tracked import TrackedScan


def with_channels(policy: Policy, stored: StoredState, scan: Scan) -> Policy:
    """A channel has a route while an object picks it, or it has heard of something."""
    if not any(route.channels for route in policy.routes):
        return policy
    audiences = {one.audience for one in scan.findings()}
    audiences |= {audience for result in scan.kinds.values() for audience, _ in result.tally}
    names = {name for audience in audiences for name in audience}
    names |= {name for alert in stored.alerts for name in alert.told}
    # Not seeing a channel's objects does not mean that it has none.
    names |= stored.sinks.keys() if scan.errors() else set()
    renamed = {route.renamed_from: route.name for route in policy.routes}
    routes = tuple(dataclasses.replace(one, is_split=bool(one.channels)) for one in policy.routes)
    picked = sorted({(renamed.get(sink_of(n), sink_of(n)), n.partition("#")[2]) for n in names})
    channel_routes = tuple(
        dataclasses.replace(
            route,
            name=f"{sink}#{channel}",
            events=route.events - {"blind"},
            renamed_from=route.renamed_from and f"{route.renamed_from}#{channel}",
        )
        for sink, channel in picked
        for route in routes
        if route.name_for(channel) == f"{sink}#{channel}"
    )
    return dataclasses.replace(policy, routes=routes, channel_routes=channel_routes)


def with_audiences(
    stored: StoredState, scan: TrackedScan, sightings: Mapping[Key, Finding], policy: Policy
) -> tuple[StoredState, TrackedScan]:
    """Routes go by an object's reason and its incident, and both of those come from tracking."""
    seen = [one for one in stored.open_episodes().values() if one.key in sightings]
    findings = {one.key: _with_known_channels(sightings[one.key], one, scan) for one in seen}
    shared, routed = _shared_incidents(stored, seen, findings, policy), {}
    for episode in seen:
        incident = scan.incidents.get(episode.incident) if episode.incident else None
        is_shared = episode.incident in shared and not episode.paused
        audience = policy.audience(findings[episode.key], incident, is_shared=is_shared)
        routed[episode.key] = changed(sightings[episode.key], audience=audience)
    episodes = [
        changed(one, audience=routed[one.key].audience)
        if one.key in routed and not one.closed
        else one
        for one in stored.episodes
    ]
    return replace(stored, episodes=episodes), scan.revised(routed)


def _with_known_channels(finding: Finding, episode: Alert, scan: Scan) -> Finding:
    """A project that cannot be read may have picked the episode's channels, so it keeps those."""
    projects = scan.kinds.get("AppProject")
    if finding.channels or not (finding.project and projects and projects.status != "ok"):
        return finding
    picked = (name.partition("#")[2] for name in episode.audience)
    return replace(finding, channels=tuple(filter(None, picked)))


def _shared_incidents(
    stored: StoredState, episodes: Sequence[Alert], findings: Mapping[Key, Finding], policy: Policy
) -> set[Key]:
    """The incidents whose diagnosis blames something shared, or that have none and hit several
    teams."""
    teams = defaultdict(set)
    undiagnosed = {one.key for one in stored.memory.incidents if not one.diagnosis}
    for episode in (one for one in episodes if one.incident in undiagnosed):
        teams[episode.incident].add(policy.audience(findings[episode.key]))
    return {
        one.key
        for one in stored.memory.incidents
        if one.has_shared_fault or len(teams[one.key]) > 1
    }
