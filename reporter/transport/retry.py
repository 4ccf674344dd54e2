"""The one retry policy, for the API server, the state stores and every sink."""

import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from typing import TypeVar

import tenacity

from reporter.errors import TransientError
from reporter.logs import log
from reporter.transport.deadline import Deadline

T = TypeVar("T")

ATTEMPTS = 4
_BACKOFF = tenacity.wait_exponential(multiplier=0.25, max=8) + tenacity.wait_random(0, 0.25)


def is_transient_status(status: int) -> bool:
    return status in (408, 425, 429) or status >= 500


def retry_after_seconds(header: str | None) -> float | None:
    """Read a Retry-After header, which holds either seconds or an HTTP date."""
    if not header:
        return None
    try:
        return max(0.0, float(header))
    except ValueError:
        pass
    try:
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except (ValueError, OverflowError):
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
