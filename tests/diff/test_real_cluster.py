"""Owners, webhooks, Applications and refusals, on a real API server."""

import json
import random
import time
from bisect import bisect_left

import pytest

from tests.diff.support import (
    POD,
    WEB,
    api_path,
    application,
    argocd_cm,
    as_list,
    changes,
    custom,
    deployment_rule,
    edit_live,
    edited,
    sample,
)
from tests.diff.webhook import LABEL, mutating_webhook
from tests.support.command import in_process
from tests.support.tools import free_port

NAMESPACE = "diff-cluster"
WAYS = {"three-way": [], "managed-fields": ["--server-side"]}
MERGE = "application/merge-patch+json"


@pytest.fixture
def apply(cluster):
    cluster.ensure_namespace(NAMESPACE)

    def run(manifest, mode="three-way", check=True):
        flags = ["--field-manager=argocd-controller", *WAYS[mode]]
        return cluster.kubectl("apply", *flags, "-f-", stdin=json.dumps(manifest), check=check)

    return run


def scale(cluster, manifest, manager):
    path = f"{api_path(manifest)}/scale?fieldManager={manager}"
    cluster.call("PATCH", path, {"spec": {"replicas": 7}}, content_type=MERGE)


@pytest.mark.parametrize("way", WAYS)
def test_a_scale_is_attributed_and_the_suggested_rule_silences_it(
    cluster, apply, online, save, way
):
    manifest = sample("Deployment", f"scaled-{way}", NAMESPACE)
    apply(manifest, way)
    scale(cluster, manifest, "autoscaler")
    for flags in ([], ["--mode", "server-side"]):
        command = ["diff", save(manifest), "-ojson", "--explain", *flags]
        (found,) = online(*command).json()["objects"]
        (change,) = found["changes"]
        assert found["mode"] == (flags[-1] if flags else way)
        assert (change["path"], change["owner"]) == ("/spec/replicas", "autoscaler")
        assert change["cause"] == "controller"
        assert change["rule"] == deployment_rule(
            name=f"scaled-{way}", namespace=NAMESPACE, managedFieldsManagers=["autoscaler"]
        )
        assert online(*command, "--ignore", save([change["rule"]])).code == 0
    assert {"field": ".spec.replicas", "manager": "autoscaler"} in found["conflicts"]
    assert cluster.call("GET", api_path(manifest))["spec"]["replicas"] == 7

    cluster.kubectl("scale", "--replicas=9", "-f", save(manifest))
    by_hand = online(
        "diff", save(manifest), "-ojson", "--explain", "--ignore", save([change["rule"]])
    )
    (change,) = by_hand.json()["objects"][0]["changes"]
    assert (change["owner"], change["cause"], change["rule"]) == ("kubectl", "changed", None)


def test_what_a_mutating_webhook_does(cluster, apply, online, save):
    manifest = edited(
        sample("Deployment", "hooked", NAMESPACE), {"/metadata/labels": {LABEL: "inject"}}
    )
    quiet = edited(manifest, {"/metadata/name": "before-the-webhook"})
    apply(quiet, "managed-fields")
    patch = [
        {"op": "replace", "path": f"{WEB}/image", "value": "mirror.example/web:1.0"},
        {"op": "add", "path": f"{POD}/tolerations/-", "value": {"key": "x", "operator": "Exists"}},
        {"op": "add", "path": f"{POD}/containers/-", "value": {"name": "mesh", "image": "mesh:1"}},
    ]
    with mutating_webhook(cluster, "inject", lambda _: patch):
        apply(manifest)
        dry_run = online(
            "diff", save(quiet), "-ojson", "--mode=server-side", "--include-ignored", "--explain"
        )

    (found,) = online("diff", save(manifest), "-ojson", "--explain").json()["objects"]
    assert {(c["path"], c["cause"]) for c in found["changes"]} == {
        (f"{WEB}/image", "webhook"),
        (f"{POD}/tolerations/2", "webhook"),
    }
    rules = [change["rule"] for change in found["changes"]]
    assert online("diff", save(manifest), "--ignore", save(rules)).code == 0

    predicted = {
        c["path"]: (c["cause"], c["ignored"]) for c in dry_run.json()["objects"][0]["changes"]
    }
    assert predicted[f"{POD}/containers/2"] == ("webhook", True)
    assert predicted[f"{WEB}/image"] == ("changed", False)
    notes = dry_run.json()["objects"][0]["notes"]
    assert (f"{WEB}/image", "webhook") in {(note["path"], note["cause"]) for note in notes}


