"""`run`: the job itself."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from reporter.app.run import run_once
from reporter.cli import options
from reporter.cli.common import echo_json, echo_previews, stop_on_signals, wire
from reporter.logs import log


@click.command()
@options.scan_options
@options.now_option
@options.dry_run_option
@options.output_option("text", "json")
def command(now: int | None, dry_run: bool, output: str, **flags: Any) -> int:
    """Scan, compare with the last run, post what is new and the digest when due, and record."""
    with wire(flags) as wiring:
        # Before signals are taken over, so that Ctrl-C still ends a wait for standard input.
        wiring.require_input()
        # With JSON on stdout, a stdout sink has to write elsewhere.
        messages = sys.stderr if output == "json" else sys.stdout
        with stop_on_signals() as stop, redirect_stdout(messages):
            if dry_run or not wiring.settings.metrics.are_published:
                outcome = run_once(wiring, now=now, stop=stop, dry_run=dry_run)
            else:
                from reporter.app.publish import run_and_publish  # It loads Prometheus's client.

                outcome = run_and_publish(wiring, now=now, stop=stop)
    if output == "json":
        echo_json(outcome.as_json())
    else:
        echo_previews(outcome.previews)
        click.echo("\n".join(outcome.lines()))
    for failure in outcome.failures:
        log.error("%s", failure)
    return max((failure.exit_code for failure in outcome.failures), default=0)
