"""Who set which field of a live object, read from managedFields."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from reporter.diff.objects import LAST_APPLIED, Ref
from reporter.diff.paths import Object, Path, is_within, list_at, mapping_at, text_at, value_at

ARGO_CD = "argocd-controller"
# Where Argo CD sets no manager, as for RBAC objects, it is named after its binary.
ARGO_CD_NAMES = (ARGO_CD, "argocd-application-controller", "argocd")
RECONCILERS = (*ARGO_CD_NAMES, "kustomize-controller", "helm-controller")
# Tools that stand in for a reconciler on an object that has none.
_INSTALLERS = ("helm", "kubectl-client-side-apply", "kubectl-create")
# A manager is named after the client's user agent unless it names itself: Mozilla is a web
# console, node-fetch is Lens, and argocd-server is an edit in Argo CD's own UI.
_HAND_TOOL = re.compile(
    r"(kubectl|k9s|oc|helm|flux|argocd-server|curl|mozilla|node-fetch|(open|free)?lens|headlamp"
    r"|(kubernetes-)?dashboard|kubectl[-.].*)(\.exe)?",
    re.IGNORECASE,
)
# What controllers write outside status, on objects that nobody has touched.
_ROUTINE: set[Path] = {("metadata", "finalizers"), ("metadata", "ownerReferences")}
_ROUTINE_OF_KIND: dict[str, set[Path]] = {
    "PersistentVolume": {("spec", "claimRef")},
    "PersistentVolumeClaim": {("spec", "volumeName"), ("spec", "storageClassName")},
    "ServiceAccount": {("secrets",)},
}
_RESTARTS: set[Path] = {
    ("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"),
    ("spec", "restartAt"),
}
_CONTROL_PLANE = ("kube-controller-manager", "kube-scheduler", "k3s")


def is_hand_tool(manager: str) -> bool:
    return _HAND_TOOL.fullmatch(manager) is not None


@dataclass(eq=False)
class Manager:
    """One managedFields entry, with its fields as paths in the live object."""

    name: str
    operation: str
    subresource: str
    time: str
    paths: set[Path] = field(default_factory=set)
    ends: set[Path] = field(default_factory=set)
    """The paths that the entry does not subdivide."""

    @property
    def is_person(self) -> bool:
        return is_hand_tool(self.name)

    def is_routine(self, path: Path, kind: str) -> bool:
        return not self.is_person and (
            self.subresource == "status"
            or is_within(path, _ROUTINE | _ROUTINE_OF_KIND.get(kind, set()))
            or (self.name in _CONTROL_PLANE and path[:2] == ("metadata", "annotations"))
        )

    def __str__(self) -> str:
        through = f" (through {self.subresource})" if self.subresource else ""
        return self.name + through + (f" at {self.time}" if self.time else "")


class Ownership:
    def __init__(self, live: Object, normalised: Object, chosen: str | None = None) -> None:
        self.list_keys: dict[Path, tuple[str, ...]] = {}
        """The keys of lists as managedFields shows them, for kinds with no schema."""
        self.managers: list[Manager] = []
        annotators: list[Manager] = []
        through_string_data: list[tuple[Manager, Path]] = []
        for entry in list_at(live, "metadata", "managedFields"):
            facts = (text_at(entry, key) for key in ("manager", "operation", "subresource", "time"))
            name, operation, subresource, time = facts
            manager = Manager(name, operation, subresource, time)
            self.managers.append(manager)
            fields = mapping_at(entry, "fieldsV1")
            if f"f:{LAST_APPLIED}" in mapping_at(fields, "f:metadata", "f:annotations"):
                annotators.append(manager)
            if Ref.of(live).is_secret and (plain := mapping_at(fields, "f:stringData")):
                fields = fields | {"f:data": mapping_at(fields, "f:data") | plain}
                through_string_data += [(manager, ("data", key[2:])) for key in plain]
            self._collect(manager, fields, normalised, ())
        for writer, path in through_string_data:
            self._leave_to_last_writer(writer, path)
        self.string_data = {path for _, path in through_string_data}
        """A Secret's keys that were applied as stringData, which no apply takes back."""
        self.appliers = self._find_appliers(annotators, chosen)
        """The entries of whatever applies the manifests."""
        self.copy_is_foreign = bool(annotators) and set(annotators).isdisjoint(self.appliers)
        """Whether someone else wrote the last-applied annotation."""

    def unit(self, path: Path) -> Path:
        """The path itself if it has an owner, or else the undivided value around it."""
        if any(path in manager.paths for manager in self.managers):
            return path
        around = (path[:length] for length in range(len(path) - 1, 0, -1))
        return next((end for end in around if any(end in m.ends for m in self.managers)), path)

    def owners(self, path: Path) -> list[Manager]:
        unit = self.unit(path)
        if unit == path:
            return [manager for manager in self.managers if path in manager.paths]
        return [manager for manager in self.managers if unit in manager.ends]

    def owner(self, path: Path, *, or_inside: bool = False) -> Manager | None:
        """The one to name: a person before a controller before the applier, then the latest.

        Server-side apply records the fields in a mapping and not the mapping, hence `or_inside`.
        """

        def rank(manager: Manager) -> tuple[bool, bool, str]:
            return manager not in self.appliers, manager.is_person, manager.time

        found = self.owners(path)
        if or_inside and not found:
            found = [m for m in self.managers if any(is_within(end, [path]) for end in m.ends)]
        return max(found, key=rank, default=None)

    def is_foreign(self, path: Path) -> bool:
        return any(manager not in self.appliers for manager in self.owners(path))

    def foreign_paths(self, live: Object) -> list[Path]:
        """What others have set, less what is routine."""
        # A field that the applier shares still has the value that it applied.
        applied = {path for applier in self.appliers for path in applier.paths}
        paths = {
            path
            for manager in self.managers
            for path in manager.ends - applied - _RESTARTS
            if value_at(live, *path) not in (None, {}, [])
            and not manager.is_routine(path, live["kind"])
        }
        return sorted(paths, key=lambda path: [str(step) for step in path])

    def writers(self, roots: set[Path]) -> list[Manager]:
        """Who, besides the applier, owns something at, below or around these paths."""
        around = [owner for root in roots for owner in self.owners(root)]
        return [
            manager
            for manager in self.managers
            if manager not in self.appliers
            and (manager in around or any(is_within(path, roots) for path in manager.paths))
        ]

    def held_only_by(self, name: str) -> set[Path]:
        """What an apply by this manager removes if the manifest leaves it out."""
        own = [m for m in self.managers if m.name == name and not m.subresource]
        own = [m for m in own if m.operation == "Apply"] or own
        others = (manager.paths for manager in self.managers if manager not in own)
        return set[Path]().union(*(manager.paths for manager in own)).difference(*others)

    def pruned_by(self, name: str) -> set[Path]:
        """As `held_only_by`, but with the mappings in which nobody else owns a field."""
        own: set[Path] = set()
        others: set[Path] = set()
        for manager in self.managers:
            is_own = (manager.name, manager.operation, manager.subresource) == (name, "Apply", "")
            for path in manager.paths - self.string_data if is_own else manager.paths:
                fields = (path[: n + 1] for n, step in enumerate(path) if isinstance(step, str))
                (own if is_own else others).update([path, *fields])
        return own - others

    def _leave_to_last_writer(self, writer: Manager, path: Path) -> None:
        """To the server a key in stringData and in data are two fields, so neither owner yields."""
        rivals = [m for m in self.managers if m is not writer and path in m.paths]
        if path in writer.paths and rivals:
            overwritten = any(rival.time >= writer.time for rival in rivals)
            for loser in [writer] if overwritten else rivals:
                loser.paths.discard(path)
                loser.ends.discard(path)

    def _find_appliers(self, annotators: list[Manager], chosen: str | None) -> list[Manager]:
        main = [manager for manager in self.managers if not manager.subresource]
        return (
            [m for m in main if m.name == chosen]
            or [m for m in main if m.name in RECONCILERS]
            or [m for m in main if m in annotators and not m.is_person]
            or [m for m in main if (m.name, m.operation) == ("kubectl", "Apply")]
            or [m for m in main if m.name in _INSTALLERS]
        )

    def _collect(self, manager: Manager, fields: Any, value: Any, path: Path) -> None:
        if path and (not fields or "." in fields):
            manager.paths.add(path)
            if not fields:
                manager.ends.add(path)
        for selector in fields:
            for step in self._select(selector, value, path):
                self._collect(manager, mapping_at(fields, selector), value[step], (*path, step))

    def _select(self, selector: str, value: Any, path: Path) -> list[str | int]:
        sort, _, text = selector.partition(":")
        if sort == "f":
            return [text] if isinstance(value, dict) and text in value else []
        if not isinstance(value, list):
            return []
        try:
            wanted = json.loads(text)
        except ValueError:
            return []
        if sort == "k" and isinstance(wanted, dict):
            self.list_keys[path] = tuple(wanted)
            return [n for n, item in enumerate(value) if _has_key(item, wanted)]
        return [n for n, item in enumerate(value) if (n if sort == "i" else item) == wanted]


def _has_key(item: Any, key: Object) -> bool:
    # A key can hold a default, such as a port's protocol, that the item leaves out.
    present = key.keys() & mapping_at(item).keys()
    return bool(present) and all(item[name] == key[name] for name in present)
