"""The kinds that `extra_kinds` names or declares, and the names that all kinds go by."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Literal, get_args

from reporter.rules.findings import INCIDENT
from reporter.rules.kinds import KINDS, GroupKind, Kind, Kinds, declared_kind, terraform
from reporter.rules.kinds.declarations import Declaration

# The first three are watched anyway. Their names are accepted because released configs hold them.
BuiltIn = Literal["ResourceSet", "FluxInstance", "ImageUpdateAutomation", "Terraform"]
ExtraKind = BuiltIn | Declaration

_TERRAFORM = replace(
    declared_kind(Declaration("infra.contrib.fluxcd.io", "Terraform")),
    fields=terraform.Terraform,
    judge=terraform.judge,
)
_BY_NAME = {**KINDS, _TERRAFORM.name: _TERRAFORM}
_WITH_OWN_RULES = {kind.group_kind for kind in KINDS.values() if not kind.is_add_on}
# These never give up their short names. Adding one would rename kinds that configs have declared.
_RESERVED = _WITH_OWN_RULES | {_BY_NAME[name].group_kind for name in get_args(BuiltIn)}
DECLARABLE = {
    "Fleet": ("GitRepo.fleet.cattle.io", "Bundle.fleet.cattle.io"),
    "Crossplane": ("*.*.*.crossplane.io", "*.*.*.upbound.io"),
    "Carvel": ("App.kappctrl.k14s.io",),
    "Config Sync": ("RootSync.configsync.gke.io", "RepoSync.configsync.gke.io"),
}
"""Globs for the kinds that docs/kinds.md has declarations for."""


def all_kinds(extra: Sequence[ExtraKind]) -> Kinds:
    """The usual kinds and these. Names depend only on the config, and not on its order."""
    added = sorted(map(_kind, extra), key=lambda kind: kind.group_kind)
    claimants = _RESERVED | {kind.group_kind for kind in added}
    # An entry for an add-on takes its place.
    kinds = {kind.group_kind: kind for kind in (*KINDS.values(), *added)}
    named = (replace(kind, name=_name(one, claimants)) for one, kind in kinds.items())
    return {kind.name: kind for kind in named}


def _name(one: GroupKind, claimants: set[GroupKind]) -> str:
    taken = {INCIDENT, *(other.kind for other in claimants if other != one)}
    return one.kind if one in _RESERVED or one.kind not in taken else str(one)


def repeats(extra: Sequence[ExtraKind]) -> Iterator[tuple[int, str]]:
    """The index of each entry whose kind is already there, and the fix."""
    listed = [_kind(entry).group_kind for entry in extra]
    for index, one in enumerate(listed):
        if one in _WITH_OWN_RULES:
            yield index, f"{one.kind} has rules of its own and needs no entry; remove it"
        elif one in listed[:index]:
            yield index, "this kind is listed twice; keep one entry"


def unwatched(present: Iterable[GroupKind], watched: Iterable[Kind]) -> Iterator[str]:
    """A line for each known kind, or project, that is there and is not read."""
    left = sorted(set(present) - {kind.group_kind for kind in watched})
    if _TERRAFORM.group_kind in left:
        yield "Terraform is there but not watched; add it to extra_kinds"
    for project, globs in DECLARABLE.items():
        if found := [one for one in left if any(fnmatchcase(str(one), glob) for glob in globs)]:
            more = f" and {len(found) - 1} more" if found[1:] else ""
            yield (
                f"{project} is there but not watched: {found[0]}{more}; "
                "docs/kinds.md has declarations for extra_kinds"
            )


def _kind(entry: ExtraKind) -> Kind:
    kind = _BY_NAME[entry] if isinstance(entry, str) else declared_kind(entry)
    return replace(kind, is_add_on=False, is_extra=True)
