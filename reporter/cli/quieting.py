"""What `silence` and `ack` share: a pattern, a length of time, and who asks and why."""

import getpass
import math

import click

from reporter.cli import options
from reporter.config.values import positive_duration
from reporter.errors import UsageError
from reporter.rules.reading.redact import safe_name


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
    parts = pattern.split("/")
    # An object outside any namespace is KIND//NAME.
    if len(parts) > 3 or not (parts[0] and parts[-1]):
        raise UsageError("PATTERN: write NAME, NAMESPACE/NAME or KIND/NAMESPACE/NAME; * is any")
    return safe_name(pattern)


def seconds(length: str | None) -> int:
    try:
        return math.ceil(positive_duration(length or ""))
    except ValueError as error:
        raise UsageError(f"--for: {error if length else 'say how long, as in --for 2h'}") from None
