import sys
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import click

from reporter.app.publish import run_and_publish
from reporter.app.run import run_once
from reporter.cli import options
from reporter.cli.common import (
    echo_json,
    echo_previews,
    exit_code_for,
    progress,
    stop_on_signals,
    wire,
)
from reporter.errors import UsageError


@click.command()
@options.scan_options
@options.now_option
@options.dry_run_option
@options.output_option("text", "json")
def command(now: int | None, dry_run: bool, output: str, **flags: Any) -> int:
    """Scan, compare with the last run, post what is new and the digest when due, and record."""
    with wire(flags) as wiring, progress(wiring):
        # Before signals are taken over, so that Ctrl-C still ends a wait for standard input.
        wiring.require_input()
        # With JSON on stdout, a stdout sink has to write elsewhere.
        messages = sys.stderr if output == "json" else sys.stdout
        with stop_on_signals() as stop, redirect_stdout(messages):
            run = partial(run_once, wiring, now=now, dry_run=dry_run, stop=stop)
            outcome = run() if dry_run else run_and_publish(wiring, run)
    if output == "json":
        echo_json(outcome.as_json())
    else:
        echo_previews(outcome.previews)
        click.echo("\n".join(outcome.lines()))
    code = exit_code_for(outcome.failures)
    return UsageError.exit_code if outcome.mistakes else code
