"""The privacy boundary: the parser skips a field that no struct declares, and never decodes it."""

from msgspec import Raw, Struct, field

IGNORE = "drift-reporter/ignore"
DRIFT_AGE = "drift-reporter/drift-age"
SILENCE_UNTIL = "drift-reporter/silence-until"

Scalar = str | bool | int | float | None
# Unquoted in YAML, a name or a revision of only digits arrives as a number.
Word = str | int | None


class Allowed(Struct, frozen=True, rename="camel", gc=False):
    """The fields that may be read from one part of an object."""


class Annotations(Allowed, frozen=True):
    """Named keys, not a dict: that would take in last-applied, which holds the whole spec."""

    skip_reconcile: Scalar = field(default=None, name="argocd.argoproj.io/skip-reconcile")
    ignore: Scalar = field(default=None, name=IGNORE)
    drift_age: Scalar = field(default=None, name=DRIFT_AGE)
    silence_until: Scalar = field(default=None, name=SILENCE_UNTIL)


class Identity(Allowed, frozen=True):
    name: Word
    namespace: Word = None
    uid: Word = None


class Metadata(Identity, frozen=True):
    generation: Scalar = None
    deletion_timestamp: Scalar = None
    labels: dict[str, Scalar] | None = None
    annotations: Annotations | None = None
    resource_version: Scalar = None


class Object(Allowed, frozen=True):
    metadata: Metadata


class TooDeep(Object, frozen=True):
    """Stands in for an object that is nested more deeply than a parser can follow."""


class Unreadable(Allowed, frozen=True):
    """What is left of a malformed object, so that it counts as unknown and not as gone."""

    metadata: dict[str, Raw]


def is_true(value: Scalar) -> bool:
    """As Go's strconv.ParseBool has it."""
    return value is True or value in ("1", "t", "T", "true", "True", "TRUE")


def as_text(value: Scalar) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
