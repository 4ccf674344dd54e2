"""The cause of each difference, and what to do about it."""

from dataclasses import replace

from reporter.diff.comparing.scalars import identical, is_zero
from reporter.diff.comparing.subject import Subject
from reporter.diff.explaining.fixes import ignore_rule, kubectl, leave_out, rule_limits
from reporter.diff.explaining.obstacles import refusal
from reporter.diff.field_types.defaults import ASSIGNED
from reporter.diff.paths import has, pointer, value_at
from reporter.diff.results import Cause, Change, Explanation, Mode, Op, Result

_SERVER_SIDE_DIFF = "annotate the app with argocd.argoproj.io/compare-options: ServerSideDiff=true"
_RESTORE = "sync to restore it, or put the live value in the manifest"
_USE_RULE = "give the app this rule and this sync option"
_REMOVE = "remove it from the manifest, which changes no live value"
# Causes that need no further evidence.
_PLAIN = {
    Cause.UNKNOWN_FIELD: Explanation(
        Cause.UNKNOWN_FIELD,
        "the schema has no such field, so the server drops or refuses it",
        "correct its name or indentation; if the schema is too old, upgrade that first",
    ),
    Cause.SERVER_METADATA: Explanation(
        Cause.SERVER_METADATA, "the manifest has metadata that the server assigns", _REMOVE
    ),
    Cause.TRACKING: Explanation(
        Cause.TRACKING,
        "the tracking mark is missing, or names another app or object",
        "sync; but if another app has the object too, first drop it from that one without pruning",
        converges=None,
    ),
}


def explain_all(result: Result, subject: Subject) -> None:
    """Explain each difference alone. Then withdraw every advice to sync if a sync would fail."""
    for change in (*result.changes, *result.notes):
        change.explanation = _Evidence(change, subject).explain()
    visible = [change for change in result.changes if not change.ignored]
    to_sync = [c for c in visible if c.explanation.converges is not False]
    refusals = {c: fix for c in to_sync if (fix := refusal(c, result.changes, subject))}
    app = subject.app
    if refusals:
        first = pointer(next(iter(refusals)).path)
        instead = f"a sync of this object fails until {first} is put right"
    elif app and app.last_sync.has_failed:
        instead = "the last sync failed: put its error, above, right before trying another"
    else:
        return
    for change in to_sync:
        if change.op is not Op.OWNED:
            fix, converges = (refusals[change], False) if change in refusals else (instead, None)
            change.explanation = replace(change.explanation, fix=fix, converges=converges)


