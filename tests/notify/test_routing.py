import pytest

from reporter.rules.times import HOUR, MINUTE, format_time
from tests.support.objects import NOW, app, blocked_app, failing, kustomization, stalled, suspended
from tests.support.receiver import Receiver, answer

PAYMENTS = {"labels": {"team": "payments", "app.example/tier": "1", "secret": "CANARY"}}
ESTATE = [
    blocked_app("ledger", namespace="pay-eu", metadata=PAYMENTS, spec={"project": "money"}),
    app("refunds", namespace="pay-us", metadata=PAYMENTS),
    suspended("dns", namespace="edge"),
    failing("web", namespace="edge"),
]


@pytest.mark.parametrize(
    ("route", "names"),
    [
        ({"match": {"namespaces": ["pay-*"]}}, ["ledger"]),
        ({"match": {"names": ["d?s", "web"]}}, ["dns", "web"]),
        ({"match": {"kinds": "Application"}}, ["ledger"]),
        ({"match": {"labels": {"team": "pay*", "app.example/tier": 1}}}, ["ledger"]),
        ({"match": {"labels": {"team": "payments"}, "namespaces": ["edge"]}}, []),
        ({"match": {"reasons": ["*Failed"]}}, ["web"]),
        ({"match": {"projects": ["money"]}}, ["ledger"]),
        ({"exclude": {"reasons": ["Suspended"], "namespaces": ["edge"]}}, ["ledger", "web"]),
        ({"exclude": {"namespaces": []}}, ["dns", "ledger", "web"]),
        ({"events": ["stale"]}, ["web"]),
    ],
)
def test_a_sink_gets_what_it_matches(world, hook, route, names):
    world.config["deep"] = True
    world.config["sinks"][0] |= route
    world.put(*ESTATE)
    world.run()
    assert sorted(name for _, name in hook.news()) == names


def test_two_teams_and_a_fallback_get_only_their_own_alerts_and_digests(world, serving):
    routes = {
        "payments": {"match": {"labels": {"team": "payments"}}},
        "network": {"match": {"names": ["dns"]}},
        "rest": {"fallback": True},
    }
    events = ["stale", "blocked", "digest"]
    teams = {
        n: world.sink(serving(Receiver()), name=n, events=events, **r) for n, r in routes.items()
    }
    world.sink(serving(Receiver()), name="reader", events=["digest"])
    world.put(*ESTATE)
    world.run()
    world.run(after=22 * HOUR)
    for team, own, synced in [("payments", "ledger", 1), ("network", "dns", 0), ("rest", "web", 0)]:
        alert, digest = (event["data"] for event in teams[team].take())
        assert [alert["name"]] == [row["name"] for row in digest["attention"]] == [own]
        assert sum(kind["counts"]["synced"] for kind in digest["kinds"]) == synced
        assert digest["peak"] == 1
        everything = b"".join(request.body for request in teams[team].requests).decode()
        assert {name for name in ("ledger", "dns", "web") if name in everything} == {own}
    assert world.standing("dns") == {
        "payments": "unmatched",
        "network": "sent",
        "rest": "unmatched",
        "reader": "unsubscribed",
    }


def test_labels_links_and_mentions(world, slack, hook):
    world.config["link"] = "https://argo.example.com/applications/{{ path }}?c={{ cluster }}"
    world.config["cluster"] = "prod eu"
    world.config["sinks"][0] |= {"show_labels": ["team"], "mention": "<!subteam^S1>"}
    world.put(failing("web"))
    world.run()
    assert "<!subteam" not in slack.texts()[0]
    world.put(ESTATE[0])
    world.run()
    [text] = slack.texts()
    link = "https://argo.example.com/applications/pay-eu/ledger?c=prod%20eu"
    assert text.splitlines()[1] == "<!subteam^S1>"
    assert f"<{link}|pay-eu/ledger>" in text
    assert text.endswith(" UTC · team=payments")
    data = hook.take()[-1]["data"]
    assert (data["link"], data["labels"]) == (link, {})


def test_notify_after_delays_the_announcement_and_not_the_state(world, hook, slack):
    world.config["notify_after"] = {"AutoSyncOff": "4h", "Suspended": "30m"}
    world.config["sinks"][1]["notify_after"] = {"AutoSyncOff": 0}
    world.put(blocked_app("by-hand"), suspended("paused"), suspended("brief"))
    assert "3 blocked" in world.run().out
    assert world.standing("by-hand") == {"hook": "delayed", "slack": "sent"}
    world.put(kustomization("brief"))
    world.run_for(4 * HOUR)
    assert [(e["data"]["name"], e["timestamp"][11:16]) for e in hook.take()] == [
        ("paused", "12:30"),
        ("by-hand", "16:00"),
    ]


def test_annotations_ignore_or_silence_an_object(world, hook):
    until = {"drift-reporter/silence-until": format_time(NOW + HOUR)}
    world.put(
        suspended("ignored", metadata={"annotations": {"drift-reporter/ignore": "true"}}),
        suspended("silenced", metadata={"annotations": until}),
    )
    assert "2 blocked" in world.run().out
    assert [world.standing(name)["hook"] for name in ("ignored", "silenced")] == [
        "ignored",
        "silenced",
    ]
    world.run(after=55 * MINUTE)
    assert hook.news() == []
    world.run()
    assert hook.news() == [("blocked", "silenced")]


