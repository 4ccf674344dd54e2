"""The history as JSON, as CSV and as a page."""

import csv
import io
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from reporter.render.page_model import (
    FILTERS,
    Cell,
    Line,
    Page,
    Table,
    cells,
    count_cell,
    state_cell,
)
from reporter.render.views import View, plural
from reporter.rules.times import DAY, MINUTE, format_duration, format_time
from reporter.tracking.figures import LABEL, Entry, Figures, Period, figures, figures_by

_EPISODE_FIELDS = (
    *("cluster", "kind", "namespace", "name", "state", "reason", "diagnosis", "destination"),
    *("cause", "first_seen", "stuck_at", "closed_at", "outcome"),
    *("stuck_seconds", "recovery_seconds"),
)
# A spreadsheet would run the first as a formula, and turn the second into a number or a date.
_NOT_TEXT = re.compile(r"\s*[-=+@\t\r]|[0-9][-0-9.,:/eE+]*$")


class Coverage(NamedTuple):
    """How much of the period one cluster's state can speak for."""

    cluster: str
    complete_since: int = 0
    gap: str | None = None
    """What is missing, if anything."""

    @property
    def words(self) -> str:
        return f"{self.cluster}: {self.gap or f'complete since {format_time(self.complete_since)}'}"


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
        "clusters": [
            {"name": name, "complete_since": format_time(since) if since else None, "gap": gap}
            for name, since, gap in report.coverage
        ],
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
        labels = sorted({name for one in report.entries for name in one.record.labels})
        rows = [[*_EPISODE_FIELDS, *(LABEL + name for name in labels)]]
        rows += [
            [*_episode_view(one).values(), *map(one.record.labels.get, labels)]
            for one in report.entries
        ]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_kept_as_text, row) for row in rows)
    return text.getvalue()


def _kept_as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _NOT_TEXT.match(value) else value


def _span(seconds: int | None) -> Cell:
    if seconds is None:
        return Cell("", -1)
    days, rest = divmod(seconds if seconds < MINUTE else seconds - seconds % MINUTE, DAY)
    text = (f"{days}d" if days else "") + (format_duration(rest) if rest or not days else "")
    return Cell(text, seconds)


def _groups_table(report: HistoryReport, by: str) -> Table:
    title = by if by.startswith(LABEL) else by.capitalize()
    columns = [
        title,
        "Episodes",
        "Objects",
        "Open",
        "Time stuck",
        "Median to recover",
        "P90",
    ]
    lines = [
        Line(
            cells(
                value or "(none)",
                *map(count_cell, (one.episodes, one.objects, one.open)),
                *map(
                    _span,
                    (one.stuck_seconds, one.median_recovery_seconds, one.p90_recovery_seconds),
                ),
            )
        )
        for value, one in report.groups.items()
    ]
    return Table(f"By {by}", columns, lines)


def _episodes_table(report: HistoryReport) -> Table:
    columns = ["State", "Kind", "Object", "Reason", "Stuck at", "Time stuck", "Outcome", "Cluster"]
    columns = columns if len(report.coverage) > 1 else columns[:-1]
    lines = []
    for entry in report.entries:
        record, view = entry.record, _episode_view(entry)
        row = cells(
            state_cell(record.state),
            record.key.kind,
            record.key.path,
            ", ".join(filter(None, [record.reason, record.diagnosis])),
            view["stuck_at"],
            _span(entry.stuck_seconds),
            view["outcome"],
            entry.cluster,
        )
        lines.append(Line(row[: len(columns)], [{name: view[name] for name in FILTERS}]))
    return Table("Episodes", columns, lines)


def history_page(report: HistoryReport) -> Page:
    total, names = report.total, [one.cluster for one in report.coverage]
    notes = [one.words for one in report.coverage]
    if total.episodes:
        notes.append(f"Time stuck: {_span(total.stuck_seconds).text}")
    if total.recovered:
        middle, p90 = _span(total.median_recovery_seconds), _span(total.p90_recovery_seconds)
        notes.append(f"Time to recover: median {middle.text}, 90th percentile {p90.text}")
    scope = "all objects" if report.pattern == "*" else f"objects matching {report.pattern}"
    return Page(
        title=f"GitOps history: {names[0] if len(names) == 1 else plural(len(names), 'cluster')}",
        verdict=report.verdict,
        subtitle=f"{scope} · {' to '.join(map(format_time, report.period))}",
        tables=[_groups_table(report, report.by) if report.by else _episodes_table(report)],
        notes=notes,
    )
