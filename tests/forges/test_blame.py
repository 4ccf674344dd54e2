"""Which commit is told, and when."""

import pytest

from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from tests.support.commits import BAD, FIX, GOOD, LATER, SHOP, deployed, failed_sync, unrendered
from tests.support.failures import BAD_YAML, GENERATING, NO_BRANCH, TOKEN_EXPIRED, failed_release
from tests.support.objects import NOW, condition, kustomization, merged, source, waiting

RED, GREEN = "failure", "success"


def test_a_failed_render_is_told_at_once_and_only_once(world, forge):
    world.config["link"] = "https://argocd.example.com/applications/{{ name }}"
    world.put(unrendered("web"))
    world.run()
    [status] = forge.statuses[BAD]
    assert status["context"] == "drift-reporter/prod-eu/Application/argocd/web"
    assert status["description"].endswith("manifests do not render")
    assert (status["state"], status["target_url"][-4:]) == (RED, "/web")
    for words in ("does not deploy at this commit", "`web.yaml:3`", "Render this", "is 1111111"):
        assert words in forge.comment(7)
    assert "CANARY" not in forge.comment(7)

    forge.merge(LATER, NOW + 10, request=8)
    forge.requests.clear()
    world.run_for(2 * HOUR)
    assert (forge.requests, world.standing("web")) == ([], {"forge": "sent"})


def test_a_later_commit_that_mends_it_is_named_and_the_status_stays(world, forge):
    world.put(unrendered("web"))
    world.run()
    # A revert needs no sync, so the app's history still ends at the last good commit.
    world.put(deployed("web", FIX, last_good=GOOD))
    world.run()
    assert forge.states(BAD) == {"web": RED}
    assert "was mended by 4444444" in forge.comment(7) and "✗" not in forge.comment(7)
    world.run()
    assert world.stored().sinks["forge"].blames == []


def test_a_recovery_at_the_same_commit_turns_it_green(world, forge):
    world.put(failed_sync("web"))
    world.run()
    world.put(deployed("web", BAD))
    world.run()
    assert forge.states(BAD) == {"web": GREEN}
    assert "has deployed at 2222222 after all" in forge.comment(7)


def test_a_deleted_object_leaves_its_status(world, github):
    world.put(failed_sync("web"), deployed("other"))
    world.run()
    world.remove("web")
    world.run()
    assert (github.states(BAD), "has been deleted" in github.comment(7)) == ({"web": RED}, True)


def flux(name, attempted, reason, message="CANARY", applied=GOOD):
    status = {
        "lastAppliedRevision": f"main@sha1:{applied}",
        "lastAttemptedRevision": f"main@sha1:{attempted}",
        "conditions": [condition("Ready", "False", reason, message=message)],
    }
    return kustomization(name, status=status)


def repository(commit):
    return source(spec={"url": SHOP}, status={"artifact": {"revision": f"main@sha1:{commit}"}})


def test_another_failure_waits_until_it_is_stale_and_blames_the_first_commit(world, github):
    world.put(repository(BAD), flux("web", BAD, "HealthCheckFailed"))
    world.run()
    github.merge(LATER, NOW, request=8)
    world.put(repository(LATER), flux("web", LATER, "HealthCheckFailed"))
    world.run_for(HOUR)
    assert (github.requests, world.standing("web")) == ([], {"forge": "pending"})
    world.run()
    assert (github.states(BAD), github.states(LATER)) == ({"web": RED}, {})


def test_a_missing_path_is_blamed_on_the_commit_that_the_source_has(world, github):
    missing = "kustomization path not found: stat /x: no such file or directory"
    world.put(repository(BAD), flux("web", GOOD, "ArtifactFailed", missing))
    world.run()
    assert github.states(BAD) == {"web": RED}


def out_of_sync(policy):
    status = {"sync": {"status": "OutOfSync"}}
    return merged(
        deployed("web", BAD, last_good=GOOD), {"spec": {"syncPolicy": policy}, "status": status}
    )


BLAMELESS = {
    "a pause": [out_of_sync({"automated": None})],
    "drift": [out_of_sync({"automated": {"selfHeal": False}})],
    "a failure at a commit that had deployed": [failed_sync("web", GOOD)],
    "a shared fault": [unrendered("web", TOKEN_EXPIRED)],
    "many that fail alike for no known cause": [
        failed_sync(name, message="CANARY") for name in ("web", "b", "c")
    ],
    "a wait": [
        repository(BAD),
        flux("base", GOOD, "HealthCheckFailed"),
        merged(waiting("web", "base"), {"status": {"lastAttemptedRevision": f"main@sha1:{BAD}"}}),
    ],
}


