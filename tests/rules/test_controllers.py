"""A controller that stops renewing statuses, and installations in which none ever does."""

import pytest

from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from tests.support.objects import (
    NOW,
    app,
    blocked_app,
    failing,
    kustomization,
    merged,
    source,
)
from tests.support.receiver import answer

ARGO = "argocd-application-controller"


@pytest.fixture
def told(world, hook):
    """Gives what has been sent since it was last called."""
    world.config["sinks"][0]["events"] = ["stale", "blocked", "resolved", "blind"]
    return hook.news


def compared(subject, at, revision=None):
    sync = {"sync": {"revision": revision}} if revision else {}
    return merged(subject, {"status": {"reconciledAt": format_time(at)} | sync})


def apps(at, revision=None, names="abcde"):
    return [compared(app(name, at=NOW - DAY), at, revision) for name in names]


def layers(at, interval="10m"):
    # A second later than NOW, since the world renews those that are made with the defaults.
    return [kustomization(name, at=at + 1, spec={"interval": interval}) for name in "abcde"]


def report(world):
    return world.call("scan", "-o", "json").json()


def run_renewing(world, seconds, estate=apps):
    world.run_for(seconds, lambda: world.put(*estate(world.now)))


@pytest.mark.parametrize("estate", [apps, layers])
def test_each_stop_is_told_once_and_well_within_the_hour(world, told, estate):
    for _ in range(2):
        run_renewing(world, HOUR, estate)
        assert told() == []
        world.run_for(40 * MINUTE)
        assert told() == [("blind", None)]
        assert "seems to have stopped" in world.call("digest", "-o", "json").json()["verdict"]
        world.run_for(2 * HOUR)
        assert told() == []


def test_a_restart_of_ten_minutes_is_no_stop(world, told):
    world.put(*apps(NOW))
    world.run_for(15 * MINUTE)
    run_renewing(world, HOUR)
    assert told() == []


def test_what_it_left_in_flight_is_unknown_and_gets_a_threshold_to_catch_up(world, told):
    def estate(at):
        return [compared(app(name, "OutOfSync", phase="Running"), at) for name in "abcde"]

    run_renewing(world, 15 * MINUTE, estate)
    world.run_for(3 * HOUR)
    assert told() == [("blind", None)]
    assert "5 frozen" in world.call("digest", "-o", "json").json()["verdict"]
    run_renewing(world, 30 * MINUTE, estate)
    assert told() == []
    run_renewing(world, 45 * MINUTE, estate)
    assert {kind for kind, _ in told()} == {"stale"}


def test_what_was_stuck_before_the_stop_stays_so(world):
    stopped = NOW - 7 * HOUR
    hung = app("hung", "OutOfSync", phase="Running", at=NOW - DAY)
    world.put(*apps(stopped), compared(hung, stopped), compared(blocked_app("manual"), stopped))
    found = world.scan()
    assert [found[name]["state"] for name in ("a", "hung", "manual")] == [
        "unknown",
        "stale",
        "blocked",
    ]
    assert report(world)["stopped"] == [ARGO]


def test_a_minority_that_is_not_renewed_is_frozen_only_after_frozen_after(world):
    world.put(*apps(NOW), *apps(NOW - HOUR, names="x"), *apps(NOW - 7 * HOUR, names="y"))
    assert {name: one["reason"] for name, one in world.scan().items()} == {"y": "StatusFrozen"}
    assert report(world)["stopped"] == []


def test_chat_hears_once_of_a_shard_that_has_stopped(world, slack, pager):
    world.config["digest"] = False
    world.put(*apps(NOW, names="xyz"))
    run_renewing(world, 10 * HOUR)
    assert ["3 of 8 Applications are no longer renewed" in text for text in slack.texts()] == [True]
    assert pager.actions() == []


def test_a_quiet_repository_is_no_shard_where_only_commits_renew(world, told):
    world.config["digest"] = False
    world.put(*apps(NOW, names="xyz"))
    for commit in range(60):
        world.put(*apps(world.now, str(commit).ljust(40, "a")))
        world.run(after=10 * MINUTE)
    assert world.scan()["x"]["reason"] == "StatusFrozen"
    assert told() == []


def test_an_installation_that_renews_only_on_commits_is_told_of_once(world, told):
    world.config["digest"] = False
    for day in range(3):
        for commit in range(6):
            world.put(*apps(world.now, f"{day}{commit}".ljust(40, "a")))
            world.run(after=10 * MINUTE)
        for _ in range(8):
            world.run(after=3 * HOUR)
    assert told() == [("blind", None)]


