"""The history as JSON and as CSV."""

import csv
import io
import re

from msgspec.structs import asdict

from reporter.notify.stored import StoredState
from reporter.render.views import View, time_or_none
from reporter.render.words import counted, plural
from reporter.rules.ordering import natural
from reporter.rules.times import format_time
from reporter.tracking.figures import (
    LABEL,
    Entry,
    Figures,
    Period,
    figures,
    figures_by,
    groupings,
    most_episodes,
    slowest_to_recover,
)

_EPISODE_FIELDS = (
    *("cluster", "kind", "namespace", "name", "state", "reason", "diagnosis", "destination"),
    *("cause", "first_seen", "stuck_at", "closed_at", "outcome"),
    *("stuck_seconds", "recovery_seconds"),
)
GAPS_NAMED = 3
# A spreadsheet runs text such as `=1+1` as a formula, and turns `1.10` into a number or a date.
_NOT_TEXT = re.compile(r"\s*[-=+@\t\r]|[0-9][-0-9.,:/eE+]*$")


def coverage_of(stored: StoredState, period: Period, quiet_after: float) -> View:
    """How much of the period one cluster's record covers. `gap` says in words what is missing."""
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
    return {name: facts[name] for name in (*_EPISODE_FIELDS, "project", "labels")}


def _newest_first(entry: Entry) -> tuple[int, str, str]:
    return -entry.record.stuck, natural(entry.cluster), natural(entry.record.key)


def _group_views(groups: dict[str | None, Figures]) -> list[View]:
    return [{"value": value} | one for value, one in groups.items()]


def _ranking_views(entries: list[Entry]) -> list[View]:
    """A grouping that puts every episode in one group has nothing to compare, and is left out."""
    found = {by: figures_by(entries, by) for by in groupings(entries)}
    return [
        {
            "by": by,
            "most_episodes": _group_views(most_episodes(groups)),
            "slowest_to_recover": _group_views(slowest_to_recover(groups)),
        }
        for by, groups in found.items()
        if len(groups) > 1
    ]


def history_view(
    entries: list[Entry], clusters: list[View], period: Period, pattern: str, by: str | None
) -> View:
    """The history as JSON gives it. The CSV and the page are made from this too."""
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
        "clusters": sorted(clusters, key=lambda one: natural(one["name"])),
        "total": total,
    }
    if by:
        return view | {"by": by, "groups": _group_views(figures_by(entries, by))}
    return view | {
        "rankings": _ranking_views(entries),
        "episodes": list(map(_episode_view, sorted(entries, key=_newest_first))),
    }


def label_names(view: View) -> list[str]:
    return sorted({name for one in view["episodes"] for name in one["labels"]}, key=natural)


def history_csv(view: View) -> str:
    if "by" in view:
        rows = [[view["by"], *view["total"]], *(one.values() for one in view["groups"])]
    else:
        labels = label_names(view)
        rows = [[*_EPISODE_FIELDS, *(LABEL + name for name in labels), "project"]]
        for one in view["episodes"]:
            rows.append(
                [*map(one.get, _EPISODE_FIELDS), *map(one["labels"].get, labels), one["project"]]
            )
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_kept_as_text, row) for row in rows)
    return text.getvalue()


def _kept_as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _NOT_TEXT.match(value) else value
