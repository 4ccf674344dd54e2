"""Each kind of fix, followed to the letter under a real Argo CD.

Every case has an app of its own, and all of them go through the steps together: sync, disturb,
ask for advice, follow it, sync twice. The app must end up Synced, with the live value kept.
"""

import json
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field

import pytest

from reporter.diff.objects import last_applied
from reporter.diff.paths import pointer_steps
from tests.diff.real_argo import WAYS, catch_up, create_app, run, wait_for_verdicts
from tests.diff.support import GONE, POD, WEB, api_path, edit_live, edited, sample
from tests.diff.webhook import LABEL, mutating_webhook

pytestmark = pytest.mark.slow

CLAIM = "/spec/volumeClaimTemplates/0"
BUNDLE = "/webhooks/0/clientConfig/caBundle"
PASSWORD = "/data/password"
TRACKING = "/metadata/annotations/argocd.argoproj.io~1tracking-id"
CPU = {"resourceFieldRef": {"resource": "limits.cpu"}}
READ = [{"nonResourceURLs": ["/healthz"], "verbs": ["get"]}]
# The samples never converge under server-side apply without these.
CONVERGING = {
    "StatefulSet": {f"{CLAIM}/apiVersion": "v1", f"{CLAIM}/kind": "PersistentVolumeClaim"},
    "Widget": {"/spec/steps/0/retries": 1},
}


@dataclass
class Case:
    kind: str
    says: str
    """What the advice must contain for the remedy to be what it asks for."""
    remedy: Callable
    keeps: str | None = None
    first: dict = field(default_factory=dict)
    git: dict = field(default_factory=dict)
    live: dict = field(default_factory=dict)
    by: str = "operator"
    ways: tuple = tuple(WAYS)


class Trial:
    def __init__(self, argo, name, way):
        self.argo, self.case, self.way, self.app = argo, CASES[name], way, f"{name}-{way}"
        kind = self.case.kind
        self.manifest = edited(sample(kind, "web", self.app), CONVERGING.get(kind, {}))
        self.edit(self.case.first)

    def edit(self, changes):
        self.manifest = edited(self.manifest, changes)

    def live_value(self, pointer):
        value = self.argo.cluster.call("GET", api_path(self.manifest))
        for step in pointer_steps(pointer):
            value = value[int(step)] if isinstance(value, list) else value.get(step)
        return value

    def add_sync_options(self, options):
        policy = {"syncOptions": [*WAYS[self.way], *options]}
        self.argo.patch_app(self.app, {"spec": {"syncPolicy": policy}})

    def run_printed_editor(self, text, document):
        """Run the kubectl command in the advice, with an editor that saves this document."""
        saved = self.argo.folder / "edited.json"
        saved.write_text(json.dumps(document))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("KUBE_EDITOR", f"cp {saved}")
            self.argo.cluster.kubectl(*shlex.split(re.search("`kubectl (.*?)`", text)[1]))

    @property
    def advice(self):
        return " ".join(f"{c['fix']} {c['alternative']}" for c in self.changes)


def sync(trial):
    assert all(change["converges"] is not False for change in trial.changes)


def use_the_rule(trial):
    rules = [change["rule"] for change in trial.changes]
    trial.argo.patch_app(trial.app, {"spec": {"ignoreDifferences": rules}})
    trial.add_sync_options(trial.changes[0]["syncOptions"])


def leave_out(trial):
    # The test knows where the manifest spells a Secret's key.
    paths = [c["path"].replace(PASSWORD, "/stringData/password") for c in trial.changes]
    trial.edit(dict.fromkeys(paths, GONE))
    if "edit-last-applied" in trial.advice:
        copy = last_applied(trial.argo.cluster.call("GET", api_path(trial.manifest)))
        trial.run_printed_editor(trial.advice, edited(copy, dict.fromkeys(paths, GONE)))


def adopt(trial):
    for change in trial.changes:
        parent, _, last = change["path"].rpartition("/")
        trial.edit({f"{parent}/+{last}" if last.isdigit() else change["path"]: change["live"]})


def edit_by_hand(changes):
    def remedy(trial):
        live = trial.argo.cluster.call("GET", api_path(trial.manifest))
        trial.run_printed_editor(trial.advice, edited(live, changes))

    return remedy


def diff_server_side(trial):
    (key, value), *_ = re.findall(r"annotate the app with (\S+): ([\w=]+)", trial.advice)
    trial.argo.patch_app(trial.app, {"metadata": {"annotations": {key: value}}})


