"""Which cluster to talk to, and as whom."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reporter.errors import ReporterError

SERVICE_ACCOUNT_DIR = "/var/run/secrets/kubernetes.io/serviceaccount"


@dataclass(frozen=True)
class Target:
    configure: Callable[[Any], None]
    """Fills a kubernetes Configuration. It may run a credential plugin, so it can be slow."""
    context: str | None = None
    namespace: str = "default"
    in_cluster: bool = False


def find_target(kubeconfig: str | None = None, context: str | None = None) -> Target:
    """Prefer an explicit kubeconfig or context, then the pod's account, then ~/.kube/config."""
    paths = kubeconfig or os.environ.get("KUBECONFIG")
    if not paths and not context and os.environ.get("KUBERNETES_SERVICE_HOST"):
        return _pod_target()
    return _kubeconfig_target(paths or "~/.kube/config", context)


def _pod_target() -> Target:
    from kubernetes.config.incluster_config import InClusterConfigLoader

    folder = Path(os.environ.get("DRIFT_REPORTER_SERVICE_ACCOUNT_DIR") or SERVICE_ACCOUNT_DIR)
    try:
        namespace = (folder / "namespace").read_text().strip()
    except OSError:
        raise ReporterError(
            f"no ServiceAccount is mounted at {folder}; set automountServiceAccountToken: true"
        ) from None

    def configure(configuration: Any) -> None:
        try:
            loader = InClusterConfigLoader(str(folder / "token"), str(folder / "ca.crt"))
            loader.load_and_set(configuration)
        except Exception:
            raise ReporterError(f"the token or ca.crt in {folder} is missing or empty") from None
        # A pod's proxy variables are there for the sinks; its own API server is always direct.
        configuration.proxy = None

    return Target(configure, namespace=namespace, in_cluster=True)


def _kubeconfig_target(paths: str, context: str | None) -> Target:
    from kubernetes.config.kube_config import KubeConfigLoader, KubeConfigMerger

    try:
        merger = KubeConfigMerger(paths)
        names = [entry["name"] for entry in merger.config["contexts"]] if merger.paths else []
    except Exception:
        raise ReporterError(f"{paths} is not a readable kubeconfig") from None
    if not names:
        cause = "has no context" if merger.paths else "does not exist"
        raise ReporterError(
            f"no cluster is configured: {paths} {cause}; pass --kubeconfig or --from-file"
        )
    # As in kubectl, the first file that names a context wins. The library would take the last.
    current = (merger.config_files[path].get("current-context") for path in merger.paths)
    chosen = context or next(filter(None, current), None)
    if chosen is None:
        raise ReporterError(f"{paths} has no current context; pass --context")
    if chosen not in names:
        raise ReporterError(
            f"context '{chosen}' is not in {paths}; list them with kubectl config get-contexts"
        )
    try:
        loader = KubeConfigLoader(merger.config, active_context=chosen, config_base_path=None)
    except Exception:
        raise ReporterError(f"context '{chosen}' names a cluster that is not in {paths}") from None
    details = loader.current_context["context"]
    users = merger.config.value["users"]
    user = next((u.value.get("user") for u in users if u["name"] == details.get("user")), None)
    uses_plugin = bool(user and ("exec" in user or "auth-provider" in user))

    def configure(configuration: Any) -> None:
        try:
            loader.load_and_set(configuration)
        except Exception:
            raise ReporterError(f"the credentials of context '{chosen}' cannot be loaded") from None
        # The library only logs a failed plugin, and would go on as an anonymous user.
        if uses_plugin and not (configuration.api_key or configuration.cert_file):
            raise ReporterError(
                f"the credential plugin of context '{chosen}' failed; run kubectl to see why"
            )

    return Target(configure, context=chosen, namespace=details.get("namespace") or "default")
