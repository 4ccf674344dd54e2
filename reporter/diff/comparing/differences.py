"""Finds one object's differences, by meaning and as Argo CD would, and says which of them count."""

from collections.abc import Callable

from reporter.diff.comparing.by_meaning import ByMeaning
from reporter.diff.comparing.dry_run import dry_run
from reporter.diff.comparing.hiding import Hiding
from reporter.diff.comparing.normalise import STAMPS, TRACKING_ANNOTATION
from reporter.diff.comparing.prediction import predict
from reporter.diff.comparing.subject import Subject
from reporter.diff.objects import annotation
from reporter.diff.paths import Path, has, is_within, value_at
from reporter.diff.results import Cause, Change, Mode, Op, Place, Result


def find_differences(subject: Subject) -> Result:
    result = Result(subject.ref, mode=subject.mode, shown=subject.live, warnings=subject.warnings)
    result.has_manifest = subject.manifest is not None
    if subject.mode is Mode.OWNERS:
        for path in subject.ownership.foreign_paths(subject.live):
            change = Change(subject.shape.at(path), path=path, desired_path=path, op=Op.OWNED)
            change.live = value_at(subject.live, *path)
            result.changes.append(change)
    elif subject.mode is Mode.SERVER_SIDE:
        dry_run(subject, result)
    else:
        result.changes = _by_meaning(subject)
    hiding = Hiding(subject)
    result.changes = hiding.mark(_attributed(result.changes, subject))
    result.notes = _visible(hiding.mark(_attributed(result.notes, subject)))
    if subject.argo_mode not in (Mode.OWNERS, Mode.SERVER_SIDE):
        _hold_against_argo_cd(result, subject, hiding)
    result.warnings += [f"skipped {rule}: {why}" for rule, why in hiding.failures.items()]
    result.writers = hiding.writers()
    return result


def _by_meaning(subject: Subject) -> list[Change]:
    mode, ownership = subject.mode, subject.ownership
    held = ownership.held_only_by(subject.manager) if mode is Mode.MANAGED_FIELDS else ()
    root = Place(subject.shape, subject.desired, subject.live, subject.applied)
    return ByMeaning(mode, ownership, held).run(root)


def _hold_against_argo_cd(result: Result, subject: Subject, hiding: Hiding) -> None:
    """With an app, what Argo CD would flag counts. Without one, that is only worth a note."""
    flagged = hiding.mark(_attributed(predict(subject), subject))
    ignored = [change for change in result.changes if change.ignored]
    ignored += _apart_from(ignored, [change for change in flagged if change.ignored])
    if hiding.rules and (flagged or result.changes):
        # Argo CD takes the ignored fields out first, which can also make a difference of its own.
        flagged = _attributed(predict(subject, hiding), subject)
    real = _visible(result.changes)
    if subject.app is None:
        result.notes = _apart_from(real, flagged)
        return
    result.notes = _apart_from(flagged, real)
    agreed = [change for change in real if change not in result.notes]
    # Show these even beside a real change in the same list: a missing default is still flagged
    # after a sync, and a sync deletes someone else's item.
    hinted = [change for change in flagged if change.hint in (Cause.DEFAULT, Cause.FOREIGN_ITEM)]
    literal = {*_apart_from(real, flagged), *_apart_from(real, hinted, lambda change: change.path)}
    result.changes = agreed + [change for change in flagged if change in literal] + ignored


def _visible(changes: list[Change]) -> list[Change]:
    return [change for change in changes if not change.ignored]


def _extent(change: Change) -> Path:
    return change.whole or (change.path[:-1] if change.adds_item else change.path)


def _apart_from(
    others: list[Change], changes: list[Change], extent: Callable[[Change], Path] = _extent
) -> list[Change]:
    """The changes that are not at, inside or around any of the others."""
    places = set(map(extent, others))
    around = {place[:length] for place in places for length in range(len(place))}
    return [c for c in changes if extent(c) not in around and not is_within(extent(c), places)]


def _attributed(changes: list[Change], subject: Subject) -> list[Change]:
    """The changes with their owners, less the reconciler's own marks."""
    ownership = subject.ownership
    # The manifest as written: to Argo CD a key in stringData is not the same key in data.
    written = subject.desired if subject.mode is Mode.SERVER_SIDE else subject.manifest
    for change in changes:
        # An added item's index is the manifest's, and says nothing of who owns that live item.
        if change.whole or not change.adds_item:
            change.owner = ownership.owner(change.path, or_inside=change.op is Op.REMOVE)
        unit = ownership.unit(change.whole or change.path)
        change.on_both_sides = change.op is Op.OWNED or (
            change.op is not Op.REORDER
            and has(subject.live, *unit)
            and has(written or subject.copy, *change.desired_path[: len(unit)])
        )
    return [c for c in changes if c.hint is Cause.TRACKING or not _is_mark(c, subject)]


def _is_mark(change: Change, subject: Subject) -> bool:
    """Whether this is only a mark that the reconciler puts on what it applies."""
    if change.path != ("metadata", "labels", subject.options.settings.instance_label):
        by_helm = change.path[-1] == "app.kubernetes.io/managed-by" and change.live == "Helm"
        is_stamp = change.path in STAMPS or (by_helm and change.path[0] == "metadata")
        return is_stamp and change.op is Op.REMOVE
    if change.op is not Op.REPLACE:
        return change.op is Op.REMOVE
    # With label tracking, Argo CD overwrites the value that a chart gave the label.
    return not (
        annotation(subject.stored, TRACKING_ANNOTATION)
        or subject.ownership.is_foreign(change.path)
        or change.applied not in (None, change.live)
    )
