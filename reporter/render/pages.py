"""The scan, the digest and the fleet as one page model, rendered as Markdown or HTML."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reporter.notify.digest import Digest, Row, summarize
from reporter.notify.fleet import Fleet
from reporter.render.report import is_empty_extra, remark_lines, unsynced
from reporter.render.summaries import digest_view, fleet_view, kind_view, needs_a_person
from reporter.render.templates import bundled_text
from reporter.render.views import View
from reporter.rules.findings import FROZEN, STUCK, WORST_FIRST, Key, State, root_of
from reporter.rules.scans import Scan
from reporter.rules.times import format_age, format_duration, format_time
from reporter.tracking.stored import KindSummary

_MARKS = {"synced": "✓", "pending": "◔", "stale": "▲", "blocked": "✗", "unknown": "?"}
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|~#!$<>&@]|:(?=//)")


class Cell(NamedTuple):
    text: str
    order: int | None = None
    """What to sort by, where the text will not do."""
    state: str | None = None


@dataclass
class Table:
    title: str
    columns: Sequence[str]
    rows: list[list[Cell]]


@dataclass
class Page:
    title: str
    verdict: str
    subtitle: str
    kinds: list[View]
    tables: list[Table]
    notes: list[str] = field(default_factory=list)
    roots: dict[str, list[str]] = field(default_factory=dict)
    trend: list[View] = field(default_factory=list)


def _cells(*values: Cell | str | None) -> list[Cell]:
    return [value if isinstance(value, Cell) else Cell(value or "") for value in values]


def _state(state: State) -> Cell:
    return Cell(str(state), WORST_FIRST.index(state), str(state))


def _age(seconds: int) -> Cell:
    return Cell(format_age(seconds), seconds)


def _roots(caused: Iterable[tuple[Key, str | None]]) -> dict[str, list[str]]:
    roots = defaultdict(list)
    for key, cause in caused:
        if cause:
            roots[cause].append(str(key))
    return dict(sorted(roots.items(), key=lambda one: (-len(one[1]), root_of(one[0]) is None)))


def scan_page(scan: Scan, cluster: str) -> Page:
    findings = [one for result in scan.kinds.values() for one in unsynced(result)]
    findings = [one for one in findings if one.verdict.reason != FROZEN]
    findings.sort(key=lambda one: WORST_FIRST.index(one.verdict.state))
    rows = [
        _cells(_state(f.verdict.state), f.key.kind, f.key.path, f.verdict.reason, f.verdict.detail)
        for f in findings
    ]
    stuck = sum(one.verdict.state in STUCK for one in findings)
    verdict = needs_a_person(stuck) if stuck else "nothing is stale or blocked"
    if any(result.status != "ok" for result in scan.kinds.values()):
        verdict += ", of what could be read"
    return Page(
        title=f"GitOps drift: {cluster}",
        verdict=verdict if scan.kinds else "no Argo CD or Flux objects found",
        subtitle=f"{format_time(scan.time)}, threshold {format_duration(scan.threshold)}",
        kinds=[
            kind_view(summary)
            for summary in summarize(scan)
            if not is_empty_extra(scan.kinds[summary.kind])
        ],
        tables=[Table("Not synced", ["State", "Kind", "Object", "Reason", "Detail"], rows)],
        notes=[
            f"{result.kind.name}: {line}"
            for result in scan.kinds.values()
            for line in remark_lines(result)
        ],
        roots=_roots((one.key, one.cause) for one in findings),
    )


def digest_page(digest: Digest, cluster: str) -> Page:
    view = digest_view(digest, lambda view: view, grouped=False)

    def table(title: str, rows: list[Row]) -> Table:
        cells = [
            _cells(
                _state(row.state),
                row.key.kind,
                row.key.path,
                _age((row.closed or digest.time) - row.opened),
                row.quiet or ("new" if row.new else None),
                row.description.detail,
            )
            for row in rows
        ]
        return Table(title, ["State", "Kind", "Object", "Open", "Note", "Detail"], cells)

    recovered = [
        _cells(row.key.kind, row.key.path, row.outcome, _age(row.closed - row.opened))
        for row in digest.recovered
    ]
    counted = {
        "Frozen statuses": view["frozen"],
        "Not fully judged, for lack of a list": digest.undecided,
        "Synced with auto-sync off": digest.manual,
    }
    notes = [digest.error] if digest.error else []
    notes += [f"{words}: {count}" for words, count in counted.items() if count]
    notes += ["Not delivered to {sink}: {summary}".format(**lost) for lost in view["lost"]]
    notes += ["Silence {pattern} until {until} {comment}".format(**s) for s in view["silences"]]
    return Page(
        title=f"GitOps digest: {cluster}",
        verdict=view["verdict"],
        subtitle=f"{view['time']}, changes since {view['since']}",
        kinds=view["kinds"],
        tables=[
            table("Needs a person", digest.attention),
            Table("Recovered", ["Kind", "Object", "Outcome", "Took"], recovered),
            table("Kept quiet", digest.quiet),
        ],
        notes=notes,
        roots=_roots((row.key, row.description.cause) for row in digest.attention),
        trend=view["trend"],
    )


def fleet_page(fleet: Fleet) -> Page:
    view = fleet_view(fleet, {})
    clusters = [
        _cells(
            one["name"],
            one["standing"],
            Cell(str(one["stuck"]), one["stuck"]),
            one["last_run"],
            one["summary"],
        )
        for one in view["clusters"]
    ]
    objects = [
        _cells(
            _state(row.state),
            row.key.kind,
            row.key.path,
            ", ".join(row.reasons),
            _age(fleet.time - row.opened),
            Cell(", ".join(row.clusters), len(row.clusters)),
        )
        for row in fleet.objects
    ]
    causes = {
        (row.key, row.description.cause)
        for cluster in fleet.clusters
        for row in cluster.stuck
        if row.description.cause
    }
    return Page(
        title="GitOps fleet",
        verdict=view["verdict"],
        subtitle=view["time"],
        kinds=[
            kind_view(KindSummary(kind, "ok", counts)) for kind, counts in fleet.by_kind.items()
        ],
        tables=[
            Table("Clusters", ["Cluster", "Standing", "Stuck", "Last run", "Summary"], clusters),
            Table("Stuck objects", ["State", "Kind", "Object", "Reason", "Open", "In"], objects),
        ],
        roots=_roots(sorted(causes)),
        trend=view["trend"],
    )


def _markdown(value: object) -> str:
    def escaped(found: re.Match[str]) -> str:
        return f"&#{ord(found[0])};" if found[0] in "<>&@:" else "\\" + found[0]

    return _MARKDOWN_SPECIAL.sub(escaped, str(value))


def render_page(page: Page, output: str, max_rows: int) -> str:
    import jinja2

    is_html = output == "html"
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(bundled_text),
        undefined=jinja2.StrictUndefined,
        autoescape=is_html,
        finalize=None if is_html else _markdown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("page.html.j2" if is_html else "page.md.j2")
    return template.render(page=page, marks=_MARKS, max_rows=max_rows or None).strip()
