"""Which routes there are in a run, and which of them take each episode."""

from reporter.notify.routes import Policy
from reporter.rules.findings import Finding
from reporter.rules.scans import Scan
from reporter.tracking.episodes import Episode
from reporter.tracking.stored import StoredState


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
    parts = (name.partition("#") for name in names)
    return policy.with_channels(
        f"{renamed.get(sink, sink)}#{channel}" for sink, _, channel in parts
    )


def audience_of(finding: Finding, episode: Episode, scan: Scan, policy: Policy) -> tuple[str, ...]:
    """Routes go by the reason, which tracking may have changed."""
    projects = scan.kinds.get("AppProject")
    # The project may have picked a channel, which must not lose the app to the default one.
    is_in_doubt = projects and projects.status != "ok" and finding.project and not finding.channel
    if is_in_doubt and any("#" in name for name in episode.audience):
        return episode.audience
    return policy.audience(finding)
