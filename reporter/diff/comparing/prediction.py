"""Prepares an object's three versions as Argo CD does, and compares them its way."""

import copy
from collections.abc import Collection
from typing import Any

from reporter.diff.comparing.hiding import Hiding
from reporter.diff.comparing.literally import Literally, through_go
from reporter.diff.comparing.normalise import TRACKING_ANNOTATION
from reporter.diff.comparing.subject import Subject
from reporter.diff.objects import annotation
from reporter.diff.ownership import Ownership
from reporter.diff.paths import Object, Path, has, mapping_at, text_at, value_at
from reporter.diff.results import Cause, Change, Mode, Place

# Argo CD strips none of these, so they count if an exported manifest still has them.
_COMPARED_METADATA = ("generation", "resourceVersion", "selfLink", "uid")
# The tracking label that Argo CD's Helm chart sets in argocd-cm.
_USUAL_LABEL = "argocd.argoproj.io/instance"


def predict(subject: Subject, hiding: Hiding | None = None) -> list[Change]:
    """With `hiding`, what the ignore rules cover is taken out first, as Argo CD takes it out."""
    shape, mode = subject.shape, subject.argo_mode
    stated, live = copy.deepcopy((subject.desired, subject.live))
    if subject.ref.kind == "Pod":
        # The tolerations that admission adds count here: Argo CD does not foresee them.
        live = subject.normalised(subject.stored)
    marks = _put_back_metadata(subject, stated, live)
    desired, applied = stated, subject.applied if mode is Mode.THREE_WAY else None
    if hiding:
        desired, live = _without(desired, hiding.owned_desired), _without(live, hiding.owned_live)
    desired, live = _through_go(desired, subject), _through_go(live, subject)
    if shape.custom:
        applied = through_go(applied, shape)
    gone: set[Path] = set()
    if hiding:
        gone = hiding.covered(live)
        desired, live = _without(desired, hiding.covered(desired)), _without(live, gone)
        stated = _without(stated, hiding.covered(stated))
        applied = applied and _without(applied, hiding.covered(applied))
    ownership = Ownership(subject.stored, live)
    held = () if mode.is_client_side else ownership.pruned_by(subject.manager)
    changes = Literally(mode, ownership, held, stated).run(Place(shape, desired, live, applied))
    for change in changes:
        change.literal = True
        change.path = _restored(change.path, gone)
        change.whole = change.whole and change.path[: len(change.whole)]
        change.hint = marks.get(change.path, change.hint)
    return changes


def _through_go(version: Object, subject: Subject) -> Object:
    result: Object = through_go(version, subject.shape)
    # Go writes a role's empty rules as null, where it leaves any other empty list out.
    if subject.ref.kind in ("Role", "ClusterRole") and subject.shape.is_native:
        return result | ({"rules": result.get("rules")} if "rules" in version else {})
    return result


def _put_back_metadata(subject: Subject, desired: Object, live: Object) -> dict[Path, Cause]:
    """Add the metadata that only Argo CD compares. Returns what a difference there means."""
    marks: dict[Path, Cause] = {}
    for name in _COMPARED_METADATA:
        if wanted := value_at(subject.manifest, "metadata", name):
            desired["metadata"][name] = wanted
            live["metadata"][name] = value_at(subject.stored, "metadata", name)
            marks["metadata", name] = Cause.SERVER_METADATA
    for (section, name), wanted in _tracking_marks(subject).items():
        found = value_at(subject.stored, "metadata", section, name)
        for version, value in ((desired, wanted), (live, found)):
            entries = mapping_at(version, "metadata", section)
            version["metadata"][section] = entries | ({name: value} if value else {})
        marks["metadata", section, name] = Cause.TRACKING
    return marks


def _tracking_marks(subject: Subject) -> dict[tuple[str, str], str]:
    """What Argo CD adds to a manifest to claim the object, as far as that can be known."""
    app, settings, ref = subject.app, subject.options.settings, subject.ref
    if app is None or subject.verdict == "Synced" or ref.kind == "CustomResourceDefinition":
        return {}
    label = text_at(subject.stored, "metadata", "labels", settings.instance_label)
    if settings.tracking_method == "label":
        return {("labels", settings.instance_label): app.instance_name(label)}
    found = annotation(subject.stored, TRACKING_ANNOTATION)
    # Before version 3 the default was a label, so a missing annotation alone proves nothing.
    is_expected = (
        found
        or settings.tracking_method
        or has(subject.copy, "metadata", "annotations", TRACKING_ANNOTATION)
        or (subject.verdict and not has(subject.stored, "metadata", "labels", _USUAL_LABEL))
    )
    # Argo CD accepts any annotation on an object that has the label.
    if label or not is_expected:
        return {}
    place = f"{ref.group}/{ref.kind}:{ref.namespace or app.namespace}/{ref.name}"
    name = app.instance_name(found.partition(":")[0])
    return {("annotations", TRACKING_ANNOTATION): f"{name}:{place}"}


def _without(value: Any, paths: Collection[Path], path: Path = ()) -> Any:
    if paths and isinstance(value, dict):
        kept = (name for name in value if (*path, name) not in paths)
        return {name: _without(value[name], paths, (*path, name)) for name in kept}
    if paths and isinstance(value, list):
        left = (index for index in range(len(value)) if (*path, index) not in paths)
        return [_without(value[index], paths, (*path, index)) for index in left]
    return value


def _restored(path: Path, gone: Collection[Path]) -> Path:
    """The same place, before the list items in `gone` were taken out."""
    restored: Path = ()
    for step in path:
        if isinstance(step, int):
            for index in sorted(int(p[-1]) for p in gone if p and p[:-1] == restored):
                step += index <= step
        restored = (*restored, step)
    return restored
