"""The wording of fixes that can destroy a live value if a step is left out."""

import json
import re

from reporter.diff.comparing.subject import Subject
from reporter.diff.objects import Ref
from reporter.diff.paths import Object, Path, has, pointer
from reporter.diff.reading.ignore_rules import JQ, MANAGERS, POINTERS
from reporter.diff.results import Change, Op

RESPECT = "RespectIgnoreDifferences=true"


def leave_out(subject: Subject) -> str:
    """Client-side apply deletes a field that it once applied, whoever has set it since."""
    advice = "leave the field out of the manifest"
    if subject.has_sync_option("Replace"):
        advice = f"turn off Replace=true, which overwrites every field; only then {advice}"
    if subject.is_applied_server_side:
        return advice
    return (
        f"{advice}, in this order, or the next sync deletes the live value: 1. pause automatic "
        "sync; 2. commit the removal; 3. remove the field with "
        f"`{kubectl('apply edit-last-applied', subject.ref)}`; 4. sync again"
    )


def kubectl(verb: str, ref: Ref) -> str:
    kind = f"{ref.kind.lower()}.{ref.group}".rstrip(".")
    return f"kubectl {verb} {kind}/{ref.name}" + (f" -n {ref.namespace}" if ref.namespace else "")


def ignore_rule(change: Change, subject: Subject, manager: str | None = None) -> Object:
    """By manager where that works, since it still shows everyone else's changes."""
    ref = subject.ref
    selector = {"group": ref.group, "kind": ref.kind, "name": ref.name, "namespace": ref.namespace}
    how = {MANAGERS: [manager]} if manager and change.on_both_sides else _by_path(change, subject)
    return {key: value for key, value in selector.items() if value} | how


def rule_limits(change: Change, subject: Subject) -> str:
    limits = (
        "the rule alone only hides the difference, and the next sync resets the value. "
        f"{RESPECT} keeps it, but acts on all of the app's rules, not when the object is created, "
        "and holds back what Git later says about the field"
    )
    in_list = any(isinstance(step, int) for step in change.path)
    if change.whole or (in_list and not subject.shape.is_native):
        limits += ", and about the whole list around it"
    return limits


def _by_path(change: Change, subject: Subject) -> Object:
    """A pointer, unless it would count items in a keyed list, whose indexes move."""
    path = change.whole if change.whole and change.op is not Op.REPLACE else change.path
    if not any(position in change.item_keys for position in range(len(path))):
        # A sync would still send the key in stringData, which wins over the one in data.
        twin: Path = ("stringData", path[-1])
        is_sent = subject.ref.is_secret and has(subject.manifest or subject.copy, *twin)
        return {POINTERS: [pointer(path), *([pointer(twin)] if is_sent else [])]}
    expression = ""
    for position, step in enumerate(path):
        if keys := change.item_keys.get(position):
            # Only the first key: a manifest may leave the others to their defaults.
            name, value = next(iter(keys.items()))
            expression += f"[] | select({_jq_field(name)} == {json.dumps(value)}) | "
        else:
            expression += f"[{step}]" if isinstance(step, int) else _jq_field(step)
    return {JQ: [expression.removesuffix(" | ")]}


def _jq_field(name: str) -> str:
    return f".{name}" if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else f".{json.dumps(name)}"
