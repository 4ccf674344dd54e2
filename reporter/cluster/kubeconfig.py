"""Reads kubeconfig files and merges them as kubectl does."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from reporter.errors import ReporterError
from reporter.plain import is_plain_path, shown_name

_SECTIONS = ("context", "cluster", "user")
PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


class Entry(NamedTuple):
    """One context, cluster or user."""

    name: str
    values: dict[str, Any]
    file: Path


@dataclass(frozen=True)
class Context:
    name: str
    namespace: str
    cluster: Entry
    user: Entry

    def mistake(self, problem: str) -> ReporterError:
        return ReporterError(f"context {shown_name(self.name)}: {problem}")


def read_context(paths: str, wanted: str | None) -> Context:
    """Of files that give the same name, or a current context, the first wins."""
    named = [os.path.expanduser(path) for path in paths.split(os.pathsep) if path]  # noqa: PTH111 - Path's raises with no home
    files = [Path(path) for path in named if os.path.exists(path)]  # noqa: PTH110 - Path's raises on long text
    where = os.pathsep.join(map(str, files))
    entries: dict[tuple[str, str], Entry] = {}
    for file in files:
        document, found = _read(file)
        entries = found | entries
        wanted = wanted or str(document.get("current-context") or "")
    if not any(section == "context" for section, _ in entries):
        cause = f"{where} has no context" if files else _absence(paths, named)
        raise ReporterError(f"no cluster is configured: {cause}; pass --kubeconfig or --from-file")
    if not wanted:
        raise ReporterError(f"{where} has no current context; pass --context")
    if not (context := entries.get(("context", wanted))):
        raise ReporterError(
            f"context {shown_name(wanted)} is not in {where}; "
            "list them with kubectl config get-contexts"
        )
    cluster = entries.get(("cluster", str(context.values.get("cluster"))))
    if not (cluster and cluster.values.get("server")):
        raise ReporterError(f"context {shown_name(wanted)} names a cluster that is not in {where}")
    anonymous = Entry("", {}, context.file)
    user = entries.get(("user", str(context.values.get("user"))), anonymous)
    return Context(wanted, str(context.values.get("namespace", "default")), cluster, user)


def _absence(paths: str, named: Sequence[str]) -> str:
    if "://" not in paths and all(map(is_plain_path, named)):
        return f"{paths} does not exist"
    return "the kubeconfig must be given as the path of a file, and this is none"


def _read(file: Path) -> tuple[dict[str, Any], dict[tuple[str, str], Entry]]:
    try:
        document = yaml.safe_load(file.read_bytes()) or {}
        entries = {
            (section, str(one["name"])): _entry(str(one["name"]), one.get(section) or {}, file)
            for section in _SECTIONS
            for one in document.get(f"{section}s") or ()
        }
    except OSError as error:
        raise ReporterError(f"{file} is not a readable kubeconfig: {error.strerror}") from None
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise ReporterError(f"{file} is not a readable kubeconfig") from None
    return document, entries


def _entry(name: str, written: dict[str, Any], file: Path) -> Entry:
    """To kubectl an empty value is no value, and a path is relative to the file that holds it."""
    values = {key: value for key, value in written.items() if value not in (None, "", [], {})}
    folder = file.absolute().parent
    values |= {key: str(folder / values[key]) for key in PATH_KEYS if key in values}
    if os.sep in (command := values.get("exec", {}).get("command", "")):
        values["exec"] = values["exec"] | {"command": str(folder / command)}
    return Entry(name, values, file)