@pytest.mark.parametrize("objects", BLAMELESS.values(), ids=BLAMELESS)
def test_these_blame_no_commit(world, github, objects):
    world.put(*objects)
    world.run_for(90 * MINUTE)
    assert (github.requests, world.standing("web")) == ([], {"forge": "no commit to blame"})


@pytest.mark.parametrize(
    ("subject", "why"),
    [
        (unrendered("web", NO_BRANCH), "commit not certain"),
        (unrendered("web", GENERATING + "CANARY"), "commit not certain"),
        (failed_release("web", NOW - DAY), "no commit of its own"),
    ],
)
def test_status_says_why_nothing_is_posted(world, github, subject, why):
    world.put(subject)
    world.run_for(90 * MINUTE)
    assert (github.requests, world.standing("web")) == ([], {"forge": why})
    assert f"forge: {why} (" in world.call("status", "web").out


def test_a_head_that_had_deployed_is_asked_for_once_and_not_blamed(world, github):
    github.merge(GOOD, NOW - 1000)
    world.put(unrendered("web"), unrendered("api"))
    world.run_for(15 * MINUTE)
    assert [one.method for one in github.requests] == ["GET"]


@pytest.mark.parametrize("is_the_fix", [True, False])
def test_a_head_that_argo_cd_has_not_seen_waits_for_its_verdict(world, github, is_the_fix):
    world.put(unrendered("web", compared=NOW - 200))
    world.run()
    assert github.states(BAD) == {}
    world.put(deployed("web", BAD) if is_the_fix else unrendered("web", compared=NOW + 100))
    world.run()
    assert github.states(BAD) == ({} if is_the_fix else {"web": RED})


def with_sources(subject, sources, revisions, history):
    status = {
        "sync": {"revision": None, "revisions": revisions},
        "history": [{"revisions": history, "deployedAt": format_time(NOW - 900)}],
        "operationState": {"operation": {"sync": {"revision": None, "revisions": revisions}}},
    }
    return merged(subject, {"spec": {"source": None, "sources": sources}, "status": status})


CHART = {"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": "1.x"}
OURS = {"repoURL": SHOP, "targetRevision": "main"}
OTHER = {"repoURL": SHOP.replace("shop", "base"), "targetRevision": "main"}
SECOND_FAILS = BAD_YAML.replace("1 of 1", "2 of 2")


@pytest.mark.parametrize(
    ("subject", "sources", "revisions", "history", "is_blamed"),
    [
        (failed_sync("web"), [CHART, OURS], ["1.0.0", BAD], ["1.0.0", GOOD], True),
        (failed_sync("web"), [CHART, OURS], ["1.1.0", BAD], ["1.0.0", GOOD], False),
        (failed_sync("web"), [CHART, OURS], ["1.1.0", BAD], ["1.0.0", BAD], False),
        (failed_sync("web"), [OURS, OURS], [BAD, BAD], [GOOD, GOOD], True),
        (failed_sync("web"), [OTHER, OURS], [FIX, BAD], [LATER, GOOD], False),
        (unrendered("web"), [CHART, OURS | {"ref": "v"}], ["1.x", "main"], ["1.0.0", GOOD], True),
        (unrendered("web", SECOND_FAILS), [OTHER, OURS], ["main", "main"], [LATER, GOOD], True),
        (unrendered("web", SECOND_FAILS), [OTHER | {"ref": "v"}, OURS], [], [LATER, GOOD], False),
    ],
)
def test_of_several_sources_only_a_certain_one_is_blamed(
    world, github, subject, sources, revisions, history, is_blamed
):
    world.put(with_sources(subject, sources, revisions, history))
    world.run()
    assert github.states(BAD) == ({"web": RED} if is_blamed else {})
    assert bool(github.requests) == is_blamed


def test_a_hydrated_app_blames_the_authors_commit(world, github):
    hydrator = {"currentOperation": {"phase": "Hydrated", "drySHA": BAD, "hydratedSHA": LATER}}
    spec = {"source": None, "sourceHydrator": {"drySource": OURS}}
    world.put(
        merged(failed_sync("web", LATER), {"spec": spec, "status": {"sourceHydrator": hydrator}})
    )
    world.run()
    assert (github.states(BAD), github.states(LATER)) == ({"web": RED}, {})


