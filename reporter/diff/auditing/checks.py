"""What can be wrong with one pointer, expression or manager of an ignore rule."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase

from reporter.diff.comparing.hiding import covered_paths, fault_in
from reporter.diff.comparing.jq_paths import Jq
from reporter.diff.field_types.schemas import bundled_table
from reporter.diff.objects import Ref
from reporter.diff.ownership import Manager, is_hand_tool
from reporter.diff.paths import Object, Path, is_within, leaves, value_at
from reporter.diff.reading.ignore_rules import MANAGERS, Rule
from reporter.diff.results import Cause, Change


class Flag(StrEnum):
    BROAD = "broad"
    MANAGER = "manager"
    STATUS = "status"
    HAND_EDIT = "hand-edit"
    UNUSED = "unused"
    INVALID = "invalid"


@dataclass(frozen=True)
class Finding:
    flag: Flag
    text: str


@dataclass
class Review:
    rule: Rule
    selected: int | None = None
    """How many of the manifests the rule selects, or None if none was there to try it on."""
    hidden: list[tuple[Ref, Change]] = field(default_factory=list)
    """What it hides in the manifests or, with none, against the last-applied copies."""
    writers: list[tuple[Ref, Manager]] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def hides(self) -> list[tuple[Ref, Change]]:
        return [] if self.selected is None else self.hidden


# Rules are tried on this object, so that a jq expression is judged by what it selects.
_ANY: Object = {"any-field": "x"}
_CONTAINERS = [_ANY | {"name": "any-name", "image": "any-image"}] * 4
_POD = _ANY | {"containers": _CONTAINERS}
_METADATA = _ANY | {"name": "any-name", "labels": _ANY, "annotations": _ANY}
_WORKLOAD = _ANY | {"template": {"metadata": _METADATA, "spec": _POD}}
_SPECIMEN = {
    "metadata": _METADATA,
    "spec": _POD | _WORKLOAD | {"jobTemplate": {"metadata": _METADATA, "spec": _WORKLOAD}},
    "data": _ANY,
    "webhooks": [_ANY],
}
_POD_SPECS: list[Path] = [
    ("spec", "jobTemplate", "spec", "template", "spec"),
    ("spec", "template", "spec"),
    ("spec",),
]
_BROAD_PLACES: dict[Path, str] = {
    (): "the whole object",
    ("spec",): "the whole spec",
    **dict.fromkeys(_POD_SPECS[:2], "a whole pod template"),
    **{(*pod, "containers"): "every container" for pod in _POD_SPECS},
    **{
        (*pod, "containers", index): "a whole container"
        for pod in _POD_SPECS
        for index in range(len(_CONTAINERS))
    },
    ("data",): "all of the data",
    ("webhooks",): "every webhook",
    ("metadata",): "all of the metadata",
    ("metadata", "labels"): "every label",
    ("metadata", "annotations"): "every annotation",
}
_STATUS_WORD = re.compile(
    r"[/.](status|conditions|phase|state|health|ready|(observed|last)[A-Z]\w*|\w+Status)(?![\w~-])"
)
_USUAL_WRITERS = {
    r"[/.]spec[/.]replicas$": "an autoscaler (an HPA writes as kube-controller-manager)",
    r"[/.]caBundle$": "a CA injector",
    r"^[/.]rules$": "clusterrole-aggregation-controller",
}


def check(review: Review, rules: list[Rule], jq: Jq) -> Iterator[Finding]:
    rule = review.rule
    if fault := fault_in(rule, jq):
        yield Finding(Flag.INVALID, fault)
        return
    if (rule.group, rule.kind, rule.name) == ("*", "*", ""):
        yield Finding(Flag.BROAD, "applies to every kind of every group; name the kinds")
    if rule.method != MANAGERS:
        yield from _check_reach(rule, jq)
        yield from _check_writers(review)
        if _is_custom(rule) and _STATUS_WORD.search(rule.text):
            text = "looks like the state of a custom resource; a health check is the fix"
            yield Finding(Flag.STATUS, text)
    elif is_hand_tool(rule.text):
        yield Finding(Flag.HAND_EDIT, "this manager is a person's tool, so hand edits go unseen")
    if review.selected == 0:
        yield Finding(Flag.UNUSED, "hides nothing: it selects none of these manifests")
    elif review.selected and not review.hides and not _protects_string_data(rule, rules):
        yield Finding(Flag.UNUSED, "hides nothing now")


def _protects_string_data(rule: Rule, rules: list[Rule]) -> bool:
    """Beside its twin under /data, such a pointer keeps a sync from sending the key."""
    twin = rule.source, rule.scope, rule.text.replace("/stringData", "/data", 1)
    return "/stringData" in rule.text and twin in ((r.source, r.scope, r.text) for r in rules)


def _check_reach(rule: Rule, jq: Jq) -> Iterator[Finding]:
    covered = covered_paths([rule], _SPECIMEN, jq, {}).get(rule, set())
    if rule.text in jq.runaways:
        yield Finding(Flag.INVALID, "runs past the time limit, so it is skipped")
    for place, what in _BROAD_PLACES.items():
        if all(is_within(leaf, covered) for leaf in leaves(value_at(_SPECIMEN, *place), place)):
            yield Finding(Flag.BROAD, f"hides {what}; name the fields that really vary")
            return


def _check_writers(review: Review) -> Iterator[Finding]:
    edits = [(ref, manager) for ref, manager in review.writers if manager.is_person]
    if edits:
        ref, manager = max(edits, key=lambda edit: edit[1].time)
        others = len({ref for ref, _ in edits}) - 1
        more = f", and on {others} more" if others else ""
        yield Finding(Flag.HAND_EDIT, f"covers a hand edit on {ref} by {manager}{more}")
    if any(_needs_path(change) for _, change in review.hidden):
        return
    controllers = sorted({manager.name for _, manager in review.writers if not manager.is_person})
    usual = (who for path, who in _USUAL_WRITERS.items() if re.search(path, review.rule.text))
    benefit = "would still show everyone else's changes"
    if not review.hides:
        benefit += ", but works only while the manifest sets the field"
    if controllers:
        yield Finding(Flag.MANAGER, f"{MANAGERS}: [{', '.join(controllers)}] {benefit}")
    elif not edits and (who := next(usual, None)):
        yield Finding(Flag.MANAGER, f"usually set by {who}; naming it in {MANAGERS} {benefit}")


def _needs_path(change: Change) -> bool:
    """Whether a rule by manager would not hide this, though no person made it."""
    if change.owner and change.owner.is_person:
        return False
    has_a_manager = change.explanation.cause in (Cause.CONTROLLER, Cause.CHANGED)
    return not (has_a_manager and change.on_both_sides)


def _is_custom(rule: Rule) -> bool:
    """Whether a rule is meant for custom resources, and not for built-in kinds as well."""
    return not any(
        fnmatchcase(group, rule.group) and fnmatchcase(kind, rule.kind)
        for group, kinds in bundled_table()["kinds"].items()
        for kind in kinds
    )
