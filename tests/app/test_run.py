import base64
import gzip
import json
import subprocess
import sys

import pytest
import yaml

from reporter.rules.times import DAY
from tests.support.api_proxy import ApiProxy
from tests.support.command import as_process, in_process
from tests.support.control_plane import ControlPlane, crd
from tests.support.objects import (
    NOW,
    app,
    blocked_app,
    failing,
    kustomization,
    release,
    source,
    suspended,
)
from tests.support.reporter_account import CONFIGMAPS, STATE_PATH
from tests.support.tools import ROOT, free_port, wait_until


def test_only_new_transitions_are_posted(live, cluster, slack, serving, hook):
    live.config["sinks"][1].pop("events")

    def run():
        live.run("--log-level", "debug", runner=as_process)
        return sorted(hook.news()), slack.texts()

    def suspend(value):
        cluster.patch("Kustomization", "flux", "web", {"spec": {"suspend": value}})

    cluster.create(app("fine"), app("deploying", "OutOfSync"), blocked_app("billing"))
    cluster.create(failing("base"), kustomization("web"), release("cache"))
    events, [message] = run()
    assert events == [("blocked", "billing"), ("stale", "base")]
    assert message.startswith(
        "prod-eu: flux/base failed to build; and 1 more alert (already there)"
    )
    assert "`argocd app get argocd/billing --show-operation`" in message
    assert "`flux get kustomizations base -n flux`" in message
    assert run() == ([], [])

    # The second brief pause is its routine, of which only machines hear at once.
    for messages in (1, 0):
        suspend(True)
        events, texts = run()
        assert (events, [text.count("✗") for text in texts]) == (
            [("blocked", "web")],
            [1] * messages,
        )
        suspend(False)
        assert run() == ([], [])

    cluster.create(*(blocked_app(f"app-{n}") for n in range(25)))
    events, [message] = run()
    assert (len(events), message.count("✗")) == (25, 21)
    assert "+4 more" in message
    stored = base64.b64decode(cluster.call("GET", STATE_PATH)["binaryData"]["state"])
    sent = [request.body for request in hook.requests + slack.requests]
    assert b"CANARY" not in b"".join([gzip.decompress(stored), *sent])


def test_the_account_can_do_no_more_than_that(live, cluster, account):
    for method, path in [
        ("GET", cluster.path_of("Application", "argocd", "x")),
        ("GET", CONFIGMAPS),
        ("POST", CONFIGMAPS),
        ("GET", cluster.path_of("GitRepository", "flux")),
    ]:
        assert cluster.request(method, path, {}, token=account.token).status == 403


def test_a_quiet_run_is_discovery_a_list_for_each_kind_one_read_and_one_write(
    live, cluster, proxy, hook
):
    cluster.create(blocked_app("billing"))
    live.run()
    proxy.requests.clear()
    live.run()
    asked = sorted((one.method, one.path.split("?")[0].split("/")[-1]) for one in proxy.requests)
    lists = """applications applicationsets kustomizations helmreleases gitrepositories
        ocirepositories buckets helmrepositories helmcharts externalartifacts"""
    reads = [("GET", name) for name in ["apis", "drift-reporter-state", *lists.split()]]
    assert asked == [*sorted(reads), ("PUT", "drift-reporter-state")]


def test_the_field_cases_hold_on_the_real_server(live, cluster, account):
    # These lack fields or versions that the CRDs require, or rest on what the server sets itself.
    unfit = {"appset-errors", "argo-synced-but-failed", "helm-green-but-behind", "never-picked-up"}
    unfit |= {"flux-controller-stopped", "flux-external-artifact", "flux-long-interval"}
    unfit |= {"flux-oci-digest", "flux-timeouts", "argo-api-one-app", "flux-old-revision"}
    unfit |= {"helm-status-generation-holds-dependant", "helm-chart-ahead-of-index"}
    unfit |= {"helm-v2beta1-exhausted", "flux-status-generation", "helm-outdated-dependency-wait"}
    unfit |= {"flux-request-ignored", "appset-rollout-stuck", "helm-ignored-test"}
    unfit |= {"flux-image-policy-stuck", "appset-healthy", "argo-deleting-without-project"}
    unfit |= {"flux-parent-waits-on-release", "flux-source-controller-restart"}
    unfit |= {"helm-index-points-to-oci", "flux-short-dependency-wave"}
    cases = [one for one in ROOT.glob("tests/data/field-cases/*.yaml") if one.stem not in unfit]
    for path in cases:
        cluster.create(*yaml.safe_load_all(path.read_text()))
    account.grant("deep")
    for flags in ([], ["--deep"]):
        from_files = live.scan(*flags, *(f"--from-file={path}" for path in cases))
        from_server = live.scan(*flags)
        assert len(from_server) > 15
        assert from_server == from_files


def test_one_failing_source_under_200_kustomizations_is_one_slack_entry(
    live, cluster, account, slack, hook
):
    account.grant("deep")
    cluster.create(source(failing_since=NOW - DAY), *(kustomization(f"k{n}") for n in range(200)))
    live.run("--deep", runner=as_process)
    [message] = slack.texts()
    assert message.count("✗") == 1
    assert "GitRepository *flux/repo*" in message
    assert "200 waiting on it" in message
    assert len(hook.take()) == 201


