"""Kubeconfigs, each given to the real kubectl as well."""

import base64
import json
import os
import re
import ssl
import subprocess
import time
from urllib.parse import parse_qs

import pytest
import yaml

from reporter.cluster.api import Api
from reporter.cluster.target import Target, find_target
from reporter.errors import ReporterError
from reporter.rules.times import format_time
from reporter.transport.deadline import Deadline
from tests.support.certificates import OldAuthority
from tests.support.command import in_process
from tests.support.objects import blocked_app
from tests.support.proxies import USERINFO, ForwardProxy
from tests.support.receiver import Receiver, answer
from tests.support.tools import program

pytestmark = pytest.mark.usefixtures("no_backoff")

REVIEWS = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
REVIEW = b'{"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}'
# Only the proxy can reach this name, which is reserved and never resolves.
BEHIND_PROXY = {"server": "https://api.cluster.invalid", "tls-server-name": "kubernetes"}


def ours():
    with Api(find_target()) as api:
        return json.loads(api.request("POST", REVIEWS, Deadline(20), body=REVIEW))["status"]


def kubectl():
    """None if it refuses."""
    command = [program("kubectl"), "create", "--raw", REVIEWS, "-f-"]
    result = subprocess.run(command, input=REVIEW, capture_output=True, timeout=60)
    return None if result.returncode else json.loads(result.stdout)["status"]


def user_of_both():
    status = ours()
    assert status == kubectl()
    return status["userInfo"]


def refusal():
    with pytest.raises(ReporterError) as raised:
        ours()
    assert "CANARY" not in str(raised.value)
    return str(raised.value)


@pytest.fixture
def write(control_plane, tmp_path, monkeypatch):
    """Changes the admin's kubeconfig, and makes it the current one."""

    def write(cluster=(), user=()):
        config = yaml.safe_load(control_plane.kubeconfig.read_text())
        config["clusters"][0]["cluster"].update(cluster)
        config["users"][0]["user"].update(user)
        path = tmp_path / "kubeconfig"
        path.write_text(yaml.safe_dump(config))
        monkeypatch.setenv("KUBECONFIG", str(path))
        return path

    return write


class Mirror(Receiver):
    """An API server that takes any token for the user's name."""

    def accept(self, request):
        user = {"username": request.headers.get("authorization")}
        return answer(200, json.dumps({"status": {"userInfo": user}}))


@pytest.fixture
def authority(tmp_path):
    return OldAuthority(tmp_path)


def served_by(receiver, authority):
    return {"server": receiver.origin, "certificate-authority": str(authority.file)}


def test_an_embedded_authority_is_trusted_and_no_other(write, control_plane, authority):
    def embed(pem):
        data = base64.b64encode(pem).decode()
        write(cluster={"certificate-authority": "", "certificate-authority-data": data})

    embed("# Z\u00fcrich\n".encode() + control_plane.ca_file.read_bytes())
    assert "system:masters" in user_of_both()["groups"]
    embed(authority.file.read_bytes())
    assert "certificate" in refusal()
    embed(b"CANARY")
    assert "credentials cannot be loaded" in refusal()


def test_impersonation(write):
    extra = {"example.com/scope": ["a", "b"]}
    write(user={"as": "jö", "as-uid": "7", "as-groups": ["x", "y,z"], "as-user-extra": extra})
    groups = ["x", "y,z", "system:authenticated"]
    assert user_of_both() == {"username": "jö", "uid": "7", "groups": groups, "extra": extra}


def test_impersonation_that_is_not_allowed_is_named(write, account):
    write(user={"token": account.token, "as": "admin"})
    assert "may not act `as`" in refusal()


@pytest.mark.parametrize(
    ("cluster", "user", "words"),
    [
        ({}, {"as-groups": ["x"]}, "`as-groups` needs `as`"),
        ({}, {"token": "", "auth-provider": {"name": "azure"}}, "auth-provider 'azure'"),
        ({}, {"token": "", "tokenFile": "absent"}, "its tokenFile"),
        ({"certificate-authority": "-----BEGIN\nCANARY"}, {}, "its certificate-authority"),
        ({"certificate-authority": "", "certificate-authority-data": "Q0E="}, {}, "certificates"),
        ({"proxy-url": "ftp://CANARY@127.0.0.1:1"}, {}, "proxy-url"),
    ],
)
def test_what_kubectl_refuses_is_refused_by_name(write, cluster, user, words):
    write(cluster, user)
    assert words in refusal()
    assert kubectl() is None


def test_files_are_merged_and_paths_are_relative_to_each(
    write, control_plane, tmp_path, monkeypatch
):
    later = write(user={"token": "CANARY-stale"})
    (tmp_path / "empty").touch()
    (tmp_path / "first").mkdir()
    (tmp_path / "first/token").write_text(control_plane.admin_token + "\n")
    user = {"token": "CANARY-stale", "tokenFile": "token", "client-key-data": "", "exec": None}
    first = {"current-context": "", "clusters": None, "users": [{"name": "test", "user": user}]}
    (tmp_path / "first/config").write_text(yaml.safe_dump(first))
    files = [tmp_path / "empty", tmp_path / "absent", "", tmp_path / "first/config", later]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, files)))
    assert user_of_both()["username"] == "admin"


