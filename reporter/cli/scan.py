import os
import sys
import time
from collections.abc import Sequence
from typing import Any

import click

from reporter.app.scan import warn_of_gaps
from reporter.app.wiring import DEFAULT_CLUSTER
from reporter.cli import options
from reporter.cli.common import echo_json, exit_code_for, progress, stop_on_signals, wire
from reporter.errors import ReporterError, UsageError
from reporter.render.pages import render_page, scan_page
from reporter.render.report import report_json, report_lines
from reporter.rules.findings import State
from reporter.rules.scans import Scan
from reporter.transport.deadline import Deadline

FOUND_EXIT_CODE = 3
_COLOURS = {State.BLOCKED: "red", State.STALE: "yellow", State.UNKNOWN: "bright_black"}


def _read_states(
    context: click.Context, option: click.Parameter, value: Sequence[str]
) -> list[State]:
    words = options.comma_separated(context, option, [one.lower() for one in value])
    if not set(words) <= set(State) - {State.SYNCED}:
        raise UsageError("--fail-on: list some of pending, stale, blocked and unknown, with commas")
    return [State(word) for word in words]


@click.command()
@options.scan_options
@options.now_option
@options.output_option("text", "json", "markdown", "html")
@options.max_rows_option
@click.option(
    "--fail-on",
    metavar="STATES",
    multiple=True,
    callback=_read_states,
    help="Exit 3 if an object is in one of these states, as in stale,blocked.",
)
@click.option("--drift", is_flag=True, expose_value=False, help="Accepted, as in kubeagent.")
def command(now: int | None, output: str, max_rows: int, fail_on: list[State], **flags: Any) -> int:
    """Print the drift report. Stores nothing."""
    with wire(flags) as wiring, progress(wiring):
        if fail_on:
            wiring.require_input()
        scanner = wiring.scanner(routed=False)
        with stop_on_signals() as stop:
            scan = scanner.scan(now or int(time.time()), Deadline(wiring.settings.deadline, stop))
        cluster = wiring.known_cluster or DEFAULT_CLUSTER
    if scan.error or stop.requested:
        raise ReporterError("stopped" if stop.requested else scan.error)
    warn_of_gaps(scan, wiring.source)
    if output == "json":
        echo_json(report_json(scan, cluster, wiring.guides, wiring.settings.show_labels))
    elif output != "text":
        click.echo(render_page(scan_page(scan, cluster), output, max_rows))
    elif scan.kinds:
        echo_report(scan, max_rows)
    found = any(result.counts()[state] for result in scan.kinds.values() for state in fail_on)
    return exit_code_for(scan.errors()) or (FOUND_EXIT_CODE if found else 0)


def echo_report(scan: Scan, max_rows: int) -> None:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for line, state in report_lines(scan, max_rows):
        colour = _COLOURS.get(state) if coloured and state else None
        click.echo(click.style(line, fg=colour) if colour else line)
