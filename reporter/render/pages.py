"""The scan, the digest and the fleet as pages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from reporter.notify.digest import Digest, Row, summarize, worst_first
from reporter.notify.fleet import Cluster, Fleet, SharedRow
from reporter.render.guides import Guides
from reporter.render.page_model import Cell, Cells, Line, Note, Page, Root, Table, line, state_cell
from reporter.render.report import (
    detail_words,
    is_empty_extra,
    remark_lines,
    scan_verdict,
    unsynced,
)
from reporter.render.summaries import digest_view, fleet_view, kind_view, scope_view
from reporter.render.views import Guide, View, object_view, plural
from reporter.rules.findings import (
    INCIDENT,
    STUCK,
    WORST_FIRST,
    Description,
    Key,
)
from reporter.rules.reading.showing import IN_CLUSTER
from reporter.rules.scans import Scan
from reporter.rules.times import format_age, format_duration, format_time
from reporter.tracking.stored import KindSummary

_LINKS = {"runbook": "Runbook", "commit_link": "Commit"}
_STANDINGS = {
    "never reported": Cell("never reported", 4, "blocked"),
    "unreadable": Cell("unreadable", 3, "blocked"),
    "quiet": Cell("not reporting", 2, "blocked"),
    "blind": Cell("reporting a fault", 1, "stale"),
    "reporting": Cell("reporting", 0),
}


class _Place(NamedTuple):
    """One cluster's rows, among them those that describe its roots."""

    name: str
    guide: Guide
    rows: Sequence[Row]


def _age(seconds: int) -> Cell:
    return Cell(format_age(seconds), seconds)


def _advice(view: View) -> list[Note]:
    notes = [Note(view["next_step"], "step"), Note(view["command"], "code")]
    notes += [Note(words, "link", view[name]) for name, words in _LINKS.items() if view[name]]
    return [note for note in notes if note.text]


def _by_and_until(view: View) -> str:
    words = f"by {view['by']} " * bool(view["by"]) + f"until {view['until']}"
    return f"{words}: {view['comment']}" if view["comment"] else words


def _destination(view: View) -> str:
    return str((view["destination"] or {}).get("cluster", ""))


def _line(row: Row, now: int, guide: Guide, cluster: str = "") -> Line:
    """Every cell that an object can have. Each table picks its columns."""
    view = object_view(row, now, guide)
    tags = row.new and "new", row.again and "recovered, then broke again", row.quiet
    notes = [Note(f"Acknowledged {_by_and_until(view['acknowledged'])}")] if row.ack else []
    age = _age((row.closed or now) - row.opened)
    cells: Cells = {
        "State": state_cell(row.state),
        "Kind": row.key.kind,
        "Object": Cell(row.key.path, link=view["link"], notes=[Note(t, "tag") for t in tags if t]),
        "Reason": view["reason"],
        "Open": age,
        "Took": age,
        "Detail": Cell(detail_words(view), notes=notes + ([] if row.closed else _advice(view))),
    }
    return line(
        cells,
        state=("deleted" if row.outcome == "gone" else "recovered") if row.closed else row.state,
        kind=row.key.kind,
        namespace=row.key.namespace,
        cluster=cluster or _destination(view),
        new="1" if row.new and not row.closed else "",
        root=str(row.root) if row.waits else "",
    )


def _roots(places: Iterable[_Place], now: int) -> list[Root]:
    """Largest first. A root that fails in many clusters is one."""
    members: dict[Key, list[tuple[_Place, Row]]] = defaultdict(list)
    own: dict[Key, list[tuple[_Place, Row]]] = defaultdict(list)
    for place in places:
        for row in {one.key: one for one in place.rows}.values():
            own[row.key].append((place, row))
            if row.waits and row.root:
                members[row.root].append((place, row))
    roots = [
        _root(key, own[key], found, now)
        for key, found in members.items()
        if any(not row.quiet and (row.state in STUCK or key.kind == INCIDENT) for _, row in found)
    ]
    return sorted(roots, key=lambda root: (root.is_pause, -root.size))


