"""Reads kubeconfig files with the client library, put right where it differs from kubectl."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from kubernetes.config.kube_config import ConfigNode, KubeConfigMerger

from reporter.errors import ReporterError
from reporter.plain import is_plain_path, shown_name

PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


@dataclass(frozen=True)
class Context:
    name: str
    namespace: str
    cluster: dict[str, Any]
    user: dict[str, Any]
    user_name: str
    user_file: Path
    servers: dict[str, str]

    def mistake(self, problem: str) -> ReporterError:
        return ReporterError(f"context {shown_name(self.name)}: {problem}")


class _Merger(KubeConfigMerger):  # type: ignore[misc]
    def load_config(self, path: str) -> None:
        """The library's refuses an empty or UTF-16 file, and takes the last current-context."""
        if self.config is None:
            self.config_merged = ConfigNode(path, {"contexts": [], "clusters": [], "users": []})
        try:
            document = yaml.safe_load(Path(path).read_bytes()) or {}
            for part in ("context", "cluster", "user"):
                entries = [
                    {"name": str(one["name"]), part: _tidied(one.get(part) or {}, Path(path))}
                    for one in document.get(f"{part}s") or ()
                ]
                self._merge(f"{part}s", entries, path)
        except OSError as error:
            raise ReporterError(f"{path} is not a readable kubeconfig: {error.strerror}") from None
        except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
            raise ReporterError(f"{path} is not a readable kubeconfig") from None
        if current := document.get("current-context"):
            self.config.value.setdefault("current-context", str(current))

    def find(self, part: str, name: object) -> tuple[dict[str, Any], Path]:
        entry = self.config[f"{part}s"].get_with_name(str(name), safe=True)
        return (entry.value[part], Path(entry.path)) if entry else ({}, Path())

    def servers(self) -> dict[str, str]:
        clusters = {
            one["name"]: self.find("cluster", one["context"].safe_get("cluster"))[0]
            for one in self.config.value["contexts"]
        }
        return {name: str(one["server"]) for name, one in clusters.items() if "server" in one}


def _tidied(written: dict[str, Any], file: Path) -> dict[str, Any]:
    """The library takes an empty value for a value, and a user's paths from the cluster's file."""
    values = {key: value for key, value in written.items() if value not in (None, "", [], {})}
    folder = file.absolute().parent
    values |= {key: str(folder / values[key]) for key in PATH_KEYS if key in values}
    if os.sep in (command := values.get("exec", {}).get("command", "")):
        values["exec"] = values["exec"] | {"command": str(folder / command)}
    return values


def read_context(paths: str, wanted: str | None) -> Context:
    files = _Merger(paths)
    where = os.pathsep.join(files.paths)
    if not (where and files.config["contexts"]):
        cause = f"{where} has no context" if where else _absence(paths)
        raise ReporterError(f"no cluster is configured: {cause}; pass --kubeconfig or --from-file")
    if not (name := wanted or files.config.safe_get("current-context")):
        raise ReporterError(f"{where} has no current context; pass --context")
    context, _ = files.find("context", name)
    if not context:
        raise ReporterError(
            f"context {shown_name(name)} is not in {where}; "
            "list them with kubectl config get-contexts"
        )
    cluster, _ = files.find("cluster", context.get("cluster"))
    if "server" not in cluster:
        raise ReporterError(f"context {shown_name(name)} names a cluster that is not in {where}")
    namespace, user_name = str(context.get("namespace", "default")), str(context.get("user"))
    user, user_file = files.find("user", user_name)
    return Context(name, namespace, cluster, user, user_name, user_file, files.servers())


def _absence(paths: str) -> str:
    if "://" not in paths and all(map(is_plain_path, filter(None, paths.split(os.pathsep)))):
        return f"{paths} does not exist"
    return "the kubeconfig must be given as the path of a file, and this is none"
