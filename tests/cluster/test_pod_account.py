import subprocess
import sys

import pytest

from reporter.cluster.target import find_target
from reporter.errors import ReporterError
from tests.support.certificates import OldAuthority


@pytest.fixture
def mount(tmp_path, monkeypatch):
    (tmp_path / "ca.crt").write_bytes(OldAuthority(tmp_path).file.read_bytes())
    (tmp_path / "namespace").write_text("drift")
    (tmp_path / "token").write_text("first\n")
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.setenv("DRIFT_REPORTER_SERVICE_ACCOUNT_DIR", str(tmp_path))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "::1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "6443")
    return tmp_path


def test_a_rotated_token_is_used_and_the_last_one_bridges_a_gap(mount):
    access = find_target().log_in()
    assert (access.url, access.authorization()) == ("https://[::1]:6443", "Bearer first")
    (mount / "token").write_text("second")
    assert access.authorization() == "Bearer second"
    (mount / "token").unlink()
    assert access.authorization() == "Bearer second"


@pytest.mark.parametrize("file", ["token", "ca.crt"])
def test_an_empty_file_is_named(mount, file):
    (mount / file).write_text("")
    with pytest.raises(ReporterError, match=r"the token or ca\.crt in .* is missing or empty"):
        find_target().log_in()


def test_a_pod_does_not_import_the_client_library(mount):
    code = "from reporter.cluster.target import find_target as f; f().log_in(); import sys; "
    code += "sys.exit('kubernetes' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
