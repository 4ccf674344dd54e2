"""Removes from an object what is never drift, before it is compared."""

import base64
import copy
import re
from typing import Any

from reporter.diff.comparing.scalars import decoded_text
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
_PLACEHOLDER = re.compile(r"\+{8,}|\*\*SOPS\*\*|ENC\[AES256.*", re.DOTALL)


def normalise(manifest: Object, ref: Ref) -> Object:
    result = copy.deepcopy(manifest) | {"apiVersion": ref.api_version, "kind": ref.kind}
    result.pop("status", None)
    metadata = result["metadata"] = _metadata_as_sent(result, ref)
    for section, names in _NEVER_COMPARED.items():
        entries = mapping_at(metadata, section)
        if [entries.pop(name) for name in names if name in entries] and not entries:
            del metadata[section]
    if ref.is_secret:
        _fold_string_data(result)
    elif (ref.group, ref.kind) == ("", "Endpoints"):
        _sort_endpoints(result)
    return result


def as_sent(manifest: Object, ref: Ref) -> Object:
    """The manifest as an apply sends it."""
    metadata = _metadata_as_sent(manifest, ref)
    if annotations := mapping_at(metadata, "annotations"):
        metadata["annotations"] = {k: v for k, v in annotations.items() if k != LAST_APPLIED}
    return manifest | {"metadata": metadata}


def _metadata_as_sent(manifest: Object, ref: Ref) -> Object:
    left_out = (*_SERVER_METADATA, "namespace")
    metadata = {k: v for k, v in mapping_at(manifest, "metadata").items() if k not in left_out}
    return metadata | ({"namespace": ref.namespace} if ref.namespace else {})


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
    def identity(entry: Any) -> str:
        fields = ("ip",), ("targetRef", "uid"), ("name",), ("port",)
        return str([value_at(entry, *path) or "" for path in fields])

    subsets = list_at(endpoints, "subsets")
    for subset in subsets:
        for name in ("addresses", "notReadyAddresses", "ports"):
            list_at(subset, name).sort(key=identity)
    subsets.sort(
        key=lambda one: [*map(identity, list_at(one, "ports") + list_at(one, "addresses"))]
    )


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
    return any(map(_PLACEHOLDER.fullmatch, (str(value), decoded_text(value))))
