"""Finds argocd-cm, and reads what it says about comparing."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from reporter.diff.field_types.shape import known_type
from reporter.diff.objects import Ref, read_objects
from reporter.diff.paths import Object, list_at, mapping_at, text_at, value_at
from reporter.diff.reading.api_reader import Refused
from reporter.diff.reading.applications import USUAL_NAMESPACE, is_file
from reporter.diff.reading.ignore_rules import Rule, parse_rule
from reporter.diff.reading.lookup import Lookup
from reporter.documents.text import Text
from reporter.documents.yaml_reader import yaml_documents
from reporter.errors import UsageError
from reporter.logs import log

SETTINGS_NAME = "argocd-cm"
_CUSTOMIZATIONS = "resource.customizations"
_ROLLOUT_TYPES = {"spec.template.spec": "core.v1.PodSpec"}


@dataclass
class Settings:
    """The part of argocd-cm that affects a comparison."""

    rules: list[Rule] = field(default_factory=list)
    known_types: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)
    ignore_aggregated_roles: bool = False
    instance_label: str = "app.kubernetes.io/instance"
    masked_annotations: frozenset[str] = frozenset()
    tracking_method: str = ""
    """Empty if it is left to the default, which depends on Argo CD's version."""
    exclusions: list[Any] = field(default_factory=list)
    inclusions: list[Any] = field(default_factory=list)

    def excludes(self, ref: Ref, server: str) -> bool:
        def selects(entry: Any) -> bool:
            return (
                _matches(ref.group, entry, "apiGroups")
                and _matches(ref.kind, entry, "kinds")
                and _matches(server, entry, "clusters")
            )

        included = [entry for entry in self.inclusions if _matches(server, entry, "clusters")]
        return any(map(selects, self.exclusions)) or (
            bool(included) and not any(map(selects, included))
        )

    def known_types_of(self, ref: Ref) -> dict[str, str]:
        kind = ref.group, ref.kind
        built_in = _ROLLOUT_TYPES if kind == ("argoproj.io", "Rollout") else {}
        return self.known_types.get(kind, built_in)


def _matches(text: str, entry: Any, key: str) -> bool:
    return any(fnmatchcase(text, str(glob)) for glob in list_at(entry, key) or ["*"])


def read_settings(value: str, lookup: Lookup) -> Settings:
    """From a file, or from the ConfigMap called NAME or NAMESPACE/NAME."""
    if is_file(value):
        found = [one for one in read_objects([value]) if one["kind"] == "ConfigMap"]
        found = found if len(found) == 1 else list(filter(_named("").selects, found))
        problem = f"{value}: holds no ConfigMap named {SETTINGS_NAME}"
    else:
        namespace, _, name = value.rpartition("/")
        ref = _named(namespace or USUAL_NAMESPACE, name)
        found, problem = lookup.find(ref), f"--argocd-cm {value}: no such file, and no {ref}"
    if not found:
        raise UsageError(problem)
    return parse_settings(found[0])


def settings_beside(namespaces: list[str], lookup: Lookup) -> Settings:
    """Not being allowed to look is worth a warning, not a failure."""
    refusal = None
    places = filter(None, [*namespaces, USUAL_NAMESPACE]) if lookup.cluster else [""]
    for namespace in dict.fromkeys(places):
        try:
            if found := lookup.find(_named(namespace)):
                return parse_settings(found[0])
        except Refused as error:
            refusal = refusal or error
    if refusal:
        log.warning("%s; any rules in it are left out", refusal)
    return Settings()


def _named(namespace: str, name: str = "") -> Ref:
    return Ref("v1", "ConfigMap", namespace, name or SETTINGS_NAME)


def parse_settings(config_map: Object) -> Settings:
    data = mapping_at(config_map, "data")
    settings = Settings()
    for (group, kind), overrides in _customizations(data).items():
        where = f"{SETTINGS_NAME}: {group}/{kind}"
        if ignored := overrides.get("ignoreDifferences"):
            is_mapping = isinstance(ignored, dict)
            entry = ignored | {"group": group, "kind": kind} if is_mapping else ignored
            settings.rules.append(parse_rule(entry, SETTINGS_NAME, where))
        if "knownTypeFields" in overrides:
            settings.known_types[group, kind] = _known_types(overrides["knownTypeFields"], where)
    options = _embedded(data.get("resource.compareoptions"), "resource.compareoptions")
    settings.ignore_aggregated_roles = value_at(options, "ignoreAggregatedRoles") is True
    label = text_at(data, "application.instanceLabelKey")
    settings.instance_label = label or settings.instance_label
    masked = text_at(data, "resource.sensitive.mask.annotations").split(",")
    settings.masked_annotations = frozenset(name.strip() for name in masked)
    settings.tracking_method = text_at(data, "application.resourceTrackingMethod")
    settings.exclusions = _resource_filter(data, "resource.exclusions")
    settings.inclusions = _resource_filter(data, "resource.inclusions")
    return settings


def _resource_filter(data: Object, key: str) -> list[Any]:
    entries = _embedded(data.get(key), key) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise UsageError(f"{SETTINGS_NAME}: {key} must be a list of apiGroups, kinds and clusters")
    return entries


def _customizations(data: Object) -> dict[tuple[str, str], Object]:
    """By group and kind. A split key replaces the same setting in the older single key."""
    found: dict[tuple[str, str], Object] = {}
    legacy = mapping_at(_embedded(data.get(_CUSTOMIZATIONS), _CUSTOMIZATIONS))
    for setting in ("ignoreDifferences", "knownTypeFields"):
        prefix = f"{_CUSTOMIZATIONS}.{setting}."
        texts = {key: value_at(legacy, key, setting) for key in legacy} | {
            key.removeprefix(prefix).replace("_", "/"): text
            for key, text in data.items()
            if key.startswith(prefix)
        }
        for key, text in texts.items():
            group, _, kind = ("*/*" if key == "all" else key).rpartition("/")
            if text is not None:
                found.setdefault((group, kind), {})[setting] = _embedded(text, f"{setting} {key}")
    return found


def _embedded(value: Any, key: str) -> Any:
    if not isinstance(value, str):
        return value
    documents = yaml_documents(Text(f"{SETTINGS_NAME}: {key}", value.encode(errors="replace")))
    return next((document for _, document in documents), None)


def _known_types(entries: Any, where: str) -> dict[str, str]:
    listed = [(text_at(entry, "field"), text_at(entry, "type")) for entry in list_at(entries)]
    if not isinstance(entries, list | None) or not all(map(all, listed)):
        raise UsageError(f"{where}: knownTypeFields must be a list of field and type")
    found = {}
    for dotted, name in listed:
        if resolved := known_type(name):
            found[dotted] = resolved
        else:
            log.warning("%s: knownTypeFields names the unknown type %s; skipped", where, name)
    return found
