"""Lets the API server predict the apply."""

from reporter.diff.comparing.by_meaning import ByMeaning
from reporter.diff.comparing.normalise import as_sent, drop_server_additions
from reporter.diff.comparing.subject import Subject
from reporter.diff.ownership import Ownership
from reporter.diff.reading.ignore_rules import Rule
from reporter.diff.results import Cause, Change, Mode, Op, Place, Result

_WEBHOOKS_LEFT_OUT = Rule("server-side diff", "compare-options", "IncludeMutationWebhook=false")


def dry_run(subject: Subject, result: Result) -> None:
    """Fills in the result's changes, notes and conflicts. The reply becomes what is desired."""
    cluster, shape = subject.options.lookup.cluster, subject.shape
    assert cluster and subject.manifest
    sent = as_sent(subject.manifest, subject.ref)
    reply, result.conflicts = cluster.dry_run(subject.ref, sent, subject.manager)
    predicted = subject.normalised(reply)
    drop_server_additions(predicted, subject.desired)
    after = Ownership(reply, predicted, subject.manager)
    root = Place(shape, predicted, subject.live, exact=True)
    result.changes = ByMeaning(Mode.SERVER_SIDE, subject.ownership).run(root)
    webhooks_count = subject.has_compare_option("IncludeMutationWebhook")
    for change in result.changes:
        if change.op is Op.REMOVE:
            # The reply has its defaults already, so none takes this field's place.
            change.default = None
        if change.op in (Op.ADD, Op.REPLACE) and _is_injected(change, subject, after):
            change.hint = Cause.WEBHOOK
            change.hidden_by = [] if webhooks_count else [_WEBHOOKS_LEFT_OUT]
    # Whatever the reply has other than as sent was rewritten on the way in.
    rewrites = ByMeaning(Mode.MANAGED_FIELDS, after).run(Place(shape, subject.desired, predicted))
    result.notes = [change for change in rewrites if change.hint is not Cause.UNKNOWN_FIELD]
    for note in result.notes:
        note.hint = Cause.WEBHOOK
    subject.desired = predicted


def _is_injected(change: Change, subject: Subject, after: Ownership) -> bool:
    """A value that the dry run brought, but neither from the manifest nor as a default."""
    path = change.desired_path
    owned = any(found[: len(path)] == path for m in after.appliers for found in m.paths)
    return (
        not owned
        and change.default is None
        and not any(manager in after.appliers for manager in after.owners(path))
        and change.path not in subject.ownership.held_only_by(subject.manager)
    )
