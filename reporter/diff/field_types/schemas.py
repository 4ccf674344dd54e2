"""Finds a kind's OpenAPI schema: in the cluster, in a CRD or in the bundled table."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from reporter.diff.field_types.shape import Shape
from reporter.diff.objects import Ref
from reporter.diff.paths import Object, list_at, mapping_at, text_at

TABLE_FILE = Path(__file__).with_name("builtin_kinds.json")
_METADATA = {"$ref": "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"}
# These are built in, but client-go has no Go types for them, and so neither has Argo CD.
_OUTSIDE_CLIENT_GO = ("io.k8s.apiextensions-apiserver.", "io.k8s.kube-aggregator.")
# Types that knownTypeFields can name and that OpenAPI does not.
_EXTRA_KNOWN_TYPES: Object = {
    "core/Quantity": {"$ref": "Quantity"},
    "core/v1/ResourceList": {"additionalProperties": {"$ref": "Quantity"}},
    "meta/v1/Duration": {"$ref": "Duration"},
}


@cache
def bundled_table() -> Object:
    """`types` holds the built-in schemas. `kinds` goes by group, kind and version."""
    table: Object = json.loads(TABLE_FILE.read_bytes())
    return table


def built_in_kind(ref: Ref) -> Object:
    """Empty if there is none. A retired beta version is close enough to its successor."""
    versions = mapping_at(bundled_table(), "kinds", ref.group, ref.kind)
    return mapping_at(versions.get(ref.version) or next(iter(versions.values()), None))


def known_type(name: str) -> Object | None:
    """The schema of a knownTypeFields type such as core/v1/PodSpec."""
    full_name = "io.k8s.api." + name.replace("/", ".")
    is_bundled = full_name in bundled_table()["types"]
    return {"$ref": full_name} if is_bundled else _EXTRA_KNOWN_TYPES.get(name)


def shape_of(ref: Ref, published: Object, crd: Object, known_types: Mapping[str, str]) -> Shape:
    """`published` holds the cluster's schemas for the kind's API version, and comes first."""
    types = bundled_table()["types"] | published
    kind = {"group": ref.group, "version": ref.version, "kind": ref.kind}
    names = (n for n in published if kind in list_at(types, n, "x-kubernetes-group-version-kind"))
    name = next(names, text_at(built_in_kind(ref), "type"))
    if name.startswith(("io.k8s.api.", *_OUTSIDE_CLIENT_GO)):
        return Shape({"$ref": name}, types, is_native=not name.startswith(_OUTSIDE_CLIENT_GO))
    versions = {text_at(version, "name"): version for version in list_at(crd, "spec", "versions")}
    root = types.get(name) or mapping_at(versions, ref.version, "schema", "openAPIV3Schema")
    root = root | {"properties": mapping_at(root, "properties") | {"metadata": _METADATA}}
    return Shape(root, types, custom=True, known=_overlay(known_types))


def _overlay(known_types: Mapping[str, str]) -> Shape | None:
    root: Object = {}
    for dotted, name in known_types.items():
        place = root
        for step in dotted.split("."):
            place = place.setdefault("properties", {}).setdefault(step, {})
        place.update(known_type(name) or {})
    return Shape(root, bundled_table()["types"], is_native=True) if root else None
