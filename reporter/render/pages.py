"""The scan, the digest and the fleet as pages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import urlencode

from msgspec.structs import replace

from reporter.notify.digest import Digest, summarize
from reporter.notify.fleet import Fleet, sum_counts
from reporter.notify.rows import Row, by_root, worst_first
from reporter.notify.stored import KindSummary
from reporter.render import report
from reporter.render.guides import Guides
from reporter.render.page_model import Cell, Cells, Line, Note, Page, Table, line, state_cell
from reporter.render.summaries import digest_view, fleet_view, kind_view, scope_view
from reporter.render.views import View, row_view
from reporter.render.words import counted, few, joined, plural
from reporter.rules.findings import INCIDENT, STUCK, Key
from reporter.rules.times import format_age, format_duration, format_time
from reporter.tracking.tracked import TrackedScan

_OBJECT = ("State", "Kind", "Object", "Reason")
_LINKS = {"runbook": "Runbook", "commit_link": "Commit"}
_STANDINGS = {
    "never reported": Cell("never reported", 4, "blocked"),
    "unreadable": Cell("unreadable", 3, "blocked"),
    "quiet": Cell("not reporting", 2, "blocked"),
    "blind": Cell("reporting a fault", 1, "stale"),
    "reporting": Cell("reporting", 0),
}


def _age(seconds: int) -> Cell:
    return Cell(format_age(seconds), seconds)


def _place(row: Row) -> str:
    return f"{row.cluster} (not reporting)" if row.last_seen else row.cluster


def _advice(view: View) -> list[Note]:
    notes = [Note(view["next_step"], "step"), Note(view["command"], "code")]
    notes += [Note(words, "link", view[name]) for name, words in _LINKS.items() if view[name]]
    return [note for note in notes if note.text]


def _by_and_until(view: View) -> str:
    words = f"by {view['by']} " * bool(view["by"]) + f"until {view['until']}"
    return f"{words}: {view['comment']}" if view["comment"] else words


def _line(row: Row, now: int, guides: Guides) -> Line:
    """Every cell that an object can have. Each table picks its columns."""
    view = row_view(row, now, guides.of(row.cluster))
    is_new = row.new and not row.closed
    tags = is_new and "new", row.again and "recovered, then broke again", view["quiet"]
    notes = [Note(f"Acknowledged {_by_and_until(view['acknowledged'])}")] if row.ack else []
    age = _age((row.closed or now) - row.opened)
    cells: Cells = {
        "State": state_cell(row.state),
        "Kind": row.key.kind,
        "Object": Cell(row.key.path, link=view["link"], notes=[Note(t, "tag") for t in tags if t]),
        "Reason": view["reason"],
        "Open": age,
        "Took": Cell("unknown") if row.took is None else _age(row.took),
        "Clusters": Cell(_place(row), 1),
        "Detail": Cell(report.detail_words(view), notes=[*notes, *_advice(view)]),
    }
    return line(
        cells,
        state=("deleted" if row.outcome == "gone" else "recovered") if row.closed else row.state,
        kind=row.key.kind,
        namespace=row.key.namespace,
        cluster=(view["destination"] or {}).get("cluster", ""),
        new="1" if is_new else "",
        root=str(row.root or ""),
    )


def _roots(rows: Iterable[Row], now: int, guides: Guides) -> Table:
    """Failures first, and then the largest. A root that fails in many clusters is one."""
    rows = sorted(rows, key=worst_first)
    members, own = by_root(rows), defaultdict(list)
    for row in rows:
        own[row.key].append(row)
    keys = [key for key, waiting in members.items() if not all(row.quiet for row in waiting)]
    keys.sort(key=lambda key: (bool(own[key]) and own[key][0].is_pause, -len(members[key])))
    lines = [_root_line(key, own[key], members[key], now, guides) for key in keys]
    return Table("Root causes", ["State", "Root", "Reason", "Where", "Waiting", "Detail"], lines)


def _root_line(key: Key, own: list[Row], waiting: list[Row], now: int, guides: Guides) -> Line:
    """`own` has the root itself, in each cluster where it is not synced."""
    clusters = sorted({_place(row) for row in (*own, *waiting)})
    remarks = {
        "not stuck yet": sum(row.state not in STUCK for row in waiting),
        "kept quiet": sum(row.state in STUCK and bool(row.quiet) for row in waiting),
    }
    names = "; ".join([few(sorted({row.key.path for row in waiting})), *counted(remarks)])
    count = f"{len(waiting)} {'affected' if key.kind == INCIDENT else 'waiting'}"
    where = f"{len(clusters)} clusters: " * (len(clusters) > 1) + few(clusters)
    cells: Cells = {
        "State": "not converged",
        "Root": f"{key.kind} {key.path}",
        "Reason": None,
        "Where": where,
        "Waiting": Cell(count, len(waiting), link=f"#{urlencode({'root': str(key)})}"),
        "Detail": names,
    }
    if own:
        view = row_view(own[0], now, guides.of(own[0].cluster), waiting)
        title = f"Incident {view['reason']}" if view["incident"] else f"{key.kind} {key.path}"
        reasons = sorted({row.reason for row in own if row.reason and not row.is_incident})
        cells |= {
            "State": state_cell(own[0].state),
            "Root": Cell(title, link=view["link"] if len(own) == 1 else None),
            "Reason": joined(", ", *reasons, view["diagnosis"]),
            "Where": joined(", from ", view["where"], where),
            "Detail": Cell(names, notes=_advice(view)),
        }
    return line(cells)


def scan_page(scan: TrackedScan, cluster: str, guides: Guides, show_labels: Sequence[str]) -> Page:
    found = (row for kind in scan.kinds for row in report.unsynced(scan, kind, show_labels))
    rows = [replace(row, cluster=cluster) for row in sorted(found, key=report.worst_state_first)]
    # An incident stands as the worst of its members, which comes first.
    incidents = [
        replace(
            members[0], key=key, description=replace(said, state=members[0].state), waits_on=None
        )
        for key, members in by_root(rows).items()
        if (said := scan.incidents.get(key))
    ]
    lines = [_line(row, scan.time, guides) for row in rows]
    roots = _roots([*rows, *incidents], scan.time, guides)
    scope, threshold = scope_view(scan.scope)["summary"], format_duration(scan.threshold)
    return Page(
        title=f"GitOps drift: {cluster}",
        verdict=report.scan_verdict(scan),
        subtitle=f"{scope} · {format_time(scan.time)} · threshold {threshold}",
        kinds=list(map(kind_view, summarize(scan))),
        tables=[roots, Table("Not synced", [*_OBJECT, "Detail"], lines)],
        notes=[f"{k}: {note}" for k, r in scan.kinds.items() for note in report.remark_lines(r)],
    )


def digest_page(digest: Digest, guides: Guides, notes: Sequence[str]) -> Page:
    view = digest_view(digest, guides.of(digest.cluster), grouped=False)

    def table(title: str, columns: Sequence[str], rows: Sequence[Row]) -> Table:
        return Table(title, columns, [_line(row, digest.time, guides) for row in rows])

    stuck, ended = [*_OBJECT, "Open", "Detail"], ["Kind", "Object", "Reason", "Took"]
    ongoing = [*digest.incidents, *digest.attention, *digest.quiet, *digest.pending]
    silences = [f"Silence {one['pattern']} {_by_and_until(one)}" for one in view["silences"]]
    return Page(
        title=f"GitOps digest: {digest.cluster}",
        verdict=view["verdict"],
        subtitle=f"{view['scope']['summary']} · {view['time']} · changes since {view['since']}",
        kinds=view["kinds"],
        tables=[
            _roots(ongoing, digest.time, guides),
            table("Needs a person", stuck, digest.attention),
            table("Unknown", [*_OBJECT, "Detail"], digest.unknown),
        ],
        later=[
            table("Recovered", ended, digest.recovered),
            table("Deleted while stuck", ended, digest.gone),
            table("Kept quiet", stuck, digest.quiet),
        ],
        notes=[*notes, *filter(None, [digest.scan.error]), *view["remarks"], *silences],
        trend=view["trend"],
        stuck_now=view["stuck_now"],
    )


def _cluster_line(view: View) -> Line:
    cells: Cells = {
        "Cluster": view["name"],
        "Standing": _STANDINGS[view["standing"]],
        "Stuck": Cell(str(view["stuck"]), view["stuck"]) if view["known"] else "unknown",
        "Last run": view["last_run"],
        "Summary": view["summary"],
    }
    return line(cells, cluster=view["name"])


def _shared_line(rows: Sequence[Row], now: int, guides: Guides) -> Line:
    """One object, with a part for each cluster, which takes its place under a filter."""
    parts, places = [_line(row, now, guides) for row in rows], []
    for row, (cells, facets, _) in zip(rows, parts, strict=True):
        facets["cluster"] = row.cluster
        quiet = ", kept quiet" if row.quiet else ""
        words = f"{_place(row)}: {row.state} {cells['Open'].text}{quiet}"
        places.append(Note(words, "tag", cells["Object"].link))
    if len(parts) == 1:
        return parts[0]
    detail = parts[0].cells["Detail"]
    whole = parts[0].cells | {
        "Object": Cell(rows[0].key.path),
        "Reason": Cell(", ".join(dict.fromkeys(row.reason or "" for row in rows))),
        "Open": _age(now - min(row.opened for row in rows)),
        "Clusters": Cell(plural(len(rows), "cluster"), len(rows)),
        "Detail": Cell(f"In {rows[0].cluster}: {detail.text}", notes=[*detail.notes, *places]),
    }
    return Line(whole, {}, parts)


def _fleet_kind(kind: str, fleet: Fleet) -> View:
    found = [(c.name, one) for c in fleet.clusters for one in c.kinds if one.kind == kind]
    view = kind_view(KindSummary(kind, "ok", sum_counts(one.counts for _, one in found)))
    if unread := len({cluster for cluster, one in found if one.status != "ok"}):
        words = f"{view['summary']}; incomplete: not read in {plural(unread, 'cluster')}"
        view |= {"status": "failed", "summary": words.removeprefix("none; ")}
    return view


def fleet_page(fleet: Fleet, guides: Guides) -> Page:
    view = fleet_view(fleet, guides.kinds)
    unwell = {one["name"] for one in view["unwell"]}
    well = [one for one in view["clusters"] if one["name"] not in unwell]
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
            _roots((row for one in fleet.clusters for row in one.rows), fleet.time, guides),
            Table("Stuck objects", [*_OBJECT, "Open", "Clusters", "Detail"], objects),
            Table("Clusters that need a look", columns, list(map(_cluster_line, view["unwell"]))),
        ],
        later=[Table("Clusters with nothing stuck", columns, list(map(_cluster_line, well)))],
        notes=[f"{words}: {', '.join(names)}" for words, names in notes.items() if names],
        trend=view["trend"],
        stuck_now=view["stuck_now"],
    )
