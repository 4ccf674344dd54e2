"""The Slack channels that an object asks for, by our annotation or by Argo CD's subscriptions."""

import re
from typing import Any

from msgspec import defstruct

from reporter.rules.reading.allowed import (
    NOTHING,
    SLACK_CHANNEL,
    Object,
    Sealed,
    unseal,
    unseal_text,
)

_CHANNEL = re.compile(r"#?(\w[\w.-]{0,79})")
# Argo CD's notifications engine reads `subscribe.TRIGGER.SERVICE` and `subscribe.SERVICE`.
_SUBSCRIPTION = re.compile(r"notifications\.argoproj\.io/subscribe\.(?:([^.]*)\.)?slack")
_GOOD_NEWS = ("on-deployed", "on-sync-succeeded", "on-sync-running", "on-created", "on-deleted")


def _names(text: str) -> list[str | None]:
    """Each recipient between semicolons, or None in place of one that is no channel's name."""
    parts = filter(None, map(str.strip, text.split(";")))
    return [found[1] if (found := _CHANNEL.fullmatch(part)) else None for part in parts]


def parse_channels(text: str) -> tuple[str, ...] | None:
    """For our own annotation, of which a value that is partly wrong is a bad value."""
    names = _names(text)
    return tuple(dict.fromkeys(filter(None, names))) if names and all(names) else None


def picked_in(annotations: Sealed) -> tuple[str, ...]:
    return parse_channels(unseal_text(annotations, at=SLACK_CHANNEL)) or ()


def subscribed_in(annotations: Sealed) -> tuple[str, ...]:
    """The value of any other annotation stays sealed."""
    names: list[str | None] = []
    for key, value in sorted(unseal(annotations, dict[str, Sealed], {}).items()):
        if (found := _SUBSCRIPTION.fullmatch(key)) and found[1] not in _GOOD_NEWS:
            names += _names(unseal_text(value))
    return tuple(dict.fromkeys(filter(None, names)))


def with_sealed_annotations(fields: type[Object]) -> type[Object]:
    """A subscription's key holds its trigger, so no list of named keys can take it in."""
    metadata: Any = fields.__annotations__.get("metadata", Object.__annotations__["metadata"])
    sealed = defstruct(
        "Metadata", [("annotations", Sealed, NOTHING)], bases=(metadata,), frozen=True
    )
    extended: Any = defstruct(fields.__name__, [("metadata", sealed)], bases=(fields,), frozen=True)
    return extended  # type: ignore[no-any-return]
