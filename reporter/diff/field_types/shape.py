"""What is known about each field of a kind: from the cluster, a CRD or the bundled table."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from reporter.diff.field_types import defaults
from reporter.diff.field_types.openapi import Entry, reduce_document, reduce_schema
from reporter.diff.objects import Ref
from reporter.diff.paths import Object, list_at, text_at, value_at

TABLE_FILE = Path(__file__).with_name("builtin_kinds.json")
# Types that knownTypeFields can name and that OpenAPI does not.
_EXTRA_KNOWN_TYPES = {
    "core.Quantity": "quantity",
    "core.v1.ResourceList": {"type": "map", "item": "quantity"},
    "meta.v1.Duration": "duration",
}
_OUTSIDE_CLIENT_GO = ("apiextensions.k8s.io", "apiregistration.k8s.io")
# Built-in types whose empty value says something: "every pod", "a scratch volume".
_MEANINGFUL_WHEN_EMPTY = {
    "CustomResourceSubresourceStatus",
    "DownwardAPIVolumeSource",
    "EmptyDirVolumeSource",
    "LabelSelector",
}


class Shape:
    """One place in a kind's schema. Every question has an answer, even with no schema."""

    def __init__(
        self,
        entry: Entry,
        types: Object,
        *,
        custom: bool,
        native: bool = False,
        known: "Shape | None" = None,
    ) -> None:
        facts: Object = {"type": entry} if isinstance(entry, str) else entry
        self.name = ""
        if named := types.get(facts["type"]):
            self.name = facts["type"].rpartition(".")[2]
            base = {"type": named} if isinstance(named, str) else named
            facts = base | facts | {"type": base["type"]}
        self._facts, self._types = facts, types
        self._children: dict[str, Shape] = {}
        self.custom = custom
        self.is_native = native
        """Whether Argo CD has the kind's Go type, and with it the list keys and defaults."""
        self.known = known
        """The Kubernetes type that knownTypeFields lays over this place."""
        self.type: str = facts["type"]
        self.keys: tuple[str, ...] = tuple(facts.get("keys", ()))
        self.is_set: bool = facts.get("set", False)
        self.atomic: bool = facts.get("atomic", False)
        self.patch: str = facts.get("patch", "")
        self.is_immutable: bool = facts.get("immutable", False)

    def field(self, name: str) -> "Shape":
        if self.type == "map" and not self.known:
            return self.item
        if name not in self._children:
            entry = self._facts.get("item") if self.type == "map" else None
            entry = entry or self._facts.get("fields", {}).get(name, "any")
            known = self.known.field(name) if self.known else None
            self._children[name] = self._nested(entry, known)
        return self._children[name]

    @cached_property
    def item(self) -> "Shape":
        # A knownTypeFields path passes through lists without naming them.
        known = self.known.item if self.known and self.known.type == "list" else self.known
        item = self._nested(self._facts.get("item", "any"), known)
        if self.patch == "retainKeys":
            item.patch = self.patch
        return item

    def at(self, path: Iterable[str | int]) -> "Shape":
        shape = self
        for step in path:
            shape = shape.item if isinstance(step, int) else shape.field(step)
        return shape

    def _nested(self, entry: Entry, known: "Shape | None") -> "Shape":
        return Shape(entry, self._types, custom=self.custom, native=self.is_native, known=known)

    @property
    def _typed(self) -> "Shape":
        return self.known if self.known and self.known.type != "any" else self

    @property
    def scalar_type(self) -> str:
        return self._typed.type

    @property
    def has_go_type(self) -> bool:
        """Argo CD normalises only its native kinds and knownTypeFields."""
        return self._typed.is_native and self._typed.type != "any"

    @property
    def is_always_written(self) -> bool:
        """Go writes this field even when it is empty. OpenAPI shows that as an empty default."""
        return self._typed._facts.get("default") in ({}, "", 0)

    @property
    def zero(self) -> Any:
        """What Go makes of a null."""
        return self._typed._facts.get("default", "0" if self.scalar_type == "quantity" else "")

    @property
    def is_meaningful_when_empty(self) -> bool:
        if self._typed is not self:
            return self._typed.is_meaningful_when_empty
        if self.type != "struct" or "default" in self._facts or self.name == "ObjectMeta":
            return False
        return self.custom or self.name in _MEANINGFUL_WHEN_EMPTY

    def rejects(self, name: str) -> bool:
        """Whether the schema is complete here and has no such field."""
        return self.type == "struct" and name not in self._facts.get("fields", {})

    def default(self, name: str, parent: Object) -> Any:
        """What the server puts in a field that is left out, or None."""
        if not self.custom and (found := defaults.default(self.name, name, parent)) is not None:
            return found
        return self.field(name)._facts.get("default") if self.type != "map" else None

    def drops_zero(self, name: str) -> bool:
        """Whether the server cannot tell false, 0 or "" in this field from no value."""
        if self.known and self.known.drops_zero(name):
            return True
        if self.type != "struct" or (self.custom and self.name != "ObjectMeta"):
            return False
        return defaults.drops_zero(self.name, name, self.field(name).type)

    def omits(self, name: str, value: Any) -> bool:
        """Whether the Go type leaves out a field that has this value."""
        field = self._typed.field(name)
        if self._typed.type != "struct" or value:
            return False
        if value is None:
            return not (field.type == "struct" and field.is_always_written)
        if isinstance(value, dict | list):
            return field.type in ("map", "list")
        return self.drops_zero(name)