def test_the_first_current_context_wins_and_utf_16_is_read(
    write, control_plane, tmp_path, monkeypatch
):
    first, later = write(), tmp_path / "later"
    first.write_text(first.read_text(), encoding="utf-16")
    later.write_text("current-context: other\ncontexts: [{name: other}]\n")
    monkeypatch.setenv("KUBECONFIG", f"{first}{os.pathsep}{later}")
    assert find_target().servers == {"test": control_plane.url}
    assert user_of_both()["username"] == "admin"


@pytest.fixture
def plugin(write, control_plane, tmp_path):
    """Puts one beside the kubeconfig. Gives the file in which it leaves a line for each run."""

    def plugin(lifetime):
        version, runs = "client.authentication.k8s.io/v1beta1", tmp_path / "runs"
        expiry = format_time(int(time.time()) + lifetime)
        status = {"token": control_plane.admin_token, "expirationTimestamp": expiry}
        reply = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})
        (tmp_path / "login").write_text(f"#!/bin/sh\necho ran >> {runs}\necho '{reply}'\n")
        (tmp_path / "login").chmod(0o700)
        command = {"apiVersion": version, "command": "./login", "env": None}
        write(user={"token": "", "exec": command})
        return runs

    return plugin


def test_a_plugin_with_a_short_token_runs_once_in_a_scan(plugin, cluster):
    cluster.create(blocked_app("billing"))
    runs = plugin(lifetime=120)
    assert "argocd/billing" in in_process("scan").out
    assert runs.read_text() == "ran\n"
    assert user_of_both()["username"] == "admin"


def test_a_plugin_runs_again_once_its_token_has_expired(plugin):
    runs = plugin(lifetime=-1)
    assert ours()["userInfo"]["username"] == "admin"
    assert runs.read_text() == "ran\n" * 2


@pytest.mark.parametrize("scheme", ["http", "socks5"])
@pytest.mark.parametrize("given_in", ["proxy-url", "HTTPS_PROXY"])
def test_a_proxy_with_a_password(write, control_plane, serving, monkeypatch, scheme, given_in):
    proxy = serving(ForwardProxy(control_plane.port))

    def use(userinfo):
        url = f"{scheme}://{userinfo}@{proxy.address}"
        write(BEHIND_PROXY | ({"proxy-url": url} if given_in == "proxy-url" else {}))
        monkeypatch.setenv("HTTPS_PROXY", url if given_in == "HTTPS_PROXY" else "")

    use(USERINFO)
    assert user_of_both()["username"] == "admin"
    assert proxy.hosts == ["api.cluster.invalid"] * 2
    use("me:CANARY-wrong")
    assert "the proxy" in refusal()


def test_only_a_proxy_url_applies_to_loopback(write, control_plane, serving, monkeypatch):
    proxy = serving(ForwardProxy(control_plane.port))
    url = f"http://{USERINFO}@{proxy.address}"
    monkeypatch.setenv("HTTPS_PROXY", url)
    write()
    user_of_both()
    assert proxy.hosts == []
    monkeypatch.setenv("NO_PROXY", "*")
    write({"proxy-url": url})
    user_of_both()
    assert proxy.hosts == ["127.0.0.1"] * 2


def test_an_old_authority_is_accepted_and_still_verified(write, serving, authority, tmp_path):
    server = serving(Mirror(authority.server_context()))
    write(served_by(server, authority), {"token": "t"})
    assert user_of_both()["username"] == "Bearer t"
    misnamed = serving(Mirror(authority.server_context("127.0.0.2")))
    for untrusted in served_by(server, OldAuthority(tmp_path, "b")), served_by(misnamed, authority):
        write(untrusted)
        assert "is not trusted" in refusal()
        assert kubectl() is None
    unverified = {"certificate-authority": "", "insecure-skip-tls-verify": True}
    write({"server": misnamed.origin} | unverified, {"token": "t"})
    assert user_of_both()["username"] == "Bearer t"


def test_a_proxy_that_is_reached_over_tls(write, serving, authority):
    server = serving(Mirror(authority.server_context()))
    proxy = serving(ForwardProxy(server.port, authority.server_context()))
    url = f"https://{USERINFO}@{proxy.address}"
    write(served_by(server, authority) | {"proxy-url": url}, {"token": "t"})
    assert user_of_both()["username"] == "Bearer t"
    assert len(proxy.hosts) == 2