def test_a_failure_in_an_installation_that_never_renews_is_still_announced(world, told):
    world.put(*apps(NOW - 30 * DAY))
    world.run()
    world.put(compared(app("a", "OutOfSync", phase="Running"), NOW))
    world.run_for(2 * HOUR)
    assert told() == [("blind", None), ("stale", "a")]


@pytest.mark.parametrize("spread", [0, 11 * MINUTE], ids=["together", "spread"])
def test_an_hourly_timer_is_not_an_hourly_stop(world, told, spread):
    def estate(now):
        times = (now - (now + n * spread) % HOUR for n in range(5))
        return [
            one for name, at in zip("abcde", times, strict=True) for one in apps(at, None, name)
        ]

    run_renewing(world, 6 * HOUR, estate)
    assert told() == []


@pytest.mark.parametrize("frozen_after", [0, "2d"])
def test_frozen_after_can_say_that_it_renews_slowly_or_never(world, frozen_after):
    world.config["frozen_after"] = frozen_after
    world.put(*apps(NOW - DAY))
    assert report(world)["verdict"] == "nothing is stale or blocked"


@pytest.mark.parametrize(("interval", "stopped"), [("1h", []), ("30m", ["kustomize-controller"])])
def test_a_kustomization_is_overdue_by_its_own_interval(world, interval, stopped):
    world.put(source(), *layers(NOW - HOUR, interval))
    assert report(world)["stopped"] == stopped


def test_a_scan_does_not_take_a_slow_timer_for_a_stop(world):
    world.put(*apps(NOW - 2 * HOUR))
    assert report(world)["verdict"] == "nothing is stale or blocked"


def test_a_stop_that_was_there_before_the_first_run_reaches_only_chat(world, slack, pager):
    world.put(*apps(NOW - DAY))
    world.run_for(HOUR)
    assert (["seems to have stopped" in text for text in slack.texts()], pager.take()) == (
        [True],
        [],
    )


@pytest.mark.parametrize("meddling", ["suspend", "delete"])
@pytest.mark.parametrize("names", ["a", "abcd"])
def test_a_stop_ends_only_when_a_status_is_renewed(world, pager, meddling, names):
    quick = [kustomization(name, at=NOW + 1, spec={"interval": "1m"}) for name in names]
    world.put(*layers(NOW, "24h")[len(names) :][: len(names)], *quick)
    world.put(kustomization("z", at=NOW + 1, spec={"interval": "1m"}))
    world.run_for(HOUR)
    assert pager.actions() == [("trigger", "kustomize-controller")]
    for one in quick:
        world.put(merged(one, {"spec": {"suspend": True}}))
        if meddling == "delete":
            world.remove(one["metadata"]["name"])
    world.run_for(HOUR)
    assert (pager.actions(), world.call("digest", "-o", "json").json()["stopped"]) == (
        [],
        ["kustomize-controller"],
    )
    run_renewing(world, 10 * MINUTE, layers)
    assert pager.open == {}


@pytest.mark.usefixtures("no_backoff")
def test_a_stop_that_begins_and_ends_while_pagerduty_is_down_is_still_told(world, pager):
    run_renewing(world, 15 * MINUTE)
    pager.always = answer(503)
    world.run(after=30 * MINUTE, code=1)
    world.put(*apps(world.now))
    world.run(code=1)
    pager.always = None
    world.run()
    assert [action for action, _ in pager.actions()] == ["trigger", "resolve"]


@pytest.mark.parametrize("deep", [False, True])
def test_an_agent_that_is_offline_is_not_blamed_on_the_hubs_controller(world, pager, deep):
    world.config |= {"deep": deep, "show": ["destination"]}

    def estate(place, names):
        where = {"spec": {"destination": {"name": place}}}
        return lambda at: [merged(one, where) for one in apps(at, names=names)]

    edge, hub = estate("edge", "abcde"), estate("hub", "xy")
    run_renewing(world, 15 * MINUTE, lambda at: edge(at) + hub(at))
    run_renewing(world, HOUR, hub)
    [summary] = [page["payload"]["summary"] for page in pager.take()]
    assert "5 of 7 Applications" in summary and "application-controller" not in summary
    assert ("They all deploy to edge" in summary) == deep
    assert world.call("digest", "-o", "json").json()["stopped"] == []
    world.run_for(30 * MINUTE)
    assert pager.actions() == [("trigger", ARGO)]


def test_a_failure_that_is_written_during_a_seeming_stop_is_announced(world, told):
    world.put(*layers(NOW - DAY))
    world.run_for(2 * HOUR, lambda: world.put(failing("broken", at=world.now)))
    assert told() == [("blind", None), ("stale", "broken")]
