"""Tells an outside monitor that a run succeeded, because a dead CronJob is silent."""

from contextlib import closing

from reporter.config.settings import Settings
from reporter.errors import ReporterError, UsageError
from reporter.sinks.http import Endpoint, checked_url
from reporter.transport.deadline import Deadline
from reporter.transport.retry import with_retries

TIMEOUT_SECONDS = 10


class Heartbeat:
    def __init__(self, settings: Settings) -> None:
        self._url = settings.heartbeat
        self._proxy = settings.proxy

    def check(self, deadline: Deadline) -> None:
        if self._url and self._url.source != "aws_secret":
            checked_url(self._url, deadline)

    def send(self, deadline: Deadline) -> None:
        if self._url is None:
            return
        try:
            endpoint = Endpoint(self._url, deadline, timeout=TIMEOUT_SECONDS, proxy=self._proxy)
            with closing(endpoint):
                with_retries(
                    lambda: endpoint.request(None, deadline, method="GET").check(), deadline
                )
        except UsageError:
            raise
        except ReporterError as error:
            raise ReporterError(f"heartbeat: {error}") from None
