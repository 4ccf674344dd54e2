"""Extra kinds, from a real API server to an alert, with only what the chart grants."""

import base64
import json

import pytest
import yaml

from reporter.rules.kinds import KINDS
from reporter.rules.times import format_time
from reporter.state import codec
from tests.deploy.installation import NAME, Installation, restricted_namespace
from tests.deploy.rendering import CHART, helm
from tests.support.api_proxy import ApiProxy
from tests.support.command import in_process
from tests.support.control_plane import ControlPlane, crd_of
from tests.support.extra_objects import (
    ADD_ONS,
    BUILT_INS,
    DOCUMENTED,
    SHAPES,
    broken_bucket,
    drifted,
    extra,
    old,
    planned,
)
from tests.support.objects import NOW, blocked_app, kustomization
from tests.support.receiver import Receiver, answer
from tests.support.reporter_account import ReporterAccount
from tests.support.tools import ROOT, wait_until

BUCKET = next(one for one in DOCUMENTED if one["kind"] == "Bucket")
S3_BUCKET = "Bucket.s3.aws.upbound.io"
FAILED = old("Ready", "False", "Broken")
ARTIFACT = {
    "apiVersion": "source.toolkit.fluxcd.io/v1",
    "kind": "ExternalArtifact",
    "metadata": {"name": "built", "namespace": "infra"},
    "status": {"conditions": [FAILED]},
}
ESTATE = [
    *(extra(kind, kind.lower(), FAILED) for kind in (*ADD_ONS, "GitRepo")),
    extra("Terraform", "unchanged", old("Ready", "True", "TerraformPlannedNoChanges")),
    planned("planned"),
    drifted("drifted"),
    broken_bucket("logs"),
]
ALERTS = {
    *((kind, kind.lower(), "stale", "Broken") for kind in ADD_ONS),
    ("Terraform", "planned", "blocked", "AwaitingApproval"),
    ("Terraform", "drifted", "stale", "DriftDetected"),
    ("ExternalArtifact", "built", "stale", "Broken"),
    (S3_BUCKET, "logs", "stale", "ReconcileError"),
}


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("extra-kinds")) as plane:
        plane.install_crds(["Kustomization", "HelmRelease", "ExternalArtifact"])
        crds = [
            crd_of(kind, *SHAPES[kind][:2], "Cluster" if kind == "Bucket" else "Namespaced")
            for kind in {one["kind"] for one in ESTATE}
        ]
        plane.kubectl("apply", "--server-side", "-f-", stdin="\n---\n".join(crds))
        for kind in {one["kind"] for one in ESTATE}:
            wait_until(lambda kind=kind: plane.serves_resource(*SHAPES[kind][:2]))
        plane.create(kustomization("healthy", namespace="infra"), ARTIFACT)
        for wanted in ESTATE:
            api_version, plural, *_ = SHAPES[wanted["kind"]]
            within = "/namespaces/infra" * ("namespace" in wanted["metadata"])
            path = f"/apis/{api_version}{within}/{plural}"
            # Strict, so that a marker in a field that the CRD lacks is not quietly dropped.
            stored = plane.call("POST", f"{path}?fieldValidation=Strict", wanted)
            status = f"{path}/{wanted['metadata']['name']}/status?fieldValidation=Strict"
            plane.call("PUT", status, stored | {"status": wanted["status"]})
        yield plane


class Release(Installation):
    """Runs commands with the chart's config, as the chart's account."""

    def __init__(self, plane, namespace, **values):
        super().__init__(plane, namespace)
        restricted_namespace(plane, namespace)
        self.install_chart(**values)
        self.token = plane.service_account_token(namespace, NAME)
        self.kubeconfig = plane.write_kubeconfig(namespace, self.token)
        stored = plane.call("GET", f"{self.api}/configmaps/{NAME}-config")
        self.config = yaml.safe_load(stored["data"]["config.yaml"])
        wait_until(lambda: plane.request("GET", self.state_path, token=self.token).status == 200)

    def call(self, *arguments, code=0, **config):
        path = self.plane.folder / f"{self.namespace}.yaml"
        path.write_text(json.dumps(self.config | config))
        flags = ["--config", path, "--kubeconfig", self.kubeconfig, "--now", format_time(NOW)]
        result = in_process(*arguments, *flags, "--log-level", "debug")
        assert result.code == code, result
        assert "CANARY" not in result.out + result.err
        return result

    def lists(self, namespace):
        return {one[1] for one in self.grants(self.token, namespace) if one[0] == "list"}