def test_a_client_certificate(write, serving, authority):
    tls = authority.server_context()
    tls.load_verify_locations(authority.file)
    tls.verify_mode = ssl.CERT_REQUIRED
    cluster, pem = served_by(serving(Mirror(tls)), authority), authority.issue("client")
    key = base64.b64encode(pem.read_bytes()).decode()
    write(cluster, {"token": "", "client-certificate": pem.name, "client-key-data": key})
    assert user_of_both() == {"username": None}


def id_token(number, seconds):
    claims = json.dumps({"exp": int(time.time()) + seconds, "n": number}).encode()
    return f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.c2ln"


class Issuer(Receiver):
    """Takes each refresh token once, and the client's name only from the form."""

    lifetime = 3600

    def __init__(self, tls):
        super().__init__(tls)
        self.issued = []

    def accept(self, request):
        if request.method == "GET":
            return answer(200, json.dumps({"token_endpoint": f"{self.origin}/token"}))
        form = parse_qs(request.body.decode())
        if (form.get("client_id"), form["refresh_token"]) != (["cli"], [f"r{len(self.issued)}"]):
            return answer(400, '{"error": "CANARY"}', Content_Type="application/json")
        self.issued.append(id_token(len(self.issued), self.lifetime))
        tokens = {"access_token": "a", "id_token": self.issued[-1]}
        tokens["refresh_token"] = f"r{len(self.issued)}"
        return answer(200, json.dumps(tokens), Content_Type="application/json")


@pytest.fixture
def issuer(serving, authority):
    return serving(Issuer(authority.server_context()))


@pytest.fixture
def log_in(write, serving, authority, issuer):
    def log_in(changes=()):
        config = {"idp-issuer-url": issuer.origin, "client-id": "cli", "refresh-token": "r0"}
        config |= {"id-token": id_token(-1, -60), "idp-certificate-authority": str(authority.file)}
        provider = {"name": "oidc", "config": config | dict(changes)}
        cluster = served_by(serving(Mirror(authority.server_context())), authority)
        return write(cluster, {"token": "", "auth-provider": provider})

    return log_in


def test_a_renewed_oidc_login_is_shared_with_kubectl(log_in, issuer, tmp_path):
    path = log_in()
    path.chmod(0o640)
    before = sorted(tmp_path.iterdir())
    issuer.lifetime = -60
    assert ours()["userInfo"]["username"] == f"Bearer {issuer.issued[-1]}"
    assert (sorted(tmp_path.iterdir()), path.stat().st_mode & 0o777) == (before, 0o640)
    assert kubectl()["userInfo"]["username"] == f"Bearer {issuer.issued[-1]}"
    issuer.lifetime, expired = 3600, len(issuer.issued)
    assert user_of_both()["username"] == f"Bearer {issuer.issued[expired]}"


OTHER_USER = """\
- name: "012345678901"
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: aws
      args: ["012345678901", "1e3", "0o17", "y", 'N', 12:30:45, 2026-06-01, "", Zürich]
      env:
      - name: YES_
        value: "yes"
      installHint: |
        # not a comment
      provideClusterInfo: true
    token:
"""


def as_kubectl_reads_it():
    command = [program("kubectl"), "config", "view", "--raw", "-ojson"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("form", ["YAML", "JSON"])
@pytest.mark.parametrize("old_token", [id_token(-1, -60), None], ids=["expired", "none"])
def test_a_renewal_changes_only_the_tokens(log_in, issuer, form, old_token):
    path = log_in({"id-token": old_token})
    text = re.sub(r" *id-token: null\n", "", path.read_text())
    path.write_text(text.replace("users:\n", f"users:\n{OTHER_USER}"))
    expected = as_kubectl_reads_it()
    if form == "JSON":
        path.write_text(json.dumps(expected, indent=2))
    ours()
    other, own = expected["users"]
    assert other["user"]["exec"]["args"][:4] == ["012345678901", "1e3", "0o17", "y"]
    own["user"]["auth-provider"]["config"] |= {"id-token": issuer.issued[0], "refresh-token": "r1"}
    assert as_kubectl_reads_it() == expected


def test_a_refresh_token_is_not_spent_where_the_next_cannot_be_saved(log_in, issuer):
    log_in().with_suffix(".lock").touch()
    assert "cannot be saved" in refusal()
    assert issuer.requests == []


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"refresh-token": "CANARY-spent"}, "its issuer answered HTTP 400; log in again"),
        ({"refresh-token": ""}, "there is no refresh-token"),
        ({"idp-certificate-authority": ""}, "its certificate"),
    ],
)
def test_an_oidc_login_that_cannot_be_renewed(log_in, changes, words):
    path = log_in(changes)
    before = path.read_text()
    assert words in refusal()
    assert path.read_text() == before


def test_a_run_that_is_out_of_time_does_not_blame_a_plugin():
    with Api(Target(log_in=pytest.fail)) as api, pytest.raises(ReporterError, match="API server"):
        api.request("GET", "/version", Deadline(0))
