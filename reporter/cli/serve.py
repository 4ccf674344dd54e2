from collections.abc import Callable
from typing import Any

import click

from cron.loop import Every, Timing
from cron.schedule import Schedule
from reporter.app.serve import serve
from reporter.cli import options
from reporter.cli.common import stop_on_signals, wire
from reporter.config.values import positive_duration
from reporter.errors import UsageError
from reporter.rules.times import MINUTE
from reporter.transport.deadline import Deadline

DEFAULT_INTERVAL = 5 * MINUTE


def _variable(
    name: str, metavar: str, text: str, default: str | None = None
) -> Callable[[options.F], options.F]:
    variable = f"DRIFT_REPORTER_{name.upper()}"
    return click.option(
        f"--{name}", metavar=metavar, envvar=variable, default=default, show_default=True, help=text
    )


@click.command()
@options.scan_options
@_variable("schedule", "CRON", "Run at these times, as in '*/5 * * * *'.")
@_variable("timezone", "ZONE", "The schedule's time zone.", "UTC")
@_variable("interval", "DURATION", "Run this often.  [default: 5m]")
@_variable("listen", "HOST:PORT", "Serve /healthz and /metrics here.", "127.0.0.1:8080")
def command(
    schedule: str | None, timezone: str, interval: str | None, listen: str, **flags: Any
) -> None:
    """Run at once, and then on a schedule until SIGTERM. Each run reads the config afresh."""
    timing = _timing(schedule, timezone, interval)
    host, _, port = listen.rpartition(":")
    if not (port.isdecimal() and len(port) <= 5 and int(port) < 2**16):
        raise UsageError("--listen: write HOST:PORT, as in 0.0.0.0:8080")
    with wire(flags) as wiring:
        wiring.require_a_sink(Deadline(wiring.settings.deadline), wiring.sinks)
    with stop_on_signals() as stop:
        address = host.strip("[]"), int(port)
        serve(lambda: wire(flags), timing, address, wiring.settings.deadline, stop)


def _timing(schedule: str | None, timezone: str, interval: str | None) -> Timing:
    if schedule and interval:
        raise UsageError("give --schedule or --interval, not both")
    try:
        if schedule:
            return Schedule(schedule, timezone)
        return Every(positive_duration(interval) if interval else DEFAULT_INTERVAL)
    except ValueError as error:
        raise UsageError(f"{'--schedule' if schedule else '--interval'}: {error}") from None
