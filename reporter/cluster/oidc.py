"""The `oidc` auth-provider of a kubeconfig.

The client library's refresh turns TLS verification off, and saves the file with other values
changed. Many issuers take a refresh token only once, so it is spent only if the next can be saved.
"""

import base64
import contextlib
import json
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote_plus, urlencode

import msgspec
import urllib3
import yaml

from reporter.cluster.kubeconfig import Context
from reporter.errors import ReporterError
from reporter.transport.connections import pool_manager, proxy_from_environment, tls_context

EXPIRY_MARGIN_SECONDS = 10
REQUEST_SECONDS = 8


class _Tokens(msgspec.Struct):
    id_token: str
    refresh_token: str | None = None


class OidcLogin:
    # A fleet's contexts, which are read side by side, can share one user.
    _lock = threading.Lock()

    def __init__(self, context: Context) -> None:
        self._context = context
        self._file = context.user_file.resolve()
        self._token = str(_provider_config(context.user).get("id-token"))

    def header(self) -> str:
        with self._lock:
            if not _is_fresh(self._token):
                try:
                    self._token = self._renewed()
                except OSError as error:
                    cause = f"a new one cannot be saved in {self._file}: {error.strerror}"
                    raise self._expired(cause) from None
                except (LookupError, TypeError, ValueError, yaml.YAMLError):
                    raise self._expired("cannot be renewed here; run kubectl to renew it") from None
            return f"Bearer {self._token}"

    def _expired(self, problem: str) -> ReporterError:
        return self._context.mistake(f"the OIDC token has expired, and {problem}")

    def _renewed(self) -> str:
        with _locked(self._context.user_file), _draft_of(self._file) as draft:
            # kubectl may have renewed it since the file was first read.
            content = self._file.read_bytes()
            users = yaml.safe_load(content)["users"]
            index = [str(one["name"]) for one in users].index(self._context.user_name)
            config = _provider_config(users[index]["user"])
            if _is_fresh(str(config.get("id-token"))):
                return str(config["id-token"])
            # Nodes keep their quotes. Dumped values lose them, as "1e3" or "y" do, and kubectl
            # then refuses the whole file.
            document: Any = yaml.compose(content, yaml.BaseLoader)
            user = _node_at(document, "users").value[index]
            saved = _node_at(user, "user", "auth-provider", "config")
            tokens = self._refresh(config)
            _set(saved, "id-token", tokens.id_token)
            _set(saved, "refresh-token", tokens.refresh_token or str(config["refresh-token"]))
            text = yaml.serialize(document, None, yaml.BaseDumper, allow_unicode=True, width=10**9)
            draft.write(text.encode())
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).replace(self._file)
            return tokens.id_token

    def _refresh(self, config: dict[str, Any]) -> _Tokens:
        for key in ("refresh-token", "idp-issuer-url", "client-id"):
            if not config.get(key):
                raise self._expired(f"there is no {key}; log in again")
        try:
            reply = _request_tokens(config)
            if reply.status != 200:
                raise self._expired(f"its issuer answered HTTP {reply.status}; log in again")
            return msgspec.json.decode(reply.data, type=_Tokens)
        except (urllib3.exceptions.HTTPError, LookupError, OSError, TypeError, ValueError):
            cause = "its issuer gave no new one; check idp-issuer-url and its certificate"
            raise self._expired(cause) from None


def _provider_config(user: dict[str, Any]) -> dict[str, Any]:
    return user["auth-provider"].get("config") or {}


def _node_at(node: Any, *keys: str) -> Any:
    for key in keys:
        node = {name.value: value for name, value in node.value}[key]
    return node


def _set(mapping: Any, key: str, text: str) -> None:
    name, value = (yaml.ScalarNode("tag:yaml.org,2002:str", one, style='"') for one in (key, text))
    mapping.value = [pair for pair in mapping.value if pair[0].value != key] + [(name, value)]


def _is_fresh(token: str) -> bool:
    try:
        claims = base64.urlsafe_b64decode(token.split(".")[1] + "==")
        return float(json.loads(claims)["exp"]) > time.time() + EXPIRY_MARGIN_SECONDS
    except (LookupError, TypeError, ValueError):
        return False


def _request_tokens(config: dict[str, Any]) -> urllib3.BaseHTTPResponse:
    issuer = config["idp-issuer-url"].rstrip("/")
    authority = base64.b64decode(config.get("idp-certificate-authority-data") or "").decode()
    context = tls_context(config.get("idp-certificate-authority"), authority)
    proxy = proxy_from_environment(issuer, but_loopback=True)
    with pool_manager(proxy, context, timeout=REQUEST_SECONDS) as http:
        discovery = http.request("GET", f"{issuer}/.well-known/openid-configuration")
        url = discovery.json()["token_endpoint"]
        form = {"grant_type": "refresh_token", "refresh_token": config["refresh-token"]}
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        client, secret = str(config["client-id"]), str(config.get("client-secret") or "")
        # Issuers want the client named in a header or in the form. Like kubectl, try both.
        basic = urllib3.make_headers(basic_auth=f"{quote_plus(client)}:{quote_plus(secret)}")
        reply = http.request("POST", url, body=urlencode(form), headers=headers | basic)
        if reply.status in (400, 401):
            form |= {"client_id": client} | ({"client_secret": secret} if secret else {})
            reply = http.request("POST", url, body=urlencode(form), headers=headers)
        return reply


@contextlib.contextmanager
def _locked(file: Path) -> Iterator[None]:
    """Takes the lock that kubectl takes before it writes the file."""
    lock = file.with_name(f"{file.name}.lock")
    try:
        lock.touch(exist_ok=False)
    except FileExistsError as error:
        raise OSError(
            error.errno, f"it is locked; if kubectl is not running, remove {lock}"
        ) from None
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


@contextlib.contextmanager
def _draft_of(file: Path) -> Iterator[IO[bytes]]:
    """A file to put in its place, so that a crash cannot leave half a kubeconfig."""
    with file.open("r+b"), tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
        try:
            status = file.stat()
            Path(draft.name).chmod(status.st_mode)
            # Under sudo, the file must stay its owner's.
            with contextlib.suppress(OSError):
                os.chown(draft.name, status.st_uid, status.st_gid)
            yield draft
        finally:
            Path(draft.name).unlink(missing_ok=True)
