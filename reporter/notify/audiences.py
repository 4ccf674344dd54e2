"""Which routes there are in a run, and which of them take each episode."""

import dataclasses
from collections.abc import Mapping

from msgspec.structs import replace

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
    """Routes go by the reason, which tracking may have changed."""
    episodes, routed, projects = list(stored.episodes), {}, scan.kinds.get("AppProject")
    for index, episode in enumerate(episodes):
        if not episode.closed and (finding := sightings.get(episode.key)):
            # An unread project may have picked the channel, which must then keep the app.
            is_unread = projects and projects.status != "ok" and finding.project
            picked = (name.partition("#")[2] for name in episode.audience if is_unread)
            channel = finding.channel or next(filter(None, picked), None)
            audience = policy.audience(changed(finding, channel=channel))
            episodes[index] = changed(episode, audience=audience)
            routed[episode.key] = changed(finding, audience=audience)
    return replace(stored, episodes=episodes), scan.revised(routed)
