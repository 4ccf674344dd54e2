import pytest

from reporter.rules.explaining.advice import next_step
from reporter.rules.times import DAY, HOUR, MINUTE
from tests.support.objects import (
    NOW,
    OLD,
    app,
    attempt,
    blocked_app,
    condition,
    failing,
    kustomization,
    release,
    stalled,
    suspended,
)


def test_the_webhook_body(world, hook):
    world.run()
    world.put(blocked_app("billing", namespace="shop"))
    world.run()
    [event] = hook.take()
    assert event["id"].startswith("evt_")
    assert (event["type"], event["timestamp"]) == ("drift.blocked", "2026-06-01T12:05:00Z")
    detail = "OutOfSync 4c1d9e2, last synced 1h ago (auto-sync off)"
    assert event["data"] == {
        "cluster": "prod-eu",
        "reconciler": "Argo CD",
        "kind": "Application",
        "namespace": "shop",
        "name": "billing",
        "state": "blocked",
        "previous": "synced",
        "reason": "AutoSyncOff",
        "revision": "4c1d9e2",
        "detail": detail,
        "cause": None,
        "firstSeen": "2026-06-01T12:05:00Z",
        "text": "prod-eu: shop/billing is waiting for a manual sync. Application is blocked "
        "(AutoSyncOff): at 4c1d9e2, last synced 1h ago (auto-sync off). "
        "Look with: argocd app get shop/billing --show-operation",
        "command": "argocd app get shop/billing --show-operation",
        "labels": {},
        "link": None,
        "existing": False,
        "flapping": False,
        "over": False,
        "closedAt": None,
        "outcome": None,
        "waiting": 0,
        "commit": "4c1d9e2",
        "commitLink": None,
        "nextStep": next_step(None, "AutoSyncOff", "Application", "shop", "billing").replace(
            "`", ""
        ),
        "runbook": None,
    }


LOOPS = {
    "flux retries": lambda now, n: kustomization("x", ["False", "Unknown"][n % 2], at=now),
    "argo self-heal": lambda now, n: app("x", "OutOfSync", at=now, heals=n),
    "argo caught between blows": lambda now, n: app(
        "x", ["OutOfSync", "Synced"][n % 3 > 0], at=now, heals=n
    ),
}


@pytest.mark.parametrize("loop", LOOPS.values(), ids=LOOPS)
@pytest.mark.parametrize("own_clock", [True, False])
def test_a_loop_with_fresh_timestamps_is_announced_once_after_the_threshold(
    world, hook, loop, own_clock
):
    world.config["own_clock"] = own_clock
    for n in range(40):
        world.put(loop(NOW + n * 5 * MINUTE, n))
        world.run()
    events = hook.take()
    assert [(e["type"], e["data"]["detail"][-3:]) for e in events] == [
        ("drift.stale", " 1h")
    ] * own_clock
    assert all(e["timestamp"][11:16] in ("13:05", "13:10") for e in events)


def test_healthy_deploys_in_flight_are_never_announced(world, hook):
    for n in range(60):
        now = NOW + n * 5 * MINUTE
        succeeded = {"history": [attempt("ReconciliationSucceeded", now - MINUTE)]}
        rollout = [
            app("slow", "OutOfSync", phase="Running", at=now - n % 10 * 5 * MINUTE),
            app("slow"),
        ]
        # A quiet app's new commit, caught before its sync, then during it, then after.
        quiet = [app("quiet"), app("quiet", "OutOfSync", at=NOW - 9 * DAY)]
        quiet += [app("quiet", "OutOfSync", phase="Running", at=now)]
        world.put(kustomization("busy", "Unknown", at=now, status=succeeded), rollout[n % 10 == 9])
        world.put(quiet[n % 3])
        world.run()
    assert hook.news() == []


UNDATED = app("x", "OutOfSync", status={"operationState": None})


def test_time_without_runs_is_not_time_seen_differing(world, hook):
    world.put(UNDATED)
    world.run()
    world.run()
    world.run(after=3 * DAY)
    world.run_for(55 * MINUTE)
    assert hook.news() == []
    world.run()
    assert hook.news() == [("stale", "x")]


@pytest.mark.parametrize("interval", [HOUR + MINUTE, DAY])
def test_the_gaps_of_a_slow_schedule_are_not_missed_runs(world, hook, interval):
    world.run()
    world.put(UNDATED)
    for expected in ([], [("stale", "x")]):
        world.run(after=interval)
        assert hook.news() == expected


def test_nothing_has_been_failing_since_before_it_was_last_seen_synced(world, hook):
    world.run()
    history = [attempt("ReconciliationSucceeded", NOW - 11 * HOUR)]
    world.run_for(HOUR, lambda: world.put(failing("x", at=world.now, status={"history": history})))
    assert hook.news() == []
    world.run_for(10 * MINUTE)
    assert hook.news() == [("stale", "x")]


TENTATIVE = {
    "old last sync": app("x", "OutOfSync", at=NOW - DAY),
    "old last success": failing(
        "x", at=NOW + 2 * HOUR, status={"history": [attempt("ReconciliationSucceeded", NOW - DAY)]}
    ),
    "failed at another revision": app(
        "x", "OutOfSync", phase="Failed", status={"sync": {"revision": OLD}}
    ),
}


