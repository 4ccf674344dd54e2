"""The kinds that are read. A new kind is one line here, and its rules."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from reporter.rules.context import Context
from reporter.rules.findings import NO_LINKS, SYNCED, Key, Links, Verdict
from reporter.rules.kinds import application, argo, flux, kustomization, owners, release, sources
from reporter.rules.reading.allowed import Object

ARGO = "Argo CD"
FLUX = "Flux"
LAST_STAGE = 2
_PLAIN_ARGUMENT = re.compile(r"(\w[-\w.:]*)?", re.ASCII)

Judge = Callable[[Any, Context], Verdict]


class GroupKind(NamedTuple):
    group: str
    kind: str

    def __str__(self) -> str:
        return f"{self.kind}.{self.group}"


@dataclass(frozen=True)
class Kind:
    name: str
    """As in keys: the API's name for it, or `Kind.group` where that is taken."""
    reconciler: str
    group: str
    plural: str
    command: str
    """The read-only command to look at one with. Without it, the kind is not judged."""
    fields: type[Object]
    judge: Judge = lambda *_: SYNCED
    links: Callable[[Any, Context], Links] = lambda *_: NO_LINKS
    stage: int = LAST_STAGE
    """Kinds are listed by stages, each after those that its rules look at."""
    controller: str = ""
    """The one that renews its status even when nothing changes, if any does."""
    needs_deep: bool = False
    explains_apps: bool = False
    """All of them are needed, whatever the selector."""
    is_extra: bool = False
    """It is from `extra_kinds`, and discovery gives its plural and its scope."""
    namespaced: bool = True

    @property
    def group_kind(self) -> GroupKind:
        return GroupKind(self.group, self.name.partition(".")[0])

    @property
    def is_upstream(self) -> bool:
        """Others rest on it. The reporter works without the right to list it."""
        return self.stage < LAST_STAGE

    @property
    def resource(self) -> str:
        return f"{self.plural or self.group_kind.kind}.{self.group}"

    @property
    def rbac_file(self) -> str:
        """What to apply when its list is forbidden."""
        if self.is_extra:
            role = "role" if self.namespaced else "ClusterRole"
            return f"a {role} that grants list on {self.resource} (docs/kinds.md)"
        needed = "deep" if self.needs_deep else "sources" if self.is_upstream else "gitops"
        return f"deploy/rbac-{needed}.yaml"

    def command_for(self, key: Key) -> str:
        namespace, name = _argument(key.namespace), _argument(key.name)
        return self.command.format(
            name=name,
            namespace=namespace or "''",
            path=f"{namespace}/{name}" if namespace else name,
            in_namespace=f" -n {namespace}" if namespace else "",
        )


def _argument(name: str) -> str:
    """A file can hold any name. One that no cluster has gives way to a word that does no harm."""
    return name if _PLAIN_ARGUMENT.fullmatch(name) else "INVALID_NAME"


Kinds = Mapping[str, Kind]


def _source(name: str, plural: str, word: str, judge: Judge = flux.judge, stage: int = 0) -> Kind:
    group, command = "source.toolkit.fluxcd.io", f"flux get sources {word} {{name}}{{in_namespace}}"
    return Kind(name, FLUX, group, plural, command, sources.Source, judge, sources.links, stage)


_TABLE = [
    Kind(
        "Application",
        ARGO,
        "argoproj.io",
        "applications",
        "argocd app get {path} --show-operation",
        application.Application,
        argo.judge,
        application.links,
        controller="argocd-application-controller",
    ),
    Kind(
        "AppProject",
        ARGO,
        "argoproj.io",
        "appprojects",
        "",
        owners.AppProject,
        links=owners.project_links,
        stage=0,
        needs_deep=True,
        explains_apps=True,
    ),
    Kind(
        "ApplicationSet",
        ARGO,
        "argoproj.io",
        "applicationsets",
        "argocd appset get {path}",
        owners.ApplicationSet,
        owners.judge_set,
        owners.set_links,
        stage=0,
        explains_apps=True,
    ),
    Kind(
        "Kustomization",
        FLUX,
        "kustomize.toolkit.fluxcd.io",
        "kustomizations",
        "flux get kustomizations {name}{in_namespace}",
        kustomization.Kustomization,
        kustomization.judge,
        kustomization.links,
        controller="kustomize-controller",
    ),
    Kind(
        "HelmRelease",
        FLUX,
        "helm.toolkit.fluxcd.io",
        "helmreleases",
        "flux get helmreleases {name}{in_namespace}",
        release.HelmRelease,
        release.judge,
        release.links,
    ),
    _source("GitRepository", "gitrepositories", "git"),
    _source("OCIRepository", "ocirepositories", "oci"),
    _source("Bucket", "buckets", "bucket"),
    _source("HelmRepository", "helmrepositories", "helm", sources.judge_helm_repository),
    _source("HelmChart", "helmcharts", "chart", stage=1),
    _source("ExternalArtifact", "externalartifacts", "external", sources.judge_external),
]
KINDS: Kinds = {kind.name: kind for kind in _TABLE}
"""Those that need no `extra_kinds`."""


def wanted_kinds(kinds: Kinds, named: Sequence[str], *, deep: bool) -> list[Kind]:
    """Naming no upstream kind keeps those of the named kinds' reconcilers; naming one is exact."""
    if named and not any(kinds[name].is_extra for name in named):
        # Likewise the extra kinds, which were asked for too.
        named = [*named, *(kind.name for kind in kinds.values() if kind.is_extra)]
    available = [kind for kind in kinds.values() if deep or not kind.needs_deep]
    chosen = [kind for kind in available if not named or kind.name in named]
    if any(kind.is_upstream for kind in chosen):
        return chosen
    reconcilers = {kind.reconciler for kind in chosen}
    return [k for k in available if k in chosen or (k.is_upstream and k.reconciler in reconcilers)]
