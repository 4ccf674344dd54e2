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


def find_deployed(api: Api, deadline: Deadline) -> Location:
    """Finds the state by the chart's label. If none has it, or we may not look, this gives the
    usual place."""
    query, headers = {"labelSelector": _LABEL}, {"Accept": _ONLY_NAMES}
    try:
        body = api.request("GET", "/api/v1/configmaps", deadline, query=query, headers=headers)
        listed = [one["metadata"] for one in msgspec.json.decode(body).get("items") or ()]
    except (ApiError, msgspec.DecodeError):
        return USUAL
    found = [(one["namespace"], one["name"]) for one in listed if one["name"].endswith("-state")]
    if len(found) > 1:
        choices = " or ".join(f"configmap://{namespace}/{name}" for namespace, name in found)
        raise UsageError(f"this cluster has several reporters; pass --state {choices}")
    return Location("configmap", *found[0]) if found else USUAL
