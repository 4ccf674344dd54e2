import pytest
from msgspec.structs import replace

from reporter.rules.findings import Finding, Key, Links, State, Verdict
from reporter.rules.roots import rooted
from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from tests.support.control_plane import RESOURCES
from tests.support.objects import (
    NEW,
    NOW,
    OLD,
    app,
    blocked_app,
    condition,
    failing,
    kustomization,
    project,
    release,
    source,
    waiting,
)


def verdicts(world, *flags):
    return {
        n: (r["state"], r["reason"], r["cause"]) for n, r in world.scan("--deep", *flags).items()
    }


def test_a_release_rests_on_its_chart_and_the_chart_on_its_repository(world):
    reference = {"sourceRef": {"kind": "HelmRepository", "name": "charts"}}
    world.put(
        source("charts", kind="HelmRepository", spec={"suspend": True}),
        source("flux-cache", kind="HelmChart", spec=reference),
        release("cache", status={"helmChart": "flux/flux-cache"}),
    )
    paused = ("blocked", "SourceSuspended", "HelmRepository/flux/charts")
    assert verdicts(world) == {
        "charts": ("blocked", "Suspended", None),
        "flux-cache": paused,
        "cache": paused,
    }


def test_a_static_oci_repository_and_a_young_source_failure_accuse_nobody(world):
    static = source("charts", kind="HelmRepository", spec={"type": "oci"})
    world.put(
        static | {"status": {}}, release("cache"), source(failing_since=NOW), kustomization("k")
    )
    assert verdicts(world) == {"repo": ("pending", "GitOperationFailed", None)}


def test_old_and_new_spellings_of_a_revision_are_the_same_commit(world):
    legacy = dict.fromkeys(["lastAppliedRevision", "lastAttemptedRevision"], f"main/{OLD}")
    behind = dict.fromkeys(legacy, f"main@sha1:{NEW}")
    world.put(
        source(), kustomization("same", status=legacy), kustomization("behind", status=behind)
    )
    assert verdicts(world) == {"behind": ("stale", "BehindSource", None)}


def test_a_missing_target_is_reported_but_never_named(world):
    orphan = kustomization("orphan", "False", "ArtifactFailed", source="CANARY-source")
    world.put(source(), orphan, waiting("lost", "CANARY-dependency"), waiting("next", "lost"))
    assert {name: found[2] for name, found in verdicts(world).items()} == {
        "orphan": "(missing source)",
        "lost": "(missing dependency)",
        "next": "Kustomization/flux/lost",
    }


@pytest.mark.parametrize("scope", [["-n", "flux"], ["-l", "!hidden"]])
def test_a_target_outside_the_scope_is_not_called_missing(world, scope):
    base = failing("base", namespace="infra", metadata={"labels": {"hidden": "yes"}})
    dependant = waiting("web")
    dependant["spec"]["dependsOn"] = [{"name": "base", "namespace": "infra"}]
    world.put(base, dependant, failing("other", namespace="infra"))
    assert verdicts(world)["web"][2] == "Kustomization/infra/base"
    assert verdicts(world, *scope)["web"][2] is None


@pytest.mark.parametrize("is_cycle", [False, True])
@pytest.mark.slow
def test_a_chain_of_ten_thousand(world, is_cycle):
    first = waiting("k0", "k9999") if is_cycle else failing("k0")
    world.put(*(waiting(f"k{n}", f"k{n - 1}") for n in range(9999, 0, -1)), first)
    world.put(waiting("tail", "k5"))
    causes = {name: found[2] for name, found in verdicts(world).items()}
    assert causes.pop("tail") == "Kustomization/flux/k0"
    assert causes.pop("k0") == ("(dependency cycle)" if is_cycle else None)
    assert set(causes.values()) == {"(dependency cycle)" if is_cycle else "Kustomization/flux/k0"}


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("is_cycle", [False, True])
def test_causes_take_linear_time(is_cycle, order):
    class CountedKey(Key):
        lookups = 0

        def __hash__(self):
            CountedKey.lookups += 1
            return super().__hash__()

    def lookups(size):
        keys = [CountedKey("Kustomization", "flux", str(n)) for n in range(size)]
        verdict = Verdict(State.STALE, "DependencyNotReady")
        objects = {
            key: Finding(key, "", verdict, 0, links=Links(dependencies=(keys[n - 1],)))
            for n, key in order(list(enumerate(keys)))
        }
        if not is_cycle:
            objects[keys[0]] = replace(objects[keys[0]], links=Links())
        CountedKey.lookups = 0
        rooted(objects, lambda key: True)
        return CountedKey.lookups

    assert lookups(10_000) <= 10.1 * lookups(1_000)


