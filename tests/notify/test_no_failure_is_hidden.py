"""An incident must hide no failure, and its page must neither end too soon nor come again."""

import pytest

from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from tests.support.failures import (
    HOST_DOWN,
    NO_PATH,
    TOKEN_EXPIRED,
    UNREACHABLE,
    failed_release,
    failed_sync,
    on,
    retrying_sync,
)
from tests.support.objects import (
    NOW,
    app,
    attempt,
    blocked_app,
    condition,
    failing,
    kustomization,
    merged,
    picking,
    release,
    source,
    waiting,
)
from tests.support.receiver import slack_text

DEV = [f"dev-{n}" for n in range(3)]
SUSPEND = {"spec": {"suspend": True}}
both_modes = pytest.mark.parametrize("deep", [False, True], ids=["default", "deep"])


@pytest.fixture(autouse=True)
def _a_green_hub(world, slack, pager):
    world.config["digest"] = False
    world.put(source(), *(on("core", f"fine-{n}") for n in range(50)))
    world.run()


def kinds_of(pager):
    return [action for action, _ in pager.actions()]


def skip_days(world, days):
    for _ in range(days * 2):
        world.run(after=DAY // 2)


@both_modes
@pytest.mark.parametrize(("count", "minutes"), [(20, 55), (1, 45)])
def test_prod_that_fails_later_than_dev_is_told(world, slack, pager, deep, count, minutes):
    world.config["deep"] = deep
    world.put(*(failed_sync(name, world.now) for name in DEV))
    world.run_for(minutes * MINUTE)
    assert (kinds_of(pager), len(slack.take())) == (["trigger"], 1)
    prod = [f"prod-{n}" for n in range(count)]
    world.put(*(failed_sync(name, world.now) for name in prod))
    world.run()
    [text] = slack.texts()
    assert (kinds_of(pager), len(pager.open)) == (["trigger"], 2)
    assert [name for name in prod if f"argocd/{name}" not in text] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            [on("core", name, TOKEN_EXPIRED) for name in DEV],
            lambda now: [on("core", f"prod-{n}", HOST_DOWN, now) for n in range(9)],
        ),
        (
            [on("core", name, TOKEN_EXPIRED) for name in DEV],
            lambda now: [on("core", "prod-0", sync="OutOfSync", phase="Running", at=now)],
        ),
        (
            [on(name, name, UNREACHABLE) for name in DEV],
            lambda now: [on("prod", f"prod-{n}", UNREACHABLE, now) for n in range(9)],
        ),
    ],
    ids=["the host's outage", "a sync that hangs", "the loss of prod"],
)
def test_an_old_incident_swallows_nothing(world, slack, pager, old, new):
    world.config["deep"] = True
    world.put(*old)
    skip_days(world, 3)
    assert (kinds_of(pager), len(slack.take())) == (["trigger"], 1)
    world.put(*new(world.now))
    world.run_for(70 * MINUTE)
    assert (kinds_of(pager), ["prod-0" in text for text in slack.texts()]) == (["trigger"], [True])


@both_modes
@pytest.mark.parametrize("heals_after", [20 * MINUTE, 2 * HOUR])
def test_what_lacks_a_dependency_is_no_member_of_an_incident_of_releases(
    world, pager, deep, heals_after
):
    world.config["deep"] = deep
    world.put(*(waiting(f"layer-{n}", "absent", at=world.now) for n in range(2)))
    world.put(*(failed_release(f"chart-{n}", world.now) for n in range(4)))
    world.run_for(heals_after)
    world.put(*(release(f"chart-{n}") for n in range(4)))
    world.run_for(2 * HOUR)
    assert sorted(key.rpartition("/")[2] for key in pager.open) == ["layer-0", "layer-1"]
    assert kinds_of(pager).count("trigger") == (2 if heals_after < HOUR else 3)


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        ({"conditions": [{"type": "ComparisonError"}]}, "ComparisonError"),
        ({"health": {"status": "Degraded", "lastTransitionTime": format_time(NOW)}}, "Degraded"),
    ],
)
def test_an_app_that_is_synced_by_hand_pages_for_a_failure(world, pager, status, reason):
    world.config["health"] = True
    world.put(blocked_app("manual"))
    world.run()
    world.put(blocked_app("manual", status=status))
    world.run_for(70 * MINUTE)
    assert [page["payload"]["class"] for page in pager.take()] == [reason]


