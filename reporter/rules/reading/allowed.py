"""The privacy boundary: the parser skips a field that no struct declares, and never decodes it."""

import re
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct, field

IGNORE = "drift-reporter/ignore"
DRIFT_AGE = "drift-reporter/drift-age"
SILENCE_UNTIL = "drift-reporter/silence-until"
SLACK_CHANNEL = "drift-reporter/slack-channel"

Scalar = str | bool | int | float | None
# Unquoted in YAML, a name or a revision of only digits arrives as a number.
Word = str | int | None

Sealed = Raw
"""A stretch of JSON that the parser only steps over. It stays unread unless `unseal` is called."""
NOTHING = Sealed(b"null")
_NULL_FIELD = re.compile(rb'"\w+"\s*:\s*null')

T = TypeVar("T")


class Allowed(Struct, frozen=True, rename="camel", gc=False):
    """The fields that may be read from one part of an object."""


class Annotations(Allowed, frozen=True):
    """Named keys, not a dict: that would take in last-applied, which holds the whole spec."""

    skip_reconcile: Scalar = field(default=None, name="argocd.argoproj.io/skip-reconcile")
    deletion_approved: Scalar = field(default=None, name="argocd.argoproj.io/deletion-approved")
    requested_at: Scalar = field(default=None, name="reconcile.fluxcd.io/requestedAt")
    ignore: Scalar = field(default=None, name=IGNORE)
    drift_age: Scalar = field(default=None, name=DRIFT_AGE)
    silence_until: Scalar = field(default=None, name=SILENCE_UNTIL)
    slack_channel: Scalar = field(default=None, name=SLACK_CHANNEL)


NO_ANNOTATIONS = Annotations()


class Identity(Allowed, frozen=True):
    name: Word
    namespace: Word = None
    uid: Word = None


class Metadata(Identity, frozen=True):
    generation: Scalar = None
    creation_timestamp: Scalar = None
    deletion_timestamp: Scalar = None
    labels: dict[str, Scalar] = {}
    annotations: Annotations = NO_ANNOTATIONS
    resource_version: Scalar = None


class Object(Allowed, frozen=True):
    metadata: Metadata


class TooDeep(Object, frozen=True):
    """Stands in for an object that is nested more deeply than a parser can follow."""


def decode(json: Sealed | bytes, wanted: type[T]) -> T:
    """As in Kubernetes, a field that is null is absent."""
    try:
        return msgspec.json.decode(json, type=wanted)
    except msgspec.ValidationError:
        # A field that has lost its name is skipped, like any that no struct declares.
        return msgspec.json.decode(_NULL_FIELD.sub(b'"":null', bytes(json)), type=wanted)


def unseal(sealed: Sealed | bytes, wanted: type[T], default: T, *, at: str = "") -> T:
    """The value at a dotted path, beside which all stays sealed.

    Whatever is absent or mistyped is the default: an extra must not cost the verdict.
    """
    try:
        for name in filter(None, at.split(".")):
            sealed = msgspec.json.decode(sealed, type=dict[str, Sealed])[name]
        return default if sealed is NOTHING else decode(sealed, wanted)
    except (KeyError, ValueError, RecursionError):
        return default


def unseal_text(sealed: Sealed | bytes, *, at: str = "") -> str:
    return as_text(unseal(sealed, Word, None, at=at))  # type: ignore[arg-type]


def is_true(value: Scalar) -> bool:
    """As Go's strconv.ParseBool has it."""
    return value is True or value in ("1", "t", "T", "true", "True", "TRUE")


def as_text(value: Scalar) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
