"""What any page is made of, and its rendering as HTML, Markdown or aligned text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from reporter.render.templates import bundled_text
from reporter.render.views import View
from reporter.rules.findings import WORST_FIRST, State

FILTERS = ("state", "kind", "namespace", "cluster")
_MARKS = {"synced": "✓", "pending": "◔", "stale": "▲", "blocked": "✗", "unknown": "?"}
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|~#!$<>&@]|:(?=//)")

Facets = dict[str, str]
"""What the exact filters compare. A row that lacks a facet is not subject to its filter."""


class Note(NamedTuple):
    text: str
    style: Literal["line", "tag", "step", "code", "link"] = "line"
    link: str | None = None


class Cell(NamedTuple):
    text: str
    order: int | None = None
    """What to sort by, where the text will not do."""
    state: str | None = None
    """Gives it that state's mark and colour."""
    link: str | None = None
    notes: Sequence[Note] = ()


class Line(NamedTuple):
    cells: list[Cell]
    facets: Sequence[Facets] = ({},)
    """One set for each cluster that it stands for. It is shown if any passes the filters."""


@dataclass
class Table:
    title: str
    columns: Sequence[str]
    rows: list[Line]


@dataclass
class Root:
    id: str
    """The `root` facet of the rows that wait on it."""
    name: Cell
    state: Cell
    reason: str
    cluster: str
    waiting: list[str]
    is_incident: bool


@dataclass
class Page:
    title: str
    verdict: str
    subtitle: str
    tables: list[Table]
    kinds: list[View] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    roots: list[Root] = field(default_factory=list)
    trend: list[View] = field(default_factory=list)

    def choices(self) -> dict[str, list[str]]:
        """For each exact filter that some row has a value for, the values."""
        every = [one for table in self.tables for row in table.rows for one in row.facets]
        found = {name: {one.get(name, "") for one in every} - {""} for name in (*FILTERS, "new")}
        return {name: sorted(values) for name, values in found.items() if values}


def cells(*values: Cell | str | None) -> list[Cell]:
    return [value if isinstance(value, Cell) else Cell(value or "") for value in values]


def state_cell(state: str) -> Cell:
    return Cell(str(state), WORST_FIRST.index(State(state)), str(state))


def count_cell(count: int) -> Cell:
    return Cell(str(count), count)


def _markdown(value: object) -> str:
    def escaped(found: re.Match[str]) -> str:
        return f"&#{ord(found[0])};" if found[0] in "<>&@:" else "\\" + found[0]

    return _MARKDOWN_SPECIAL.sub(escaped, str(value))


def render_page(page: Page, output: str, max_rows: int) -> str:
    if output == "text":
        return "\n".join(_text_lines(page, max_rows))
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


def _text_lines(page: Page, max_rows: int) -> Iterator[str]:
    yield f"{page.title}: {page.verdict}"
    yield from (f"  {line}" for line in (page.subtitle, *page.notes))
    for table in page.tables:
        shown = [[cell.text or "-" for cell in row.cells] for row in table.rows[: max_rows or None]]
        if not shown:
            continue
        grid = [[name.upper() for name in table.columns], *shown]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        yield ""
        yield from ("  ".join(map(str.ljust, texts, widths)).rstrip() for texts in grid)
        if more := len(table.rows) - len(shown):
            yield f"… +{more} more"
