"""What each diagnosis and reason means, and what to do next. The table is advice.json."""

from functools import cache
from pathlib import Path

import msgspec

GENERAL_STEP = "Run kubectl describe on the object and read its conditions and events."


class Advice(msgspec.Struct, frozen=True, array_like=True):
    meaning: str
    next_step: str


@cache
def sections() -> dict[str, dict[str, Advice]]:
    """The table, under the headings that docs/reasons.md gives it."""
    table = Path(__file__).with_name("advice.json").read_bytes()
    return msgspec.json.decode(table, type=dict[str, dict[str, Advice]])


@cache
def advice() -> dict[str, Advice]:
    return {word: one for section in sections().values() for word, one in section.items()}


def next_step(diagnosis: str | None, reason: str | None) -> str:
    """The diagnosis says more than the reason, so its step comes first."""
    found = advice().get(diagnosis or "") or advice().get(reason or "")
    return found.next_step if found else GENERAL_STEP
