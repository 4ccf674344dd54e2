"""Time limits that hold even when a peer drips bytes or a library has no timeout."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import TypeVar

from reporter.errors import TransientError

T = TypeVar("T")

# How soon a stop is noticed. Each wake-up costs CPU, and a list can take a minute.
POLL_SECONDS = 0.25


@dataclass
class Stop:
    """A request to wind up. A plain field, because a signal handler must not take a lock."""

    at: float = math.inf

    def request(self) -> None:
        self.at = min(self.at, time.monotonic())

    @property
    def requested(self) -> bool:
        return self.at < math.inf


class Deadline:
    """Ends after `seconds`, or `grace` seconds after a stop is requested."""

    def __init__(self, seconds: float, stop: Stop | None = None, grace: float = 0) -> None:
        self._end = time.monotonic() + seconds
        self._stop = stop or Stop()
        self._grace = grace

    def remaining(self) -> float:
        return max(0.0, min(self._end, self._stop.at + self._grace) - time.monotonic())

    def sleep(self, seconds: float) -> None:
        wake = time.monotonic() + seconds
        while (left := min(wake - time.monotonic(), self.remaining())) > 0:
            time.sleep(min(left, POLL_SECONDS))

    def call(self, work: Callable[[], T], *, timeout: float, peer: str) -> T:
        """Return what `work` returns, or abandon it at the timeout or the deadline."""
        if not self.remaining():
            raise TransientError(f"no time was left to reach {peer}")
        started = time.monotonic()
        result = in_background(work)
        while not result.done():
            waited = time.monotonic() - started
            left = min(timeout - waited, self.remaining())
            if left <= 0:
                raise TransientError(
                    f"{peer} gave no complete answer in {waited:.1f}s", may_have_arrived=True
                )
            wait([result], min(left, POLL_SECONDS))
        return result.result()


def in_background(work: Callable[[], T]) -> "Future[T]":
    """Like an executor's submit, but a hung call cannot keep the process from exiting."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return result
