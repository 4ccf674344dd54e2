"""When two spellings are the same value."""

import base64
import math
import re
from fractions import Fraction
from typing import Any

from reporter.rules.times import parse_duration

_NUMBER = r"(?:[0-9]{1,64}(?:\.[0-9]{0,64})?|\.[0-9]{1,64})"
_QUANTITY = re.compile(rf"([+-]?{_NUMBER})(?:([KMGTPE]i)|[eE]([+-]?[0-9]{{1,3}})|([numkMGTPE]?))")
_POWERS_OF_1000 = {"n": -3, "u": -2, "m": -1, "": 0, "k": 1, "M": 2, "G": 3, "T": 4, "P": 5, "E": 6}


def quantity(value: Any) -> Fraction | None:
    if not (match := _QUANTITY.fullmatch(str(value).strip())):
        return None
    number, binary, exponent, decimal = match.groups()
    if binary:
        return Fraction(number) * Fraction(1024) ** ("KMGTPE".index(binary[0]) + 1)
    power = int(exponent) if exponent else 3 * _POWERS_OF_1000[decimal]
    return Fraction(number) * Fraction(10) ** power


def duration(value: Any) -> float | None:
    # The parser clamps negative durations, which would make them all equal.
    return None if "-" in str(value) else parse_duration(str(value))


def decoded(value: Any) -> bytes | None:
    try:
        return base64.b64decode(re.sub(r"[\r\n]", "", value), validate=True)
    except (TypeError, ValueError):
        return None


def identical(left: Any, right: Any) -> bool:
    """JSON's equality: 1 is 1.0, but not true."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(identical(left[k], right[k]) for k in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(identical, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def equivalent(desired: Any, live: Any, scalar_type: str) -> bool:
    if identical(desired, live):
        return True
    if scalar_type == "quantity" and (amount := quantity(desired)) is not None:
        # The server rounds a resource up to a thousandth.
        return quantity(live) in (amount, Fraction(math.ceil(amount * 1000), 1000))
    parse = {"duration": duration, "bytes": decoded}.get(scalar_type)
    return parse is not None and parse(desired) is not None and parse(desired) == parse(live)


def is_zero(value: Any) -> bool:
    return isinstance(value, str | int | float) and not value


def is_respelled(left: Any, right: Any) -> bool:
    return any(equivalent(left, right, kind) for kind in ("quantity", "duration"))


def same_notation(left: Any, right: Any) -> bool:
    """Go keeps a quantity binary, decimal or exponential, so equal amounts can differ as text."""
    return _notation(left) == _notation(right)


def _notation(value: Any) -> str:
    match, amount = _QUANTITY.fullmatch(str(value)), quantity(value)
    # A YAML number arrives as digits, though Python may print it with an exponent.
    if not match or not amount or not isinstance(value, str):
        return "decimal"
    if match[2] and amount % 1024 == 0:
        return "binary"
    return "exponential" if match[3] else "decimal"
