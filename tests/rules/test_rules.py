import pytest

from reporter.rules.reading.redact import safe_reason, safe_revision
from reporter.rules.times import DAY, HOUR, MINUTE, format_age, format_time, parse_duration
from tests.support.objects import (
    NEW,
    NOW,
    OLD,
    app,
    attempt,
    blocked_app,
    condition,
    kustomization,
    merged,
    release,
    suspended,
)

OLDER = NOW - 2 * HOUR
DELETING = {"deletionTimestamp": format_time(OLDER)}
SUCCESS = attempt("ReconciliationSucceeded", NOW - 3 * DAY)


def differing(**change):
    return app("x", "OutOfSync", **change)


def policy(automated):
    return {"syncPolicy": {"automated": automated}}


def operation(**fields):
    return {"operationState": fields}


def skipping(value):
    return {"annotations": {"argocd.argoproj.io/skip-reconcile": value}}


def errors(*pairs):
    return {"conditions": [{"type": t, "lastTransitionTime": format_time(at)} for t, at in pairs]}


CASES = {
    "deleting beats synced": (app("x", metadata=DELETING), "stale Deleting"),
    "skip-reconcile beats synced": (app("x", metadata=skipping("T")), "blocked ReconcileSkipped"),
    "skip-reconcile off": (app("x", metadata=skipping("false")), "synced"),
    "synced after a failure": (app("x", phase="Failed"), "blocked SyncFailed"),
    "oldest error": (
        app("x", "Unknown", status=errors(("SyncError", NOW), ("InvalidSpecError", OLDER))),
        "stale InvalidSpecError",
    ),
    "a warning is no error": (
        app("x", "Unknown", status=errors(("OrphanedResourceWarning", OLDER))),
        "unknown Unreported",
    ),
    "unrecognised status": (app("x", "outofsync"), "unknown Unreported"),
    "failure beats auto-sync off": (blocked_app("x", phase="Error"), "blocked SyncFailed"),
    "enabled false": (differing(at=OLDER, spec=policy({"enabled": False})), "blocked AutoSyncOff"),
    "just synced by hand": (blocked_app("x", at=NOW - 89), "pending OutOfSync"),
    "synced by hand, and still not": (blocked_app("x", at=NOW - 90), "blocked AutoSyncOff"),
    "requested by hand": (blocked_app("x", phase="Failed", operation={}), "pending SyncRunning"),
    "running by hand": (blocked_app("x", phase="Running", at=NOW), "pending SyncRunning"),
    "failing": (differing(phase="Running", status=operation(retryCount=2)), "pending SyncRetrying"),
    "two heals": (differing(heals=2), "pending OutOfSync"),
    "three heals": (differing(heals=3), "pending SelfHealLoop"),
    "three heals long ago": (differing(heals=3, at=NOW - HOUR), "pending OutOfSync"),
    "declines": (differing(at=OLDER, status=errors(("SyncError", NOW))), "blocked SyncError"),
    "an error that a sync has yet to clear": (
        differing(status=errors(("SyncError", OLDER))),
        "pending OutOfSync",
    ),
    "empty automated is on": (differing(spec=policy({"selfHeal": None})), "pending SelfHealOff"),
    "self-heal off, new commit": (
        differing(spec=policy({"selfHeal": None}), status={"sync": {"revision": OLD}}),
        "pending OutOfSync",
    ),
    "retrying": (
        differing(phase="Running", status=operation(startedAt=format_time(OLDER))),
        "stale SyncRunning",
    ),
    "running, no start": (
        differing(phase="Running", status=operation(startedAt=None)),
        "pending OutOfSync",
    ),
    "exactly the threshold": (differing(at=NOW - HOUR), "pending OutOfSync"),
    "one second past it": (differing(at=NOW - HOUR - 1), "stale OutOfSync"),
    "in the future": (differing(at=NOW + DAY), "pending OutOfSync"),
    "zero time": (
        differing(status=operation(finishedAt="0001-01-01T00:00:00Z")),
        "pending OutOfSync",
    ),
    "own threshold": (
        differing(at=OLDER, metadata={"annotations": {"drift-reporter/drift-age": "4h"}}),
        "pending OutOfSync",
    ),
    "null is absent": (
        differing(at=OLDER) | {"spec": {"syncPolicy": None}, "operation": None},
        "blocked AutoSyncOff",
    ),
    "a null status": (
        app("x", metadata={"creationTimestamp": format_time(OLDER)}) | {"status": None},
        "stale NeverReconciled",
    ),
    "mistyped policy": (differing(spec={"syncPolicy": "manual"}), "unknown Unreported"),
    "suspended though ready": (suspended("x"), "blocked Suspended"),
    "mistyped suspend": (kustomization("x", spec={"suspend": "true"}), "unknown Unreported"),
    "stalled beats deleting": (
        release("x", condition("Stalled", "True", "AccessDenied"), metadata=DELETING),
        "blocked AccessDenied",
    ),
    "flux deleting": (kustomization("x", metadata=DELETING), "stale Deleting"),
    "young failure": (kustomization("x", "False", "BuildFailed"), "pending BuildFailed"),
    "retry loop": (
        kustomization("x", "False", "BuildFailed", status={"history": [SUCCESS]}),
        "stale BuildFailed",
    ),
    "waiting is not failing": (
        kustomization("x", "False", "DependencyNotReady", status={"history": [SUCCESS]}),
        "pending DependencyNotReady",
    ),
    "retry caught in flight": (
        kustomization("x", "Unknown", status={"history": [attempt("PruneFailed", OLDER), SUCCESS]}),
        "stale PruneFailed",
    ),
    "a young failure after an old success": (
        kustomization("x", "Unknown", status={"history": [attempt("PruneFailed", NOW), SUCCESS]}),
        "pending PruneFailed",
    ),
    "rolled back without end": (
        release(
            "x",
            condition("Ready", "False", "RollbackSucceeded"),
            condition("Released", "False", "UpgradeFailed", OLDER),
        ),
        "stale UpgradeFailed",
    ),
    "the next upgrade of those": (
        release(
            "x",
            condition("Ready", "Unknown"),
            condition("Released", "False", "UpgradeFailed", OLDER),
        ),
        "stale UpgradeFailed",
    ),
    "an earlier spec": (
        release("x", condition("Ready", "True", observedGeneration=1), metadata={"generation": 2}),
        "pending SpecNotObserved",
    ),
    "healthy pass": (
        kustomization("x", "Unknown", status={"history": [SUCCESS]}),
        "pending Reconciling",
    ),
    "unapplied": (
        kustomization("x", at=OLDER, status={"lastAttemptedRevision": NEW}),
        "stale RevisionNotApplied",
    ),
    "no comparison for a release": (
        release("x", status={"lastAttemptedRevision": "2", "lastAppliedRevision": "1"}),
        "synced",
    ),
    "outdated drift": (
        release(
            "x",
            condition("Ready", "True"),
            condition("Drifted", "True", observedGeneration=1),
            metadata={"generation": 2},
        ),
        "synced",
    ),
    "no conditions": (kustomization("x", status={"conditions": []}), "unknown Unreported"),
}


