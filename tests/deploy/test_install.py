"""Installs on a real API server and controller manager, and runs the Pods that they admit."""

import json

import pytest
import urllib3
import yaml

from tests.deploy.installation import NAME, Installation, restricted_namespace, start_controllers
from tests.deploy.pods import admitted_pod
from tests.deploy.rendering import CHART
from tests.support.command import finish, in_process
from tests.support.control_plane import RESOURCES, ControlPlane, crd_of
from tests.support.extra_objects import ADD_ONS, SHAPES
from tests.support.objects import app, blocked_app, source, suspended
from tests.support.receiver import SlackApi, SlackWebhook, slack_text
from tests.support.tools import ROOT, free_port, wait_until

DEPLOY = ROOT / "deploy"
DEEP_LISTS = {("list", plural) for _, plural in RESOURCES.values()}
DEEP_LISTS |= {("list", SHAPES[kind][1]) for kind in ADD_ONS}
LISTS = DEEP_LISTS - {("list", "appprojects")}
OWN_STATE = {(verb, "configmaps", "drift-reporter-state") for verb in ("get", "update")}


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("install")) as plane:
        start_controllers(plane)
        crds = "\n---\n".join(crd_of(kind, *SHAPES[kind][:2]) for kind in ADD_ONS)
        plane.kubectl("apply", "--server-side", "-f-", stdin=crds)
        plane.install_crds()
        plane.create(app("search"), blocked_app("billing"), suspended("dns"), source())
        yield plane


@pytest.fixture(scope="module")
def channel():
    with SlackWebhook() as channel:
        yield channel


@pytest.fixture(autouse=True)
def _empty_channel(channel):
    channel.take()


@pytest.fixture(scope="module")
def base(plane, channel):
    assert plane.kubectl("apply", "-k", DEPLOY).stderr == ""
    base = Installation(plane, NAME)
    base.create_secret(NAME, DRIFT_REPORTER_CLUSTER="prod-eu", SLACK_WEBHOOK_URL=channel.url)
    return base


def empty_installation(plane, namespace):
    restricted_namespace(plane, namespace)
    return Installation(plane, namespace)


@pytest.fixture(scope="module")
def chart(plane, channel):
    chart = empty_installation(plane, "monitoring")
    chart.install_chart(slack={"webhookUrl": channel.url})
    return chart


@pytest.fixture(params=["base", "chart"])
def installed(request):
    return request.getfixturevalue(request.param)