@pytest.mark.parametrize("subject", TENTATIVE.values(), ids=TENTATIVE)
class TestAVerdictThatMayBeANewCommit:
    def test_is_no_news_at_its_first_sighting(self, world, hook, subject):
        world.run()
        world.put(subject)
        world.now += 2 * HOUR
        assert "1 pending" in world.run().out
        assert hook.news() == []
        world.run_for(65 * MINUTE)
        assert len(hook.news()) == 1

    def test_is_not_held_on_a_first_run(self, world, hook, subject):
        world.put(subject)
        world.run()
        assert [event["data"]["existing"] for event in hook.take()] == [True]

    def test_is_not_held_at_threshold_zero(self, world, hook, subject):
        world.config["drift_age"] = 0
        world.run()
        world.put(subject)
        world.run()
        assert len(hook.news()) == 1


def test_a_doubtful_block_is_held_for_one_run(world, hook):
    world.run()
    world.put(TENTATIVE["failed at another revision"])
    assert "held until the next run" in world.run().out
    assert (hook.news(), world.standing("x")) == ([], {"hook": "held"})
    world.run()
    assert [event["data"]["previous"] for event in hook.take()] == ["synced"]


STALLED = release("x", condition("Stalled", "True", "RetriesExceeded"))
PAUSED = release("x", spec={"suspend": True})
FAILING = release("x", condition("Ready", "False", "UpgradeFailed", NOW - DAY))
TIMELINES = {
    "another reason is no news": (
        [failing("x"), kustomization("x", "False", "PruneFailed", at=NOW - DAY)],
        ["stale", ""],
    ),
    "stale stays stale": (
        [failing("x"), kustomization("x", "Unknown"), failing("x")],
        ["stale", "", ""],
    ),
    "each state once": ([FAILING, STALLED, FAILING, STALLED], ["stale", "blocked", "", ""]),
    "pause to failure, once": ([PAUSED, STALLED, PAUSED, STALLED], ["blocked", "blocked", "", ""]),
    "failure to pause is no news": ([STALLED, PAUSED], ["blocked", ""]),
    "a stall after a pause, by way of pending": (
        [PAUSED, FAILING, STALLED],
        ["blocked", "", "blocked"],
    ),
    "stale again, a threshold after a pause": (
        [FAILING, PAUSED, *[FAILING] * 14],
        ["stale", "blocked", *[""] * 13, "stale"],
    ),
    "unknown changes nothing": (
        [suspended("x"), kustomization("x", spec={"suspend": 5}), suspended("x")],
        ["blocked", "", ""],
    ),
    "a recreated object starts again": (
        [suspended("x", metadata={"uid": "1"}), suspended("x", metadata={"uid": "2"})],
        ["blocked", "resolved blocked"],
    ),
    "a pending episode ends in silence": ([app("x", "OutOfSync"), app("x")], ["", ""]),
}


@pytest.mark.parametrize(("steps", "expected"), TIMELINES.values(), ids=TIMELINES)
def test_what_is_news(world, hook, steps, expected):
    told = []
    for step in steps:
        world.put(step)
        world.run()
        told.append(" ".join(kind for kind, _ in hook.news()))
    assert told == expected
    ids = [request.json()["id"] for request in hook.requests]
    assert len(set(ids)) == len(ids)


def test_the_clock_restarts_when_someone_unblocks_it(world, hook):
    world.put(suspended("x"))
    world.run_for(3 * HOUR)
    assert hook.news() == [("blocked", "x")]
    world.put(
        kustomization(
            "x", "Unknown", status={"conditions": [{"type": "Ready", "status": "Unknown"}]}
        )
    )
    world.run_for(HOUR)
    assert hook.news() == []
    world.run_for(10 * MINUTE)
    assert hook.news() == [("stale", "x")]


def test_an_episode_ends_as_synced_or_gone(world, hook):
    world.put(suspended("fixed"), suspended("deleted"))
    world.run()
    hook.take()
    world.put(kustomization("fixed"))
    world.remove("deleted")
    world.run()
    ends = {event["data"]["name"]: event["data"]["outcome"] for event in hook.take()}
    assert ends == {"fixed": "synced", "deleted": "gone"}


def test_a_dry_run_prints_and_neither_sends_nor_stores(world, slack):
    world.put(suspended("x"))
    assert "*flux/x* is suspended" in world.run("--dry-run").out
    assert (slack.requests, world.state.exists()) == ([], False)


def test_flapping(world, hook, slack, pager):
    world.run()
    for _ in range(6):
        for state in (stalled("x"), kustomization("x")):
            world.put(state)
            world.run()
    assert [(e["type"][6:], e["data"]["flapping"]) for e in hook.take()] == [
        (kind, flapping) for flapping in (False, False, True) for kind in ("blocked", "resolved")
    ]
    assert ["flapping" in text for text in slack.texts()] == [False, False, True]
    assert pager.open == {}
    digest = world.call("digest", "--dry-run").out
    assert "Not delivered to slack: 3 flapping" in digest
    assert "flux/x, flapping" in digest

    world.put(stalled("x"))
    world.run_for(HOUR)
    assert (hook.news(), world.standing("x")["hook"]) == ([], "flapping")
    world.run()
    assert hook.news() == [("blocked", "x")]
    assert list(pager.open) == ["drift-reporter/prod-eu/Kustomization/flux/x"]
    world.put(kustomization("x"))
    world.run()
    assert pager.open == {}

    world.run(after=7 * HOUR)
    hook.take()
    world.put(stalled("x"))
    world.run()
    assert [event["data"]["flapping"] for event in hook.take()] == [False]
