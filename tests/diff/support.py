"""Builders for the diff and audit tests."""

import copy
import json
import re
from pathlib import Path

from reporter.diff.objects import LAST_APPLIED
from reporter.diff.paths import pointer_steps
from reporter.documents.text import read_text
from reporter.documents.yaml_reader import yaml_documents

HERE = Path(__file__).parent
GONE = object()
CLUSTER_SCOPED = {"Namespace", "ClusterRole", "StorageClass", "ValidatingWebhookConfiguration"}
POD = "/spec/template/spec"
WEB = f"{POD}/containers/0"


def documents(name):
    text = read_text(str(HERE / name))
    return [document for _, document in yaml_documents(text, like_kubectl=True)]


KINDS = {manifest["kind"]: manifest for manifest in documents("kinds.yaml")}
(WIDGET_CRD,) = documents("widget_crd.yaml")


def sample(kind, name="web", namespace="shop"):
    manifest = json.loads(json.dumps(KINDS[kind]))
    metadata = manifest.setdefault("metadata", {})
    if kind in CLUSTER_SCOPED:
        metadata["name"] = f"{namespace}-{name}"
    else:
        metadata |= {"name": name, "namespace": namespace}
    return manifest


def edited(manifest, edits):
    """A copy with each pointer set, or removed if its value is GONE. `+2` inserts an item."""
    manifest = copy.deepcopy(manifest)
    for pointer, value in edits.items():
        *parents, last = pointer_steps(pointer)
        place = manifest
        for step in parents:
            place = place[int(step)] if isinstance(place, list) else place.setdefault(step, {})
        key = int(last) if isinstance(place, list) else last
        if value is GONE:
            del place[key]
        elif last.startswith("+"):
            place.insert(key, value)
        else:
            place[key] = value
    return manifest


def applied(manifest, edits=None):
    """A live object as client-side apply leaves it, then edited."""
    annotation = "/metadata/annotations/" + LAST_APPLIED.replace("/", "~1")
    return edited(manifest, {annotation: json.dumps(manifest)} | (edits or {}))


def managed(live, manager, fields, operation="Update"):
    entry = {"manager": manager, "operation": operation, "time": "2026-06-01T12:00:00Z"}
    entries = [*live["metadata"].get("managedFields", []), entry | {"fieldsV1": fields}]
    return edited(live, {"/metadata/managedFields": entries})


def custom(spec, kind="Gadget", api_version="other.test/v1"):
    metadata = {"name": "web", "namespace": "shop"}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


def application(rules=(), resources=(), name="shop", namespace="argocd", destination="shop"):
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "project": "default",
            "destination": {"server": "https://kubernetes.default.svc", "namespace": destination},
            "ignoreDifferences": list(rules),
        },
        "status": {"resources": list(map(_resource, resources))},
    }


def _resource(manifest):
    group, _, version = manifest["apiVersion"].rpartition("/")
    identity = {key: manifest["metadata"].get(key, "") for key in ("name", "namespace")}
    return {"group": group, "version": version, "kind": manifest["kind"]} | identity


def argocd_cm(data, namespace="argocd"):
    metadata = {"name": "argocd-cm", "namespace": namespace}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def deployment_rule(**how):
    return {"group": "apps", "kind": "Deployment"} | how


def changes(report):
    """(op, path) of each change in a report's only object."""
    (found,) = report["objects"]
    return [(change["op"], change["path"]) for change in found["changes"]]


def as_list(objects):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects)})


def api_path(manifest):
    kind, metadata = manifest["kind"].lower(), manifest["metadata"]
    plural = re.sub(r"ys$", "ies", re.sub(r"sss$", "sses", kind + "s"))
    plural = "endpoints" if kind == "endpoints" else plural
    root = "/apis/" if "/" in manifest["apiVersion"] else "/api/"
    scope = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    return f"{root}{manifest['apiVersion']}{scope}/{plural}/{metadata['name']}"


def edit_live(cluster, manifest, edits, manager):
    path = api_path(manifest)
    cluster.call("PUT", f"{path}?fieldManager={manager}", edited(cluster.call("GET", path), edits))


def kubectl_differs(cluster, objects, *flags):
    """The names of the objects in which kubectl diff finds a difference."""
    result = cluster.kubectl("diff", *flags, "-f-", stdin=as_list(objects), check=False)
    assert result.returncode in (0, 1), result.stderr
    return set(re.findall(r"^diff .*\.([^.\s]+)$", result.stdout, re.MULTILINE))
