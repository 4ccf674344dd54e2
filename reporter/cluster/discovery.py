"""Finds out which kinds are installed, and in which version."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

from reporter.cluster.api import Api
from reporter.cluster.source import Installed
from reporter.errors import ReporterError
from reporter.rules.kinds import GroupKind, Kind
from reporter.transport.deadline import Deadline

# The aggregated forms list resources too, which makes discovery one round trip.
_AGGREGATED = "application/json;g=apidiscovery.k8s.io;as=APIGroupDiscoveryList"
_ACCEPT = f"{_AGGREGATED};v=v2,{_AGGREGATED};v=v2beta1,application/json"
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError)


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
            answer = json.loads(api.request("GET", "/apis", deadline, headers={"Accept": _ACCEPT}))
            if answer["kind"] == "APIGroupDiscoveryList":
                for group in answer["items"]:
                    self._note(group["metadata"]["name"], group.get("versions", ()))
            else:
                for group in (one for one in answer["groups"] if one["name"] in groups):
                    self._ask_about(group, api, deadline)
        except _MALFORMED:
            raise ReporterError("discovery failed: the answer is not a Kubernetes API's") from None
        except ReporterError as error:
            raise ReporterError(f"discovery failed: {error}") from None

    def installed(self, kind: Kind) -> Installed | None:
        # A group is no proof of a kind: Argo Rollouts shares argoproj.io with Argo CD.
        if found := self.served.get(kind.group_kind):
            here = replace(kind, plural=found.plural, namespaced=found.namespaced)
            return Installed(here, f"{kind.group}/{found.version}")
        # It may well be there, and to call it absent would close its alerts.
        if version := self._unavailable.get(kind.group):
            return Installed(kind, f"{kind.group}/{version}")
        return None

    def _note(self, group: str, versions: list[dict[str, Any]]) -> None:
        for version in versions:
            if version.get("freshness") == "Stale":
                self._unavailable.setdefault(group, version["version"])
            for one in version.get("resources") or ():
                if kind := (one.get("responseKind") or {}).get("kind"):
                    namespaced = one.get("scope") != "Cluster"
                    served = _Served(version["version"], one["resource"], namespaced)
                    self.served.setdefault(GroupKind(group, kind), served)

    def _ask_about(self, group: dict[str, Any], api: Api, deadline: Deadline) -> None:
        """Before Kubernetes 1.27, each version takes a request of its own."""
        name, ordered = group["name"], [group.get("preferredVersion"), *group["versions"]]
        for version in dict.fromkeys(one["version"] for one in ordered if one):
            try:
                listed = json.loads(api.request("GET", f"/apis/{name}/{version}", deadline))
                # A subresource, such as widgets/status, has the kind of its parent.
                for one in (one for one in listed["resources"] if "/" not in one["name"]):
                    served = _Served(version, one["name"], one.get("namespaced", True))
                    self.served.setdefault(GroupKind(name, one.get("kind", "")), served)
            except (ReporterError, *_MALFORMED):
                self._unavailable.setdefault(name, version)
