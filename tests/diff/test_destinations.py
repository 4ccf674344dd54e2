"""Apps that deploy to another cluster, on two real API servers that have an object of one name."""

import json

import pytest
import yaml

from tests.diff.support import WEB, application, deployment_rule, edit_live, edited, sample
from tests.support.command import in_process
from tests.support.control_plane import ControlPlane

NAMESPACE = "diff-destinations"
MANIFEST = sample("Deployment", "namesake", NAMESPACE)
RULES = [deployment_rule(jsonPointers=["/spec/replicas"])]


@pytest.fixture(scope="module")
def spoke(control_plane, tmp_path_factory):
    """The namesake is edited by hand in both clusters, each in its own way."""
    with ControlPlane(tmp_path_factory.mktemp("spoke")) as spoke:
        for name, one in (("hub", control_plane), ("spoke", spoke)):
            one.ensure_namespace(NAMESPACE)
            manager = "--field-manager=argocd-controller"
            one.kubectl("apply", manager, "-f-", stdin=json.dumps(MANIFEST))
            edits = {f"{WEB}/image": f"{name}-hotfix", "/spec/replicas": 9}
            edit_live(one, MANIFEST, edits, f"kubectl-{name}")
        for name, server in (("west", spoke.url), ("home", "https://kubernetes.default.svc")):
            metadata = {"name": name, "labels": {"argocd.argoproj.io/secret-type": "cluster"}}
            secret = {"metadata": metadata, "stringData": {"name": name, "server": server}}
            control_plane.call("POST", f"/api/v1/namespaces/{NAMESPACE}/secrets", secret)
        yield spoke


@pytest.fixture
def run(cluster, spoke, tmp_path, monkeypatch):
    """With the contexts hub, which is current, and edge. No output may hold an address."""
    config = {"current-context": "hub", "contexts": [], "clusters": [], "users": []}
    for name, one in (("hub", cluster), ("edge", spoke)):
        own = yaml.safe_load(one.kubeconfig.read_text())
        own["contexts"][0]["context"] = {"cluster": name, "user": name}
        for section in ("contexts", "clusters", "users"):
            config[section].append(own[section][0] | {"name": name})
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))

    def command(*arguments):
        result = in_process(*arguments)
        for address in ("127.0.0.1", "private.example"):
            assert address not in result.out + result.err
        return result

    return command


@pytest.fixture
def create(cluster, spoke):
    def app(destination, verdict="OutOfSync", name="remote"):
        made = application(RULES, [MANIFEST], name, NAMESPACE)
        servers = {"spoke": spoke.url + "/", "hub": cluster.url}
        made["spec"]["destination"] = {
            key: servers.get(value, value) for key, value in destination.items()
        }
        made["status"]["resources"][0]["status"] = verdict
        made["status"]["sync"] = {"status": verdict}
        cluster.create(made)
        return made

    return app


REMOTE = [
    ({"server": "spoke"}, "--context edge"),
    ({"name": "edge"}, "--context edge"),
    ({"name": "west"}, "--context edge"),
    ({"name": "east"}, "the --context of the cluster 'east'"),
    ({"server": "https://private.example"}, "the --context of its spec.destination"),
    ({"name": "https://private.example"}, "the --context of its spec.destination"),
]


@pytest.mark.parametrize(("destination", "advice"), REMOTE, ids=str)
def test_the_hubs_namesake_is_never_compared(run, create, save, destination, advice):
    file = save(create(destination))
    for app in (["remote"], [file], [file, "--context", "hub"]):
        alone = run("diff", "--app", *app)
        assert (alone.code, "hub-hotfix" in alone.out) == (1, False)
        assert f"1 modified, by Argo CD's verdict alone; comparing needs {advice}" in alone.out
        for command in ("diff", "audit"):
            refused = run(command, save(MANIFEST), "--app", *app)
            assert (refused.code, refused.out, advice in refused.err) == (2, "", True)
    audited = run("audit", "-n", NAMESPACE, "--fail-on", "hand-edit")
    assert (audited.code, advice in audited.out) == (0, True)
    assert f"resources of Application {NAMESPACE}/remote: it deploys to another" in audited.out


@pytest.mark.parametrize("destination", [destination for destination, _ in REMOTE], ids=str)
def test_the_advice_compares_in_the_destination(run, create, save, destination):
    there = ["--app", save(create(destination)), "--context", "edge"]
    alone = run("diff", *there)
    assert (alone.code, "spoke-hotfix" in alone.out) == (1, True)
    assert alone.out.endswith(f"diff - --app {there[1]} --context edge --explain\n")
    assert "spoke-hotfix" in run("diff", save(MANIFEST), *there).out
    assert "by kubectl-spoke" in run("audit", *there).out


@pytest.mark.parametrize(
    "destination",
    [
        {"name": "in-cluster"},
        {"server": "https://kubernetes.default.svc:443/"},
        {"server": "hub"},
        {"name": "home"},
    ],
    ids=str,
)
def test_the_hub_under_any_name_is_compared(run, create, destination):
    create(destination)
    assert "hub-hotfix" in run("diff", "--app", "remote").out
    assert "by kubectl-hub" in run("audit", "-n", NAMESPACE).out


@pytest.mark.parametrize(
    ("verdict", "status", "code"), [("Synced", "synced", 0), ("Unknown", "unknown", 1)]
)
def test_the_verdict_is_passed_on(run, create, verdict, status, code):
    create({"name": "edge"}, verdict)
    result = run("diff", "--app", "remote", "-ojson")
    (found,) = result.json()["objects"]
    assert (result.code, found["status"], found["mode"]) == (code, status, None)
    assert "--context edge" in result.err


def test_one_context_does_not_stand_for_several_destinations(run, create, save):
    apps = [create({"name": name}, name=name) for name in ("edge", "east", "in-cluster")]
    for manifests in ([], [save(MANIFEST)]):
        report = run("audit", *manifests, "--app", save(*apps), "--context", "edge", "-ojson")
        skipped = [name.rpartition("/")[2] for name in report.json()["skipped"]]
        assert skipped == ["east", "in-cluster"]


def test_an_app_of_the_hub_is_not_compared_in_a_spoke(run, cluster, create, save):
    create({"name": "in-cluster"})
    saved = save(cluster.call("GET", cluster.path_of("Application", NAMESPACE, "remote")))
    assert "hub-hotfix" in run("diff", "--app", saved).out
    assert "verdict alone" in run("diff", "--app", saved, "--context", "edge").out


def test_an_export_of_the_hub_is_not_the_destination(run, cluster, create, save):
    app = create({"name": "edge"})
    stored = cluster.kubectl("get", "-f", save(MANIFEST), "-ojson", "--show-managed-fields").stdout
    dump = save(app, json.loads(stored))
    assert "hub-hotfix" not in run("diff", "--app", "remote", "--live", dump).out
    assert "hub-hotfix" not in run("diff", save(MANIFEST), "--app", save(app), "--live", dump).out
    assert run("audit", "--live", dump, "--fail-on", "hand-edit").code == 0


def test_argo_cds_messages_do_not_give_the_address_away(run, create, save):
    message = (
        'failed to get cluster version for cluster "https://private.example": '
        "dial tcp: lookup private.example on 10.0.0.1:53: dial tcp 127.0.0.1:443: i/o timeout"
    )
    conditions = [{"type": "ComparisonError", "message": message}]
    app = edited(create({"name": "east"}, "Unknown"), {"/status/conditions": conditions})
    assert "i/o timeout" in run("diff", "--app", save(app)).out
