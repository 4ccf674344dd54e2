import time
from functools import partial
from typing import Any

import click
from msgspec.structs import replace

from reporter.app.budget import Budget
from reporter.app.run import decide_on, scan_cluster
from reporter.cli import options
from reporter.cli.common import exit_code_for, stop_on_signals, wire
from reporter.cli.on_request import digest_options, echo_digest, send_digests, since_option
from reporter.errors import ReporterError
from reporter.logs import log
from reporter.notify.digest import Digest, compose
from reporter.notify.routes import Route
from reporter.render.history import coverage_of
from reporter.render.pages import digest_page
from reporter.render.summaries import is_narrowed
from reporter.state.editor import StateEditor
from reporter.tracking.figures import Period


@click.command()
@options.scan_options
@since_option("Show what is new or recovered in this time, and not since the last digest.")
@digest_options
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
    start = max(1, now - since) if since else None
    with wire(flags) as wiring, stop_on_signals() as stop:
        settings, budget = wiring.settings, Budget(wiring.settings.deadline, stop)
        wiring.require_input()
        last = StateEditor(wiring.store, wiring.cluster).open(budget.reading)
        if settings.state and not last.last_run:
            raise ReporterError(
                f"no run is on record in the state {wiring.store.name}; "
                "check --state, or use `scan`, which needs none"
            )
        scan = scan_cluster(wiring, last, now, budget.reading)
        decision = decide_on(scan, wiring, last, budget.reading)
        stored, scan, notes = decision.stored, decision.scan, []
        is_part = is_narrowed(scan.scope) and last.scope not in ("", scan.scope.id)
        if start and (gap := coverage_of(stored, Period(start, now), settings.quiet_after)["gap"]):
            notes.append(f"Recoveries may be missing. History: {gap}")
        if is_part and scan.scope.selector:
            notes.append("Recoveries may be missing, as the state holds no labels to select by")
        for note in notes:
            log.warning("%s", note)
        has_stopped = now - last.last_run > settings.quiet_after

        def digest_for(route: Route) -> Digest:
            digest = compose(stored, scan, wiring.policy, route, since=start, is_part=is_part)
            return replace(digest, last_run=last.last_run if has_stopped else None)

        if not output:
            errors = send_digests(wiring, digest_for, wiring.cluster, budget, dry_run=dry_run)
            return exit_code_for(decision.errors + errors)
        whole = digest_for(Route("", frozenset(), show_labels=settings.show_labels))
    echo_digest(wiring, whole, partial(digest_page, notes=notes), output, max_rows)
    return exit_code_for(decision.errors)
