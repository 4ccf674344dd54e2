import json

import pytest
import yaml
from msgspec.structs import replace

from reporter.rules.times import DAY, HOUR, format_time
from reporter.state import codec
from tests.support.command import in_process
from tests.support.objects import NOW, app, blocked_app, failing, kustomization, picking, suspended
from tests.support.receiver import SlackWebhook, answer
from tests.support.reporter_account import STATE_PATH
from tests.support.world import World

ESTATES = {
    "calm": [app("fine")],
    "eu": [suspended("dns"), failing("base"), blocked_app("ledger", namespace="pay")],
    "us": [suspended("dns")],
    "dead": [app("fine")],
}


def report(folder, url_of):
    for name, estate in ESTATES.items():
        world = World(folder)
        world.config |= {"cluster": name, "state": url_of(name)}
        world.now -= 3 * HOUR * (name == "dead")
        world.put(*estate)
        world.run()


def fleet(*flags, code=0):
    result = in_process("fleet", "--now", format_time(NOW + 60), *flags)
    assert result.code == code, result
    assert "CANARY" not in result.out + result.err
    return result


@pytest.fixture
def states(tmp_path):
    folder = tmp_path / "states"
    report(tmp_path, lambda name: f"file://{folder}/{name}")
    (folder / "broken").write_text("CANARY")
    return folder


EXPECTED = """\
Fleet digest: 6 clusters, 3 not reporting, 2 with objects stuck

Clusters, worst first
! absent: has never reported
! broken: state unreadable: it is empty, truncated or not a drift-reporter state
! dead: not reporting for 3h; 1 synced
✗ eu: 1 stale, 2 blocked
✗ us: 1 blocked
✓ 1 with nothing stuck

Stuck objects, pauses last
✗ Kustomization flux/base, stale (BuildFailed), open 1m, in eu
✗ Kustomization flux/dns, blocked (Suspended), open 1m, in 2 clusters: eu, us
✗ Application pay/ledger, blocked (AutoSyncOff), open 1m, in eu
"""
EXPECT = ["--expect", "absent", "--expect", "eu", "--expect", "broken"]


def test_a_directory_is_read_and_left_as_it_is(states):
    before = {path: path.read_bytes() for path in states.iterdir()}
    assert fleet("--state", states, *EXPECT).out.strip() == EXPECTED.strip()
    assert {path: path.read_bytes() for path in states.iterdir()} == before
    objects = fleet("--state", states, "-o", "json").json()["objects"]
    assert objects[1]["clusters"] == ["eu", "us"]


def test_an_s3_prefix(tmp_path, aws):
    s3 = aws("s3")
    s3.create_bucket(Bucket="drift")
    report(tmp_path, lambda name: f"s3://drift/prod/{name}")
    for key in ("prod/broken", "prod/eu.unreadable", "production/other"):
        s3.put_object(Bucket="drift", Key=key, Body=b"CANARY")
    assert fleet("--state", "s3://drift/prod/", "-o", "text", *EXPECT).out == EXPECTED
    assert len(fleet("--state", "s3://drift/prod", "-o", "json").json()["clusters"]) == 5


def test_several_contexts(live, cluster, account, tmp_path):
    cluster.create(suspended("dns"))
    live.run()
    config = yaml.safe_load(account.kubeconfig.read_text())
    config["users"].append({"name": "expired", "user": {"token": "CANARY"}})
    config["contexts"].append({"name": "other", "context": {"cluster": "test", "user": "expired"}})
    (tmp_path / "both").write_text(json.dumps(config))
    flags = ["--kubeconfig", tmp_path / "both", "--context", "test", "--context", "other"]
    clusters = fleet(*flags, "-o", "json").json()["clusters"]
    assert [(one["name"], one["standing"], one["stuck"]) for one in clusters] == [
        ("other", "unreadable", 0),
        ("prod-eu", "reporting", 1),
    ]


def test_a_context_finds_a_release_of_any_name(world, cluster, account):
    cluster.ensure_namespace("sentry")
    collection = "/api/v1/namespaces/sentry/configmaps"
    labels = {"app.kubernetes.io/name": "drift-reporter"}
    cluster.request("DELETE", STATE_PATH)
    cluster.call("POST", collection, {"metadata": {"name": "sentry-state", "labels": labels}})
    try:
        world.config["state"] = "configmap://sentry/sentry-state"
        world.source_flags = ["--kubeconfig", cluster.kubeconfig]
        cluster.create(suspended("dns"))
        world.run()
        [found] = fleet(*world.source_flags, "--context", "test", "-o", "json").json()["clusters"]
    finally:
        cluster.request("DELETE", f"{collection}/sentry-state")
    assert (found["name"], found["stuck"]) == ("prod-eu", 1)


