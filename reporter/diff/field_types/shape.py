"""What a kind's OpenAPI schema, and the Go type behind it, say about each field."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from reporter.diff.field_types import defaults
from reporter.diff.paths import Object, list_at, mapping_at, text_at

# Types with a JSON encoding of their own, which their schema does not describe.
_ENCODED_AS = {
    "Quantity": "quantity",
    "IntOrString": "integer",
    "Duration": "duration",
    **dict.fromkeys(("Time", "MicroTime", "FieldsV1", "RawExtension"), "any"),
}
# Built-in types whose empty value says something: "every pod", "a scratch volume".
_MEANINGFUL_WHEN_EMPTY = {
    "CustomResourceSubresourceStatus",
    "DownwardAPIVolumeSource",
    "EmptyDirVolumeSource",
    "LabelSelector",
}


@dataclass
class Shape:
    """One place in a kind's schema. Every question has an answer, even with no schema."""

    schema: Object
    types: Object
    """The schemas that a $ref can name."""
    custom: bool = False
    is_native: bool = False
    """Whether Argo CD has the kind's Go type, and with it the list keys and defaults."""
    known: "Shape | None" = None
    """The Kubernetes type that knownTypeFields lays over this place."""

    def __post_init__(self) -> None:
        reference = text_at(self.schema, "$ref") or text_at(self.schema, "allOf", 0, "$ref")
        # In a CRD, JSONSchemaPropsOrArray and JSONSchemaPropsOrBool nearly always hold a schema.
        full_name = reference.rpartition("/")[2].removesuffix("OrArray").removesuffix("OrBool")
        schema = self.schema = self.types.get(full_name, {}) | self.schema
        self.name = full_name.rpartition(".")[2]
        self.type = _ENCODED_AS.get(self.name) or _type_of(schema)
        self.is_set = schema.get("x-kubernetes-list-type") == "set"
        self.atomic = schema.get("x-kubernetes-map-type") == "atomic"
        strategy = text_at(schema, "x-kubernetes-patch-strategy").split(",")[-1]
        self.patch = strategy if strategy in ("replace", "retainKeys") else ""

    def field(self, name: str) -> "Shape":
        known = self.known and self.known.field(name)
        if self.type == "map":
            return self._element("additionalProperties", known)
        return replace(self, schema=mapping_at(self.schema, "properties", name), known=known)

    @cached_property
    def item(self) -> "Shape":
        # A knownTypeFields path passes through lists without naming them.
        known = self.known.item if self.known and self.known.type == "list" else self.known
        item = self._element("items", known)
        if self.patch == "retainKeys":
            item.patch = self.patch
        return item

    def _element(self, keyword: str, known: "Shape | None") -> "Shape":
        # The default of an element is only Go's zero value: no element is ever filled in.
        schema = mapping_at(self.schema, keyword) | {"default": None}
        return replace(self, schema=schema, known=known)

    def at(self, path: Iterable[str | int]) -> "Shape":
        shape = self
        for step in path:
            shape = shape.item if isinstance(step, int) else shape.field(step)
        return shape

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Those of a keyed list. The first is the only one that client-side apply knows."""
        merge_key = self.schema.get("x-kubernetes-patch-merge-key")
        keys = list_at(self.schema, "x-kubernetes-list-map-keys") or filter(None, [merge_key])
        return tuple(sorted(keys, key=lambda key: key != merge_key))

    @property
    def is_immutable(self) -> bool:
        rules = (text_at(one, "rule") for one in list_at(self.schema, "x-kubernetes-validations"))
        return any(rule.replace(" ", "") in ("self==oldSelf", "oldSelf==self") for rule in rules)

    @property
    def typed(self) -> "Shape":
        """The shape that knownTypeFields gives this place, or else its own."""
        return self.known if self.known and self.known.type != "any" else self

    @property
    def has_go_type(self) -> bool:
        """Argo CD normalises only its native kinds and knownTypeFields."""
        return self.typed.is_native and self.typed.type != "any"

    @property
    def is_always_written(self) -> bool:
        """Go writes this field even when it is empty. OpenAPI shows that as an empty default."""
        return self.typed.schema.get("default") in ({}, "", 0)

    @property
    def zero(self) -> Any:
        """What Go makes of a null."""
        if (default := self.typed.schema.get("default")) is not None:
            return default
        return "0" if self.typed.type == "quantity" else ""

    @property
    def is_meaningful_when_empty(self) -> bool:
        typed = self.typed
        if typed.type != "struct" or typed.schema.get("default") is not None:
            return False
        return typed.name in _MEANINGFUL_WHEN_EMPTY or (typed.custom and typed.name != "ObjectMeta")

    def rejects(self, name: str) -> bool:
        """Whether the schema is complete here and has no such field."""
        return self.type == "struct" and name not in mapping_at(self.schema, "properties")

    def default(self, name: str, parent: Object) -> Any:
        """What the server puts in a field that is left out, or None."""
        if not self.custom and (found := defaults.default(self.name, name, parent)) is not None:
            return found
        return mapping_at(self.schema, "properties", name).get("default")

    def drops_zero(self, name: str) -> bool:
        """Whether the server cannot tell false, 0 or "" in this field from no value."""
        if self.known and self.known.drops_zero(name):
            return True
        if self.type != "struct" or (self.custom and self.name != "ObjectMeta"):
            return False
        return defaults.drops_zero(self.name, name, self.field(name).type)

    def omits(self, name: str, value: Any) -> bool:
        """Whether the Go type leaves out a field that has this value."""
        if self.typed.type != "struct" or value:
            return False
        field = self.typed.field(name)
        if value is None:
            return not (field.type == "struct" and field.is_always_written)
        if isinstance(value, dict | list):
            return field.type in ("map", "list")
        return self.drops_zero(name)


def _type_of(schema: Object) -> str:
    if schema.get("type") == "array":
        return "list"
    if isinstance(schema.get("additionalProperties"), dict):
        return "map"
    if schema.get("type") == "object":
        return "any" if schema.get("x-kubernetes-preserve-unknown-fields") else "struct"
    # A CRD has no quantity type. Generators write int-or-string with a pattern of its suffixes.
    if schema.get("x-kubernetes-int-or-string") and "[KMGTPE]i" in text_at(schema, "pattern"):
        return "quantity"
    return "bytes" if schema.get("format") == "byte" else text_at(schema, "type") or "any"
