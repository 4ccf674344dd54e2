"""What audit flags."""

import pytest

from tests.diff.support import (
    WEB,
    application,
    applied,
    argocd_cm,
    deployment_rule,
    managed,
    sample,
)
from tests.support.command import in_process

DEPLOYMENT = sample("Deployment")
GADGET = {"group": "other.test", "kind": "Gadget"}


def pointer(text, **selector):
    return deployment_rule(jsonPointers=[text]) | selector


def jq(text):
    return deployment_rule(jqPathExpressions=[text])


def flags_of(result):
    return [[finding["flag"] for finding in rule["findings"]] for rule in result.json()["rules"]]


def test_flags_from_the_rules_alone(save):
    cases = [
        (pointer("/spec"), ["broad"]),
        (pointer("/spec/template"), ["broad"]),
        (pointer("/spec/template/spec"), ["broad"]),
        (pointer("/spec/jobTemplate", group="batch", kind="CronJob"), ["broad"]),
        (pointer(WEB), ["broad"]),
        (pointer("/metadata/annotations"), ["broad"]),
        (pointer("/metadata/annotations/a", group="*", kind="*"), ["broad"]),
        (jq("."), ["broad"]),
        (jq(".spec[]"), ["broad"]),
        (jq(".spec.template.spec.containers[]?"), ["broad"]),
        (jq('.spec.template.spec.containers[] | select(.name == "mesh")'), []),
        (jq(".spec.template.spec.containers[].image"), []),
        (pointer("/spec/template/metadata/annotations/restartedAt"), []),
        (pointer("/spec/replicas"), ["manager"]),
        (jq(".webhooks[]?.clientConfig.caBundle"), ["manager"]),
        (pointer("/status", **GADGET), ["status"]),
        (pointer("/spec/lastSyncTime", **GADGET), ["status"]),
        (pointer("/spec/statusPage", **GADGET), []),
        (pointer("/status"), []),
        (deployment_rule(managedFieldsManagers=["kubectl-edit"]), ["hand-edit"]),
        (deployment_rule(managedFieldsManagers=["autoscaler"]), []),
        (pointer("spec/paused"), ["invalid"]),
        (jq(".spec["), ["invalid"]),
    ]
    result = in_process("audit", "--app", save(application(rule for rule, _ in cases)), "-ojson")
    assert (result.code, flags_of(result)) == (0, [flags for _, flags in cases])


@pytest.mark.parametrize(
    ("fail_on", "code"), [("broad", 3), ("status", 0), ("status,broad", 3), ("any", 3), ("wide", 2)]
)
def test_fail_on(save, fail_on, code):
    assert (
        in_process("audit", save(application([pointer("/spec")])), "--fail-on", fail_on).code
        == code
    )


def test_every_application_and_argocd_cm_in_a_dump(save):
    settings = argocd_cm({"resource.customizations.ignoreDifferences.all": "jsonPointers: [/a]"})
    apps = [application([pointer("/b")], name=name, namespace=name) for name in ("one", "two")]
    dump = save(*apps, settings)

    def sources(*flags):
        rules = in_process("audit", "--from-file", dump, "-ojson", *flags).json()["rules"]
        return [rule["source"] for rule in rules]

    assert sources() == ["Application one/one", "Application two/two", "argocd-cm"]
    assert sources("-n", "two") == sources("--app", "two") == ["Application two/two", "argocd-cm"]
    assert "/a" in in_process("audit", "--argocd-cm", save(settings)).out


def test_a_rule_is_tried_only_on_its_own_apps_manifests(save):
    rules = [deployment_rule(jsonPointers=["/spec/replicas", "/spec/paused"])]
    ours = application(rules, [DEPLOYMENT])
    theirs = application(rules, [sample("Deployment", "other")], name="other")
    live = applied(DEPLOYMENT, {"/spec/replicas": 5})
    live = managed(live, "kubectl-edit", {"f:spec": {"f:replicas": {}}})
    result = in_process("audit", save(DEPLOYMENT), "--live", save(live, ours, theirs), "-ojson")
    hides = [rule["hides"] for rule in result.json()["rules"]]
    assert [(found["name"], found["path"]) for found in hides[0]] == [("web", "/spec/replicas")]
    assert hides[1:] == [[], None, None]
    assert flags_of(result) == [["hand-edit"], ["unused"], ["manager"], []]


def test_finding_nothing_to_audit_is_not_a_pass(save):
    result = in_process("audit", "--from-file", save(DEPLOYMENT), "--fail-on", "broad")
    assert result.code == 2
    assert "found no Argo CD Application" in result.err
    assert in_process("audit", "--from-file", save(DEPLOYMENT)).code == 0
    assert in_process("audit").code == 1
    assert (
        in_process("audit", save(application())).out == "1 Application, 0 rules: nothing flagged\n"
    )


def test_a_mistyped_namespace_does_not_pass_on_the_rules_of_argocd_cm(save):
    settings = argocd_cm({"resource.customizations.ignoreDifferences.Pod": "jsonPointers: [/a]"})
    dump = save(application([pointer("/spec")]), settings)
    result = in_process("audit", dump, "-n", "argo", "--fail-on", "broad")
    assert result.code == 2
    assert "found no Argo CD Application in argo" in result.err
