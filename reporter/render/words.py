"""Counts and names in a few words."""

from collections.abc import Mapping, Sequence

from reporter.rules.findings import Counts, State

NAMES_SHOWN = 3
MEMBERS_NAMED = 20


def counts_text(counts: Counts, changes: Counts | None = None) -> str:
    """As in `31 synced (+2), 1 blocked`."""
    changes = changes or {}
    parts = [
        f"{counts.get(state, 0)} {state}"
        + (f" ({changes[state]:+d})" if changes.get(state) else "")
        for state in State
        if counts.get(state) or changes.get(state)
    ]
    return ", ".join(parts) or "none"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def counted(counts: Mapping[str, int]) -> list[str]:
    return [f"{count} {words}" for words, count in counts.items() if count > 0]


def few(names: Sequence[str], total: int = 0) -> str:
    shown = names[:NAMES_SHOWN]
    return ", ".join(shown) + ", …" * (max(total, len(names)) > len(shown))


def joined(separator: str, *parts: str | None) -> str:
    """Those that are not empty."""
    return separator.join(filter(None, parts))
