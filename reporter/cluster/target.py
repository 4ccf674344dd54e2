"""Which cluster to talk to, and as whom."""

import os
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from kubernetes.client import Configuration
from kubernetes.config import ConfigException, kube_config
from kubernetes.config.incluster_config import InClusterConfigLoader

from reporter.cluster.kubeconfig import PATH_KEYS, Context, read_context
from reporter.cluster.oidc import EXPIRY_MARGIN_SECONDS, OidcLogin
from reporter.errors import ReporterError
from reporter.plain import shown_name, shown_path
from reporter.transport.connections import proxy_from_environment, tls_context

SERVICE_ACCOUNT_DIR = "/var/run/secrets/kubernetes.io/serviceaccount"

# With the library's five minutes, a plugin whose token is shorter would run at every request.
kube_config.EXPIRY_SKEW_PREVENTION_DELAY = timedelta(seconds=EXPIRY_MARGIN_SECONDS)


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
    servers: Mapping[str, str] = field(default_factory=dict)
    """The server of each context in the kubeconfig."""


def find_target(kubeconfig: str | None = None, context: str | None = None) -> Target:
    """Prefer an explicit kubeconfig or context, then the pod's account, then ~/.kube/config."""
    paths = kubeconfig or os.environ.get("KUBECONFIG")
    if not paths and not context and os.environ.get("KUBERNETES_SERVICE_HOST"):
        return _pod_target()
    chosen = read_context(paths or "~/.kube/config", context)
    return Target(partial(_log_in, chosen), chosen.name, chosen.namespace, servers=chosen.servers)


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
        try:
            # It has no proxy: a pod's proxy variables are there for the sinks.
            return _load(InClusterConfigLoader(str(folder / "token"), str(folder / "ca.crt")))
        except (ConfigException, OSError, ValueError):
            raise ReporterError(
                f"the token or ca.crt in {folder} is missing or empty, "
                "or KUBERNETES_SERVICE_PORT is not set"
            ) from None

    return Target(log_in, namespace=namespace, in_cluster=True)


def _log_in(context: Context) -> Access:
    cluster, user = context.cluster, dict(context.user)
    server = urlsplit(str(cluster["server"]))
    if server.scheme not in ("http", "https") or not server.hostname:
        raise context.mistake("write its `server` as https://HOST:PORT")
    provider = user.get("auth-provider", {}).get("name")
    # The library would skip it, and go on as an anonymous user.
    if provider not in (None, "oidc", "gcp"):
        raise context.mistake(
            f"the auth-provider {shown_name(str(provider))} is not supported; use an exec plugin"
        )
    if provider == "oidc":
        del user["auth-provider"]
    # kubectl prefers the file, which is the one that gets rotated. The library would not.
    if os.access(user.get("tokenFile", ""), os.R_OK):
        user.pop("token", None)
    chosen = {
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": cluster}],
        "users": [{"name": "only", "user": user}],
    }
    loader = kube_config.KubeConfigLoader(chosen, active_context="only")
    try:
        access = _load(loader)
    except Exception:
        raise context.mistake(_unloadable(cluster | user)) from None
    # The library only logs a failed plugin.
    has_credentials = hasattr(loader, "token") or getattr(loader, "cert_file", None)
    if user.keys() & {"exec", "auth-provider"} and not has_credentials:
        raise context.mistake("its credential plugin failed; run kubectl to see why")
    return replace(
        access,
        authorization=OidcLogin(context).header if provider == "oidc" else access.authorization,
        # Unlike kubectl, the library would send loopback through the environment's proxy.
        proxy=cluster.get("proxy-url") or proxy_from_environment(access.url, but_loopback=True),
        server_name=cluster.get("tls-server-name"),
        headers=list(_impersonation(context)),
    )


def _load(loader: Any) -> Access:
    configuration, tls, lock = Configuration(), None, threading.Lock()
    loader.load_and_set(configuration)
    if configuration.host.startswith("https:"):
        tls = tls_context(configuration.ssl_ca_cert, verify=configuration.verify_ssl)
        if configuration.cert_file:
            # With no password at all, OpenSSL would ask the terminal for one.
            tls.load_cert_chain(configuration.cert_file, configuration.key_file, password="")

    def authorization() -> str | None:
        # Lists run side by side, and each would otherwise renew an expired token.
        with lock:
            return (configuration.get_api_key_with_prefix("BearerToken") or "").strip() or None

    return Access(configuration.host, tls, authorization)


def _unloadable(values: dict[str, Any]) -> str:
    for key in PATH_KEYS:
        if key in values and not os.access(values[key], os.R_OK):
            return f"its {key} {shown_path(values[key])} cannot be read"
    return "its credentials cannot be loaded; check the certificates, the key and the token"


def _impersonation(context: Context) -> Iterator[tuple[str, str]]:
    """The library ignores these keys, and would act as the real user."""
    user = context.user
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