def test_the_namespace_refuses_a_pod_that_is_not_restricted(installed):
    pod = {"metadata": {"name": "lax"}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    account = f"{installed.api}/serviceaccounts/default"
    wait_until(lambda: installed.plane.request("GET", account).status == 200)
    reply = installed.plane.request("POST", f"{installed.api}/pods", pod)
    assert reply.status == 403
    assert 'violates PodSecurity "restricted' in reply.json()["message"]


def test_the_pod_of_a_job_alerts_once(installed, channel):
    forget = {"binaryData": None}
    merge = "application/merge-patch+json"
    installed.plane.call("PATCH", installed.state_path, forget, content_type=merge)
    first = installed.run()
    (alert,) = channel.texts()
    assert all(word in alert for word in ("prod-eu", "argocd/billing", "flux/dns"))
    assert "search" not in alert
    assert "forbidden" not in first.out + first.err
    assert f"configmap://{installed.namespace}/drift-reporter-state" in first.out

    installed.run()
    assert "billing" not in "".join(channel.texts())
    assert "CANARY" not in json.dumps(installed.plane.call("GET", f"{installed.api}/configmaps"))


def test_the_account_reads_no_secret_and_writes_only_its_state(installed):
    plane, api, token = installed.plane, installed.api, installed.new_pod().token()
    assert installed.grants(token, installed.namespace) == LISTS | OWN_STATE
    assert installed.grants(token, "argocd") == LISTS

    secret = plane.call("GET", f"{api}/secrets")["items"][0]["metadata"]["name"]
    config = {"metadata": {"name": "drift-reporter-config"}}
    billing = plane.path_of("Application", "argocd", "billing")
    refused = [
        ("GET", "/api/v1/secrets"),
        ("GET", f"{api}/secrets/{secret}"),
        ("PUT", f"{api}/configmaps/drift-reporter-config", config),
        ("POST", f"{api}/configmaps", {"metadata": {"name": "another"}}),
        ("DELETE", installed.state_path),
        ("PUT", billing, plane.call("GET", billing)),
    ]
    assert [plane.request(*one, token=token).status for one in refused] == [403] * len(refused)
    assert plane.request("GET", installed.state_path, token=token).status == 200


def test_applying_the_base_again_leaves_the_state_whole(base, channel):
    base.run()
    stored = base.state()
    assert stored
    for flags in ([], ["--server-side"], ["--server-side", "--force-conflicts"], []):
        base.plane.kubectl("apply", *flags, "-k", DEPLOY)
        assert base.state() == stored, flags
    channel.take()
    base.run()
    assert "billing" not in "".join(channel.texts())


def test_upgrading_the_chart_leaves_the_state_whole(chart, channel, tmp_path):
    chart.run()
    stored = chart.state()
    assert stored
    # A new version changes the labels of the state's ConfigMap, so that Helm has to write to it.
    chart.helm("package", CHART, "--version=9.0.0", "--app-version=9.0.0", "-d", tmp_path)
    upgrade = ["upgrade", NAME, tmp_path / "drift-reporter-9.0.0.tgz", "--reuse-values"]
    chart.helm(*upgrade)
    labels = chart.plane.call("GET", chart.state_path)["metadata"]["labels"]
    assert (labels["app.kubernetes.io/version"], chart.state()) == ("9.0.0", stored)
    chart.helm("rollback", NAME)
    assert chart.state() == stored
    if "--server-side" in chart.helm("upgrade", "--help").stdout:
        chart.helm(*upgrade, "--server-side=false")
        assert chart.state() == stored
    channel.take()
    chart.run()
    assert "billing" not in "".join(channel.texts())


def test_the_pod_of_helm_test_sends_a_test_message(chart, channel):
    hook = chart.helm("get", "hooks", NAME).stdout
    pod = chart.plane.call("POST", f"{chart.api}/pods", yaml.safe_load(hook))
    chart.run(chart.local(pod))
    (message,) = channel.texts()
    assert "prod-eu" in message


def test_a_tenant_gets_roles_only_and_its_own_secret_and_template(plane, channel):
    tenant = empty_installation(plane, "tenant")
    tenant.create_secret("ours", hook=channel.url)
    tenant.install_chart(
        namespaces=["flux"],
        deep=True,
        existingSecret="ours",
        templates={"alert.j2": "  Tenant alert,\n{{ 'in our own' }} words\n"},
        config={"sinks": [{"type": "slack", "url": {"file": "/etc/drift-reporter/secrets/hook"}}]},
    )
    pod = tenant.new_pod()
    result = tenant.run(pod)
    assert "1 synced, 1 blocked" in result.out
    assert result.err == ""
    (alert,) = channel.texts()
    assert "Tenant alert,\nin our own words" in alert
    assert tenant.grants(pod.token(), "flux") == DEEP_LISTS
    assert tenant.grants(pod.token(), "argocd") == set()
    assert tenant.grants(pod.token(), "tenant") == OWN_STATE
    assert "ClusterRole" not in tenant.helm("get", "manifest", NAME).stdout


def test_the_pod_of_the_deployment_alerts_and_answers_its_probe(plane, channel):
    served = empty_installation(plane, "served")
    served.install_chart(
        mode="Deployment",
        deployment={"host": "127.0.0.1", "port": free_port()},
        slack={"webhookUrl": channel.url},
    )
    selector = plane.call("GET", f"{served.api}/services/{NAME}")["spec"]["selector"]
    pod = admitted_pod(plane, "served", ",".join(map("=".join, selector.items())))
    (container,) = pod["spec"]["containers"]
    probe = container["livenessProbe"]["httpGet"]
    port = {one["name"]: one["containerPort"] for one in container["ports"]}[probe["port"]]
    process = served.local(pod).start()
    try:
        wait_until(lambda: channel.accepted or process.poll() is not None)
        assert urllib3.request("GET", f"http://127.0.0.1:{port}{probe['path']}").status == 200
    finally:
        process.terminate()
        result = finish(process)
    assert result.code == 0, result.err
    assert "argocd/billing" in channel.texts()[0]
    assert plane.call("GET", "/apis/batch/v1/namespaces/served/cronjobs")["items"] == []


@pytest.mark.parametrize("example", ["argocd.yaml", "flux.yaml"])
def test_the_api_server_accepts_the_gitops_example(base, example):
    path = ROOT / "examples" / "gitops" / example
    result = base.plane.kubectl("apply", "--dry-run=server", "--validate=strict", "-f", path)
    assert "/drift-reporter created (server dry run)" in result.stdout


def test_the_group_of_the_lambda_function_may_only_list(base):
    base.plane.kubectl("apply", "-f", DEPLOY / "lambda" / "rbac.yaml")
    identity = ["--as=function", "--as-group=drift-reporter"]

    def may(verb, resource):
        reply = base.plane.kubectl("auth", "can-i", verb, resource, "-A", *identity, check=False)
        return reply.stdout.strip() == "yes"

    wait_until(lambda: all(may(*one) for one in LISTS), 30)
    assert not may("list", "appprojects")
    assert not may("list", "secrets")
    assert not may("update", "applications")


def test_the_hubs_example_alerts_a_team_and_its_shadow_pager_but_not_of_a_preview(plane, serving):
    bot, hub = serving(SlackApi()), empty_installation(plane, "hub")
    values = yaml.safe_load((ROOT / "examples/hub-values.yaml").read_text())
    for sink in values["config"]["sinks"][:2]:
        sink["api_url"] = bot.url
    hub.create_secret(values["existingSecret"], SLACK_BOT_TOKEN=bot.TOKEN)
    hub.install_chart(**values)
    pod = hub.new_pod()
    hub.run(pod)
    bot.take()

    subscribed = {"annotations": {"notifications.argoproj.io/subscribe.slack": "team-shop"}}
    for name, labels in {"checkout": {}, "pr-12": {"env": "preview"}}.items():
        change = {"metadata": subscribed | {"labels": labels}}
        change["spec"] = {"destination": {"name": "prod-eu", "namespace": "shop"}}
        plane.create(app(name, "OutOfSync", phase="Failed", **change))
    hub.run(pod)
    kubeconfig = ["--kubeconfig", plane.kubeconfig, "--state", f"configmap://hub/{NAME}-state"]
    sent = in_process("sent", *kubeconfig, "--sink", "oncall", "-o", "json").json()["entries"]
    assert [(one["subject"], one["shadow"]) for one in sent] == [
        ("Application/argocd/checkout", True)
    ]
    texts = [slack_text(one) for one in bot.take() if one["channel"] == "#team-shop"]
    alerts = [text for text in texts if not text.startswith("hub digest")]
    assert [("checkout" in text, "pr-12" in text) for text in alerts] == [(True, False)]