def window(kind, schedule, duration, **more):
    selects = (
        {} if {"applications", "namespaces", "clusters"} & set(more) else {"applications": ["*"]}
    )
    return {"kind": kind, "schedule": schedule, "duration": duration} | selects | more


NOON_DENY = ("deny", "0 11 * * *", "2h")
WINDOWS = {
    "active deny": ([window(*NOON_DENY)], "2026-06-01T13:00:00Z"),
    "inactive deny": ([window("deny", "0 1 * * *", "2h")], None),
    "just ended": ([window("deny", "0 11 * * *", "1h")], None),
    "firing this second": ([window("deny", "0 12 * * *", "1h")], None),
    "inactive allow": ([window("allow", "0 22 * * *", "1h")], "2026-06-01T22:00:00Z"),
    "one active allow": (
        [window("allow", "0 22 * * *", "1h"), window("allow", "0 11 * * *", "2h")],
        None,
    ),
    "deny beats allow": (
        [window("allow", "0 0 * * *", "24h"), window(*NOON_DENY)],
        "2026-06-01T13:00:00Z",
    ),
    "denies that overlap": (
        [window(*NOON_DENY), window("deny", "30 12 * * *", "2h")],
        "2026-06-01T14:30:00Z",
    ),
    "always": ([window("deny", "* * * * *", "1h")], "further notice"),
    "time zone": (
        [window("deny", "0 20 * * *", "2h", timeZone="Asia/Tokyo")],
        "2026-06-01T13:00:00Z",
    ),
    "bad zone is UTC": ([window(*NOON_DENY, timeZone="CANARY/Zone")], "2026-06-01T13:00:00Z"),
    "zone prefix": (
        [window("deny", "CRON_TZ=Asia/Tokyo 0 20 * * *", "2h")],
        "2026-06-01T13:00:00Z",
    ),
    "other app": ([window(*NOON_DENY, applications=["web-*"])], None),
    "braces": ([window(*NOON_DENY, applications=["{web,pri}c[a-z]ng"])], "2026-06-01T13:00:00Z"),
    "no lists": ([window(*NOON_DENY, applications=[])], None),
    "any list": (
        [window(*NOON_DENY, applications=["no"], clusters=["*-cluster"])],
        "2026-06-01T13:00:00Z",
    ),
    "every list": (
        [window(*NOON_DENY, applications=["no"], clusters=["*"], andOperator=True)],
        None,
    ),
    "every list hits": (
        [window(*NOON_DENY, applications=["*"], namespaces=["*-namespace"], andOperator=True)],
        "2026-06-01T13:00:00Z",
    ),
    "weekday 7 is an error": ([window("deny", "0 1 * * 7", "1h")], "further notice"),
    "days are not Go": ([window("deny", "0 1 1 1 *", "1d")], "further notice"),
    "day or weekday": ([window("deny", "0 11 15 * mon", "2h")], "2026-06-01T13:00:00Z"),
    "a step is no plain star": ([window("deny", "0 11 */2 * fri", "2h")], "2026-06-01T13:00:00Z"),
    "a question mark is": ([window("deny", "0 11 ? * fri", "2h")], None),
    "a step runs to the end": ([window("deny", "0 1/10 * * *", "90m")], "2026-06-01T12:30:00Z"),
    "30 February or Monday": ([window("allow", "0 0 30 2 mon", "1h")], "2027-02-01T00:00:00Z"),
    "30 February": ([window("deny", "0 0 30 2 *", "1h")], None),
}


@pytest.mark.parametrize(("windows", "until"), WINDOWS.values(), ids=WINDOWS)
def test_sync_windows(world, windows, until):
    world.put(project(*windows), app("pricing", "OutOfSync", at=NOW - DAY))
    found = world.scan("--deep")["pricing"]
    if until:
        assert (found["state"], found["reason"]) == ("pending", "SyncWindow")
        assert found["detail"].endswith(f"held by sync window until {until}")
    else:
        assert (found["state"], found["reason"]) == ("stale", "OutOfSync")


def test_the_own_clock_does_not_run_behind_a_window(world, hook):
    world.config["deep"] = True
    undated = app("pricing", "OutOfSync", status={"operationState": None})
    world.put(project(window("deny", "0 11 * * *", "4h")), undated)
    world.run_for(4 * HOUR - 5 * MINUTE)
    assert hook.news() == []
    world.run_for(15 * MINUTE)
    assert hook.news() == [("stale", "pricing")]