@pytest.mark.parametrize(("subject", "expected"), CASES.values(), ids=CASES)
def test_first_matching_rule_wins(world, subject, expected):
    world.put(subject)
    found = world.scan().get("x")
    assert (f"{found['state']} {found['reason']}" if found else "synced") == expected


def test_at_threshold_zero_any_known_age_is_stale(world):
    world.put(app("new", "OutOfSync"), app("undated", "OutOfSync", status={"operationState": None}))
    found = world.scan("--drift-age", "-5m")
    assert found["new"]["state"] == "stale"
    assert found["undated"]["state"] == "pending"
    assert found["undated"]["detail"] == "OutOfSync 4c1d9e2, age unknown"


def test_a_bad_annotation_is_a_warning_and_ignored(world):
    names = ["drift-reporter/drift-age", "drift-reporter/ignore", "drift-reporter/silence-until"]
    world.put(blocked_app("x", metadata={"annotations": dict.fromkeys(names, "CANARY")}))
    result = world.run()
    assert all(name in result.err for name in names)
    assert "(blocked: AutoSyncOff)" in result.out


@pytest.mark.parametrize(
    ("candidates", "shown"),
    [
        ([f"main@sha1:{NEW}"], "4c1d9e2"),
        (["a@b@1234567"], "1234567"),
        ([1234567], "1234567"),
        (["1.2.3", OLD], "77ab03f"),
        (["123456"], "(revision withheld)"),
        ([NEW.upper()], "(revision withheld)"),
        ([NEW + "\n"], "(revision withheld)"),
        ([f"main/{NEW}"], "4c1d9e2"),
        ([f"feature/x/{NEW}"], "4c1d9e2"),
        (["fix/deadbeef"], "(revision withheld)"),
        (["tag@sha256:" + "a" * 64], "aaaaaaa"),
        (["a" * 64], "(revision withheld)"),
        ([None, ""], None),
    ],
)
def test_revision(candidates, shown):
    assert safe_revision(*candidates) == shown


@pytest.mark.parametrize(
    "reason", ["", None, "9Lives", "has space", "Ünï", "A" * 65, "Ok\n", "a_b"]
)
def test_an_odd_reason_is_withheld(reason):
    assert safe_reason(reason) == "(reason withheld)"


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("1h30m", 5400),
        ("1.5h", 5400),
        ("1H", 3600),
        ("2d", 2 * DAY),
        ("0", 0),
        ("-1h", 0),
        ("500ms", 0.5),
        ("30", None),
        ("", None),
        ("h", None),
        ("1w", None),
        ("9" * 30 + "h", None),
    ],
)
def test_duration(text, seconds):
    assert parse_duration(text) == seconds


def test_ages_use_one_unit_rounded_down():
    ages = [-5, 59, MINUTE, HOUR - 1, DAY - 1, 7 * DAY - 1]
    assert list(map(format_age, ages)) == ["0s", "59s", "1m", "59m", "23h", "6d"]


