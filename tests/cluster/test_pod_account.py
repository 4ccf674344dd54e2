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


def test_a_pod_goes_straight_to_its_server_and_each_run_reads_the_token(mount, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:1")
    target = find_target()
    access = target.log_in()
    assert (target.namespace, access.url, access.proxy) == ("drift", "https://[::1]:6443", None)
    assert access.authorization() == "bearer first"
    (mount / "token").write_text("second")
    assert target.log_in().authorization() == "bearer second"


@pytest.mark.parametrize("file", ["token", "ca.crt"])
def test_an_empty_file_is_named(mount, file):
    (mount / file).write_text("")
    with pytest.raises(ReporterError, match=r"the token or ca\.crt in .* is missing or empty"):
        find_target().log_in()
