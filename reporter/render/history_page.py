"""The history as a page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from reporter.render.history import label_names
from reporter.render.page_model import (
    Cell,
    Cells,
    Line,
    Page,
    Table,
    duration_cell,
    line,
    name_list,
    state_cell,
)
from reporter.render.views import View
from reporter.render.words import joined, plural
from reporter.rules.findings import Key
from reporter.tracking.figures import LABEL

COVERAGE_LINES_IN_HEADER = 4
_FACETS = ("outcome", "state", "kind", "namespace", "cluster")
_COVERAGE_TITLE = "What the record covers"


def _heading(by: str) -> str:
    return by if by.startswith(LABEL) else by.capitalize()


def _group_line(group: View, by: str) -> Line:
    counts = ("episodes", "objects", "open")
    cells: Cells = {
        _heading(by): group["value"] or "(none)",
        **{name.capitalize(): Cell(str(group[name]), group[name]) for name in counts},
        "Stuck in period": duration_cell(group["stuck_seconds"]),
        "Median to recover": duration_cell(group["median_recovery_seconds"]),
        "P90": duration_cell(group["p90_recovery_seconds"]),
    }
    return line(cells)


def _groups_table(view: View) -> Table:
    lines = [_group_line(one, view["by"]) for one in view["groups"]]
    return Table(f"By {view['by']}", list(lines[0].cells) if lines else [], lines)


def _ranking_tables(view: View) -> Iterator[Table]:
    for ranking in view.get("rankings", ()):
        by = ranking["by"]
        yield Table(
            f"Breaks most, by {by}",
            [_heading(by), "Episodes", "Stuck in period"],
            [_group_line(one, by) for one in ranking["most_episodes"]],
        )
        yield Table(
            f"Slowest to mend, by {by}",
            [_heading(by), "Episodes", "Median to recover"],
            [_group_line(one, by) for one in ranking["slowest_to_recover"]],
        )


def _episode_line(view: View, labels: Sequence[str]) -> Line:
    outcome, state = view["outcome"], view["state"]
    cells: Cells = {
        "Outcome": Cell(outcome, state="synced" if outcome == "synced" else None),
        "State": f"was {state}" if view["closed_at"] else state_cell(state),
        "Kind": view["kind"],
        "Object": Key(view["kind"], view["namespace"], view["name"]).path,
        "Reason": joined(", ", view["reason"], view["diagnosis"]),
        "Stuck at": view["stuck_at"].replace("T", " "),
        "Stuck in period": duration_cell(view["stuck_seconds"]),
        "Took": duration_cell(view["recovery_seconds"]),
        "Cluster": view["cluster"],
        "Project": view["project"],
        **{LABEL + name: view["labels"].get(name) for name in labels},
    }
    return line(cells, **{name: view[name] for name in _FACETS})


def _episodes_table(view: View, *, is_fleet: bool) -> Table:
    labels = label_names(view)
    columns = [
        "Outcome",
        "State",
        "Kind",
        "Object",
        "Reason",
        "Stuck at",
        "Stuck in period",
        "Took",
    ]
    if is_fleet:
        columns.append("Cluster")
    teams = ["Project"] if any(one["project"] for one in view["episodes"]) else []
    teams += [LABEL + name for name in labels]
    lines = [_episode_line(one, labels) for one in view["episodes"]]
    hint = "“Took” is the time from when a difference was first seen until the object was synced."
    return Table("Episodes", [*columns, *teams], lines, hint, wrapped=teams)


def _coverage(view: View) -> list[tuple[str, str]]:
    """Pairs of clusters and what their record covers. Clusters that say the same share a pair."""
    clusters = defaultdict(list)
    for one in sorted(view["clusters"], key=lambda one: not one["gap"]):
        clusters[one["gap"] or "complete for the whole period"].append(one["name"])
    if len(clusters) == 1 and len(view["clusters"]) > 1:
        return [("Every cluster", words) for words in clusters]
    return [(name_list(list(dict.fromkeys(names))), words) for words, names in clusters.items()]


def _totals(total: View) -> Iterator[str]:
    if total["episodes"]:
        yield f"Time stuck within the period: {duration_cell(total['stuck_seconds']).text}"
    if total["median_recovery_seconds"] is not None:
        median = duration_cell(total["median_recovery_seconds"]).text
        p90 = duration_cell(total["p90_recovery_seconds"]).text
        yield f"Time to recover: median {median}, 90th percentile {p90}"


def history_page(view: View) -> Page:
    names, coverage = list({one["name"] for one in view["clusters"]}), _coverage(view)
    notes, later = [f"{clusters}: {words}" for clusters, words in coverage], []
    if len(coverage) > COVERAGE_LINES_IN_HEADER:
        incomplete = plural(len({one["name"] for one in view["clusters"] if one["gap"]}), "cluster")
        notes = [f"The record of {incomplete} is incomplete; see “{_COVERAGE_TITLE}” below"]
        lines = [line({"Clusters": clusters, "Record": words}) for clusters, words in coverage]
        later = [Table(_COVERAGE_TITLE, ["Clusters", "Record"], lines)]
    table = _groups_table(view) if "by" in view else _episodes_table(view, is_fleet=len(names) > 1)
    scope = "all objects" if view["pattern"] == "*" else f"objects matching {view['pattern']}"
    return Page(
        title=f"GitOps history: {names[0] if len(names) == 1 else plural(len(names), 'cluster')}",
        verdict=view["verdict"],
        subtitle=f"{scope} · {view['since']} to {view['time']}",
        notes=[*notes, *_totals(view["total"])],
        rankings=list(_ranking_tables(view)),
        tables=[table],
        later=later,
    )
