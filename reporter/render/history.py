"""The history as JSON, as CSV and as a page."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from reporter.render.page_model import Cell, Cells, Line, Page, Table, line, state_cell
from reporter.render.summaries import counted
from reporter.render.views import View, plural
from reporter.rules.times import DAY, MINUTE, format_duration, format_time
from reporter.tracking.figures import LABEL, Entry, Figures, Period, figures, figures_by
from reporter.tracking.stored import StoredState

_EPISODE_FIELDS = (
    *("cluster", "kind", "namespace", "name", "state", "reason", "diagnosis", "destination"),
    *("cause", "first_seen", "stuck_at", "closed_at", "outcome"),
    *("stuck_seconds", "recovery_seconds"),
)
GAPS_NAMED = 3
_FACETS = ("outcome", "state", "kind", "namespace", "cluster")
# A spreadsheet would run the first as a formula, and turn the second into a number or a date.
_NOT_TEXT = re.compile(r"\s*[-=+@\t\r]|[0-9][-0-9.,:/eE+]*$")


class Coverage(NamedTuple):
    """How much of the period one cluster's state can speak for."""

    name: str
    complete_since: str | None = None
    gap: str | None = None
    """What is missing, in words."""
    gaps: Sequence[View] = ()

    @property
    def words(self) -> str:
        return f"{self.name}: {self.gap or f'complete since {self.complete_since}'}"


def coverage_of(stored: StoredState, period: Period, quiet_after: float) -> Coverage:
    since = format_time(stored.history.since) if stored.history.since else None
    gaps = [
        {"from": format_time(gap.start), "to": format_time(gap.end), "kind": gap.kind or None}
        for gap in sorted(stored.history.gaps_within(*period), key=lambda one: one.start - one.end)
    ]
    words = [] if since else ["no history is kept; see history_age"]
    if stored.history.since > period.start:
        words.append(f"complete only since {since}")
    for gap in gaps[:GAPS_NAMED]:
        what = f"{gap['kind']} not read" if gap["kind"] else "no scan"
        words.append(f"{what} from {gap['from']} to {gap['to']}, which is not counted")
    words += counted({"shorter gap(s)": len(gaps) - GAPS_NAMED})
    if period.end - stored.last_scan > quiet_after:
        last = format_time(stored.last_scan)
        words.append(f"not scanned since {last}" if stored.last_scan else "never scanned")
    words += [f"{one.kind} could not be listed" for one in stored.kinds if one.status != "ok"]
    return Coverage(stored.cluster, since, "; ".join(words) or None, gaps)


@dataclass
class HistoryReport:
    period: Period
    pattern: str
    by: str | None
    coverage: list[Coverage]
    entries: list[Entry]
    """Newest first."""

    @cached_property
    def total(self) -> Figures:
        return figures(self.entries)

    @cached_property
    def groups(self) -> dict[str | None, Figures]:
        return figures_by(self.entries, self.by) if self.by else {}

    @cached_property
    def labels(self) -> list[str]:
        return sorted({name for one in self.entries for name in one.record.labels})

    @property
    def is_complete(self) -> bool:
        return not any(one.gap for one in self.coverage)

    @property
    def verdict(self) -> str:
        total = self.total
        words = "no episode is on record" if self.pattern == "*" else "nothing matched"
        if total.episodes:
            words = f"{plural(total.episodes, 'episode')} of {plural(total.objects, 'object')}"
            words += f", {total.open} still open" if total.open else ""
        return words if self.is_complete else f"{words}; the record is incomplete"


def _episode_view(entry: Entry) -> View:
    record = entry.record
    values = (
        *(entry.cluster, *record.key, str(record.state), record.reason, record.diagnosis),
        *(record.destination, record.cause, format_time(record.opened), format_time(record.stuck)),
        *(format_time(record.closed) if record.closed else None, record.outcome or "open"),
        *(entry.stuck_seconds, entry.recovery_seconds),
    )
    return dict(zip(_EPISODE_FIELDS, values, strict=True))


