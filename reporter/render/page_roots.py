"""The table of root causes, which the scan, the digest and the fleet share."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import urlencode

from reporter.notify.rows import Row, by_root, worst_first
from reporter.render.guides import Guides
from reporter.render.page_model import Cell, Cells, Line, Member, Table, line, state_cell
from reporter.render.page_rows import advice_notes, cluster_words, facets_of
from reporter.render.report import detail_words
from reporter.render.views import described, row_view
from reporter.render.words import counted, few, joined
from reporter.rules.findings import INCIDENT, STUCK, Key
from reporter.rules.ordering import natural

_COLUMNS = ("State", "Root", "Reason", "Where", "Waiting", "Detail")


def roots_table(rows: Iterable[Row], now: int, guides: Guides, *, in_fleet: bool = False) -> Table:
    """Failures come first, and then the largest. A root that fails in many clusters is one row."""
    rows = sorted(rows, key=worst_first)
    members, own = by_root(rows), defaultdict(list)
    for row in rows:
        own[row.key].append(row)
    keys = [key for key, waiting in members.items() if not all(row.quiet for row in waiting)]
    keys.sort(key=lambda key: (bool(own[key]) and own[key][0].is_pause, -len(members[key])))
    lines = []
    for key in keys:
        root = _root_line(key, own[key], members[key], now, guides)
        found_by = [_member(row, root, in_fleet=in_fleet) for row in members[key]]
        lines.append(root._replace(members=found_by))
    return Table("Root causes", _COLUMNS, lines)


def _member(row: Row, root: Line, *, in_fleet: bool) -> Member:
    """Its text includes the root's name and reason, so that a search for those finds the root."""
    of_root = root.cells["Root"].text, root.cells["Reason"].text
    own = row.state, row.key.kind, row.key.path, row.reason, detail_words(described(row))
    text = joined(" ", *of_root, *own, cluster_words(row))
    return Member(facets_of(row, in_fleet=in_fleet), text)


def _names(waiting: Sequence[Row]) -> str:
    remarks = {
        "not stuck yet": sum(row.state not in STUCK for row in waiting),
        "kept quiet": sum(row.state in STUCK and bool(row.quiet) for row in waiting),
    }
    paths = sorted({row.key.path for row in waiting}, key=natural)
    return "; ".join([few(paths), *counted(remarks)])


def _clusters(rows: Iterable[Row]) -> str:
    names = sorted(set(map(cluster_words, rows)), key=natural)
    return f"{len(names)} clusters: {few(names)}" if len(names) > 1 else names[0]


def _root_line(key: Key, own: list[Row], waiting: list[Row], now: int, guides: Guides) -> Line:
    """`own` has the root's own row from each cluster where it is not synced. It may be empty."""
    names, where = _names(waiting), _clusters([*own, *waiting])
    count = f"{len(waiting)} {'affected' if key.kind == INCIDENT else 'waiting'}"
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
            "Detail": Cell(names, notes=advice_notes(view)),
        }
    return line(cells)
