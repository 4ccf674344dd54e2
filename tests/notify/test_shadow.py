"""Sinks in shadow, and the log of what was sent."""

import pytest

from reporter.notify import sent
from reporter.notify.closing import shed
from reporter.render.sent import sent_view
from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from reporter.state import codec
from tests.support.failures import failed_sync
from tests.support.objects import NOW, app, failing, kustomization, merged, picking, suspended
from tests.support.receiver import PagerDuty, Receiver
from tests.support.recordings import recording, replay

TRIAL = {"name": "oncall", "type": "pagerduty", "shadow": True}


def log(world, *flags):
    return world.call("sent", *flags, "-o", "json").json()


def events(world, *flags):
    return [(one["event"], one["subject"]) for one in log(world, *flags)["entries"]]


@pytest.mark.parametrize("name", ["argo-third", "flux-third"])
def test_its_log_is_what_the_same_sink_sends_when_live(world, pager, bot, hook, name):
    world.config["deep"] = True
    world.config["sinks"][0]["notify_after"] = {"stale": "150s"}
    world.config["sinks"][1]["remind_every"] = "100s"
    live = [one.get("name", one["type"]) for one in world.config["sinks"]]
    for sink_name, sink in zip(live, list(world.config["sinks"]), strict=True):
        kept = {
            k: v for k, v in sink.items() if k not in ("url", "api_url", "token", "routing_key")
        }
        world.config["sinks"].append(kept | {"name": f"trial-{sink_name}", "shadow": True})
    recorded, received = recording(name), []
    for second in replay(world, recorded, 7):
        time = format_time(recorded.start + second)
        received += [(time, one["event_action"], one["dedup_key"][23:]) for one in pager.take()]
    stored = codec.decode(world.store.data)

    def entries(sink):
        found = sent_view(stored, "", 0, [sink], None)["entries"]
        return [{k: v for k, v in one.items() if k not in ("sink", "shadow")} for one in found]

    for sink in live:
        assert entries(f"trial-{sink}") == entries(sink) != []
    assert received == [
        (one["time"], "resolve" if one["event"] == "resolved" else "trigger", one["subject"])
        for one in entries("trial-pagerduty")
    ]
    assert len(hook.take()) == len(entries("trial-hook"))


@pytest.mark.parametrize("kind", ["slack", "webhook", "alertmanager", "apprise", "stdout"])
def test_it_needs_no_secret_and_sends_nothing(world, kind):
    world.config["sinks"] = [{"type": kind, "shadow": True}]
    world.put(suspended("x"))
    result = world.run()
    assert "in shadow, would have sent 1 blocked" in result.out and "flux/x" not in result.out
    assert "in shadow" in world.call("check", "--send-test").out
    assert events(world) == [("blocked", "Kustomization/flux/x")]


def test_it_does_not_use_the_secrets_that_it_is_given(world, pager):
    world.config["sinks"][0] |= {"shadow": True, "first_run": "announce"}
    world.put(failing("x"))
    world.run()
    world.call("check", "--send-test")
    assert (pager.requests, len(events(world))) == ([], 1)


def test_it_takes_nothing_away_from_a_live_fallback(world, slack):
    world.config["sinks"][0]["fallback"] = True
    world.config["sinks"].append(TRIAL | {"match": {"names": ["x"]}, "first_run": "announce"})
    world.config["sinks"].append(
        {"name": "rest", "type": "stdout", "shadow": True, "fallback": True}
    )
    world.put(failing("x"))
    world.run()
    assert (len(slack.texts()), events(world, "--sink", "rest")) == (1, [])


@pytest.mark.parametrize("before", [TRIAL, {"name": "oncall", "type": "stdout"}])
def test_a_sink_that_leaves_shadow_or_changes_its_type_is_new(world, serving, before):
    world.config["sinks"] = [before]
    world.run()
    world.put(failing("x"))
    world.run()
    pager = serving(PagerDuty())
    live = {"url": pager.url, "routing_key": pager.ROUTING_KEY, "first_run": "announce"}
    world.config["sinks"] = [TRIAL | live | {"shadow": False}]
    world.run()
    assert pager.actions() == [("trigger", "x")]
    assert [one["shadow"] for one in log(world)["entries"]] == [before is TRIAL, False]


