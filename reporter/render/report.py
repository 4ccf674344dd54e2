"""The scan as text and as JSON."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from reporter.notify.digest import summarize
from reporter.render.summaries import kind_view, plain_counts
from reporter.rules.findings import FROZEN, STUCK, WORST_FIRST, Finding, State
from reporter.rules.scans import KindResult, Scan
from reporter.rules.times import format_duration, format_time

SCHEMA = 1


def unsynced(result: KindResult) -> list[Finding]:
    if not result.kind.command:
        return []
    rows = [finding for finding in result.findings if finding.verdict.state is not State.SYNCED]
    return sorted(rows, key=lambda one: (WORST_FIRST.index(one.verdict.state), one.key))


def report_json(scan: Scan, cluster: str, show_labels: tuple[str, ...] = ()) -> dict[str, Any]:
    results = scan.kinds

    def row(finding: Finding) -> dict[str, Any]:
        labels = {name: finding.labels[name] for name in show_labels if name in finding.labels}
        return {
            "namespace": finding.key.namespace,
            "name": finding.key.name,
            "state": str(finding.verdict.state),
            "reason": finding.verdict.reason,
            "revision": finding.verdict.revision,
            "detail": finding.verdict.detail,
            "cause": finding.cause,
        } | ({"labels": labels} if show_labels else {})

    return {
        "schema": SCHEMA,
        "cluster": cluster,
        "time": format_time(scan.time),
        "threshold": format_duration(scan.threshold),
        "kinds": [
            {
                "reconciler": results[summary.kind].kind.reconciler,
                "kind": summary.kind,
                "apiVersion": results[summary.kind].api_version,
                "status": summary.status,
                "counts": plain_counts(summary.counts),
                "objects": [row(finding) for finding in unsynced(results[summary.kind])],
            }
            for summary in summarize(scan)
        ],
    }


def report_lines(scan: Scan, max_rows: int) -> Iterator[tuple[str, State | None]]:
    """Each line, and the state that may colour it."""
    threshold = format_duration(scan.threshold)
    yield (
        f"GITOPS DRIFT  (advisory — reconciler-reported; threshold {threshold}; no repo URLs)",
        None,
    )
    results = scan.kinds
    for reconciler, group in groupby(
        summarize(scan), lambda one: results[one.kind].kind.reconciler
    ):
        summaries = list(group)
        versions = dict.fromkeys(results[one.kind].api_version for one in summaries)
        yield f"  {reconciler} ({', '.join(versions)})", None
        for summary in summaries:
            yield f"    {summary.kind:<15} {kind_view(summary)['summary']}", None
            yield from _rows(results[summary.kind], max_rows)


def remark_lines(result: KindResult) -> Iterator[str]:
    remarks = result.remarks()
    if remarks["frozen"]:
        yield f"{remarks['frozen']} with a frozen status: is the controller running?"
    if remarks["undecided"]:
        yield f"{remarks['undecided']} not deep-checked: what they rest on could not be read"


def _rows(result: KindResult, max_rows: int) -> Iterator[tuple[str, State | None]]:
    rows = [finding for finding in unsynced(result) if finding.verdict.reason != FROZEN]
    shown = rows[: max_rows or None]
    width = max((len(finding.key.path) for finding in shown), default=0)
    for finding in shown:
        verdict = finding.verdict
        mark = "✗" if verdict.state in STUCK else "·"
        cause = f"; cause: {finding.cause}" if finding.cause else ""
        yield f"      {mark} {finding.key.path:<{width}}  {verdict.detail}{cause}", verdict.state
    if len(rows) > len(shown):
        yield f"      … +{len(rows) - len(shown)} more", None
    for line in remark_lines(result):
        yield f"      · {line}", State.UNKNOWN
