"""Which cluster to talk to, and as whom."""

import base64
import os
import ssl
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from reporter.cluster.kubeconfig import PATH_KEYS, Context, read_context
from reporter.errors import ReporterError
from reporter.plain import shown_name, shown_path
from reporter.transport.connections import proxy_from_environment, tls_context

SERVICE_ACCOUNT_DIR = "/var/run/secrets/kubernetes.io/serviceaccount"

Credentials = tuple[ssl.SSLContext | None, Callable[[], str | None]]


@dataclass(frozen=True)
class Access:
    """Everything that a connection to the API server needs."""

    url: str
    tls: ssl.SSLContext | None
    authorization: Callable[[], str | None]
    """Asked before each request, which is what renews an expired token."""
    proxy: str | None = None
    server_name: str | None = None
    headers: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Target:
    log_in: Callable[[], Access]
    """It may run a credential plugin, so it can be slow."""
    context: str | None = None
    namespace: str = "default"
    in_cluster: bool = False


def find_target(kubeconfig: str | None = None, context: str | None = None) -> Target:
    """Prefer an explicit kubeconfig or context, then the pod's account, then ~/.kube/config."""
    paths = kubeconfig or os.environ.get("KUBECONFIG")
    if not paths and not context and os.environ.get("KUBERNETES_SERVICE_HOST"):
        return _pod_target()
    chosen = read_context(paths or "~/.kube/config", context)
    return Target(partial(_log_in, chosen), context=chosen.name, namespace=chosen.namespace)


def _pod_target() -> Target:
    folder = Path(os.environ.get("DRIFT_REPORTER_SERVICE_ACCOUNT_DIR") or SERVICE_ACCOUNT_DIR)
    try:
        namespace = (folder / "namespace").read_text().strip()
    except OSError:
        raise ReporterError(
            f"no ServiceAccount is mounted at {shown_path(folder)}; "
            "set automountServiceAccountToken: true"
        ) from None

    def log_in() -> Access:
        host, port = (os.environ.get(f"KUBERNETES_SERVICE_{one}") for one in ("HOST", "PORT"))
        address = f"[{host}]" if ":" in str(host) else host
        try:
            tls, token = tls_context(folder / "ca.crt"), _RotatedToken(folder / "token")
        except (OSError, ValueError):
            raise ReporterError(f"the token or ca.crt in {folder} is missing or empty") from None
        # A pod's proxy variables are there for the sinks; its own API server is always direct.
        return Access(f"https://{address}:{port or 443}", tls, token.authorization)

    return Target(log_in, namespace=namespace, in_cluster=True)


class _RotatedToken:
    """The kubelet replaces the file before the token in it expires."""

    def __init__(self, file: Path) -> None:
        self._file, self._token = file, file.read_text().strip()
        if not self._token:
            raise ValueError("empty")

    def authorization(self) -> str:
        with suppress(OSError, ValueError):
            self._token = self._file.read_text().strip() or self._token
        return f"Bearer {self._token}"


def _log_in(context: Context) -> Access:
    cluster, user = context.cluster.values, dict(context.user.values)
    provider = user.get("auth-provider", {}).get("name")
    if provider not in (None, "oidc", "gcp"):
        raise context.mistake(
            f"the auth-provider {shown_name(str(provider))} is not supported; use an exec plugin"
        )
    if provider == "oidc":
        del user["auth-provider"]
    # kubectl prefers the file, which is the one that gets rotated. The library would not.
    if os.access(user.get("tokenFile", ""), os.R_OK):
        user.pop("token", None)
    url = _server(context).rstrip("/")
    # Importing the client library takes a quarter of a run's memory, and a token does not need it.
    load = _with_token if user.keys() == {"token"} else _with_library
    try:
        tls, authorization = load(context, cluster | {"server": url}, user)
    except ReporterError:
        raise
    except Exception:
        raise context.mistake(_unloadable(cluster | user)) from None
    if provider == "oidc":
        from reporter.cluster.oidc import OidcLogin

        authorization = OidcLogin(context).authorization
    return Access(
        url,
        tls,
        authorization,
        proxy=cluster.get("proxy-url") or proxy_from_environment(url, but_loopback=True),
        server_name=cluster.get("tls-server-name"),
        headers=list(_impersonation(context)),
    )


def _server(context: Context) -> str:
    server = str(context.cluster.values["server"])
    if urlsplit(server).scheme not in ("http", "https") or not urlsplit(server).hostname:
        raise context.mistake("write its `server` as https://HOST:PORT")
    return server


def _with_token(_: Context, cluster: dict[str, Any], user: dict[str, Any]) -> Credentials:
    authorization = f"Bearer {str(user['token']).strip()}"
    if urlsplit(cluster["server"]).scheme != "https":
        return None, lambda: authorization
    # PEM allows comments, which ssl refuses unless they are ASCII.
    data = base64.b64decode(cluster.get("certificate-authority-data", "")).decode("ascii", "ignore")
    file = None if "certificate-authority-data" in cluster else cluster.get("certificate-authority")
    if "certificate-authority-data" in cluster and not data:
        raise ValueError("no certificate")
    tls = tls_context(file, data, verify=not cluster.get("insecure-skip-tls-verify"))
    return tls, lambda: authorization


def _with_library(context: Context, cluster: dict[str, Any], user: dict[str, Any]) -> Credentials:
    from kubernetes.client import Configuration
    from kubernetes.config.kube_config import KubeConfigLoader

    alone = {
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": cluster}],
        "users": [{"name": "only", "user": user}],
    }
    configuration = Configuration()
    KubeConfigLoader(alone, active_context="only").load_and_set(configuration)
    # The library only logs a failed plugin, and would go on as an anonymous user.
    uses_plugin = "exec" in user or "auth-provider" in user
    if uses_plugin and not (configuration.api_key or configuration.cert_file):
        raise context.mistake("its credential plugin failed; run kubectl to see why")
    return _tls(configuration), partial(_authorization, configuration)


def _unloadable(values: dict[str, Any]) -> str:
    for key in PATH_KEYS:
        if key in values and not os.access(values[key], os.R_OK):
            return f"its {key} {shown_path(values[key])} cannot be read"
    return "its credentials cannot be loaded; check the certificates, the key and the token"


def _tls(configuration: Any) -> ssl.SSLContext | None:
    if urlsplit(configuration.host).scheme != "https":
        return None
    context = tls_context(configuration.ssl_ca_cert, verify=configuration.verify_ssl)
    if configuration.cert_file:
        # With no password at all, OpenSSL would ask the terminal for one.
        context.load_cert_chain(configuration.cert_file, configuration.key_file, password="")
    return context


def _authorization(configuration: Any) -> str | None:
    token = configuration.auth_settings().get("BearerToken")
    return str(token["value"]).strip() if token else None


def _impersonation(context: Context) -> Iterator[tuple[str, str]]:
    user = context.user.values
    if "as" not in user:
        if stray := sorted(user.keys() & {"as-uid", "as-groups", "as-user-extra"}):
            raise context.mistake(f"`{stray[0]}` needs `as`, the user to act as")
        return
    yield "Impersonate-User", str(user["as"])
    if "as-uid" in user:
        yield "Impersonate-Uid", str(user["as-uid"])
    lists = {"Impersonate-Group": user.get("as-groups", [])}
    for key, values in user.get("as-user-extra", {}).items():
        lists[f"Impersonate-Extra-{quote(key, safe='')}"] = values
    for header, values in lists.items():
        if not isinstance(values, list):
            raise context.mistake("write `as-groups`, and each key of `as-user-extra`, as a list")
        yield from ((header, str(value)) for value in values)