def test_a_forbidden_kind_is_no_error_until_it_was_readable(live, cluster, account, hook):
    cluster.create(blocked_app("billing"))
    account.revoke("gitops")
    assert "Application     forbidden, see deploy/rbac-gitops.yaml" in live.call("scan").out
    live.run()
    account.grant("gitops")
    live.run()
    assert [event["data"]["existing"] for event in hook.take()] == [True]
    account.revoke("gitops")
    for _ in range(2):
        assert "an earlier run could read it" in live.run(code=1, after=2 * DAY).err
    assert hook.news() == []


def test_namespaces_and_selectors_go_to_the_server(live, cluster):
    cluster.create(
        blocked_app("a", metadata={"labels": {"team": "x"}}), blocked_app("b"), failing("c")
    )
    assert set(live.scan("-l", "team=x")) == {"a"}
    assert set(live.scan("-n", "flux", "-n", "absent")) == {"c"}


def test_discovery_on_a_bare_cluster_and_with_older_versions(tmp_path, serving):
    plane = serving(ControlPlane(tmp_path))
    proxy = serving(ApiProxy(plane))
    kubeconfig = plane.write_kubeconfig("proxied", plane.admin_token, server=proxy.origin)
    # Argo's group is there, as with Rollouts, but no Application.
    plane.install_crds(["AppProject"])
    result = in_process("scan", "--kubeconfig", kubeconfig)
    assert (result.code, result.out, result.err.count("\n")) == (0, "", 1)
    assert [request.path for request in proxy.requests] == ["/apis"]

    older = yaml.safe_load(crd("HelmRelease"))
    older["spec"]["versions"] = [
        older["spec"]["versions"][0] | {"name": "v2beta1", "storage": True}
    ]
    plane.kubectl("create", "-f-", stdin=json.dumps(older))

    def versions():
        kinds = in_process("scan", "--kubeconfig", kubeconfig, "-o", "json").json()["kinds"]
        return [(kind["apiVersion"], kind["status"]) for kind in kinds]

    wait_until(lambda: versions() == [("helm.toolkit.fluxcd.io/v2beta1", "ok")])
    proxy.on_request = lambda request: request.headers.update(accept="application/json")
    assert versions() == [("helm.toolkit.fluxcd.io/v2beta1", "ok")]
    assert "/apis/argoproj.io/v1alpha1" in [request.path for request in proxy.requests]


def plugin(program):
    api_version = "client.authentication.k8s.io/v1"
    return {"exec": {"apiVersion": api_version, "command": sys.executable, "args": ["-c", program]}}


@pytest.mark.parametrize("command", ["scan", "run"])
@pytest.mark.usefixtures("no_backoff")
def test_no_way_in_is_one_clear_line(cluster, account, command):
    failing_plugin = plugin("import sys; sys.exit('CANARY-plugin')")
    nowhere = f"https://127.0.0.1:{free_port()}"
    for flags, words in [
        ([], "no cluster is configured"),
        (["--kubeconfig", account.kubeconfig, "--context", "typo"], "context 'typo' is not in"),
        (
            ["--kubeconfig", cluster.write_kubeconfig("expired", "CANARY-token")],
            "expired or invalid",
        ),
        (["--kubeconfig", cluster.write_kubeconfig("down", "x", server=nowhere)], "cannot connect"),
        (["--kubeconfig", cluster.write_kubeconfig("exec", "", user=failing_plugin)], "plugin"),
    ]:
        result = in_process(command, *flags)
        assert (result.code, result.err.count("\n")) == (1, 1), result
        assert words in result.err
        assert "CANARY" not in result.err


def test_a_credential_plugin_works_and_one_that_hangs_is_given_up(live, cluster, account):
    reply = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"}
    reply["status"] = {"token": account.token}
    cluster.create(blocked_app("billing"))
    working = plugin(f"print({json.dumps(reply)!r})")
    live.source_flags = ["--kubeconfig", cluster.write_kubeconfig("exec", "", user=working)]
    assert set(live.scan()) == {"billing"}
    cluster.write_kubeconfig("exec", "", user=plugin("import time; time.sleep(5)"))
    assert "credential plugin" in live.call("scan", "--deadline", "1s", code=1).err


def test_the_api_honours_no_proxy_while_sinks_use_the_proxy(live, cluster, hook, monkeypatch):
    cluster.create(blocked_app("billing"))
    # The receiver plays the proxy, so the sink's host name is never looked up.
    live.config["sinks"][0]["url"] = "http://hooks.invalid/alerts"
    for name in ("HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, hook.origin)
    monkeypatch.setenv("NO_PROXY", "localhost,127.0.0.0/8")
    live.run()
    assert [request.path for request in hook.requests] == ["http://hooks.invalid/alerts"]


def test_a_quiet_run_loads_no_library_that_only_sending_needs(world, slack):
    world.put(suspended("x"))
    world.run()
    command = [sys.executable, "-v", "-m", "reporter", *map(str, world.arguments("run"))]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    libraries = ["msgspec", "jinja2", "slack_sdk", "prometheus_client"]
    assert [name for name in libraries if f"import '{name}'" in imports] == ["msgspec"]
