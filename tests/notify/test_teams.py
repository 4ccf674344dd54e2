"""Many teams on one hub."""

import json
import time

import pytest

from reporter.rules.times import DAY, HOUR
from tests.support.objects import (
    NOW,
    app,
    blocked_app,
    failing,
    kustomization,
    picking,
    project,
    suspended,
)
from tests.support.receiver import Receiver, answer, slack_text


def to(cluster, namespace):
    return {"destination": {"name": cluster, "namespace": namespace}}


NO_PATH = {"conditions": [{"type": "Ready", "status": "False", "reason": "BuildFailed"}]}
NO_PATH["conditions"][0] |= {
    "message": "kustomization path not found: stat /a: no such file or directory"
}
NO_PATH["conditions"][0] |= {"lastTransitionTime": "2026-05-01T00:00:00Z"}
HUB = [
    blocked_app("ledger", spec=to("prod-eu", "pay-eu")),
    blocked_app("trial", spec=to("staging", "pay-eu")),
    app("refunds", spec=to("prod-us", "pay-us")),
    failing("lost", status=NO_PATH),
]


@pytest.mark.parametrize(
    ("route", "names", "synced"),
    [
        ({"match": {"destinations": "prod-*"}}, ["ledger"], 1),
        ({"match": {"destination_namespaces": "pay-eu"}}, ["ledger", "trial"], 0),
        ({"exclude": {"destinations": "staging"}}, ["ledger", "lost"], 1),
        ({"match": {"diagnoses": "*NotFound"}}, ["lost"], 1),
        ({"exclude": {"diagnoses": "PathNotFound"}}, ["ledger", "trial"], 1),
    ],
)
def test_routes_by_destination_and_diagnosis(world, hook, route, names, synced):
    world.config["show"] = ["destination", "diagnosis"]
    world.config["sinks"][0] |= route | {"events": ["stale", "blocked", "digest"]}
    world.put(*HUB)
    world.run()
    assert sorted(name for _, name in hook.news()) == names
    world.run(after=DAY)
    assert sum(kind["counts"]["synced"] for kind in hook.take()[0]["data"]["kinds"]) == synced


@pytest.mark.parametrize(
    ("sink", "code", "words"),
    [
        ({"match": {"destinations": "a"}}, 2, "show: [destination]"),
        ({"exclude": {"diagnoses": "SourceAuth"}}, 2, "show: [diagnosis]"),
        ({"match": {"namespaces": "pay-*"}}, 0, "use `destination_namespaces`"),
        ({"channels": ["team-*"]}, 2, "need a bot `token`"),
    ],
)
def test_check_says_what_will_not_work(world, slack, sink, code, words):
    world.config["sinks"][0] |= sink
    world.put(*HUB)
    result = world.call("check", code=code)
    assert words in result.out + result.err


def test_check_accepts_a_template_that_uses_a_shown_label(world, slack):
    world.config |= {"link": "https://example.com/{{ labels.team }}", "show_labels": ["team"]}
    world.config["sinks"][0]["match"] = {"namespaces": "argocd"}
    world.put(*HUB)
    assert "destination_namespaces" not in world.call("check").out
    world.config["show_labels"] = []
    assert "link would not be used" in world.call("check", code=2).out


@pytest.fixture
def teams(world, bot):
    world.config["sinks"][0]["channels"] = ["#team-*"]
    return bot


def posts(bot):
    """By channel, the text of what has been posted since the last call."""
    names = {identifier: name for name, identifier in bot.channel_ids.items()}
    found = {}
    for message in bot.take():
        channel = names.get(message["channel"], message["channel"])
        found[channel] = found.get(channel, "") + slack_text(message)
    return found


def test_allowing_every_channel_sends_no_second_digest(world, bot):
    world.config["sinks"][0]["channels"] = ["*"]
    world.put(app("green"))
    world.run()
    world.run(after=DAY)
    assert (len(bot.requests), list(world.stored().sinks)) == (1, ["slack"])


