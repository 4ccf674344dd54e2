"""The scan as text and as JSON."""

from collections.abc import Container, Iterator
from itertools import groupby

from msgspec.structs import replace

from reporter.notify.digest import summarize
from reporter.notify.rows import Row
from reporter.render.guides import Guides
from reporter.render.messages import camel_case
from reporter.render.summaries import headline, is_narrowed, kind_view, plain_counts, scope_view
from reporter.render.views import View, described, object_view
from reporter.render.words import counted
from reporter.rules.findings import STUCK, WORST_FIRST, State
from reporter.rules.ordering import natural
from reporter.rules.scans import KindResult
from reporter.rules.times import format_duration, format_time
from reporter.tracking.tracked import TrackedScan

SCHEMA = 1
_OF_EPISODES = ("first_seen", "age", "over", "closed_at", "outcome", "waiting", "waiting_names")


def unsynced(scan: TrackedScan, kind: str, show_labels: Container[str] = ()) -> list[Row]:
    result, rows = scan.kinds[kind], []
    for one in sorted(result.findings, key=lambda one: natural(one.key)):
        if result.kind.command and one.verdict.state is not State.SYNCED:
            said = replace(one.describe(show_labels), detail=one.verdict.detail)
            group = scan.groups.get(one.key)
            rows.append(Row(key=one.key, description=said, opened=scan.time, waits_on=group))
    return sorted(rows, key=worst_state_first)


def worst_state_first(row: Row) -> tuple[bool, bool, int]:
    return row.state not in STUCK, row.is_pause, WORST_FIRST.index(row.state)


def is_empty(scan: TrackedScan) -> bool:
    return not any(count for one in summarize(scan) for count in one.counts.values())


def scan_verdict(scan: TrackedScan) -> str:
    """It is an all-clear only if there were objects, and each could be judged."""
    kinds = summarize(scan)
    stuck = sum(one.counts[state] for one in kinds for state in STUCK)
    undecided = sum(result.remarks()["undecided"] for result in scan.kinds.values())
    if not scan.kinds:
        return "no Argo CD or Flux objects found"
    more = counted({"not fully checked": undecided})
    return headline(scan, kinds, stuck, more, "nothing is stale or blocked")


def detail_words(view: View) -> str:
    words = [view["detail"], view["diagnosis"], view["what"], view["versions"]]
    words += [view["who"] and f"started by {view['who']}"]
    words += [view["where"] and f"in {view['where']}", view["cause"] and f"cause: {view['cause']}"]
    return "; ".join(filter(None, words))


def report_json(
    scan: TrackedScan, cluster: str, guides: Guides, show_labels: tuple[str, ...]
) -> View:
    results, guide = scan.kinds, guides.of(cluster)
    left_out = ("kind", "path", "reconciler", *_OF_EPISODES, *(() if show_labels else ["labels"]))

    def objects(kind: str) -> list[View]:
        views = (object_view(row, scan.time, guide) for row in unsynced(scan, kind, show_labels))
        return [camel_case(guides.for_json(view, left_out)) for view in views]

    return {
        "schema": SCHEMA,
        "cluster": cluster,
        "time": format_time(scan.time),
        "threshold": format_duration(scan.threshold),
        "scope": scope_view(scan.scope),
        "verdict": scan_verdict(scan),
        "empty": is_empty(scan),
        "stopped": list(scan.stopped),
        "notChecked": list(scan.unchecked),
        "kinds": [
            {
                "reconciler": results[summary.kind].kind.reconciler,
                "kind": summary.kind,
                "apiVersion": results[summary.kind].api_version,
                "status": summary.status,
                "counts": plain_counts(summary.counts),
                "objects": objects(summary.kind),
            }
            for summary in summarize(scan)
        ],
    }


def report_lines(scan: TrackedScan, max_rows: int) -> Iterator[tuple[str, State | None]]:
    """Each line, and the state that may colour it."""
    results, summaries = scan.kinds, summarize(scan)
    caveats = f"reconciler-reported; threshold {format_duration(scan.threshold)}; no repo URLs"
    yield f"GITOPS DRIFT  (advisory — {caveats})", None
    has_gaps = any(one.status != "ok" or one.frozen for one in summaries)
    if has_gaps or scan.stopped or scan.unchecked or is_narrowed(scan.scope) or is_empty(scan):
        yield f"  {scan_verdict(scan)}", None
    listed = [one for one in summaries if not _is_empty_extra(results[one.kind])]
    for reconciler, group in groupby(listed, lambda one: results[one.kind].kind.reconciler):
        kinds = list(group)
        versions = dict.fromkeys(results[one.kind].api_version for one in kinds)
        yield f"  {reconciler} ({', '.join(versions)})", None
        for summary in kinds:
            yield f"    {summary.kind:<15} {kind_view(summary)['summary']}", None
            yield from _rows(scan, summary.kind, max_rows)


def _is_empty_extra(result: KindResult) -> bool:
    """Most clusters have none of several upstream kinds."""
    return result.kind.is_optional and result.status == "ok" and not any(result.counts().values())


def remark_lines(result: KindResult) -> Iterator[str]:
    remarks = result.remarks()
    if remarks["frozen"]:
        yield f"{remarks['frozen']} with a frozen status: is the controller running?"
    if remarks["undecided"]:
        yield f"{remarks['undecided']} not fully checked: what they rest on could not be read"


def _rows(scan: TrackedScan, kind: str, max_rows: int) -> Iterator[tuple[str, State | None]]:
    rows = unsynced(scan, kind)
    shown = rows[: max_rows or None]
    width = max((len(row.key.path) for row in shown), default=0)
    for row in shown:
        mark = "✗" if row.state in STUCK else "·"
        yield f"      {mark} {row.key.path:<{width}}  {detail_words(described(row))}", row.state
    if len(rows) > len(shown):
        yield f"      … +{len(rows) - len(shown)} more", None
    for line in remark_lines(scan.kinds[kind]):
        yield f"      · {line}", State.UNKNOWN