def _root(
    key: Key, own: list[tuple[_Place, Row]], members: list[tuple[_Place, Row]], now: int
) -> Root:
    waiting = [row for _, row in members]
    clusters = sorted({place.name for place, _ in members})
    own = [(place, row) for place, row in own if place.name in clusters]
    name, state, is_pause = Cell(f"{key.kind} {key.path}"), Cell("not converged"), False
    where = clusters[0] if len(clusters) == 1 else f"{len(clusters)} clusters: {_few(clusters)}"
    reasons = []
    if own:
        place, row = min(own, key=lambda one: worst_first(one[1]))
        view = object_view(row, now, place.guide, [waiting[0].key])
        title = f"Incident {view['reason']}" if view["incident"] else name.text
        name = Cell(title, link=view["link"] if len(clusters) == 1 else None, notes=_advice(view))
        state, is_pause = state_cell(row.state), row.is_pause
        reasons = [None if view["incident"] else one.description.reason for _, one in own]
        reasons.append(view["diagnosis"])
        if _destination(view) not in ("", IN_CLUSTER):
            where = f"{_destination(view)}, from {where}"
    remarks = {
        "not stuck yet": sum(row.state not in STUCK for row in waiting),
        "kept quiet": sum(row.state in STUCK and bool(row.quiet) for row in waiting),
    }
    names = _few(list(dict.fromkeys(row.key.path for row in waiting)))
    return Root(
        id=str(key),
        name=name,
        state=state,
        reason=", ".join(dict.fromkeys(filter(None, reasons))),
        where=where,
        size=len(waiting),
        verb="affected" if key.kind == INCIDENT else "waiting",
        members="; ".join([names, *(f"{n} {words}" for words, n in remarks.items() if n)]),
        is_pause=is_pause,
    )