@cache
def bundled_table() -> Object:
    table: Object = json.loads(TABLE_FILE.read_bytes())
    return table


def known_type(name: str) -> str | None:
    """The table's name for a knownTypeFields type such as core/v1/PodSpec."""
    dotted = name.replace("/", ".")
    return dotted if dotted in _EXTRA_KNOWN_TYPES or dotted in bundled_table()["types"] else None


class Shapes:
    """Asks the cluster first, then the CRDs at hand, then the bundled table."""

    def __init__(self, fetch: Callable[[str], Object | None], objects: Iterable[Object]) -> None:
        self._published = cache(lambda version: reduce_document(fetch(version) or {}))
        self._definitions = {
            (text_at(crd, "spec", "group"), text_at(crd, "spec", "names", "kind")): crd
            for crd in objects
            if crd["kind"] == "CustomResourceDefinition"
        }

    def namespaced(self, ref: Ref) -> bool | None:
        kind, _ = self._find(ref)
        return kind.get("namespaced")

    def shape(self, ref: Ref, known_types: Mapping[str, str]) -> Shape:
        kind, types = self._find(ref)
        if not kind.get("custom"):
            return Shape(
                kind["type"], types, custom=False, native=ref.group not in _OUTSIDE_CLIENT_GO
            )
        root = types.get(kind["type"], "any")
        root = {"type": root} if isinstance(root, str) else root
        fields = root.get("fields", {}) | {"metadata": "meta.v1.ObjectMeta"}
        return Shape(
            root | {"fields": fields},
            bundled_table()["types"] | types,
            custom=True,
            known=_overlay(known_types),
        )

    def _find(self, ref: Ref) -> tuple[Object, Object]:
        key = f"{ref.api_version}/{ref.kind}"
        for table in (self._published(ref.api_version), bundled_table()):
            if key in table["kinds"]:
                return table["kinds"][key], table["types"]
        if crd := self._definitions.get((ref.group, ref.kind)):
            versions = {text_at(v, "name"): v for v in list_at(crd, "spec", "versions")}
            version = versions.get(ref.api_version.rpartition("/")[2])
            root = reduce_schema(value_at(version, "schema", "openAPIV3Schema"))
            namespaced = text_at(crd, "spec", "scope") != "Cluster"
            return {"type": key, "custom": True, "namespaced": namespaced}, {key: root}
        # A retired beta version is close enough to its successor.
        for other, kind in bundled_table()["kinds"].items():
            api_version, _, name = other.rpartition("/")
            if name == ref.kind and api_version.rpartition("/")[0] == ref.group:
                return kind, bundled_table()["types"]
        return {"type": "any", "custom": True}, {}


def _overlay(known_types: Mapping[str, str]) -> Shape | None:
    if not known_types:
        return None
    root: Object = {"type": "any", "fields": {}}
    for dotted, name in known_types.items():
        place = root
        for step in dotted.split("."):
            place = place.setdefault("fields", {}).setdefault(step, {"type": "any"})
        place["type"] = name
    return Shape(root, bundled_table()["types"] | _EXTRA_KNOWN_TYPES, custom=False, native=True)
