"""The one retry policy, for the API server, the state stores and every sink."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import tenacity
import urllib3

from reporter.errors import TransientError
from reporter.logs import log
from reporter.transport.deadline import Deadline

T = TypeVar("T")

ATTEMPTS = 4
_BACKOFF = tenacity.wait_exponential(multiplier=0.25, max=8) + tenacity.wait_random(0, 0.25)


def raise_if_transient(message: str, status: int, headers: Mapping[str, str]) -> None:
    if status in (408, 425, 429) or status >= 500:
        wait = retry_after_seconds(headers)
        # A gateway may have passed the request on before it gave up.
        passed_on = status in (502, 504)
        raise TransientError(message, status=status, retry_after=wait, may_have_arrived=passed_on)


def retry_after_seconds(headers: Mapping[str, str]) -> float | None:
    try:
        return urllib3.Retry().parse_retry_after(headers["Retry-After"].partition(".")[0])
    except (KeyError, ValueError, urllib3.exceptions.InvalidHeader):
        return None


def with_retries(attempt: Callable[[], T], deadline: Deadline) -> T:
    failures: list[TransientError] = []

    def noting_failures() -> T:
        try:
            return attempt()
        except TransientError as error:
            log.debug("attempt %d failed: %s", len(failures) + 1, error)
            error.may_have_arrived |= any(earlier.may_have_arrived for earlier in failures)
            failures.append(error)
            raise

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TransientError),
        wait=lambda state: max(_BACKOFF(state), failures[-1].retry_after or 0),
        stop=lambda state: (
            state.attempt_number >= ATTEMPTS or state.upcoming_sleep >= deadline.remaining()
        ),
        sleep=deadline.sleep,
        reraise=True,
    )
    return retrying(noting_failures)