def history_view(report: HistoryReport) -> View:
    view: View = {
        "time": format_time(report.period.end),
        "since": format_time(report.period.start),
        "pattern": report.pattern,
        "verdict": report.verdict,
        "complete": report.is_complete,
        "clusters": [one._asdict() for one in report.coverage],
        "total": report.total._asdict(),
    }
    if report.by:
        groups = [{"value": value} | one._asdict() for value, one in report.groups.items()]
        return view | {"by": report.by, "groups": groups}
    episodes = [_episode_view(one) | {"labels": one.record.labels} for one in report.entries]
    return view | {"episodes": episodes}


def history_csv(report: HistoryReport) -> str:
    rows: list[list[object]]
    if report.by:
        rows = [[report.by, *Figures._fields]]
        rows += [[value, *one] for value, one in report.groups.items()]
    else:
        rows = [[*_EPISODE_FIELDS, *(LABEL + name for name in report.labels)]]
        for one in report.entries:
            rows.append([*_episode_view(one).values(), *map(one.record.labels.get, report.labels)])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_kept_as_text, row) for row in rows)
    return text.getvalue()


def _kept_as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _NOT_TEXT.match(value) else value


def _span(seconds: int | None) -> Cell:
    if seconds is None:
        return Cell("")
    days, rest = divmod(seconds if seconds < MINUTE else seconds - seconds % MINUTE, DAY)
    text = (f"{days}d" if days else "") + (format_duration(rest) if rest or not days else "")
    return Cell(text, seconds)


def _group_line(title: str, value: str | None, one: Figures) -> Line:
    counts = {"Episodes": one.episodes, "Objects": one.objects, "Open": one.open}
    cells: Cells = {
        title: value or "(none)",
        **{name: Cell(str(count), count) for name, count in counts.items()},
        "Stuck in period": _span(one.stuck_seconds),
        "Median to recover": _span(one.median_recovery_seconds),
        "P90": _span(one.p90_recovery_seconds),
    }
    return line(cells)


def _episode_line(entry: Entry, labels: Sequence[str], *, names_cluster: bool) -> Line:
    record, view = entry.record, _episode_view(entry)
    outcome = view["outcome"]
    cells: Cells = {
        "Outcome": Cell(outcome, state="synced" if outcome == "synced" else None),
        "State": Cell(f"was {record.state}") if record.closed else state_cell(record.state),
        "Kind": record.key.kind,
        "Object": record.key.path,
        "Reason": ", ".join(filter(None, [record.reason, record.diagnosis])),
        "Stuck at": view["stuck_at"].replace("T", " "),
        "Stuck in period": _span(entry.stuck_seconds),
        **({"Cluster": entry.cluster} if names_cluster else {}),
        **{LABEL + name: record.labels.get(name) for name in labels},
    }
    return line(cells, **{name: view[name] for name in _FACETS})


def history_page(report: HistoryReport) -> Page:
    total, names = report.total, sorted({one.name for one in report.coverage})
    notes = [one.words for one in report.coverage]
    if total.episodes:
        notes.append(f"Time stuck within the period: {_span(total.stuck_seconds).text}")
    if total.median_recovery_seconds is not None:
        middle, p90 = _span(total.median_recovery_seconds), _span(total.p90_recovery_seconds)
        notes.append(f"Time to recover: median {middle.text}, 90th percentile {p90.text}")
    if by := report.by:
        title = by if by.startswith(LABEL) else by.capitalize()
        lines = [_group_line(title, value, one) for value, one in report.groups.items()]
    else:
        is_fleet = len(names) > 1
        lines = [_episode_line(e, report.labels, names_cluster=is_fleet) for e in report.entries]
    tables = [Table(f"By {by}" if by else "Episodes", list(lines[0].cells), lines)] if lines else []
    scope = "all objects" if report.pattern == "*" else f"objects matching {report.pattern}"
    return Page(
        title=f"GitOps history: {names[0] if len(names) == 1 else plural(len(names), 'cluster')}",
        verdict=report.verdict,
        subtitle=f"{scope} · {' to '.join(map(format_time, report.period))}",
        tables=tables,
        notes=notes,
    )
