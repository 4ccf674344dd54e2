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
    assert "argocd/x is blocked" in result.out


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
        "old": "OutOfSync 77ab03f, sync failed 4 times, retrying for 10s at the older 4c1d9e2: "
        "terminate it",
        "shared": "OutOfSync 4c1d9e2, self-healed 7 times; another app has one of its resources",
    }
