"""`diff --app` beside a real Argo CD, client-side and server-side."""

import base64
import json
import re

import pytest
import yaml

from tests.diff.argo_verdicts import AWKWARD
from tests.diff.real_argo import WAYS, catch_up, create_app, run, verdicts, wait_for_verdicts
from tests.diff.seeded_edits import Edit, seeded_edits
from tests.diff.support import HERE, KINDS, as_list, edit_live, edited, sample
from tests.diff.webhook import LABEL, mutating_webhook
from tests.support.command import in_process

SEED, SEEDED = 1, 80


@pytest.fixture(scope="module")
def edits(argo):
    cluster = argo.cluster
    cluster.ensure_namespace("originals")
    cluster.kubectl("create", "serviceaccount", "default", "-n", "originals")
    # A LimitRange would act on the objects that are tried after it.
    originals = [sample(kind, "original", "originals") for kind in KINDS if kind != "LimitRange"]
    cluster.kubectl("apply", "-f-", stdin=as_list(originals))
    untouched = [Edit(kind, "first", {}) for kind in KINDS]
    return [*untouched, *AWKWARD, *seeded_edits(cluster, originals, SEEDED, SEED)]


class Round:
    """Both verdicts on every object, at one moment. Ours is made without the app's status."""

    def __init__(self, argo, app, manifests):
        catch_up(argo, app)
        self.theirs = verdicts(argo, app)
        result = run(argo, "diff", app, manifests, "--explain", with_status=False)
        assert result.err == ""
        self.ours = {found["name"]: found for found in result.json()["objects"]}
        self.alone = run(argo, "diff", app)

    def changes(self, name):
        return self.ours[name]["changes"]


@pytest.fixture(scope="module", params=WAYS)
def rounds(request, argo, edits):
    """After the edits, and after a further sync."""
    app = f"verdicts-{request.param}"
    manifests = [
        edited(sample(edit.kind, f"case-{n}", app), edit.changes if edit.side == "first" else {})
        for n, edit in enumerate(edits)
    ]
    more = list(yaml.safe_load_all((HERE / "more_kinds.yaml").read_text().replace("NAME", app)))
    argo.commit({f"{app}/all.yaml": manifests + more})
    create_app(argo, app, request.param)
    argo.sync(app)
    state = argo.app(app)["status"]["operationState"]
    assert state["phase"] == "Succeeded", state["message"]
    for n, edit in enumerate(edits):
        if edit.side == "git":
            manifests[n] = edited(manifests[n], edit.changes)
        elif edit.side == "live":
            edit_live(argo.cluster, manifests[n], edit.changes, "kubectl-edit")
    argo.commit({f"{app}/all.yaml": manifests + more})
    drifted = Round(argo, app, manifests + more)
    argo.sync(app)
    synced = Round(argo, app, manifests + more)
    results = argo.app(app)["status"]["operationState"]["syncResult"]["resources"]
    synced.failed = {found["name"] for found in results if found["status"] == "SyncFailed"}
    return drifted, synced


@pytest.mark.slow
def test_the_verdicts_are_argo_cds(rounds):
    for now in rounds:
        ours = {name: found["status"] for name, found in now.ours.items()}
        theirs = {n: "synced" if v == "Synced" else "modified" for n, v in now.theirs.items()}
        assert ours == theirs
        assert set(theirs.values()) == {"synced", "modified"}


def test_an_app_alone_has_argo_cds_verdicts(rounds):
    for now in rounds:
        ours = {found["name"]: found["status"] != "synced" for found in now.alone.json()["objects"]}
        assert ours == {name: verdict != "Synced" for name, verdict in now.theirs.items()}
        assert now.alone.code == 1


def test_a_sync_settles_what_is_said_to_converge_and_nothing_else(rounds):
    drifted, synced = rounds
    said = {name: {c["converges"] for c in drifted.changes(name)} for name in drifted.ours}
    # A key taken out of stringData stays in the Secret, but Argo CD stops looking at it.
    stays = {name for name in said if "stringData" in json.dumps(drifted.changes(name))}
    converging = {name for name, claims in said.items() if claims == {True}}
    lasting = {name for name, claims in said.items() if False in claims} - stays
    still_open = {name for name, verdict in synced.theirs.items() if verdict != "Synced"}
    assert converging and lasting
    assert converging & still_open == set()
    assert lasting - still_open == set()


