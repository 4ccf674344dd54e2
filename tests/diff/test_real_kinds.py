"""Every sample kind on a real API server, applied both ways and held against kubectl diff."""

from dataclasses import dataclass

import pytest

from tests.diff.support import (
    GONE,
    KINDS,
    POD,
    WEB,
    as_list,
    edit_live,
    edited,
    kubectl_differs,
    sample,
)
from tests.support.command import in_process

CRON_POD = "/spec/jobTemplate/spec/template/spec"
BOTH = ("client", "server")


@dataclass
class Case:
    """One edit, made to the live object or to the manifest after it was applied."""

    kind: str
    side: str
    pointer: str = ""
    value: object = None
    op: str | None = None
    """None if the edit is not drift."""
    at: str = ""
    """Where it is reported, if not at `pointer`."""
    kubectl_disagrees: tuple[str, ...] = ()
    """With which ways of applying. docs/diff.md explains each."""

    @property
    def expected(self):
        return [(self.op, self.at or self.pointer.replace("+", ""))] if self.op else []


def live(kind, pointer, value, op="replace", **more):
    return Case(kind, "live", pointer, value, op, **more)


def git(kind, pointer, value, op, **more):
    return Case(kind, "git", pointer, value, op, **more)


EDITS = [
    live("Deployment", f"{WEB}/image", "registry.example/web:2.0"),
    live("Deployment", f"{WEB}/env/0/value", "1"),
    live("Deployment", f"{WEB}/resources/limits/cpu", "2"),
    live("Deployment", f"{WEB}/args/+1", "--debug", "remove"),
    live("Deployment", f"{WEB}/securityContext/allowPrivilegeEscalation", GONE, "add"),
    live("Deployment", f"{POD}/hostPID", True, None),
    live("Deployment", f"{WEB}/env/+3", {"name": "INJECTED", "value": "1"}, None),
    git("Deployment", "/spec/replicas", GONE, "remove"),
    git("Deployment", "/spec/revisionHistoryLimit", GONE, None),
    git("Deployment", f"{WEB}/readinessProbe", GONE, "remove"),
    git("Deployment", f"{POD}/affinity", GONE, None, kubectl_disagrees=BOTH),
    live("StatefulSet", "/spec/replicas", 1),
    live("DaemonSet", f"{WEB}/image", "registry.example/db:3"),
    live("CronJob", "/spec/suspend", True),
    git("CronJob", f"{CRON_POD}/containers/0/workingDir", "/srv", "add"),
    live("Job", "/spec/parallelism", 1),
    live("Pod", "/spec/containers/0/image", "registry.example/task:4"),
    live("Service", "/spec/ports/0/targetPort", 8081),
    git("Service", "/spec/ports/1", GONE, "remove"),
    live("Endpoints", "/subsets/0/addresses/1/ip", "192.0.2.3"),
    git(
        "Endpoints",
        "/subsets/0/addresses",
        [{"ip": "192.0.2.2"}, {"ip": "192.0.2.1"}],
        None,
        kubectl_disagrees=BOTH,
    ),
    live("ConfigMap", "/data/size", "1"),
    git("ConfigMap", "/metadata/annotations/example.test~1owner", GONE, "remove"),
    live("Secret", "/data/password", "Y2hhbmdlZA=="),
    git("Secret", "/stringData", GONE, "remove", at="/data/password", kubectl_disagrees=BOTH),
    live("ServiceAccount", "/automountServiceAccountToken", GONE, "add"),
    live("PersistentVolumeClaim", "/metadata/labels/team", GONE, "add"),
    live("LimitRange", "/spec/limits/0/defaultRequest/cpu", "200m"),
    live("ResourceQuota", "/spec/hard/count~1gadgets.other.test", "11"),
    live("Namespace", "/metadata/labels/team", "search"),
    live("Ingress", "/spec/rules/0/http/paths/0/backend/service/port/number", 81),
    live("NetworkPolicy", "/spec/ingress/0/from/0/namespaceSelector", GONE, "add"),
    live("HorizontalPodAutoscaler", "/spec/metrics/0/resource/target/averageValue", "2Gi"),
    live("PodDisruptionBudget", "/spec/selector/matchLabels/tier", "front", "remove"),
    live("Role", "/rules/0/verbs/+2", "delete", "remove"),
    live("RoleBinding", "/subjects/+0", {"kind": "Group", "name": "everyone"}, "remove"),
    git("ClusterRole", "/rules", [{"nonResourceURLs": ["/healthz"], "verbs": ["get"]}], "add"),
    live("StorageClass", "/allowVolumeExpansion", True),
    live("ValidatingWebhookConfiguration", "/webhooks/0/rules/0/operations/0", "DELETE"),
    live("Widget", "/spec/parts/1/count", 3),
    live("Widget", "/spec/steps/0/retries", 9, "remove"),
    live("Widget", "/spec/automatic", GONE, "add"),
    live("Widget", "/spec/label", "1"),
    live("Widget", "/spec/size", "1", None, kubectl_disagrees=BOTH),
    live("Widget", "/spec/parts/+2", {"name": "horn"}, None, kubectl_disagrees=("client",)),
    git("Widget", "/spec/colour", GONE, None),
]
CASES = {f"case-{n}": case for n, case in enumerate([*(Case(k, "") for k in KINDS), *EDITS])}


