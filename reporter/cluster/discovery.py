"""Finds out which kinds are installed, and in which version."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec

from reporter.cluster.api import Api
from reporter.cluster.source import Installed
from reporter.errors import ReporterError
from reporter.rules.allowed import Allowed
from reporter.rules.kinds import GroupKind, Kind
from reporter.transport.deadline import Deadline

# The aggregated forms list resources too, which makes discovery one round trip.
_ACCEPT = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
    for version in ("v2", "v2beta1")
)


class _Named(Allowed, frozen=True):
    name: str


class _ResponseKind(Allowed, frozen=True):
    kind: str = ""


class _Resource(Allowed, frozen=True):
    resource: str
    response_kind: _ResponseKind | None = None
    scope: str = "Namespaced"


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


class _Listed(_Named, frozen=True):
    kind: str = ""
    namespaced: bool = True


class _Resources(Allowed, frozen=True):
    resources: tuple[_Listed, ...]


class _Served(NamedTuple):
    version: str
    plural: str
    namespaced: bool


def discover(
    api: Api, kinds: Sequence[Kind], deadline: Deadline
) -> tuple[list[Installed], set[GroupKind]]:
    """Those of the kinds that are installed, and every kind that the answers named."""
    served: dict[GroupKind, _Served] = {}
    try:
        for group_kind, one in _served(api, {kind.group for kind in kinds}, deadline):
            served.setdefault(group_kind, one)
    except msgspec.DecodeError:
        raise ReporterError("discovery failed: the answer is not a Kubernetes API's") from None
    except ReporterError as error:
        raise ReporterError(f"discovery failed: {error}") from None
    # A group is no proof of a kind: Argo Rollouts shares argoproj.io with Argo CD.
    installed = [
        Installed(
            replace(kind, plural=found.plural, namespaced=found.namespaced),
            f"{kind.group}/{found.version}",
        )
        for kind in kinds
        if (found := served.get(kind.group_kind))
    ]
    return installed, set(served)


def _served(api: Api, groups: set[str], deadline: Deadline) -> Iterator[tuple[GroupKind, _Served]]:
    """The most preferred version first. Other groups are included where that costs no request."""
    body = api.request("GET", "/apis", deadline, headers={"Accept": f"{_ACCEPT},application/json"})
    answer = msgspec.json.decode(body, type=_Aggregated | _Groups)
    if isinstance(answer, _Aggregated):
        for item in answer.items:
            name = item.metadata.name
            for version in item.versions:
                if name in groups and version.freshness == "Stale" and not version.resources:
                    raise ReporterError(f"the server cannot describe {name} just now")
                for one in version.resources or ():
                    if one.response_kind:
                        served = _Served(version.version, one.resource, one.scope != "Cluster")
                        yield GroupKind(name, one.response_kind.kind), served
        return
    for group in (group for group in answer.groups if group.name in groups):
        ordered = filter(None, [group.preferred_version, *group.versions])
        for name in dict.fromkeys(version.version for version in ordered):
            body = api.request("GET", f"/apis/{group.name}/{name}", deadline)
            for listed in msgspec.json.decode(body, type=_Resources).resources:
                # A subresource, such as widgets/status, has the kind of its parent.
                if "/" not in listed.name:
                    served = _Served(name, listed.name, listed.namespaced)
                    yield GroupKind(group.name, listed.kind), served
