"""Removes from an object what is never drift, before it is compared."""

import base64
import copy
import json
from typing import Any

from reporter.diff.comparing.scalars import decoded
from reporter.diff.objects import LAST_APPLIED, Ref
from reporter.diff.paths import Object, list_at, mapping_at, text_at, value_at

TRACKING_ANNOTATION = "argocd.argoproj.io/tracking-id"
_SERVER_METADATA = (
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
)
_NEVER_COMPARED = {
    "annotations": (LAST_APPLIED, TRACKING_ANNOTATION, "argocd.argoproj.io/installation-id"),
    "labels": ("kubernetes.io/metadata.name",),
}
# Flux and Helm add these as they apply, so rendered manifests usually lack them.
STAMPS = {
    ("metadata", "annotations", "meta.helm.sh/release-name"),
    ("metadata", "annotations", "meta.helm.sh/release-namespace"),
    ("metadata", "labels", "helm.toolkit.fluxcd.io/name"),
    ("metadata", "labels", "helm.toolkit.fluxcd.io/namespace"),
    ("metadata", "labels", "kustomize.toolkit.fluxcd.io/name"),
    ("metadata", "labels", "kustomize.toolkit.fluxcd.io/namespace"),
}


def normalise(manifest: Object, ref: Ref, *, ignore_aggregated_roles: bool = False) -> Object:
    result = copy.deepcopy(manifest) | {"apiVersion": ref.api_version, "kind": ref.kind}
    result.pop("status", None)
    metadata = result["metadata"] = mapping_at(result, "metadata")
    for name in (*_SERVER_METADATA, "namespace"):
        metadata.pop(name, None)
    if ref.namespace:
        metadata["namespace"] = ref.namespace
    for section, names in _NEVER_COMPARED.items():
        entries = mapping_at(metadata, section)
        if [entries.pop(name) for name in names if name in entries] and not entries:
            del metadata[section]
    if ref.is_secret:
        _fold_string_data(result)
    elif (ref.group, ref.kind) == ("", "Endpoints"):
        _sort_endpoints(result)
    elif ignore_aggregated_roles and ref.kind == "ClusterRole" and result.get("aggregationRule"):
        result.pop("rules", None)
    return result


def as_sent(manifest: Object, ref: Ref) -> Object:
    """The manifest as an apply sends it."""
    left_out = (*_SERVER_METADATA, "namespace")
    metadata = {k: v for k, v in mapping_at(manifest, "metadata").items() if k not in left_out}
    if annotations := mapping_at(metadata, "annotations"):
        metadata["annotations"] = {k: v for k, v in annotations.items() if k != LAST_APPLIED}
    return manifest | {
        "metadata": metadata | ({"namespace": ref.namespace} if ref.namespace else {})
    }


def _fold_string_data(secret: Object) -> None:
    if not isinstance(secret.get("stringData"), dict | None):
        return
    plain = secret.pop("stringData", None) or {}
    if data := mapping_at(secret, "data") | {key: _encode(text) for key, text in plain.items()}:
        secret["data"] = {key: "" if value is None else value for key, value in data.items()}


def _encode(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    return base64.b64encode(text.encode(errors="replace")).decode()


def _sort_endpoints(endpoints: Object) -> None:
    def address(entry: Any) -> tuple[str, str]:
        return text_at(entry, "ip"), text_at(entry, "targetRef", "uid")

    def port(entry: Any) -> tuple[str, str]:
        return text_at(entry, "name"), str(value_at(entry, "port"))

    def subset(entry: Any) -> str:
        ports, addresses = list_at(entry, "ports"), list_at(entry, "addresses")
        return json.dumps([list(map(port, ports)), list(map(address, addresses))])

    for entry in list_at(endpoints, "subsets"):
        list_at(entry, "addresses").sort(key=address)
        list_at(entry, "notReadyAddresses").sort(key=address)
        list_at(entry, "ports").sort(key=port)
    list_at(endpoints, "subsets").sort(key=subset)


def drop_server_additions(live: Object, desired: Object) -> None:
    """Take out what the API server derives from other fields, unless it is also desired."""
    if live["kind"] == "Pod":
        wanted = {text_at(entry, "key") for entry in list_at(desired, "spec", "tolerations")}
        added = {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"} - wanted
        tolerations = list_at(live, "spec", "tolerations")
        tolerations[:] = [entry for entry in tolerations if text_at(entry, "key") not in added]
    inherits_labels = live["kind"] in ("Job", "ReplicationController")
    if inherits_labels and not value_at(desired, "metadata", "labels"):
        labels = mapping_at(live, "metadata", "labels")
        for name in mapping_at(live, "spec", "template", "metadata", "labels"):
            labels.pop(name, None)


def adopt_hidden_values(desired: Object, live: Object) -> list[str]:
    """Give live's value to each Secret key that the renderer masked or left encrypted."""
    data, stored = mapping_at(desired, "data"), mapping_at(live, "data")
    hidden = [key for key, value in data.items() if key in stored and _is_placeholder(value)]
    data.update({key: stored[key] for key in hidden})
    desired.pop("sops", None)
    return hidden


def _is_placeholder(value: Any) -> bool:
    spellings = (str(value), (decoded(value) or b"").decode(errors="replace"))
    return any(
        text == "**SOPS**"
        or text.startswith("ENC[AES256")
        or (len(text) >= 8 and not text.strip("+"))
        for text in spellings
    )
