"""Sending or printing a digest on request, and the flags of the reports over stored states."""

import math
from collections.abc import Callable
from typing import TypeVar

import click

from reporter.app.budget import Budget
from reporter.app.delivery import deliver, delivery_errors, previews
from reporter.app.wiring import Wiring
from reporter.cli import options
from reporter.cli.common import echo_json, echo_previews
from reporter.config.values import positive_duration
from reporter.errors import UsageError
from reporter.logs import log
from reporter.notify.digest import Digest
from reporter.notify.fleet import Fleet
from reporter.notify.outbox import DigestEvent, Outbox, event_id
from reporter.notify.routes import Route
from reporter.render.guides import Guides
from reporter.render.messages import Messages, camel_case
from reporter.render.page_model import Page, render_page
from reporter.render.report import SCHEMA
from reporter.render.styles import PLAIN

D = TypeVar("D", Digest, Fleet)

digest_options = options.combine(
    options.now_option,
    options.dry_run_option,
    options.output_option("text", "json", "markdown", "html", default=None),
    options.max_rows_option,
)
states_options = options.combine(
    options.config_option,
    options.repeatable(
        "--state", "states", "URL", "s3://BUCKET/PREFIX/, a directory, or one state."
    ),
    options.kubeconfig_option,
    options.repeatable("--context", "contexts", "NAME", "Read this cluster's state ConfigMap."),
)


def since_option(text: str, default: str | None = None) -> Callable[[options.F], options.F]:
    def read(context: click.Context, option: click.Parameter, value: str | None) -> int | None:
        if value is None:
            return None
        return math.ceil(options.parse("--since", positive_duration, value))

    return click.option(
        "--since", metavar="DURATION", default=default, show_default=True, callback=read, help=text
    )


def send_digests(
    wiring: Wiring, digest_for: Callable[[Route], D], cluster: str, budget: Budget, *, dry_run: bool
) -> list[str]:
    """Returns what went wrong."""
    takers = {sink: route for sink, route in wiring.routes.items() if "digest" in route.events}
    routes = {sink: route for sink, route in takers.items() if dry_run or not sink.is_shadow}
    if not routes:
        raise UsageError("no sink takes the digest; add it to a sink's `events`, or use -o text")
    outboxes = {}
    for sink, route in routes.items():
        digest = digest_for(route)
        identifier = event_id(cluster, route.name, digest.time, "on request")
        event = DigestEvent(id=identifier, time=digest.time, digest=digest)
        outboxes[sink] = Outbox(cluster, digest.time, digest=event)
    if dry_run:
        echo_previews(previews(outboxes))
        return []
    wiring.open_sinks(outboxes, budget.sending)
    deliveries, _ = deliver(outboxes, budget)
    for sink in outboxes:
        if deliveries[sink.name].sent and sink.settings.type != "stdout":
            log.info("digest sent to %s", sink.name)
    return list(delivery_errors(deliveries).values())


def echo_digest(
    wiring: Wiring, digest: D, page: Callable[[D, Guides], Page], output: str, max_rows: int
) -> None:
    messages = Messages(wiring.guides)
    if output == "json":
        echo_json(camel_case({"schema": SCHEMA} | messages.summary(digest, grouped=False)))
    elif output == "text":
        click.echo(next(messages.digest(digest, PLAIN, None, max_rows)))
    else:
        click.echo(render_page(page(digest, wiring.guides), output, max_rows))
