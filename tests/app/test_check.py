from tests.support.objects import app, blocked_app
from tests.support.receiver import answer
from tests.support.reporter_account import STATE_PATH
from tests.support.tools import ROOT, wait_until


def test_a_good_set_up_passes_and_nothing_is_changed(live, cluster, slack, pager):
    cluster.create(app("fine"), blocked_app("billing", namespace="shop"))
    live.config["sinks"][1]["match"] = {"namespaces": ["typo"]}
    before = cluster.call("GET", STATE_PATH)
    lines = live.call("check").out.splitlines()
    for line in (
        "✓ list applications.argoproj.io: 2 objects in argoproj.io/v1alpha1",
        "✓ state: can be written",
        "✓ sink slack (slack): matches 2 objects, 1 stale or blocked",
        "! sink pagerduty (pagerduty): matches 0 objects, 0 stale or blocked",
        "✓ digest: next at 2026-06-02T09:00:00Z, to slack",
    ):
        assert line in lines
    assert (slack.requests, pager.requests) == ([], [])
    live.call("check", "--send-test")
    assert "a test from drift-reporter check" in slack.texts()[0]
    assert pager.actions() == [("trigger", "test-alert"), ("resolve", "test-alert")]
    assert cluster.call("GET", STATE_PATH) == before


def test_every_failure_is_listed_with_its_fix(live, cluster, account, slack, hook):
    slack.always = answer(404, "no_service")
    change = '[{"op": "replace", "path": "/rules/0/verbs", "value": ["get"]}]'
    cluster.kubectl(
        "patch", "role", "drift-reporter-state", "-ndrift-reporter", "--type=json", "-p", change
    )

    def may_update():
        return cluster.request("PUT", STATE_PATH, {}, token=account.token).status != 403

    try:
        wait_until(lambda: not may_update())
        report = live.call("check", "--deep", "--send-test", code=1).out
    finally:
        cluster.kubectl("apply", "-f", ROOT / "deploy/rbac-state.yaml")
        wait_until(may_update)
    assert "GitRepository is forbidden in all namespaces; apply deploy/rbac-sources.yaml" in report
    assert "✗ state: cannot be written: forbidden; grant update" in report
    assert "✗ sink slack (slack): the test alert failed: Slack answered no_service" in report
    assert "✓ sink hook (webhook): took a test alert" in report


def test_without_a_cluster_the_rest_is_still_checked(world, hook):
    world.source_flags = []
    report = world.call("check", code=1).out
    assert "✗ cluster: no cluster is configured" in report
    assert "✓ sink hook (webhook): configured" in report


def test_what_is_set_but_has_no_effect_is_noted(world, slack, monkeypatch):
    world.config["sinks"][0] |= {"mention": "@oncall", "events": ["stale"]}
    for name in ("SLACK_WEBHOOK_URL", "DRIFT_REPORTER_DRIFTAGE"):
        monkeypatch.setenv(name, "CANARY")
    result = world.call("check")
    assert "! config: the variable SLACK_WEBHOOK_URL has no effect" in result.out
    assert "! config: the variable DRIFT_REPORTER_DRIFTAGE has no effect" in result.out
    assert "! digest: no sink takes it" in result.out
    assert "pings nobody" in result.err


def test_where_metrics_go_is_checked(world):
    world.put(app("fine"))
    world.config["metrics"] = {"textfile": "drift.prom"}
    assert "metrics: configured" in world.call("check").out
    for key, value in [("textfile", "absent/drift.prom"), ("pushgateway", "CANARY")]:
        world.config["metrics"] = {key: value}
        assert f"metrics.{key}: " in world.call("check", code=2).out
