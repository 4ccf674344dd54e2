"""What counts as drift, on exported objects."""

import pytest

from reporter.diff.comparing.scalars import equivalent
from tests.diff.support import (
    GONE,
    POD,
    WEB,
    WIDGET_CRD,
    application,
    applied,
    changes,
    custom,
    edited,
    managed,
    sample,
)
from tests.support.command import in_process

DEPLOYMENT = sample("Deployment")
CONTAINERS = DEPLOYMENT["spec"]["template"]["spec"]["containers"]
INSTANCE = "/metadata/labels/app.kubernetes.io~1instance"
TRACKING = "/metadata/annotations/argocd.argoproj.io~1tracking-id"


@pytest.mark.parametrize(
    ("desired", "live", "same"),
    [
        (1, "1000m", True),
        (1.0, "1", True),
        ("1Gi", 1073741824, True),
        ("0.5Gi", "512Mi", True),
        ("1e3", "1k", True),
        ("1E", "1e18", True),
        ("100u", "1m", True),
        ("1G", "1Gi", False),
        ("1m", "1M", False),
        (True, 1, False),
        ("lots", "many", False),
    ],
)
def test_quantities(desired, live, same):
    assert equivalent(desired, live, "quantity") is same


@pytest.mark.parametrize(
    ("live_edits", "expected"),
    [
        ({"/status/replicas": 3, "/metadata/uid": "u", "/metadata/generation": 4}, []),
        ({f"{WEB}/resources/limits/memory": "1073741824"}, []),
        ({f"{WEB}/env/0/value": "1"}, [("replace", f"{WEB}/env/0/value")]),
        ({f"{POD}/initContainers": GONE, f"{POD}/affinity": None}, []),
        ({f"{POD}/hostNetwork": GONE}, []),
        ({f"{POD}/hostNetwork": True}, [("replace", f"{POD}/hostNetwork")]),
        ({f"{WEB}/securityContext/runAsUser": GONE}, [("add", f"{WEB}/securityContext/runAsUser")]),
        ({f"{POD}/containers/+0": {"name": "mesh"}}, []),
        (
            {f"{POD}/containers/+0": {"name": "mesh"}, f"{POD}/containers/1/image": "x"},
            [("replace", f"{POD}/containers/1/image")],
        ),
        ({f"{POD}/containers": CONTAINERS[::-1]}, [("reorder", f"{POD}/containers")]),
        ({f"{WEB}/ports/0/protocol": "TCP"}, []),
        ({f"{WEB}/ports/+0": {"containerPort": 53, "protocol": "UDP"}}, []),
        ({f"{WEB}/args": ["serve", "80"]}, [("add", f"{WEB}/args/1")]),
        ({f"{POD}/tolerations/0/effect": "NoExecute"}, [("remove", f"{POD}/tolerations/0/effect")]),
        ({f"{POD}/volumes/1/configMap/optional": True}, []),
        (
            {f"{POD}/volumes/0": {"name": "scratch", "hostPath": {"path": "/"}}},
            [("add", f"{POD}/volumes/0/emptyDir"), ("remove", f"{POD}/volumes/0/hostPath")],
        ),
        ({"/spec/replicas": True}, [("replace", "/spec/replicas")]),
        ({f"{WEB}/env": "broken"}, [("replace", f"{WEB}/env")]),
    ],
)
def test_live_edits(compare, live_edits, expected):
    assert changes(compare(DEPLOYMENT, applied(DEPLOYMENT, live_edits))) == expected


@pytest.mark.parametrize(
    ("pointer", "is_removal"),
    [
        ("/spec/replicas", True),
        ("/spec/revisionHistoryLimit", False),
        (f"{WEB}/imagePullPolicy", False),
        (f"{WEB}/env/2", True),
        (f"{POD}/tolerations", True),
        ("/spec/strategy/type", False),
        ("/metadata/labels/team", True),
    ],
)
def test_fields_taken_out_of_the_manifest(compare, pointer, is_removal):
    desired = edited(DEPLOYMENT, {pointer: GONE})
    assert changes(compare(desired, applied(DEPLOYMENT))) == [("remove", pointer)] * is_removal
    assert changes(compare(desired, DEPLOYMENT)) == []


def test_a_removal_leaves_what_others_put_beside_it(compare):
    live = applied(
        DEPLOYMENT, {"/metadata/labels/theirs": "x", f"{WEB}/env/+0": {"name": "THEIRS"}}
    )
    desired = edited(DEPLOYMENT, {"/metadata/labels": GONE, f"{WEB}/env": GONE})
    expected = ["/metadata/labels/team", *(f"{WEB}/env/{index}" for index in (1, 2, 3))]
    assert changes(compare(desired, live)) == [("remove", path) for path in expected]


def test_a_list_merges_by_its_type_and_not_its_name(compare):
    extra = {"name": "other"}
    assert (
        changes(
            compare(
                *_with_extra(
                    edited(DEPLOYMENT, {f"{POD}/imagePullSecrets": [{"name": "a"}]}),
                    f"{POD}/imagePullSecrets",
                    extra,
                )
            )
        )
        == []
    )
    account = _with_extra(sample("ServiceAccount"), "/imagePullSecrets", extra)
    assert changes(compare(*account)) == [("remove", "/imagePullSecrets/1")]
    gadget = _with_extra(custom({"containers": [{"name": "a"}]}), "/spec/containers", extra)
    assert changes(compare(*gadget)) == [("remove", "/spec/containers/1")]


def _with_extra(manifest, pointer, item):
    return manifest, applied(manifest, {f"{pointer}/+1": item})


