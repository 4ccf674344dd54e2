"""Sinks that keep an alert open until it is resolved."""

import contextlib
import subprocess
import time
from datetime import datetime

import pytest
import urllib3

from tests.support.objects import failing, kustomization, suspended
from tests.support.receiver import Receiver, answer
from tests.support.tools import free_port, program, wait_until


@pytest.fixture
def alertmanager(world, serving):
    """A real one. `start` gives a fresh one that has forgotten everything."""
    notified, port, processes = serving(Receiver()), free_port(), []
    config = world.folder / "alertmanager.yaml"
    config.write_text(
        "route: {receiver: hook, group_by: [name], group_wait: 0s, group_interval: 1s}\n"
        f"receivers: [{{name: hook, webhook_configs: [{{url: '{notified.origin}'}}]}}]\n"
    )
    command = [program("prometheus-alertmanager", "alertmanager"), f"--config.file={config}"]
    command += [f"--web.listen-address=127.0.0.1:{port}", "--cluster.listen-address="]

    def alerts():
        with contextlib.suppress(urllib3.exceptions.HTTPError):
            return urllib3.request(
                "GET", f"http://127.0.0.1:{port}/api/v2/alerts", retries=False
            ).json()

    def stop():
        for process in processes:
            process.kill()
            process.wait()

    def start():
        stop()
        storage = f"--storage.path={world.folder / str(len(processes))}"
        processes.append(subprocess.Popen([*command, storage], stderr=subprocess.DEVNULL))
        wait_until(lambda: alerts() == [])

    notified.alerts, notified.start = alerts, start
    sink = {
        "type": "alertmanager",
        "url": f"http://127.0.0.1:{port}",
        "labels": {"severity": "page"},
    }
    world.config["sinks"] = [sink]
    try:
        start()
        yield notified
    finally:
        stop()


def test_alertmanager_fires_until_the_end(world, alertmanager):
    world.put(failing("x"))
    world.run()
    [alert] = alertmanager.alerts()
    assert alert["labels"] == {
        "alertname": "GitOpsDrift",
        "cluster": "prod-eu",
        "kind": "Kustomization",
        "namespace": "flux",
        "name": "x",
        "severity": "page",
    }
    assert 1100 < datetime.fromisoformat(alert["endsAt"]).timestamp() - time.time() <= 1200

    world.put(suspended("x"))
    world.run()
    assert [one["annotations"]["reason"] for one in alertmanager.alerts()] == ["Suspended"]
    world.run(after=3600)
    [alert] = alertmanager.alerts()
    assert datetime.fromisoformat(alert["endsAt"]).timestamp() - time.time() > 3 * 3600

    alertmanager.start()
    alertmanager.take()
    world.put(kustomization("x", spec={"suspend": "unreadable"}))
    world.run()
    assert len(alertmanager.alerts()) == 1
    wait_until(lambda: alertmanager.accepted)

    world.put(kustomization("x"))
    world.run()
    assert alertmanager.alerts() == []
    wait_until(lambda: len(alertmanager.accepted) == 2)
    assert [one["status"] for one in alertmanager.take()] == ["firing", "resolved"]
    assert "nothing new to send" in world.run().out


def test_pagerduty_triggers_and_resolves_on_one_key_even_after_a_rename(world, pager):
    world.run()
    for step in (failing("x"), suspended("x")):
        world.put(step)
        world.run()
    assert [one["payload"]["severity"] for one in pager.take()] == ["warning", "error"]
    assert list(pager.open) == ["drift-reporter/prod-eu/Kustomization/flux/x"]
    world.call("state", "rename", "europe")
    world.config["cluster"] = "europe"
    world.put(kustomization("x"), suspended("y"))
    world.run()
    assert list(pager.open) == ["drift-reporter/europe/Kustomization/flux/y"]


def test_a_wrong_routing_key_loses_no_page(world, pager):
    world.run()
    world.put(suspended("x"))
    world.config["sinks"][0]["routing_key"] = "CANARY-wrong"
    assert "routing_key" in world.run(code=1).err
    world.config["sinks"][0]["routing_key"] = pager.ROUTING_KEY
    pager.script = [answer(200, "<html>Sign in")]
    assert "web page" in world.run(code=1).err
    world.run()
    assert pager.actions() == [("trigger", "x")]


@pytest.mark.usefixtures("no_backoff")
def test_pages_past_the_rate_limit_wait_for_the_next_run(world, pager):
    world.run()
    world.put(*(suspended(f"k{n}") for n in range(130)))
    assert "sent 120 blocked, 10 still queued" in world.run(code=1).out
    pager.EVENTS_A_MINUTE *= 2
    world.run()
    assert len(pager.take()) == len(pager.open) == 130


def test_a_tracker_needs_a_cluster_name(world, pager):
    del world.config["cluster"]
    assert "--cluster-name" in world.run(code=2).err