def test_a_commit_that_breaks_many_gets_a_few_statuses_and_one_comment(world, forge):
    names = [f"app-{n}" for n in range(30)]
    world.put(*map(failed_sync, names))
    world.run()
    assert list(forge.states(BAD)) == [*names[:5], "other objects"]
    assert forge.statuses[BAD][-1]["description"].startswith("25 more objects")
    assert "30 objects do not deploy" in forge.comment(7) and "10 more" in forge.comment(7)
    world.put(*(deployed(name, BAD) for name in names))
    world.run()
    assert set(forge.states(BAD).values()) == {GREEN}


def test_a_silence_holds_the_post_and_keeps_the_first_commit(world, github):
    world.put(deployed("web"))
    world.run()
    world.call("silence", "add", "web", "--for", "12m")
    world.put(failed_sync("web"))
    world.run()
    world.put(failed_sync("web", LATER))
    world.run()
    assert (github.requests, world.standing("web")) == ([], {"forge": "silenced"})
    world.run()
    assert github.states(BAD) == {"web": RED}


@pytest.mark.parametrize(
    ("keys", "standing"),
    [({"match": {"names": ["api"]}}, "unmatched"), ({"first_run": "silent"}, "recorded")],
)
def test_it_takes_the_keys_of_other_sinks(world, github, keys, standing):
    world.config["sinks"][0] |= keys
    world.put(failed_sync("web"))
    world.run_for(10 * MINUTE)
    assert (github.requests, world.standing("web")) == ([], {"forge": standing})


def test_what_failed_before_a_commit_came_does_not_blame_it(world, github):
    world.put(repository(GOOD), flux("web", GOOD, "HealthCheckFailed"), failed_sync("api", GOOD))
    world.run_for(2 * HOUR)
    world.put(repository(BAD), flux("web", BAD, "HealthCheckFailed"), failed_sync("api"))
    world.run_for(2 * HOUR)
    assert github.requests == []


@pytest.mark.parametrize("broken", [failed_sync, unrendered])
def test_a_commit_at_which_the_app_was_synced_with_no_deploy_is_good(world, github, broken):
    world.put(deployed("web", BAD, last_good=GOOD))
    world.run()
    world.put(broken("web"))
    world.run_for(15 * MINUTE)
    assert github.states(BAD) == {}


def test_such_a_commit_is_the_last_good_one(world, github):
    world.put(deployed("web", LATER, last_good=GOOD))
    world.run()
    world.put(failed_sync("web"))
    world.run_for(15 * MINUTE)
    assert "did deploy is 3333333" in github.comment(7) and len(github.statuses[BAD]) == 1


def test_one_repository_at_two_revisions_is_posted_once(world, github):
    sources = [OURS | {"targetRevision": "v1"}, OURS]
    world.put(with_sources(failed_sync("web"), sources, [FIX, BAD], [FIX, GOOD]))
    world.run()
    github.requests.clear()
    world.run_for(15 * MINUTE)
    assert (github.states(BAD), github.requests) == ({"web": RED}, [])


def test_a_head_that_came_long_after_the_failure_is_not_blamed(world, github):
    world.now += 3 * DAY
    github.merge(BAD, world.now - 10 * MINUTE, request=7)
    world.put(unrendered("web", compared=world.now))
    world.run_for(15 * MINUTE)
    assert (len(github.requests), world.standing("web")) == (1, {"forge": "commit not certain"})


def test_a_commit_that_deployed_turns_green_though_the_head_has_moved_on(world, github):
    world.put(failed_sync("web"))
    world.run()
    world.put(deployed("web", LATER, last_good=BAD))
    world.run()
    assert github.states(BAD) == {"web": GREEN}


def test_an_app_that_is_synced_by_hand_is_mended_once_it_renders(world, github):
    manual = {"spec": {"syncPolicy": {"automated": None}}}
    world.put(merged(unrendered("web"), manual))
    world.run()
    fixed = merged(
        deployed("web", FIX, last_good=GOOD), {"status": {"sync": {"status": "OutOfSync"}}}
    )
    world.put(merged(fixed, manual))
    world.run()
    assert "was mended by 4444444" in github.comment(7)
    github.merge(LATER, world.now, request=8)
    world.put(merged(unrendered("web", compared=world.now + MINUTE), manual))
    world.run()
    assert github.states(LATER) == {"web": RED}
