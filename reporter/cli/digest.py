import time
from typing import Any

import click

from reporter.app.budget import Budget
from reporter.app.history import as_if_digested_at, history_gap
from reporter.app.run import scan_and_decide
from reporter.cli import options
from reporter.cli.common import exit_code_for, progress, stop_on_signals, wire
from reporter.cli.on_request import digest_routes, echo_digest, send_digests, since_option
from reporter.logs import log
from reporter.notify.digest import compose
from reporter.notify.fleet import root_rows
from reporter.notify.outbox import DigestEvent, Outbox, event_id
from reporter.notify.routes import Route
from reporter.render.page_model import Page
from reporter.render.pages import digest_page
from reporter.state.editor import StateEditor

WHOLE = ""
"""The name of the route that takes all, and leads to no sink."""


@click.command()
@options.scan_options
@since_option("Show what is new or recovered in this time, and not since the last digest.")
@options.now_option
@options.dry_run_option
@options.output_option("text", "json", "markdown", "html", default=None)
@options.max_rows_option
def command(
    since: int | None,
    now: int | None,
    dry_run: bool,
    output: str | None,
    max_rows: int,
    **flags: Any,
) -> int:
    """Send the digest now. It changes no state, so the scheduled one still goes out.

    With -o, print the whole cluster's digest and send nothing.
    """
    now = now or int(time.time())
    with wire(flags) as wiring:
        wiring.require_input()
        routes = {} if output else digest_routes(wiring)
        with stop_on_signals() as stop:
            budget = Budget(wiring.settings.deadline, stop)
            with progress(wiring):
                stored = StateEditor(wiring.store, wiring.cluster).open(budget.reading)
                decision = scan_and_decide(wiring, stored, now, budget.reading)
            # The scan has added a route for each Slack channel.
            routes = routes and digest_routes(wiring)
            stored, scan, errors = decision.stored, decision.scan, decision.errors
            notes = []
            if since:
                start = max(0, now - since)
                if gap := history_gap(stored, start):
                    notes.append(f"Recoveries may be missing. History: {gap}")
                    log.warning("recoveries may be missing; history: %s", gap)
                stored = as_if_digested_at(stored, start, [WHOLE, *stored.sinks])

            def outbox(route: Route) -> Outbox:
                digest = compose(stored, scan, wiring.policy, route)
                identifier = event_id(wiring.cluster, route.name, now, "on request")
                return Outbox(
                    wiring.cluster, now, digest=DigestEvent(id=identifier, time=now, digest=digest)
                )

            if routes:
                outboxes = {sink: outbox(route) for sink, route in routes.items()}
                return exit_code_for(
                    errors + send_digests(wiring, outboxes, budget, dry_run=dry_run)
                )
        whole = compose(
            stored,
            scan,
            wiring.policy,
            Route(WHOLE, frozenset(), show_labels=wiring.settings.show_labels),
        )

    def page() -> Page:
        guide = wiring.guides.of(wiring.cluster)
        return digest_page(whole, wiring.cluster, guide, root_rows(stored, now), notes)

    echo_digest(wiring, whole, wiring.cluster, page, str(output), max_rows)
    return exit_code_for(errors)
