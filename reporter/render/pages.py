"""The scan, the digest and the fleet as pages, from the same views and grouping as messages."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from operator import attrgetter

from msgspec.structs import replace

from reporter.notify.digest import Digest, Row, summarize
from reporter.notify.fleet import Cluster, Fleet, SharedRow
from reporter.render.guides import Guides
from reporter.render.page_model import (
    Cell,
    Facets,
    Line,
    Note,
    Page,
    Root,
    Table,
    cells,
    count_cell,
    state_cell,
)
from reporter.render.report import (
    detail_words,
    is_empty_extra,
    remark_lines,
    scan_verdict,
    unsynced,
)
from reporter.render.summaries import digest_view, fleet_view, kind_view, scope_view
from reporter.render.views import Guide, View, object_view, plural, under_roots
from reporter.rules.findings import (
    FROZEN,
    INCIDENT,
    STUCK,
    WAITING_REASONS,
    WORST_FIRST,
    Description,
    Finding,
    Key,
    Moment,
    State,
    root_of,
)
from reporter.rules.reading.showing import IN_CLUSTER
from reporter.rules.scans import Scan
from reporter.rules.times import format_age, format_duration, format_time
from reporter.tracking.stored import KindSummary

_OBJECT_COLUMNS = ("State", "Kind", "Object", "Reason")
_NAME = attrgetter("name")
_LINKS = {"runbook": "Runbook", "commit_link": "Commit"}
_STANDINGS = {
    "never reported": Cell("never reported", 0, "blocked"),
    "unreadable": Cell("unreadable", 1, "blocked"),
    "quiet": Cell("not reporting", 2, "blocked"),
    "blind": Cell("reporting a fault", 3, "stale"),
    "reporting": Cell("reporting", 4, "synced"),
}


def _age(seconds: int) -> Cell:
    return Cell(format_age(seconds), seconds)


def _name(view: View, *tags: str | None) -> Cell:
    return Cell(view["path"], link=view["link"], notes=[Note(one, "tag") for one in tags if one])


def _advice(view: View) -> list[Note]:
    notes = [Note(view["next_step"], "step"), Note(view["command"], "code")]
    notes += [Note(words, "link", view[name]) for name, words in _LINKS.items() if view[name]]
    return [note for note in notes if note.text]


def _detail(view: View) -> Cell:
    notes = [] if view["over"] else _advice(view)
    if ack := view["acknowledged"]:
        notes.insert(0, Note(f"Acknowledged {_by_and_until(ack)}"))
    return Cell(detail_words(view), notes=notes)


def _by_and_until(view: View) -> str:
    words = f"by {view['by']} " * bool(view["by"]) + f"until {view['until']}"
    return f"{words}: {view['comment']}" if view["comment"] else words


def _destination(view: View) -> str:
    return str((view["destination"] or {}).get("cluster", ""))


class _Grouping:
    """One cluster's roots. What waits on each is counted as it is for a message."""

    def __init__(
        self, rows: Sequence[Row], roots: Sequence[Row], guide: Guide, now: int, cluster: str
    ) -> None:
        """`roots` has the incidents, and describes a root that is not among `rows`."""
        self.roots: list[Root] = []
        self._ids: dict[Key, str] = {}
        known = {row.key: row for row in roots}
        for row, waiting in under_roots(rows, [one for one in roots if one.key.kind == INCIDENT]):
            if not waiting:
                continue
            key = row.root if row.waits and row.root else row.key
            own = known.get(key) if row.waits else row
            view = object_view(own, now, guide, waiting) if own else None
            self.roots.append(_root(key, view, waiting, cluster))
            self._ids |= dict.fromkeys(waiting, self.roots[-1].id)

    def facets(self, view: View, cluster: str) -> Facets:
        key = Key(view["kind"], view["namespace"], view["name"])
        return {
            "state": "recovered" if view["over"] else view["state"],
            "kind": key.kind,
            "namespace": key.namespace,
            "cluster": cluster,
            "new": "1" if view.get("new") and not view["over"] else "",
            "root": "" if view["over"] else self._ids.get(key, ""),
        }


def _root(key: Key, view: View | None, waiting: Sequence[Key], cluster: str) -> Root:
    name, state, reason, place = Cell(f"{key.kind} {key.path}"), Cell("not converged"), "", cluster
    if view:
        title = "One incident" if view["incident"] else name.text
        name = Cell(title, link=view["link"], notes=_advice(view))
        state = state_cell(view["state"])
        reason = ", ".join(filter(None, [view["reason"], view["diagnosis"]]))
        if _destination(view) not in ("", IN_CLUSTER):
            place = f"{_destination(view)}, from {cluster}"
    names = [one.path for one in waiting]
    return Root(f"{key} in {cluster}", name, state, reason, place, names, key.kind == INCIDENT)


