"""Sending a digest on request, for `digest` and `fleet`."""

from reporter.budget import Budget
from reporter.cli.common import echo_previews
from reporter.core.events import Outbox
from reporter.core.policy import Route
from reporter.deliver import deliver, delivery_errors, previews
from reporter.errors import UsageError
from reporter.job import Job
from reporter.logs import log
from reporter.sinks.base import Sink


def digest_routes(job: Job) -> dict[Sink, Route]:
    pairs = zip(job.sinks, job.policy.routes, strict=True)
    routes = {sink: route for sink, route in pairs if "digest" in route.events}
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
    mistakes = job.open_sinks(budget.sending.to_start)
    if all(sink.name in mistakes for sink in outboxes):
        raise mistakes[next(iter(outboxes)).name]
    deliveries, _ = deliver(outboxes, budget.sending)
    for sink in outboxes:
        if deliveries[sink.name].sent and sink.settings.type != "stdout":
            log.info("digest sent to %s", sink.name)
    return delivery_errors(deliveries)
