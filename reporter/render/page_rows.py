"""One object as a row of a page."""

from reporter.notify.rows import Row
from reporter.render import report
from reporter.render.guides import Guides
from reporter.render.page_model import Cell, Cells, Line, Note, duration_cell, line, state_cell
from reporter.render.views import View, row_view
from reporter.render.words import joined
from reporter.rules.times import format_age

_LINKS = {"runbook": "Runbook", "commit_link": "Commit"}
_ENDED_IN_A_GAP = Cell("unknown", notes=[Note("It ended during a gap in the runs.")])


def age_cell(seconds: int) -> Cell:
    return Cell(format_age(seconds), seconds)


def cluster_words(row: Row) -> str:
    return f"{row.cluster} (not reporting)" if row.last_seen else row.cluster


def advice_notes(view: View) -> list[Note]:
    notes = [Note("`".join(view["next_step_parts"]), "step"), Note(view["command"], "code")]
    notes += [Note(words, "link", view[name]) for name, words in _LINKS.items() if view[name]]
    return [note for note in notes if note.text]


def by_and_until(view: View) -> str:
    """Describes a silence or an acknowledgement."""
    words = joined(" ", view["by"] and f"by {view['by']}", f"until {view['until']}")
    return joined(": ", words, view["comment"])


def is_new(row: Row) -> bool:
    return row.new and not row.closed


def facets_of(row: Row, *, in_fleet: bool) -> dict[str, str]:
    """A fleet is filtered by the cluster that reports, and one cluster's page by destination."""
    state = str(row.state)
    if row.closed:
        state = "deleted" if row.outcome == "gone" else "recovered"
    destination = row.description.extras.destination
    return {
        "state": state,
        "kind": row.key.kind,
        "namespace": row.key.namespace,
        "cluster": row.cluster if in_fleet else (destination and destination.cluster) or "",
        "new": "1" if is_new(row) else "",
        "root": str(row.root or ""),
    }


def object_line(row: Row, now: int, guides: Guides, *, in_fleet: bool = False) -> Line:
    """Has every cell that an object can have. Each table picks its own columns."""
    view = row_view(row, now, guides.of(row.cluster))
    tags = is_new(row) and "new", row.again and "recovered, then broke again", view["quiet"]
    notes = [Note(f"Acknowledged {by_and_until(view['acknowledged'])}")] if row.ack else []
    cells: Cells = {
        "State": state_cell(row.state),
        "Kind": row.key.kind,
        "Object": Cell(row.key.path, link=view["link"], notes=[Note(t, "tag") for t in tags if t]),
        "Reason": view["reason"],
        "Open": age_cell((row.closed or now) - row.opened),
        "Took": _ENDED_IN_A_GAP if row.took is None else duration_cell(row.took),
        "Clusters": Cell(cluster_words(row), 1),
        "Detail": Cell(report.detail_words(view), notes=[*notes, *advice_notes(view)]),
    }
    return line(cells, **facets_of(row, in_fleet=in_fleet))
