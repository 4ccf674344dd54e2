"""Where a run's metrics go: a Pushgateway, or a file for node_exporter's textfile collector."""

from base64 import urlsafe_b64encode
from contextlib import closing
from pathlib import Path

from prometheus_client import generate_latest, write_to_textfile
from prometheus_client.parser import text_string_to_metric_families

from reporter.app.metrics import LAST_SUCCESS, NAMESPACE, Gauges
from reporter.config.settings import Settings
from reporter.config.values import Secret
from reporter.errors import ReporterError
from reporter.plain import shown_path
from reporter.sinks.http import Endpoint
from reporter.transport.deadline import Deadline
from reporter.transport.retry import with_retries

_TEXT_FORMAT = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}


def push(
    gauges: Gauges,
    url: Secret,
    cluster: str,
    settings: Settings,
    deadline: Deadline,
    *,
    is_whole: bool,
) -> None:
    """Only a PUT removes the series of an object that has recovered, and it replaces a whole group.

    So the last success has a group of its own, which a failed run never touches.
    """

    def send(method: str, some: Gauges, **more: str) -> None:
        group = {"job": settings.metrics.job, "cluster": cluster} | more
        # In base64, since a name may hold a slash.
        path = "/metrics" + "".join(
            f"/{label}@base64/{urlsafe_b64encode(value.encode()).decode()}"
            for label, value in group.items()
        )
        body = generate_latest(some.registry())
        # Not the library's own push, which would quote the URL and follow redirects.
        endpoint = Endpoint(url, deadline, timeout=deadline.remaining(), proxy=settings.proxy)
        with closing(endpoint):
            with_retries(
                lambda: endpoint.request(body, deadline, _TEXT_FORMAT, method, path).check_from(
                    "a Pushgateway"
                ),
                deadline,
            )

    rest = Gauges(gauges)
    success = rest.pop(LAST_SUCCESS, None)
    send("PUT" if is_whole else "POST", rest)
    if success:
        send("PUT", Gauges({LAST_SUCCESS: success}), group="last_success")


def write(gauges: Gauges, path: Path, cluster: str) -> None:
    """Over what the file held, of which the rest stays."""
    merged = _read(path)
    for name, gauge in gauges.items():
        series = [(one.labels | {"cluster": cluster}, one.value) for one in gauge.samples]
        merged.put(name.removeprefix(f"{NAMESPACE}_"), gauge.documentation, series)
    try:
        write_to_textfile(str(path), merged.registry())
    except OSError as error:
        raise ReporterError(f"cannot write {shown_path(path)}: {error.strerror}") from None


def _read(path: Path) -> Gauges:
    try:
        found = text_string_to_metric_families(path.read_text(encoding="utf-8"))
        return Gauges({one.name: one for one in found if one.name.startswith(NAMESPACE)})
    except (OSError, ValueError):
        return Gauges()
