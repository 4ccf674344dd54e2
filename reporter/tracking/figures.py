"""What the episodes of a period add up to."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import median
from typing import Any, NamedTuple

from msgspec.structs import replace

from reporter.rules.findings import Destination
from reporter.rules.ordering import natural
from reporter.tracking.history import Record
from reporter.tracking.silences import pattern_covers
from reporter.tracking.tracked import Tracked

RANKED = 5
LABEL = "label:"
GROUPS: dict[str, Callable[[Record], str | None]] = {
    "object": lambda record: f"{record.key.kind}/{record.key.path}",
    "namespace": lambda record: record.key.namespace,
    "reason": lambda record: record.reason,
    "diagnosis": lambda record: record.diagnosis,
    "destination": lambda record: record.destination,
    "project": lambda record: record.project,
}

Figures = dict[str, Any]
"""The keys are the names that JSON and CSV use."""


class Period(NamedTuple):
    start: int
    end: int


class Entry(NamedTuple):
    cluster: str
    record: Record
    stuck_seconds: int
    """This counts only the time that lies within the period."""
    recovery_seconds: int | None
    """None if it is open, was deleted, or ended at some unknown time in a gap."""


def entries_of(stored: Tracked, period: Period, pattern: str) -> list[Entry]:
    """The episodes that were stuck at some time in the period, as they stood at its end."""
    history, entries = stored.history, []
    still_open = history.records_of(one for one in stored.episodes if not one.closed)
    for record in (*history.ended_after(period.start), *still_open):
        place = Destination(record.destination or "", record.destination_namespace)
        if record.stuck > period.end or not pattern_covers(pattern, record.key, place):
            continue
        kind, end = record.key.kind, min(record.closed or stored.last_scan, period.end)
        record = replace(record, closed=0, outcome=None) if record.closed > period.end else record
        is_timed = record.outcome == "synced" and not history.follows_a_gap(kind, end)
        stuck = history.watched(kind, max(record.stuck, period.start), end)
        recovery = history.watched(kind, record.opened, end) if is_timed else None
        entries.append(Entry(stored.cluster, record, stuck, recovery))
    return entries


def figures(entries: Sequence[Entry]) -> Figures:
    times = sorted(one.recovery_seconds for one in entries if one.recovery_seconds is not None)
    outcomes = Counter(one.record.outcome for one in entries)
    return {
        "episodes": len(entries),
        "objects": len({(one.cluster, one.record.key) for one in entries}),
        "open": outcomes[None],
        "recovered": outcomes["synced"],
        "gone": outcomes["gone"],
        "stuck_seconds": sum(one.stuck_seconds for one in entries),
        "median_recovery_seconds": round(median(times)) if times else None,
        # We take the nearest rank, so that the figure is a time that some episode really took.
        "p90_recovery_seconds": times[(9 * len(times) - 1) // 10] if times else None,
    }


def figures_by(entries: Iterable[Entry], by: str) -> dict[str | None, Figures]:
    """The group that was stuck longest comes first. `by` is one of GROUPS, or `label:NAME`."""
    value_of = GROUPS.get(by) or (lambda record: record.labels.get(by.removeprefix(LABEL)))
    groups = defaultdict(list)
    for entry in entries:
        groups[value_of(entry.record) or None].append(entry)
    found = [(value, figures(members)) for value, members in groups.items()]
    return dict(sorted(found, key=lambda one: (-one[1]["stuck_seconds"], natural(one[0] or ""))))


def groupings(entries: Iterable[Entry]) -> list[str]:
    """The object, and all that may name a team: the project and each recorded label."""
    labels = {name for one in entries for name in one.record.labels}
    return ["object", "project", *(LABEL + name for name in sorted(labels, key=natural))]


def most_episodes(groups: dict[str | None, Figures]) -> dict[str | None, Figures]:
    return _highest(groups, "episodes")


def slowest_to_recover(groups: dict[str | None, Figures]) -> dict[str | None, Figures]:
    return _highest(groups, "median_recovery_seconds")


def _highest(groups: dict[str | None, Figures], figure: str) -> dict[str | None, Figures]:
    """Groups that tie keep their order. One with no name, or without the figure, is left out."""
    known = [(value, one) for value, one in groups.items() if value and one[figure] is not None]
    return dict(sorted(known, key=lambda group: -group[1][figure])[:RANKED])