class _Evidence:
    """What managedFields, the last-applied copy and the app's status say about one change."""

    def __init__(self, change: Change, subject: Subject) -> None:
        self._change, self._subject = change, subject
        owner, app = change.owner, subject.app
        self._foreign = owner if owner and owner not in subject.ownership.appliers else None
        applied = None if change.applied == [] and not change.literal else change.applied
        has_copy = subject.mode is Mode.THREE_WAY
        self._live_is_as_applied = (
            has_copy and change.op is not Op.REORDER and identical(applied, change.live)
        )
        self._was_applied = (
            identical(applied, change.desired)
            if has_copy
            else app is not None and subject.verdict == "OutOfSync" and app.has_applied(subject.ref)
        )
        """Whether a sync has already sent what the manifest now says."""
        if has_copy and change.whole and isinstance(change.path[-1], int):
            # An item that merely moved was applied before, too.
            around = change.desired_path[: len(change.whole)]
            sides = value_at(subject.applied, *around), value_at(subject.desired, *around)
            self._was_applied = identical(*sides)

    def explain(self) -> Explanation:
        """The first explanation that fits."""
        return (
            self._unconfirmed()
            or self._hinted()
            or self._mispredicted()
            or self._by_hand()
            or self._respelled()
            or self._dropped()
            or self._by_a_controller()
            or self._by_a_webhook()
            or self._by_a_commit()
            or self._unattributed()
        )

    def _unconfirmed(self) -> Explanation | None:
        owner = self._change.owner
        if self._change.op is not Op.OWNED or owner is None:
            return None
        fix = "compare with the manifests first: it is drift only if they set this field"
        if owner.is_person:
            return Explanation(Cause.CHANGED, f"changed by hand: {owner}", fix, None)
        text = f"another controller owns the field: {owner}"
        return Explanation(Cause.CONTROLLER, text, fix, None)

    def _hinted(self) -> Explanation | None:
        hint = self._change.hint
        if hint is Cause.WEBHOOK:
            return self._webhook("injected or rewritten by a mutating webhook")
        if hint is Cause.NULL and not self._change.literal and not self._by_hand():
            text = "the manifest says null, which asks for the live value to be deleted"
            return Explanation(hint, text, f"to keep it, {leave_out(self._subject)}", None)
        return _PLAIN.get(hint) if hint else None

    def _mispredicted(self) -> Explanation | None:
        """Argo CD expects something other than what an apply really leaves."""
        change, subject = self._change, self._subject
        if not change.literal:
            return None
        if change.hint is Cause.NULL:
            text = "null or empty in the manifest, "
            if change.op is Op.ADD:
                return Explanation(Cause.NULL, text + "where the server stores nothing", _REMOVE)
            if change.default is ASSIGNED or change.default == change.live:
                return Explanation(Cause.NULL, text + "where the server fills in a value", _REMOVE)
            text += "which Argo CD takes for a deletion"
            return Explanation(Cause.NULL, text, leave_out(subject))
        if change.hint is Cause.FOREIGN_ITEM and not subject.shape.is_native:
            text = "someone else's item, in a list that client-side apply replaces whole"
            fix = "a sync deletes it: add it to the manifest"
            if subject.shape.at(change.path[:-1]).keys:
                fix += ", or use the sync option ServerSideApply=true"
            return Explanation(Cause.FOREIGN_ITEM, text, fix, None)
        if change.hint in (Cause.DEFAULT, Cause.FOREIGN_ITEM):
            text = "the server adds this, inside a value that Argo CD predicts without it"
            fix = "put the live value in the manifest"
            return Explanation(Cause.DEFAULT, text, fix, alternative=_SERVER_SIDE_DIFF)
        return None

    def _by_hand(self) -> Explanation | None:
        if not (self._foreign and self._foreign.is_person):
            return None
        return Explanation(Cause.CHANGED, f"changed by hand: {self._foreign}", _RESTORE, True)

    def _respelled(self) -> Explanation | None:
        if self._change.hint is not Cause.NUMBER_FORMAT:
            return None
        text, fix = "the same amount, spelled differently", "spell it as the cluster does"
        if self._was_applied or (self._foreign and not self._live_is_as_applied):
            fix += ", or declare the field in knownTypeFields" if self._subject.shape.custom else ""
            return Explanation(Cause.NUMBER_FORMAT, text, fix)
        # In a field not known to be an amount, 1.10 after 1.1 is more likely a new version.
        if self._change.literal:
            return Explanation(Cause.NUMBER_FORMAT, text, f"sync, or {fix}", converges=True)
        return None

    def _dropped(self) -> Explanation | None:
        change, subject = self._change, self._subject
        is_empty = change.desired in ([], {}) if change.literal else is_zero(change.desired)
        # A Secret's null is compared as an empty string, but kubectl does not store it.
        may_be_dropped = change.literal or change.hint is Cause.DEFAULT or subject.ref.is_secret
        if not (change.op is Op.ADD and is_empty and may_be_dropped):
            return None
        if self._was_applied:
            text = "applied, but dropped since, as empty values are when an object is rewritten"
            # The server keeps an empty struct of a built-in kind, so a sync may well restore it.
            converges = None if subject.shape.is_native else False
            return Explanation(Cause.DEFAULT, text, _REMOVE, converges)
        if change.literal and subject.mode is not Mode.THREE_WAY:
            text = "an empty value that is new in the manifest, or was dropped since it was applied"
            return Explanation(Cause.CHANGED, text, f"sync; if it comes back, {_REMOVE}", None)
        return None

    def _by_a_controller(self) -> Explanation | None:
        change, subject, owner = self._change, self._subject, self._foreign
        # A removal takes the controller's value away, even if that is the one last applied.
        if not owner or (self._live_is_as_applied and change.op is not Op.REMOVE):
            return None
        fix = f"if it is meant to, {_USE_RULE}"
        if not subject.ownership.appliers:
            fix += f"; if it is what applies the manifests, pass --manager {owner.name}"
        alternative = None
        if subject.ref.kind == "ClusterRole" and "aggregation" in owner.name:
            alternative = "set ignoreAggregatedRoles in argocd-cm (here, --ignore-aggregated-roles)"
        elif subject.ownership.unit(change.path) == change.path and not change.whole:
            alternative = leave_out(subject)
        return Explanation(
            Cause.CONTROLLER,
            f"another controller owns the field: {owner}",
            fix,
            rule=ignore_rule(change, subject, owner.name),
            limits=rule_limits(change, subject),
            alternative=alternative,
        )

    def _by_a_webhook(self) -> Explanation | None:
        """The applier's own write stored something other than what it sent."""
        change = self._change
        if self._live_is_as_applied or change.literal or not change.owner:
            return None
        if self._was_applied and (change.op is Op.REPLACE or change.whole):
            return self._webhook("applied, but rewritten on the way in, as by a mutating webhook")
        if self._subject.mode is Mode.MANAGED_FIELDS and _is_mirrored_or_pinned(change):
            return self._webhook("the same image, mirrored or pinned, as by a mutating webhook")
        return None

    def _webhook(self, text: str) -> Explanation:
        change, subject = self._change, self._subject
        fix = "put the result in the manifest"
        if subject.mode is not Mode.SERVER_SIDE:
            fix = f"no sync helps: {_SERVER_SIDE_DIFF}, or {fix}"
        return Explanation(
            Cause.WEBHOOK,
            text,
            f"{fix}; failing that, {_USE_RULE}",
            rule=ignore_rule(change, subject),
            limits=rule_limits(change, subject),
        )

    def _by_a_commit(self) -> Explanation | None:
        change, subject = self._change, self._subject
        if change.op is Op.REMOVE and _came_as_string_data(change, subject):
            text = "taken out of stringData, but no apply removes it from data"
            return Explanation(Cause.CHANGED, text, f"remove it: `{kubectl('edit', subject.ref)}`")
        is_ours = change.owner and not self._foreign and change.op is not Op.REORDER
        if not (
            self._live_is_as_applied or (is_ours and (change.op is not Op.ADD or change.whole))
        ):
            return None
        text = "the manifest has changed since it was applied"
        text += f" by {change.owner}" if is_ours else ""
        if change.op is Op.REMOVE and not change.whole and not change.literal:
            return Explanation(Cause.CHANGED, text, "sync, which deletes the live value", True)
        if subject.mode in (Mode.THREE_WAY, Mode.SERVER_SIDE) or change.literal:
            return Explanation(Cause.CHANGED, text, "sync to apply it", converges=True)
        text += ", unless a webhook rewrites it (--mode server-side tells which)"
        fix = f"sync if this is new in Git; if not, no sync helps: {_SERVER_SIDE_DIFF}"
        return Explanation(Cause.CHANGED, text, fix, converges=None)

    def _unattributed(self) -> Explanation:
        change = self._change
        if change.op is Op.REORDER:
            text = "the items are in another order; managedFields does not record who orders them"
        elif change.op is Op.ADD and self._was_applied:
            text = "removed from the live object; managedFields does not record who removes a field"
        elif change.op is Op.ADD:
            text = "new in the manifest, or removed from the live object"
            return Explanation(Cause.CHANGED, text, "sync to apply it", converges=True)
        elif self._subject.ownership.managers:
            text = "no manager owns the live value, so the server or a webhook set it"
            return Explanation(Cause.CHANGED, text, _RESTORE, converges=None)
        else:
            text = "changed; export with kubectl get --show-managed-fields to see by whom"
        return Explanation(Cause.CHANGED, text, _RESTORE, converges=True)


def _is_mirrored_or_pinned(change: Change) -> bool:
    if change.path[-1] != "image" or change.op is not Op.REPLACE:
        return False
    live, desired = str(change.live).partition("@")[0], str(change.desired)
    # Only the registry, which is the first step of the name, may have been swapped.
    return f"/{live}".endswith("/" + desired.split("/", 1)[-1])


def _came_as_string_data(change: Change, subject: Subject) -> bool:
    in_copy = change.path[0] == "data" and has(subject.copy, "stringData", change.path[-1])
    return not change.literal and (in_copy or change.path in subject.ownership.string_data)
