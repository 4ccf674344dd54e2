"""What any page is made of, and its rendering as HTML, Markdown or aligned text."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import jinja2

from reporter.render.templates import bundled_text
from reporter.render.views import View
from reporter.rules.findings import WORST_FIRST, State
from reporter.rules.ordering import natural
from reporter.rules.times import DAY, MINUTE, format_duration

NAMES_LISTED = 10
_FILTERS = ("outcome", "state", "kind", "namespace", "cluster", "new")
_MARKS = {"synced": "✓", "pending": "◔", "stale": "▲", "blocked": "✗", "unknown": "?"}
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|~#!$<>&@]|:(?=//)")


class Note(NamedTuple):
    text: str
    style: Literal["line", "tag", "step", "code", "link"] = "line"
    """In a `step`, each command stands between backticks."""
    link: str | None = None


class Cell(NamedTuple):
    text: str
    order: int | None = None
    """The column sorts by this number, if the text would sort wrongly."""
    state: str | None = None
    """The cell gets this state's mark and colour."""
    link: str | None = None
    notes: Sequence[Note] = ()


Cells = dict[str, Cell | str | None]


class Member(NamedTuple):
    """What the filters and the search know of an object that waits on a root."""

    facets: dict[str, str]
    text: str


class Line(NamedTuple):
    cells: dict[str, Cell]
    facets: dict[str, str]
    """The values that the filters compare. A filter ignores a row that lacks its facet."""
    parts: Sequence["Line"] = ()
    """In a fleet, the same object's row in each cluster."""
    members: Sequence[Member] = ()
    """A root cause passes the filters if one of its members does."""


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: list[Line]
    hint: str = ""
    """A sentence on how to read the table."""
    wrapped: Sequence[str] = ()
    """On a screen, these last columns continue on a further line of each row."""


class Page(NamedTuple):
    """From the top: the header, `rankings`, `tables`, the kinds and the trend, and `later`."""

    title: str
    verdict: str
    subtitle: str
    tables: Sequence[Table]
    highlights: Sequence[Cell] = ()
    """These lines stand out in the header, above the `notes`."""
    notes: Sequence[str] = ()
    rankings: Sequence[Table] = ()
    """These tables are short, and cannot be filtered or sorted."""
    later: Sequence[Table] = ()
    kinds: Sequence[View] = ()
    trend: Sequence[View] = ()
    stuck_now: int = 0

    def all_tables(self) -> list[Table]:
        return [table for table in (*self.rankings, *self.tables, *self.later) if table.rows]

    def choices(self) -> dict[str, list[str]]:
        """The values that each filter offers. A filter with no values is left out."""
        rows = [row for table in self.all_tables() for row in table.rows]
        every = [one.facets for row in rows for one in row.parts or [row]]
        found = {name: {one.get(name, "") for one in every} - {""} for name in _FILTERS}
        return {name: sorted(values, key=natural) for name, values in found.items() if values}


def line(cells: Cells, **facets: str) -> Line:
    return Line({k: v if isinstance(v, Cell) else Cell(v or "") for k, v in cells.items()}, facets)


def state_cell(state: State) -> Cell:
    return Cell(str(state), -WORST_FIRST.index(state), str(state))


def duration_cell(seconds: int | None) -> Cell:
    """As in `1d2h30m`. Seconds are shown only for less than a minute."""
    if seconds is None:
        return Cell("")
    if seconds < MINUTE:
        return Cell(format_duration(seconds), seconds)
    days, rest = divmod(seconds - seconds % MINUTE, DAY)
    text = (f"{days}d" if days else "") + (format_duration(rest) if rest else "")
    return Cell(text, seconds)


def name_list(names: Sequence[str]) -> str:
    listed, more = ", ".join(names[:NAMES_LISTED]), len(names) - NAMES_LISTED
    return f"{listed} and {more} more" if more > 0 else listed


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
    header = page.subtitle, *(one.text for one in page.highlights), *page.notes
    yield from (f"  {words}" for words in header)
    tables = page.all_tables()
    for table in tables:
        rows = table.rows[: max_rows or None]
        shown = [[row.cells[name].text or "-" for name in table.columns] for row in rows]
        grid = [[name.upper() for name in table.columns], *shown]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        yield ""
        if len(tables) > 1:
            yield table.title
        yield from ("  ".join(map(str.ljust, texts, widths)).rstrip() for texts in grid)
        if more := len(table.rows) - len(shown):
            yield f"… +{more} more"