def test_an_app_alone_finds_hand_edits(cluster, apply, online):
    client, server, untouched, deleted = (
        sample("Deployment", f"app-{name}", NAMESPACE) for name in ("a", "b", "c", "d")
    )
    apply(client)
    apply(json.loads(as_list([server, untouched])), "managed-fields")
    for manifest in (client, server):
        edit_live(cluster, manifest, {f"{WEB}/image": "hotfix:1"}, "kubectl-edit")
        scale(cluster, manifest, "autoscaler")
    settings = {
        "resource.customizations.ignoreDifferences.all": "managedFieldsManagers: [autoscaler]"
    }
    apply(argocd_cm(settings, NAMESPACE))
    resources = [client, server, untouched, deleted]
    cluster.create(application([], resources, "hand-edits", NAMESPACE, NAMESPACE))

    result = online("diff", "--app", "hand-edits", "-ojson")
    objects = result.json()["objects"]
    assert result.code == 1
    assert [found["status"] for found in objects] == ["modified", "modified", "synced", "missing"]
    for found, op in zip(objects[:2], ("replace", "owned"), strict=True):
        (change,) = found["changes"]
        assert (change["op"], change["path"], change["owner"]) == (
            op,
            f"{WEB}/image",
            "kubectl-edit",
        )
        assert change["time"].endswith("Z")
    assert "no such Application in the cluster" in online("diff", "--app", "absent").err


def test_an_app_alone_sees_through_a_hand_apply_and_mentions_additions(
    cluster, apply, online, save
):
    reapplied, extended = (sample("ConfigMap", name, NAMESPACE) for name in ("again", "extended"))
    apply(json.loads(as_list([reapplied, extended])))
    cluster.kubectl("apply", "-f", save(edited(reapplied, {"/data/size": "2"})))
    edit_live(cluster, extended, {"/data/debug": "on"}, "kubectl-edit")
    app = save(application([], [reapplied, extended]))
    first, second = online("diff", "--app", app, "-ojson").json()["objects"]
    assert [(change["path"], change["owner"]) for change in first["changes"]] == [
        ("/data/size", "kubectl-client-side-apply")
    ]
    assert second["status"] == "synced"
    assert second["warnings"][0].endswith("not drift: /data/debug")


def test_audit_reads_apps_settings_and_owners_from_the_cluster(cluster, apply, online, save):
    manifest = sample("Deployment", "audited", "diff-audit")
    rules = [deployment_rule(jsonPointers=["/spec/replicas", f"{WEB}/image", "/spec/paused"])]
    cluster.create(application(rules, [manifest], "audited", "diff-audit", "diff-audit"))
    key = "resource.customizations.ignoreDifferences.apps_StatefulSet"
    apply(json.loads(as_list([manifest, argocd_cm({key: "jsonPointers: [/spec]"}, "diff-audit")])))
    scale(cluster, manifest, "autoscaler")
    edit_live(cluster, manifest, {f"{WEB}/image": "hotfix:1"}, "kubectl-edit")

    def flags(*arguments):
        report = online("audit", "-n", "diff-audit", "-ojson", *arguments).json()
        return [[finding["flag"] for finding in rule["findings"]] for rule in report["rules"]]

    assert flags() == [["manager"], ["hand-edit"], [], ["broad"]]
    assert flags("--rules-only") == [["manager"], [], [], ["broad"]]
    assert flags(save(manifest)) == [["manager"], ["hand-edit"], ["unused"], ["broad", "unused"]]
    everywhere = online("audit", "--fail-on", "broad")
    assert everywhere.code == 3
    assert "managedFieldsManagers: [autoscaler]" in everywhere.out


