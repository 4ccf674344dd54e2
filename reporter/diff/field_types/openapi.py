"""Reduces OpenAPI v3 to the few facts that a comparison needs.

An entry is a type's name, or a mapping with `type` and any of: `fields`, `item`, `keys` (of a
keyed list), `set`, `atomic` (to server-side apply), `patch` (`replace` or `retainKeys`),
`default` and `immutable`.
"""

from typing import Any

from reporter.diff.paths import Object, list_at, mapping_at, text_at, value_at

Entry = str | dict[str, Any]

_BUILT_IN_PACKAGES = (
    "io.k8s.api.",
    "io.k8s.apimachinery.",
    "io.k8s.apiextensions-apiserver.",
    "io.k8s.kube-aggregator.",
)
# Types with a JSON encoding of their own, which their schema does not describe.
_ENCODED_AS = {
    "api.resource.Quantity": "quantity",
    "util.intstr.IntOrString": "integer",
    "meta.v1.Duration": "duration",
    "meta.v1.Time": "any",
    "meta.v1.MicroTime": "any",
    "meta.v1.FieldsV1": "any",
    "pkg.runtime.RawExtension": "any",
    "apiextensions.v1.JSON": "any",
    "apiextensions.v1.JSONSchemaPropsOrArray": "apiextensions.v1.JSONSchemaProps",
    "apiextensions.v1.JSONSchemaPropsOrBool": "apiextensions.v1.JSONSchemaProps",
    "apiextensions.v1.JSONSchemaPropsOrStringArray": "any",
}
# A CRD has no quantity type. Generators write int-or-string with a pattern that holds this.
_QUANTITY_PATTERN = "[KMGTPE]i"


def reduce_document(document: Object) -> Object:
    """The `kinds` and `types` of one group version."""
    schemas = mapping_at(document, "components", "schemas")
    names = {
        _kind_key(kind): name
        for name, schema in schemas.items()
        for kind in schema.get("x-kubernetes-group-version-kind", [])
    }
    kinds = {}
    for route, operations in mapping_at(document, "paths").items():
        kind = mapping_at(operations, "patch", "x-kubernetes-group-version-kind")
        if kind and route.endswith("{name}") and (name := names.get(_kind_key(kind))):
            kinds[_kind_key(kind)] = {
                "type": _type_name(name),
                "namespaced": "{namespace}" in route,
                "custom": not name.startswith(_BUILT_IN_PACKAGES),
            }
    types = {
        _type_name(name): reduce_schema(schema)
        for name, schema in schemas.items()
        if _short_name(name) not in _ENCODED_AS
    }
    return {"kinds": kinds, "types": types}


def reduce_schema(schema: Any) -> Entry:
    if not isinstance(schema, dict):
        return "any"
    entry = _structure(schema)
    if schema.get("x-kubernetes-map-type") == "atomic":
        entry["atomic"] = True
    strategy = text_at(schema, "x-kubernetes-patch-strategy").split(",")[-1]
    if strategy in ("replace", "retainKeys"):
        entry["patch"] = strategy
    if schema.get("default") is not None:
        entry["default"] = schema["default"]
    rules = (text_at(rule, "rule") for rule in list_at(schema, "x-kubernetes-validations"))
    if any(rule.replace(" ", "") in ("self==oldSelf", "oldSelf==self") for rule in rules):
        entry["immutable"] = True
    return entry if len(entry) > 1 else str(entry["type"])


def _structure(schema: Object) -> Object:
    if reference := schema.get("$ref") or value_at(schema, "allOf", 0, "$ref"):
        return {"type": _type_name(reference.rpartition("/")[2])}
    if schema.get("type") == "array":
        return {"type": "list", "item": _element(schema.get("items"))} | _list_rules(schema)
    if isinstance(schema.get("additionalProperties"), dict):
        return {"type": "map", "item": _element(schema["additionalProperties"])}
    if schema.get("type") == "object" or "properties" in schema:
        fields = {name: reduce_schema(s) for name, s in mapping_at(schema, "properties").items()}
        is_open = schema.get("x-kubernetes-preserve-unknown-fields")
        return {"type": "any" if is_open else "struct", "fields": fields}
    if schema.get("x-kubernetes-int-or-string") and _QUANTITY_PATTERN in text_at(schema, "pattern"):
        return {"type": "quantity"}
    if schema.get("format") == "byte":
        return {"type": "bytes"}
    return {"type": text_at(schema, "type") or "any"}


def _element(schema: Any) -> Entry:
    # The default of an element is only Go's zero value: no element is ever filled in.
    return reduce_schema(schema | {"default": None} if isinstance(schema, dict) else schema)


def _list_rules(schema: Object) -> Object:
    merge_key = schema.get("x-kubernetes-patch-merge-key")
    keys = schema.get("x-kubernetes-list-map-keys") or ([merge_key] if merge_key else [])
    if keys:
        return {"keys": sorted(keys, key=lambda key: key != merge_key)}
    return {"set": True} if schema.get("x-kubernetes-list-type") == "set" else {}


def _kind_key(kind: Object) -> str:
    return f"{kind['group']}/{kind['version']}/{kind['kind']}".lstrip("/")


def _short_name(name: str) -> str:
    return ".".join(name.split(".")[-3:]) if name.startswith(_BUILT_IN_PACKAGES) else name


def _type_name(name: str) -> str:
    return _ENCODED_AS.get(_short_name(name), _short_name(name))
