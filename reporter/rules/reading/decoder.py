"""From an object's JSON to a finding. Raw objects go no further than this."""

from collections.abc import Callable, Container
from typing import Any

import msgspec
from msgspec.structs import replace

from reporter.rules.context import Context
from reporter.rules.findings import Extras, Finding, Key, Origin, State, Verdict, key_of
from reporter.rules.kinds import Kind, extras
from reporter.rules.kinds.owners import ApplicationSet, routed_as_its_apps
from reporter.rules.reading import allowed
from reporter.rules.reading.allowed import Object, as_text
from reporter.rules.reading.channels import parse_channels, subscribed_in
from reporter.rules.reading.showing import Showing
from reporter.rules.thresholds import with_threshold_for
from reporter.rules.times import parse_duration, parse_time

Item = Object | msgspec.Raw | bytes
"""An object's JSON, or the object already decoded into its kind's `fields`."""

MALFORMED = Verdict(State.UNKNOWN, "Unreported", "a field has an unexpected type")
TOO_DEEP = Verdict(State.UNKNOWN, "Unreported", "it is nested too deeply to be read")
UNJUDGED = Verdict(State.UNKNOWN, "Unreported", "a field has a value that cannot be judged")

_ANNOTATIONS: dict[str, tuple[str, Callable[[str], object]]] = {
    allowed.DRIFT_AGE: ("threshold", parse_duration),
    allowed.IGNORE: ("ignored", lambda text: {"true": True, "false": False}.get(text.lower())),
    allowed.SILENCE_UNTIL: ("silenced_until", parse_time),
    allowed.SLACK_CHANNEL: ("channels", parse_channels),
}
"""The field of a finding that each of ours sets, and its parser, to which a bad value is None."""


class Decoder(msgspec.Struct, frozen=True):
    kind: Kind
    context: Context
    showing: Showing = Showing()
    remembered: Container[Key] = ()
    late: float = 0
    """An object whose status was due before this time may turn out to be frozen."""
    origins_of: Callable[[Object, Finding, Context], tuple[Origin, ...]] | None = None

    def __call__(self, item: Item) -> Finding:
        try:
            subject = item if isinstance(item, Object) else allowed.decode(item, self.kind.fields)
        except (ValueError, RecursionError):
            return self._finding(_identity_in(item), MALFORMED)
        if isinstance(subject, allowed.TooDeep):
            return self._finding(subject.metadata, TOO_DEEP)
        try:
            return self._judged(subject)
        except Exception:
            # Whatever one object holds must not cost the others their alerts.
            return self._finding(subject.metadata, UNJUDGED)

    def _judged(self, subject: Object) -> Finding:
        subject, subscribed = _with_annotations_opened(subject)
        metadata, context = subject.metadata, self.context
        fields = _annotated(metadata.annotations)
        links = self.kind.links(subject, context)
        threshold = fields.get("threshold", context.threshold)
        context = replace(context, threshold=threshold, links=links)
        finding = replace(
            self._finding(metadata, self.kind.judge(subject, context)),
            labels={name: as_text(value) for name, value in metadata.labels.items()},
            links=links,
            project=links.project,
            shares=links.shares,
            subscribed=subscribed,
            has_own_threshold="threshold" in fields,
            **fields,
        )
        finding = self._explained(finding, subject)
        if self.origins_of:
            finding = replace(finding, origins=self.origins_of(subject, finding, context))
        if isinstance(subject, ApplicationSet):
            finding = routed_as_its_apps(finding, subject, self.showing)
        reason, by_word = finding.verdict.reason, context.drift_age_for
        finding = with_threshold_for(finding, reason, finding.diagnosis, by_word, threshold)
        if finding.threshold == threshold:
            return finding
        # The reason is known only once the object is judged, and then gives another threshold.
        verdict = self.kind.judge(subject, replace(context, threshold=finding.threshold))
        return replace(finding, verdict=verdict)

    def _explained(self, finding: Finding, subject: Object) -> Finding:
        verdict, heartbeat, showing = finding.verdict, finding.links.heartbeat, self.showing
        # Earlier sightings can still make trouble of a synced object.
        is_well = verdict.state is State.SYNCED and not verdict.correction
        if not is_well or finding.key in self.remembered:
            shown, diagnosis = extras.explain(
                subject, verdict.reason, showing, deep=self.context.deep
            )
            return replace(finding, extras=shown, diagnosis=diagnosis)
        if showing.all_destinations or (heartbeat and heartbeat.is_due_before(self.late)):
            return replace(finding, extras=Extras(destination=extras.destination(subject, showing)))
        return finding

    def _finding(self, identity: allowed.Identity, verdict: Verdict) -> Finding:
        key = key_of(self.kind.name, identity.namespace, identity.name)
        return Finding(key, as_text(identity.uid), verdict, self.context.threshold)


def _with_annotations_opened(subject: Object) -> tuple[Object, tuple[str, ...]]:
    """Where subscriptions are wanted, the annotations arrive sealed. This also returns those."""
    sealed: Any = subject.metadata.annotations
    if not isinstance(sealed, msgspec.Raw):
        return subject, ()
    named = allowed.NO_ANNOTATIONS
    if sealed != allowed.NOTHING:
        named = allowed.decode(sealed, allowed.Annotations)
    opened = replace(subject, metadata=replace(subject.metadata, annotations=named))
    return opened, subscribed_in(sealed)


def _identity_in(malformed: Any) -> allowed.Identity:
    """What is left of it, so that it counts as unknown and not as gone."""
    paths = "metadata.name", "metadata.namespace", "metadata.uid"
    return allowed.Identity(*(allowed.unseal_text(malformed, at=path) for path in paths))


def _annotated(annotations: allowed.Annotations) -> dict[str, Any]:
    if annotations == allowed.NO_ANNOTATIONS:
        return {}
    given, fields, bad = msgspec.to_builtins(annotations), {}, []
    for name, (field, parse) in _ANNOTATIONS.items():
        if (value := parse(as_text(given[name]))) is not None:
            fields[field] = value
        elif given[name] is not None:
            bad.append(name)
    return fields | {"bad_annotations": tuple(bad)}