def test_a_refused_secret_is_not_quoted(cluster, apply, online, save):
    secret = edited(sample("Secret", "refused", NAMESPACE), {"/metadata/labels": {LABEL: "refuse"}})
    apply(secret)
    with mutating_webhook(cluster, "refuse", lambda found: f"too weak: {found['data']}"):
        quoted = apply(edited(secret, {"/metadata/labels/a": "b"}), check=False).stderr
        result = online("diff", save(secret), "--mode=server-side", "--log-level=debug", "-ojson")
    assert secret["data"]["token"] in quoted
    assert result.code == 2
    assert "withheld for a Secret" in result.err
    assert secret["data"]["token"] not in result.out + result.err


def test_a_refused_dry_run_gives_the_reason_and_the_rest_is_compared(apply, online, save):
    claim, other = (sample(k, "refused", NAMESPACE) for k in ("PersistentVolumeClaim", "ConfigMap"))
    apply(json.loads(as_list([claim, other])), "managed-fields")
    manifests = save(edited(claim, {"/spec/accessModes": ["ReadWriteMany"]}), other)
    result = online("diff", manifests, "--mode=server-side")
    assert (result.code, result.out) == (2, "1 synced, 1 not compared\n")
    assert "spec is immutable" in result.err


def test_cluster_errors_exit_2(cluster, save):
    manifest = save(sample("ConfigMap", "any", NAMESPACE))
    cluster.ensure_namespace(NAMESPACE)
    accounts = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts"
    cluster.call("POST", accounts, {"metadata": {"name": "powerless"}})
    token = cluster.service_account_token(NAMESPACE, "powerless")
    closed = f"https://127.0.0.1:{free_port()}"
    for kubeconfig, cause in (
        (cluster.write_kubeconfig("diff-powerless", token), "access is forbidden"),
        (cluster.write_kubeconfig("diff-expired", "expired"), "HTTP 401"),
        (cluster.write_kubeconfig("diff-closed", token, server=closed), "cannot connect"),
    ):
        result = in_process("diff", manifest, "--kubeconfig", kubeconfig)
        assert (result.code, result.err.count("\n")) == (2, 1)
        assert cause in result.err


def test_a_kind_that_is_not_installed_is_missing(online, save):
    report = online("diff", save(custom({})), "-ojson").json()
    assert (report["objects"][0]["status"], changes(report)) == ("missing", [])
    assert "does not serve Gadget" in report["objects"][0]["warnings"][0]


def test_the_size_warning_starts_where_the_server_refuses(apply, offline):
    def sized(name, length):
        return edited(sample("ConfigMap", name, NAMESPACE), {"/data/big": "<é>" + "x" * length})

    def is_warned_of(length):
        return "262,144" in offline(sized("big-1", length), custom({})).out

    largest = bisect_left(range(262_144), True, lo=261_000, key=is_warned_of) - 1
    assert apply(sized("big-1", largest), check=False).returncode == 0
    assert "Too long" in apply(sized("big-2", largest + 1), check=False).stderr


def test_a_server_side_diff_does_not_lift_the_size_limit(apply, online, save):
    small = sample("ConfigMap", "growing", NAMESPACE)
    apply(small)
    option = "/metadata/annotations/argocd.argoproj.io~1compare-options"
    app = save(edited(application(), {option: "ServerSideDiff=true"}))
    result = online("diff", save(edited(small, {"/data/big": "x" * 262_144})), "--app", app)
    assert ("(server-side)" in result.out, "262,144" in result.out) == (True, True)


def test_an_object_large_enough_to_come_back_compressed(apply, online, save):
    # Random text stays large when compressed, so it is also sent in chunks.
    text = random.Random(0).randbytes(200_000).hex()
    large = edited(sample("ConfigMap", "large", NAMESPACE), {"/data/big": text})
    apply(large, "managed-fields")
    result = online("diff", save(large))
    assert (result.err, result.out) == ("", "1 synced\n")


@pytest.mark.parametrize("mode", WAYS)
def test_nulls_and_empty_statuses_that_templates_leave_are_not_drift(apply, online, save, mode):
    leftovers = {
        "/metadata/annotations/unset": None,
        "/spec/template/metadata/labels/unset": None,
        f"{WEB}/resources/limits/ephemeral-storage": None,
        "/spec/volumeClaimTemplates/0/status": {},
    }
    manifest = edited(sample("StatefulSet", f"leftovers-{mode}", NAMESPACE), leftovers)
    apply(manifest, mode)
    assert changes(online("diff", save(manifest), "-ojson").json()) == []