@pytest.mark.parametrize("namespaces", [[], ["infra"]], ids=["cluster-wide", "one namespace"])
def test_from_the_server_to_an_alert(plane, serving, namespaces):
    config = {"extra_kinds": [*BUILT_INS, BUCKET]}
    release = Release(plane, f"watching-{len(namespaces)}", namespaces=namespaces, config=config)
    usual = {kind.plural for kind in KINDS.values()} - {"appprojects"}
    everything = usual | {SHAPES[kind][1] for kind in (*BUILT_INS, "Bucket")}
    assert release.grants(release.token, "infra") == {("list", plural) for plural in everything}
    assert release.lists("default") == ({"buckets"} if namespaces else everything)

    hook = serving(Receiver())
    settings = {
        "sinks": [{"type": "webhook", "url": hook.url}, {"type": "stdout"}],
        "show": ["diagnosis", "resources", "destination", "versions"],
    }
    assert "kubectl describe bucket.s3.aws.upbound.io logs" in release.call("run", **settings).out
    events = [event["data"] for event in hook.take()]
    assert {(one["kind"], one["name"], one["state"], one["reason"]) for one in events} == ALERTS
    state = repr(codec.decode(base64.b64decode(release.state())))
    assert "planned" in state
    assert "CANARY" not in json.dumps(events) + state
    release.call("run", **settings)
    assert hook.take() == []


@pytest.fixture(scope="module")
def deep(plane):
    return Release(plane, "deep", deep=True)


def test_check_points_out_what_is_not_watched(deep):
    text = deep.call("check").out
    for name in ("Terraform", "Fleet", "Crossplane"):
        assert f"{name} is there but not watched" in text
    assert text.count("not watched") == 3


def test_the_chart_watches_the_add_ons_with_no_option(plane):
    report = Release(plane, "plain").call("scan", "-o", "json").json()
    stuck = {one["kind"] for one in report["kinds"] if one["counts"]["stale"]}
    assert (stuck, report["notChecked"]) == ({*ADD_ONS, "ExternalArtifact"}, [])


def test_the_add_ons_are_not_checked_until_an_rbac_file_grants_them(plane):
    account = ReporterAccount(plane)

    def call(*arguments, code=0):
        result = in_process(*arguments, "--kubeconfig", account.kubeconfig)
        assert result.code == code, result
        return result

    def not_checked():
        return set(call("scan", "-o", "json").json()["notChecked"])

    assert not_checked() == {*ADD_ONS, "ExternalArtifact"}
    scan = call("scan")
    assert "not checked" in scan.out.splitlines()[1]
    assert "forbidden" not in scan.out + scan.err
    fix = "ImagePolicy is not checked, as it is forbidden in all namespaces; apply deploy/rbac-sou"
    assert fix in call("check").out
    for name in ("sources", "deep"):
        plane.kubectl("apply", "-f", ROOT / f"deploy/rbac-{name}.yaml")
        wait_until(lambda: not not_checked())
        plane.kubectl("delete", "-f", ROOT / f"deploy/rbac-{name}.yaml")
        wait_until(not_checked)


def test_an_absent_add_on_is_not_warned_of_under_its_longer_name(live):
    live.config["extra_kinds"] = [{"group": "config.openshift.io", "kind": "ImagePolicy"}]
    assert "image.toolkit.fluxcd.io" not in live.call("scan").err


