"""`scan`, and `demo`, which begins with one."""

import os
import sys
import time
from collections.abc import Sequence
from typing import Any

import click

from reporter.app.demo import START, Demo
from reporter.app.run import run_once
from reporter.app.scan import Scanner, warn_of_gaps
from reporter.app.wiring import DEFAULT_CLUSTER
from reporter.cli import options
from reporter.cli.common import echo_json, exit_code_for, stop_on_signals, wire
from reporter.errors import ReporterError, UsageError
from reporter.notify.routes import Policy
from reporter.render.page_model import render_page
from reporter.render.pages import scan_page
from reporter.render.report import is_empty, report_json, report_lines
from reporter.rules.findings import State
from reporter.rules.times import format_time
from reporter.tracking.track import first_look
from reporter.tracking.tracked import TrackedScan
from reporter.transport.deadline import Deadline

FOUND_EXIT_CODE = 3
EMPTY = "empty"
_COLOURS = {State.BLOCKED: "red", State.STALE: "yellow", State.UNKNOWN: "bright_black"}


def _read_states(
    context: click.Context, option: click.Parameter, value: Sequence[str]
) -> Sequence[str]:
    words = options.comma_separated(context, option, [one.lower() for one in value])
    if not set(words) <= {*State, EMPTY} - {State.SYNCED}:
        choices = "pending, stale, blocked, unknown and empty"
        raise UsageError(f"--fail-on: list some of {choices}, with commas")
    return words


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
    help="Exit 3 on an object in one of these states, as in stale,blocked; with empty, on none.",
)
@click.option("--drift", is_flag=True, expose_value=False, help="Accepted, as in kubeagent.")
def command(
    now: int | None, output: str, max_rows: int, fail_on: Sequence[str], **flags: Any
) -> int:
    """Print the drift report. Stores nothing."""
    with wire(flags) as wiring:
        if fail_on:
            wiring.require_input()
        scanner = Scanner(wiring, Policy())
        with stop_on_signals() as stop:
            found = scanner.scan(now or int(time.time()), Deadline(wiring.settings.deadline, stop))
        cluster = wiring.known_cluster or DEFAULT_CLUSTER
    if found.error or stop.requested:
        raise ReporterError("stopped" if stop.requested else found.error)
    warn_of_gaps(found, wiring.source)
    scan = first_look(found)
    if output == "json":
        echo_json(report_json(scan, cluster, wiring.guides, wiring.settings.show_labels))
    elif output != "text":
        page = scan_page(scan, cluster, wiring.guides, wiring.settings.show_labels)
        click.echo(render_page(page, output, max_rows))
    elif scan.kinds:
        _echo_report(scan, max_rows)
    states = [State(word) for word in fail_on if word != EMPTY]
    has_found = any(result.counts()[state] for result in scan.kinds.values() for state in states)
    has_found = has_found or (EMPTY in fail_on and is_empty(scan))
    return exit_code_for(scan.errors()) or (FOUND_EXIT_CODE if has_found else 0)


@click.command()
@options.log_options
def demo() -> None:
    """Run the real pipeline over a bundled sample estate, at several moments."""
    estate = Demo()
    click.secho("\n━━ The estate, as `scan` shows it\n", bold=True)
    with estate.wiring() as wiring:
        _echo_report(first_look(Scanner(wiring, Policy()).scan(START, wiring.deadline)), max_rows=0)
    for now, title in estate.moments():
        click.secho(f"\n━━ {format_time(now)}  {title}\n", bold=True)
        with estate.wiring() as wiring:
            click.echo("\n".join(run_once(wiring, now=now).lines()))


def _echo_report(scan: TrackedScan, max_rows: int) -> None:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for line, state in report_lines(scan, max_rows):
        colour = _COLOURS.get(state) if coloured and state else None
        click.echo(click.style(line, fg=colour) if colour else line)
