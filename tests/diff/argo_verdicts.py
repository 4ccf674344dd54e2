"""Manifests and edits on which a comparison by meaning and Argo CD's can part."""

from tests.diff.seeded_edits import Edit
from tests.diff.support import GONE, POD, WEB

CLAIM = "/spec/volumeClaimTemplates/0"
RESTART = "/spec/template/metadata/annotations/kubectl.kubernetes.io~1restartedAt"
TRACKING = "/metadata/annotations/argocd.argoproj.io~1tracking-id"
OPTIONS = "/metadata/annotations/argocd.argoproj.io~1sync-options"
CPU = {"resource": "limits.cpu", "containerName": "web"}
CPU_FILE = {"path": "cpu", "resourceFieldRef": CPU}
NAME_FILE = {"path": "name", "fieldRef": {"fieldPath": "metadata.name"}}
TYPED_CLAIM = {f"{CLAIM}/apiVersion": "v1", f"{CLAIM}/kind": "PersistentVolumeClaim"}


def downward(*items):
    return {f"{POD}/volumes/+0": {"name": "facts", "downwardAPI": {"items": list(items)}}}


AWKWARD = [
    Edit("StatefulSet", "first", TYPED_CLAIM),
    Edit("StatefulSet", "git", TYPED_CLAIM),
    Edit("StatefulSet", "first", {f"{CLAIM}/metadata/creationTimestamp": None}),
    Edit("StatefulSet", "first", {f"{CLAIM}/metadata/annotations": {}, f"{CLAIM}/status": {}}),
    Edit("Deployment", "first", {f"{WEB}/env/2/valueFrom": {"resourceFieldRef": CPU}}),
    Edit("Deployment", "first", downward(CPU_FILE)),
    Edit("Deployment", "first", downward(CPU_FILE, NAME_FILE)),
    Edit("Deployment", "first", {f"{WEB}/resources": None}),
    Edit("Deployment", "first", {f"{WEB}/resources/limits/ephemeral-storage": None}),
    Edit("Deployment", "first", {f"{WEB}/resources/limits": {"cpu": 1.0005, "memory": "0.1Gi"}}),
    Edit("Deployment", "first", {f"{WEB}/ports/+1": {"containerPort": 53, "protocol": "UDP"}}),
    Edit("Deployment", "first", {"/spec/template/metadata/labels/unset": None}),
    Edit("Deployment", "first", {"/metadata/generation": 7}),
    Edit("Deployment", "first", {f"{POD}/serviceAccountName": "", f"{WEB}/imagePullPolicy": ""}),
    Edit("Deployment", "git", {f"{WEB}/resources/limits/memory": "1073741824"}),
    Edit("Deployment", "git", {f"{WEB}/resources/limits/memory": "1Gi"}),
    Edit("Deployment", "git", {f"{POD}/affinity": GONE}),
    Edit("Deployment", "git", {f"{POD}/enableServiceLinks": True}),
    Edit("Deployment", "git", {"/spec/strategy": {"type": "Recreate"}}),
    Edit("Deployment", "live", {RESTART: "2026-01-01T00:00:00Z"}),
    Edit("DaemonSet", "live", {RESTART: "2026-01-01T00:00:00Z"}),
    Edit("Deployment", "live", {f"{POD}/containers/+0": {"name": "mesh", "image": "mesh:1"}}),
    Edit("Deployment", "live", {f"{WEB}/readinessProbe": {"exec": {"command": ["true"]}}}),
    Edit("Deployment", "live", {f"{WEB}/ports/1/containerPort": 81}),
    Edit("Deployment", "live", {f"{WEB}/env/2": {"name": "POD", "value": "x"}}),
    Edit(
        "Deployment", "live", {f"{POD}/volumes/0": {"name": "scratch", "hostPath": {"path": "/"}}}
    ),
    Edit("Service", "first", {"/spec/clusterIP": ""}),
    Edit("Service", "first", {"/spec/clusterIP": None, "/spec/ports/0/nodePort": None}),
    Edit("Service", "first", {"/spec/ports/0/nodePort": 0, "/spec/ports/1/targetPort": None}),
    Edit("Service", "first", {"/spec/ipFamilies": [], "/spec/sessionAffinity": ""}),
    Edit("Service", "live", {"/spec/ports/0/port": 81}),
    Edit("ConfigMap", "first", {"/data/unset": None}),
    Edit("ConfigMap", "first", {OPTIONS: "ServerSideApply=false"}),
    Edit("ConfigMap", "live", {TRACKING: "other:/ConfigMap:other/other"}),
    Edit("ConfigMap", "live", {TRACKING: GONE}),
    Edit("Secret", "first", {"/data/unset": None}),
    Edit("Secret", "first", {"/stringData/unset": None}),
    Edit("Secret", "git", {"/stringData": {"other": "key"}}),
    Edit("RoleBinding", "git", {"/subjects": []}),
    Edit("RoleBinding", "git", {"/roleRef/name": "edit"}),
    Edit("Role", "git", {"/rules": []}),
    Edit("ClusterRole", "live", {"/rules": [{"nonResourceURLs": ["/"], "verbs": ["get"]}]}),
    Edit("Job", "first", {"/metadata/labels": {}}),
    Edit("Job", "git", {f"{POD}/dnsConfig": {}}),
    Edit("PodDisruptionBudget", "git", {"/spec/selector/matchLabels": GONE}),
    Edit("CronJob", "git", {"/spec/suspend": GONE}),
    Edit("Widget", "first", {"/spec/steps": [], "/spec/extra": {"a": {"b": None}}}),
    Edit("Widget", "git", {"/spec/colour": GONE, "/spec/steps/0/retries": 1}),
    Edit("Widget", "git", {"/spec/steps/0/retries": 1, "/spec/size": "1"}),
    Edit("Widget", "live", {"/spec/parts/+2": {"name": "horn"}}),
    Edit("Widget", "live", {"/spec/parts/0/count": GONE}),
]
