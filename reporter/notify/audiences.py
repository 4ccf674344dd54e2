"""Which routes there are in a run, and which of them take each episode."""

from collections.abc import Mapping

from reporter.notify.routes import Policy, sink_of
from reporter.rules.findings import INCIDENT, Finding, Key
from reporter.rules.scans import Scan
from reporter.tracking.stored import StoredState

Audiences = dict[Key, tuple[str, ...]]


def with_channels(policy: Policy, stored: StoredState, scan: Scan, picked: Audiences) -> Policy:
    """A channel has a route while an object picks it, or it has heard of an episode."""
    if not any(route.channels for route in policy.routes):
        return policy
    audiences = {one.audience for one in scan.findings()} | set(picked.values())
    audiences |= {audience for result in scan.kinds.values() for audience, _ in result.tally}
    names = {name for audience in audiences for name in audience}
    names |= {name for episode in stored.episodes for name in episode.told}
    # Not seeing a channel's objects does not mean that it has none.
    names |= stored.sinks.keys() if scan.errors() else set()
    renamed = {route.renamed_from: route.name for route in policy.routes}
    parts = (name.partition("#") for name in names)
    return policy.with_channels(
        f"{renamed.get(sink, sink)}#{channel}" for sink, _, channel in parts
    )


def audiences_of(
    sightings: Mapping[Key, Finding], stored: StoredState, scan: Scan, policy: Policy
) -> Audiences:
    # Routes go by the reason, which tracking may have changed.
    audiences = {key: policy.audience(finding) for key, finding in sightings.items()}
    if "AppProject" in scan.kinds and scan.kinds["AppProject"].status == "failed":
        # The project may have picked a channel, which must not lose the app to the default one.
        for key, episode in stored.open_episodes().items():
            is_by_project = key in sightings and not sightings[key].channel
            if is_by_project and any("#" in name for name in episode.audience):
                audiences[key] = episode.audience
    return audiences | _of_incidents(audiences, stored, scan, policy)


def _of_incidents(
    audiences: Audiences, stored: StoredState, scan: Scan, policy: Policy
) -> Audiences:
    """An incident goes to the people who would hear of its members. Machines get the members."""
    names: dict[Key, set[str]] = {key: set() for key in audiences if key.kind == INCIDENT}
    if not names:
        return {}
    failing = {key for incident in scan.incidents.values() for key in incident.failing}
    # From the findings, since a member that has only missed its pass has no episode.
    for finding in scan.findings():
        if finding.key in failing and finding.incident in names:
            is_quiet = finding.ignored or stored.silences.until(finding, scan.time)
            names[finding.incident].update(
                () if is_quiet else audiences.get(finding.key, finding.audience)
            )
    # One that is merely in flight may be a healthy deploy, whose team has nothing to hear.
    for episode in stored.stuck_objects():
        if episode.incident in names:
            names[episode.incident].update(audiences.get(episode.key, episode.audience))
    people = {route.name for route in policy.routes if route.roots_only}
    return {
        key: tuple(sorted(name for name in found if sink_of(name) in people))
        for key, found in names.items()
    }
