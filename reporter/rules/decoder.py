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
"""An object's JSON, or the object already decoded into the decoder's `fields`."""

UID_CHARS = 8
MALFORMED = Verdict(State.UNKNOWN, "Unreported", "a field has an unexpected type")
TOO_DEEP = Verdict(State.UNKNOWN, "Unreported", "it is nested too deeply to be read")
_TRUTH = {"true": True, "false": False}


class Decoder:
    def __init__(self, kind: Kind, moment: Moment, *, deep: bool) -> None:
        self._kind = kind
        self._moment = moment
        self._reading = kind.deep if deep or not kind.plain else kind.plain
        self.fields = self._reading.fields
        self._decode = msgspec.json.Decoder(self.fields).decode

    def __call__(self, item: Item) -> Finding:
        try:
            decoded = item if isinstance(item, allowed.Object) else self._decode(item)
        except (ValueError, RecursionError):
            return self._malformed(item)
        if isinstance(decoded, allowed.TooDeep):
            return self._unknown(decoded.metadata, TOO_DEEP)
        return self._judged(decoded)

    def _judged(self, decoded: allowed.Object) -> Finding:
        metadata = decoded.metadata
        options = _annotated(metadata.annotations, self._moment) if metadata.annotations else {}
        moment = options.pop("moment", self._moment)
        links = self._reading.links(decoded) if self._reading.links else None
        return Finding(
            self._key(metadata.namespace, metadata.name),
            _short(metadata.uid),
            self._reading.judge(decoded, moment),
            moment,
            {key: as_text(value) for key, value in (metadata.labels or {}).items()},
            links=links,
            project=links.project if isinstance(links, Links) else None,
            **options,
        )

    def _key(self, namespace: allowed.Word, name: allowed.Word) -> Key:
        shown = safe_name(as_text(namespace)), safe_name(as_text(name)) or "(unnamed)"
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
        return Finding(key, _short(identity.uid), verdict, self._moment)


def _short(uid: allowed.Word) -> str:
    return fingerprint(uid, length=UID_CHARS) if uid else ""


def _annotated(annotations: allowed.Annotations, moment: Moment) -> dict[str, Any]:
    """The fields of a finding that our annotations set."""
    fields: dict[str, Any] = {}
    bad = []
    if annotations.drift_age is not None:
        if (threshold := parse_duration(as_text(annotations.drift_age))) is None:
            bad.append(allowed.DRIFT_AGE)
        else:
            fields["moment"] = msgspec.structs.replace(moment, threshold=threshold)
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
    return fields | {"bad_annotations": tuple(bad)} if bad else fields