def test_a_cluster_that_stops_reporting_is_no_recovery(tmp_path):
    days = {"dies": [36], "lives": [5, 5, 6, 6], "skips": [2, None, 1, 1]}
    for name, counts in days.items():
        world = World(tmp_path)
        world.config |= {"cluster": name, "state": f"file://{tmp_path}/states/{name}"}
        for day, count in enumerate(counts):
            world.now, world.objects = NOW + (day - 3) * DAY, {}
            if count:
                world.put(*(suspended(f"k{n}") for n in range(count)), kustomization(f"k{count}"))
                world.call("run")
    view = fleet("--state", tmp_path / "states", "-o", "json").json()
    trend = [(day["count"], day["carried"]) for day in view["trend"][-5:]]
    assert trend == [(None, 0), (43, 0), (43, 38), (43, 36), (43, 36)]
    assert (view["clusters"][0]["standing"], view["objects"][0]["lastSeenIn"]) == (
        "quiet",
        ["dies"],
    )


def test_a_cluster_that_saw_nothing_is_not_well(world):
    world.run()
    text = fleet("--state", world.state, "-o", "text").out
    assert text.startswith("Fleet digest: 1 cluster, 1 with no objects")
    assert "! prod-eu: its last scan found no objects" in text


def test_each_sink_gets_one_digest_of_its_own_objects(states, serving):
    everyone, payments = serving(SlackWebhook()), serving(SlackWebhook())
    sinks = [
        {"type": "slack", "url": everyone.url},
        {"type": "slack", "name": "pay", "url": payments.url, "match": {"namespaces": "pay"}},
    ]
    config = states.parent / "fleet.yaml"
    config.write_text(
        json.dumps({"state": str(states), "expected_clusters": ["absent"], "sinks": sinks})
    )
    fleet("--config", config, "--dry-run")
    fleet("--config", config)
    [whole], [own] = everyone.texts(), payments.texts()
    assert ("flux/dns" in whole, "flux/dns" in own, "pay/ledger" in own) == (True, False, True)
    assert "*absent*: has never reported" in own
    payments.always = answer(404, "no_service")
    assert "sink 'pay'" in fleet("--config", config, code=1).err


def test_a_thousand_clusters_fit_one_slack_message(states, serving, monkeypatch):
    slack, stored = serving(SlackWebhook()), codec.decode((states / "eu").read_bytes())
    for n in range(1000):
        (states / f"copy-{n}").write_bytes(codec.encode(replace(stored, cluster=f"c{n}"), 10**6))
    monkeypatch.setenv("SLACK_WEBHOOK_URL", slack.url)
    fleet("--state", states)
    [message] = slack.texts()
    assert message.startswith("Fleet digest: 1005 clusters")
    assert "… +954 more" in message


def test_nowhere_to_look_is_explained(tmp_path):
    assert "--state" in fleet(code=2).err
    assert "does not exist" in fleet("--state", tmp_path / "absent", code=2).err
    assert "no state" in fleet("--state", tmp_path, code=1).err


def test_a_team_that_matches_on_labels_gets_what_the_cluster_routed_to_it(world, slack):
    world.config["sinks"][0] |= {"name": "pay", "match": {"labels": {"team": "pay"}}}
    world.put(suspended("ours", metadata={"labels": {"team": "pay"}}), suspended("theirs"))
    world.run()
    text = fleet("--config", world.arguments("run")[2], "--dry-run").out
    assert ("flux/ours" in text, "flux/theirs" in text) == (True, False)
    world.config["sinks"][0]["name"] = "other"
    assert "cannot tell" in fleet("--config", world.arguments("run")[2], "--dry-run").out


def test_digests_on_request_take_in_a_sinks_channels(world, bot):
    world.config["sinks"][0] |= {"channels": ["team-*"], "match": {"namespaces": "flux"}}
    picked = picking("team-pay")
    world.put(suspended("ledger", metadata=picked))
    world.run()
    assert "flux/ledger" in world.call("digest", "--dry-run").out.partition("#team-pay ---")[2]
    assert "flux/ledger" in fleet("--config", world.arguments("run")[2], "--dry-run").out
