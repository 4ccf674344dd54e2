"""Sinks that keep an alert open until it is resolved."""

import contextlib
import subprocess
import time
from datetime import datetime

import pytest
import urllib3

from tests.support.objects import app, failing, kustomization, stalled, suspended
from tests.support.receiver import Receiver, answer
from tests.support.tools import free_port, program, wait_until


@pytest.fixture
def alertmanager(world, serving):
    """A real one. `start` gives a fresh one that has forgotten everything."""
    notified, port, processes = serving(Receiver()), free_port(), []
    config = world.folder / "alertmanager.yaml"
    config.write_text(
        "route: {receiver: hook, group_by: [name], group_wait: 0s, group_interval: 1s,\n"
        "  routes: [{receiver: shop, matchers: ['team=shop']}]}\n"
        f"receivers: [{{name: hook, webhook_configs: [{{url: '{notified.origin}'}}]}},\n"
        f"  {{name: shop, webhook_configs: [{{url: '{notified.origin}/shop'}}]}}]\n"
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
    for step in (failing("x"), stalled("x")):
        world.put(step)
        world.run()
    assert [one["payload"]["severity"] for one in pager.take()] == ["error"]
    assert list(pager.open) == ["drift-reporter/prod-eu/Kustomization/flux/x"]
    world.call("state", "rename", "europe")
    world.config["cluster"] = "europe"
    world.put(kustomization("x"), stalled("y"))
    world.run()
    assert list(pager.open) == ["drift-reporter/europe/Kustomization/flux/y"]


def test_a_wrong_routing_key_loses_no_page(world, pager):
    world.run()
    world.put(stalled("x"))
    world.config["sinks"][0]["routing_key"] = "CANARY-wrong"
    assert "routing_key" in world.run(code=1).err
    world.config["sinks"][0]["routing_key"] = pager.ROUTING_KEY
    pager.script = [answer(200, "<html>Sign in")]
    assert "web page" in world.run(code=1).err
    world.run()
    assert pager.actions() == [("trigger", "x")]


@pytest.mark.usefixtures("no_backoff")
def test_pages_past_the_rate_limit_wait_for_the_next_run(world, pager):
    world.config["notify_after"] = {"Suspended": 0}
    world.run()
    world.put(*(suspended(f"k{n}") for n in range(130)))
    assert "sent 120 blocked, 10 still queued" in world.run(code=1).out
    pager.EVENTS_A_MINUTE *= 2
    world.run()
    assert len(pager.take()) == len(pager.open) == 130


def test_a_tracker_needs_a_cluster_name(world, pager):
    del world.config["cluster"]
    assert "--cluster-name" in world.run(code=2).err


def test_alertmanager_routes_on_a_templated_label_that_stays_as_it_was(world, alertmanager):
    world.config |= {"show_labels": ["team"], "show": ["destination"]}
    world.config["link"] = "https://graphs.example.com/?from={{ first_seen }}"
    templates = {"team": "{{ labels.team }}", "to": "{{ destination.namespace }}"}
    world.config["sinks"][0]["labels"] |= templates
    world.put(suspended("owned", metadata={"labels": {"team": "shop"}}), suspended("unowned"))
    assert "would not be used" not in world.call("check").out
    world.run()
    wait_until(lambda: len(alertmanager.requests) >= 2)
    assert {one.path: one.json()["commonLabels"].get("team") for one in alertmanager.requests} == {
        "/shop": "shop",
        "/": None,
    }
    world.put(failing("owned", metadata={"labels": {"team": "moved"}}))
    world.run()
    own = [
        {name: one["labels"][name] for name in templates.keys() & one["labels"]}
        for one in alertmanager.alerts()
    ]
    assert sorted(own, key=len) == [{}, {"team": "shop"}]
    world.put(kustomization("owned"))
    world.run()
    wait_until(lambda: [one["labels"]["name"] for one in alertmanager.alerts()] == ["unowned"])


def test_alertmanager_is_not_refreshed_during_a_silence(world, serving):
    receiver = world.sink(serving(Receiver()), "alertmanager")
    world.put(suspended("x"))
    world.run()
    world.call("silence", "x", "--for", "12m")
    for expected in (1, 1, 2):
        world.run()
        assert len(receiver.requests) == expected


def test_a_page_has_the_labels_the_destination_and_the_link(world, pager):
    world.config |= {
        "show_labels": "team",
        "show": "destination",
        "link": "https://a.example/{{ name }}",
    }
    world.run()
    to = {"destination": {"name": "prod-us", "namespace": "pay"}}
    world.put(app("x", "OutOfSync", phase="Failed", spec=to, metadata={"labels": {"team": "pay"}}))
    world.run()
    [page] = pager.take()
    details = page["payload"]["custom_details"]
    assert (details["labels"], details["destination"]["namespace"]) == ({"team": "pay"}, "pay")
    assert (page["payload"]["group"], page["links"][0]["href"]) == (
        "prod-us",
        "https://a.example/x",
    )


@pytest.mark.parametrize("kept_in", ["the config", "AWS"])
def test_under_a_new_routing_key_what_is_open_is_triggered_afresh(world, pager, request, kept_in):
    secrets = request.getfixturevalue("aws")("secretsmanager") if kept_in == "AWS" else None

    def use(key):
        pager.ROUTING_KEY, pager.open = key, {}
        world.config["sinks"][0]["routing_key"] = {"aws_secret": key[-1]} if secrets else key
        if secrets:
            secrets.create_secret(Name=key[-1], SecretString=key)

    use("CANARY".ljust(32, "a"))
    world.run()
    world.put(stalled("open"), stalled("mended"))
    world.run()
    use("CANARY".ljust(32, "b"))
    world.put(kustomization("mended"))
    # A key from AWS is read only when there is something to send.
    assert "another routing key" in world.run().err
    assert "routing key" not in world.run().err
    assert [key.rpartition("/")[2] for key in pager.open] == ["open"]
    world.put(kustomization("open"))
    world.run()
    assert pager.open == {}


def test_templated_labels_are_rendered_after_a_silent_start_too(world, serving):
    labels = {"object": "{{ name }}"}
    receiver = world.sink(serving(Receiver()), "alertmanager", first_run="silent", labels=labels)
    for step in (failing("x"), suspended("x")):
        world.put(step)
        world.run()
    assert [alerts[0]["labels"]["object"] for alerts in receiver.take()] == ["x"]