def _largest_first(roots: Iterable[Root]) -> list[Root]:
    return sorted(roots, key=lambda root: -len(root.waiting))


def _finding_row(finding: Finding, scan: Scan, show_labels: Sequence[str]) -> Row:
    """As the first run would record it."""
    verdict, root = finding.verdict, finding.incident or root_of(finding.cause)
    waits = verdict.state in STUCK and (finding.waits or verdict.reason in WAITING_REASONS)
    said = replace(finding.describe(show_labels), detail=verdict.detail)
    return Row(
        finding.key, said, scan.time, root=root, waits=bool(finding.incident or (root and waits))
    )


def _incident_rows(scan: Scan, rows: Sequence[Row]) -> Iterable[Row]:
    for key, found in scan.incidents.items():
        stuck = [row.state in STUCK for row in rows if row.root == key]
        by_age = Moment(scan.time, scan.threshold).state_since(found.since)
        state = State.STALE if 2 * sum(stuck) > len(stuck) else by_age
        said = Description(state, found.reason, detail=found.detail, extras=found.extras)
        yield Row(key, said, scan.time)


def scan_page(scan: Scan, cluster: str, guide: Guide, show_labels: Sequence[str]) -> Page:
    findings = [one for result in scan.kinds.values() for one in unsynced(result)]
    rows = [
        _finding_row(one, scan, show_labels) for one in findings if one.verdict.reason != FROZEN
    ]
    rows.sort(key=lambda row: WORST_FIRST.index(row.state))
    grouping = _Grouping(rows, [*rows, *_incident_rows(scan, rows)], guide, scan.time, cluster)
    lines = [
        Line(
            cells(
                state_cell(view["state"]), view["kind"], _name(view), view["reason"], _detail(view)
            ),
            [grouping.facets(view, _destination(view))],
        )
        for view in (object_view(row, scan.time, guide) for row in rows)
    ]
    scope, threshold = scope_view(scan.scope)["summary"], format_duration(scan.threshold)
    return Page(
        title=f"GitOps drift: {cluster}",
        verdict=scan_verdict(scan),
        subtitle=f"{scope} · {format_time(scan.time)} · threshold {threshold}",
        kinds=[
            kind_view(summary)
            for summary in summarize(scan)
            if not is_empty_extra(scan.kinds[summary.kind])
        ],
        tables=[Table("Not synced", [*_OBJECT_COLUMNS, "Detail"], lines)],
        notes=[
            f"{result.kind.name}: {line}"
            for result in scan.kinds.values()
            for line in remark_lines(result)
        ],
        roots=_largest_first(grouping.roots),
    )


def _digest_notes(view: View) -> list[str]:
    counted = {
        "Frozen statuses": view["frozen"],
        "Not fully judged, for lack of a list": view["undecided"],
        "Synced with auto-sync off": view["manual"],
    }
    notes = [view["error"]] if view["error"] else []
    notes += [f"{words}: {count}" for words, count in counted.items() if count]
    notes += ["Not delivered to {sink}: {summary}".format(**lost) for lost in view["lost"]]
    return notes + [f"Silence {one['pattern']} {_by_and_until(one)}" for one in view["silences"]]


def digest_page(
    digest: Digest, cluster: str, guide: Guide, roots: Sequence[Row], notes: Sequence[str]
) -> Page:
    view = digest_view(digest, guide, grouped=False)
    grouping = _Grouping(digest.attention, roots, guide, digest.time, cluster)

    def stuck(row: Row, one: View) -> list[Cell]:
        tags = one["new"] and "new", one["again"] and "recovered, then broke again", one["quiet"]
        state, age = state_cell(one["state"]), _age((row.closed or digest.time) - row.opened)
        return cells(state, one["kind"], _name(one, *tags), one["reason"], age, _detail(one))

    def ended(row: Row, one: View) -> list[Cell]:
        name = _name(one, one["again"] and "stuck again")
        return cells(one["kind"], name, one["outcome"], _age(row.closed - row.opened))

    def lines(name: str, make: Callable[[Row, View], list[Cell]]) -> list[Line]:
        return [
            Line(make(row, one), [grouping.facets(one, _destination(one))])
            for row, one in zip(getattr(digest, name), view[name], strict=True)
        ]

    columns = [*_OBJECT_COLUMNS, "Open", "Detail"]
    return Page(
        title=f"GitOps digest: {cluster}",
        verdict=view["verdict"],
        subtitle=f"{view['scope']['summary']} · {view['time']} · changes since {view['since']}",
        kinds=view["kinds"],
        tables=[
            Table("Needs a person", columns, lines("attention", stuck)),
            Table("Recovered", ["Kind", "Object", "Outcome", "Took"], lines("recovered", ended)),
            Table("Kept quiet", columns, lines("quiet", stuck)),
        ],
        notes=[*notes, *_digest_notes(view)],
        roots=_largest_first(grouping.roots),
        trend=view["trend"],
    )


