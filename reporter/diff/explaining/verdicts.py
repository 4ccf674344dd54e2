"""Gives an object its status. Where Argo CD has a verdict on it, that comes first."""

from reporter.diff.comparing.subject import Subject
from reporter.diff.objects import Ref, options_in
from reporter.diff.paths import Object, is_within, list_at, pointer, value_at
from reporter.diff.reading.api_reader import Refused
from reporter.diff.reading.applications import Application
from reporter.diff.results import Cause, Change, Explanation, Op, Report, Result, Status

_VERDICTS = {"Synced": Status.SYNCED, "OutOfSync": Status.MODIFIED}
# IgnoreExtraneous alone only quiets the status: a sync with pruning still deletes the object.
_KEEP = (
    "to keep it, put it back in Git, or annotate it with both "
    "argocd.argoproj.io/compare-options=IgnoreExtraneous and "
    "argocd.argoproj.io/sync-options=Prune=false"
)


def settle(result: Result, subject: Subject) -> None:
    if subject.verdict == "Synced":
        _defer_to_synced(result, subject)
    if not all(change.ignored for change in result.changes):
        result.status = Status.MODIFIED
        if subject.verdict == "Synced":
            result.warnings.append(
                "Argo CD has it Synced: it compared other manifests, has not caught up, "
                "or has rules in an argocd-cm that was not read"
            )
    elif subject.verdict == "OutOfSync":
        result.status, result.explanation = Status.MODIFIED, _unexplained(subject)
    if subject.verdict == "Unknown" and (result.status is Status.SYNCED or not subject.manifest):
        result.status = Status.UNKNOWN
    if subject.manifest is None:
        _warn_of_hand_additions(result, subject)


def _defer_to_synced(result: Result, subject: Subject) -> None:
    """Only manifests that really differ outweigh it. The rest is at most a note."""

    def counts(change: Change) -> bool:
        by_webhook = change.explanation.cause is Cause.WEBHOOK
        return change.ignored or bool(subject.manifest and not change.literal and not by_webhook)

    overruled = [change for change in result.changes if not counts(change)]
    result.changes = list(filter(counts, result.changes))
    # With no manifests, there is nothing new that Argo CD might yet flag.
    result.notes += [
        c for c in overruled if subject.manifest or not (c.literal or c.op is Op.OWNED)
    ]


def _unexplained(subject: Subject) -> Explanation:
    app = subject.app
    assert app
    if subject.manifest:
        text = (
            "these manifests show no difference: Argo CD compared others, a Secret's value is "
            "masked in them, or its status is behind"
        )
        fix = f"see its own diff: `argocd app diff {app.qualified_name} --refresh`"
        return Explanation(Cause.CHANGED, text, fix, converges=None)
    if subject.ref in (found.ref for found in app.last_sync.failures):
        text = "the last sync failed on this object; its error is above"
    elif app.has_applied(subject.ref):
        text = "the last sync applied this very revision"
        if subject.is_applied_server_side:
            text += ", so a field was removed since, or the manifest never converges"
    elif subject.is_applied_server_side:
        text = "Git has changed, a field was removed, or the manifest never converges"
    else:
        text = "the object is as last applied, so Git has probably changed since"
    return Explanation(Cause.CHANGED, text, "compare with the manifests", converges=None)


def _warn_of_hand_additions(result: Result, subject: Subject) -> None:
    reported = {change.whole or change.path for change in (*result.changes, *result.notes)}
    added: dict[str, list[str]] = {}
    for path in subject.ownership.foreign_paths(subject.live):
        owner = subject.ownership.owner(path)
        if owner and owner.is_person and not is_within(path, reported):
            added.setdefault(str(owner), []).append(pointer(path))
    for who, paths in added.items():
        result.warnings.append(f"also set by hand, by {who}, and not drift: {', '.join(paths)}")


def pass_on_verdicts(app: Application) -> Report:
    """For an app in another cluster, where objects of the same name here are not its own."""
    report = Report(app)
    for resource in app.resources.values():
        if not resource.status or (resource.requires_pruning and app.sync_status == "Synced"):
            report.skipped[resource.ref] = "Argo CD leaves it out of the app's sync status"
        elif resource.requires_pruning:
            report.results.append(Result(resource.ref, Status.EXTRANEOUS))
        else:
            status = _VERDICTS.get(resource.status, Status.UNKNOWN)
            report.results.append(Result(resource.ref, status))
    return report


def missing(subject: Subject) -> Result:
    ref, cluster = subject.ref, subject.options.lookup.cluster
    verdict = "" if subject.manifest else subject.verdict
    if verdict == "Synced":
        raise Refused("Argo CD has it Synced, but it is not here; is this the app's cluster?")
    status = Status.UNKNOWN if verdict == "Unknown" else Status.MISSING
    result = Result(ref, status, shown=subject.desired)
    if cluster and not cluster.resource(ref):
        result.warnings.append(f"the cluster does not serve {ref.kind} in {ref.api_version}")
    return result


def extraneous(ref: Ref, stored: Object, app: Application) -> Result:
    fix = "sync with pruning, which deletes it"
    if app.last_sync.has_failed:
        fix = f"put the last sync's error right; only then {fix}"
    if "Prune=false" in options_in(stored, "sync"):
        fix = "it has Prune=false, so no sync deletes it: delete it by hand"
    if value_at(stored, "metadata", "deletionTimestamp"):
        finalizers = ", ".join(map(str, list_at(stored, "metadata", "finalizers"))) or "none"
        fix = f"it is being deleted already; if that lasts, see to its finalizers: {finalizers}"
    explanation = Explanation(
        Cause.CHANGED,
        "no longer in Git, and keeps the app OutOfSync until it is pruned",
        fix,
        alternative=_KEEP,
    )
    return Result(ref, Status.EXTRANEOUS, explanation=explanation)
