"""The scan, the digest and the fleet as pages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from msgspec.structs import replace

from reporter.notify.digest import Digest, summarize
from reporter.notify.fleet import Cluster, Fleet, SharedRow, sum_counts
from reporter.notify.rows import Row, worst_first
from reporter.render import report
from reporter.render.guides import Guides
from reporter.render.page_model import Cell, Cells, Line, Note, Page, Table, line, state_cell
from reporter.render.summaries import counted, digest_view, few, fleet_view, kind_view, scope_view
from reporter.render.views import Guide, View, object_view, plural
from reporter.rules.findings import (
    INCIDENT,
    STUCK,
    WORST_FIRST,
    Key,
)
from reporter.rules.scans import Scan
from reporter.rules.times import format_age, format_duration, format_time
from reporter.tracking.stored import KindSummary

_OBJECT = ("State", "Kind", "Object", "Reason")
_LINKS = {"runbook": "Runbook", "commit_link": "Commit"}
_STOPPED = " (not reporting)"
_STANDINGS = {
    "never reported": Cell("never reported", 4, "blocked"),
    "unreadable": Cell("unreadable", 3, "blocked"),
    "quiet": Cell("not reporting", 2, "blocked"),
    "blind": Cell("reporting a fault", 1, "stale"),
    "reporting": Cell("reporting", 0),
}


class _Seen(NamedTuple):
    row: Row
    cluster: str
    guide: Guide


def _age(seconds: int) -> Cell:
    return Cell(format_age(seconds), seconds)


def _advice(view: View) -> list[Note]:
    notes = [Note(view["next_step"], "step"), Note(view["command"], "code")]
    notes += [Note(words, "link", view[name]) for name, words in _LINKS.items() if view[name]]
    return [note for note in notes if note.text]


def _by_and_until(view: View) -> str:
    words = f"by {view['by']} " * bool(view["by"]) + f"until {view['until']}"
    return f"{words}: {view['comment']}" if view["comment"] else words


def _line(row: Row, now: int, guide: Guide, cluster: str = "") -> Line:
    """Every cell that an object can have. Each table picks its columns."""
    view = object_view(row, now, guide)
    is_new = row.new and not row.closed
    tags = is_new and "new", row.again and "recovered, then broke again", row.quiet
    notes = [Note(f"Acknowledged {_by_and_until(view['acknowledged'])}")] if row.ack else []
    age = _age((row.closed or now) - row.opened)
    cells: Cells = {
        "State": state_cell(row.state),
        "Kind": row.key.kind,
        "Object": Cell(row.key.path, link=view["link"], notes=[Note(t, "tag") for t in tags if t]),
        "Reason": view["reason"],
        "Open": age,
        "Took": age,
        "Detail": Cell(report.detail_words(view), notes=[*notes, *_advice(view)]),
    }
    return line(
        cells,
        state=("deleted" if row.outcome == "gone" else "recovered") if row.closed else row.state,
        kind=row.key.kind,
        namespace=row.key.namespace,
        cluster=cluster or (view["destination"] or {}).get("cluster", ""),
        new="1" if is_new else "",
        root=str(row.root) if row.waits else "",
    )


def _roots(rows: Iterable[_Seen], now: int) -> Table:
    """Failures first, and then the largest. A root that fails in many clusters is one."""
    members: dict[Key, list[_Seen]] = defaultdict(list)
    own: dict[Key, list[_Seen]] = defaultdict(list)
    for one in sorted(rows, key=lambda one: worst_first(one.row)):
        own[one.row.key].append(one)
        if one.row.waits and one.row.root:
            members[one.row.root].append(one)
    keys = [key for key, found in members.items() if not all(one.row.quiet for one in found)]
    keys.sort(key=lambda key: (bool(own[key]) and own[key][0].row.is_pause, -len(members[key])))
    lines = [_root_line(key, own[key], members[key], now) for key in keys]
    return Table("Root causes", ["State", "Root", "Reason", "Where", "Waiting", "Detail"], lines)


def _root_line(key: Key, own: list[_Seen], members: list[_Seen], now: int) -> Line:
    waiting, clusters = [m.row for m in members], sorted({m.cluster for m in (*own, *members)})
    remarks = {
        "not stuck yet": sum(row.state not in STUCK for row in waiting),
        "kept quiet": sum(row.state in STUCK and bool(row.quiet) for row in waiting),
    }
    names = "; ".join([few(sorted({row.key.path for row in waiting})), *counted(remarks)])
    count = f"{len(waiting)} {'affected' if key.kind == INCIDENT else 'waiting'}"
    where = f"{len(clusters)} clusters: " * (len(clusters) > 1) + few(clusters)
    cells: dict[str, Cell | str | None] = {
        "State": "not converged",
        "Root": f"{key.kind} {key.path}",
        "Reason": None,
        "Where": where,
        "Waiting": Cell(count, len(waiting), link=f"#{urlencode({'root': str(key)})}"),
        "Detail": names,
    }
    if own:
        view = object_view(own[0].row, now, own[0].guide, [waiting[0].key])
        title = f"Incident {view['reason']}" if view["incident"] else f"{key.kind} {key.path}"
        reasons = {one.row.description.reason for one in own if not view["incident"]}
        cells |= {
            "State": state_cell(own[0].row.state),
            "Root": Cell(title, link=view["link"] if len(own) == 1 else None),
            "Reason": ", ".join(
                [*sorted(filter(None, reasons)), *filter(None, [view["diagnosis"]])]
            ),
            "Where": ", from ".join(filter(None, [view["where"], where])),
            "Detail": Cell(names, notes=_advice(view)),
        }
    return line(cells)


def scan_page(scan: Scan, cluster: str, guide: Guide, show_labels: Sequence[str]) -> Page:
    rows = [
        Row(
            one.key,
            replace(one.describe(show_labels), detail=one.verdict.detail),
            scan.time,
            root=one.group,
            waits=bool(one.group),
        )
        for result in scan.kinds.values()
        for one in report.unsynced(result)
    ]
    rows.sort(key=lambda row: (row.state not in STUCK, row.is_pause, WORST_FIRST.index(row.state)))
    # An incident stands as the worst of its members, which comes first.
    states = {row.root: row.state for row in reversed(rows)}
    incidents = [
        Row(key, replace(one, state=states[key]), scan.time)
        for key, one in scan.incidents.items()
        if key in states
    ]
    lines = [_line(row, scan.time, guide) for row in rows]
    roots = _roots((_Seen(row, cluster, guide) for row in (*rows, *incidents)), scan.time)
    scope, threshold = scope_view(scan.scope)["summary"], format_duration(scan.threshold)
    return Page(
        title=f"GitOps drift: {cluster}",
        verdict=report.scan_verdict(scan),
        subtitle=f"{scope} · {format_time(scan.time)} · threshold {threshold}",
        kinds=list(map(kind_view, summarize(scan))),
        tables=[roots, Table("Not synced", [*_OBJECT, "Detail"], lines)],
        notes=[f"{k}: {note}" for k, r in scan.kinds.items() for note in report.remark_lines(r)],
    )


def digest_page(digest: Digest, cluster: str, guides: Guides, notes: Sequence[str]) -> Page:
    guide = guides.of(cluster)
    view = digest_view(digest, guide, grouped=False)

    def table(title: str, columns: Sequence[str], rows: Sequence[Row]) -> Table:
        return Table(title, columns, [_line(row, digest.time, guide) for row in rows])

    stuck, ended = [*_OBJECT, "Open", "Detail"], ["Kind", "Object", "Reason", "Took"]
    ongoing = [*digest.incidents, *digest.attention, *digest.quiet, *digest.pending]
    silences = [f"Silence {one['pattern']} {_by_and_until(one)}" for one in view["silences"]]
    return Page(
        title=f"GitOps digest: {cluster}",
        verdict=view["verdict"],
        subtitle=f"{view['scope']['summary']} · {view['time']} · changes since {view['since']}",
        kinds=view["kinds"],
        tables=[
            _roots((_Seen(row, cluster, guide) for row in ongoing), digest.time),
            table("Needs a person", stuck, digest.attention),
            table("Unknown", [*_OBJECT, "Detail"], digest.unknown),
        ],
        later=[
            table("Recovered", ended, digest.recovered),
            table("Deleted while stuck", ended, digest.gone),
            table("Kept quiet", stuck, digest.quiet),
        ],
        notes=[*notes, *filter(None, [digest.error]), *view["remarks"], *silences],
        trend=view["trend"],
        stuck_now=view["stuck_now"],
    )


def _cluster_line(cluster: Cluster, view: View) -> Line:
    cells: Cells = {
        "Cluster": cluster.name,
        "Standing": _STANDINGS[cluster.standing],
        "Stuck": Cell(str(view["stuck"]), view["stuck"]) if view["known"] else "unknown",
        "Last run": view["last_run"],
        "Summary": view["summary"],
    }
    return line(cells, cluster=cluster.name)


def _shared_line(shared: SharedRow, now: int, guides: Guides) -> Line:
    """With a part for each cluster, which takes its place under a filter."""
    parts, places = [], []
    for name, row in shared.rows.items():
        part = _line(row, now, guides.of(name), name)
        where = name + _STOPPED * (name in shared.last_seen_in)
        parts.append(part._replace(cells=part.cells | {"Clusters": Cell(where, 1)}))
        words = f"{where}: {row.state} {part.cells['Open'].text}" + ", kept quiet" * bool(row.quiet)
        places.append(Note(words, "tag", part.cells["Object"].link))
    if len(parts) == 1:
        return parts[0]
    reasons = dict.fromkeys(part.cells["Reason"].text for part in parts)
    detail = parts[0].cells["Detail"]
    cells: Cells = {
        "Object": shared.key.path,
        "Reason": ", ".join(reasons),
        "Open": _age(now - shared.opened),
        "Clusters": Cell(plural(len(parts), "cluster"), len(parts)),
        "Detail": Cell(
            f"In {next(iter(shared.rows))}: {detail.text}", notes=[*detail.notes, *places]
        ),
    }
    return line({**parts[0].cells, **cells})._replace(parts=parts)


def _fleet_kind(kind: str, fleet: Fleet) -> View:
    found = [(c.name, one) for c in fleet.clusters for one in c.kinds if one.kind == kind]
    view = kind_view(KindSummary(kind, "ok", sum_counts(one.counts for _, one in found)))
    if unread := len({cluster for cluster, one in found if one.status != "ok"}):
        words = f"{view['summary']}; incomplete: not read in {plural(unread, 'cluster')}"
        view |= {"status": "failed", "summary": words.removeprefix("none; ")}
    return view


def fleet_page(fleet: Fleet, guides: Guides) -> Page:
    view = fleet_view(fleet, guides.kinds)
    names = {one["name"] for one in view["unwell"]}
    well: list[Line] = []
    unwell: list[Line] = []
    seen: list[_Seen] = []
    for cluster, own in zip(fleet.clusters, view["clusters"], strict=True):
        (unwell if cluster.name in names else well).append(_cluster_line(cluster, own))
        where = cluster.name + _STOPPED * (cluster.standing == "quiet")
        rows = {row.key: row for row in (*cluster.stuck, *cluster.pending, *cluster.roots)}
        seen += (_Seen(row, where, guides.of(cluster.name)) for row in rows.values())
    columns = "Cluster", "Standing", "Stuck", "Last run", "Summary"
    objects = [_shared_line(one, fleet.time, guides) for one in fleet.objects]
    kinds = dict.fromkeys(one.kind for cluster in fleet.clusters for one in cluster.kinds)
    notes = {
        "Counted as at their last run": [c.name for c in fleet.clusters if c.standing == "quiet"],
        "In no count, since nothing is known": [c.name for c in fleet.clusters if not c.last_run],
    }
    return Page(
        title="GitOps fleet",
        verdict=view["verdict"],
        subtitle=f"what each cluster's reporter watches · {view['time']}",
        kinds=[_fleet_kind(kind, fleet) for kind in kinds],
        tables=[
            _roots(seen, fleet.time),
            Table("Stuck objects", [*_OBJECT, "Open", "Clusters", "Detail"], objects),
            Table("Clusters that need a look", columns, unwell),
        ],
        later=[Table("Clusters with nothing stuck", columns, well)],
        notes=[f"{words}: {', '.join(names)}" for words, names in notes.items() if names],
        trend=view["trend"],
        stuck_now=view["stuck_now"],
    )