def test_a_live_pager_that_goes_into_shadow_warns_of_its_open_pages(world, pager):
    world.run()
    world.put(failing("x"))
    world.run()
    world.config["sinks"][0]["shadow"] = True
    assert "resolve its open pages by hand" in world.run().err


@pytest.mark.parametrize("is_mended", [False, True])
def test_the_digest_says_what_it_would_have_sent(world, slack, is_mended):
    world.config["sinks"].append(TRIAL)
    world.now = NOW - 3 * HOUR
    world.run()
    world.put(failing("a"), failed_sync("b"))
    world.run()
    world.put(*([kustomization("a"), app("b")] if is_mended else []))
    world.run(after=DAY - 5 * MINUTE)
    assert "oncall would have paged twice since yesterday" in slack.texts()[-1]
    world.run(after=DAY)
    assert "oncall would not have paged since yesterday" in slack.texts()[-1]


@pytest.fixture
def a_day(world, bot):
    world.config["sinks"][0]["channels"] = ["team-*"]
    world.config |= {"digest": False, "sinks": [*world.config["sinks"], TRIAL]}
    world.run()
    for step in (failing, kustomization, failing):
        world.put(merged(step("noisy"), {"metadata": picking("team-a")}))
        world.run(after=HOUR)
    world.put(failed_sync("billing"))
    world.run(after=HOUR)


@pytest.mark.usefixtures("a_day")
def test_sent_begins_with_the_counts_and_the_noisiest(world):
    assert world.call("sent", "--since", "4h").out.splitlines()[:9] == [
        "prod-eu: 8 events since 2026-06-01T12:00:00Z",
        "  oncall (shadow): 2 stale, 1 resolved, 1 blocked",
        "  slack: 1 blocked",
        "  slack#team-a: 2 stale, 1 resolved",
        "",
        "Noisiest",
        "    4  Kustomization/flux/noisy",
        "    2  Application/argocd/billing",
        "",
    ]


@pytest.mark.usefixtures("a_day")
def test_sent_takes_a_time_a_pattern_and_a_sink(world):
    assert len(events(world, "--since", "30m")) == len(events(world, "bill*")) == 2
    assert [event for event, _ in events(world, "--sink", "slack#team-a")] == [
        "stale",
        "resolved",
        "stale",
    ]
    assert "did you mean 'oncall'" in world.call("sent", "--sink", "oncal", code=2).err


@pytest.mark.usefixtures("a_day")
def test_the_log_says_when_it_is_incomplete(world, monkeypatch):
    assert log(world, "--since", "4h")["complete"]
    assert "goes back only to 2026-06-01T12:00:00Z" in world.call("sent").out
    monkeypatch.setattr(sent, "MOST_ENTRIES", 3)
    world.put(app("billing"))
    world.run()
    found = log(world, "--since", "4h", "--sink", "oncall")
    assert (found["complete"], len(found["entries"])) == (False, 3)
    world.run(after=31 * DAY)
    assert events(world, "--since", "99d") == []


@pytest.mark.usefixtures("a_day")
def test_the_log_is_the_first_thing_to_go_from_a_full_state(world):
    stored = before = world.stored()
    while any(one.entries for one in stored.sent.values()):
        stored = shed(stored)
    assert (stored.episodes, stored.habits) == (before.episodes, before.habits)
    assert stored.history == before.history
    assert all(one.since > world.now for one in stored.sent.values())


@pytest.mark.usefixtures("no_backoff")
def test_what_a_sink_did_not_take_is_not_in_the_log(world, serving):
    hook = world.sink(serving(Receiver()))
    hook.always = lambda handler: handler.send_error(503)
    world.put(failing("x"))
    world.run(code=1)
    assert events(world) == []
    hook.always = None
    world.run()
    assert events(world) == [("stale", "Kustomization/flux/x")]


def test_a_pattern_finds_the_incident_that_named_the_object(world, slack):
    world.put(*map(failed_sync, "abc"), failing("alone"))
    world.run()
    assert events(world, "b") == [("blocked", "Incident//SyncFailed")]
