"""A failure outranks a pause."""

import pytest

from reporter.rules.times import DAY, HOUR, MINUTE
from tests.support.objects import (
    NEW,
    NOW,
    OLD,
    app,
    blocked_app,
    failing,
    kustomization,
    merged,
    source,
    stalled,
    suspended,
    waiting,
)
from tests.support.receiver import slack_text

MANUAL = {"spec": {"syncPolicy": {"automated": None}}}


@pytest.fixture(autouse=True)
def _no_digest(world):
    world.config["digest"] = False


def play(world, *steps):
    for step in steps:
        world.put(step)
        world.run()


@pytest.mark.parametrize(
    ("pause", "well", "broken"),
    [
        (blocked_app("x"), app("x"), merged(app("x", "OutOfSync", phase="Failed"), MANUAL)),
        (suspended("x"), kustomization("x"), failing("x")),
    ],
    ids=["promotions", "suspends"],
)
def test_a_failure_after_three_pauses_reaches_every_sink(
    world, hook, slack, pager, pause, well, broken
):
    play(world, well, *[pause, well] * 3)
    assert [kind for kind, _ in hook.news()] == ["blocked", "resolved"] * 3
    assert (len(slack.texts()), pager.actions()) == (1, [])
    play(world, broken)
    [event], [text] = hook.take(), slack.texts()
    assert (event["data"]["flapping"], "Failed" in text) == (False, True)
    assert pager.actions() == [("trigger", "x")]


def test_flapping_withholds_no_failure_that_a_sink_has_not_heard_of(world, hook, pager):
    world.config["sinks"][1]["notify_after"] = {"blocked": "10m"}
    play(world, kustomization("x"), *[stalled("x"), kustomization("x")] * 4)
    assert (len(hook.take()), pager.actions()) == (6, [])
    play(world, *[stalled("x")] * 3)
    assert (hook.news(), pager.actions()) == ([], [("trigger", "x")])
    play(world, kustomization("x"), failing("x"))
    assert hook.news() == [("stale", "x")]


@pytest.mark.parametrize(
    ("settings", "pages"),
    [
        ({}, 0),
        ({"match": {"names": ["x"]}, "notify_after": {"blocked": 0}}, 0),
        ({"match": {"reasons": ["Suspended", "BuildFailed"]}}, 1),
        ({"match": {"reasons": ["*"]}}, 1),
        ({"notify_after": {"Suspended": 0}}, 1),
        ({"notify_after": {"AutoSyncOff": 0}}, 0),
    ],
)
def test_a_pause_pages_only_where_it_is_named(world, pager, slack, settings, pages):
    world.config["sinks"][0] |= settings
    world.config["sinks"][1]["fallback"] = True
    play(world, kustomization("x"), suspended("x"))
    assert (len(pager.open), len(slack.texts())) == (
        pages,
        int(not (pages and "match" in settings)),
    )


def test_failures_come_first(world, slack, hook):
    world.put(*(suspended(f"k{n}") for n in range(24)), failing("zebra"))
    world.run()
    assert "flux/zebra" in slack.texts()[0].splitlines()[1]
    assert hook.news()[0] == ("stale", "zebra")
    for command in (["status"], ["scan"], ["digest", "-o", "text"]):
        lines = world.call(*command).out.splitlines()
        assert "zebra" in next(line for line in lines if "✗" in line), command


@pytest.mark.parametrize(
    ("severity", "expected"),
    [({}, ["error", "error", "warning"]), ({"stale": "info"}, ["info", "error", "info"])],
)
def test_no_failure_ranks_below_a_pause(world, pager, severity, expected):
    world.config["sinks"][0] |= {"notify_after": {"Suspended": 0}, "severity": severity}
    play(world, kustomization("a"), failing("a"), stalled("b"), suspended("c"))
    assert [one["payload"]["severity"] for one in pager.take()] == expected


def test_what_a_silent_first_run_found_pages_once_when_it_fails_anew(world, pager):
    def broken(reason, revision):
        status = {"lastAttemptedRevision": f"main@sha1:{revision}"}
        return kustomization("x", "False", reason, at=NOW - DAY, status=status)

    play(world, broken("BuildFailed", OLD), broken("PruneFailed", OLD), broken("BuildFailed", NEW))
    assert pager.actions() == []
    play(world, broken("ReconciliationFailed", NEW), broken("PruneFailed", "1" * 40))
    assert pager.actions() == [("trigger", "x")]


def test_a_retry_does_not_restart_a_delay(world, pager):
    world.config["sinks"][0]["notify_after"] = {"stale": "4h", "blocked": "4h"}
    world.run()
    paged = []
    for step in range(1, 19):
        phase = "Running" if step % 6 == 0 else "Failed"
        world.put(app("x", "OutOfSync", phase=phase, at=world.now))
        world.run(after=30 * MINUTE)
        paged += [world.now - NOW] * len(pager.take())
    assert paged == [4 * HOUR + 30 * MINUTE]


def test_a_routine_pause_reaches_people_once_it_has_lasted(world, bot, hook):
    def alerts():
        return sum("(blocked: " in slack_text(message) for message in bot.take())

    play(world, suspended("x"), kustomization("x"))
    assert alerts() == 1
    world.run(after=7 * DAY)
    hook.take()
    play(world, suspended("x"))
    assert (hook.news(), world.standing("x")["slack"]) == ([("blocked", "x")], "routine")
    world.run_for(55 * MINUTE)
    assert alerts() == 0
    world.run()
    assert alerts() == 1
    # That one was long, so pausing is no longer its routine.
    play(world, suspended("x"), kustomization("x"), suspended("x"))
    assert alerts() == 1


def test_suspending_a_root_that_was_paged_is_no_second_page(world, pager):
    world.config["deep"] = True
    world.put(source())
    world.run()
    world.put(failing("base"), waiting("web", "base"))
    world.run_for(2 * HOUR)
    assert pager.actions() == [("trigger", "base")]
    world.put(merged(failing("base"), {"spec": {"suspend": True}}))
    world.run_for(HOUR)
    assert pager.actions() == []


def test_pauses_do_not_keep_an_object_flapping(world, pager):
    world.run()
    for step in (app("web", "OutOfSync", phase="Failed"), app("web")) * 3:
        world.put(step)
        world.run()
    for step in (blocked_app("web"), app("web")) * 16:
        world.put(step)
        world.run(after=HOUR // 4)
    pager.take()
    world.put(app("web", "OutOfSync", phase="Failed", at=world.now))
    world.run()
    assert pager.actions() == [("trigger", "web")]
