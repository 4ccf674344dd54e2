"""Timelines of one object's clock, and of episodes whose object is out of sight."""

import pytest

from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from tests.support.objects import (
    NEW,
    NOW,
    OLD,
    app,
    condition,
    failing,
    kustomization,
    release,
    source,
    suspended,
    waiting,
)


def now_and_then(world, seconds, make):
    world.run_for(seconds, lambda: world.put(make(world.now)))


def in_flight(now, **change):
    return kustomization("x", "Unknown", "Progressing", at=now, **change)


def standing(world):
    [episode] = world.call("status", "x", "-o", "json").json()["episodes"]
    return episode["state"], episode["reason"]


def test_a_new_applied_revision_restarts_it_on_a_controller_without_history(world, hook):
    def deploying(now):
        applied = f"{now:040x}"
        return in_flight(now, status={"lastAppliedRevision": applied})

    now_and_then(world, 3 * HOUR, deploying)
    assert hook.news() == []


def test_deploys_that_never_bring_an_app_into_line_do_not(world, hook):
    def leftover(now):
        phase = "Running" if now % (20 * MINUTE) == 0 else "Succeeded"
        history = [{"deployedAt": format_time(now)}]
        return app("x", "OutOfSync", phase=phase, at=now, status={"history": history})

    now_and_then(world, 80 * MINUTE, leftover)
    assert hook.news() == [("stale", "x")]


def test_the_end_of_a_wait_restarts_it_only_once(world, hook):
    now_and_then(world, 45 * MINUTE, lambda now: waiting("x", at=now))
    now_and_then(world, 45 * MINUTE, in_flight)
    assert hook.news() == []
    now_and_then(world, 5 * MINUTE, lambda now: waiting("x", at=now))
    now_and_then(world, 20 * MINUTE, in_flight)
    assert hook.news() == [("stale", "x")]


def test_what_is_stale_stays_so_when_the_wall_clock_steps_back(world, hook):
    now_and_then(world, 2 * HOUR, lambda now: failing("x", at=now))
    world.put(failing("x", at=NOW))
    world.run(after=-2 * HOUR)
    assert (hook.news(), standing(world)) == ([("stale", "x")], ("stale", "BuildFailed"))


RETRIES = {
    "Flux": (failing("x"), in_flight(NOW), "BuildFailed"),
    "Argo CD": (
        app("x", "OutOfSync", phase="Failed"),
        app("x", "OutOfSync", phase="Running"),
        "SyncRetrying",
    ),
    "after a pause": (suspended("x"), in_flight(NOW), "Reconciling"),
}


@pytest.mark.parametrize(("before", "retry", "reason"), RETRIES.values(), ids=RETRIES)
def test_a_retry_in_flight_keeps_the_failure_as_its_reason(world, before, retry, reason):
    for subject in (before, retry):
        world.put(subject)
        world.run()
    assert standing(world)[1] == reason


def test_a_retry_in_flight_keeps_the_last_diagnosis_and_resources(world, hook):
    world.config["show"] = ["diagnosis", "resources"]
    message = (
        "health check failed after 5m0s: timeout waiting for: [Deployment/a/b status: 'Failed']"
    )
    ready = condition("Ready", "False", "HealthCheckFailed", message=message)
    world.put(kustomization("x", status={"conditions": [ready]}))
    world.run()
    now_and_then(world, 70 * MINUTE, in_flight)
    [data] = [event["data"] for event in hook.take()]
    assert (data["diagnosis"], data["resources"][0]["name"]) == ("WorkloadNotReady", "b")


@pytest.fixture
def on_a_dead_source(world, hook):
    world.config["deep"] = True
    world.put(source(failing_since=NOW - DAY), kustomization("x"))
    world.run()
    assert sorted(hook.news()) == [("stale", "repo"), ("stale", "x")]


def test_a_pass_on_a_dead_source_is_no_recovery(world, hook, on_a_dead_source):
    for subject in (in_flight(NOW), kustomization("x")):
        world.put(subject)
        world.run()
        assert standing(world) == ("stale", "SourceFailing")
    world.put(source())
    world.run()
    assert sorted(hook.news()) == [("resolved", "repo"), ("resolved", "x")]


def test_nor_is_green_on_a_source_that_is_no_longer_looked_at(world, hook, on_a_dead_source):
    world.config["deep"] = False
    world.run()
    world.run(after=DAY)
    assert hook.news() == []
    world.run()
    assert hook.news() == [("resolved", "x")]


def test_a_consumer_that_was_listed_after_a_new_commit_is_not_behind(world, hook):
    world.config["deep"] = True
    world.put(source(), kustomization("x"))
    world.run()
    for revision in (NEW, OLD):
        applied = dict.fromkeys(["lastAppliedRevision", "lastAttemptedRevision"], revision)
        world.put(kustomization("x", status=applied))
        world.run()
    assert hook.news() == []


@pytest.mark.parametrize("narrowed", [{"namespaces": ["other"]}, {"selector": "team"}])
def test_what_leaves_the_scope_stays_open_for_the_backlog_age(world, hook, narrowed):
    labelled = release("kept", namespace="other", metadata={"labels": {"team": "a"}})
    world.put(suspended("x"), labelled)
    world.run()
    world.config |= narrowed
    for after in (MINUTE, MINUTE, DAY):
        world.run(after=after)
    assert hook.news() == [("blocked", "x")]
    world.run()
    assert hook.news() == [("resolved", "x")]
