import time
from typing import Any

import click

from reporter.app.fleet import read_states
from reporter.cli import options
from reporter.cli.common import echo_json, wire
from reporter.cli.on_request import since_option, states_options
from reporter.cli.state import open_readable
from reporter.errors import ReporterError, UsageError
from reporter.logs import log
from reporter.notify.fleet import Cluster
from reporter.notify.stored import StoredState
from reporter.render.history import (
    coverage,
    coverage_of,
    coverage_words,
    history_csv,
    history_view,
)
from reporter.render.history_page import history_page
from reporter.render.messages import camel_case
from reporter.render.page_model import render_page
from reporter.render.report import SCHEMA
from reporter.render.views import View
from reporter.render.words import joined
from reporter.rules.reading.redact import safe_name
from reporter.tracking.figures import GROUPS, LABEL, Entry, Period, entries_of


def _read_by(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is None or value in GROUPS or (value.startswith(LABEL) and value != LABEL):
        return value and safe_name(value)
    raise UsageError(f"--by: write one of {', '.join(GROUPS)} or {LABEL}NAME")


@click.command()
@click.argument("pattern", default="*")
@since_option("How far back to look.", default="30d")
@click.option(
    "--by",
    metavar="GROUP",
    callback=_read_by,
    help=f"Figures by {', '.join(GROUPS)} or {LABEL}NAME.",
)
@states_options
@click.option(
    "--from-file",
    "files",
    metavar="PATH",
    multiple=True,
    help="With no --state: read the one that runs over this dump keep.",
)
@options.now_option
@options.output_option("text", "json", "csv", "markdown", "html")
@options.max_rows_option
@options.log_options
def command(
    pattern: str,
    since: int,
    by: str | None,
    states: tuple[str, ...],
    contexts: tuple[str, ...],
    now: int | None,
    output: str,
    max_rows: int,
    **flags: Any,
) -> None:
    """List the episodes that were stale or blocked, or with --by sum them up. Changes no state.

    PATTERN is globs for NAME, NAMESPACE/NAME or KIND/NAMESPACE/NAME.
    """
    now = now or int(time.time())
    period = Period(max(0, now - since), now)
    with wire(flags) as wiring:
        settings, deadline = wiring.settings, wiring.deadline

        def look(stored: StoredState) -> tuple[View, list[Entry]]:
            entries = entries_of(stored, period, pattern)
            return coverage_of(stored, period, settings.quiet_after), entries

        if states or contexts or settings.state:
            found = read_states(settings, states, contexts, deadline, look)
        else:
            stored = open_readable(wiring).stored
            found = [look(stored)] if stored.last_run else []
    read = [one for one in found if not isinstance(one, Cluster)]
    lost = (one for one in found if isinstance(one, Cluster))
    unread = [coverage(one.name, joined(": ", one.standing, one.problem)) for one in lost]
    if not read:
        problems = "; ".join(map(coverage_words, unread[:3]))
        raise ReporterError(problems or "no run is on record there")
    entries = [entry for _, some in read for entry in some]
    clusters = [*unread, *(one for one, _ in read)]
    _echo(history_view(entries, clusters, period, safe_name(pattern), by), output, max_rows)


def _echo(view: View, output: str, max_rows: int) -> None:
    if [one["value"] for one in view.get("groups", ())] == [None] and view["by"] != "namespace":
        key = "show_labels" if view["by"].startswith(LABEL) else "show"
        log.warning("no episode has a %s; runs record it only if it is under `%s`", view["by"], key)
    if output == "json":
        echo_json(camel_case({"schema": SCHEMA} | view))
    elif output == "csv":
        # A CSV file has no place to say what is missing, so that goes to the log.
        for one in view["clusters"]:
            (log.warning if one["gap"] else log.info)("%s", coverage_words(one))
        if not view["total"]["episodes"]:
            log.warning("%s", view["verdict"])
        click.echo(history_csv(view), nl=False)
    else:
        click.echo(render_page(history_page(view), output, max_rows))