@pytest.mark.parametrize("is_old", [False, True], ids=["aggregated", "before aggregated discovery"])
def test_check_names_the_missing_grant_from_discovery(plane, deep, serving, monkeypatch, is_old):
    if is_old:
        proxy = serving(ApiProxy(plane))
        groups = json.dumps(plane.call("GET", "/apis"))
        proxy.fail(lambda request: request.path == "/apis", answer(200, groups))
        kubeconfig = plane.write_kubeconfig("old", deep.token, server=proxy.origin)
        monkeypatch.setattr(deep, "kubeconfig", kubeconfig)
    declared = ["Terraform", {"group": BUCKET["group"], "kind": "Bucket", "plural": "wrong"}]
    text = deep.call("check", code=1, extra_kinds=declared).out
    assert "a role that grants list on terraforms.infra.contrib.fluxcd.io" in text
    assert "a ClusterRole that grants list on buckets.s3.aws.upbound.io" in text
    assert "Terraform is there but not watched" not in text


def test_a_declared_kind_that_the_cluster_lacks_is_warned_of(deep):
    result = deep.call("scan", extra_kinds=[{"group": "fleet.cattle.io", "kind": "Gitrepo"}])
    assert "Gitrepo is in extra_kinds, but the cluster has no such kind" in result.err


@pytest.fixture
def dead_api(cluster):
    """An aggregated API whose Service does not exist. Gives a kind of its group."""
    group, name = "down.example.com", "v1.down.example.com"
    spec = {"group": group, "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100}
    spec |= {"service": {"namespace": "default", "name": "absent"}, "insecureSkipTLSVerify": True}
    path = "/apis/apiregistration.k8s.io/v1/apiservices"
    cluster.call("POST", path, {"metadata": {"name": name}, "spec": spec})
    aggregated = {"Accept": "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"}
    aggregated["Authorization"] = f"Bearer {cluster.admin_token}"

    def is_registered():
        reply = cluster.http.request("GET", f"{cluster.url}/apis", headers=aggregated)
        return group in reply.data.decode()

    wait_until(is_registered)
    yield {"group": group, "kind": "Widget"}
    cluster.call("DELETE", f"{path}/{name}")
    wait_until(lambda: not is_registered())


@pytest.mark.parametrize("is_old", [False, True], ids=["aggregated", "before aggregated discovery"])
@pytest.mark.usefixtures("no_backoff")
def test_a_kind_whose_api_is_down_fails_alone(live, cluster, proxy, hook, dead_api, is_old):
    if is_old:
        groups = json.dumps(cluster.call("GET", "/apis"))
        proxy.fail(lambda request: request.path == "/apis", answer(200, groups))
    live.config["extra_kinds"] = [dead_api]
    cluster.create(blocked_app("billing"))
    error = live.run(code=1).err
    assert "the API down.example.com/v1 is unavailable" in error
    assert "no such kind" not in error
    assert hook.news() == [("blocked", "billing")]
    kinds = live.call("scan", "-o", "json", code=1).json()["kinds"]
    assert [one["kind"] for one in kinds if one["status"] == "failed"] == ["Widget"]


def test_an_external_artifact_is_listed_under_the_chart(deep):
    kinds = {one["kind"]: one for one in deep.call("scan", "-o", "json").json()["kinds"]}
    (row,) = kinds["ExternalArtifact"]["objects"]
    assert (row["name"], row["state"]) == ("built", "stale")


def test_an_external_artifact_is_listed_under_the_rbac_files(live, cluster, account, hook):
    account.grant("deep")
    live.config["deep"] = True
    cluster.create(ARTIFACT)
    live.run()
    assert hook.news() == [("stale", "built")]


@pytest.mark.parametrize(
    ("change", "namespaces", "words"),
    [
        ({"plural": None}, [], "extra_kinds[0]: the chart needs `plural`"),
        ({"plural": "*"}, [], "extra_kinds[0]: the chart needs `plural`"),
        ({"group": "*"}, [], "extra_kinds[0].group: write the API group"),
        ({"scope": None}, ["infra"], "extra_kinds[0]: with `namespaces` the chart needs `scope`"),
    ],
)
def test_the_chart_refuses_what_it_cannot_grant_exactly(change, namespaces, words):
    values = {"cluster": "a", "namespaces": namespaces, "config": {"extra_kinds": BUCKET | change}}
    result = helm("template", CHART, values=values, check=False)
    assert (result.returncode, words in result.stderr) == (1, True), result.stderr
