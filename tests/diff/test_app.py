"""`diff --app` on files: Argo CD's recorded verdicts, its status and its messages."""

import csv

import pytest
import yaml

from tests.diff.support import (
    GONE,
    WEB,
    application,
    applied,
    argocd_cm,
    changes,
    deployment_rule,
    edited,
    managed,
    sample,
)
from tests.support.command import in_process
from tests.support.tools import ROOT

FOLDER = ROOT / "tests" / "data" / "argo-verdicts"
_TABLE = csv.DictReader((FOLDER / "expected.tsv").read_text().splitlines(), delimiter="\t")
ROWS = {row["case"]: row for row in _TABLE}
DEPLOYMENT = sample("Deployment")


def recorded(case, *flags, command="diff", app=None):
    folder = FOLDER / case
    files = [*folder.glob("desired.yaml"), "--live", folder / "live.yaml"]
    return in_process(command, *files, "--app", app or folder / "app.yaml", *flags)


def only_change(case):
    (change,) = recorded(case, "--explain", "-ojson").json()["objects"][0]["changes"]
    return change


def with_status(verdict, resources=(DEPLOYMENT,), **status):
    app = application([], resources)
    for resource in app["status"]["resources"]:
        resource["status"] = verdict
    app["status"] |= {"sync": {"status": verdict}} | status
    return app


@pytest.mark.parametrize("case", ROWS)
def test_recorded_verdicts(case):
    row, result = ROWS[case], recorded(case, "-ojson")
    assert (result.code, result.err) == (int(row["verdict"] != "Synced"), "")
    if row["path"]:
        first = result.json()["objects"][0]["changes"][0]
        assert f"{first['path']}/".startswith(f"{row['path']}/")
        assert first["converges"] is False or not row["note"].startswith("For ever")


@pytest.mark.parametrize("case", [case for case, row in ROWS.items() if row["manifests"] == "yes"])
def test_recorded_verdicts_are_predicted_without_the_status(case, save):
    app = yaml.safe_load((FOLDER / case / "app.yaml").read_text())
    live = next(yaml.safe_load_all((FOLDER / case / "live.yaml").read_text()))
    if ROWS[case]["verdict"] == "Synced":
        # Some were recorded under an app of another name.
        mark = live["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"]
        name, _, place = mark.split(":")
        app["metadata"]["name"], app["spec"]["destination"]["namespace"] = name, place.split("/")[0]
    result = recorded(case, app=save(edited(app, {"/status": GONE})))
    assert result.code == int(ROWS[case]["verdict"] != "Synced"), result.out + result.err


@pytest.mark.parametrize(
    ("case", "start"),
    [
        ("explain-new-false", "sync to apply it"),
        ("explain-webhook-ssa", "no sync helps: annotate the app"),
        ("fix-sync-service-port", "a sync fails"),
        (
            "fix-leave-out-replicas",
            "if it is meant to, give the app this rule and this sync option",
        ),
        ("null-cm", "remove it from the manifest"),
    ],
)
def test_recorded_advice(case, start):
    assert only_change(case)["fix"].startswith(start)


def test_what_never_converges_is_said_without_explain():
    out = recorded("fieldref").out
    assert "never converges" in out
    assert "fix: put the live value in the manifest" in out


def test_what_argo_cd_overlooks_is_a_note():
    (found,) = recorded("secret-str-gitrm", "-ojson").json()["objects"]
    assert [(note["path"], note["live"]) for note in found["notes"]] == [("/data/b", "++++++++")]
    assert "note: /data/b" in recorded("secret-str-gitrm").out


@pytest.mark.parametrize(
    ("case", "statuses"),
    [
        ("app-prune", ["extraneous", "synced"]),
        ("app-extraneous", ["synced"]),
        ("app-broken", ["unknown"]),
        ("app-skip", ["synced"]),
    ],
)
def test_recorded_statuses(case, statuses):
    assert sorted(o["status"] for o in recorded(case, "-ojson").json()["objects"]) == statuses


def test_a_failed_sync_opens_the_report_and_is_not_advised():
    lines = recorded("app-failed", "--explain").out.splitlines()
    assert lines[0] == "Application argocd/a-failed: OutOfSync at 97b5dea"
    assert lines[1].startswith("  last sync: Failed") and lines[1].endswith("field is immutable")
    assert not any("fix: sync" in line for line in lines)
    assert lines[-1].startswith("  argocd app manifests a-failed | drift-reporter diff - --app")


def test_a_restart_is_not_named_even_on_an_object_that_is_out_of_sync(save):
    app = yaml.safe_load((FOLDER / "alone-ssa-restart" / "app.yaml").read_text())
    app = save(edited(app, {"/status/resources/0/status": "OutOfSync"}))
    result = recorded("alone-ssa-restart", "--explain", app=app)
    assert (result.code, "restartedAt" in result.out) == (1, False)


def test_audit_keeps_a_pointer_that_a_manager_cannot_replace():
    assert recorded("audit-advice-breaks", "--fail-on", "any", command="audit").code == 0


