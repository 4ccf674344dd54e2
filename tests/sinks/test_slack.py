import json
import uuid

import pytest

from reporter.rules.times import DAY
from reporter.state import codec
from reporter.state.file import FileStore
from tests.support.objects import kustomization, stalled, suspended
from tests.support.receiver import answer, slack_text

pytestmark = pytest.mark.usefixtures("no_backoff")


def refusal(word):
    return answer(200, json.dumps({"ok": False, "error": word}))


def test_the_message_is_block_kit_with_fallback_text_and_no_unfurling(world, slack):
    world.put(suspended("x"))
    world.run()
    [message] = slack.take()
    header, section, context = message["blocks"]
    assert context["elements"][0]["text"] == "first seen 2026-06-01 12:00 UTC"
    assert header["text"] == {
        "type": "plain_text",
        "text": "prod-eu: flux/x is suspended (already there)",
    }
    assert section["text"]["verbatim"] is True
    assert "flux/x" in message["text"]
    assert message["unfurl_links"] is message["unfurl_media"] is False


@pytest.mark.parametrize(
    ("status", "word"),
    [
        (404, "channel_not_found"),
        (410, "channel_is_archived"),
        (403, "action_prohibited"),
        (403, "invalid_token"),
        (400, "no_service"),
        (400, "CANARY"),
        (200, "<html>CANARY"),
        (200, ""),
    ],
)
def test_a_webhook_error_that_needs_a_person_keeps_the_alert(world, slack, status, word):
    world.put(suspended("x"))
    slack.script = [answer(status, word)]
    error = world.run(code=1).err
    assert word in error or "CANARY" in word
    assert len(slack.requests) == 1
    world.run()
    assert len(slack.take()) == 1


@pytest.mark.parametrize("word", ["not_in_channel", "token_revoked", "missing_scope", "CANARY"])
def test_an_api_error_that_needs_a_person_keeps_the_alert(world, bot, word):
    world.put(suspended("x"))
    bot.script = [refusal(word)]
    assert word in world.run(code=1).err or word == "CANARY"
    world.run()
    assert len(bot.requests) == 2


@pytest.mark.parametrize("word", ["ratelimited", "service_unavailable", "fatal_error"])
def test_a_transient_api_error_is_retried(world, bot, word):
    world.put(suspended("x"))
    bot.script = [refusal(word)]
    world.run()
    assert len(bot.take()) == 1


def test_refused_blocks_fall_back_to_plain_text_once(world, slack):
    world.put(*(suspended(f"x{n}") for n in range(60)))
    slack.script = [answer(400, "invalid_blocks")]
    world.run()
    [message] = slack.take()
    assert "blocks" not in message
    assert message["text"].endswith(f"… +{60 - message['text'].count('✗')} more")
    world.put(suspended("y"))
    slack.always = answer(400, "invalid_payload")
    assert "invalid_payload" in world.run(code=1).err
    assert (len(slack.requests), world.standing("y")) == (4, {"slack": "dropped"})


def test_a_workflow_builder_url_is_explained(world):
    world.config["sinks"] = [{"type": "slack", "url": "https://hooks.slack.com/triggers/CANARY"}]
    assert "Workflow Builder" in world.run(code=2).err


def test_recoveries_go_into_their_alerts_threads(world, bot):
    for name in "ab":
        world.put(suspended(name))
        world.run()
    bot.take()
    world.put(kustomization("a"), kustomization("b"), suspended("c"))
    world.run()
    alert, *replies = bot.take()
    assert (alert["channel"], "thread_ts" in alert) == ("#alerts", False)
    assert [(one["channel"], one["thread_ts"]) for one in replies] == [
        ("C0123", timestamp) for timestamp in bot.timestamps[:2]
    ]
    assert "*flux/a* is synced after 10m" in slack_text(replies[0])

    bot.timestamps.clear()
    world.put(kustomization("c"))
    world.run()
    [fresh] = bot.take()
    assert "thread_ts" not in fresh


def test_many_replies_keep_to_the_rate_limit(world, bot):
    for n in range(11):
        world.put(suspended(f"k{n}"))
        world.run()
    bot.take()
    bot.is_rate_limited, bot.BURST = True, 2
    world.put(*(kustomization(f"k{n}") for n in range(3)))
    world.run()
    assert len(bot.take()) == 3
    assert len(bot.requests) > 14


def test_a_long_digest_continues_in_its_thread(world, bot):
    world.put(*(suspended(f"service-{n:03}") for n in range(120)))
    world.run()
    bot.take()
    world.run(after=DAY)
    first, *rest = bot.take()
    assert slack_text(first).endswith("… +70 more")
    assert [one["thread_ts"] for one in rest] == [bot.timestamps[1]] * 2
    text = "".join(map(slack_text, [first, *rest]))
    assert all(text.count(f"service-{n:03}") == 1 for n in range(120))


@pytest.mark.parametrize("word", ["no_permission", "not_allowed_token_type", "ekm_access_denied"])
def test_any_of_slacks_error_words_is_repeated(world, bot, word):
    world.put(suspended("x"))
    bot.script = [refusal(word)]
    error = world.run(code=1).err
    assert (f"Slack answered {word}" in error, "URL" in error) == (True, False)


def test_the_backlog_of_a_bot_that_times_out_expires(world, bot):
    bot.always = answer(504)
    for n in range(3):
        for step in (suspended, kustomization):
            world.put(step(f"k{n}"))
            world.run(code=1)
    world.config["digest"] = False
    world.run(after=2 * DAY)
    assert (world.stored().episodes, world.stored().sinks["slack"].lost.expired) == ([], 3)


def test_and_is_shed_before_it_stops_another_sink(world, bot, pager, monkeypatch):
    world.config["history_age"] = 0
    world.config["sinks"][1]["match"] = {"names": ["urgent"]}
    bot.always = answer(504)
    for step in (suspended, kustomization):
        world.put(*(step(str(uuid.uuid5(uuid.NAMESPACE_DNS, str(n)))) for n in range(100)))
        world.run(code=1)
    monkeypatch.setattr(FileStore, "max_bytes", len(codec.encode(world.stored(), room=0)))
    world.put(stalled("urgent"))
    assert "the state is full" in world.run(code=1).err
    assert pager.actions() == [("trigger", "urgent")]
