"""The scan as text and as JSON."""

from collections.abc import Container, Iterator
from itertools import groupby

from msgspec.structs import replace

from reporter.notify.digest import summarize
from reporter.render.guides import Guides
from reporter.render.messages import camel_case
from reporter.render.summaries import counted, gaps, headline, kind_view, plain_counts, scope_view
from reporter.render.views import Guide, View, described, identity
from reporter.rules.findings import STUCK, WORST_FIRST, Finding, Key, State
from reporter.rules.reasons import traits
from reporter.rules.scans import KindResult, Scan
from reporter.rules.times import format_duration, format_time

SCHEMA = 1


def unsynced(result: KindResult) -> list[Finding]:
    if not result.kind.command:
        return []
    rows = [finding for finding in result.findings if finding.verdict.state is not State.SYNCED]
    return sorted(rows, key=_worst_first)


def _worst_first(finding: Finding) -> tuple[bool, bool, int, Key]:
    state, is_pause = finding.verdict.state, traits(finding.verdict.reason).pause
    return state not in STUCK, is_pause, WORST_FIRST.index(state), finding.key


def is_empty(scan: Scan) -> bool:
    return not any(count for one in summarize(scan) for count in one.counts.values())


def scan_verdict(scan: Scan) -> str:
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


def finding_view(finding: Finding, guide: Guide, show_labels: Container[str]) -> View:
    said = replace(finding.describe(show_labels), detail=finding.verdict.detail)
    return guide(identity(finding.key) | described(said))


def report_json(scan: Scan, cluster: str, guides: Guides, show_labels: tuple[str, ...]) -> View:
    results, guide = scan.kinds, guides.of(cluster)
    left_out = ("kind", "path", "reconciler", *(() if show_labels else ["labels"]))

    def row(finding: Finding) -> View:
        view = guides.for_json(finding_view(finding, guide, show_labels))
        shown: View = camel_case({name: one for name, one in view.items() if name not in left_out})
        return shown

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
    if (
        scope_view(scan.scope)["narrowed"]
        or is_empty(scan)
        or gaps(summarize(scan))
        or scan.stopped
        or scan.unchecked
    ):
        yield f"  {scan_verdict(scan)}", None
    results = scan.kinds
    listed = [one for one in summarize(scan) if not is_empty_extra(results[one.kind])]
    for reconciler, group in groupby(listed, lambda one: results[one.kind].kind.reconciler):
        summaries = list(group)
        versions = dict.fromkeys(results[one.kind].api_version for one in summaries)
        yield f"  {reconciler} ({', '.join(versions)})", None
        for summary in summaries:
            yield f"    {summary.kind:<15} {kind_view(summary)['summary']}", None
            yield from _rows(results[summary.kind], max_rows)


def is_empty_extra(result: KindResult) -> bool:
    """Most clusters have none of several upstream kinds."""
    return result.kind.is_upstream and result.status == "ok" and not any(result.counts().values())


def remark_lines(result: KindResult) -> Iterator[str]:
    remarks = result.remarks()
    if remarks["frozen"]:
        yield f"{remarks['frozen']} with a frozen status: is the controller running?"
    if remarks["undecided"]:
        yield f"{remarks['undecided']} not fully checked: what they rest on could not be read"


def _rows(result: KindResult, max_rows: int) -> Iterator[tuple[str, State | None]]:
    rows = unsynced(result)
    shown = rows[: max_rows or None]
    width = max((len(finding.key.path) for finding in shown), default=0)
    for finding in shown:
        verdict = finding.verdict
        mark = "✗" if verdict.state in STUCK else "·"
        said = described(finding.describe(())) | {"detail": verdict.detail}
        line = f"{mark} {finding.key.path:<{width}}  {detail_words(said)}"
        yield f"      {line}", verdict.state
    if len(rows) > len(shown):
        yield f"      … +{len(rows) - len(shown)} more", None
    for line in remark_lines(result):
        yield f"      · {line}", State.UNKNOWN
