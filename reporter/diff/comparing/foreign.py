"""What others have set on an object that has no last-applied copy to compare with."""

from reporter.diff.comparing.subject import Subject
from reporter.diff.ownership import Manager
from reporter.diff.paths import Object, Path, is_within, value_at
from reporter.diff.results import Change, Op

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


def foreign_fields(subject: Subject) -> list[Change]:
    live, ownership = subject.live, subject.ownership
    # A field that the applier shares still has the value that it applied.
    applied = {path for applier in ownership.appliers for path in applier.paths}
    paths = {
        path
        for manager in ownership.managers
        for path in manager.ends - applied - _RESTARTS
        if value_at(live, *path) not in (None, {}, []) and not _is_routine(path, manager, live)
    }
    return [
        Change(
            subject.shape.at(path),
            op=Op.OWNED,
            live=value_at(live, *path),
            path=path,
            desired_path=path,
        )
        for path in sorted(paths, key=lambda path: [str(step) for step in path])
    ]


def _is_routine(path: Path, manager: Manager, live: Object) -> bool:
    if manager.is_person:
        return False
    return (
        manager.subresource == "status"
        or is_within(path, _ROUTINE | _ROUTINE_OF_KIND.get(live["kind"], set()))
        or (manager.name in _CONTROL_PLANE and path[:2] == ("metadata", "annotations"))
    )
