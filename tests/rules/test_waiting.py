"""What a sync or a health check waits for, and advice that heeds the rest of the status."""

import pytest

from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from tests.support.failures import BAD_YAML, failed_release, failed_sync, on
from tests.support.objects import (
    NOW,
    OLD,
    app,
    condition,
    kustomization,
    merged,
    project,
    release,
    source,
)

LONG_AGO = NOW - DAY


@pytest.fixture(autouse=True)
def _everything_shown(world):
    world.config |= {"deep": True, "show": ["all"], "digest": False}


def resource(kind, name, group="", **more):
    return {"group": group, "kind": kind, "namespace": "argocd", "name": name} | more


def child(name, **more):
    return resource("Application", name, "argoproj.io", **more)


def syncing(name, message, tasks=(), **status):
    operation = {"message": message, "syncResult": {"resources": list(tasks)}}
    status = {"operationState": operation} | status
    return app(name, "OutOfSync", phase="Running", at=LONG_AGO, status=status)


def test_an_app_of_apps_is_told_with_the_child_that_has_failed(world, pager, slack):
    """The message names only the first of a wave, which here is merely slow."""
    message = "waiting for healthy state of argoproj.io/Application/slow and 1 more resources"
    tasks = [child(name, hookPhase="Running") for name in ("slow", "broken")]
    world.run()
    world.put(syncing("parent", message, tasks, resources=[child("next", status="OutOfSync")]))
    world.put(failed_sync("broken"), app("slow", "OutOfSync", phase="Running"))
    world.run()
    assert pager.actions() == [("trigger", "broken")]
    assert "1 waiting on it: argocd/parent" in slack.texts()[0]
    assert [one["name"] for one in world.scan()["parent"]["resources"]] == ["slow", "broken"]


@pytest.mark.parametrize(
    "health",
    [
        {"health": {"status": "Suspended"}},
        {"resources": [resource("Rollout", "web", health={"status": "Suspended"})]},
    ],
    ids=["Argo CD 3", "Argo CD 2"],
)
def test_a_sync_that_waits_for_a_paused_rollout_says_so(world, health):
    world.put(syncing("x", "waiting for healthy state of argoproj.io/Rollout/web", **health))
    found = world.scan()["x"]
    assert ("paused and not broken" in found["detail"], found["diagnosis"]) == (True, None)
    assert [one["name"] for one in found["resources"]] == ["web"]
    assert "resume or promote" in found["nextStep"] and "terminate" not in found["nextStep"]


@pytest.mark.parametrize(
    ("observed", "waited_for", "cause"),
    [
        (1, "HelmRelease/flux/paused", "HelmRelease/flux/paused"),
        (1, "Deployment/flux/web", None),
        (2, "HelmRelease/flux/paused", None),
    ],
    ids=["it waits for the release", "it waits for something else", "the release is ready"],
)
def test_a_suspended_release_is_the_cause_only_of_what_waits_for_it(
    world, observed, waited_for, cause
):
    message = f"health check failed after 2m: timeout waiting for: [{waited_for} status: 'Unknown']"
    ready = condition("Ready", "False", "HealthCheckFailed", LONG_AGO, message=message)
    labels = {f"kustomize.toolkit.fluxcd.io/{k}": v for k, v in OWNER.items()}
    paused = release("paused", spec={"suspend": True}, status={"observedGeneration": observed})
    world.put(kustomization("owner", status={"conditions": [ready]}), source())
    world.put(merged(paused, {"metadata": {"labels": labels, "generation": 2}}))
    assert world.scan()["owner"]["cause"] == cause


OWNER = {"name": "owner", "namespace": "flux"}


def test_a_deleted_source_is_told_long_before_the_next_pass(world, hook):
    world.put(source(), source("other"), kustomization("x", spec={"interval": "24h"}))
    world.run()
    world.remove("repo")
    world.run_for(70 * MINUTE)
    [data] = [event["data"] for event in hook.take()]
    assert (data["reason"], data["cause"]) == ("SourceMissing", "(missing source)")
    world.put(source())
    world.run()
    assert hook.news() == [("resolved", "x")]


def test_an_application_set_that_is_stuck_in_deletion_is_stale(world):
    status = {"conditions": [condition("ResourcesUpToDate", "True")]}
    deleted = {"metadata": {"deletionTimestamp": format_time(NOW - 2 * HOUR)}}
    world.put(merged(project(name="set"), deleted) | {"kind": "ApplicationSet", "status": status})
    assert [(one["state"], one["reason"]) for one in world.scan().values()] == [
        ("stale", "Deleting")
    ]


def test_apps_of_open_cluster_managements_pull_model_are_judged_by_their_status(world):
    pulled = {
        "metadata": {
            "annotations": {"argocd.argoproj.io/skip-reconcile": "true"},
            "labels": {"apps.open-cluster-management.io/pull-to-ocm-managed-cluster": "true"},
        },
        "status": {"reconciledAt": format_time(LONG_AGO)},
    }
    world.put(merged(app("well"), pulled), merged(failed_sync("broken"), pulled))
    assert {name: one["reason"] for name, one in world.scan().items()} == {"broken": "SyncFailed"}


EDITED = {"operationState": {"syncResult": {"source": {"path": "CANARY-earlier"}}}}
SITUATIONS = {
    "a failed sync of an earlier spec": (
        merged(failed_sync("x"), {"status": EDITED}),
        "changed or reverted since",
        "fix it",
    ),
    "a failed sync of an earlier commit": (
        merged(failed_sync("x"), {"status": {"sync": {"revision": OLD}}}),
        "changed or reverted since",
        "fix it",
    ),
    "retries of an earlier spec": (
        merged(syncing("x", "", **EDITED), {"status": {"operationState": {"retryCount": 2}}}),
        "argocd app terminate-op argocd/x",
        "Fix",
    ),
    "a sync that is being terminated": (
        app("x", "OutOfSync", phase="Terminating", at=LONG_AGO),
        "hook",
        "terminate-op",
    ),
    "an upgrade of an earlier spec": (
        release(
            "x",
            condition("Ready", "False", "RollbackSucceeded", observedGeneration=3),
            condition("Released", "False", "UpgradeFailed", observedGeneration=2),
            metadata={"generation": 3},
        ),
        "changed or reverted since",
        "Fix",
    ),
    "an upgrade of the present spec": (failed_release("x"), "Fix what", "reverted"),
    "a build of an earlier spec": (
        kustomization(
            "x",
            status={
                "conditions": [condition("Ready", "False", "BuildFailed", observedGeneration=1)]
            },
            metadata={"generation": 2},
        ),
        "changed or reverted since",
        "revert the commit",
    ),
}


@pytest.mark.parametrize(("subject", "has", "lacks"), SITUATIONS.values(), ids=SITUATIONS)
def test_advice_heeds_the_rest_of_the_status(world, subject, has, lacks):
    world.put(subject)
    step = world.scan()["x"]["nextStep"]
    assert has in step and lacks not in step


@pytest.mark.parametrize("show", [[], ["diagnosis"]])
def test_overlays_that_fail_to_render_are_not_told_to_check_the_host(world, slack, show):
    world.config["show"] = show
    world.put(*(on("core", f"overlay-{n}", BAD_YAML, LONG_AGO) for n in range(8)))
    world.run()
    [step] = [line for line in slack.texts()[0].splitlines() if line.startswith("→")]
    assert "render" in step.lower() and "credentials" not in step