def _few(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + ", …" * bool(names[3:])


def scan_page(scan: Scan, cluster: str, guide: Guide, show_labels: Sequence[str]) -> Page:
    rows = [
        Row(
            one.key,
            replace(one.describe(show_labels), detail=one.verdict.detail),
            scan.time,
            root=one.incident or (one.root if isinstance(one.root, Key) else None),
            waits=bool(one.incident) or one.waits,
        )
        for result in scan.kinds.values()
        for one in unsynced(result)
    ]
    rows.sort(key=lambda row: (row.state not in STUCK, row.is_pause, WORST_FIRST.index(row.state)))
    # An incident stands as the worst of its members, which comes first.
    states = {row.root: row.state for row in reversed(rows)}
    incidents = [
        Row(key, Description(states[key], one.reason, extras=one.extras), scan.time)
        for key, one in scan.incidents.items()
        if key in states
    ]
    lines = [_line(row, scan.time, guide) for row in rows]
    scope, threshold = scope_view(scan.scope)["summary"], format_duration(scan.threshold)
    return Page(
        title=f"GitOps drift: {cluster}",
        verdict=scan_verdict(scan),
        subtitle=f"{scope} · {format_time(scan.time)} · threshold {threshold}",
        kinds=[kind_view(k) for k in summarize(scan) if not is_empty_extra(scan.kinds[k.kind])],
        tables=[Table("Not synced", ["State", "Kind", "Object", "Reason", "Detail"], lines)],
        notes=[f"{name}: {text}" for name, one in scan.kinds.items() for text in remark_lines(one)],
        roots=_roots([_Place(cluster, guide, [*rows, *incidents])], scan.time),
    )


def digest_page(digest: Digest, cluster: str, guides: Guides, notes: Sequence[str]) -> Page:
    guide = guides.of(cluster)
    view = digest_view(digest, guide, grouped=False)

    def table(title: str, columns: Sequence[str], rows: Sequence[Row]) -> Table:
        return Table(title, columns, [_line(row, digest.time, guide) for row in rows])

    stuck = "State", "Kind", "Object", "Reason", "Open", "Detail"
    ended = "Kind", "Object", "Reason", "Took"
    ongoing = [*digest.incidents, *digest.attention, *digest.quiet, *digest.pending]
    silences = [f"Silence {one['pattern']} {_by_and_until(one)}" for one in view["silences"]]
    return Page(
        title=f"GitOps digest: {cluster}",
        verdict=view["verdict"],
        subtitle=f"{view['scope']['summary']} · {view['time']} · changes since {view['since']}",
        kinds=view["kinds"],
        tables=[
            table("Needs a person", stuck, digest.attention),
            table("Unknown", ["State", "Kind", "Object", "Reason", "Detail"], digest.unknown),
        ],
        later=[
            table("Recovered", ended, digest.recovered),
            table("Deleted while stuck", ended, digest.gone),
            table("Kept quiet", stuck, digest.quiet),
        ],
        notes=[*notes, *filter(None, [digest.error]), *view["remarks"], *silences],
        roots=_roots([_Place(cluster, guide, ongoing)], digest.time),
        trend=view["trend"],
        stuck_now=view["stuck_now"],
    )


def _seen_in(cluster: str, *, has_stopped: bool) -> str:
    return f"{cluster} (not reporting)" if has_stopped else cluster


def _cluster_line(cluster: Cluster, view: View) -> Line:
    notes = [Note("at its last run")] if cluster.standing == "quiet" else []
    cells: Cells = {
        "Cluster": cluster.name,
        "Standing": _STANDINGS[cluster.standing],
        "Stuck": Cell(str(view["stuck"]), view["stuck"], notes=notes)
        if view["known"]
        else "unknown",
        "Last run": view["last_run"],
        "Summary": view["summary"],
    }
    return line(cells, cluster=cluster.name)


def _shared_line(shared: SharedRow, now: int, guides: Guides) -> Line:
    """With a part for each cluster, which takes its place under a filter."""
    parts, places = [], []
    for name, row in shared.rows.items():
        part = _line(row, now, guides.of(name), name)
        where = _seen_in(name, has_stopped=name in shared.last_seen_in)
        parts.append(part._replace(cells=part.cells | {"Clusters": Cell(where, 1)}))
        words = f"{where}: {row.state} {part.cells['Open'].text}" + ", kept quiet" * bool(row.quiet)
        places.append(Note(words, link=part.cells["Object"].link))
    if len(parts) == 1:
        return parts[0]
    reasons = dict.fromkeys(part.cells["Reason"].text for part in parts)
    detail = parts[0].cells["Detail"]
    cells: Cells = {
        "Object": shared.key.path,
        "Reason": ", ".join(reasons),
        "Open": _age(now - shared.opened),
        "Clusters": Cell(plural(len(parts), "cluster"), len(parts), notes=places),
        "Detail": detail._replace(text=f"In {next(iter(shared.rows))}: {detail.text}"),
    }
    return line({**parts[0].cells, **cells})._replace(parts=parts)


def _fleet_kind(kind: str, fleet: Fleet) -> View:
    view = kind_view(KindSummary(kind, "ok", fleet.by_kind[kind]))
    if unread := sum(kind in cluster.unread for cluster in fleet.clusters):
        words = f"{view['summary']}; incomplete: not read in {plural(unread, 'cluster')}"
        view |= {"status": "failed", "summary": words.removeprefix("none; ")}
    return view


def fleet_page(fleet: Fleet, guides: Guides) -> Page:
    view = fleet_view(fleet, guides.kinds)
    unwell = {one["name"] for one in view["unwell"]}
    clusters = list(map(_cluster_line, fleet.clusters, view["clusters"]))
    columns = "Cluster", "Standing", "Stuck", "Last run", "Summary"
    objects = [_shared_line(one, fleet.time, guides) for one in fleet.objects]
    places = [
        _Place(
            _seen_in(one.name, has_stopped=one.standing == "quiet"),
            guides.of(one.name),
            [*one.stuck, *one.pending, *one.roots],
        )
        for one in fleet.clusters
    ]
    notes = {
        "Counted as at their last run": [c.name for c in fleet.clusters if c.standing == "quiet"],
        "In no count, since nothing is known": [c.name for c in fleet.clusters if not c.last_run],
    }
    return Page(
        title="GitOps fleet",
        verdict=view["verdict"],
        subtitle=f"what each cluster's reporter watches · {view['time']}",
        kinds=[_fleet_kind(kind, fleet) for kind in fleet.by_kind],
        tables=[
            Table(
                "Stuck objects",
                ["State", "Kind", "Object", "Reason", "Open", "Clusters", "Detail"],
                objects,
            ),
            Table(
                "Clusters that need a look",
                columns,
                [c for c in clusters if c.facets["cluster"] in unwell],
            ),
        ],
        later=[
            Table(
                "Clusters with nothing stuck",
                columns,
                [c for c in clusters if c.facets["cluster"] not in unwell],
            )
        ],
        notes=[f"{words}: {', '.join(names)}" for words, names in notes.items() if names],
        roots=_roots(places, fleet.time),
        trend=view["trend"],
        stuck_now=view["stuck_now"],
    )
