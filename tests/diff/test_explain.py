"""Causes, fixes and notes."""

import pytest

from tests.diff.support import GONE, POD, WEB, WIDGET_CRD, applied, custom, edited, managed, sample
from tests.support.command import in_process

DEPLOYMENT = sample("Deployment")
REPLICAS = {"f:spec": {"f:replicas": {}}}
SCALED = applied(DEPLOYMENT, {"/spec/replicas": 5})


@pytest.fixture
def explained(compare):
    def run(desired, live):
        (change,) = compare(desired, live, "--explain")["objects"][0]["changes"]
        return change

    return run


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ({"a": False}, {}, "default"),
        ({"a": None}, {"a": 1}, "null"),
        ({"a": "1000m"}, {"a": "1"}, "number-format"),
        ({"a": "90m"}, {"a": "1h30m0s"}, "number-format"),
        ({"a": "1"}, {"a": "2"}, "changed"),
    ],
)
def test_causes_in_a_custom_resource(explained, before, after, cause):
    assert explained(custom(before), applied(custom(before), {"/spec": after}))["cause"] == cause


def test_a_new_version_is_not_number_formatting(explained):
    change = explained(custom({"version": "1.10"}), applied(custom({"version": "1.1"})))
    assert change["cause"] == "changed"


def test_an_unknown_field(explained):
    change = explained(edited(DEPLOYMENT, {"/spec/replica": 2}), DEPLOYMENT)
    assert (change["path"], change["cause"]) == ("/spec/replica", "unknown-field")


@pytest.mark.parametrize("tool", ["kubectl-edit", "kubectl", "k9s", "Mozilla", "argocd-server"])
def test_a_hand_edit_is_never_to_be_ignored(explained, tool):
    change = explained(DEPLOYMENT, managed(managed(SCALED, tool, REPLICAS), "autoscaler", REPLICAS))
    assert change["explanation"] == f"changed by hand: {tool} at 2026-06-01T12:00:00Z"
    assert change["rule"] is None
    assert "ignore" not in change["fix"]


@pytest.mark.parametrize(
    ("desired", "stored"),
    [([], ["a", "b"]), (["a"], []), (["a"], ["x", "a", "y"]), (["a", "b"], ["b"]), (["a"], ["b"])],
)
def test_one_suggested_rule_silences_a_list_that_a_controller_writes(
    compare, save, desired, stored
):
    manifest = edited(DEPLOYMENT, {f"{WEB}/args": desired})
    container = {"f:containers": {'k:{"name":"web"}': {"f:args": {}}}}
    fields = {"f:spec": {"f:template": {"f:spec": container}}}
    live = managed(applied(manifest, {f"{WEB}/args": stored}), "tuner", fields)
    first, *_ = compare(manifest, live, "--explain")["objects"][0]["changes"]
    assert first["cause"] == "controller"
    assert compare(manifest, live, "--ignore", save([first["rule"]]))["objects"][0]["changes"] == []


def test_a_new_commit_is_not_blamed_on_a_controller(explained):
    live = managed(applied(DEPLOYMENT), "autoscaler", REPLICAS)
    change = explained(edited(DEPLOYMENT, {"/spec/replicas": 3}), live)
    assert (change["explanation"], change["rule"]) == (
        "the manifest has changed since it was applied",
        None,
    )


def test_a_removed_field_is_not_blamed_on_anyone(explained):
    change = explained(
        DEPLOYMENT, managed(applied(DEPLOYMENT, {f"{WEB}/env/0": GONE}), "x", REPLICAS)
    )
    assert change["owner"] is None
    assert change["explanation"].startswith("removed from the live object")


def test_an_export_without_managers_says_how_to_get_them(explained):
    assert "--show-managed-fields" in explained(DEPLOYMENT, SCALED)["explanation"]


def test_notes_say_what_argo_cd_may_still_flag(compare):
    live = edited(
        DEPLOYMENT,
        {
            f"{WEB}/resources/limits": {"cpu": "1", "memory": "1073741824"},
            f"{POD}/initContainers": GONE,
            f"{POD}/hostNetwork": GONE,
        },
    )
    (found,) = compare(DEPLOYMENT, live, "--explain")["objects"]
    assert found["status"] == "synced"
    assert {n["path"]: (n["cause"], "may flag" in n["explanation"]) for n in found["notes"]} == {
        f"{WEB}/resources/limits/memory": ("number-format", True),
    }


def test_leaving_a_field_out_comes_with_the_safe_order_unless_the_apply_is_server_side(explained):
    client = explained(DEPLOYMENT, managed(SCALED, "autoscaler", REPLICAS))
    assert "leave" not in client["fix"]
    assert "kubectl apply edit-last-applied deployment.apps/web -n shop" in client["alternative"]
    assert client["syncOptions"] == ["RespectIgnoreDifferences=true"]
    live = managed(edited(DEPLOYMENT, {"/spec/replicas": 5}), "argocd-controller", {}, "Apply")
    server = explained(DEPLOYMENT, managed(live, "autoscaler", REPLICAS))
    assert server["alternative"] == "leave the field out of the manifest"


def test_an_immutable_field_holds_up_the_whole_object(compare):
    desired = edited(DEPLOYMENT, {"/spec/selector/matchLabels/v": "2", "/spec/replicas": 3})

    def fixes(manifest):
        found = compare(manifest, applied(DEPLOYMENT), "--explain")["objects"][0]["changes"]
        return {change["path"]: change["fix"] for change in found}

    assert "immutable" in fixes(desired)["/spec/selector/matchLabels/v"]
    assert "fails until /spec/selector/matchLabels/v" in fixes(desired)["/spec/replicas"]
    option = "/metadata/annotations/argocd.argoproj.io~1sync-options"
    recreated = edited(desired, {option: "Force=true,Replace=true"})
    assert set(fixes(recreated).values()) == {"sync to apply it"}


def test_a_crd_can_make_a_field_immutable(save):
    label = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/label"
    crd = edited(WIDGET_CRD, {f"{label}/x-kubernetes-validations": [{"rule": "self == oldSelf"}]})
    desired = save(edited(sample("Widget"), {"/spec/label": "new"}))
    out = in_process(
        "diff", desired, "--live", save(applied(sample("Widget")), crd), "--explain"
    ).out
    assert "fix: the field is immutable" in out


def test_items_that_a_commit_moved_are_not_blamed_on_a_webhook(compare):
    live = managed(applied(custom({"a": [1, 2]})), "argocd-controller", {"f:spec": {"f:a": {}}})
    found = compare(custom({"a": [2, 1]}), live)["objects"][0]["changes"]
    assert {(change["cause"], change["converges"]) for change in found} == {("changed", True)}


def test_the_annotation_limit(save):
    big = edited(sample("ConfigMap"), {"/data/big": "x" * 262_144})
    for live in (big, DEPLOYMENT):
        out = in_process("diff", save(big), "--live", save(live)).out
        assert all(part in out for part in ("262,144", "server-side apply", "resync", "conflicts"))
    option = {"/metadata/annotations/argocd.argoproj.io~1sync-options": "ServerSideApply=true"}
    assert (
        "262,144"
        not in in_process("diff", save(edited(big, option)), "--live", save(DEPLOYMENT)).out
    )