@pytest.mark.parametrize(("verdict", "code"), [("Synced", 0), ("OutOfSync", 1), ("Unknown", 1)])
def test_the_exit_code_follows_argo_cd_when_nothing_is_found(save, verdict, code):
    live = ["--live", save(applied(DEPLOYMENT))]
    for app in (with_status(verdict), with_status(verdict, [])):
        for manifests in ([], [save(DEPLOYMENT)]):
            assert in_process("diff", *manifests, "--app", save(app), *live).code == code


def test_only_manifests_that_really_differ_outweigh_synced(save):
    source = ["--app", save(with_status("Synced")), "--live"]
    scaled = save(applied(DEPLOYMENT, {"/spec/replicas": 5}))
    alone = in_process("diff", *source, scaled)
    assert (alone.code, "note: /spec/replicas" in alone.out) == (0, True)
    assert in_process("diff", save(DEPLOYMENT), *source, scaled).code == 1
    respelled = save(edited(DEPLOYMENT, {f"{WEB}/resources/limits/memory": 2**30}))
    assert in_process("diff", respelled, *source, save(applied(DEPLOYMENT))).code == 0
    absent = in_process("diff", *source, save(sample("Service")))
    assert (absent.code, "is this the app's cluster?" in absent.err) == (2, True)


def test_a_path_is_the_live_objects_after_a_rule_takes_an_item_out(compare, save):
    live = applied(DEPLOYMENT, {f"{WEB}/resources/limits/memory": "1073741824"})
    live = edited(live, {"/spec/template/spec/containers/+0": {"name": "mesh"}})
    rule = deployment_rule(jqPathExpressions=['.. | select(.name? == "mesh")'])
    assert changes(compare(DEPLOYMENT, live, "--app", save(application([rule])))) == [
        ("replace", "/spec/template/spec/containers/1/resources/limits/memory")
    ]


def test_a_pointer_to_an_item_that_is_gone_takes_its_neighbour_out_instead(compare, save):
    app = save(application([deployment_rule(jsonPointers=[f"{WEB}/ports/0"])]))
    report = compare(DEPLOYMENT, applied(DEPLOYMENT, {f"{WEB}/ports/0": GONE}), "--app", app)
    assert [change["desired"]["name"] for change in report["objects"][0]["changes"]] == ["http"]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        ({"resource.exclusions": "[{apiGroups: [apps], kinds: ['*']}]"}, 0),
        ({"resource.exclusions": "[{kinds: [Deployment], clusters: ['https://edge*']}]"}, 1),
        ({"resource.inclusions": "[{apiGroups: [''], kinds: [Service]}]"}, 0),
        ({"resource.inclusions": "[{kinds: [Deployment]}]"}, 1),
        ({"resource.exclusions": "kinds: [Deployment]"}, 2),
    ],
)
def test_exclusions(offline, save, data, code):
    flags = ["--app", save(application()), "--argocd-cm", save(argocd_cm(data))]
    assert offline(DEPLOYMENT, sample("Service"), *flags).code == code


def test_a_tracking_label_that_names_another_app(compare, save):
    label = "/metadata/labels/app.kubernetes.io~1instance"
    settings = save(argocd_cm({"application.resourceTrackingMethod": "label"}))
    flags = ["--app", save(application()), "--argocd-cm", settings]
    for name, expected in (("shop", []), ("other", [("replace", label)])):
        live = managed(applied(edited(DEPLOYMENT, {label: name})), "argocd-controller", {})
        assert changes(compare(DEPLOYMENT, live, *flags)) == expected


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("fetch https://bot:hush@git.example/a.git failed", "@git.example/a.git failed"),
        ("fetch https://bot:hu/sh/hush@git.example/a.git", "@git.example/a.git"),
        ("fetch https://hush@git.example/a.git", "@git.example/a.git"),
        ('Get "https://charts.example/a.tgz?sig=hush": timeout', '": timeout'),
        ("`helm template . --set db.password=hush --include-crds` failed", "--include-crds"),
        ('error when applying patch:\n{"data":{"a":"hush"}}\nto: Secret "web": too big', "too big"),
        ('Secret "web" is invalid: data[a]: Invalid value: "hush": is immutable', "is immutable"),
        (".stringData.pin: expected string, got &value.valueUnstructured{Value:hush}", "expected"),
        ('webhook "policy" denied the request: hush is weak', "denied the request"),
        ("a hook printed correct-horse", "a hook printed"),
    ],
)
def test_messages_are_masked(save, message, kept):
    secret = sample("Secret")
    app = with_status(
        "OutOfSync",
        [secret],
        conditions=[{"type": "SyncError", "message": message}],
        operationState={"phase": "Failed", "message": message},
    )
    for view in ("text", "json"):
        out = in_process("diff", "--app", save(app), "--live", save(secret), "-o", view).out
        assert "hush" not in out and "correct-horse" not in out
        assert out.replace('\\"', '"').count(kept) == 2
