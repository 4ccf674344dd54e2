"""What every store offers: load, and compare-and-swap."""

from typing import Any, NamedTuple, Protocol

from reporter.deadline import Deadline
from reporter.errors import ReporterError

LARGE_STORE_BYTES = 64 * 1024**2
SET_ASIDE_SUFFIX = ".unreadable"


class Stored(NamedTuple):
    data: bytes | None
    """None if nothing has been stored yet."""
    version: Any


class ConflictError(ReporterError):
    def __init__(self) -> None:
        super().__init__("it was changed by someone else")


class Store(Protocol):
    name: str
    max_bytes: int

    def load(self, deadline: Deadline) -> Stored: ...

    def swap(
        self, previous: Stored, data: bytes, deadline: Deadline, *, set_aside: bool = False
    ) -> Stored:
        """Replace `previous`, or raise ConflictError. `set_aside` keeps a copy, if it fits."""

    def check_writable(self, current: Stored, deadline: Deadline) -> None:
        """Raise, with the fix, if a swap would be refused. Changes nothing."""