def test_an_annotation_picks_the_channel(world, teams):
    world.config["deep"] = True
    world.put(
        project(name="shop")
        | {"metadata": {"name": "shop", "namespace": "argocd"} | picking("team-shop")},
        blocked_app("by-project", spec={"project": "shop"}),
        blocked_app("by-itself", spec={"project": "shop"}, metadata=picking("#team-pay")),
        blocked_app("not-allowed", metadata=picking("general")),
        blocked_app("malformed", metadata=picking("team-<!here> CANARY")),
        app("green", spec={"project": "shop"}),
    )
    assert "slack-channel has a bad value" in world.run().err
    names = ["by-project", "by-itself", "not-allowed", "malformed"]
    expected = {"#team-shop": names[:1], "#team-pay": names[1:2], "#alerts": names[2:]}
    for title in ("blocked", "digest"):
        found = posts(teams)
        assert {
            channel: [n for n in names if n in text] for channel, text in found.items()
        } == expected
        assert all(title in text for text in found.values())
        world.run(after=22 * HOUR)
    assert "*Application*: 1 synced, 1 blocked" in found["#team-shop"]
    assert "in 3 channels" in world.call("check").out

    teams.take()
    world.put(app("by-itself", metadata=picking("team-pay")))
    world.run()
    [reply] = teams.take()
    assert (reply["channel"], "thread_ts" in reply) == (teams.channel_ids["#team-pay"], True)


@pytest.mark.parametrize(
    "word", ["not_in_channel", "ekm_access_denied", "team_not_found", "no_permission"]
)
def test_a_channel_that_refuses_us_falls_back_with_a_note(world, teams, word):
    teams.refusals["#team-a"] = word
    world.put(*(suspended(name, metadata=picking(f"team-{name}")) for name in "ab"))
    assert word in world.run().err
    found = posts(teams)
    assert found["#alerts"].startswith(f"This is for #team-a, which refuses the app: {word}")
    assert ("flux/a" in found["#alerts"], "flux/b" in found["#team-b"]) == (True, True)
    world.run()
    assert teams.take() == []


def test_a_new_channel_is_told_though_its_sink_started_silently(world, teams):
    world.config["sinks"][0]["first_run"] = "silent"
    world.run()
    world.put(suspended("x", metadata=picking("team-new")))
    world.run()
    assert "already there" not in posts(teams)["#team-new"]


def test_a_renamed_sink_keeps_its_channels(world, teams):
    world.put(suspended("x", metadata=picking("team-a")))
    world.run()
    teams.take()
    world.config["sinks"][0] |= {"name": "chat", "renamed_from": "slack"}
    world.put(kustomization("x"))
    world.run()
    assert "flux/x* is synced" in posts(teams)["#team-a"]


@pytest.mark.parametrize("status", [403, 404])
def test_an_unread_list_of_projects_moves_no_app_to_the_default_channel(
    live, cluster, account, proxy, teams, status
):
    account.grant("deep")
    live.config["deep"] = True
    owner = project() | {"metadata": {"name": "default", "namespace": "argocd"} | picking("team-a")}
    cluster.create(owner, blocked_app("x"))
    live.run()
    assert list(posts(teams)) == ["#team-a"]
    proxy.fail(lambda request: "/appprojects" in request.path, answer(status))
    live.run(code=1)
    assert teams.take() == []


def test_a_hundred_channels_keep_to_slacks_limits(world, teams, monkeypatch):
    """A tenth of the real spacing, against a tenth of a minute's worth in a tenth of the time."""
    monkeypatch.setattr("reporter.sinks.slack.SECONDS_APART", 0.025)
    teams.is_rate_limited, arrivals = True, []
    teams.on_request = lambda request: arrivals.append(time.monotonic())
    world.put(*(suspended(f"k{n}", metadata=picking(f"team-{n}")) for n in range(100)))
    world.run()
    assert (len(posts(teams)), len(teams.requests)) == (100, 100)
    assert arrivals[-1] - arrivals[0] >= 55 * 0.025
    assert len({request.connection for request in teams.requests}) == 1


