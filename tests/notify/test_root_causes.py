import pytest

from reporter.rules.times import DAY, HOUR, MINUTE
from tests.support.objects import NOW, failing, kustomization, merged, source, suspended, waiting

BROKEN = source(failing_since=NOW - DAY)


@pytest.fixture(autouse=True)
def _deep_and_green(world, hook, slack, pager):
    world.config["deep"] = True
    world.put(source(), *(kustomization(f"k{n}") for n in range(5)))
    world.run()


def test_people_hear_of_the_root_and_machines_of_everything(world, hook, slack, pager):
    world.put(BROKEN)
    world.run()
    [text] = slack.texts()
    assert text.count("✗") == 1
    assert "GitRepository *flux/repo* cannot fetch from Git (stale" in text
    assert "5 waiting on it: flux/k0, flux/k1, flux/k2, flux/k3, flux/k4" in text
    assert pager.actions() == [("trigger", "repo")]
    causes = {event["data"]["name"]: event["data"]["cause"] for event in hook.take()}
    assert causes == {"repo": None} | {f"k{n}": "GitRepository/flux/repo" for n in range(5)}

    world.put(kustomization("late"))
    world.run()
    assert (pager.actions(), hook.news()) == ([], [("stale", "late")])
    assert ["flux/late" in text and "k0" not in text for text in slack.texts()] == [True]
    assert world.standing("late")["slack"] == "grouped"
    digest = world.call("digest", "--dry-run").out
    assert (digest.count("✗"), "6 waiting on it" in digest) == (1, True)

    world.put(source())
    world.run()
    assert (slack.texts(), pager.open, len(hook.news())) == ([], {}, 7)


def test_a_sink_that_takes_dependants_but_not_their_root_is_told_once(world, slack, pager):
    for sink in world.config["sinks"]:
        sink["match"] = {"kinds": ["Kustomization"]}
    world.put(BROKEN)
    world.run()
    [text] = slack.texts()
    assert text.count("✗") == 1
    assert "*flux/repo* is the root cause" in text
    assert "5 waiting on it" in text
    assert pager.actions() == [("trigger", "repo")]
    world.put(kustomization("late"))
    world.run()
    assert (["flux/late" in text for text in slack.texts()], pager.actions()) == ([True], [])


def test_a_dependant_that_does_not_follow_its_root_is_announced_in_the_end(world, slack):
    world.put(failing("base"), waiting("quick", "base"), waiting("stuck", "base"))
    world.run()
    assert len(slack.texts()) == 1
    world.put(kustomization("base"))
    world.run()
    for ready in ("Unknown", "True"):
        world.put(kustomization("quick", ready, at=world.now))
        world.run()
    assert slack.texts() == []
    world.run(after=HOUR)
    [text] = slack.texts()
    assert (text.count("✗"), "flux/stuck" in text) == (1, True)


def test_an_object_suspended_by_hand_is_news_whatever_its_source_does(world, slack):
    world.put(BROKEN)
    world.run()
    slack.take()
    world.put(suspended("k3"))
    world.run()
    assert "*flux/k3* is suspended" in slack.texts()[0]


def test_silencing_a_root_quiets_chat_but_ignoring_it_does_not(world, slack):
    world.call("silence", "repo", "--for", "1h")
    world.put(BROKEN)
    world.run()
    assert slack.texts() == []
    world.call("silence", "remove", "repo")
    ignored = {"annotations": {"drift-reporter/ignore": "true"}}
    world.put(source(failing_since=NOW - DAY, metadata=ignored))
    world.run()
    assert "5 waiting on it" in slack.texts()[0]


def test_a_source_that_looks_young_again_frees_nobody(world, hook):
    world.put(BROKEN)
    world.run()
    hook.take()
    world.put(source(failing_since=world.now))
    world.run()
    assert hook.news() == []


def depending(subject, name):
    return merged(subject, {"spec": {"dependsOn": [{"name": name}]}})


@pytest.mark.parametrize("upstream", [suspended("infra"), kustomization("infra", "Unknown")])
def test_an_objects_own_failure_is_never_put_down_to_what_is_upstream(
    world, slack, pager, upstream
):
    world.put(upstream)
    world.run()
    slack.take(), pager.take()
    world.put(depending(failing("a"), "infra"), depending(failing("b"), "infra"))
    world.run()
    assert slack.texts()[0].count("(stale: BuildFailed)") == 2
    assert pager.actions() == [("trigger", "a"), ("trigger", "b")]


def test_dependants_wait_for_a_root_that_turns_stale_after_them(world, slack, pager):
    world.put(waiting("a", "base", at=NOW), waiting("b", "base", at=NOW))
    world.run_for(3 * HOUR, lambda: world.put(failing("base", at=world.now)))
    assert (len(slack.texts()), pager.actions()) == (1, [("trigger", "base")])


