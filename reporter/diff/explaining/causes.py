"""The cause of each difference, and what to do about it."""

import json
import re

from reporter.diff.comparing.hiding import manager_rule_applies
from reporter.diff.comparing.ownership import Manager, Ownership
from reporter.diff.comparing.scalars import identical
from reporter.diff.objects import LAST_APPLIED, Ref
from reporter.diff.paths import Object, mapping_at, pointer
from reporter.diff.reading.ignore_rules import JQ, MANAGERS, POINTERS
from reporter.diff.results import Cause, Change, Explanation, Mode, Note, Op

ANNOTATION_LIMIT_BYTES = 262_144
_SYNC = "sync to restore it, or put the live value in the manifest"
_HINTS = {
    Cause.UNKNOWN_FIELD: (
        "the schema has no such field, so the server drops or refuses it",
        "correct its name or indentation, or remove it",
    ),
    Cause.NULL: (
        "the manifest says null, which asks for the live value to be deleted",
        "leave the field out instead of setting it to null",
    ),
    Cause.DEFAULT: (
        "the manifest spells out a zero default, which is dropped when the object is rewritten",
        "remove it from the manifest",
    ),
    Cause.NUMBER_FORMAT: (
        "the same amount is spelled differently, in a field not known to be a quantity or duration",
        "spell it as the cluster does, or declare the field in knownTypeFields",
    ),
}
_NOTES = {
    Cause.NUMBER_FORMAT: ("the same amount, spelled differently", "spell it as the cluster does"),
    Cause.NULL: ("null or empty in the manifest, absent or empty in the cluster", "leave it out"),
    Cause.DEFAULT: (
        "a default that one side spells out and the other leaves out",
        "make the manifest match the cluster",
    ),
    Cause.WEBHOOK: (
        "injected or rewritten by a mutating webhook",
        "put the result in the manifest, or use ServerSideDiff=true",
    ),
    Cause.FOREIGN_ITEM: (
        "someone else's item, in a list that client-side apply replaces whole",
        "add it to the manifest, or use ServerSideApply=true",
    ),
}


def explain(change: Change, ref: Ref, ownership: Ownership, mode: Mode) -> Explanation:
    has_copy = mode is Mode.THREE_WAY
    applied = None if change.applied == [] else change.applied
    owner = change.owner
    foreign = owner if owner and owner not in ownership.appliers else None
    edited = foreign is not None and foreign.is_person
    as_applied = has_copy and change.op is not Op.REORDER and identical(applied, change.live)
    was_applied = has_copy and identical(applied, change.desired)
    if change.hint is Cause.WEBHOOK:
        return _webhook(change, ref)
    is_new = has_copy and not was_applied and change.hint in (Cause.DEFAULT, Cause.NUMBER_FORMAT)
    if change.hint and not edited and not is_new:
        return Explanation(change.hint, *_HINTS[change.hint])
    if foreign and edited:
        return Explanation(Cause.CHANGED, f"changed by hand: {by(foreign)}", _SYNC)
    if foreign and not as_applied:
        return _controller(change, ref, foreign, ownership)
    if as_applied:
        return Explanation(
            Cause.CHANGED, _since_applied(None if foreign else owner), "sync to apply it"
        )
    # The applier's own write stored something other than what it sent.
    if was_applied and owner and (change.op is not Op.ADD or change.whole):
        return _webhook(change, ref)
    return _unattributed(change, ownership, mode, was_applied=was_applied)


def by(manager: Manager) -> str:
    through = f" (through {manager.subresource})" if manager.subresource else ""
    return manager.name + through + (f" at {manager.time}" if manager.time else "")


def _since_applied(owner: Manager | None) -> str:
    return "the manifest has changed since it was applied" + (f" by {by(owner)}" if owner else "")


def _unattributed(
    change: Change, ownership: Ownership, mode: Mode, *, was_applied: bool
) -> Explanation:
    if change.op is Op.REORDER:
        text = "the items are in another order; managedFields does not record who orders them"
    elif change.op is Op.ADD and was_applied:
        text = "removed from the live object; managedFields does not record who removes a field"
    elif change.op is Op.ADD:
        text = "new in the manifest, or removed from the live object"
    elif change.owner:
        text = _since_applied(change.owner)
        if mode is not Mode.SERVER_SIDE and (change.op is Op.REPLACE or change.whole):
            text += ", unless a webhook rewrites it (--mode server-side tells which)"
    elif ownership.managers:
        text = "no manager owns the live value, so the server or a webhook set it"
    else:
        text = "changed; export with kubectl get --show-managed-fields to see by whom"
    return Explanation(Cause.CHANGED, text, _SYNC)


def _controller(change: Change, ref: Ref, owner: Manager, ownership: Ownership) -> Explanation:
    fix = "if it is meant to, leave the field out of the manifest or ignore it with this rule"
    if change.op in (Op.OWNED, Op.REMOVE):
        fix = "if it is meant to, ignore it with this rule"
    if ref.kind == "ClusterRole" and "aggregation" in owner.name:
        fix += ", or with --ignore-aggregated-roles"
    if not ownership.appliers:
        fix += f"; if it is what applies the manifests, pass --manager {owner.name}"
    how = {MANAGERS: [owner.name]} if manager_rule_applies(change) else _by_path(change)
    text = f"another controller owns the field: {by(owner)}"
    return Explanation(Cause.CONTROLLER, text, fix, _rule(ref, how))


def _webhook(change: Change, ref: Ref) -> Explanation:
    fix = "put the result in the manifest, use ServerSideDiff=true, or ignore it with this rule"
    return Explanation(Cause.WEBHOOK, _NOTES[Cause.WEBHOOK][0], fix, _rule(ref, _by_path(change)))


def _rule(ref: Ref, how: Object) -> Object:
    selector = {"group": ref.group, "kind": ref.kind, "name": ref.name, "namespace": ref.namespace}
    return {key: value for key, value in selector.items() if value} | how


def _by_path(change: Change) -> Object:
    """A pointer, unless it would count items in a keyed list, whose indexes move."""
    path = change.whole if change.whole and change.op is not Op.REPLACE else change.path
    if not any(position in change.item_keys for position in range(len(path))):
        return {POINTERS: [pointer(path)]}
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


def explain_note(note: Note) -> Explanation:
    text, fix = _NOTES[note.cause]
    outlook = "may flag it" if note.likely else "normally absorbs it too"
    return Explanation(note.cause, f"{text}; Argo CD {outlook}", fix)


def size_warning(manifest: Object) -> str | None:
    """Client-side apply stores the whole manifest in an annotation, and those have a limit."""
    copy = json.dumps(manifest, separators=(",", ":"), ensure_ascii=False)
    # Go writes each of <, > and & as a six-byte escape.
    size = len(copy.encode(errors="replace")) + 5 * sum(map(copy.count, "<>&"))
    annotations = mapping_at(manifest, "metadata", "annotations")
    size += sum(len(f"{key}{text}".encode(errors="replace")) for key, text in annotations.items())
    size += len(LAST_APPLIED) + len("\n" if annotations else '"annotations":{},\n')
    if size <= ANNOTATION_LIMIT_BYTES:
        return None
    return (
        f"client-side apply needs {size:,} bytes of annotations, over the limit of "
        f"{ANNOTATION_LIMIT_BYTES:,}; use server-side apply (ServerSideApply=true). The switch "
        "causes one large resync and surfaces ownership conflicts"
    )