def test_what_is_still_wrong_when_a_silence_ends_is_announced(world, hook):
    world.call("silence", "flux/db-*", "--for", "2h", "--comment", "migration", "--by", "ops")
    world.put(suspended("db-a"), suspended("db-b"), suspended("web"))
    world.run()
    assert hook.news() == [("blocked", "web")]
    assert (
        world.call("silence", "list").out == f"1 silence in file://{world.state}\n"
        "flux/db-*  until 2026-06-01T14:00:00Z  migration  (by ops)\n"
    )
    world.put(kustomization("db-a"))
    world.run(after=HOUR)
    assert hook.news() == []
    world.run(after=HOUR)
    assert hook.news() == [("blocked", "db-b")]
    assert world.call("silence").out == f"0 silences in file://{world.state}\n"


def test_a_silence_holds_what_is_queued_but_not_a_recovery(world, hook):
    world.put(suspended("told"))
    world.run()
    world.put(suspended("queued"))
    hook.always = answer(404)
    world.run(code=1)
    assert (
        "covers 2 open episodes"
        in world.call("silence", "add", "Kustomization/*/*", "--for", "1d").out
    )
    hook.always = None
    world.put(kustomization("told"))
    world.run()
    assert hook.news() == [("blocked", "told"), ("resolved", "told")]
    world.call("silence", "remove", "Kustomization/*/*")
    world.run()
    assert hook.news() == [("blocked", "queued")]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["x"], "--for"),
        (["x", "--for", "2"], "no unit"),
        (["a/b/c/d", "--for", "1h"], "PATTERN"),
        (["remove", "x"], "no silence"),
        (["a", "b", "--for", "1h"], "quoted"),
    ],
)
def test_a_mistaken_silence_is_explained(world, words, named):
    assert named in world.call("silence", *words, code=2).err


def test_the_heartbeat_follows_only_a_fully_successful_run(world, hook, serving):
    monitor = serving(Receiver())
    world.config["heartbeat"] = monitor.url
    world.put(suspended("x"))
    world.run("--dry-run")
    hook.script = [answer(404)]
    world.run(code=1)
    assert monitor.requests == []
    world.run()
    world.run()
    assert [request.method for request in monitor.requests] == ["GET", "GET"]
    monitor.always = answer(404)
    assert "heartbeat" in world.run(code=1).err


def test_a_failing_sink_is_told_to_the_others_once_per_spell(world, hook, pager):
    world.config["sinks"][1]["events"] = ["blind"]
    for name in ("first", "second"):
        world.put(suspended(name))
        hook.always = answer(404)
        world.run(code=1)
        world.run(after=HOUR, code=1)
        assert pager.actions() == []
        for _ in range(3):
            world.run(code=1)
        assert pager.actions() == [("trigger", "hook")]
        hook.always = None
        world.run()
        world.run()
        assert pager.actions() == [("resolve", "hook")]


def test_a_retry_caught_in_flight_does_not_slip_past_a_reason(world, hook, slack):
    world.config["sinks"][0]["exclude"] = {"reasons": ["HealthCheckFailed"]}
    world.config["sinks"][1]["notify_after"] = {"HealthCheckFailed": "4h"}
    for ready in ["False", "Unknown"] * 20:
        world.put(kustomization("x", ready, "HealthCheckFailed", at=world.now))
        world.run()
    assert (hook.news(), slack.texts()) == ([], [])


def test_a_sink_for_one_reason_leaves_synced_objects_to_the_fallbacks_digest(world, pager, slack):
    world.config["sinks"][0]["match"] = {"reasons": ["SyncFailed"]}
    world.config["sinks"][1]["fallback"] = True
    world.put(app("a"), app("b", "Odd"))
    world.run()
    assert "1 synced, 1 unknown" in world.call("digest", "--dry-run").out


def test_a_queued_page_that_recovers_during_a_silence_wakes_nobody(world, pager):
    world.run()
    world.put(stalled("x"))
    pager.script = [answer(403)]
    world.run(code=1)
    world.call("silence", "x", "--for", "4h")
    world.put(kustomization("x"))
    world.run()
    assert pager.actions() == []


def test_a_sink_that_rejects_everything_is_blind_and_its_losses_are_in_the_digest(
    world, hook, slack
):
    world.config["sinks"][1]["events"] = ["blind", "digest"]
    hook.always = answer(400)
    for name in "abc":
        world.put(suspended(name))
        world.run(code=1)
    world.run(after=2 * HOUR)
    world.run(after=20 * HOUR)
    blind, digest = slack.texts()
    assert "sink 'hook' is failing" in blind
    assert "Not delivered to hook: 3 rejected" in digest


def test_one_run_with_other_sinks_costs_no_digest(world, slack):
    world.put(suspended("x"))
    world.run()
    world.put(kustomization("x"))
    world.run()
    sinks, world.config["sinks"] = world.config["sinks"], []
    world.run(after=21 * HOUR)
    world.config["sinks"] = sinks
    world.run()
    assert "flux/x, synced after 5m" in slack.texts()[1]
