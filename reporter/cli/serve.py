"""`serve`: the job on a schedule."""

from functools import partial
from typing import Any

import click

from cron.loop import Every, Timing
from cron.schedule import Schedule
from reporter.app.serve import serve
from reporter.cli import options
from reporter.cli.common import stop_on_signals, wire
from reporter.config.values import positive_duration
from reporter.errors import UsageError


@click.command()
@options.scan_options
@options.with_variable("schedule", "CRON", "Run at these times, as in '*/5 * * * *'.")
@options.with_variable("timezone", "ZONE", "The schedule's time zone.", "UTC")
@options.with_variable("interval", "DURATION", "Run this often.  [default: 5m]")
@options.with_variable("listen", "HOST:PORT", "Serve /healthz and /metrics here.", "127.0.0.1:8080")
def command(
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
        serve(lambda: wire(flags), timing, address, wiring.settings.deadline, stop)


def _timing(schedule: str | None, timezone: str, interval: str | None) -> Timing:
    if schedule and interval:
        raise UsageError("give --schedule or --interval, not both")
    if schedule:
        return options.parse("--schedule", partial(Schedule, timezone=timezone), schedule)
    return Every(options.parse("--interval", positive_duration, interval or "5m"))
