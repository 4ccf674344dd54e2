"""From an object's JSON to a finding. Raw objects go no further than this."""

import contextlib
import re
import sys
from collections.abc import Container
from typing import Any

import msgspec
from msgspec.structs import replace

from reporter.rules.context import Context
from reporter.rules.explaining.diagnoses import diagnose
from reporter.rules.findings import NO_EXTRAS, Extras, Finding, Key, State, Verdict
from reporter.rules.kinds import Kind
from reporter.rules.kinds.extras import MAX_RESOURCES, valid_resources
from reporter.rules.reading import allowed
from reporter.rules.reading.allowed import as_text
from reporter.rules.reading.redact import fingerprint, safe_name
from reporter.rules.reading.showing import Showing
from reporter.rules.times import parse_duration, parse_time

Item = allowed.Object | msgspec.Raw | bytes
"""An object's JSON, or the object already decoded into the decoder's `fields`."""

UID_CHARS = 8
MALFORMED = Verdict(State.UNKNOWN, "Unreported", "a field has an unexpected type")
TOO_DEEP = Verdict(State.UNKNOWN, "Unreported", "it is nested too deeply to be read")
UNJUDGED = Verdict(State.UNKNOWN, "Unreported", "a field has a value that cannot be judged")
_CHANNEL = re.compile(r"#?(\w[\w.-]{0,79})")
_OF_AN_OPERATION = ("SyncFailed", "SyncRetrying", "SyncRunning", "AwaitingConfirmation")
_TRUTH = {"true": True, "false": False}


class Decoder:
    def __init__(
        self,
        kind: Kind,
        context: Context,
        *,
        showing: Showing | None = None,
        remembered: Container[Key] = (),
    ) -> None:
        self._kind = kind
        self._context = context
        self._showing = showing or Showing()
        self._remembered = remembered
        self.fields = kind.fields
        self._decode = msgspec.json.Decoder(self.fields).decode

    def __call__(self, item: Item) -> Finding:
        try:
            decoded = item if isinstance(item, allowed.Object) else self._decode(item)
        except (ValueError, RecursionError):
            return self._malformed(item)
        if isinstance(decoded, allowed.TooDeep):
            return self._unknown(decoded.metadata, TOO_DEEP)
        try:
            return self._judged(decoded)
        except Exception:
            # Whatever one object holds must not cost the others their alerts.
            return self._unknown(decoded.metadata, UNJUDGED)

    def _judged(self, decoded: allowed.Object) -> Finding:
        metadata, context = decoded.metadata, self._context
        key = self._key(metadata.namespace, metadata.name)
        options = _annotated(metadata.annotations) if metadata.annotations else {}
        if "threshold" in options:
            context = replace(context, threshold=options.pop("threshold"))
        links = self._kind.links(decoded, context)
        verdict = self._kind.judge(decoded, replace(context, links=links))
        # Earlier sightings can still make trouble of a synced object.
        if verdict.state is not State.SYNCED or verdict.correction or key in self._remembered:
            options |= self._extras(decoded, verdict)
        elif self._showing.all_destinations:
            options["extras"] = self._destination(decoded)
        return Finding(
            key,
            _short(metadata.uid),
            verdict,
            context.threshold,
            {name: as_text(value) for name, value in (metadata.labels or {}).items()},
            links=links,
            project=links.project,
            shares=links.shares,
            **options,
        )

    def _destination(self, decoded: allowed.Object) -> Extras:
        if "destination" not in self._showing.words or not self._kind.destination:
            return NO_EXTRAS
        return Extras(destination=self._kind.destination(decoded, self._showing.cluster_names))

    def _extras(self, decoded: allowed.Object, verdict: Verdict) -> dict[str, Any]:
        """The fields of a finding that `show` and `deep` add."""
        kind, words = self._kind, self._showing.words
        extras, diagnosis = self._destination(decoded), None
        if "versions" in words and kind.version:
            extras = replace(extras, version=kind.version(decoded))
        if "who" in words and kind.who and verdict.reason in _OF_AN_OPERATION:
            extras = replace(extras, who=kind.who(decoded))
        # A pause is its own reason, whatever the status said before it.
        is_wanted = self._context.deep or "diagnosis" in words or "resources" in words
        if is_wanted and kind.trouble and verdict.reason not in ("Suspended", "ReconcileSkipped"):
            trouble = kind.trouble(decoded)
            diagnosis = diagnose(kind.reconciler, trouble.messages)
            if "diagnosis" in words:
                extras = replace(extras, diagnosis=diagnosis)
            if "resources" in words:
                named = valid_resources(trouble.resources)
                extras = replace(
                    extras, resources=tuple(named[:MAX_RESOURCES]), resource_count=len(named)
                )
        return {"extras": extras, "diagnosis": diagnosis}

    def _key(self, namespace: allowed.Word, name: allowed.Word) -> Key:
        shown = sys.intern(safe_name(as_text(namespace))), safe_name(as_text(name)) or "(unnamed)"
        return Key(self._kind.name, *shown)

    def _malformed(self, raw: Any) -> Finding:
        words: dict[str, Any] = dict.fromkeys(("namespace", "name", "uid"))
        for field in words:
            with contextlib.suppress(ValueError, KeyError, RecursionError):
                metadata = msgspec.json.decode(raw, type=allowed.Unreadable).metadata
                words[field] = msgspec.json.decode(metadata[field], type=str | int)
        return self._unknown(allowed.Identity(**words), MALFORMED)

    def _unknown(self, identity: allowed.Identity, verdict: Verdict) -> Finding:
        key = self._key(identity.namespace, identity.name)
        return Finding(key, _short(identity.uid), verdict, self._context.threshold)


def _short(uid: allowed.Word) -> str:
    return fingerprint(uid, length=UID_CHARS) if uid else ""


def _annotated(annotations: allowed.Annotations) -> dict[str, Any]:
    """The fields of a finding that our annotations set."""
    fields: dict[str, Any] = {}
    bad = []
    if annotations.drift_age is not None:
        if (threshold := parse_duration(as_text(annotations.drift_age))) is None:
            bad.append(allowed.DRIFT_AGE)
        else:
            fields["threshold"] = threshold
    if annotations.ignore is not None:
        if (ignored := _TRUTH.get(as_text(annotations.ignore).lower())) is None:
            bad.append(allowed.IGNORE)
        else:
            fields["ignored"] = ignored
    if annotations.silence_until is not None:
        if (until := parse_time(annotations.silence_until)) is None:
            bad.append(allowed.SILENCE_UNTIL)
        else:
            fields["silenced_until"] = until
    if annotations.slack_channel is not None:
        if found := _CHANNEL.fullmatch(as_text(annotations.slack_channel).strip()):
            fields["channel"] = found[1]
        else:
            bad.append(allowed.SLACK_CHANNEL)
    return fields | {"bad_annotations": tuple(bad)} if bad else fields
