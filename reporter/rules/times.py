"""Durations and timestamps. A time is whole Unix seconds; a duration is seconds."""

import re
from datetime import UTC, datetime
from functools import lru_cache

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
MAX_DURATION = 100 * 365 * DAY
LAST_TIME = 221_845_392_000  # The year 9000: any duration can still be added to it.

_UNITS = {"d": DAY, "h": HOUR, "m": MINUTE, "s": 1}
_PARSED_UNITS = _UNITS | {"ms": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ns": 1e-9}
_TERM = re.compile(r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(ms|us|µs|μs|ns|[dhms])")
_DURATION = re.compile(rf"[-+]?(?:0|(?:{_TERM.pattern} ?)+)")


@lru_cache(maxsize=256)
def parse_duration(text: str) -> float | None:
    """Go's syntax plus `d`, in either case. A negative duration is zero."""
    text = text.strip().lower()
    if len(text) > 64 or not _DURATION.fullmatch(text):
        return None
    seconds = sum(float(number) * _PARSED_UNITS[unit] for number, unit in _TERM.findall(text))
    if text.startswith("-"):
        return 0.0
    return round(seconds, 9) if seconds <= MAX_DURATION else None


def format_duration(seconds: float) -> str:
    """Exactly, as in `1h30m`."""
    terms = []
    for unit in "hm":
        count, seconds = divmod(seconds, _UNITS[unit])
        if count:
            terms.append(f"{count:.0f}{unit}")
    return "".join(terms) + (f"{seconds:g}s" if seconds or not terms else "")


def format_age(seconds: float) -> str:
    """In one unit, rounded down."""
    for unit, size in _UNITS.items():
        if seconds >= size:
            return f"{seconds // size:.0f}{unit}"
    return "0s"


def parse_time(value: object) -> int | None:
    """None unless it is a usable timestamp. Go's zero time is not one."""
    if not isinstance(value, str):
        return None
    try:
        moment = datetime.fromisoformat(value.strip().upper())
    except ValueError:
        return None
    if moment.tzinfo is None:
        if value[10:11] != " ":
            return None
        # YAML libraries write a UTC time with a space and no zone.
        moment = moment.replace(tzinfo=UTC)
    seconds = int(moment.timestamp())
    return min(seconds, LAST_TIME) if seconds > 0 else None


def format_time(time: int) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def is_past(age: float, threshold: float) -> bool:
    return threshold == 0 or age > threshold
