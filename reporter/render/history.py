"""The history as JSON, as CSV and as a page."""

import csv
import io
import re
from collections.abc import Sequence

from msgspec.structs import asdict

from reporter.notify.stored import StoredState
from reporter.render.page_model import Cell, Cells, Line, Page, Table, line, state_cell
from reporter.render.views import View, time_or_none
from reporter.render.words import counted, joined, plural
from reporter.rules.findings import Key
from reporter.rules.times import DAY, MINUTE, format_duration, format_time
from reporter.tracking.figures import LABEL, Entry, Period, figures, figures_by

_EPISODE_FIELDS = (
    *("cluster", "kind", "namespace", "name", "state", "reason", "diagnosis", "destination"),
    *("cause", "first_seen", "stuck_at", "closed_at", "outcome"),
    *("stuck_seconds", "recovery_seconds"),
)
GAPS_NAMED = 3
_FACETS = ("outcome", "state", "kind", "namespace", "cluster")
# A spreadsheet would run the first as a formula, and turn the second into a number or a date.
_NOT_TEXT = re.compile(r"\s*[-=+@\t\r]|[0-9][-0-9.,:/eE+]*$")


def coverage_of(stored: StoredState, period: Period, quiet_after: float) -> View:
    """How much of the period one cluster's state can speak for. `gap` says what is missing."""
    since = time_or_none(stored.history.since)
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
    return coverage(stored.cluster, "; ".join(words)) | {"complete_since": since, "gaps": gaps}


def coverage(cluster: str, gap: str) -> View:
    return {"name": cluster, "complete_since": None, "gap": gap or None, "gaps": []}


def coverage_words(cluster: View) -> str:
    return f"{cluster['name']}: {cluster['gap'] or 'complete since ' + cluster['complete_since']}"


def _episode_view(entry: Entry) -> View:
    record = entry.record
    facts = entry._asdict() | record.key._asdict() | asdict(record)
    facts |= {
        "first_seen": format_time(record.opened),
        "stuck_at": format_time(record.stuck),
        "closed_at": time_or_none(record.closed),
        "outcome": record.outcome or "open",
    }
    return {name: facts[name] for name in (*_EPISODE_FIELDS, "labels")}


def history_view(
    entries: list[Entry], clusters: list[View], period: Period, pattern: str, by: str | None
) -> View:
    """As JSON has it. CSV and the page are made from this."""
    total, is_complete = figures(entries), not any(one["gap"] for one in clusters)
    verdict = "no episode is on record" if pattern == "*" else "nothing matched"
    if entries:
        verdict = f"{plural(len(entries), 'episode')} of {plural(total['objects'], 'object')}"
        verdict += f", {total['open']} still open" if total["open"] else ""
    view = {
        "time": format_time(period.end),
        "since": format_time(period.start),
        "pattern": pattern,
        "verdict": verdict if is_complete else f"{verdict}; the record is incomplete",
        "complete": is_complete,
        "clusters": sorted(clusters, key=lambda one: one["name"]),
        "total": total,
    }
    if by:
        groups = [{"value": value} | one for value, one in figures_by(entries, by).items()]
        return view | {"by": by, "groups": groups}
    entries = sorted(entries, key=lambda one: (-one.record.stuck, one.cluster, one.record.key))
    return view | {"episodes": list(map(_episode_view, entries))}


def _label_names(view: View) -> list[str]:
    return sorted({name for one in view["episodes"] for name in one["labels"]})


def history_csv(view: View) -> str:
    if "by" in view:
        rows = [[view["by"], *view["total"]], *(one.values() for one in view["groups"])]
    else:
        labels = _label_names(view)
        rows = [[*_EPISODE_FIELDS, *(LABEL + name for name in labels)]]
        for one in view["episodes"]:
            rows.append([*map(one.get, _EPISODE_FIELDS), *map(one["labels"].get, labels)])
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


def _group_line(group: View, by: str) -> Line:
    counts = ("episodes", "objects", "open")
    cells: Cells = {
        by if by.startswith(LABEL) else by.capitalize(): group["value"] or "(none)",
        **{name.capitalize(): Cell(str(group[name]), group[name]) for name in counts},
        "Stuck in period": _span(group["stuck_seconds"]),
        "Median to recover": _span(group["median_recovery_seconds"]),
        "P90": _span(group["p90_recovery_seconds"]),
    }
    return line(cells)


def _episode_line(view: View, labels: Sequence[str], *, names_cluster: bool) -> Line:
    outcome, state = view["outcome"], view["state"]
    cells: Cells = {
        "Outcome": Cell(outcome, state="synced" if outcome == "synced" else None),
        "State": f"was {state}" if view["closed_at"] else state_cell(state),
        "Kind": view["kind"],
        "Object": Key(view["kind"], view["namespace"], view["name"]).path,
        "Reason": joined(", ", view["reason"], view["diagnosis"]),
        "Stuck at": view["stuck_at"].replace("T", " "),
        "Stuck in period": _span(view["stuck_seconds"]),
        **({"Cluster": view["cluster"]} if names_cluster else {}),
        **{LABEL + name: view["labels"].get(name) for name in labels},
    }
    return line(cells, **{name: view[name] for name in _FACETS})


def history_page(view: View) -> Page:
    total, names = view["total"], sorted({one["name"] for one in view["clusters"]})
    notes = list(map(coverage_words, view["clusters"]))
    if total["episodes"]:
        notes.append(f"Time stuck within the period: {_span(total['stuck_seconds']).text}")
    if total["median_recovery_seconds"] is not None:
        middle, p90 = _span(total["median_recovery_seconds"]), _span(total["p90_recovery_seconds"])
        notes.append(f"Time to recover: median {middle.text}, 90th percentile {p90.text}")
    if by := view.get("by"):
        lines = [_group_line(one, by) for one in view["groups"]]
    else:
        labels, is_fleet = _label_names(view), len(names) > 1
        lines = [_episode_line(one, labels, names_cluster=is_fleet) for one in view["episodes"]]
    tables = [Table(f"By {by}" if by else "Episodes", list(lines[0].cells), lines)] if lines else []
    scope = "all objects" if view["pattern"] == "*" else f"objects matching {view['pattern']}"
    return Page(
        title=f"GitOps history: {names[0] if len(names) == 1 else plural(len(names), 'cluster')}",
        verdict=view["verdict"],
        subtitle=f"{scope} · {view['since']} to {view['time']}",
        tables=tables,
        notes=notes,
    )