class Estate:
    """One object for each case, all applied in one go."""

    def __init__(self, cluster, way, folder):
        self.cluster, self.way, self.folder = cluster, way, folder
        self.namespace = f"diff-{way}"
        self.flags = ["--server-side"] if way == "server" else []
        self.mode = "managed-fields" if way == "server" else "three-way"
        cluster.ensure_namespace(self.namespace)
        accounts = f"/api/v1/namespaces/{self.namespace}/serviceaccounts"
        cluster.request("POST", accounts, {"metadata": {"name": "default"}})
        self.manifests = {name: sample(c.kind, name, self.namespace) for name, c in CASES.items()}
        # A LimitRange or a quota would act on the objects that are created after it.
        ordered = sorted(self.manifests.values(), key=lambda m: m["kind"] not in ("Pod", "Job"))
        cluster.kubectl("apply", *self.flags, "-f-", stdin=as_list(ordered))
        self.fresh = {
            mode: self.diff("--mode", mode) for mode in ("auto", self.mode, "server-side")
        }
        for name, case in CASES.items():
            if case.side == "live":
                edit_live(cluster, self.manifests[name], {case.pointer: case.value}, "kubectl-edit")
            elif case.side == "git":
                self.manifests[name] = edited(self.manifests[name], {case.pointer: case.value})

    def case_of(self, name):
        return name.removeprefix(f"{self.namespace}-")

    def diff(self, *flags):
        path = self.folder / "manifests.json"
        path.write_text(as_list(self.manifests.values()))
        result = in_process("diff", path, "--kubeconfig", self.cluster.kubeconfig, "-ojson", *flags)
        assert result.err == ""
        objects = result.json()["objects"]
        assert result.code == any(found["status"] != "synced" for found in objects)
        assert all(found["status"] != "missing" for found in objects)
        return {
            self.case_of(found["name"]): [(c["op"], c["path"]) for c in found["changes"]]
            for found in objects
        }


@pytest.fixture(scope="module", params=BOTH)
def estate(request, control_plane, widgets, tmp_path_factory):
    return Estate(control_plane, request.param, tmp_path_factory.mktemp("estate"))


def test_each_kind_has_an_edit_that_is_drift():
    assert {case.kind for case in EDITS if case.op} == set(KINDS)


def test_no_drift_straight_after_apply(estate):
    for found in estate.fresh.values():
        assert found == {name: [] for name in CASES}


def test_each_edit_is_found_at_its_exact_path(estate):
    assert estate.diff("--mode", estate.mode) == {name: c.expected for name, c in CASES.items()}


def test_an_export_and_the_bundled_table_give_the_same_answer(estate):
    export = estate.folder / "live.json"
    wanted = as_list(estate.manifests.values())
    get = ("get", "-ojson", "--show-managed-fields")
    export.write_text(
        estate.cluster.kubectl(*get, "-f-", stdin=wanted).stdout
        + estate.cluster.kubectl(*get, "crd", "widgets.diff.example.test").stdout
    )
    found = estate.diff("--mode", estate.mode, "--live", export)
    assert found == {name: case.expected for name, case in CASES.items()}


def test_verdicts_agree_with_kubectl_diff(estate):
    flags = [*estate.flags, "--force-conflicts"] if estate.flags else []
    names = kubectl_differs(estate.cluster, estate.manifests.values(), *flags)
    theirs = set(map(estate.case_of, names))
    ours = {name for name, found in estate.diff("--mode", estate.mode).items() if found}
    assert ours ^ theirs == {n for n, case in CASES.items() if estate.way in case.kubectl_disagrees}


@pytest.mark.parametrize("estate", ["server"], indirect=True)
def test_the_dry_run_finds_the_same_paths(estate):
    found = estate.diff("--mode", "server-side")
    for name, case in CASES.items():
        # An apply never takes back a stringData key, so its dry run cannot either.
        expected = [] if case.pointer == "/stringData" else [path for _, path in case.expected]
        assert [path for _, path in found[name]] == expected, case
