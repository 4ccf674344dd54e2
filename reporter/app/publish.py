"""A run, and then its metrics. They come last, so that they cannot hold up an alert."""

import os
import time
from collections.abc import Callable, Iterator

from reporter.app.metrics import measure
from reporter.app.metrics_targets import push, write
from reporter.app.outcome import Outcome
from reporter.app.wiring import Wiring
from reporter.config.settings import Settings
from reporter.errors import UsageError, describe
from reporter.logs import log
from reporter.plain import shown_path
from reporter.sinks.http import checked_url
from reporter.transport.deadline import Deadline

PUSH_SECONDS = 10


def time_to_publish(settings: Settings) -> float:
    """Beyond the run's deadline, since a run that used all of it is one to hear about."""
    return PUSH_SECONDS if settings.metrics.pushgateway else 0


def check_targets(settings: Settings, deadline: Deadline) -> None:
    """Raises on what would fail at every run. It publishes nothing."""
    url, path = settings.metrics.pushgateway, settings.metrics.textfile
    if url and url.source != "aws_secret":
        checked_url(url, deadline)
    if path and not os.access(path.parent, os.W_OK | os.X_OK):
        raise UsageError(f"metrics.textfile: {shown_path(path.parent)} is not a writable folder")


def run_and_publish(wiring: Wiring, run: Callable[[], Outcome]) -> Outcome:
    started = time.monotonic()
    try:
        outcome = run()
    except Exception:
        for text, _ in _publish(wiring, None, time.monotonic() - started):
            log.error("%s", text)
        raise
    # The run that holds the state publishes for both.
    if not outcome.yielded:
        for text, is_mistake in list(_publish(wiring, outcome, time.monotonic() - started)):
            (outcome.mistakes if is_mistake else outcome.errors).append(text)
    return outcome


def _publish(wiring: Wiring, outcome: Outcome | None, seconds: float) -> Iterator[tuple[str, bool]]:
    """Each failure, and whether it is a mistake in the config."""
    settings = wiring.settings
    url, path = settings.metrics.pushgateway, settings.metrics.textfile
    if not (url or path):
        return
    gauges, deadline = measure(outcome, seconds, settings), Deadline(PUSH_SECONDS)
    try:
        if path:
            write(gauges, path, wiring.cluster)
    except Exception as error:
        yield f"metrics.textfile: {describe(error)}", False
    try:
        if url:
            push(gauges, url, wiring.cluster, settings, deadline, is_whole=outcome is not None)
    except UsageError as mistake:
        yield str(mistake), True
    except Exception as error:
        yield f"metrics.pushgateway: {describe(error)}", False
