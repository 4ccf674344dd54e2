"""What any page is made of, and its rendering as HTML, Markdown or aligned text."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import jinja2

from reporter.render.templates import bundled_text
from reporter.render.views import View
from reporter.rules.findings import WORST_FIRST, State

_FILTERS = ("outcome", "state", "kind", "namespace", "cluster", "new")
_MARKS = {"synced": "✓", "pending": "◔", "stale": "▲", "blocked": "✗", "unknown": "?"}
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|~#!$<>&@]|:(?=//)")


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


Cells = dict[str, Cell | str | None]


class Line(NamedTuple):
    cells: dict[str, Cell]
    facets: dict[str, str]
    """What the exact filters compare. A row that lacks a facet is not subject to its filter."""
    parts: Sequence["Line"] = ()
    """The rows that it sums up."""


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: list[Line]


class Page(NamedTuple):
    title: str
    verdict: str
    subtitle: str
    notes: Sequence[str]
    tables: Sequence[Table]
    """What needs a person. It stands before the figures, and `later` after them."""
    later: Sequence[Table] = ()
    kinds: Sequence[View] = ()
    trend: Sequence[View] = ()
    stuck_now: int = 0

    def choices(self) -> dict[str, list[str]]:
        """For each exact filter that some row has a value for, the values."""
        rows = [row for table in (*self.tables, *self.later) for row in table.rows]
        every = [one.facets for row in rows for one in row.parts or [row]]
        found = {name: {one.get(name, "") for one in every} - {""} for name in _FILTERS}
        return {name: sorted(values) for name, values in found.items() if values}


def line(cells: Cells, **facets: str) -> Line:
    return Line({k: v if isinstance(v, Cell) else Cell(v or "") for k, v in cells.items()}, facets)


def state_cell(state: State) -> Cell:
    return Cell(str(state), -WORST_FIRST.index(state), str(state))


def _markdown(value: object) -> str:
    def escaped(found: re.Match[str]) -> str:
        return f"&#{ord(found[0])};" if found[0] in "<>&@:" else "\\" + found[0]

    return _MARKDOWN_SPECIAL.sub(escaped, str(value))


def render_page(page: Page, output: str, max_rows: int) -> str:
    if output == "text":
        return "\n".join(_text_lines(page, max_rows))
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
    yield from (f"  {note}" for note in (page.subtitle, *page.notes))
    for table in page.tables:
        rows = table.rows[: max_rows or None]
        shown = [[row.cells[name].text or "-" for name in table.columns] for row in rows]
        if not shown:
            continue
        grid = [[name.upper() for name in table.columns], *shown]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        yield ""
        yield from ("  ".join(map(str.ljust, texts, widths)).rstrip() for texts in grid)
        if more := len(table.rows) - len(shown):
            yield f"… +{more} more"
