"""From an object's JSON to a finding. Raw objects go no further than this."""

import contextlib
from typing import Any

import msgspec

from reporter.rules import allowed
from reporter.rules.allowed import as_text
from reporter.rules.argo_deep import Links
from reporter.rules.findings import Finding, Key, Moment, State, Verdict
from reporter.rules.kinds import Kind
from reporter.rules.redact import fingerprint, safe_name
from reporter.rules.times import parse_duration, parse_time

Item = allowed.Object | msgspec.Raw | bytes
"""An object's JSON, or the object already decoded into the decoder's `shape`."""

UID_CHARS = 8
MALFORMED = Verdict(State.UNKNOWN, "Unreported", "a field has an unexpected type")
_TRUTH = {"true": True, "false": False}


class Decoder:
    def __init__(self, kind: Kind, moment: Moment, *, deep: bool) -> None:
        self._kind = kind
        self._moment = moment
        self._reading = kind.deep if deep or not kind.plain else kind.plain
        self.fields = self._reading.fields
        self._decode = msgspec.json.Decoder(self.fields).decode

    def __call__(self, item: Item) -> Finding:
        if isinstance(item, allowed.Object):
            return self._judged(item)
        try:
            decoded = self._decode(item)
        except (ValueError, RecursionError):
            return self._malformed(item)
        return self._judged(decoded)

    def _judged(self, decoded: allowed.Object) -> Finding:
        metadata = decoded.metadata
        finding = self._identified(metadata.namespace, metadata.name, metadata.uid)
        if metadata.labels:
            finding.labels = {key: as_text(value) for key, value in metadata.labels.items()}
        if metadata.annotations:
            _apply_annotations(finding, metadata.annotations)
        finding.verdict = self._reading.judge(decoded, finding.moment)
        if self._reading.links:
            finding.links = self._reading.links(decoded)
            if isinstance(finding.links, Links):
                finding.project = finding.links.project
        return finding

    def _identified(
        self, namespace: allowed.Word, name: allowed.Word, uid: allowed.Word
    ) -> Finding:
        key = Key(
            self._kind.name, safe_name(as_text(namespace)), safe_name(as_text(name)) or "(unnamed)"
        )
        short_uid = fingerprint(uid, length=UID_CHARS) if uid else ""
        return Finding(key, short_uid, MALFORMED, self._moment)

    def _malformed(self, raw: msgspec.Raw | bytes) -> Finding:
        words: dict[str, Any] = dict.fromkeys(("namespace", "name", "uid"))
        for field in words:
            with contextlib.suppress(ValueError, KeyError, RecursionError):
                metadata = msgspec.json.decode(raw, type=allowed.Unreadable).metadata
                words[field] = msgspec.json.decode(metadata[field], type=str | int)
        return self._identified(**words)


def _apply_annotations(finding: Finding, annotations: allowed.Annotations) -> None:
    if annotations.drift_age is not None:
        threshold = parse_duration(as_text(annotations.drift_age))
        if threshold is None:
            finding.bad_annotations += (allowed.DRIFT_AGE,)
        else:
            finding.moment = msgspec.structs.replace(finding.moment, threshold=threshold)
    if annotations.ignore is not None:
        ignored = _TRUTH.get(as_text(annotations.ignore).lower())
        finding.ignored = bool(ignored)
        if ignored is None:
            finding.bad_annotations += (allowed.IGNORE,)
    if annotations.silence_until is not None:
        finding.silenced_until = parse_time(annotations.silence_until) or 0
        if not finding.silenced_until:
            finding.bad_annotations += (allowed.SILENCE_UNTIL,)
