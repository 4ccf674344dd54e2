"""A run, and then its metrics. They come last, so that they cannot hold up an alert."""

import time
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from prometheus_client import generate_latest, write_to_textfile
from prometheus_client.parser import text_string_to_metric_families

from reporter.app.metrics import LAST_SUCCESS, NAMESPACE, Gauges, measure
from reporter.app.outcome import Outcome
from reporter.app.run import run_once
from reporter.app.wiring import Wiring
from reporter.config.values import Secret
from reporter.errors import ReporterError, attributed_to
from reporter.logs import log
from reporter.plain import shown_path
from reporter.sinks.http import Endpoint
from reporter.transport.deadline import Deadline, Stop
from reporter.transport.retry import with_retries

# Publishing gets time of its own, because a run that has used up its deadline must still report.
PUSH_SECONDS = 10
_TEXT_FORMAT = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}


def run_and_publish(wiring: Wiring, *, now: int | None = None, stop: Stop | None = None) -> Outcome:
    started = time.monotonic()
    try:
        outcome = run_once(wiring, now=now, stop=stop)
    except Exception:
        for failure in _publish(wiring, None, started):
            log.error("%s", failure)
        raise
    # The run that holds the state publishes for both.
    if not outcome.yielded:
        outcome.failures += _publish(wiring, outcome, started)
    return outcome


def _publish(wiring: Wiring, outcome: Outcome | None, started: float) -> Iterator[ReporterError]:
    metrics = wiring.settings.metrics
    if not metrics.are_published:
        return
    url, path = metrics.pushgateway, metrics.textfile
    gauges = measure(outcome, started, wiring.settings)
    try:
        if path:
            _write(gauges, path, wiring.cluster)
    except Exception as error:
        yield attributed_to("metrics.textfile", error)
    try:
        if url:
            _push(gauges, url, wiring, is_whole=outcome is not None)
    except Exception as error:
        yield attributed_to("metrics.pushgateway", error)


def _push(gauges: Gauges, url: Secret, wiring: Wiring, *, is_whole: bool) -> None:
    """We do not use the library's push, which would quote the URL in errors and follow
    redirects."""
    settings, deadline = wiring.settings, Deadline(PUSH_SECONDS)
    gateway = Endpoint(url, deadline, timeout=PUSH_SECONDS, proxy=settings.proxy)

    def send(method: str, some: Gauges, **more: str) -> None:
        group = {"job": settings.metrics.job, "cluster": wiring.cluster} | more
        # The values are in base64, since a name may hold a slash.
        path = "/metrics" + "".join(
            f"/{label}@base64/{urlsafe_b64encode(value.encode()).decode()}"
            for label, value in group.items()
        )
        request = partial(gateway.request, generate_latest(some), deadline, _TEXT_FORMAT, method)
        with_retries(lambda: request(path).check_from("a Pushgateway"), deadline)

    # Only a PUT removes the series of an object that has recovered, and it replaces a whole group.
    # So the last success has a group of its own, which a failed run never touches.
    success = gauges.pop(LAST_SUCCESS, None)
    with closing(gateway):
        send("PUT" if is_whole else "POST", gauges)
        if success:
            send("PUT", Gauges({LAST_SUCCESS: success}), group="last_success")


def _write(gauges: Gauges, path: Path, cluster: str) -> None:
    """Writes the file for node_exporter's textfile collector. A gauge that this run lacks keeps
    its last value."""
    merged = Gauges()
    with suppress(OSError, ValueError):
        found = text_string_to_metric_families(path.read_text(encoding="utf-8"))
        merged.update({one.name: one for one in found if one.name.startswith(NAMESPACE)})
    for name, gauge in gauges.items():
        series = [(one.labels | {"cluster": cluster}, one.value) for one in gauge.samples]
        merged.put(name.removeprefix(f"{NAMESPACE}_"), gauge.documentation, series)
    try:
        write_to_textfile(str(path), merged)
    except OSError as error:
        raise ReporterError(f"cannot write {shown_path(path)}: {error.strerror}") from None
