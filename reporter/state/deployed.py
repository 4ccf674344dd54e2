"""Finds a deployed reporter's state from outside, whatever its release is called."""

import msgspec

from reporter.cluster.api import Api, ApiError
from reporter.errors import UsageError
from reporter.state import Location
from reporter.transport.deadline import Deadline

STATE_CONFIGMAP = "drift-reporter-state"
USUAL = Location("configmap", "drift-reporter", STATE_CONFIGMAP)
_LABEL = "app.kubernetes.io/name=drift-reporter"
_ONLY_NAMES = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"


class _Metadata(msgspec.Struct):
    namespace: str
    name: str


class _Item(msgspec.Struct):
    metadata: _Metadata


class _List(msgspec.Struct):
    items: list[_Item] | None = None


def find_deployed(api: Api, deadline: Deadline) -> Location:
    """By the chart's label. Without a match, or the right to look, it is the usual place."""
    query, headers = {"labelSelector": _LABEL}, {"Accept": _ONLY_NAMES}
    try:
        body = api.request("GET", "/api/v1/configmaps", deadline, query=query, headers=headers)
        listed = msgspec.json.decode(body, type=_List).items or []
    except (ApiError, msgspec.DecodeError):
        return USUAL
    found = [one.metadata for one in listed if one.metadata.name.endswith("-state")]
    if len(found) > 1:
        choices = " or ".join(f"configmap://{one.namespace}/{one.name}" for one in found)
        raise UsageError(f"this cluster has several reporters; pass --state {choices}")
    return Location("configmap", found[0].namespace, found[0].name) if found else USUAL
