"""`run` and `serve`: the job itself, once or on a schedule."""

import sys
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import click

from cron.loop import Every, Timing
from cron.schedule import Schedule
from reporter.app.publish import run_and_publish
from reporter.app.run import run_once
from reporter.app.serve import serve as serve_until_stopped
from reporter.cli import options
from reporter.cli.common import echo_json, echo_previews, stop_on_signals, wire
from reporter.config.values import positive_duration
from reporter.errors import UsageError
from reporter.logs import log


@click.command()
@options.scan_options
@options.now_option
@options.dry_run_option
@options.output_option("text", "json")
def run(now: int | None, dry_run: bool, output: str, **flags: Any) -> int:
    """Scan, compare with the last run, post what is new and the digest when due, and record."""
    with wire(flags) as wiring:
        # Before signals are taken over, so that Ctrl-C still ends a wait for standard input.
        wiring.require_input()
        # With JSON on stdout, a stdout sink has to write elsewhere.
        messages = sys.stderr if output == "json" else sys.stdout
        with stop_on_signals() as stop, redirect_stdout(messages):
            if dry_run:
                outcome = run_once(wiring, now=now, stop=stop, dry_run=True)
            else:
                outcome = run_and_publish(wiring, now=now, stop=stop)
    if output == "json":
        echo_json(outcome.as_json())
    else:
        echo_previews(outcome.previews)
        click.echo("\n".join(outcome.lines()))
    for failure in outcome.failures:
        log.error("%s", failure)
    return max((failure.exit_code for failure in outcome.failures), default=0)


@click.command()
@options.scan_options
@options.with_variable("schedule", "CRON", "Run at these times, as in '*/5 * * * *'.")
@options.with_variable("timezone", "ZONE", "The schedule's time zone.", "UTC")
@options.with_variable("interval", "DURATION", "Run this often.  [default: 5m]")
@options.with_variable("listen", "HOST:PORT", "Serve /healthz and /metrics here.", "127.0.0.1:8080")
def serve(
    schedule: str | None, timezone: str, interval: str | None, listen: str, **flags: Any
) -> None:
    """Run at once, and then on a schedule until SIGTERM. Each run reads the config afresh."""
    timing = _timing(schedule, timezone, interval)
    host, _, port = listen.rpartition(":")
    if not (port.isdecimal() and len(port) <= 5 and int(port) < 2**16):
        raise UsageError("--listen: write HOST:PORT, as in 0.0.0.0:8080")
    with wire(flags) as wiring:
        wiring.open_sinks(wiring.sinks, wiring.deadline)
    with stop_on_signals() as stop:
        address = host.strip("[]"), int(port)
        serve_until_stopped(lambda: wire(flags), timing, address, wiring.settings.deadline, stop)


def _timing(schedule: str | None, timezone: str, interval: str | None) -> Timing:
    if schedule and interval:
        raise UsageError("give --schedule or --interval, not both")
    if schedule:
        return options.parse("--schedule", partial(Schedule, timezone=timezone), schedule)
    return Every(options.parse("--interval", positive_duration, interval or "5m"))