@pytest.mark.parametrize(("strategy", "early"), [("RollingSync", []), ("AllAtOnce", ["blocked"])])
def test_a_rolling_sync_goes_stale_only_by_the_own_clock(world, hook, strategy, early):
    world.config["deep"] = True
    owner = project(name="fleet") | {
        "kind": "ApplicationSet",
        "spec": {"strategy": {"type": strategy}},
    }
    owned = {"ownerReferences": [{"kind": "ApplicationSet", "name": "fleet"}]}
    world.put(owner, blocked_app("child", at=NOW - DAY, metadata=owned))
    world.run_for(HOUR)
    assert [kind for kind, _ in hook.news()] == early
    world.run_for(HOUR)
    assert hook.news() == ([] if early else [("stale", "child")])


def test_an_attempt_is_left_alone_until_its_own_timeout(world, hook):
    world.config["deep"] = True
    world.put(kustomization("slow", "Unknown", spec={"timeout": "2h"}))
    world.run_for(2 * HOUR)
    assert hook.news() == []
    world.run_for(15 * MINUTE)
    assert hook.news() == [("stale", "slow")]


def test_frozen_statuses_are_in_the_headline_and_one_blind_event(world, hook):
    world.config |= {"deep": True}
    world.config["sinks"][0]["events"] = ["stale", "blocked", "blind", "digest"]
    world.put(*(app(f"a{n}", status={"reconciledAt": format_time(NOW - DAY)}) for n in range(30)))
    report = world.call("scan").out.splitlines()
    assert report[1] == "  argocd-application-controller seems to have stopped, 30 frozen"
    assert report[4].split() == ["·", "argocd/a0", "status", "not", "renewed", "for", "1d"]
    assert "      · 30 with a frozen status: is the controller running?" in report
    world.run_for(3 * HOUR)
    assert hook.news() == [("blind", None)]
    world.call("digest")
    text = hook.take()[0]["data"]["text"]
    assert "Status frozen on 30" in text
    assert "? Application argocd/a0" in text
    world.config["frozen_after"] = 0
    assert world.scan() == {}


PRUNABLE = {"status": "OutOfSync", "requiresPruning": True}
HOOK, CONFIRM = PRUNABLE | {"hook": True}, PRUNABLE | {"requiresDeletionConfirmation": True}
PRUNING = {"operationState": {"operation": {"sync": {"prune": True}}}}
APPROVED = {"annotations": {"argocd.argoproj.io/deletion-approved": format_time(NOW)}}


def hydrating(phase):
    operation = {"phase": phase, "startedAt": format_time(NOW - DAY)}
    return app("x", status={"sourceHydrator": {"currentOperation": operation}})


def differing(*resources, status=None, **change):
    status = {"resources": list(resources)} | (status or {})
    return app("x", "OutOfSync", status=status, **{"at": NOW - 10 * MINUTE} | change)


APPS = {
    "only pruning is left": (differing(PRUNABLE, {"status": "Synced"}), "blocked NeedsPruning"),
    "more is left": (differing(PRUNABLE, {"status": "OutOfSync"}), "pending OutOfSync"),
    "a hook is no leftover": (differing(HOOK), "pending OutOfSync"),
    "pruning is on": (
        differing(PRUNABLE, spec={"syncPolicy": {"automated": {"prune": True}}}),
        "pending OutOfSync",
    ),
    "confirm": (
        differing(CONFIRM, phase="Running", status=PRUNING),
        "blocked AwaitingConfirmation",
    ),
    "confirmed": (
        differing(CONFIRM, phase="Running", status=PRUNING, metadata=APPROVED),
        "pending SyncRunning",
    ),
    "failed at another revision": (
        app("x", phase="Failed", status={"sync": {"revision": OLD}}),
        None,
    ),
    "a failed dry run": (
        app(
            "x",
            phase="Failed",
            status={"operationState": {"operation": {"sync": {"dryRun": True}}}},
        ),
        None,
    ),
    "hydrating": (hydrating("Hydrating"), "stale Hydrating"),
    "hydration failed": (hydrating("Failed"), "stale HydrationFailed"),
    "hydrated": (hydrating("Hydrated"), None),
    "malformed is not unclaimed": (
        app("x", status={"sync": 5}, metadata={"creationTimestamp": format_time(NOW - DAY)}),
        "unknown Unreported",
    ),
}


@pytest.mark.parametrize(("subject", "expected"), APPS.values(), ids=APPS)
def test_applications(world, subject, expected):
    world.put(subject)
    found = verdicts(world).get("x")
    assert (found and f"{found[0]} {found[1]}") == expected


