import contextlib
import os

import pytest

from tests.support.control_plane import ControlPlane
from tests.support.receiver import PagerDuty, Receiver, SlackWebhook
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
def pager(world, serving):
    return world.sink(serving(PagerDuty()), "pagerduty", routing_key=PagerDuty.ROUTING_KEY)


@pytest.fixture
def no_backoff(monkeypatch):
    """Retries come at once, but still wait for a Retry-After."""
    monkeypatch.setattr("reporter.retry._BACKOFF", lambda state: 0)


def pytest_terminal_summary(terminalreporter):
    reasons = [str(report.longrepr) for report in terminalreporter.stats.get("skipped", [])]
    if skipped := sum("MISSING TOOL" in reason for reason in reasons):
        terminalreporter.section(f"{skipped} TESTS AGAINST REAL SERVERS DID NOT RUN", red=True)
        terminalreporter.line("See docs/development.md for the programs that they need.")
