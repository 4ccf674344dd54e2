"""The kinds that are read only when `extra_kinds` names or declares them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Literal

from reporter.rules.findings import INCIDENT
from reporter.rules.kinds import KINDS, GroupKind, Kind, Kinds, declared, terraform
from reporter.rules.kinds.declarations import Declaration

BuiltIn = Literal["ResourceSet", "FluxInstance", "ImageUpdateAutomation", "Terraform"]
ExtraKind = BuiltIn | Declaration

_OPERATOR = "fluxcd.controlplane.io"
_DISABLED = (f"{_OPERATOR}/reconcile=disabled",)
_TABLE = [
    Declaration(_OPERATOR, "ResourceSet", paused=_DISABLED, revision="lastAppliedRevision"),
    Declaration(_OPERATOR, "FluxInstance", paused=_DISABLED, revision="lastAttemptedRevision"),
    Declaration(
        "image.toolkit.fluxcd.io",
        "ImageUpdateAutomation",
        paused=("spec.suspend",),
        revision="observedSourceRevision",
        command="flux get images update {name}{in_namespace}",
    ),
    Declaration("infra.contrib.fluxcd.io", "Terraform"),
]
BUILT_IN = {declaration.kind: declaration for declaration in _TABLE}
_RECONCILERS = {
    _OPERATOR: "Flux Operator",
    "image.toolkit.fluxcd.io": "Flux image automation",
    "infra.contrib.fluxcd.io": "Tofu Controller",
}
DECLARABLE = {
    "Fleet": ("GitRepo.fleet.cattle.io", "Bundle.fleet.cattle.io"),
    "Crossplane": ("*.*.*.crossplane.io", "*.*.*.upbound.io"),
    "Carvel": ("App.kappctrl.k14s.io",),
    "Config Sync": ("RootSync.configsync.gke.io", "RepoSync.configsync.gke.io"),
}
"""Globs for the kinds that docs/kinds.md has declarations for."""


def all_kinds(extra: Sequence[ExtraKind]) -> Kinds:
    """The usual kinds and these. Names depend only on the config, and not on its order."""
    entries = {_group_kind(entry): entry for entry in extra}
    taken = [*(kind.group_kind for kind in KINDS.values()), *map(_group_kind, BUILT_IN)]
    claims = Counter([INCIDENT, *(one.kind for one in {*taken, *entries})])
    added = {}
    for one, entry in sorted(entries.items()):
        name = one.kind if claims[one.kind] == 1 or one in taken else str(one)
        added[name] = _kind(name, entry)
    return {**KINDS, **added}


def repeats(extra: Sequence[ExtraKind]) -> Iterator[tuple[int, str]]:
    """The index of each entry whose kind is already there, and the fix."""
    usual = {kind.group_kind for kind in KINDS.values()}
    listed = [_group_kind(entry) for entry in extra]
    for index, one in enumerate(listed):
        if one in usual:
            yield index, f"{one.kind} has rules of its own and needs no entry; remove it"
        elif one in listed[:index]:
            yield index, "this kind is listed twice; keep one entry"


def unwatched(present: Iterable[GroupKind], watched: Iterable[Kind]) -> Iterator[str]:
    """A line for each known kind, or project, that is there and is not read."""
    left = sorted(set(present) - {kind.group_kind for kind in watched})
    for name in (name for name in BUILT_IN if _group_kind(name) in left):
        yield f"{name} is there but not watched; add it to extra_kinds"
    for project, globs in DECLARABLE.items():
        if found := [one for one in left if any(fnmatchcase(str(one), glob) for glob in globs)]:
            more = f" and {len(found) - 1} more" if found[1:] else ""
            yield (
                f"{project} is there but not watched: {found[0]}{more}; "
                "docs/kinds.md has declarations for extra_kinds"
            )


def _group_kind(entry: str | Declaration) -> GroupKind:
    declaration = BUILT_IN[entry] if isinstance(entry, str) else entry
    return GroupKind(declaration.group, declaration.kind)


def _kind(name: str, entry: ExtraKind) -> Kind:
    declaration = BUILT_IN[entry] if isinstance(entry, str) else entry
    is_terraform = entry == "Terraform"
    resource = str(_group_kind(entry)).lower()
    return Kind(
        name,
        _RECONCILERS.get(declaration.group, declaration.group),
        declaration.group,
        declaration.plural or "",
        declaration.command or f"kubectl describe {resource} {{name}}{{in_namespace}}",
        terraform.Terraform if is_terraform else declared.fields_of(declaration),
        terraform.judge if is_terraform else partial(declared.judge, declaration),
        is_extra=True,
        namespaced=declaration.scope != "Cluster",
    )
