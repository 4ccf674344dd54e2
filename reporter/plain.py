"""Decides whether an error may repeat what the user gave.

A secret is easily put where a name or a path belongs, so a value is repeated only if it has the
shape expected there and is made of words, as against random characters.
"""

import os
import re
from pathlib import PurePath

WITHHELD = "(value withheld)"
MAX_CHARS = 200

_NAME = re.compile(r"[-\w.]+")
_PATH = re.compile(r"[-\w./~ ]+")
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*")
_PART = re.compile(r"[A-Za-z0-9]+")
_WORD = re.compile(
    r".{1,8}|([a-z]{2,16}|[A-Z]{1,4}[a-z]{2,16})([A-Z][a-z]{2,16}){0,4}\d{0,3}|[A-Z]{1,12}"
)
_TOKEN_PREFIX = re.compile(r"xox[a-z]-|whsec_")


def _is_words(text: str, shape: re.Pattern[str]) -> bool:
    return (
        len(text) <= MAX_CHARS
        and shape.fullmatch(text) is not None
        and all(map(_WORD.fullmatch, _PART.findall(text)))
        and not _TOKEN_PREFIX.search(text)
    )


def is_plain_name(text: str) -> bool:
    return _is_words(text, _NAME)


def is_plain_variable(text: str) -> bool:
    return _is_words(text, _VARIABLE)


def is_plain_path(path: str | PurePath) -> bool:
    """As far as it exists it is surely a path, whatever it looks like."""
    whole = PurePath(path)
    found = next((one for one in (whole, *whole.parents) if os.path.lexists(one)), None)
    rest = whole.relative_to(found) if found else whole
    return "://" not in str(path) and _is_words(rest.as_posix(), _PATH)


def shown_name(text: str) -> str:
    return f"'{text}'" if is_plain_name(text) else WITHHELD


def shown_path(path: str | PurePath) -> str:
    return str(path) if is_plain_path(path) else WITHHELD
