import time
from typing import Any

import click

from reporter.budget import Budget
from reporter.cli import options
from reporter.cli.common import exit_code_for, job_from, progress, stop_on_signals
from reporter.cli.digests import digest_routes, echo_digest, send_digests
from reporter.core.digest import compose
from reporter.core.events import DigestEvent, Outbox, event_id
from reporter.core.policy import Route
from reporter.run import scan_and_decide
from reporter.state.ledger import Ledger


@click.command()
@options.scan_options
@options.now_option
@options.dry_run_option
@options.output_option("text", "json", "markdown", "html", default=None)
@options.max_rows_option
def command(now: int | None, dry_run: bool, output: str | None, max_rows: int, **flags: Any) -> int:
    """Send the digest now. It changes no state, so the scheduled one still goes out.

    With -o, print the whole cluster's digest and send nothing.
    """
    now = now or int(time.time())
    with job_from(flags) as job:
        job.require_input()
        routes = {} if output else digest_routes(job)
        with stop_on_signals() as stop:
            budget = Budget(job.settings.deadline, stop)
            with progress(job):
                memory = Ledger(job.store, job.cluster).open(budget.reading)
                scan, errors = scan_and_decide(job, memory, now, budget.reading)

            def outbox(route: Route) -> Outbox:
                digest = compose(memory, scan, job.policy, route)
                identifier = event_id(job.cluster, route.name, now, "on request")
                return Outbox(
                    job.cluster, now, digest=DigestEvent(id=identifier, time=now, digest=digest)
                )

            if routes:
                outboxes = {sink: outbox(route) for sink, route in routes.items()}
                return exit_code_for(errors + send_digests(job, outboxes, budget, dry_run=dry_run))
        whole = compose(
            memory, scan, job.policy, Route("", frozenset(), show_labels=job.settings.show_labels)
        )
    echo_digest(job, whole, job.cluster, str(output), max_rows)
    return exit_code_for(errors)