def test_only_a_sink_that_asked_for_an_object_takes_it_from_the_fallback(world, serving):
    routes = {
        "archive": {},
        "escalation": {"notify_after": {"stale": "3d", "blocked": "3d"}},
        "owner": {"match": {"names": ["owned-*"]}, "events": ["blocked"]},
        **{f"team-{n}": {"match": {"names": ["none"]}} for n in range(5)},
        "rest": {"fallback": True},
    }
    sinks = {
        name: world.sink(serving(Receiver()), name=name, **one) for name, one in routes.items()
    }
    world.put(suspended("owned-a"), failing("owned-b"), suspended("unowned"))
    world.run()
    assert sorted(name for _, name in sinks["rest"].news()) == ["owned-b", "unowned"]
    assert world.call("status", "owned-a").out.splitlines()[-3:] == [
        "    owner: sent",
        "    rest: unmatched (taken by owner)",
        "    team-0, team-1, team-2 and 2 more: unmatched (not among the sink's objects)",
    ]


def test_a_digest_when_needed(world, slack):
    world.config["sinks"][0]["digest_when"] = "needed"
    world.put(kustomization("x"))
    digests = []
    for step in (kustomization, kustomization, suspended, kustomization, kustomization):
        world.put(step("x"))
        world.run(after=DAY)
        digests.append(sum("digest" in text for text in slack.texts()))
    assert digests == [0, 0, 1, 1, 0]


def test_only_the_sinks_that_count_hold_back_the_heartbeat(world, hook, slack, serving):
    monitor = serving(Receiver())
    world.config |= {"heartbeat": monitor.url, "heartbeat_needs": ["slack"]}
    for name, broken, beats in (("a", hook, 1), ("b", slack, 1)):
        broken.always = answer(404)
        world.put(suspended(name))
        world.run(code=1)
        assert len(monitor.requests) == beats
    world.config["heartbeat_needs"] = ["slakc"]
    assert "did you mean 'slack'" in world.run(code=2).err


def test_an_episode_is_not_tried_against_every_silence(world, serving, monkeypatch):
    receiver = serving(Receiver())
    for n in range(20):
        world.sink(receiver, name=f"sink-{n}", events=["blocked"])
    world.put(*(suspended(f"k{n:02}") for n in range(50)))
    for n in range(10):
        world.call("silence", f"k{n}*", "--for", "2d")
    matches = []
    monkeypatch.setattr(
        "reporter.tracking.silences.pattern_covers", lambda *all: matches.append(all) or True
    )
    world.run()
    assert (len(set(matches)), receiver.requests) == (50, [])
    assert len(matches) <= 50 * 3


def test_unread_projects_keep_no_failure_from_the_pager(live, cluster, account, proxy, bot, pager):
    account.grant("deep")
    live.config["deep"] = True
    live.config["sinks"][0]["channels"] = ["team-*"]
    live.config["sinks"][1]["match"] = {"reasons": ["SyncFailed"]}
    cluster.create(project() | {"metadata": project()["metadata"] | picking("team-a")})
    live.run()
    cluster.create(app("x", "OutOfSync", phase="Running", at=NOW - DAY))
    live.run()
    proxy.fail(lambda request: "/appprojects" in request.path, answer(403))
    failed = json.dumps({"status": {"operationState": {"phase": "Failed"}}})
    cluster.kubectl("patch", "application", "x", "-n", "argocd", "--type=merge", "-p", failed)
    live.run(code=1)
    live.run(code=1)
    assert pager.actions() == [("trigger", "x")]
    assert {one["channel"] for one in bot.take()} <= {"#team-a", bot.channel_ids["#team-a"]}
