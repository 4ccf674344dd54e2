"""What `silence` and `ack` share: a pattern, a length of time, and who asks and why."""

import getpass
import math
from collections.abc import Sequence

import click

from reporter.cli import options
from reporter.config.values import positive_duration, silence_pattern
from reporter.errors import UsageError
from reporter.render.views import plural
from reporter.rules.findings import INCIDENT, Key
from reporter.rules.reading.redact import safe_name
from reporter.tracking.silences import pattern_covers
from reporter.tracking.stored import StoredState


def _local_user() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "unknown"


def _printable(context: click.Context, option: click.Parameter, value: str) -> str:
    return safe_name(value)


who_and_why = options.combine(
    click.option("--for", "length", metavar="DURATION", help="For how long."),
    click.option("--comment", default="", callback=_printable, help="Why, for the digest."),
    click.option(
        "--by",
        metavar="NAME",
        default=_local_user,
        callback=_printable,
        help="Who; by default you.",
    ),
)


def checked_pattern(pattern: str) -> str:
    try:
        return silence_pattern(pattern)
    except ValueError as error:
        raise UsageError(f"PATTERN: {error}") from None


def seconds(length: str | None) -> int:
    try:
        return math.ceil(positive_duration(length or ""))
    except ValueError as error:
        raise UsageError(f"--for: {error if length else 'say how long, as in --for 2h'}") from None


def covered(pattern: str, stored: StoredState) -> list[Key]:
    """The open episodes and incidents that a pattern names."""
    places = {
        key: one.description.extras.destination for key, one in stored.open_episodes().items()
    }
    places |= {one.key: None for one in stored.memory.incidents}
    return [key for key, place in places.items() if pattern_covers(pattern, key, place)]


def counted(keys: Sequence[Key]) -> str:
    return plural(len(keys), "incident" if keys[0].kind == INCIDENT else "open episode")
