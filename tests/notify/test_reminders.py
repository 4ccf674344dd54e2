import pytest

from reporter.app import reactions
from reporter.rules.times import DAY, HOUR, MINUTE
from tests.support.objects import failing, kustomization, picking, stalled, suspended, waiting
from tests.support.receiver import Receiver, answer, hang, slack_text


@pytest.fixture(autouse=True)
def _no_digest(world):
    world.config["digest"] = False


def hourly(world, hours, receiver):
    """The hours, from 1, at which the receiver got something."""
    got = []
    for hour in range(1, hours + 1):
        world.run(after=HOUR)
        got += [hour] * len(receiver.take())
    return got


def test_nothing_is_repeated_unless_asked_for(world, hook, slack):
    world.put(suspended("x"))
    world.run()
    world.run(after=29 * DAY)
    assert (len(hook.take()), len(slack.take())) == (1, 1)


def test_a_webhook_gets_a_reminder_with_a_stable_id_of_its_own(world, hook):
    world.config["sinks"][0]["remind_every"] = "24h"
    world.put(suspended("x"))
    world.run()
    world.run(after=DAY - 1)
    hook.script = [answer(404)]
    world.run(after=1, code=1)
    world.run(after=2 * DAY)
    world.run(after=DAY - 1)
    world.run(after=1)
    bodies = [request.json() for request in hook.requests]
    assert [one["type"][6:] for one in bodies] == ["blocked", *["reminder"] * 3]
    ids = [one["id"] for one in bodies]
    assert (ids[1] == ids[2], len(set(ids))) == (True, 3)
    assert "reminder: flux/x is suspended" in bodies[1]["data"]["text"]


def test_an_unsent_reminder_of_what_has_recovered_is_dropped(world, hook):
    world.config["sinks"][0]["remind_every"] = "1h"
    world.put(suspended("x"))
    world.run()
    hook.script = [answer(404)]
    world.run(after=HOUR, code=1)
    world.put(kustomization("x"))
    world.run()
    assert hook.news() == [("blocked", "x"), ("resolved", "x")]


def test_a_chat_gets_its_reminders_together(world, slack):
    world.config["sinks"][0]["remind_every"] = "24h"
    for name in "abc":
        world.put(suspended(name))
        world.run(after=3 * HOUR)
    slack.take()
    assert hourly(world, 41, slack) == [18]
    world.run(after=HOUR)
    [text] = slack.texts()
    assert text.startswith("prod-eu: reminder: flux/a is suspended; and 2 more alerts")
    assert "(blocked: Suspended), and is still stuck after 2d" in text


def test_with_a_bot_they_go_into_the_alerts_thread(world, bot):
    world.config["sinks"][0] |= {"remind_every": "24h", "mention": "<!here>"}
    world.put(suspended("x"))
    world.run()
    world.run(after=DAY)
    _, reminder = bot.take()
    assert (reminder["thread_ts"], "<!here>" in slack_text(reminder)) == (bot.timestamps[0], False)


def test_only_the_root_is_repeated_to_people(world, slack):
    world.config["deep"] = True
    world.config["sinks"][0]["remind_every"] = "1h"
    world.put(failing("base"), waiting("a", "base"), waiting("b", "base"))
    world.run()
    world.run(after=HOUR)
    assert [text.count("✗") for text in slack.texts()] == [1, 1]


def test_a_tracker_takes_no_reminders(world, pager):
    world.config["sinks"][0]["remind_every"] = "1h"
    assert "takes no reminders" in world.run(code=2).err


@pytest.mark.parametrize("ends", ["in time", "by hand"])
def test_what_is_still_wrong_after_a_silence_is_told_again_once(world, slack, hook, serving, ends):
    subscribed = world.sink(serving(Receiver()), events=["blocked", "reminder"])
    world.put(suspended("x"), suspended("mended"))
    world.run()
    slack.take(), hook.take(), subscribed.take()
    world.call("silence", "*", "--for", "2h" if ends == "in time" else "9d")
    world.run(after=HOUR)
    if ends == "by hand":
        world.call("silence", "remove", "*")
    world.put(kustomization("mended"))
    assert hourly(world, 4, slack) == [1]
    assert (hook.news(), subscribed.news()) == ([("resolved", "mended")], [("reminder", "x")])