def test_a_hand_edit_to_string_data_is_found_until_it_is_overwritten(cluster, apply, online, save):
    manifest = edited(sample("Secret", "by-hand", NAMESPACE), {"/stringData": {"key": "first"}})
    app = save(application([], [manifest]))
    apply(manifest, "managed-fields")
    edit_live(cluster, manifest, {"/data/key": "c2Vjb25k"}, "kubectl-edit")
    (change,) = online("diff", "--app", app, "-ojson").json()["objects"][0]["changes"]
    assert (change["path"], change["owner"]) == ("/data/key", "kubectl-edit")

    # managedFields tells the time in whole seconds.
    time.sleep(1)
    apply(manifest, "managed-fields")
    assert changes(online("diff", "--app", app, "-ojson").json()) == []
    committed = save(edited(manifest, {"/stringData/key": "third"}))
    (change,) = online("diff", committed, "-ojson").json()["objects"][0]["changes"]
    assert change["owner"] == "argocd-controller"


@pytest.mark.parametrize("mode", ["managed-fields", "server-side"])
def test_a_mapping_taken_out_of_the_manifest_was_the_appliers(apply, online, save, mode):
    manifest = sample("Deployment", f"unhooked-{mode}", NAMESPACE)
    hook = {"preStop": {"exec": {"command": ["drain"]}}}
    apply(edited(manifest, {f"{WEB}/lifecycle": hook}), "managed-fields")
    result = online("diff", save(manifest), "--mode", mode, "--explain", "-ojson")
    (change,) = result.json()["objects"][0]["changes"]
    assert (change["path"], change["owner"]) == (f"{WEB}/lifecycle", "argocd-controller")
    assert change["explanation"].startswith("the manifest has changed")


def test_a_dry_run_shows_no_default_for_a_field_that_goes(apply, online, save):
    manifest = edited(sample("Service", "closed", NAMESPACE), {"/spec": {"ports": [{"port": 80}]}})
    apply(edited(manifest, {"/spec/type": "NodePort"}), "managed-fields")
    out = online("diff", save(manifest), "--mode", "server-side").out
    assert "/spec/externalTrafficPolicy\n    - Cluster\n" in out
    assert "the default" not in out


@pytest.mark.parametrize("kind", ["Job", "Pod"])
def test_a_refusal_that_quotes_a_variable_is_masked(cluster, apply, online, save, kind):
    def workload(value):
        container = {"name": "a", "image": "a", "env": [{"name": "DB_PASSWORD", "value": value}]}
        pod = {"restartPolicy": "Never", "containers": [container]}
        return {
            "apiVersion": "v1" if kind == "Pod" else "batch/v1",
            "kind": kind,
            "metadata": {"name": "quoted", "namespace": NAMESPACE},
            "spec": pod if kind == "Pod" else {"template": {"spec": pod}},
        }

    accounts = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts"
    cluster.request("POST", accounts, {"metadata": {"name": "default"}})
    apply(workload("hush-old"), "managed-fields")
    assert "hush" in apply(workload("hush-new"), "managed-fields", check=False).stderr
    result = online("diff", save(workload("hush-new")), "--mode=server-side", "-ojson")
    assert (result.code, "is invalid" in result.err) == (2, True)
    assert "hush" not in result.out + result.err


def test_a_secret_that_only_the_dry_run_brings_is_masked(cluster, apply, online, save):
    manifest = edited(sample("Deployment", "fed", NAMESPACE), {"/metadata/labels": {LABEL: "feed"}})
    apply(manifest, "managed-fields")
    patch = [{"op": "add", "path": f"{WEB}/env/-", "value": {"name": "TOKEN", "value": "hush"}}]
    with mutating_webhook(cluster, "feed", lambda _: patch):
        out = online("diff", save(manifest), "--mode=server-side", "--include-ignored").out
    assert ("TOKEN" in out, "hush" in out) == (True, False)
