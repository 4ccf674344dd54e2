"""When two spellings are the same value."""

import base64
import math
import re
from fractions import Fraction
from typing import Any

from kubernetes.utils.quantity import parse_quantity

from reporter.rules.times import parse_duration

# The library would also take NaN, and an exponent too large to work out.
_NUMBER = r"[+-]?(?:[0-9]{1,64}(?:\.[0-9]{0,64})?|\.[0-9]{1,64})"
_QUANTITY = re.compile(rf"{_NUMBER}(?:([KMGTPE]i)|([eE][+-]?[0-9]{{1,3}})|[numkMGTPE]?)")


def quantity(value: Any) -> Fraction | None:
    text = str(value).strip()
    return Fraction(parse_quantity(text)) if _QUANTITY.fullmatch(text) else None


def duration(value: Any) -> float | None:
    # The parser clamps negative durations, which would make them all equal.
    return None if "-" in str(value) else parse_duration(str(value))


def decoded(value: Any) -> bytes | None:
    try:
        return base64.b64decode(re.sub(r"[\r\n]", "", value), validate=True)
    except (TypeError, ValueError):
        return None


def decoded_text(value: Any) -> str:
    return (decoded(value) or b"").decode(errors="replace").strip()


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
    if match[1] and amount % 1024 == 0:
        return "binary"
    return "exponential" if match[2] else "decimal"
