"""`run` on a schedule in one process, with a health check and metrics."""

import math
import socket
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from cron.loop import Loop, Timing
from reporter.app.metrics import Registry
from reporter.app.publish import run_and_publish
from reporter.app.wiring import Wiring
from reporter.config.settings import Settings
from reporter.errors import ReporterError, describe
from reporter.logs import log
from reporter.transport.deadline import Deadline, Stop

OVERDUE_DEADLINES = 1.5
CLIENT_SECONDS = 10


def serve(
    new_wiring: Callable[[], Wiring],
    timing: Timing,
    address: tuple[str, int],
    deadline_seconds: float,
    stop: Stop,
) -> None:
    metrics = Registry()

    def run() -> None:
        nonlocal deadline_seconds
        if stop.requested:
            return
        started, outcome, settings = time.monotonic(), None, Settings()
        try:
            with new_wiring() as wiring:
                settings, deadline_seconds = wiring.settings, wiring.settings.deadline
                outcome = run_and_publish(wiring, stop=stop)
            log.info("%s", outcome.line())
            for failure in outcome.failures:
                log.error("%s", failure)
        except Exception as error:
            log.error("%s", describe(error))
        metrics.observe(outcome, started, settings)

    loop = Loop(run, timing)
    server = _server(
        address, metrics, lambda: not loop.is_overdue(OVERDUE_DEADLINES * deadline_seconds)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    log.info("serving /healthz and /metrics on port %d", server.server_port)
    with server, loop:
        Deadline(math.inf, stop).sleep(math.inf)
        log.info("stopping")
        server.shutdown()


def _server(
    address: tuple[str, int], metrics: Registry, is_healthy: Callable[[], bool]
) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        timeout = CLIENT_SECONDS

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                self._answer(HTTPStatus.OK, generate_latest(metrics), CONTENT_TYPE_LATEST)
            elif path != "/healthz":
                self._answer(HTTPStatus.NOT_FOUND, b"see /healthz and /metrics\n")
            elif is_healthy():
                self._answer(HTTPStatus.OK, b"ok\n")
            else:
                self._answer(HTTPStatus.SERVICE_UNAVAILABLE, b"runs have stopped\n")

        def _answer(self, status: int, body: bytes, content_type: str = "text/plain") -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Probes would drown the log."""

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET

        def handle_error(self, *_: object) -> None:
            log.debug("a client of /healthz or /metrics hung up")

    try:
        return Server(address, Handler)
    except OSError as error:
        raise ReporterError(f"--listen: cannot use that address: {error.strerror}") from None
