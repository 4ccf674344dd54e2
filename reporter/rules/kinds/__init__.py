"""The kinds that are read. A new kind is one line here, and its rules."""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from reporter.rules.context import Context
from reporter.rules.findings import NO_LINKS, SYNCED, Key, Links, Verdict
from reporter.rules.kinds import (
    add_ons,
    application,
    argo,
    declared,
    flux,
    kustomization,
    owners,
    release,
    sources,
)
from reporter.rules.kinds.declarations import Declaration
from reporter.rules.reading.allowed import Object
from reporter.rules.reading.channels import with_sealed_annotations

ARGO = "Argo CD"
FLUX = "Flux"
LAST_STAGE = 2
_PLAIN_ARGUMENT = re.compile(r"(\w[-\w.:]*)?", re.ASCII)
_RECONCILERS = {
    add_ons.OPERATOR: "Flux Operator",
    add_ons.IMAGES: "Flux image automation",
    "infra.contrib.fluxcd.io": "Tofu Controller",
}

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
    hides_its_pace: bool = False
    """Its objects do not say how often the controller renews them."""
    needs_deep: bool = False
    explains_apps: bool = False
    """All of them are needed, whatever the selector."""
    is_add_on: bool = False
    """It is of one of Flux's optional controllers, and `extra_kinds` does not list it."""
    is_extra: bool = False
    """It is from `extra_kinds`, and discovery gives its plural and its scope."""
    namespaced: bool = True

    @property
    def group_kind(self) -> GroupKind:
        return GroupKind(self.group, self.name.partition(".")[0])

    @property
    def is_upstream(self) -> bool:
        """Others rest on it."""
        return self.stage < LAST_STAGE

    @property
    def is_optional(self) -> bool:
        """The reporter works without the right to list it."""
        return self.is_upstream or self.is_add_on

    @property
    def resource(self) -> str:
        return f"{self.plural or self.group_kind.kind}.{self.group}"

    @property
    def rbac_file(self) -> str:
        """What to apply when its list is forbidden."""
        if self.is_extra:
            role = "role" if self.namespaced else "ClusterRole"
            return f"a {role} that grants list on {self.resource} (docs/kinds.md)"
        needed = "deep" if self.needs_deep else "sources" if self.is_optional else "gitops"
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


def declared_kind(declaration: Declaration) -> Kind:
    resource = f"{declaration.kind}.{declaration.group}".lower()
    return Kind(
        declaration.kind,
        _RECONCILERS.get(declaration.group, declaration.group),
        declaration.group,
        declaration.plural or "",
        declaration.command or f"kubectl describe {resource} {{name}}{{in_namespace}}",
        declared.fields_of(declaration),
        partial(declared.judge, declaration),
        namespaced=declaration.scope != "Cluster",
    )


def _add_on(declaration: Declaration) -> Kind:
    return replace(declared_kind(declaration), is_add_on=True)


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
        hides_its_pace=True,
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
        stage=1,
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
    _source("ExternalArtifact", "externalartifacts", "external", sources.judge_external, stage=1),
    # It counts as a source, since the ExternalArtifacts that it makes stay Ready when it fails.
    replace(_add_on(add_ons.ARTIFACT_GENERATOR), reconciler=FLUX, stage=0),
    _add_on(add_ons.IMAGE_REPOSITORY),
    replace(_add_on(add_ons.IMAGE_POLICY), links=add_ons.policy_links),
    _add_on(add_ons.IMAGE_UPDATE_AUTOMATION),
    _add_on(add_ons.FLUX_INSTANCE),
    _add_on(add_ons.RESOURCE_SET),
    _add_on(add_ons.INPUT_PROVIDER),
]
KINDS: Kinds = {kind.name: kind for kind in _TABLE}
"""Those that need no `extra_kinds`."""
USUAL_NAMES = {name for kind in _TABLE for name in (kind.name, str(kind.group_kind))}
"""An add-on has the longer name where a declared kind has taken the short one."""


def with_subscriptions(kinds: Kinds) -> Kinds:
    """The same kinds, but Argo CD's subscriptions are read on apps and on projects."""
    return dict(kinds) | {
        name: dataclasses.replace(kinds[name], fields=with_sealed_annotations(kinds[name].fields))
        for name in ("Application", "AppProject")
    }


def wanted_kinds(kinds: Kinds, named: Sequence[str], *, deep: bool) -> list[Kind]:
    """Naming no upstream kind keeps those of the named kinds' reconcilers; naming one is exact."""
    if named and not any(kinds[name].is_extra for name in named):
        # Likewise the extra kinds, which were asked for too.
        named = [*named, *(kind.name for kind in kinds.values() if kind.is_extra)]
    available = [kind for kind in kinds.values() if deep or not kind.needs_deep]
    chosen = [kind for kind in available if not named or kind.name in named]
    # An ArtifactGenerator has sources of its own, so naming it does not leave them out.
    if any(kind.is_upstream and not kind.is_add_on for kind in chosen):
        return chosen
    reconcilers = {kind.reconciler for kind in chosen}
    return [k for k in available if k in chosen or (k.is_upstream and k.reconciler in reconcilers)]