def test_an_alert_that_a_silence_held_up_is_not_followed_by_a_reminder(world, slack):
    world.put(suspended("x"))
    slack.script = [answer(404)]
    world.run(code=1)
    world.call("silence", "x", "--for", "90m")
    assert hourly(world, 4, slack) == [2]


def test_an_ack_stops_reminders_until_it_ends(world, slack):
    world.config["sinks"][0]["remind_every"] = "3h"
    world.put(suspended("x"))
    world.run()
    slack.take()
    said = world.call("ack", "x", "--for", "7h", "--by", "ops", "--comment", "fix in review").out
    assert "acknowledged 1 open episode until 2026-06-01T19:00:00Z" in said
    shown = "acknowledged by ops until 2026-06-01T19:00:00Z"
    assert f"{shown}  fix in review" in world.call("status").out
    assert f"{shown}: fix in review" in world.call("digest", "-o", "text").out
    assert hourly(world, 11, slack) == [7, 10]
    assert "acknowledged" not in world.call("status").out


def test_an_ack_is_for_what_is_open_and_hides_no_new_transition(world, slack, monkeypatch):
    monkeypatch.setenv("LOGNAME", "someone")
    assert "no open episode" in world.call("ack", "x", "--for", "1h", code=2).err
    world.config["sinks"][0]["remind_every"] = "1h"
    world.put(failing("x"))
    world.run()
    world.call("ack", "*", "--for", "9d")
    assert (
        world.call("status", "-o", "json").json()["episodes"][0]["acknowledged"]["by"] == "someone"
    )
    for step in (suspended("x"), kustomization("x"), stalled("x")):
        world.put(step)
        world.run()
    assert len(slack.take()) == 3
    assert hourly(world, 1, slack) == [1]


def test_the_escalation_recipe(world, bot, pager):
    """As docs/routing.md has it: chat at once, and a page after four hours unless acknowledged."""
    world.config["sinks"][0] |= {"ack_reaction": "eyes", "ack_for": "8h"}
    world.config["sinks"][1]["notify_after"] = {"stale": "4h", "blocked": "4h"}
    world.run()
    for name in ("ignored", "by-command", "by-reaction"):
        world.put(failing(name) if name == "by-command" else stalled(name))
        world.run(after=MINUTE)
    world.call("ack", "by-command", "--for", "6h")
    bot.reactions[bot.timestamps[2]] = {"eyes": ["U0AAA"]}
    bot.reactions[bot.timestamps[0]] = {"tada": ["U0AAA"]}
    paged = {}
    for hour in range(1, 14):
        world.run(after=HOUR)
        paged |= {name: hour for _, name in pager.actions()}
        if hour == 5:
            assert world.standing("by-reaction")["pagerduty"] == "acknowledged"
    assert paged == {"ignored": 4, "by-command": 6, "by-reaction": 12}


@pytest.fixture
def reacted(world, bot):
    world.config["sinks"][0] |= {"ack_reaction": ":+1:", "remind_every": "2h", "ack_for": "5h"}
    world.put(suspended("a"), suspended("b"))
    world.run()
    bot.take()
    bot.reactions[bot.timestamps[0]] = {"+1::skin-tone-3": ["U0AAA"]}
    return bot


def test_a_reaction_is_read_only_when_a_reminder_is_due_and_counts_once(world, reacted):
    assert hourly(world, 8, reacted) == [7]
    assert sum(request.path.endswith("reactions.get") for request in reacted.requests) == 2
    reacted.reactions[reacted.timestamps[0]]["+1::skin-tone-3"].append("U0BBB")
    assert hourly(world, 5, reacted) == []
    assert world.call("status").out.count("acknowledged by Slack user U0BBB") == 2


def test_a_reaction_that_cannot_be_read_stops_no_reminder(world, reacted):
    reacted.scopes.remove("reactions:read")
    assert "missing_scope" in world.run(after=2 * HOUR).err
    assert len(reacted.take()) == 1


def test_a_reaction_on_a_later_alert_of_the_episode_counts(world, bot):
    world.config["sinks"][0] |= {"ack_reaction": "eyes", "remind_every": "2h"}
    for step in (failing("x"), suspended("x")):
        world.put(step)
        world.run()
    bot.take()
    bot.reactions[bot.timestamps[1]] = {"eyes": ["U0AAA"]}
    assert hourly(world, 3, bot) == []


