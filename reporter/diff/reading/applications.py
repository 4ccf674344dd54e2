"""Finds Argo CD Applications, and reads what they say about comparing."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from reporter.diff.objects import Ref, options_in, read_objects
from reporter.diff.paths import Object, list_at, mapping_at, text_at, value_at
from reporter.diff.reading.api_reader import Refused
from reporter.diff.reading.ignore_rules import parse_rules
from reporter.diff.reading.lookup import Lookup
from reporter.errors import UsageError
from reporter.logs import log
from reporter.plain import shown_path

USUAL_NAMESPACE = "argocd"
_FAILED = ("Failed", "Error")
IN_CLUSTER = "https://kubernetes.default.svc"


class Destination(NamedTuple):
    name: str
    server: str

    @classmethod
    def of(cls, app: Object) -> "Destination":
        name, server = (text_at(app, "spec", "destination", key) for key in cls._fields)
        if name in ("", "in-cluster"):
            return cls("", address(server or IN_CLUSTER))
        return cls(name, address(server))


def address(url: str) -> str:
    """One spelling of an API server's URL."""
    return url.lower().rstrip("/").removesuffix(":443").removesuffix(".cluster.local")


@dataclass(frozen=True)
class Resource:
    """An entry of status.resources, or of the last sync's result."""

    ref: Ref
    status: str
    message: str
    requires_pruning: bool
    has_failed: bool

    @classmethod
    def of(cls, entry: Any) -> "Resource":
        keys = ("group", "version", "kind", "namespace", "name", "status", "message")
        group, version, kind, namespace, name, status, message = (text_at(entry, k) for k in keys)
        return cls(
            Ref(f"{group}/{version}".lstrip("/"), kind, namespace, name),
            status,
            message,
            # While the status is Unknown, Argo CD sets this on objects that are still in Git.
            requires_pruning=bool(value_at(entry, "requiresPruning")) and status != "Unknown",
            has_failed=status == "SyncFailed" or text_at(entry, "hookPhase") in _FAILED,
        )


class LastSync:
    """Its phase is empty if there has been none."""

    def __init__(self, state: Object) -> None:
        self.state = state
        self.phase, self.message = text_at(state, "phase"), text_at(state, "message")
        self.time = text_at(state, "finishedAt") or text_at(state, "startedAt")
        self.revision = _revision(mapping_at(state, "syncResult"))
        self.resources = list(map(Resource.of, list_at(state, "syncResult", "resources")))
        self.failures = [resource for resource in self.resources if resource.has_failed]
        # Between retries the phase is Running.
        is_retrying = self.phase == "Running" and bool(state.get("retryCount"))
        self.has_failed = self.phase in _FAILED or is_retrying


class Application:
    def __init__(self, manifest: Object, *, is_from_file: bool = False) -> None:
        self.ref = Ref.of(manifest)
        self.rules = parse_rules(value_at(manifest, "spec", "ignoreDifferences"), str(self.ref))
        self.is_from_file = is_from_file
        """As against found among the live objects."""
        self.was_applied = bool(text_at(manifest, "metadata", "uid"))
        self.namespace = text_at(manifest, "spec", "destination", "namespace")
        self.destination = Destination.of(manifest)
        self.server = text_at(manifest, "spec", "destination", "server").rstrip("/")
        """As written, which is what the globs in argocd-cm match."""
        self.needed_context = ""
        """If it deploys to another cluster than the one at hand, how to reach that one."""
        self.sync_options = set(map(str, list_at(manifest, "spec", "syncPolicy", "syncOptions")))
        self.compare_options = options_in(manifest, "compare")

        status = self._status = mapping_at(manifest, "status")
        self.sync_status = text_at(status, "sync", "status")
        """Empty for a manifest that no controller has seen."""
        self.revision = _revision(mapping_at(status, "sync"))
        self.conditions = [
            (text_at(entry, "type"), text_at(entry, "message"))
            for entry in list_at(status, "conditions")
        ]
        self.last_sync = LastSync(mapping_at(status, "operationState"))
        listed = (Resource.of(e) for e in list_at(status, "resources") if not value_at(e, "hook"))
        self.resources = {resource.ref.identity: resource for resource in listed}

    @property
    def argo_namespace(self) -> str:
        return text_at(self._status, "controllerNamespace") or self.ref.namespace or USUAL_NAMESPACE

    @property
    def qualified_name(self) -> str:
        is_usual = self.ref.namespace in ("", USUAL_NAMESPACE)
        return self.ref.name if is_usual else f"{self.ref.namespace}/{self.ref.name}"

    @property
    def remote_advice(self) -> str:
        return (
            f"{self.ref}: it deploys to another cluster, so nothing here is compared; "
            f"save it to a file and pass --app FILE with {self.needed_context}"
        )

    def verdict_on(self, ref: Ref) -> str:
        resource = self.resources.get(ref.identity)
        return resource.status if resource else ""

    def has_applied(self, ref: Ref) -> bool:
        """Whether the last sync applied this object, from the very manifest now compared."""
        last = self.last_sync
        if last.phase != "Succeeded" or value_at(last.state, "operation", "sync", "dryRun"):
            return False
        compared = mapping_at(self._status, "sync", "comparedTo")
        key = "sources" if compared.get("sources") else "source"
        return (
            last.revision == self.revision
            and value_at(last.state, "syncResult", key) == compared.get(key)
            # A sync result gives a namespace even to an object that has none.
            and any(
                (found.ref.kind, found.ref.name) == (ref.kind, ref.name)
                and ref.namespace in ("", found.ref.namespace)
                for found in last.resources
            )
        )

    def instance_name(self, found: str) -> str:
        """Its name in tracking marks. Outside Argo CD's own namespace, that has a prefix."""
        name, prefixed = self.ref.name, f"{self.ref.namespace}_{self.ref.name}"
        if home := text_at(self._status, "controllerNamespace"):
            return name if home == self.ref.namespace else prefixed
        return prefixed if found == prefixed else name


def _revision(holder: Object) -> str:
    return ", ".join(map(str, list_at(holder, "revisions"))) or text_at(holder, "revision")


def application_ref(namespace: str = "", name: str = "") -> Ref:
    return Ref("argoproj.io/v1alpha1", "Application", namespace, name)


def is_file(value: str) -> bool:
    """A name wins over a directory, which is often called after its app."""
    path = Path(value)
    named_like_one = path.suffix in (".yaml", ".yml", ".json") or value.startswith(("/", "."))
    return value == "-" or named_like_one or (os.path.lexists(path) and not path.is_dir())


def find_applications(value: str, lookup: Lookup) -> list[Application]:
    """Those in a file, or those called NAME or NAMESPACE/NAME."""
    if is_file(value):
        found = list(filter(application_ref().selects, read_objects([value])))
        if not found:
            raise UsageError(f"{value}: holds no Argo CD Application")
        return [Application(manifest, is_from_file=True) for manifest in found]
    namespace, _, name = value.rpartition("/")
    if not name:
        raise UsageError("--app needs a NAME, a NAMESPACE/NAME or a file")
    try:
        found = lookup.find(application_ref(namespace, name))
    except Refused:
        if namespace:
            raise
        log.debug("cannot search all namespaces; trying %s", USUAL_NAMESPACE)
        found = lookup.find(application_ref(USUAL_NAMESPACE, name))
    if not found:
        where = "the cluster" if lookup.cluster else "the exported objects"
        raise UsageError(
            f"--app {shown_path(value)}: no such file, and no such Application in {where}"
        )
    return list(map(Application, found))
