"""Office hours, silences that recur or are planned, and sinks that change."""

import pytest

from reporter.rules.times import DAY, HOUR, MINUTE, format_time, parse_time
from tests.support.objects import (
    blocked_app,
    failing,
    kustomization,
    picking,
    source,
    stalled,
    waiting,
)
from tests.support.receiver import Receiver, SlackWebhook, answer, slack_text

OFFICE = {"schedule": "0 9 * * 1-5", "duration": "9h", "timezone": "Europe/Berlin"}
NIGHTLY = {"pattern": "batch", "schedule": "0 22 * * *", "duration": "8h"}


@pytest.fixture(autouse=True)
def _no_digest(world):
    world.config["digest"] = False


def run_at(world, time, *objects, **options):
    world.put(*objects)
    world.now = parse_time(f"2026-{time}:00Z")
    return world.run(after=0, **options)


def test_news_waits_for_office_hours_across_a_change_of_the_clock(world, slack, pager):
    world.config["sinks"][0]["active_during"] = [OFFICE]
    run_at(world, "10-23T15:55", stalled("told"))
    assert len(slack.texts()) == 1
    run_at(world, "10-23T16:00", stalled("stays"), failing("goes"))
    assert len(pager.actions()) == 2
    status = world.call("status", "stays").out
    assert "slack: off hours (until 2026-10-26T08:00:00Z)" in status
    for listing in (status, world.call("silence", "list").out):
        assert "0 9 * * 1-5 Europe/Berlin; its news waits until 2026-10-26T08:00:00Z" in listing
    run_at(world, "10-24T12:00", kustomization("goes"))
    run_at(world, "10-26T07:55")
    assert slack.texts() == []
    for time in ("10-26T08:00", "10-26T08:05", "10-26T20:00", "10-27T08:00"):
        run_at(world, time)
    [text] = slack.texts()
    assert ["flux/" + name in text for name in ("stays", "goes", "told")] == [True, False, False]


def test_an_open_page_is_resolved_out_of_hours(world, pager):
    world.config["sinks"][0]["active_during"] = [OFFICE]
    run_at(world, "06-01T10:00")
    run_at(world, "06-01T12:00", stalled("x"))
    run_at(world, "06-01T23:00", kustomization("x"), stalled("y"))
    assert pager.actions() == [("trigger", "x"), ("resolve", "x")]


def test_a_chat_gets_nothing_at_all_out_of_hours(world, bot):
    world.config["digest"] = {"schedule": "0 3 * * *"}
    world.config["sinks"][0] |= {"active_during": [OFFICE], "remind_every": "1h"}
    run_at(world, "06-01T15:00", stalled("mended"), stalled("stays"))
    bot.script = [answer(404)]
    run_at(world, "06-01T15:55", failing("unsent"), code=1)
    bot.take()
    run_at(world, "06-01T20:00", kustomization("mended"), kustomization("unsent"))
    run_at(world, "06-02T04:00")
    assert bot.take() == []
    run_at(world, "06-02T07:00")
    reply, digest = map(slack_text, bot.take())
    assert ("still stuck" in reply, "mended* is synced" in reply) == (True, True)
    assert ("unsent" in reply, "digest" in digest) == (False, True)


def test_a_nightly_silence_across_a_change_of_the_clock(world, slack):
    world.config["silences"] = [NIGHTLY | {"timezone": "Europe/Berlin"}]
    run_at(world, "03-27T21:00", stalled("batch"))
    run_at(world, "03-28T02:00", kustomization("batch"))
    run_at(world, "03-28T12:00")
    assert (
        "batch  from 2026-03-28T21:00:00Z until 2026-03-29T04:00:00Z" in world.call("silence").out
    )
    run_at(world, "03-28T21:00", stalled("batch"))
    run_at(world, "03-29T03:55")
    assert slack.texts() == []
    assert "slack: silenced (until 2026-03-29T04:00:00Z)" in world.call("status").out
    for time in ("03-29T04:00", "03-29T23:00", "03-30T04:00", "03-30T12:00"):
        run_at(world, time)
        assert len(slack.texts()) == (time == "03-29T04:00")
    assert "outside the config" in world.call("silence", "remove", "batch", code=2).err


def test_a_silence_that_leaves_the_config_ends(world, slack):
    world.config["silences"] = [NIGHTLY]
    run_at(world, "06-01T23:00", stalled("batch"))
    del world.config["silences"]
    world.run()
    assert len(slack.texts()) == 1


def test_a_planned_silence(world, slack):
    world.run()
    start = format_time(world.now + DAY)
    world.call("silence", "db-*", "--for", "10m")
    said = world.call("silence", "db-*", "--from", start, "--for", "2h").out
    assert f"from {start} until 2026-06-02T14:00:00Z" in said
    assert "it matches nothing that is open now" in said
    for command in ("silence", "status"):
        assert world.call(command).out.count("db-*") == 2
    run_at(world, "06-02T11:55", stalled("db-early"))
    run_at(world, "06-02T12:00", stalled("db-planned"), kustomization("db-early"))
    run_at(world, "06-02T13:55")
    assert ["db-early" in text for text in slack.texts()] == [True]
    run_at(world, "06-02T14:00")
    assert ["db-planned" in text for text in slack.texts()] == [True]


