"""Metrics from single runs, on a real Pushgateway and in a file."""

import json
import subprocess
from contextlib import suppress
from types import SimpleNamespace

import pytest
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from reporter.aws_lambda import handler
from reporter.rules.times import HOUR
from tests.support.objects import app, blocked_app, kustomization, suspended
from tests.support.receiver import Receiver, answer
from tests.support.tools import free_port, program, wait_until


@pytest.fixture
def gateway():
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--web.listen-address={address}", "--persistence.file="]
    process = subprocess.Popen(
        [program("prometheus-pushgateway", "pushgateway"), *flags], stderr=subprocess.DEVNULL
    )

    def is_ready():
        with suppress(urllib3.exceptions.HTTPError):
            return urllib3.request("GET", f"http://{address}/-/ready", retries=False).status == 200

    try:
        wait_until(is_ready)
        yield f"http://{address}"
    finally:
        process.kill()
        process.wait()


@pytest.fixture(params=["pushgateway", "textfile"])
def published(request, world):
    """Gives the text that Prometheus would scrape."""
    if request.param == "textfile":
        world.config["metrics"] = {"textfile": "drift.prom"}
        return (world.folder / "drift.prom").read_text
    url = request.getfixturevalue("gateway")
    world.config["metrics"] = {"pushgateway": url}
    return lambda: urllib3.request("GET", f"{url}/metrics").data.decode()


def series(text, name):
    samples = (one for family in text_string_to_metric_families(text) for one in family.samples)
    added = ("job", "instance", "group")
    return [
        (
            {label: value for label, value in one.labels.items() if value and label not in added},
            one.value,
        )
        for one in samples
        if one.name == f"drift_reporter_{name}"
    ]


def value(text, name):
    [(_, found)] = series(text, name)
    return found


def test_a_stuck_object_has_a_series_until_it_recovers(world, published):
    world.config |= {"cluster": "prod eu/1", "show": ["destination"], "show_labels": ["a.io/team"]}
    labels = {"labels": {"a.io/team": "pay", "other": "CANARY"}}
    place = {"destination": {"name": "edge", "namespace": "shop"}}
    world.put(app("fine"), blocked_app("billing", metadata=labels, spec=place))
    world.run()
    world.run(after=HOUR)
    expected = {"cluster": "prod eu/1", "kind": "Application", "namespace": "argocd"}
    expected |= {"name": "billing", "state": "blocked", "reason": "AutoSyncOff"}
    expected |= {"destination": "edge", "destination_namespace": "shop", "label_a_io_team": "pay"}
    assert series(published(), "stuck_seconds") == [(expected, HOUR)]
    assert "CANARY" not in published()
    ours = "".join(line for line in published().splitlines(True) if "drift_reporter_" in line)
    subprocess.run([program("promtool"), "check", "metrics"], input=ours.encode(), check=True)
    world.put(app("billing"))
    world.run()
    assert series(published(), "stuck_seconds") == []


def test_a_failed_run_keeps_the_last_success(world, hook, published):
    world.put(suspended("first"))
    world.run()
    success = value(published(), "last_success_timestamp_seconds")
    assert value(published(), "last_run_failed") == 0

    hook.always = answer(404)
    world.put(kustomization("first"))
    world.run(code=1)
    assert series(published(), "stuck_seconds") == []
    assert series(published(), "sink_failing") == [({"cluster": "prod-eu", "sink": "hook"}, 1)]
    counts = series(published(), "objects")

    world.config["state"] = f"file://{world.folder}"
    world.run(code=1)
    assert series(published(), "objects") == counts != []
    assert value(published(), "last_run_failed") == 1
    assert value(published(), "last_success_timestamp_seconds") == success
    assert value(published(), "last_run_timestamp_seconds") > success


def test_the_cap_keeps_the_longest_stuck_and_counts_the_rest(world):
    world.config["metrics"] = {"textfile": "drift.prom"}
    world.put(suspended("z-oldest"))
    world.run()
    world.put(*(suspended(f"k{n}") for n in range(1004)))
    world.run()
    text = (world.folder / "drift.prom").read_text()
    names = [labels["name"] for labels, _ in series(text, "stuck_seconds")]
    assert (len(names), names[0], value(text, "stuck_series_omitted")) == (1000, "z-oldest", 5)


def test_a_failed_list_gives_no_zeros_and_no_recovery(live, cluster, proxy, no_backoff):
    live.config["metrics"] = {"textfile": "drift.prom"}
    cluster.create(suspended("dns"))
    live.run()
    proxy.fail(lambda request: "kustomizations" in request.path, answer(500))
    live.run(code=1)
    text = (live.folder / "drift.prom").read_text()
    assert ({"cluster": "prod-eu", "kind": "Kustomization"}, 0) in series(text, "kind_readable")
    assert "Kustomization" not in {labels["kind"] for labels, _ in series(text, "objects")}
    assert value(text, "stuck_seconds") == 300


def test_a_failure_to_publish_holds_up_nothing(world, hook, serving, no_backoff):
    broken = serving(Receiver())
    broken.always = answer(503)
    world.config["metrics"] = {"pushgateway": f"{broken.url}/CANARY", "textfile": "absent/a.prom"}
    world.put(suspended("dns"))
    error = world.run(code=1).err
    assert hook.news() == [("blocked", "dns")]
    assert "metrics.pushgateway: " in error
    assert "metrics.textfile: cannot write" in error
    world.config["metrics"] = {"pushgateway": {"env": "UNSET_GATEWAY"}}
    world.put(suspended("web"))
    assert "metrics.pushgateway: the variable UNSET_GATEWAY" in world.run(code=2).err
    assert hook.news() == [("blocked", "web")]


def test_a_lambda_function_publishes_too(live, cluster, account, gateway, monkeypatch):
    config = live.config | {
        "kubeconfig": str(account.kubeconfig),
        "metrics": {"pushgateway": gateway},
    }
    monkeypatch.setenv("DRIFT_REPORTER_CONFIG_YAML", json.dumps(config))
    cluster.create(suspended("dns"))
    handler({}, SimpleNamespace(get_remaining_time_in_millis=lambda: 60_000))
    text = urllib3.request("GET", f"{gateway}/metrics").data.decode()
    assert [labels["name"] for labels, _ in series(text, "stuck_seconds")] == ["dns"]


def test_a_dry_run_publishes_nothing(world):
    world.config["metrics"] = {"textfile": "drift.prom"}
    world.run("--dry-run")
    assert not (world.folder / "drift.prom").exists()
