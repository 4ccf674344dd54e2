import contextlib
import gc
import os

import pytest
import urllib3

from reporter.cli import ALLOCATIONS_BETWEEN_COLLECTIONS
from tests.support.api_proxy import ApiProxy
from tests.support.control_plane import ControlPlane
from tests.support.receiver import PagerDuty, Receiver, SlackApi, SlackWebhook
from tests.support.reporter_account import STATE_URL, ReporterAccount
from tests.support.world import World

TEST_SETTINGS = {"DRIFT_REPORTER_TEST_DATA", "DRIFT_REPORTER_REQUIRE_TOOLS"}
PREFIXES = ("DRIFT_REPORTER_", "KUBEAGENT_", "KUBERNETES_", "SLACK_", "AWS_")


@pytest.fixture(autouse=True)
def _isolated_environment(monkeypatch, tmp_path):
    """Keep the developer's own cluster, sinks and cloud account out of reach."""
    for name in os.environ.keys() - TEST_SETTINGS:
        if name.startswith(PREFIXES) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("KUBECONFIG", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "xdg"))


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("control-plane")) as plane:
        plane.install_crds()
        yield plane


@pytest.fixture
def cluster(control_plane):
    """The shared control plane. What `create` made is deleted afterwards."""
    yield control_plane
    control_plane.delete_created()


@pytest.fixture
def serving():
    """Enters a receiver, and closes it after the test."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


@pytest.fixture
def hook(world, serving):
    events = ["stale", "blocked", "resolved"]
    return world.sink(serving(Receiver()), name="hook", events=events)


@pytest.fixture
def slack(world, serving):
    return world.sink(serving(SlackWebhook()), "slack")


@pytest.fixture
def bot(world, serving):
    api = serving(SlackApi())
    sink = {"type": "slack", "api_url": api.url, "token": api.TOKEN, "channel": "#alerts"}
    world.config["sinks"].append(sink)
    return api


@pytest.fixture
def pager(world, serving):
    return world.sink(serving(PagerDuty()), "pagerduty", routing_key=PagerDuty.ROUTING_KEY)


@pytest.fixture(scope="session")
def account(control_plane):
    return ReporterAccount(control_plane)


@pytest.fixture
def live(world, cluster, account):
    """The world on the real API server, as the reporter's account, with its ConfigMap."""
    account.empty_state()
    account.grant("gitops")
    account.revoke("deep")
    account.revoke("sources")
    world.config["state"] = STATE_URL
    world.source_flags = ["--kubeconfig", account.kubeconfig]
    return world


@pytest.fixture
def proxy(live, cluster, account, serving):
    proxy = serving(ApiProxy(cluster))
    kubeconfig = cluster.write_kubeconfig("proxied", account.token, server=proxy.origin)
    live.source_flags = ["--kubeconfig", kubeconfig]
    return proxy


@pytest.fixture(scope="session")
def moto_url():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def aws(moto_url, monkeypatch):
    """Makes boto3 clients. They and the product talk to an empty moto, with dummy credentials."""
    import boto3

    urllib3.request("POST", f"{moto_url}/moto-api/reset")
    for name, value in {
        "AWS_ENDPOINT_URL": moto_url,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "CANARY-aws",
        "AWS_DEFAULT_REGION": "us-east-1",
    }.items():
        monkeypatch.setenv(name, value)
    return boto3.Session().client


@pytest.fixture
def no_backoff(monkeypatch):
    """Retries come at once, but still wait for a Retry-After."""
    monkeypatch.setattr("reporter.transport.retry._BACKOFF", lambda state: 0)


def pytest_collection_finish():
    """Commands that run in this process collect garbage as seldom as in their own."""
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.freeze()


def pytest_terminal_summary(terminalreporter):
    reasons = [str(report.longrepr) for report in terminalreporter.stats.get("skipped", [])]
    if skipped := sum("MISSING TOOL" in reason for reason in reasons):
        terminalreporter.section(f"{skipped} TESTS AGAINST REAL SERVERS DID NOT RUN", red=True)
        terminalreporter.line("See docs/development.md for the programs that they need.")
