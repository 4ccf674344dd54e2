"""From an object's JSON to a finding. Raw objects go no further than this."""

import re
from collections.abc import Callable, Container
from typing import Any

import msgspec
from msgspec.structs import replace

from reporter.rules.context import Context
from reporter.rules.findings import Extras, Finding, Key, State, Verdict, key_of
from reporter.rules.kinds import Kind, extras
from reporter.rules.reading import allowed
from reporter.rules.reading.allowed import Object, as_text
from reporter.rules.reading.showing import Showing
from reporter.rules.times import parse_duration, parse_time

Item = Object | msgspec.Raw | bytes
"""An object's JSON, or the object already decoded into its kind's `fields`."""

MALFORMED = Verdict(State.UNKNOWN, "Unreported", "a field has an unexpected type")
TOO_DEEP = Verdict(State.UNKNOWN, "Unreported", "it is nested too deeply to be read")
UNJUDGED = Verdict(State.UNKNOWN, "Unreported", "a field has a value that cannot be judged")

_CHANNEL = re.compile(r"\s*#?(\w[\w.-]{0,79})\s*")
_ANNOTATIONS: dict[str, tuple[str, Callable[[str], object]]] = {
    allowed.DRIFT_AGE: ("threshold", parse_duration),
    allowed.IGNORE: ("ignored", lambda text: {"true": True, "false": False}.get(text.lower())),
    allowed.SILENCE_UNTIL: ("silenced_until", parse_time),
    allowed.SLACK_CHANNEL: ("channel", lambda text: (name := _CHANNEL.fullmatch(text)) and name[1]),
}
"""The field of a finding that each of ours sets, and its parser, to which a bad value is None."""


class Decoder(msgspec.Struct, frozen=True):
    kind: Kind
    context: Context
    showing: Showing = Showing()
    remembered: Container[Key] = ()
    late: float = 0
    """An object whose status was due before this time may turn out to be frozen."""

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
        metadata, showing = subject.metadata, self.showing
        fields = _annotated(metadata.annotations)
        threshold = fields.get("threshold", self.context.threshold)
        links = self.kind.links(subject, self.context)
        verdict = self.kind.judge(subject, replace(self.context, threshold=threshold, links=links))
        labels = {name: as_text(value) for name, value in metadata.labels.items()}
        finding = self._finding(metadata, verdict)
        # Earlier sightings can still make trouble of a synced object.
        is_well = verdict.state is State.SYNCED and not verdict.correction
        if not is_well or finding.key in self.remembered:
            explained = extras.explain(subject, verdict.reason, showing, deep=self.context.deep)
            fields["extras"], fields["diagnosis"] = explained
        elif showing.all_destinations or (
            links.heartbeat and links.heartbeat.is_due_before(self.late)
        ):
            fields["extras"] = Extras(destination=extras.destination(subject, showing))
        fields["project"], fields["shares"] = links.project, links.shares
        return replace(finding, labels=labels, links=links, **fields)

    def _finding(self, identity: allowed.Identity, verdict: Verdict) -> Finding:
        key = key_of(self.kind.name, identity.namespace, identity.name)
        return Finding(key, as_text(identity.uid), verdict, self.context.threshold)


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
