"""Sending or printing a digest on request, for `digest` and `fleet`."""

import click

from reporter.budget import Budget
from reporter.cli.common import echo_json, echo_previews
from reporter.core.digest import Digest
from reporter.core.events import Outbox
from reporter.core.fleet import Fleet
from reporter.core.policy import Route
from reporter.deliver import deliver, delivery_errors, previews
from reporter.errors import UsageError
from reporter.job import Job
from reporter.logs import log
from reporter.render.messages import Messages, camel_case
from reporter.render.pages import digest_page, fleet_page, render_page
from reporter.render.report import SCHEMA
from reporter.sinks.base import Sink


def digest_routes(job: Job) -> dict[Sink, Route]:
    routes = {sink: route for sink, route in job.routes.items() if "digest" in route.events}
    if not routes:
        raise UsageError("no sink takes the digest; add it to a sink's `events`, or use -o text")
    return routes


def send_digests(
    job: Job, outboxes: dict[Sink, Outbox], budget: Budget, *, dry_run: bool
) -> list[str]:
    """Returns what went wrong."""
    if dry_run:
        echo_previews(previews(outboxes))
        return []
    job.require_a_sink(budget.sending.to_start, outboxes)
    deliveries, _ = deliver(outboxes, budget.sending)
    for sink in outboxes:
        if deliveries[sink.name].sent and sink.settings.type != "stdout":
            log.info("digest sent to %s", sink.name)
    return delivery_errors(deliveries)


def echo_digest(job: Job, digest: Digest | Fleet, cluster: str, output: str, max_rows: int) -> None:
    if output in ("markdown", "html"):
        page = digest_page(digest, cluster) if isinstance(digest, Digest) else fleet_page(digest)
        click.echo(render_page(page, output, max_rows))
        return
    messages = Messages(job.templates, job.settings.link)
    if output == "json":
        echo_json(camel_case({"schema": SCHEMA} | messages.summary(digest, cluster, grouped=False)))
    else:
        click.echo(messages.digest_text(digest, cluster, max_rows))