def _place(cluster: str, *, is_reporting: bool) -> str:
    return cluster if is_reporting else f"{cluster} (not reporting)"


def _cluster_line(cluster: Cluster, view: View) -> Line:
    stuck = count_cell(view["stuck"]) if cluster.last_run else Cell("unknown", -1)
    if cluster.standing == "quiet":
        stuck = stuck._replace(notes=[Note("at its last run")])
    row = cells(
        cluster.name, _STANDINGS[cluster.standing], stuck, view["last_run"], view["summary"]
    )
    return Line(row, [{"cluster": cluster.name}])


def _shared_line(
    shared: SharedRow, fleet: Fleet, guides: Guides, groupings: Mapping[str, _Grouping]
) -> Line:
    views = {
        name: object_view(row, fleet.time, guides.of(name)) for name, row in shared.rows.items()
    }
    worst = views[
        min(
            views, key=lambda one: (views[one]["state"] != shared.state, one in shared.last_seen_in)
        )
    ]
    # Each cluster has its own link, so with several it is their names that lead somewhere.
    name = _name(
        worst if len(views) == 1 else worst | {"link": None},
        f"kept quiet in {', '.join(shared.quiet_in)}" if shared.quiet_in else None,
    )
    places = [
        Note(_place(one, is_reporting=one not in shared.last_seen_in), "link", view["link"])
        for one, view in sorted(views.items())
    ]
    row = cells(
        state_cell(shared.state),
        shared.key.kind,
        name,
        ", ".join(shared.reasons),
        _age(fleet.time - shared.opened),
        count_cell(len(views))._replace(notes=places),
        _detail(worst),
    )
    return Line(row, [groupings[one].facets(view, one) for one, view in views.items()])


def _fleet_kind(kind: str, fleet: Fleet) -> View:
    view = kind_view(KindSummary(kind, "ok", fleet.by_kind[kind]))
    if unread := sum(kind in cluster.unread for cluster in fleet.clusters):
        words = f"{view['summary']}; incomplete: not read in {plural(unread, 'cluster')}"
        view |= {"status": "failed", "summary": words.removeprefix("none; ")}
    return view


def fleet_page(fleet: Fleet, guides: Guides) -> Page:
    view = fleet_view(fleet, guides.kinds)
    groupings = {}
    # The shards of one cluster each have a state, and share its name.
    for name, group in groupby(sorted(fleet.clusters, key=_NAME), _NAME):
        shards = list(group)
        heard = [row for one in shards for row in one.stuck if not row.quiet]
        roots = [row for one in shards for row in one.roots]
        words = _place(name, is_reporting=any(one.standing != "quiet" for one in shards))
        groupings[name] = _Grouping(heard, roots, guides.of(name), fleet.time, words)
    clusters = list(map(_cluster_line, fleet.clusters, view["clusters"]))
    objects = [_shared_line(one, fleet, guides, groupings) for one in fleet.objects]
    notes = []
    if stopped := [one.name for one in fleet.clusters if one.standing == "quiet"]:
        notes.append(f"Counted as at their last run: {', '.join(stopped)}")
    if unknown := [one.name for one in fleet.clusters if not one.last_run]:
        notes.append(f"In no count, since nothing is known: {', '.join(unknown)}")
    return Page(
        title="GitOps fleet",
        verdict=view["verdict"],
        subtitle=f"what each cluster's reporter watches · {view['time']}",
        kinds=[_fleet_kind(kind, fleet) for kind in fleet.by_kind],
        tables=[
            Table("Clusters", ["Cluster", "Standing", "Stuck", "Last run", "Summary"], clusters),
            Table("Stuck objects", [*_OBJECT_COLUMNS, "Open", "Clusters", "Detail"], objects),
        ],
        notes=notes,
        roots=_largest_first(root for one in groupings.values() for root in one.roots),
        trend=view["trend"],
    )
