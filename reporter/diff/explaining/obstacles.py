"""Why the API server would refuse the sync that a difference seems to call for."""

import json
from fnmatch import fnmatchcase

from reporter.diff.comparing.normalise import as_sent
from reporter.diff.comparing.subject import Subject
from reporter.diff.explaining.fixes import kubectl
from reporter.diff.objects import LAST_APPLIED
from reporter.diff.ownership import ARGO_CD_NAMES
from reporter.diff.paths import Path, list_at, mapping_at, pointer, text_at, value_at
from reporter.diff.results import Change, Mode, Op

ANNOTATION_LIMIT_BYTES = 262_144
_SELECTOR = "/spec/selector"
# Built-in kinds check this in code. Each has its immutable fields, then the exceptions in them.
_IMMUTABLE: dict[str, tuple[str, str]] = {
    "CSIDriver": ("/spec/attachRequired /spec/volumeLifecycleModes", ""),
    "ClusterRoleBinding": ("/roleRef", ""),
    "CustomResourceDefinition": ("/spec/scope /spec/names/kind", ""),
    "DaemonSet": (_SELECTOR, ""),
    "Deployment": (_SELECTOR, ""),
    "EndpointSlice": ("/addressType", ""),
    "IngressClass": ("/spec/controller", ""),
    "Job": (f"{_SELECTOR} /spec/template /spec/completion* /spec/*Policy", "/spec/podReplacement*"),
    "PersistentVolume": ("/spec/csi /spec/hostPath /spec/local /spec/nfs /spec/volumeMode", ""),
    "PersistentVolumeClaim": ("/spec", "/spec/resources/requests /spec/volumeAttributesClassName"),
    "Pod": ("/spec", "/spec/*ontainers/*/image /spec/activeDeadlineSeconds /spec/tolerations"),
    "PriorityClass": ("/value /preemptionPolicy", ""),
    "ReplicaSet": (_SELECTOR, ""),
    "RoleBinding": ("/roleRef", ""),
    "RuntimeClass": ("/handler", ""),
    "Secret": ("/type", ""),
    "Service": ("/spec/clusterIP /spec/loadBalancerClass", ""),
    "StatefulSet": (
        f"{_SELECTOR} /spec/serviceName /spec/podManagementPolicy /spec/volumeClaimTemplates",
        "",
    ),
    "StorageClass": ("/provisioner /parameters /reclaimPolicy /volumeBindingMode", ""),
}
_HANDLERS = {"exec", "grpc", "httpGet", "sleep", "tcpSocket"}
# By type, the fields of which only one may be set.
_ONE_OF = {
    "EnvVar": {"value", "valueFrom"},
    "EnvVarSource": {"configMapKeyRef", "fieldRef", "resourceFieldRef", "secretKeyRef"},
    "LifecycleHandler": _HANDLERS,
    "PodDisruptionBudgetSpec": {"maxUnavailable", "minAvailable"},
    "Probe": _HANDLERS,
    "Volume": {"configMap", "emptyDir", "hostPath", "persistentVolumeClaim", "projected", "secret"},
}


def refusal(change: Change, changes: list[Change], subject: Subject) -> str | None:
    """The fix to give in place of a sync, if a sync would fail on this change."""
    replaces = subject.has_sync_option("Replace")
    if _is_immutable(change, subject) and not (replaces and subject.has_sync_option("Force")):
        return (
            "the field is immutable, so a sync fails: put the live value in the manifest, or "
            "have the object created anew, which loses whatever deleting it destroys"
        )
    rival = None if replaces else _rival(change, subject)
    if rival and not any(other.op is Op.REMOVE and other.path == rival for other in changes):
        return (
            f"a sync fails, since it keeps {pointer(rival)} and that clashes with this: change it "
            f"back with `{kubectl('edit', subject.ref)}`, or put the live value in the manifest"
        )
    return None


def _is_immutable(change: Change, subject: Subject) -> bool:
    kind, path = subject.ref.kind, change.path
    if subject.shape.custom:
        return any(subject.shape.at(path[: n + 1]).is_immutable for n in range(len(path)))
    if path[0] in ("data", "binaryData", "immutable"):
        return subject.live.get("immutable") is True
    # Argo CD deletes a binding whose role has changed, and creates it anew.
    if path[0] == "roleRef" and subject.manager in ARGO_CD_NAMES:
        return False
    fixed, free = (
        any(fnmatchcase(pointer(path) + "/", f"{glob}/*") for glob in globs.split())
        for globs in _IMMUTABLE.get(kind, ("", ""))
    )
    # The server takes another spelling, or a default left out, for no change.
    return fixed and not free and (change.op is Op.ADD or not change.literal)


def _rival(change: Change, subject: Subject) -> Path | None:
    """What stays in the live object, and cannot stand beside the value that a sync would set."""
    parent, name = change.path[:-1], change.path[-1]
    if change.whole or subject.shape.custom:
        return None
    if change.adds_item and parent[-1] == "ports":
        # Ports merge by number, yet their names must differ, and a Service's must have one.
        wanted = text_at(change.desired, "name")
        for index, port in enumerate(list_at(subject.live, *parent)):
            names = wanted, text_at(port, "name")
            clashes = names[0] == names[1] if all(names) else subject.ref.kind == "Service"
            if clashes and not _is_listed(port, change, subject):
                return (*parent, index)
        return None
    live = mapping_at(subject.live, *parent)
    if change.desired == "Recreate" and parent == ("spec", "strategy"):
        rivals = {"rollingUpdate"} if subject.is_applied_server_side else set()
    else:
        group = _ONE_OF.get(subject.shape.at(parent).name, set())
        rivals = group - {name} if change.op is Op.ADD and name in group else set()
    return next(((*parent, rival) for rival in sorted(rivals) if rival in live), None)


def _is_listed(port: object, change: Change, subject: Subject) -> bool:
    key = next(iter(change.item_keys[len(change.path) - 1]))
    wanted = list_at(subject.desired, *change.desired_path[:-1])
    return any(value_at(other, key) == value_at(port, key) for other in wanted)


def size_warning(subject: Subject) -> str | None:
    """Client-side apply stores the whole manifest in an annotation, and those have a limit."""
    keeps_no_copy = subject.is_applied_server_side or subject.has_sync_option("Replace")
    if not subject.manifest or keeps_no_copy or subject.options.mode not in (None, Mode.THREE_WAY):
        return None
    manifest = as_sent(subject.manifest, subject.ref)
    copy = json.dumps(manifest, separators=(",", ":"), ensure_ascii=False)
    # Go writes each of <, > and & as a six-byte escape.
    size = len(copy.encode(errors="replace")) + 5 * sum(map(copy.count, "<>&"))
    annotations = mapping_at(manifest, "metadata", "annotations")
    size += sum(len(f"{key}{text}".encode(errors="replace")) for key, text in annotations.items())
    size += len(LAST_APPLIED) + len("\n" if annotations else '"annotations":{},\n')
    if size <= ANNOTATION_LIMIT_BYTES:
        return None
    return (
        f"client-side apply needs {size:,} bytes of annotations, over the limit of "
        f"{ANNOTATION_LIMIT_BYTES:,}; use server-side apply (ServerSideApply=true). The switch "
        "causes one large resync and surfaces ownership conflicts"
    )