def test_a_crd_among_the_files_gives_the_schema(save):
    widget = sample("Widget")
    live = applied(widget, {"/spec/size": 1, "/spec/parts/+0": {"name": "horn"}})
    assert in_process("diff", save(widget), "--live", save(live)).code == 1
    assert in_process("diff", save(widget), "--live", save(live, WIDGET_CRD)).code == 0


def test_empty_null_and_absent_are_alike_with_no_schema(compare):
    desired = custom({"a": [], "b": {}, "c": None, "d": {"e": []}})
    assert changes(compare(desired, custom({"a": None, "c": [], "f": {}}))) == []


def test_endpoints_order_is_not_drift(compare):
    subsets = [
        {"addresses": [{"ip": "192.0.2.1"}, {"ip": "192.0.2.2"}], "ports": [{"port": 1}]},
        {"addresses": [{"ip": "192.0.2.9"}], "ports": [{"port": 2}, {"port": 3}]},
    ]
    shuffled = [{key: items[::-1] for key, items in subset.items()} for subset in subsets[::-1]]
    desired, live = (sample("Endpoints") | {"subsets": value} for value in (subsets, shuffled))
    assert changes(compare(desired, live)) == []


def test_aggregated_roles(compare):
    role = sample("ClusterRole") | {"aggregationRule": {"clusterRoleSelectors": [{}]}}
    live = applied(role, {"/rules": [{"verbs": ["get"]}]})
    assert changes(compare(role, live)) == [("remove", "/rules")]
    assert changes(compare(role, live, "--ignore-aggregated-roles")) == []
    plain, live = (edited(version, {"/aggregationRule": GONE}) for version in (role, live))
    assert changes(compare(plain, live, "--ignore-aggregated-roles")) != []


def test_tracking_marks_are_not_drift(compare):
    flux = "/metadata/labels/kustomize.toolkit.fluxcd.io~1name"
    live = applied(edited(DEPLOYMENT, {INSTANCE: "shop", TRACKING: "shop:apps", flux: "shop"}))
    assert changes(compare(DEPLOYMENT, live)) == []
    chart = edited(DEPLOYMENT, {INSTANCE: "release"})
    assert changes(compare(chart, applied(edited(chart, {INSTANCE: "shop"})))) == []
    assert changes(compare(chart, applied(chart, {INSTANCE: "by-hand"}))) == [("replace", INSTANCE)]


def test_managed_fields_decide_removals(compare):
    desired = custom({"kept": 1})
    live = custom({"kept": 1, "ours": 1, "shared": 1, "items": [{"id": "a"}, {"id": "b"}]})
    ours = {"f:kept": {}, "f:ours": {}, "f:shared": {}, "f:items": {'k:{"id":"a"}': {".": {}}}}
    live = managed(live, "ci", {"f:spec": ours}, "Apply")
    live = managed(
        live, "other", {"f:spec": {"f:shared": {}, "f:items": {'k:{"id":"b"}': {".": {}}}}}
    )
    report = compare(desired, live, "--mode", "managed-fields", "--manager", "ci")
    assert changes(report) == [("remove", "/spec/ours"), ("remove", "/spec/items/0")]
    (found,) = compare(desired, live, "--mode", "managed-fields", "--manager", "typo")["objects"]
    assert found["warnings"] == ["typo owns no field, so removals go unseen; managers: ci, other"]


def test_the_default_mode(compare, save):
    def mode(desired, live, *flags):
        return compare(desired, live, *flags)["objects"][0]["mode"]

    option = "/metadata/annotations/argocd.argoproj.io~1sync-options"
    app = save(edited(application(), {"/spec/syncPolicy/syncOptions": ["ServerSideApply=true"]}))
    opted_in, opted_out = (
        edited(DEPLOYMENT, {option: f"ServerSideApply={v}"}) for v in ("true", "false")
    )
    assert mode(DEPLOYMENT, DEPLOYMENT) == "two-way"
    assert mode(DEPLOYMENT, applied(DEPLOYMENT)) == "three-way"
    assert mode(opted_in, applied(DEPLOYMENT)) == "managed-fields"
    assert mode(DEPLOYMENT, applied(DEPLOYMENT), "--app", app) == "managed-fields"
    assert mode(opted_out, applied(DEPLOYMENT), "--app", app) == "three-way"
    assert (
        mode(DEPLOYMENT, managed(DEPLOYMENT, "kustomize-controller", {}, "Apply"))
        == "managed-fields"
    )


def test_namespaces(compare, save):
    bare = edited(DEPLOYMENT, {"/metadata/namespace": GONE})
    assert compare(bare, DEPLOYMENT)["objects"][0]["namespace"] == "shop"
    assert compare(bare, DEPLOYMENT, "-n", "other")["objects"][0]["status"] == "missing"
    role = sample("ClusterRole")
    assert (
        compare(edited(role, {"/metadata/namespace": "x"}), role)["objects"][0]["status"]
        == "synced"
    )
    both = save(DEPLOYMENT, sample("Deployment", namespace="other"))
    assert "choose one with -n" in in_process("diff", save(bare), "--live", both).err
    assert in_process("diff", save(bare), "--live", both, "--app", save(application())).code == 0


def test_hooks_are_skipped(save):
    hook = sample("Job") | {
        "metadata": {"generateName": "m-", "annotations": {"helm.sh/hook": "test"}}
    }
    result = in_process("diff", save(hook, DEPLOYMENT), "--live", save(DEPLOYMENT))
    assert (result.code, result.out) == (0, "1 synced; 1 hook skipped\n")


def test_a_null_entry_of_a_built_in_map_clears_a_live_value(compare):
    manifest = edited(sample("ConfigMap"), {"/data/unset": None})
    report = compare(manifest, applied(manifest, {"/data/unset": "filled in"}))
    assert changes(report) == [("remove", "/data/unset")]
    assert report["objects"][0]["changes"][0]["cause"] == "null"