def apply_server_side(trial):
    trial.add_sync_options(["ServerSideApply=true"])


def taken_over(name, kind, pointer, value, remedies=(use_the_rule, leave_out), **more):
    says = {use_the_rule: "this rule and this sync option", leave_out: "leave the field out"}
    return {
        f"{name}-{remedy.__name__.replace('_', '-')}": Case(
            kind, says[remedy], remedy, pointer, live={pointer: value}, **more
        )
        for remedy in remedies
    }


def blank(kind, pointer, value, keeps=None, **more):
    says = "remove it from the manifest"
    return Case(kind, says, leave_out, keeps or pointer, first={pointer: value}, **more)


def rewritten(says, remedy):
    return Case("Deployment", says, remedy, f"{WEB}/image", {"/metadata/labels": {LABEL: "mirror"}})


ADOPT, CLIENT, SERVER = "put the live value in the manifest", ("client",), ("server",)
RULE_ONLY = (use_the_rule,)
CASES = {
    **taken_over("replicas", "Deployment", "/spec/replicas", 5),
    **taken_over("rotated", "Secret", PASSWORD, "cm90YXRlZA=="),
    **taken_over(
        "bundle", "ValidatingWebhookConfiguration", BUNDLE, "Y2E=", first={BUNDLE: "Cg=="}
    ),
    **taken_over(
        "empty", "ValidatingWebhookConfiguration", BUNDLE, "Y2E=", first={BUNDLE: ""}, ways=CLIENT
    ),
    **taken_over(
        "null",
        "Deployment",
        "/spec/replicas",
        5,
        [leave_out],
        first={"/spec/replicas": None},
        ways=CLIENT,
    ),
    **taken_over("args", "Deployment", f"{WEB}/args", ["tuned"], RULE_ONLY),
    **taken_over("part", "Widget", "/spec/parts/0/count", 9, RULE_ONLY),
    **taken_over("rules", "ClusterRole", "/rules", READ, RULE_ONLY),
    **taken_over(
        "removed",
        "Deployment",
        "/spec/replicas",
        5,
        RULE_ONLY,
        git={"/spec/replicas": GONE},
        ways=CLIENT,
    ),
    "commit": Case("Widget", "sync to apply it", sync, git={"/spec/automatic/prune": False}),
    "hand": Case("ConfigMap", "sync to restore", sync, live={"/data/size": "2"}, by="kubectl-edit"),
    "stolen": Case("ConfigMap", "sync", sync, live={TRACKING: "other:/ConfigMap:other/web"}),
    "respelt": Case("Deployment", "sync", sync, git={f"{WEB}/resources/limits/memory": 2**30}),
    "spelling": Case("Widget", "spell it as", adopt, "/spec/size", live={"/spec/size": "1"}),
    "cluster-ip": blank("Service", "/spec/clusterIP", ""),
    "null-entry": blank("ConfigMap", "/data/unset", None, ways=CLIENT),
    "dropped": blank("Widget", "/spec/steps", [], live={"/spec/steps": GONE}),
    "exported": blank("Deployment", "/metadata/generation", 7, "/spec/replicas"),
    "claims": Case("StatefulSet", ADOPT, adopt, CLAIM, {f"{CLAIM}/kind": GONE}, ways=SERVER),
    "divisor": Case("Deployment", ADOPT, adopt, POD, {f"{WEB}/env/2/valueFrom": CPU}, ways=SERVER),
    "default": Case(
        "Widget",
        "ServerSideDiff=true",
        diff_server_side,
        "/spec/steps",
        {"/spec/steps/0/retries": GONE},
        ways=SERVER,
    ),
    "item-adopt": Case(
        "Widget",
        "add it to the manifest",
        adopt,
        "/spec/parts",
        live={"/spec/parts/+2": {"name": "horn"}},
        ways=CLIENT,
    ),
    "item-merge": Case(
        "Widget",
        "ServerSideApply=true",
        apply_server_side,
        "/spec/parts",
        live={"/spec/parts/+2": {"name": "horn"}},
        ways=CLIENT,
    ),
    "webhook-diff": rewritten("no sync helps", diff_server_side),
    "webhook-adopt": rewritten("put the result in the manifest", adopt),
    "webhook-rule": rewritten("this rule and this sync option", use_the_rule),
    "immutable": Case(
        "StatefulSet", "immutable", adopt, "/spec/serviceName", git={"/spec/serviceName": "other"}
    ),
    "old-key": Case(
        "Secret",
        "remove it: ",
        edit_by_hand({PASSWORD: GONE}),
        "/data/token",
        git={"/stringData": GONE},
        ways=CLIENT,
    ),
    "port": Case(
        "Service",
        "a sync fails",
        edit_by_hand({"/spec/ports/0/port": 80}),
        live={"/spec/ports/0/port": 81},
        by="kubectl-edit",
    ),
}
TRIALS = [(name, way) for name, case in CASES.items() for way in case.ways]


