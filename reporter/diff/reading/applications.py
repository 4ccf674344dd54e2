"""Finds Argo CD Applications, and reads what they say about comparing."""

from pathlib import Path
from typing import Any

from reporter.diff.objects import Ref, annotation, read_objects
from reporter.diff.paths import Object, list_at, mapping_at, text_at, value_at
from reporter.diff.reading.api_reader import Cluster, Refused
from reporter.diff.reading.ignore_rules import parse_rules
from reporter.errors import UsageError
from reporter.logs import log

USUAL_NAMESPACE = "argocd"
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