def test_chat_hears_of_an_unmatched_root_once_whatever_its_dependants_do(world, slack, pager):
    for sink in world.config["sinks"]:
        sink["match"] = {"names": ["a", "b"]}
    world.put(waiting("a", "base"), waiting("b", "base"))
    for ready in ["Unknown", "True"] * 3:
        world.put(kustomization("infra", ready, at=world.now))
        world.put(depending(failing("base", at=world.now), "infra"))
        world.run(after=HOUR)
    world.remove("a")
    world.run()
    assert len(slack.texts()) == 1
    assert pager.actions() == [("trigger", "base")]
    world.remove("b")
    world.run()
    assert (pager.actions(), pager.open) == ([("resolve", "base")], {})


@pytest.mark.parametrize("flags", [["--no-deep"], ["-l", "!source"]])
def test_not_looking_at_the_source_is_no_recovery(world, hook, flags):
    world.put(merged(BROKEN, {"metadata": {"labels": {"source": "yes"}}}))
    world.run()
    hook.take()
    for ready in ("Unknown", "True"):
        world.put(kustomization("k0", ready))
        world.run(*flags)
    world.run()
    assert hook.news() == []
    for _ in range(3):
        world.run(*flags, after=DAY + HOUR)
    assert len(hook.news()) == (5 if flags == ["--no-deep"] else 6)


def test_time_spent_waiting_does_not_count_against_a_healthy_rollout(world, slack, pager):
    world.put(waiting("top", "base", at=NOW))
    world.run_for(55 * MINUTE, lambda: world.put(failing("base", at=world.now)))
    world.put(
        kustomization("base"), depending(kustomization("top", "Unknown", at=world.now), "base")
    )
    world.run_for(HOUR)
    assert (slack.texts(), pager.actions()) == ([], [])


def test_a_retry_loop_that_begins_when_the_source_recovers_is_announced(world, pager):
    world.put(BROKEN)
    world.run()
    world.put(source())
    world.run_for(2 * HOUR, lambda: world.put(kustomization("k0", "Unknown", at=world.now)))
    assert pager.actions() == [("trigger", "repo"), ("trigger", "k0"), ("resolve", "repo")]


def test_a_loop_that_sometimes_waits_is_still_announced(world, pager):
    for reason in ["DependencyNotReady", "BuildFailed"] * 10:
        world.put(kustomization("k0", "False", reason, at=world.now))
        world.run()
    assert pager.actions() == [("trigger", "k0")]


def test_a_silenced_root_is_quiet_for_a_sink_that_takes_only_its_dependants(world, slack):
    world.config["sinks"][1]["match"] = {"kinds": ["Kustomization"]}
    world.call("silence", "repo", "--for", "1h")
    world.put(BROKEN)
    world.run()
    assert slack.texts() == []
    world.run(after=HOUR)
    assert len(slack.texts()) == 1


def test_a_failure_under_a_suspended_source_is_announced_after_the_threshold(world, pager):
    world.put(source(spec={"suspend": True}))
    world.run()
    world.run_for(2 * HOUR, lambda: world.put(failing("k0", at=world.now)))
    assert pager.actions() == [("trigger", "k0")]


def test_a_delayed_root_is_quiet_for_a_sink_that_takes_only_its_dependants(world, slack):
    world.config["sinks"][1] |= {
        "match": {"kinds": ["Kustomization"]},
        "notify_after": {"GitOperationFailed": "1h"},
    }
    world.put(BROKEN)
    world.run()
    assert slack.texts() == []
    world.run(after=HOUR)
    assert len(slack.texts()) == 1


def test_dependants_get_their_grace_from_the_run_that_sees_the_root_recovered(world, pager):
    world.put(failing("base"), *(waiting(f"k{n}", "base") for n in range(5)))
    world.run(after=HOUR)
    world.put(kustomization("base"))
    world.run(after=HOUR)
    world.run(after=HOUR)
    assert pager.actions() == [("trigger", "base")]
    world.run()
    assert pager.actions() == [("trigger", "DependencyNotReady"), ("resolve", "base")]


def test_what_only_waited_twice_is_not_flapping_when_it_fails_itself(world, hook):
    for step in (BROKEN, source()) * 2:
        world.put(step)
        world.run()
    hook.take()
    for step in (suspended("k0"), kustomization("k0"), suspended("k0")):
        world.put(step)
        world.run()
    assert [(e["type"][6:], e["data"]["flapping"]) for e in hook.take()] == [
        ("blocked", False),
        ("resolved", False),
        ("blocked", False),
    ]