def mirror(found):
    image = found["spec"]["template"]["spec"]["containers"][0]["image"].rpartition("/")[2]
    return [{"op": "replace", "path": f"{WEB}/image", "value": f"mirror.example/{image}"}]


@pytest.fixture(scope="module")
def trials(argo):
    found = {key: Trial(argo, *key) for key in TRIALS}
    everyone, apps = found.values(), [trial.app for trial in found.values()]

    def commit():
        argo.commit({f"{trial.app}/all.yaml": [trial.manifest] for trial in everyone})

    with mutating_webhook(argo.cluster, "mirror", mirror):
        commit()
        for trial in everyone:
            create_app(argo, trial.app, trial.way)
        argo.sync(*apps)
        for trial in everyone:
            trial.edit(trial.case.git)
            if trial.case.live:
                edit_live(argo.cluster, trial.manifest, trial.case.live, trial.case.by)
        commit()
        catch_up(argo, *apps)
        for trial in everyone:
            trial.before = argo.app(trial.app)["status"]["sync"]["status"]
            trial.value = trial.case.keeps and trial.live_value(trial.case.keeps)
            report = run(argo, "diff", trial.app, [trial.manifest], "--explain").json()
            trial.changes = report["objects"][0]["changes"]
            if trial.changes and trial.case.says in trial.advice:
                trial.case.remedy(trial)
        # A sync can change what the next one does, and each gets something to apply.
        for release in ("next", "last"):
            for trial in everyone:
                trial.edit({"/metadata/labels/release": release})
            commit()
            argo.sync(*apps)
        catch_up(argo, *apps)
        yield found


@pytest.mark.parametrize("key", TRIALS, ids="-".join)
def test_the_advice_ends_in_synced_with_the_live_value_kept(argo, trials, key):
    trial = trials[key]
    assert trial.before == "OutOfSync"
    assert trial.case.says in trial.advice
    status = argo.app(trial.app)["status"]
    assert status["operationState"]["phase"] == "Succeeded", status["operationState"]["message"]
    assert trial.live_value("/metadata/labels/release") == "last"
    assert not trial.case.keeps or trial.live_value(trial.case.keeps) == trial.value
    assert status["sync"]["status"] == "Synced"
    assert run(argo, "diff", trial.app, [trial.manifest], with_status=False).code == 0
    if trial.case.remedy is use_the_rule:
        assert run(argo, "audit", trial.app, [trial.manifest], "--fail-on", "any").code == 0


def test_the_settings_that_are_advised(argo):
    selectors = {"clusterRoleSelectors": [{"matchLabels": {"aggregate": "true"}}]}
    role = sample("ClusterRole", "web", "settings") | {"aggregationRule": selectors}
    widget = sample("Widget", "web", "settings")
    argo.commit({"settings/all.yaml": [role, widget]})
    create_app(argo, "settings", "client")
    argo.sync("settings")
    edit_live(argo.cluster, role, {"/rules": READ}, "clusterrole-aggregation-controller")
    edit_live(argo.cluster, widget, {"/spec/size": "1"}, "operator")
    wait_for_verdicts(argo, "settings", "OutOfSync")
    advice = run(argo, "diff", "settings", [role, widget], "--explain").out
    assert "ignoreAggregatedRoles" in advice and "knownTypeFields" in advice

    types = "resource.customizations.knownTypeFields.diff.example.test_Widget"
    settings = {
        "resource.compareoptions": "ignoreAggregatedRoles: true",
        types: "[{field: spec.size, type: core/Quantity}]",
    }
    patch = ["patch", "configmap/argocd-cm", "-n", "argocd", "--type=merge", "-p"]
    argo.cluster.kubectl(*patch, json.dumps({"data": settings}))
    try:
        wait_for_verdicts(argo, "settings", "Synced")
        assert run(argo, "diff", "settings", [role, widget], with_status=False).code == 0
    finally:
        argo.cluster.kubectl(*patch, json.dumps({"data": dict.fromkeys(settings)}))
