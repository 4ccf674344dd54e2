"""Ignore rules, from a file, an Application and argocd-cm."""

import importlib.util
import subprocess
import sys
import time

import pytest

from tests.diff.support import (
    GONE,
    POD,
    WEB,
    application,
    applied,
    argocd_cm,
    changes,
    custom,
    deployment_rule,
    edited,
    managed,
    sample,
)
from tests.support.command import in_process

DEPLOYMENT = sample("Deployment")
SCALED = managed(
    applied(DEPLOYMENT, {"/spec/replicas": 5}), "autoscaler", {"f:spec": {"f:replicas": {}}}
)
REPLICAS = {"jsonPointers": ["/spec/replicas"]}
IGNORE = "resource.customizations.ignoreDifferences"
LEGACY = "apps/Deployment: {ignoreDifferences: 'jsonPointers: [/spec]'}"


@pytest.mark.parametrize(
    ("rule", "hides"),
    [
        (deployment_rule(**REPLICAS), True),
        (deployment_rule(**REPLICAS, name="web", namespace="shop"), True),
        (deployment_rule(**REPLICAS, name="w*"), False),
        (deployment_rule(**REPLICAS, namespace="other"), False),
        ({"kind": "Deployment"} | REPLICAS, False),
        ({"group": "*", "kind": "Dep*"} | REPLICAS, True),
        (deployment_rule(jsonPointers=["/spec/replica", "/spec/*"]), False),
        (deployment_rule(jqPathExpressions=[".spec | .replicas, .absent"]), True),
        (deployment_rule(managedFieldsManagers=["autoscaler"]), True),
        (deployment_rule(managedFieldsManagers=["auto*"]), False),
    ],
)
def test_which_rules_hide_a_scale(compare, save, rule, hides):
    report = compare(DEPLOYMENT, SCALED, "--ignore", save([rule]), "--include-ignored")
    (change,) = report["objects"][0]["changes"]
    assert change["ignored"] is hides
    assert report["objects"][0]["status"] == ("synced" if hides else "modified")


@pytest.mark.parametrize(
    ("how", "left"),
    [
        ({"jsonPointers": [f"{WEB}/env/0"]}, ["1", "2"]),
        ({"jsonPointers": [f"{WEB}/env/0", f"{WEB}/env/1"]}, ["1"]),
        ({"jqPathExpressions": [".spec.template.spec.containers[0].env[-1]"]}, ["0", "1"]),
        ({"jqPathExpressions": [".spec.template.spec.containers[0].env[1:]"]}, ["0"]),
        ({"jqPathExpressions": ['.. | select(.name? == "B")']}, ["0", "2"]),
    ],
)
def test_rules_that_reach_into_lists(compare, save, how, left):
    desired, live = (
        edited(DEPLOYMENT, {f"{WEB}/env": [{"name": name, "value": value} for name in "ABC"]})
        for value in ("old", "new")
    )
    report = compare(desired, live, "--ignore", save([deployment_rule(**how)]))
    assert changes(report) == [("replace", f"{WEB}/env/{index}/value") for index in left]


def test_a_rule_hides_an_added_mapping_only_if_it_covers_all_of_it(compare, save):
    rules = save([{"group": "*", "kind": "*", "jsonPointers": ["/spec/a/x~1y"]}])
    assert changes(compare(custom({"a": {"x/y": 1}}), custom({}), "--ignore", rules)) == []
    report = compare(custom({"a": {"x/y": 1, "z": 1}}), custom({}), "--ignore", rules)
    assert changes(report) == [("add", "/spec/a")]


def test_a_manager_rule_does_not_hide_a_removal(compare, save):
    rules = save([deployment_rule(managedFieldsManagers=["autoscaler"])])
    report = compare(edited(DEPLOYMENT, {"/spec/replicas": GONE}), SCALED, "--ignore", rules)
    assert changes(report) == [("remove", "/spec/replicas")]


