"""Finds out which kinds are installed, and in which version."""

from dataclasses import replace
from typing import NamedTuple

import msgspec

from reporter.cluster.api import Api
from reporter.cluster.source import Installed
from reporter.errors import ReporterError
from reporter.rules.kinds import GroupKind, Kind
from reporter.rules.reading.allowed import Allowed
from reporter.transport.deadline import Deadline

# The aggregated forms list resources too, which makes discovery one round trip.
_AGGREGATED = "application/json;g=apidiscovery.k8s.io;as=APIGroupDiscoveryList"
_ACCEPT = f"{_AGGREGATED};v=v2,{_AGGREGATED};v=v2beta1,application/json"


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


class Discovery:
    """Asks about `groups`. Others are included where that costs no request."""

    def __init__(self, api: Api, groups: set[str], deadline: Deadline) -> None:
        self.served: dict[GroupKind, _Served] = {}
        """Each kind in its most preferred version."""
        self._unavailable: dict[str, str] = {}
        """For a group, a version that the server cannot describe: its aggregated API is down."""
        try:
            body = api.request("GET", "/apis", deadline, headers={"Accept": _ACCEPT})
            answer = msgspec.json.decode(body, type=_Aggregated | _Groups)
        except msgspec.DecodeError:
            raise ReporterError("discovery failed: the answer is not a Kubernetes API's") from None
        except ReporterError as error:
            raise ReporterError(f"discovery failed: {error}") from None
        if isinstance(answer, _Aggregated):
            for item in answer.items:
                self._note(item)
        else:
            for group in answer.groups:
                if group.name in groups:
                    self._ask_about(group, api, deadline)

    def installed(self, kind: Kind) -> Installed | None:
        # A group is no proof of a kind: Argo Rollouts shares argoproj.io with Argo CD.
        if found := self.served.get(kind.group_kind):
            here = replace(kind, plural=found.plural, namespaced=found.namespaced)
            return Installed(here, f"{kind.group}/{found.version}")
        # It may well be there, and to call it absent would close its alerts.
        if version := self._unavailable.get(kind.group):
            return Installed(kind, f"{kind.group}/{version}")
        return None

    def _note(self, group: _AggregatedGroup) -> None:
        name = group.metadata.name
        for version in group.versions:
            if version.freshness == "Stale":
                self._unavailable.setdefault(name, version.version)
            for one in version.resources or ():
                if one.response_kind:
                    served = _Served(version.version, one.resource, one.scope != "Cluster")
                    self.served.setdefault(GroupKind(name, one.response_kind.kind), served)

    def _ask_about(self, group: _Group, api: Api, deadline: Deadline) -> None:
        """Before Kubernetes 1.27, each version takes a request of its own."""
        ordered = filter(None, [group.preferred_version, *group.versions])
        for version in dict.fromkeys(one.version for one in ordered):
            try:
                body = api.request("GET", f"/apis/{group.name}/{version}", deadline)
                resources = msgspec.json.decode(body, type=_Resources).resources
            except (ReporterError, msgspec.DecodeError):
                self._unavailable.setdefault(group.name, version)
                continue
            # A subresource, such as widgets/status, has the kind of its parent.
            for one in (one for one in resources if "/" not in one.name):
                served = _Served(version, one.name, one.namespaced)
                self.served.setdefault(GroupKind(group.name, one.kind), served)