@pytest.mark.parametrize(
    ("start", "words"),
    [
        ("tomorrow", "--from: not an RFC 3339"),
        ("2026-06-02T12:00:00", "--from: not an RFC 3339"),
        ("2026-05-01T00:00:00Z", "ended at"),
    ],
)
def test_a_mistaken_plan_is_refused(world, start, words):
    assert words in world.call("silence", "x", "--from", start, "--for", "1h", code=2).err


@pytest.mark.parametrize("verb", ["silence", "ack"])
def test_on_a_hub_a_pattern_matches_the_namespace_that_is_shown(world, slack, verb):
    world.config["show"] = ["destination"]
    world.config["sinks"][0]["remind_every"] = "1h"
    for name, namespace in (("billing", "shop"), ("dns", "edge")):
        world.put(blocked_app(name, spec={"destination": {"name": "eu", "namespace": namespace}}))
    world.run()
    assert "1 open episode" in world.call(verb, "shop/*", "--for", "1d").out
    assert "argocd/billing" in world.call("status", "shop/billing").out
    world.run(after=HOUR)
    _, reminder = slack.texts()
    assert ("dns" in reminder, "billing" in reminder) == (True, False)


def test_a_new_slack_url_is_told_once_what_is_open(world, slack, serving):
    world.run()
    world.put(stalled("x"), *(failing(f"k{n}") for n in range(3)))
    world.run()
    moved = serving(SlackWebhook())
    world.config["sinks"][0]["url"] = moved.url
    world.run_for(15 * MINUTE)
    [text] = moved.texts()
    assert text.startswith("prod-eu: 3 Kustomizations failed to build; and 1 more alert (already")


def test_so_is_a_new_default_channel_and_no_teams_channel(world, bot):
    world.config["sinks"][0]["channels"] = ["team-*"]
    picked = picking("team-a")
    world.put(stalled("x"), failing("theirs", metadata=picked))
    world.run()
    bot.take()
    world.config["sinks"][0]["channel"] = "#moved"
    world.run_for(15 * MINUTE)
    assert [(one["channel"], "flux/x" in one["text"]) for one in bot.take()] == [("#moved", True)]
    world.put(kustomization("x"))
    world.run()
    assert [one["channel"] for one in bot.take()] == [bot.channel_ids["#moved"]]


@pytest.mark.parametrize("young", [False, True])
def test_a_page_is_resolved_though_the_state_was_lost(world, pager, young):
    """What only our own clock called stale reads pending to the new state."""
    world.run()
    world.run_for(2 * HOUR, lambda: world.put(failing("x", **{"at": world.now} if young else {})))
    world.state.unlink()
    world.run()
    assert pager.actions() == [("trigger", "x")]
    world.put(kustomization("x"))
    world.run()
    assert ({action for action, _ in pager.actions()}, pager.open) == ({"resolve"}, {})


def test_the_page_for_a_root_is_resolved_though_the_state_was_lost(world, pager):
    world.config["deep"] = True
    world.config["sinks"][0]["match"] = {"names": ["a", "b"]}
    world.run()
    world.put(source(), failing("base"), waiting("a", "base"), waiting("b", "base"))
    world.run()
    assert len(pager.open) == 1
    world.state.unlink()
    world.run()
    world.put(*map(kustomization, ("base", "a", "b")))
    world.run()
    assert pager.open == {}


def test_a_silence_lets_no_recovery_into_a_chat_at_night(world, bot):
    world.config["silences"] = [{"pattern": "x", "schedule": "0 1 * * *", "duration": "3h"}]
    world.config["sinks"][0]["active_during"] = [OFFICE]
    run_at(world, "06-01T12:00", stalled("x"))
    bot.take()
    run_at(world, "06-01T22:00", kustomization("x"))
    run_at(world, "06-02T01:00")
    assert bot.texts() == []


def test_a_broken_sink_with_hours_is_reported_once(world, slack, serving):
    world.sink(serving(Receiver()), active_during=[OFFICE]).always = answer(404)
    world.put(stalled("x"))
    for day in "123":
        for time, code in (("07", 1), ("09", 1), ("20", 0)):
            run_at(world, f"06-0{day}T{time}:00", code=code)
    assert sum("is failing" in text for text in slack.texts()) == 1


def test_an_acknowledgement_that_ends_at_night_is_followed_by_a_reminder(world, slack):
    world.config["sinks"][0]["active_during"] = [OFFICE]
    run_at(world, "06-01T15:00", stalled("x"))
    run_at(world, "06-01T17:00")
    world.call("ack", "x", "--for", "4h")
    for time in ("01T18", "01T22", "02T07"):
        run_at(world, f"06-{time}:00")
    assert ["still" in text for text in slack.texts()] == [False, True]


def test_history_on_a_hub_matches_the_namespace_that_is_shown(world, slack):
    world.config["show"] = ["destination"]
    world.put(blocked_app("billing", spec={"destination": {"name": "eu", "namespace": "shop"}}))
    world.run()
    assert "argocd/billing" in world.call("history", "shop/*").out


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Asia/Tokyo"])
def test_monday_has_one_digest(world, slack, zone):
    del world.config["digest"]
    world.config["sinks"][0]["active_during"] = [OFFICE | {"timezone": zone}]
    sent = []
    for day in range(6, 11):
        for hour in ("00", "07", "09"):
            run_at(world, f"06-{day:02}T{hour}:00")
            sent += [day] * len(slack.texts())
    assert sent == [8, 9, 10]
