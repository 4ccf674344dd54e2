"""The kinds that are read. A new kind is one line here, and its rules."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reporter.rules import argo, argo_deep, flux, flux_deep
from reporter.rules.allowed import Object
from reporter.rules.findings import SYNCED, Key, Moment, Verdict

ARGO = "Argo CD"
FLUX = "Flux"


@dataclass(frozen=True)
class Reading:
    fields: type[Object]
    judge: Callable[[Any, Moment], Verdict] = lambda *_: SYNCED
    links: Callable[[Any], Any] | None = None


@dataclass(frozen=True)
class Kind:
    name: str
    reconciler: str
    group: str
    plural: str
    command: str
    """The read-only command to look at one with. Without it, the kind only explains others."""
    deep: Reading
    plain: Reading | None = None

    @property
    def rbac_file(self) -> str:
        return "deploy/rbac-gitops.yaml" if self.plain else "deploy/rbac-deep.yaml"

    def command_for(self, key: Key) -> str:
        in_namespace = f" -n {shlex.quote(key.namespace)}" if key.namespace else ""
        return self.command.format(
            name=shlex.quote(key.name), path=shlex.quote(key.path), in_namespace=in_namespace
        )


Kinds = Mapping[str, Kind]


def _source(name: str, plural: str, word: str) -> Kind:
    reading = Reading(flux_deep.Source, flux_deep.judge_source, flux_deep.source_links)
    command = f"flux get sources {word} {{name}}{{in_namespace}}"
    return Kind(name, FLUX, "source.toolkit.fluxcd.io", plural, command, reading)


def _argo_context(name: str, fields: type[Object], links: Callable[[Any], Any]) -> Kind:
    return Kind(name, ARGO, "argoproj.io", f"{name.lower()}s", "", Reading(fields, links=links))


_TABLE = [
    Kind(
        "Application",
        ARGO,
        "argoproj.io",
        "applications",
        "argocd app get {path}",
        plain=Reading(argo.Application, argo.judge),
        deep=Reading(argo_deep.Application, argo_deep.judge, argo_deep.links),
    ),
    _argo_context("AppProject", argo_deep.AppProject, argo_deep.windows_of),
    _argo_context("ApplicationSet", argo_deep.ApplicationSet, argo_deep.is_rolling),
    Kind(
        "Kustomization",
        FLUX,
        "kustomize.toolkit.fluxcd.io",
        "kustomizations",
        "flux get kustomizations {name}{in_namespace}",
        plain=Reading(flux.Kustomization, flux.judge_kustomization),
        deep=Reading(
            flux_deep.Kustomization, flux_deep.judge_kustomization, flux_deep.kustomization_links
        ),
    ),
    Kind(
        "HelmRelease",
        FLUX,
        "helm.toolkit.fluxcd.io",
        "helmreleases",
        "flux get helmreleases {name}{in_namespace}",
        plain=Reading(flux.FluxObject, flux.judge),
        deep=Reading(flux_deep.HelmRelease, flux_deep.judge_release, flux_deep.release_links),
    ),
    _source("GitRepository", "gitrepositories", "git"),
    _source("OCIRepository", "ocirepositories", "oci"),
    _source("Bucket", "buckets", "bucket"),
    _source("HelmRepository", "helmrepositories", "helm"),
    _source("HelmChart", "helmcharts", "chart"),
]
KINDS: Kinds = {kind.name: kind for kind in _TABLE}
"""The built-in ones."""


def wanted_kinds(kinds: Kinds, named: Sequence[str], *, deep: bool) -> list[Kind]:
    """Naming only plain kinds keeps the deep kinds of their reconcilers; naming one is exact."""
    available = [kind for kind in kinds.values() if deep or kind.plain]
    chosen = [kind for kind in available if not named or kind.name in named]
    if any(not kind.plain for kind in chosen):
        return chosen
    reconcilers = {kind.reconciler for kind in chosen}
    return [k for k in available if k in chosen or (not k.plain and k.reconciler in reconcilers)]