def test_a_reaction_covers_only_what_that_message_named(world, bot):
    world.config["sinks"][2] |= {"name": "teams", "channels": ["team-*"]}
    world.config["sinks"][2] |= {"remind_every": "2h", "ack_reaction": "eyes"}
    for team in "abcd":
        world.put(merged(failed_sync(team, world.now), {"metadata": picking(f"team-{team}")}))
    world.run()
    threads = dict(zip((one["channel"] for one in bot.take()), bot.timestamps, strict=True))
    bot.reactions[threads["#team-a"]] = {"eyes": ["U0AAA"]}
    world.run_for(130 * MINUTE)
    reminded = {message["thread_ts"] for message in bot.take()}
    assert [team for team in "abcd" if threads[f"#team-{team}"] in reminded] == ["b", "c", "d"]


@both_modes
def test_suspending_every_member_ends_nothing(world, pager, bot, deep):
    world.config["deep"] = deep
    world.config["sinks"][2]["name"] = "bot"
    world.put(*map(failing, DEV))
    world.run()
    world.put(*(merged(failing(name), SUSPEND) for name in DEV))
    world.run_for(3 * HOUR)
    assert (kinds_of(pager), len(pager.open)) == (["trigger"], 1)
    assert [text for text in map(slack_text, bot.take()) if "✓" in text] == []
    world.put(*map(kustomization, DEV))
    world.run()
    assert (kinds_of(pager), pager.open) == (["resolve"], {})


@both_modes
def test_the_first_members_recovery_does_not_close_the_page_of_later_ones(world, pager, deep):
    world.config["deep"] = deep
    world.put(failed_release("first", world.now))
    world.run_for(15 * MINUTE)
    world.put(*(failed_release(f"later-{n}", world.now) for n in range(8)))
    world.run_for(50 * MINUTE)
    world.put(release("first"))
    world.run_for(2 * HOUR)
    assert (kinds_of(pager), len(pager.open)) == (["trigger"], 1)


@both_modes
def test_members_that_use_up_their_retries_in_turn_make_one_page(world, pager, deep):
    world.config["deep"] = deep
    began = world.now
    world.put(*(failed_release(f"chart-{n}", began) for n in range(8)))
    for n in range(8):
        world.put(failed_release(f"chart-{n}", began, is_final=True))
        world.run_for(15 * MINUTE)
    assert kinds_of(pager) == ["trigger"]


@both_modes
def test_a_failed_sync_beside_two_retries_that_succeed_is_one_page(world, pager, deep):
    world.config["deep"] = deep
    world.put(failed_sync("a", world.now), *(retrying_sync(name, world.now) for name in "bc"))
    world.run()
    world.put(app("b"), app("c"))
    world.run_for(3 * HOUR)
    assert (kinds_of(pager), len(pager.open)) == (["trigger"], 1)


@pytest.mark.parametrize("verb", ["silence", "ack"])
def test_mending_one_of_three_does_not_page_the_others_through_a_hold(world, pager, verb):
    world.config["sinks"][1]["notify_after"] = {"blocked": "30m"}
    world.put(*(failed_sync(name, world.now) for name in DEV))
    world.run()
    world.call(verb, "Incident/*/*", "--for", "1d")
    world.put(app(DEV[0]))
    world.run_for(4 * HOUR)
    assert pager.actions() == []
    world.run(after=DAY)
    assert pager.actions() == [("trigger", "SyncFailed")]


def test_suspending_and_resuming_a_root_pages_it_once(world, pager):
    world.config["deep"] = True
    world.put(waiting("web", "base"))
    for root in (failing("base"), merged(failing("base"), SUSPEND), failing("base")):
        world.put(root)
        world.run_for(90 * MINUTE)
    assert pager.actions() == [("trigger", "base")]