def test_details_say_what_to_do_about_a_retry_or_a_fight(world):
    retrying = operation(retryCount=4) | {"sync": {"revision": OLD}}
    world.put(
        app("old", "OutOfSync", phase="Running", status=retrying),
        app("shared", "OutOfSync", heals=7, status=errors(("SharedResourceWarning", NOW))),
    )
    assert {name: found["detail"] for name, found in world.scan().items()} == {
        "old": "OutOfSync 77ab03f, sync failed 4 times, retrying for 10s at the older 4c1d9e2",
        "shared": "OutOfSync 4c1d9e2, self-healed 7 times; another app has one of its resources",
    }


def failed_sync(task, listed):
    named = {"kind": "Job", "name": "a"}
    status = operation(syncResult={"resources": [named | task]})
    return app("x", phase="Failed", status=status | {"resources": [named | listed]})


MENDED = {
    "by hand": (failed_sync({"status": "SyncFailed"}, {"status": "Synced"}), False),
    "a hook": (failed_sync({"hookType": "PostSync", "hookPhase": "Failed"}, {"hook": True}), True),
    "a workload": (
        failed_sync({"status": "Synced", "hookPhase": "Failed"}, {"status": "Synced"}),
        True,
    ),
}


@pytest.mark.parametrize(("subject", "is_blocked"), MENDED.values(), ids=MENDED)
def test_only_deep_can_tell_that_a_failed_sync_was_mended(world, subject, is_blocked):
    world.put(subject)
    assert world.scan()["x"]["reason"] == "SyncFailed"
    assert ("x" in world.scan("--deep")) is is_blocked


def test_a_failed_app_that_then_renders_nothing_has_not_recovered(world, hook):
    world.config["deep"] = True
    emptied = app("x", status={"resources": None, "sourceType": "Helm"})
    for step in (app("x", "OutOfSync", phase="Failed"), emptied):
        world.put(step)
        world.run()
    assert hook.news() == [("blocked", "x")]
    assert world.scan()["x"]["reason"] == "NoResources"
    world.put(merged(emptied, {"spec": {"syncPolicy": {"automated": {"allowEmpty": True}}}}))
    world.run()
    assert hook.news() == [("resolved", "x")]


def test_one_needless_self_heal_after_each_deploy_is_no_loop(world, hook):
    def deploy():
        history = [{"deployedAt": format_time(world.now - 5)}]
        world.put(app("x", at=world.now, heals=1, status={"history": history}))

    world.run_for(3 * HOUR, deploy)
    assert hook.news() == []


def test_drift_that_is_corrected_at_every_pass_is_a_loop_until_it_stops(world, hook):
    released = condition("Released", "True", at=NOW - DAY)

    def correct():
        drifted = condition("Drifted", "False", at=world.now)
        world.put(release("x", condition("Ready", "True"), released, drifted))

    world.run_for(2 * HOUR, correct)
    assert [event["data"]["reason"] for event in hook.take()] == ["DriftLoop"]
    world.run_for(HOUR + 5 * MINUTE)
    assert hook.news() == [("resolved", "x")]


@pytest.mark.parametrize(
    "name", ["--server=evil", "-A", "a`b", "a b", "$(id)", "a'b", "a;b", "../a"]
)
@pytest.mark.parametrize("part", ["name", "namespace"])
def test_a_name_that_no_cluster_has_stays_out_of_commands(world, name, part):
    world.put(blocked_app("x", metadata={part: name}), suspended("y", metadata={part: name}))
    kinds = world.call("scan", "-o", "json").json()["kinds"]
    commands = [row["command"] for kind in kinds for row in kind["objects"]]
    assert len(commands) == 2
    assert all("INVALID_NAME" in command and name not in command for command in commands)


WHO = {
    "a person": ("Failed", {"username": "ann@example.com"}, "ann@example.com"),
    "automatic": ("Running", {"automated": True}, "auto-sync"),
    "free text": ("Failed", {"username": "https://CANARY"}, "(name withheld)"),
    "nothing went wrong with it": ("Succeeded", {"username": "CANARY"}, None),
}


@pytest.mark.parametrize("show", ["who", "all"])
@pytest.mark.parametrize(("phase", "initiator", "shown"), WHO.values(), ids=WHO)
def test_who_started_the_operation(world, hook, slack, show, phase, initiator, shown):
    status = operation(operation={"initiatedBy": initiator}) | {"resources": None}
    world.put(differing(phase=phase, at=OLDER, status=status))
    assert "who" not in world.scan()["x"]
    world.config["show"] = [show]
    world.run()
    assert hook.take()[0]["data"]["who"] == shown
    assert world.call("status", "-ojson").json()["episodes"][0].get("who") == shown
    for text in (slack.texts()[0], world.call("scan").out, world.call("digest", "-otext").out):
        assert f"started by {shown}" in text if shown else "started by" not in text