def test_every_sync_that_fails_was_foreseen(rounds):
    drifted, synced = rounds
    warned = {
        name
        for name in drifted.ours
        if any("a sync fails" in change["fix"] for change in drifted.changes(name))
    }
    assert warned == synced.failed != set()


def config_map(name, annotations=None):
    return edited(sample("ConfigMap", name, "life"), {"/metadata/annotations": annotations or {}})


def test_an_apps_life(argo):
    def diff(*manifests):
        catch_up(argo, "life")
        result = run(argo, "diff", "life", manifests)
        report = result.json()
        statuses = {found["name"]: found["status"] for found in report["objects"]}
        return result.code, statuses, len(report["skipped"])

    kept, pruned, tolerated = map(config_map, ("kept", "pruned", "tolerated"))
    skipped = config_map("skipped", {"argocd.argoproj.io/hook": "Skip"})
    excluded = {"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "excluded"}}
    argo.commit({"life/all.yaml": [kept, pruned, tolerated, skipped, excluded]})
    create_app(argo, "life", "client")
    argo.sync("life")

    argo.commit({"life/all.yaml": [kept, skipped, excluded]})
    catch_up(argo, "life")
    advice = run(argo, "diff", "life").json()["objects"][-1]["alternative"]
    marks = re.findall(r"argocd\.argoproj\.io/\S+", advice)
    argo.cluster.kubectl("annotate", "configmap/tolerated", "-n", "life", *marks)
    assert diff() == (1, {"kept": "synced", "pruned": "extraneous"}, 2)
    assert diff(kept, skipped, excluded) == (1, {"kept": "synced", "pruned": "extraneous"}, 3)

    argo.sync("life", prune=True)
    # No garbage collector runs here to finish the deletion.
    assert "finalizers: foregroundDeletion" in run(argo, "diff", "life").out
    release = ["--type=merge", "-p", '{"metadata": {"finalizers": null}}']
    argo.cluster.kubectl("patch", "configmap/pruned", "-n", "life", *release)
    assert diff() == (0, {"kept": "synced"}, 2)
    assert diff(edited(kept, {"/data/size": "2"})) == (1, {"kept": "modified"}, 1)

    argo.commit({"life/all.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: ["})
    # Argo CD keeps quiet about a broken source at first.
    wait_for_verdicts(argo, "life", "Unknown")
    result = in_process("diff", "--app", "life", "--kubeconfig", argo.cluster.kubeconfig)
    assert result.code == 1
    assert result.out.startswith("Application argocd/life: Unknown")
    assert "ComparisonError: Failed to load target state" in result.out
    assert "extraneous" not in result.out


@pytest.mark.parametrize("way", WAYS)
def test_a_failed_sync_is_shown_without_the_secret_that_it_quotes(argo, way):
    app, value = f"refused-{way}", "hush-new-value"
    secret = sample("Secret", "web", app)
    argo.commit({f"{app}/all.yaml": [secret]})
    create_app(argo, app, way)
    argo.sync(app)
    secret = edited(secret, {"/stringData/password": value, "/metadata/labels": {LABEL: app}})
    argo.commit({f"{app}/all.yaml": [secret]})
    with mutating_webhook(argo.cluster, app, lambda found: f"weak: {found['data']['password']}"):
        argo.sync(app)
    catch_up(argo, app)
    encoded = base64.b64encode(value.encode()).decode()
    assert encoded in argo.app(app)["status"]["operationState"]["message"]
    for manifests in (None, [secret]):
        result = run(argo, "diff", app, manifests, "--explain")
        assert "denied the request" in result.json()["application"]["lastSync"]["message"]
        assert value not in result.out and encoded not in result.out
    fixes = [change["fix"] for change in result.json()["objects"][0]["changes"]]
    assert fixes and all(fix.startswith("the last sync failed") for fix in fixes)