def test_a_root_that_recovers_first_keeps_its_page_open_for_what_still_waits(world, pager):
    world.config["deep"] = True
    world.put(failing("base"), waiting("web", "base"))
    for root in (failing("base"), kustomization("base"), failing("base"), kustomization("base")):
        world.put(root)
        world.run()
    assert pager.actions() == [("trigger", "base")]
    world.put(kustomization("web"))
    world.run()
    assert (pager.actions(), pager.open) == ([("resolve", "base")], {})


def test_apps_that_flap_together_are_kept_quiet_as_one_would_be(world, slack, pager):
    for _ in range(6):
        for step in (failed_sync, app):
            world.put(*(step(name, at=world.now) for name in DEV))
            world.run()
    assert kinds_of(pager) == ["trigger", "resolve"] * 3
    assert ["flapping" in text for text in slack.texts()] == [False, False, True]
    world.put(*(failed_sync(name, world.now) for name in DEV))
    world.run_for(70 * MINUTE)
    assert kinds_of(pager) == ["trigger"]


@both_modes
@pytest.mark.parametrize("left", [1, 2, 5], ids=lambda count: f"{count} left")
@pytest.mark.parametrize("message", [UNREACHABLE, NO_PATH, "CANARY"], ids=["shared", "own", "odd"])
def test_a_page_is_resolved_after_a_lost_state(world, pager, deep, left, message):
    """The failures look young to the new state, so its first run finds no incident."""
    world.config["deep"] = deep
    names = [f"app-{n}" for n in range(7)]
    world.put(*(on("edge", name, message, NOW - DAY) for name in names))
    world.run()
    assert len(pager.open) == 1
    world.put(*(on("edge", name) for name in names))
    world.put(*(on("edge", name, message, world.now) for name in names[:left]))
    world.state.unlink()
    world.run_for(15 * MINUTE)
    assert len(pager.open) == 1
    world.put(*(on("edge", name) for name in names))
    world.run()
    assert pager.open == {}


def test_a_failure_after_a_paged_pause_gets_a_page_of_its_own_urgency(world, pager):
    world.config["sinks"][1]["notify_after"] = {"AutoSyncOff": 0}
    for step in (blocked_app("x"), failed_sync("x", NOW)):
        world.put(step)
        world.run()
    assert kinds_of(pager) == ["trigger", "resolve", "trigger"]
    assert [page["severity"] for page in pager.open.values()] == ["error"]


def retried_for_minutes(now):
    return kustomization("x", "False", "PruneFailed", at=now - 2 * MINUTE)


def failing_since_an_old_success(now):
    history = [attempt("ReconciliationSucceeded", NOW - DAY)]
    ready = condition("Ready", "False", "BuildFailed", now)
    return kustomization("x", status={"conditions": [ready], "history": history})


@pytest.mark.parametrize("subject", [retried_for_minutes, failing_since_an_old_success])
def test_a_message_gives_the_age_on_the_clock(world, slack, subject):
    world.config["drift_age"] = "40m"
    world.run_for(50 * MINUTE, lambda: world.put(subject(world.now + 5 * MINUTE)))
    [text] = slack.texts()
    age = "42m" if subject is retried_for_minutes else "45m"
    assert (age in text, "2m" in text.replace(age, ""), "1d" in text) == (True, False, False)


def test_an_alert_names_twenty_members_and_says_how_to_list_the_rest(world, slack):
    world.put(*(failed_sync(f"app-{n:02}", world.now) for n in range(25)))
    world.run()
    [text] = slack.texts()
    assert ("app-19" in text, "app-20" in text, "and 5 more" in text) == (True, False, True)
    [command] = [part for part in text.split("`") if part.startswith("drift-reporter ")]
    listed = world.call(*command.split()[1:]).out
    assert [n for n in range(25) if f"argocd/app-{n:02}" not in listed] == []
