import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

from reporter.rules.explaining import named_resources as naming
from reporter.rules.findings import Resource
from tests.support.diagnoses import (
    RECORDED,
    ROWS,
    TAILS,
    VARIANTS,
    messages_of,
    plant,
    reconciler_of,
    result_message,
    status_of,
    sync_results,
)

HELM = "Helm upgrade failed for release lab/web with chart web@1.0.0: "
WEB = ("Deployment", "lab", "web")
QUOTING = [one[2] for one in VARIANTS if one[0] == "Flux" and "<<" in one[2]]


def named_resources(message):
    return [astuple(one) for one in naming.named_resources(message)]


def is_valid_resource(*parts):
    return bool(naming.printable([Resource(*parts)]))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["object"])
def test_each_real_failure_names_its_resource(row):
    if reconciler_of(row) == "Flux":
        found = named_resources(messages_of(row)[0])
    else:
        failed = filter(result_message, sync_results(status_of(row)))
        found = [(one["kind"], one["namespace"], one["name"]) for one in failed]
    assert all(is_valid_resource(*one) for one in found)
    assert " ".join(f"{kind}/{name}" for kind, _, name in found) == row["resource"]


def test_recorded_messages():
    for one in RECORDED:
        if one["reconciler"] == "Flux":
            assert ["/".join(parts) for parts in named_resources(one["message"])] == one[
                "resources"
            ]


@pytest.mark.parametrize(
    ("message", "resources"),
    [
        ("Namespace/lab dry-run failed (Forbidden): no", [("Namespace", "", "lab")]),
        ("ClusterRole/system:web apply failed: no", [("ClusterRole", "", "system:web")]),
        ("Deployment/lab/web dry-run failed, reason: Invalid, error: no", [WEB]),
        ("delete failed, errors: Deployment/lab/web delete failed: no;", [WEB]),
        ("Service/lab/Not_Valid dry-run failed (Invalid): no", []),
        ("Secret/lab/https://bot:pw@h.example dry-run failed: no", []),
        (
            "health check failed after 1m0s: timeout waiting for: [Deployment/lab/web status: "
            "'InProgress', can't determine status for Job/lab/a, Namespace/b status: 'NotFound', "
            "Deployment/lab/web status: 'InProgress']",
            [WEB, ("Namespace", "", "b")],
        ),
        (
            "timeout waiting for: [Deployment/lab/web status: 'Unknown': "
            "an error, Secret/quoted/text status: 'Failed']",
            [WEB],
        ),
        (
            "Cluster state of release lab/web.v1 has drifted from the desired state:\n"
            "Secret/lab/a excluded\nDeployment/lab/web changed (0 additions, 1 changes, 0 removals)"
            "\nService/lab/web removed",
            [WEB, ("Service", "lab", "web")],
        ),
        (HELM + 'cannot patch "web" with kind Deployment: no', [("Deployment", "", "web")]),
        (HELM + 'failed to create resource: Job.batch "a" is invalid: no', [("Job", "", "a")]),
        (HELM + "resource Deployment/lab/web not ready. status: Failed, message: no", [WEB]),
        (HELM + "resource not ready, name: a, kind: Job, status: Failed", [("Job", "", "a")]),
        (
            HELM + "server-side apply failed for object /a rbac.example/v1, Kind=ClusterRole: no",
            [("ClusterRole", "", "a")],
        ),
        (HELM + "execution error at (a:1:1): Secret/quoted/text dry-run failed: no", []),
    ],
)
def test_wordings(message, resources):
    assert named_resources(message) == resources


@pytest.mark.slow
def test_quoting_another_failure_names_nothing_more():
    for message in QUOTING:
        expected = named_resources(plant(message, "x"))
        assert [one for one in TAILS if named_resources(plant(message, one)) != expected] == []


@given(st.text(), st.text(), st.text())
def test_only_valid_names_come_back(kind, namespace, name):
    for parts in ((kind, "lab", "web"), ("Job", namespace, "web"), ("Role", "lab", name)):
        found = named_resources("/".join(parts) + " apply failed: no")
        assert all(is_valid_resource(*one) for one in found)
        if parts[1] and is_valid_resource(*parts):
            assert found == [parts]


@pytest.mark.parametrize(
    "resource",
    [
        ("CustomResourceDefinition", "", "certificates.cert-manager.io"),
        ("ClusterRoleBinding", "", "system:controller:job-controller"),
        ("Role", "kube-system", "system::leader-locking-kube-scheduler"),
        ("EC2NodeClass", "n" * 63, "n" * 253),
    ],
)
def test_valid_resources(resource):
    assert is_valid_resource(*resource)


@pytest.mark.parametrize("kind", ["ConfigMap", "ClusterRole"])
@pytest.mark.parametrize(
    "text",
    ["https://h.example", "git@h.example:a", "h.example/a", "a b", "a\n", "-a", "a.", "a:", "é"],
)
def test_no_url_or_free_text_passes_in_any_place(kind, text):
    assert not is_valid_resource(kind, "lab", text)
    assert not is_valid_resource(kind, text, "web")
    assert not is_valid_resource(kind + text, "lab", "web")


@pytest.mark.parametrize(
    "resource",
    [
        ("ConfigMap", "lab", "bot:password"),
        ("ConfigMap", "h.example", "web"),
        ("ConfigMap", "lab", ""),
        ("configmap", "lab", "web"),
        ("", "lab", "web"),
        ("K" * 64, "lab", "web"),
        ("ConfigMap", "n" * 64, "web"),
        ("ConfigMap", "lab", "n" * 254),
    ],
)
def test_invalid_resources(resource):
    assert not is_valid_resource(*resource)