@pytest.mark.parametrize(
    ("data", "hides"),
    [
        ({f"{IGNORE}.apps_Deployment": "jsonPointers: [/spec/replicas]"}, True),
        ({f"{IGNORE}.all": "managedFieldsManagers: [autoscaler]"}, True),
        ({f"{IGNORE}.Service": "jsonPointers: [/spec/replicas]"}, False),
        ({"resource.customizations.ignoreResourceUpdates.all": "jsonPointers: [/spec]"}, False),
        (
            {"resource.customizations": LEGACY},
            True,
        ),
        (
            {
                "resource.customizations": LEGACY,
                f"{IGNORE}.apps_Deployment": "jsonPointers: [/spec/paused]",
            },
            False,
        ),
    ],
)
def test_argocd_cm(offline, save, data, hides):
    assert offline(DEPLOYMENT, SCALED, "--argocd-cm", save(argocd_cm(data))).code == (not hides)


def test_an_app_and_its_settings_by_name_from_an_export(save):
    app = application([deployment_rule(**REPLICAS)], [DEPLOYMENT])
    export = save(SCALED, app, argocd_cm({f"{IGNORE}.all": "jsonPointers: [/spec]"}))
    assert in_process("diff", "--app", "argocd/shop", "--live", export).code == 0
    assert in_process("diff", save(DEPLOYMENT), "--live", export).code == 1
    assert in_process("diff", save(DEPLOYMENT), "--live", export, "--argocd-cm").code == 0


def test_known_type_fields(compare, save):
    desired = custom({"pools": [{"size": "1000m", "every": "1h", "text": "1.0"}]})
    live = custom({"pools": [{"size": "1", "every": "1h0m0s", "text": "1"}]})
    fields = (
        "- {field: spec.pools.size, type: core/Quantity}\n"
        "- {field: spec.pools.every, type: meta/v1/Duration}\n"
    )
    settings = save(
        argocd_cm({"resource.customizations.knownTypeFields.other.test_Gadget": fields})
    )
    assert len(changes(compare(desired, live))) == 3
    assert changes(compare(desired, live, "--argocd-cm", settings)) == [
        ("replace", "/spec/pools/0/text")
    ]


def test_a_rollout_has_a_known_pod_spec(compare):
    rollout = custom(DEPLOYMENT["spec"], "Rollout", "argoproj.io/v1alpha1")
    respelled = {
        f"{WEB}/resources/limits/cpu": "1",
        f"{POD}/hostNetwork": GONE,
        f"{WEB}/env/0/value": "1",
    }
    assert changes(compare(rollout, edited(rollout, respelled))) == [
        ("replace", f"{WEB}/env/0/value")
    ]


def test_a_runaway_jq_expression_is_stopped_once(save):
    names = [f"web-{number}" for number in range(6)]
    desired, live = (
        save(*(edited(m, {"/metadata/name": n}) for n in names)) for m in (DEPLOYMENT, SCALED)
    )
    rules = save([deployment_rule(jqPathExpressions=["until(false; .)", ".spec.replicas"])])
    started = time.monotonic()
    result = in_process("diff", desired, "--live", live, "--ignore", rules)
    assert time.monotonic() - started < len(names) - 1
    assert (result.code, result.out.count("passed the limit of 1s")) == (0, len(names))


def test_jq_is_needed_only_for_a_jq_rule(offline, save, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert offline(DEPLOYMENT, SCALED, "--ignore", save([deployment_rule(**REPLICAS)])).code == 0
    result = offline(
        DEPLOYMENT, SCALED, "--ignore", save([deployment_rule(jqPathExpressions=[".a"])])
    )
    assert result.code == 2
    assert "needs the 'diff' extra" in result.err


def test_the_commands_load_without_jq():
    code = "import sys, reporter.cli.diff, reporter.cli.audit; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "jq" not in loaded
