"""The scan, the digest and the fleet as pages."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from reporter.notify.digest import Digest, summarize
from reporter.notify.fleet import Fleet, sum_counts
from reporter.notify.rows import Row, by_root
from reporter.notify.stored import KindSummary
from reporter.render import report
from reporter.render.guides import Guides
from reporter.render.page_model import Cell, Cells, Line, Note, Page, Table, line, name_list
from reporter.render.page_roots import roots_table
from reporter.render.page_rows import age_cell, by_and_until, cluster_words, is_new, object_line
from reporter.render.summaries import digest_view, fleet_view, kind_view, scope_view
from reporter.render.views import View
from reporter.render.words import counted, plural
from reporter.rules.times import format_age, format_duration, format_time
from reporter.tracking.tracked import TrackedScan

_OBJECT = ("State", "Kind", "Object", "Reason")
_PAUSES_LAST = "By default, failures come first and pauses (such as a suspend) come last."
_GAPS_LEFT_OUT = "“Took” leaves out any gap in the runs."
_STANDINGS = {
    "never reported": Cell("never reported", 4, "blocked"),
    "unreadable": Cell("unreadable", 3, "blocked"),
    "quiet": Cell("not reporting", 2, "blocked"),
    "blind": Cell("reporting a fault", 1, "stale"),
    "reporting": Cell("reporting", 0),
}


def scan_page(scan: TrackedScan, cluster: str, guides: Guides, show_labels: Sequence[str]) -> Page:
    found = (row for kind in scan.kinds for row in report.unsynced(scan, kind, show_labels))
    rows = [replace(row, cluster=cluster) for row in sorted(found, key=report.worst_state_first)]
    # An incident takes the state of its worst member, which is the first one.
    incidents = [
        replace(
            members[0], key=key, description=replace(said, state=members[0].state), waits_on=None
        )
        for key, members in by_root(rows).items()
        if (said := scan.incidents.get(key))
    ]
    lines = [object_line(row, scan.time, guides) for row in rows]
    roots = roots_table([*rows, *incidents], scan.time, guides)
    scope, threshold = scope_view(scan.scope)["summary"], format_duration(scan.threshold)
    return Page(
        title=f"GitOps drift: {cluster}",
        verdict=report.scan_verdict(scan),
        subtitle=f"{scope} · {format_time(scan.time)} · threshold {threshold}",
        kinds=list(map(kind_view, summarize(scan))),
        tables=[roots, Table("Not synced", [*_OBJECT, "Detail"], lines)],
        notes=[f"{k}: {note}" for k, r in scan.kinds.items() for note in report.remark_lines(r)],
    )


def _changes(digest: Digest) -> Cell:
    new = sum(map(is_new, (*digest.attention, *digest.quiet)))
    counts = [f"{new} new", f"{len(digest.recovered)} recovered"]
    counts += counted({"deleted while stuck": len(digest.gone)})
    return Cell(f"{', '.join(counts)} since {format_time(digest.since)}")


def digest_page(digest: Digest, guides: Guides, notes: Sequence[str]) -> Page:
    view = digest_view(digest, guides.of(digest.cluster), grouped=False)

    def table(title: str, columns: Sequence[str], rows: Sequence[Row], hint: str = "") -> Table:
        return Table(title, columns, [object_line(row, digest.time, guides) for row in rows], hint)

    stuck, ended = [*_OBJECT, "Open", "Detail"], ["Kind", "Object", "Reason", "Took"]
    ongoing = [*digest.incidents, *digest.attention, *digest.quiet, *digest.pending]
    silences = [f"Silence {one['pattern']} {by_and_until(one)}" for one in view["silences"]]
    return Page(
        title=f"GitOps digest: {digest.cluster}",
        verdict=view["verdict"],
        subtitle=f"{view['scope']['summary']} · {view['time']}",
        highlights=[_changes(digest)],
        kinds=view["kinds"],
        tables=[
            roots_table(ongoing, digest.time, guides),
            table("Needs a person", stuck, digest.attention, _PAUSES_LAST),
            table("Unknown", [*_OBJECT, "Detail"], digest.unknown),
        ],
        later=[
            table("Recovered", ended, digest.recovered, _GAPS_LEFT_OUT),
            table("Deleted while stuck", ended, digest.gone, _GAPS_LEFT_OUT),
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


def _cluster_part(row: Row, clusters: int, now: int, guides: Guides) -> Line:
    """How an object that is stuck in several clusters stands in one of them."""
    own = object_line(row, now, guides, in_fleet=True)
    detail = own.cells["Detail"]
    cells = own.cells | {
        "Clusters": Cell(plural(clusters, "cluster"), clusters),
        "Detail": detail._replace(text=f"In {cluster_words(row)}: {detail.text}"),
    }
    return own._replace(cells=cells)


def _cluster_tag(row: Row, part: Line) -> Note:
    quiet = ", kept quiet" if row.quiet else ""
    words = f"{cluster_words(row)}: {row.state} {part.cells['Open'].text}{quiet}"
    return Note(words, "tag", part.cells["Object"].link)


def _shared_line(rows: Sequence[Row], now: int, guides: Guides) -> Line:
    """One object in all its clusters. The script relies on one tag for each part, in order."""
    if len(rows) == 1:
        return object_line(rows[0], now, guides, in_fleet=True)
    parts = [_cluster_part(row, len(rows), now, guides) for row in rows]
    detail = parts[0].cells["Detail"]
    whole = parts[0].cells | {
        "Object": Cell(rows[0].key.path),
        "Reason": Cell(", ".join(dict.fromkeys(row.reason or "" for row in rows))),
        "Open": age_cell(now - min(row.opened for row in rows)),
        "Detail": detail._replace(notes=[*detail.notes, *map(_cluster_tag, rows, parts)]),
    }
    return Line(whole, {}, parts)


def _fleet_kind(kind: str, fleet: Fleet) -> View:
    found = [(c.name, one) for c in fleet.clusters for one in c.kinds if one.kind == kind]
    view = kind_view(KindSummary(kind, "ok", sum_counts(one.counts for _, one in found)))
    if unread := len({cluster for cluster, one in found if one.status != "ok"}):
        words = f"{view['summary']}; incomplete: not read in {plural(unread, 'cluster')}"
        view |= {"status": "failed", "summary": words.removeprefix("none; ")}
    return view


def _missing_clusters(fleet: Fleet) -> Iterator[Cell]:
    """The rest of the page is out of date or incomplete for these, so the header names them."""
    quiet = [one for one in fleet.clusters if one.standing == "quiet"]
    quiet.sort(key=lambda one: one.last_run)
    if names := [f"{one.name} for {format_age(fleet.time - one.last_run)}" for one in quiet]:
        words = f"Not reporting: {name_list(names)}. Objects there are shown as last seen."
        yield Cell(words, state="blocked")
    for standing in ("never reported", "unreadable"):
        if names := [one.name for one in fleet.clusters if one.standing == standing]:
            words = f"{standing.capitalize()}: {name_list(names)}. Objects there are not counted."
            yield Cell(words, state="blocked")


def fleet_page(fleet: Fleet, guides: Guides) -> Page:
    view = fleet_view(fleet, guides.kinds)
    unwell = {one["name"] for one in view["unwell"]}
    well = [one for one in view["clusters"] if one["name"] not in unwell]
    columns = "Cluster", "Standing", "Stuck", "Last run", "Summary"
    objects = [_shared_line(one, fleet.time, guides) for one in fleet.objects]
    kinds = dict.fromkeys(one.kind for cluster in fleet.clusters for one in cluster.kinds)
    rows = [row for cluster in fleet.clusters for row in cluster.rows]
    return Page(
        title="GitOps fleet",
        verdict=view["verdict"],
        subtitle=f"what each cluster's reporter watches · {view['time']}",
        highlights=list(_missing_clusters(fleet)),
        kinds=[_fleet_kind(kind, fleet) for kind in kinds],
        tables=[
            roots_table(rows, fleet.time, guides, in_fleet=True),
            Table("Stuck objects", [*_OBJECT, "Open", "Clusters", "Detail"], objects, _PAUSES_LAST),
            Table("Clusters that need a look", columns, list(map(_cluster_line, view["unwell"]))),
        ],
        later=[Table("Clusters with nothing stuck", columns, list(map(_cluster_line, well)))],
        trend=view["trend"],
        stuck_now=view["stuck_now"],
    )
