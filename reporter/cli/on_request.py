"""Sending or printing a digest on request, for `digest` and `fleet`."""

import click

from reporter.app.budget import Budget
from reporter.app.delivery import deliver, delivery_errors, previews
from reporter.app.wiring import Wiring
from reporter.cli.common import echo_json, echo_previews
from reporter.errors import UsageError
from reporter.logs import log
from reporter.notify.digest import Digest
from reporter.notify.fleet import Fleet
from reporter.notify.outbox import Outbox
from reporter.notify.routes import Route
from reporter.render.messages import Messages, camel_case
from reporter.render.pages import digest_page, fleet_page, render_page
from reporter.render.report import SCHEMA
from reporter.sinks.base import Sink


def digest_routes(wiring: Wiring) -> dict[Sink, Route]:
    routes = {sink: route for sink, route in wiring.routes.items() if "digest" in route.events}
    if not routes:
        raise UsageError("no sink takes the digest; add it to a sink's `events`, or use -o text")
    return routes


def send_digests(
    wiring: Wiring, outboxes: dict[Sink, Outbox], budget: Budget, *, dry_run: bool
) -> list[str]:
    """Returns what went wrong."""
    if dry_run:
        echo_previews(previews(outboxes))
        return []
    wiring.require_a_sink(budget.sending.to_start, outboxes)
    deliveries, _ = deliver(outboxes, budget.sending)
    for sink in outboxes:
        if deliveries[sink.name].sent and sink.settings.type != "stdout":
            log.info("digest sent to %s", sink.name)
    return delivery_errors(deliveries)


def echo_digest(
    wiring: Wiring, digest: Digest | Fleet, cluster: str, output: str, max_rows: int
) -> None:
    if output in ("markdown", "html"):
        page = digest_page(digest, cluster) if isinstance(digest, Digest) else fleet_page(digest)
        click.echo(render_page(page, output, max_rows))
        return
    messages = Messages(wiring.guides)
    if output == "json":
        echo_json(camel_case({"schema": SCHEMA} | messages.summary(digest, cluster, grouped=False)))
    else:
        click.echo(messages.digest_text(digest, cluster, max_rows))
