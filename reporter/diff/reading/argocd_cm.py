"""Finds argocd-cm, and reads what it says about comparing."""

from fnmatch import fnmatchcase
from typing import Any

from reporter.diff.field_types.schemas import known_type
from reporter.diff.objects import Ref, read_objects
from reporter.diff.paths import Object, list_at, mapping_at, text_at, value_at
from reporter.diff.reading.api_reader import Refused
from reporter.diff.reading.applications import USUAL_NAMESPACE, is_file
from reporter.diff.reading.ignore_rules import Rule, parse_entry
from reporter.diff.reading.lookup import Lookup
from reporter.documents.text import Text
from reporter.documents.yaml_reader import yaml_documents
from reporter.errors import UsageError
from reporter.logs import log

SETTINGS_NAME = "argocd-cm"
_CUSTOMIZATIONS = "resource.customizations"
_ROLLOUT_TYPES = {"spec.template.spec": "core/v1/PodSpec"}


class Settings:
    """The part of argocd-cm that affects a comparison."""

    def __init__(self, config_map: Object | None = None) -> None:
        data = mapping_at(config_map, "data")
        self.rules: list[Rule] = []
        for (group, kind), entry in _customizations(data, "ignoreDifferences").items():
            if entry and isinstance(entry, dict):
                entry = entry | {"group": group, "kind": kind}
            where = f"{SETTINGS_NAME}: {group}/{kind}"
            self.rules += parse_entry(entry, SETTINGS_NAME, where) if entry else []
        self.known_types = {("argoproj.io", "Rollout"): _ROLLOUT_TYPES} | {
            (group, kind): _known_types(entries, f"{SETTINGS_NAME}: {group}/{kind}")
            for (group, kind), entries in _customizations(data, "knownTypeFields").items()
        }
        options = _embedded(data, "resource.compareoptions")
        self.ignore_aggregated_roles = value_at(options, "ignoreAggregatedRoles") is True
        label = text_at(data, "application.instanceLabelKey")
        self.instance_label = label or "app.kubernetes.io/instance"
        masked = text_at(data, "resource.sensitive.mask.annotations").split(",")
        self.masked_annotations = {name.strip() for name in masked}
        self.tracking_method = text_at(data, "application.resourceTrackingMethod")
        """Empty if it is left to the default, which depends on Argo CD's version."""
        self._exclusions = _resource_filter(data, "resource.exclusions")
        self._inclusions = _resource_filter(data, "resource.inclusions")

    def excludes(self, ref: Ref, server: str) -> bool:
        def selects(entry: Any) -> bool:
            return _matches(ref.group, entry, "apiGroups") and _matches(ref.kind, entry, "kinds")

        excluded = [entry for entry in self._exclusions if _matches(server, entry, "clusters")]
        included = [entry for entry in self._inclusions if _matches(server, entry, "clusters")]
        return any(map(selects, excluded)) or (bool(included) and not any(map(selects, included)))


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
    return Settings(found[0])


def settings_beside(namespaces: list[str], lookup: Lookup) -> Settings:
    """Not being allowed to look is worth a warning, not a failure."""
    refusal = None
    places = filter(None, [*namespaces, USUAL_NAMESPACE]) if lookup.cluster else [""]
    for namespace in dict.fromkeys(places):
        try:
            if found := lookup.find(_named(namespace)):
                return Settings(found[0])
        except Refused as error:
            refusal = refusal or error
    if refusal:
        log.warning("%s; any rules in it are left out", refusal)
    return Settings()


def _named(namespace: str, name: str = "") -> Ref:
    return Ref("v1", "ConfigMap", namespace, name or SETTINGS_NAME)


def _resource_filter(data: Object, key: str) -> list[Any]:
    entries = _embedded(data, key) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise UsageError(f"{SETTINGS_NAME}: {key} must be a list of apiGroups, kinds and clusters")
    return entries


def _customizations(data: Object, setting: str) -> dict[tuple[str, str], Any]:
    """By group and kind. A split key replaces the same setting in the older single key."""
    legacy, prefix = mapping_at(_embedded(data, _CUSTOMIZATIONS)), f"{_CUSTOMIZATIONS}.{setting}."
    older = {prefix + key.replace("/", "_"): value_at(legacy, key, setting) for key in legacy}
    texts = older | data
    found = {}
    for key, text in texts.items():
        if key.startswith(prefix) and text is not None:
            name = key.removeprefix(prefix)
            group, _, kind = ("*_*" if name == "all" else name).rpartition("_")
            found[group, kind] = _embedded(texts, key)
    return found


def _embedded(data: Object, key: str) -> Any:
    value = data.get(key)
    if not isinstance(value, str):
        return value
    documents = yaml_documents(Text(f"{SETTINGS_NAME}: {key}", value.encode(errors="replace")))
    return next((document for _, document in documents), None)


def _known_types(entries: Any, where: str) -> dict[str, str]:
    listed = [(text_at(entry, "field"), text_at(entry, "type")) for entry in list_at(entries)]
    if not isinstance(entries, list | None) or not all(map(all, listed)):
        raise UsageError(f"{where}: knownTypeFields must be a list of field and type")
    for _, name in listed:
        if not known_type(name):
            log.warning("%s: knownTypeFields names the unknown type %s; skipped", where, name)
    return dict(listed)