def test_reminders_of_a_root_go_on_when_its_first_dependant_has_gone(world, slack):
    world.config["deep"] = True
    world.config["sinks"][0] |= {"remind_every": "2h", "match": {"names": ["a", "b"]}}
    world.put(failing("root"), waiting("a", "root"), waiting("b", "root"))
    world.run()
    slack.take()
    world.remove("a")
    assert hourly(world, 4, slack) == [2, 4]


def test_what_was_only_recorded_is_reminded_of(world, slack):
    world.config["sinks"][0] |= {"remind_every": "2h", "first_run": "silent"}
    world.put(suspended("x"))
    world.run()
    assert hourly(world, 2, slack) == [2]


@pytest.mark.parametrize("since", ["resumed", "acknowledged"])
def test_a_queued_reminder_that_is_moot_is_not_sent(world, hook, since):
    world.config["sinks"][0]["remind_every"] = "1h"
    world.put(suspended("x"))
    world.run()
    hook.script = [answer(404)]
    world.run(after=HOUR, code=1)
    if since == "resumed":
        world.put(kustomization("x", "Unknown", at=world.now))
    else:
        world.call("ack", "x", "--for", "1h")
    world.run()
    assert hook.news() == [("blocked", "x")]


def test_a_template_that_knows_no_reminders_counts_them(world, slack):
    (world.folder / "alert.j2").write_text("{{ counts.blocked }} {{ entries[0].type }}")
    world.config["templates"] = world.folder
    world.config["sinks"][0]["remind_every"] = "1h"
    world.put(suspended("x"))
    world.run()
    world.run(after=HOUR)
    assert slack.texts() == ["1 blocked"] * 2


@pytest.mark.parametrize("word", ["no_permission", "access_denied", "some_new_word"])
def test_a_thread_that_cannot_be_read_costs_only_itself(world, bot, pager, word):
    world.config["sinks"][0]["ack_reaction"] = "eyes"
    world.config["sinks"][1]["notify_after"] = {"stale": "4h", "blocked": "4h"}
    world.run()
    for step in (stalled("unread"), failing("acknowledged")):
        world.put(step)
        world.run()
    bot.refusals[bot.timestamps[0]] = word
    bot.reactions = {timestamp: {"eyes": ["U0AAA"]} for timestamp in bot.timestamps}
    assert word in world.run(after=5 * HOUR).err
    assert pager.actions() == [("trigger", "unread")]


@pytest.mark.parametrize("how", ["ack", "reaction on the root", "reaction on its stand-in"])
def test_whoever_is_on_a_root_holds_back_the_page_for_what_waits_on_it(world, bot, pager, how):
    dependants = {"match": {"names": ["a", "b"]}}
    world.config["deep"] = True
    world.config["sinks"][0] |= {"ack_reaction": "eyes", "ack_for": "2h"}
    world.config["sinks"][0] |= dependants if how.endswith("stand-in") else {}
    world.config["sinks"][1] |= dependants | {"notify_after": {"stale": "4h"}}
    world.run()
    world.put(failing("root"), waiting("a", "root"), waiting("b", "root"))
    world.run()
    if how == "ack":
        world.call("ack", "root", "--for", "6h")
    else:
        bot.reactions[bot.timestamps[0]] = {"eyes": ["U0AAA"]}
    assert hourly(world, 8, pager) == [6]


def test_a_thread_that_hangs_costs_only_itself(world, bot, pager, monkeypatch):
    monkeypatch.setattr(reactions, "THREAD_SECONDS", 1)
    world.config["sinks"][0] |= {"channels": ["team-*"], "ack_reaction": "eyes"}
    world.config["sinks"][1]["notify_after"] = {"stale": "1h", "blocked": "1h"}
    world.run()
    world.put(
        stalled("a", metadata=picking("team-a")),
        failing("b", metadata=picking("team-b")),
    )
    world.run()
    bot.reactions = {ts: {"eyes": ["U1"]} for ts in bot.timestamps}
    bad = f"timestamp={bot.timestamps[0]}".encode()
    bot.on_request = lambda request: hang if bad in request.body else None
    world.run(after=HOUR)
    assert pager.actions() == [("trigger", "a")]
