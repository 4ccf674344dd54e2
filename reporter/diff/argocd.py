"""What an Application and argocd-cm say about comparing."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reporter.diff.cluster import Cluster, Refused
from reporter.diff.objects import Ref, annotation, read_objects
from reporter.diff.paths import Object, list_at, mapping_at, text_at, value_at
from reporter.diff.rules import Rule, parse_rule, parse_rules
from reporter.diff.schema import known_type
from reporter.documents.text import Text
from reporter.documents.yaml_reader import yaml_documents
from reporter.errors import UsageError
from reporter.logs import log

SETTINGS_NAME = "argocd-cm"
USUAL_NAMESPACE = "argocd"
_CUSTOMIZATIONS = "resource.customizations"
_ROLLOUT_TYPES = {"spec.template.spec": "core.v1.PodSpec"}
_OWN_CLUSTER = ("", "in-cluster", "https://kubernetes.default.svc")


def options_in(manifest: Object, sort: str) -> set[str]:
    """The entries of an argocd.argoproj.io/sync-options or compare-options annotation."""
    text = annotation(manifest, f"argocd.argoproj.io/{sort}-options")
    return {option.strip() for option in text.split(",")}


class Application:
    def __init__(self, manifest: Object, *, from_cluster: bool = False) -> None:
        self.ref = Ref.of(manifest)
        self.rules = parse_rules(value_at(manifest, "spec", "ignoreDifferences"), str(self.ref))
        destination = mapping_at(manifest, "spec", "destination")
        self.namespace = text_at(destination, "namespace")
        cluster = text_at(destination, "name") or text_at(destination, "server").rstrip("/")
        self.is_remote = from_cluster and cluster not in _OWN_CLUSTER
        """Whether its resources may be in another cluster than the one it was read from."""
        self.sync_options = set(map(str, list_at(manifest, "spec", "syncPolicy", "syncOptions")))
        self.compare_options = options_in(manifest, "compare")
        entries = [e for e in list_at(manifest, "status", "resources") if not value_at(e, "hook")]
        self.resources = [_resource_ref(entry) for entry in entries]
        self.to_prune = [_resource_ref(e) for e in entries if value_at(e, "requiresPruning")]


def _resource_ref(entry: Any) -> Ref:
    keys = ("group", "version", "kind", "namespace", "name")
    group, version, kind, namespace, name = (text_at(entry, key) for key in keys)
    return Ref(f"{group}/{version}".lstrip("/"), kind, namespace, name)


def application_ref(namespace: str = "", name: str = "") -> Ref:
    return Ref("argoproj.io/v1alpha1", "Application", namespace, name)


def applications_among(objects: list[Object]) -> list[Object]:
    return [o for o in objects if Ref.of(o).identity[:2] == application_ref().identity[:2]]


def is_file(value: str) -> bool:
    """A name wins over a directory, which is often called after its app."""
    path = Path(value)
    named_like_one = path.suffix in (".yaml", ".yml", ".json") or value.startswith(("/", "."))
    return value == "-" or named_like_one or (path.exists() and not path.is_dir())


def find_applications(
    value: str, cluster: Cluster, exported: list[Object] | None
) -> list[Application]:
    """Those in a file, or those called NAME or NAMESPACE/NAME."""
    if is_file(value):
        found = applications_among(read_objects([value]))
        if not found:
            raise UsageError(f"{value}: holds no Argo CD Application")
        return list(map(Application, found))
    namespace, _, name = value.rpartition("/")
    if not name:
        raise UsageError("--app needs a NAME, a NAMESPACE/NAME or a file")
    if exported is None:
        candidates = _in_cluster(cluster, namespace, name)
    else:
        candidates = applications_among(exported)
    found = [
        candidate
        for candidate in candidates
        if Ref.of(candidate).name == name and namespace in ("", Ref.of(candidate).namespace)
    ]
    if not found:
        where = "the cluster" if exported is None else "the exported objects"
        raise UsageError(f"--app {value}: no such file, and no such Application in {where}")
    apps = [Application(manifest, from_cluster=exported is None) for manifest in found]
    for app in apps:
        if app.is_remote:
            log.warning(
                "%s may deploy to another cluster; if so, save it to a file and pass "
                "--app FILE with that cluster's --context",
                app.ref,
            )
    return apps


def _in_cluster(cluster: Cluster, namespace: str, name: str) -> list[Object]:
    if not namespace:
        try:
            return list(cluster.each(application_ref(), named=name))
        except Refused:
            log.debug("cannot search all namespaces; trying %s", USUAL_NAMESPACE)
    found = cluster.get(application_ref(namespace or USUAL_NAMESPACE, name))
    return [found] if found else []


@dataclass
class Settings:
    """The part of argocd-cm that affects a comparison."""

    rules: list[Rule] = field(default_factory=list)
    known_types: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)
    ignore_aggregated_roles: bool = False
    instance_label: str = "app.kubernetes.io/instance"
    masked_annotations: frozenset[str] = frozenset()

    def known_types_of(self, ref: Ref) -> dict[str, str]:
        kind = ref.group, ref.kind
        built_in = _ROLLOUT_TYPES if kind == ("argoproj.io", "Rollout") else {}
        return self.known_types.get(kind, built_in)


def settings_among(objects: list[Object]) -> Object | None:
    named = (o for o in objects if (o["kind"], Ref.of(o).name) == ("ConfigMap", SETTINGS_NAME))
    return next(named, None)


def read_settings(value: str, cluster: Cluster, exported: list[Object] | None) -> Settings:
    """From a file, or from the ConfigMap called NAME or NAMESPACE/NAME."""
    if is_file(value):
        objects = read_objects([value])
        config_maps = [found for found in objects if found["kind"] == "ConfigMap"]
        config_map = config_maps[0] if len(config_maps) == 1 else settings_among(objects)
        if config_map is None:
            raise UsageError(f"{value}: holds no ConfigMap named {SETTINGS_NAME}")
        return parse_settings(config_map)
    namespace, _, name = value.rpartition("/")
    ref = Ref("v1", "ConfigMap", namespace or USUAL_NAMESPACE, name or SETTINGS_NAME)
    if exported is None:
        config_map = cluster.get(ref)
    else:
        config_map = next((found for found in exported if Ref.of(found) == ref), None)
    if config_map is None:
        raise UsageError(f"--argocd-cm {value}: no such file, and no {ref}")
    return parse_settings(config_map)


def settings_in_cluster(cluster: Cluster, namespaces: list[str]) -> Settings:
    """Look beside the Applications. Not being allowed to is worth a warning, not a failure."""
    refusal = None
    for namespace in dict.fromkeys([*namespaces, USUAL_NAMESPACE]):
        try:
            if config_map := cluster.get(Ref("v1", "ConfigMap", namespace, SETTINGS_NAME)):
                return parse_settings(config_map)
        except Refused as error:
            refusal = refusal or error
    if refusal:
        log.warning("%s; any rules in it are left out", refusal)
    return Settings()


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
    return settings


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