def test_counters_are_remembered_only_for_apps_healed_lately(world):
    world.put(app("lately", heals=1), app("long-ago", heals=9, at=NOW - DAY), app("never"))
    world.run("--deep")
    assert list(world.stored().memory.corrections) == ["Application/argocd/lately"]
    world.run("--deep", after=HOUR + 1)
    assert world.stored().memory.corrections == {}


def test_a_set_outside_the_selector_explains_its_apps_and_is_not_judged(world):
    status = {"conditions": [condition("ErrorOccurred", "True", at=NOW - DAY)]}
    rolling = {"kind": "ApplicationSet", "spec": {"strategy": {"type": "RollingSync"}}}
    owned = {"ownerReferences": [{"kind": "ApplicationSet", "name": "set"}], "labels": {"a": "b"}}
    world.put(project(name="set") | rolling | {"status": status}, blocked_app("x", metadata=owned))
    assert verdicts(world, "-l", "a") == {"x": ("pending", "RollingSync", None)}
    assert verdicts(world)["set"][0] == "stale"


def test_a_stopped_controller_reaches_chat_without_being_asked_for(world, slack):
    world.config["deep"] = True
    world.put(kustomization("only", at=NOW - DAY))
    assert verdicts(world) == {"only": ("unknown", "StatusFrozen", None)}
    world.run_for(2 * HOUR)
    [text] = slack.texts()
    assert "kustomize-controller seems to have stopped" in text


def test_kinds_without_objects_are_left_out_of_the_report(world):
    world.put(
        source(),
        {
            "apiVersion": RESOURCES["Bucket"][0],
            "kind": "BucketList",
            "items": [],
            "metadata": {"name": ""},
        },
    )
    assert [kind["kind"] for kind in world.call("scan", "--deep", "-ojson").json()["kinds"]][
        -1
    ] == "Bucket"
    report = world.call("scan", "--deep").out
    assert ("GitRepository" in report, "Bucket" in report) == (True, False)


def test_a_suspended_object_has_no_cause_and_is_the_cause_of_what_waits_on_it(world):
    paused = kustomization("paused", spec={"suspend": True})
    world.put(source(failing_since=NOW - DAY), paused, waiting("next", "paused", source="other"))
    found = verdicts(world)
    assert (found["paused"][2], found["next"][2]) == (None, "Kustomization/flux/paused")


def test_by_default_a_release_rests_on_the_chart_that_its_status_names(world):
    chart = source("flux-cache", kind="HelmChart", failing_since=NOW - DAY)
    world.put(chart, release("cache", status={"helmChart": "flux/flux-cache"}))
    found = world.scan()["cache"]
    assert (found["reason"], found["cause"]) == ("SourceFailing", "HelmChart/flux/flux-cache")


def test_by_default_a_failed_health_check_rests_on_the_failing_object_with_its_labels(world):
    labels = {
        f"kustomize.toolkit.fluxcd.io/{k}": v for k, v in [("name", "owner"), ("namespace", "flux")]
    }
    owner = kustomization("owner", "False", "HealthCheckFailed", at=NOW - DAY)
    world.put(owner, failing("child", metadata={"labels": labels}))
    assert world.scan()["owner"]["cause"] == "Kustomization/flux/child"


def running(since, **initiator):
    started_by = {"operationState": {"operation": {"initiatedBy": initiator}}}
    return app("pricing", "OutOfSync", phase="Running", at=since, status=started_by)


SINCE_TEN = ("deny", "0 10 * * *", "4h")
RUNNING = {
    "automatic": (running(NOW - 2 * HOUR, automated=True), window(*SINCE_TEN), "SyncWindow"),
    "manual": (running(NOW - 2 * HOUR), window(*SINCE_TEN), "SyncWindow"),
    "let through": (running(NOW - 2 * HOUR), window(*SINCE_TEN, manualSync=True), "SyncRunning"),
    "may overrun": (running(NOW - 2 * HOUR), window(*SINCE_TEN, syncOverrun=True), "SyncRunning"),
    "hung before": (running(NOW - 5 * HOUR, automated=True), window(*SINCE_TEN), "SyncRunning"),
}


@pytest.mark.parametrize(("subject", "closed", "reason"), RUNNING.values(), ids=RUNNING)
def test_a_running_sync_behind_a_window(world, subject, closed, reason):
    world.put(subject, project(closed))
    assert verdicts(world)["pricing"][1] == reason
