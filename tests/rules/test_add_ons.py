"""The kinds of Flux's optional controllers, which need no configuration."""

import pytest

from reporter.rules.times import DAY, MINUTE
from tests.support.extra_objects import ADD_ONS, DIGEST, extra, old
from tests.support.objects import NEW, NOW, condition, failing, kustomization, source

READY, FAILED = old("Ready", "True"), old("Ready", "False", "Broken")
SUSPEND = {"spec": {"suspend": True}}
OPERATOR = {"annotations": {"fluxcd.controlplane.io/reconcile": "disabled"}}
GENERATOR = {"annotations": {"source.extensions.fluxcd.io/reconcile": "Disabled"}}
SHORT = DIGEST.removeprefix("sha256:")[:7]
# By kind: what pauses it, the revision that is shown, and how its command begins.
FACTS = {
    "ArtifactGenerator": (GENERATOR, SHORT, "flux get artifacts generators"),
    "ImageRepository": (SUSPEND, None, "flux get images repository"),
    "ImagePolicy": (SUSPEND, None, "flux get images policy"),
    "ImageUpdateAutomation": (SUSPEND, NEW[:7], "flux get images update"),
    "FluxInstance": (OPERATOR, SHORT, "kubectl describe fluxinstance.fluxcd.controlplane.io"),
    "ResourceSet": (OPERATOR, SHORT, "kubectl describe resourceset.fluxcd.controlplane.io"),
    "ResourceSetInputProvider": (
        OPERATOR,
        SHORT,
        "kubectl describe resourcesetinputprovider.fluxcd.controlplane.io",
    ),
}
FLUX_POLICY = {"group": "image.toolkit.fluxcd.io", "kind": "ImagePolicy"}
OTHER_POLICY = {"group": "config.openshift.io", "kind": "ImagePolicy"}


def stuck_by_kind(world):
    kinds = world.call("scan", "-o", "json").json()["kinds"]
    return {one["kind"]: row["name"] for one in kinds for row in one["objects"]}


@pytest.mark.parametrize("kind", ADD_ONS)
def test_each_is_judged_with_no_option(world, kind):
    pause, revision, command = FACTS[kind]
    long_idle = condition("Ready", "True", at=NOW - 90 * DAY)
    world.put(extra(kind, "idle", long_idle), extra(kind, "broken", FAILED))
    world.put(extra(kind, "paused", READY, **pause))
    rows = world.scan()
    assert {name: (row["state"], row["reason"]) for name, row in rows.items()} == {
        "broken": ("stale", "Broken"),
        "paused": ("blocked", "Suspended"),
    }
    assert rows["broken"]["revision"] == revision
    assert rows["broken"]["command"] == f"{command} broken -n infra"


def test_a_generator_whose_retries_reset_its_time_is_announced_once(world, hook):
    for run in range(16):
        status, reason = ("Unknown", "Progressing") if run % 4 == 3 else ("False", "BuildFailed")
        ready = condition("Ready", status, reason, NOW + run * 5 * MINUTE)
        world.put(extra("ArtifactGenerator", "split", ready))
        world.run()
    assert hook.news() == [("stale", "split")]


def test_deep_traces_a_green_kustomization_to_its_failing_generator(world):
    made_by = {"sourceRef": {"kind": "ArtifactGenerator", "name": "split", "namespace": "infra"}}
    world.put(
        extra("ArtifactGenerator", "split", FAILED),
        source("part", kind="ExternalArtifact", spec=made_by),
        kustomization("app", spec={"sourceRef": {"kind": "ExternalArtifact", "name": "part"}}),
    )
    assert set(world.scan()) == {"split"}
    causes = {name: row["cause"] for name, row in world.scan("--deep").items()}
    root = "ArtifactGenerator/infra/split"
    assert causes == {"split": None, "part": root, "app": root}


@pytest.mark.parametrize(
    ("repository", "cause"), [(FAILED, "ImageRepository/infra/images"), (READY, None)]
)
def test_deep_traces_a_policy_without_tags_to_its_repository(world, repository, cause):
    policy = extra("ImagePolicy", "latest", old("Ready", "False", "DependencyNotReady"))
    world.put(policy, extra("ImageRepository", "images", repository))
    row = world.scan("--deep")["latest"]
    assert (row["state"], row["reason"], row["cause"]) == ("stale", "DependencyNotReady", cause)


@pytest.mark.parametrize(
    ("config", "read"),
    [
        ({"kinds": ["Application"]}, ""),
        ({"kinds": ["ImagePolicy"]}, "ImagePolicy"),
        ({"kinds": ["Kustomization"]}, "Kustomization GitRepository ArtifactGenerator"),
        ({"kinds": ["ArtifactGenerator"]}, "GitRepository ArtifactGenerator"),
        ({"kinds": ["Kustomization", "GitRepository"]}, "Kustomization GitRepository"),
        ({"kinds": ["Application"], "extra_kinds": ["ResourceSet"]}, "ResourceSet"),
        ({"kinds": ["ImagePolicy"], "extra_kinds": [FLUX_POLICY, "FluxInstance"]}, "ImagePolicy"),
    ],
)
def test_kinds_narrows_them(world, config, read):
    world.config |= config
    world.put(failing("app"), source(failing_since=NOW - DAY))
    world.put(*(extra(kind, "x", FAILED) for kind in ADD_ONS))
    assert set(stuck_by_kind(world)) == set(read.split())
    assert "not watched" not in world.call("scan").err


@pytest.mark.parametrize(
    ("declared", "names"),
    [
        ([FLUX_POLICY], {"ImagePolicy": "flux"}),
        ([OTHER_POLICY], {"ImagePolicy": "other", "ImagePolicy.image.toolkit.fluxcd.io": "flux"}),
        (
            [FLUX_POLICY, OTHER_POLICY],
            {
                "ImagePolicy.config.openshift.io": "other",
                "ImagePolicy.image.toolkit.fluxcd.io": "flux",
            },
        ),
    ],
)
def test_a_declared_kind_never_loses_its_name_to_an_add_on(world, declared, names):
    world.config["extra_kinds"] = declared
    other = extra("ImagePolicy", "other", FAILED) | {"apiVersion": "config.openshift.io/v1"}
    world.put(extra("ImagePolicy", "flux", FAILED), other)
    assert stuck_by_kind(world) == names


def test_a_declaration_takes_the_place_of_the_add_ons_rules(world):
    world.config["extra_kinds"] = [FLUX_POLICY | {"command": "policies show {name}"}]
    world.put(extra("ImagePolicy", "x", FAILED))
    assert world.scan()["x"]["command"] == "policies show x"


def test_removing_the_entries_repeats_no_alert(world, hook):
    world.config["extra_kinds"] = ["ResourceSet", FLUX_POLICY]
    world.put(extra("ResourceSet", "set", FAILED), extra("ImagePolicy", "policy", FAILED))
    world.run()
    assert sorted(hook.news()) == [("stale", "policy"), ("stale", "set")]
    del world.config["extra_kinds"]
    world.run()
    world.run()
    assert hook.news() == []
