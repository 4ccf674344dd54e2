"""Tells an outside monitor that a run succeeded, because a dead CronJob is silent."""

from contextlib import closing

from reporter.config.settings import Settings
from reporter.errors import attributed_to
from reporter.sinks.http import Endpoint
from reporter.transport.deadline import Deadline
from reporter.transport.retry import with_retries

TIMEOUT_SECONDS = 10


def send_heartbeat(settings: Settings, deadline: Deadline) -> None:
    if not (url := settings.heartbeat):
        return
    try:
        with closing(Endpoint(url, deadline, timeout=TIMEOUT_SECONDS, proxy=settings.proxy)) as to:
            with_retries(lambda: to.request(None, deadline, method="GET").check(), deadline)
    except Exception as error:
        raise attributed_to("heartbeat", error) from None
