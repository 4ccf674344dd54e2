import itertools
import json

import pytest
import yaml

from tests.diff.support import WIDGET_CRD
from tests.support.argo_cd import ArgoCd
from tests.support.command import in_process
from tests.support.control_plane import ControlPlane
from tests.support.tools import wait_until


@pytest.fixture
def save(tmp_path):
    """Write documents to a new file and return its path."""
    numbers = itertools.count()

    def write(*documents):
        path = tmp_path / f"{next(numbers)}.yaml"
        path.write_text(yaml.safe_dump_all(documents, sort_keys=False))
        return path

    return write


@pytest.fixture
def offline(save):
    """Run diff on one manifest and one exported object."""

    def run(desired, live, *flags):
        return in_process("diff", save(desired), "--live", save(live), *flags)

    return run


@pytest.fixture
def compare(offline):
    """As `offline`, but returns the JSON report, after checking the exit code against it."""

    def run(desired, live, *flags):
        result = offline(desired, live, "-o", "json", *flags)
        assert result.code in (0, 1), result.err
        report = result.json()
        assert result.code == (report["objects"][0]["status"] != "synced")
        return report

    return run


@pytest.fixture
def online(control_plane):
    """Run a command against the real API server."""
    return lambda *arguments: in_process(*arguments, "--kubeconfig", control_plane.kubeconfig)


@pytest.fixture(scope="session")
def widgets(control_plane):
    install_widgets(control_plane)


def install_widgets(control_plane):
    control_plane.kubectl("apply", "-f-", stdin=json.dumps(WIDGET_CRD))
    schema = "/openapi/v3/apis/diff.example.test/v1"
    wait_until(lambda: control_plane.request("GET", schema).status == 200)


@pytest.fixture(scope="module")
def argo(tmp_path_factory):
    """On a control plane of its own, where no other test's Applications are."""
    settings = {
        "resource.exclusions": "[{apiGroups: [''], kinds: [PodTemplate]}]",
        "application.resourceTrackingMethod": "annotation",
    }
    folder = tmp_path_factory.mktemp("argo-cd")
    with ControlPlane(tmp_path_factory.mktemp("argo-cluster")) as cluster:
        install_widgets(cluster)
        with ArgoCd(cluster, folder, settings=settings, resync_seconds=0) as running:
            yield running
