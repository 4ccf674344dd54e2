"""Finds out which kinds are installed, and in which version."""

from collections.abc import Sequence

import msgspec

from reporter.cluster.api import Api
from reporter.errors import ReporterError
from reporter.rules.allowed import Allowed
from reporter.rules.kinds import Kind
from reporter.transport.deadline import Deadline

# The aggregated forms list resources too, which makes discovery one round trip.
_ACCEPT = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
    for version in ("v2", "v2beta1")
)


class _Named(Allowed, frozen=True):
    name: str


class _Resource(Allowed, frozen=True):
    resource: str


class _Version(Allowed, frozen=True):
    version: str
    resources: tuple[_Resource, ...] | None = None
    freshness: str = "Current"


class _AggregatedGroup(Allowed, frozen=True):
    metadata: _Named
    versions: tuple[_Version, ...] = ()


class _Aggregated(Allowed, frozen=True, tag_field="kind", tag="APIGroupDiscoveryList"):
    items: tuple[_AggregatedGroup, ...]


class _Group(_Named, frozen=True):
    versions: tuple[_Version, ...]
    preferred_version: _Version | None = None


class _Groups(Allowed, frozen=True, tag_field="kind", tag="APIGroupList"):
    groups: tuple[_Group, ...]


class _Resources(Allowed, frozen=True):
    resources: tuple[_Named, ...]


def discover(api: Api, kinds: Sequence[Kind], deadline: Deadline) -> dict[str, str]:
    try:
        served = _served(api, {kind.group for kind in kinds}, deadline)
    except msgspec.DecodeError:
        raise ReporterError("discovery failed: the answer is not a Kubernetes API's") from None
    except ReporterError as error:
        raise ReporterError(f"discovery failed: {error}") from None
    # A group is no proof of a kind: Argo Rollouts shares argoproj.io with Argo CD.
    return {
        kind.name: f"{kind.group}/{served[kind.group, kind.plural]}"
        for kind in kinds
        if (kind.group, kind.plural) in served
    }


def _served(api: Api, groups: set[str], deadline: Deadline) -> dict[tuple[str, str], str]:
    """By group and resource, the most preferred version that serves it."""
    body = api.request("GET", "/apis", deadline, headers={"Accept": f"{_ACCEPT},application/json"})
    answer = msgspec.json.decode(body, type=_Aggregated | _Groups)
    served: dict[tuple[str, str], str] = {}
    if isinstance(answer, _Aggregated):
        for item in (item for item in answer.items if item.metadata.name in groups):
            for version in item.versions:
                if version.freshness == "Stale" and not version.resources:
                    raise ReporterError(f"the server cannot describe {item.metadata.name} just now")
                for resource in version.resources or ():
                    served.setdefault((item.metadata.name, resource.resource), version.version)
        return served
    for group in (group for group in answer.groups if group.name in groups):
        ordered = filter(None, [group.preferred_version, *group.versions])
        for name in dict.fromkeys(version.version for version in ordered):
            body = api.request("GET", f"/apis/{group.name}/{name}", deadline)
            for listed in msgspec.json.decode(body, type=_Resources).resources:
                served.setdefault((group.name, listed.name), name)
    return served
