"""The kinds that are read. A new kind is one line here, and its rules."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from reporter.rules.findings import SYNCED, Destination, Key, Moment, Verdict, Version
from reporter.rules.kinds import argo, argo_deep, extras, flux, flux_deep
from reporter.rules.kinds.extras import Trouble
from reporter.rules.reading.allowed import Object

ARGO = "Argo CD"
FLUX = "Flux"


class GroupKind(NamedTuple):
    group: str
    kind: str

    def __str__(self) -> str:
        return f"{self.kind}.{self.group}"


@dataclass(frozen=True)
class Reading:
    fields: type[Object]
    judge: Callable[[Any, Moment], Verdict] = lambda *_: SYNCED
    links: Callable[[Any], Any] | None = None


@dataclass(frozen=True)
class Kind:
    name: str
    """As in keys: the API's name for it, or `Kind.group` where that is taken."""
    reconciler: str
    group: str
    plural: str
    command: str
    """The read-only command to look at one with. Without it, the kind is not judged."""
    deep: Reading
    plain: Reading | None = None
    explains_apps: bool = False
    """All of them are needed, whatever the selector."""
    trouble: Callable[[Any], Trouble] | None = None
    destination: Callable[[Any, Mapping[str, str]], Destination | None] | None = None
    version: Callable[[Any], Version | None] | None = None
    """These three read what `show` asks for."""
    is_extra: bool = False
    """It is from `extra_kinds`, and discovery gives its plural and its scope."""
    namespaced: bool = True

    @property
    def group_kind(self) -> GroupKind:
        return GroupKind(self.group, self.name.partition(".")[0])

    @property
    def resource(self) -> str:
        return f"{self.plural or self.group_kind.kind}.{self.group}"

    @property
    def rbac_file(self) -> str:
        """What to apply when its list is forbidden."""
        if self.is_extra:
            role = "role" if self.namespaced else "ClusterRole"
            return f"a {role} that grants list on {self.resource} (docs/kinds.md)"
        return "deploy/rbac-gitops.yaml" if self.plain else "deploy/rbac-deep.yaml"

    def command_for(self, key: Key) -> str:
        in_namespace = f" -n {shlex.quote(key.namespace)}" if key.namespace else ""
        return self.command.format(
            name=shlex.quote(key.name),
            namespace=shlex.quote(key.namespace),
            path=shlex.quote(key.path),
            in_namespace=in_namespace,
        )


Kinds = Mapping[str, Kind]


def _source(name: str, plural: str, word: str) -> Kind:
    reading = Reading(flux_deep.Source, flux_deep.judge_source, flux_deep.source_links)
    command = f"flux get sources {word} {{name}}{{in_namespace}}"
    return Kind(
        name,
        FLUX,
        "source.toolkit.fluxcd.io",
        plural,
        command,
        reading,
        trouble=extras.flux_trouble,
    )


_TABLE = [
    Kind(
        "Application",
        ARGO,
        "argoproj.io",
        "applications",
        "argocd app get {path} --show-operation",
        plain=Reading(argo.Application, argo.judge),
        deep=Reading(argo_deep.Application, argo_deep.judge, argo_deep.links),
        trouble=extras.argo_trouble,
        destination=extras.argo_destination,
        version=extras.argo_version,
    ),
    Kind(
        "AppProject",
        ARGO,
        "argoproj.io",
        "appprojects",
        "",
        deep=Reading(argo_deep.AppProject, links=argo_deep.windows_of),
        explains_apps=True,
    ),
    Kind(
        "ApplicationSet",
        ARGO,
        "argoproj.io",
        "applicationsets",
        "argocd appset get {path}",
        deep=Reading(argo_deep.ApplicationSet, argo_deep.judge_set, argo_deep.set_links),
        trouble=extras.set_trouble,
        explains_apps=True,
    ),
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
        trouble=extras.flux_trouble,
        destination=extras.flux_destination,
        version=extras.kustomization_version,
    ),
    Kind(
        "HelmRelease",
        FLUX,
        "helm.toolkit.fluxcd.io",
        "helmreleases",
        "flux get helmreleases {name}{in_namespace}",
        plain=Reading(flux.HelmRelease, flux.judge_release),
        deep=Reading(flux_deep.HelmRelease, flux_deep.judge_release, flux_deep.release_links),
        trouble=extras.flux_trouble,
        destination=extras.flux_destination,
        version=extras.release_version,
    ),
    _source("GitRepository", "gitrepositories", "git"),
    _source("OCIRepository", "ocirepositories", "oci"),
    _source("Bucket", "buckets", "bucket"),
    _source("HelmRepository", "helmrepositories", "helm"),
    _source("HelmChart", "helmcharts", "chart"),
    _source("ExternalArtifact", "externalartifacts", "external"),
]
KINDS: Kinds = {kind.name: kind for kind in _TABLE}
"""Those that need no `extra_kinds`."""


def wanted_kinds(kinds: Kinds, named: Sequence[str], *, deep: bool) -> list[Kind]:
    """Naming only plain kinds keeps the deep kinds of their reconcilers; naming one is exact."""
    if named and not any(kinds[name].is_extra for name in named):
        # Likewise the extra kinds, which were asked for too.
        named = [*named, *(kind.name for kind in kinds.values() if kind.is_extra)]
    available = [kind for kind in kinds.values() if deep or kind.plain]
    chosen = [kind for kind in available if not named or kind.name in named]
    if any(not kind.plain for kind in chosen):
        return chosen
    reconcilers = {kind.reconciler for kind in chosen}
    return [k for k in available if k in chosen or (not k.plain and k.reconciler in reconcilers)]
