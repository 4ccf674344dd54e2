import time
from functools import partial
from typing import Any

import click

from reporter.app.budget import Budget
from reporter.app.fleet import read_states
from reporter.app.heartbeat import send_heartbeat
from reporter.cli import options
from reporter.cli.common import exit_code_for, stop_on_signals, wire
from reporter.cli.on_request import digest_options, echo_digest, send_digests, states_options
from reporter.errors import ReporterError
from reporter.notify.fleet import Fleet, cluster_of, narrowed, survey
from reporter.notify.routes import Route
from reporter.render.pages import fleet_page


@click.command()
@states_options
@click.option(
    "--expect",
    "expected_clusters",
    metavar="NAME",
    multiple=True,
    callback=options.comma_separated,
    help="A cluster that must have reported. Repeatable.",
)
@click.option(
    "--quiet-after",
    metavar="DURATION",
    help="When a cluster counts as not reporting.  [default: 30m]",
)
@digest_options
@options.log_options
def command(
    states: tuple[str, ...],
    contexts: tuple[str, ...],
    now: int | None,
    dry_run: bool,
    output: str | None,
    max_rows: int,
    **flags: Any,
) -> int:
    """Send one digest over many clusters' stored states, or with -o print it. Changes no state."""
    now = now or int(time.time())
    with wire(flags) as wiring, stop_on_signals() as stop:
        settings, budget = wiring.settings, Budget(wiring.settings.deadline, stop)
        reduce = partial(cluster_of, now=now, quiet_after=settings.quiet_after)
        clusters = read_states(settings, states, contexts, budget.reading, reduce)
        if stop.requested:
            raise ReporterError("stopped")

        def fleet_for(route: Route) -> Fleet:
            own = [c if route.takes_all else narrowed(c, route, wiring.policy) for c in clusters]
            return survey(own, settings.expected_clusters, now)

        if not output:
            errors = send_digests(wiring, fleet_for, "fleet", budget, dry_run=dry_run)
            if not (errors or dry_run):
                send_heartbeat(settings, budget.marking)
            return exit_code_for(errors)
    fleet = survey(clusters, settings.expected_clusters, now)
    echo_digest(wiring, fleet, fleet_page, output, max_rows)
    return 0
