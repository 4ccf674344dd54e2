"""What every store offers: load, and compare-and-swap."""

from typing import Any, NamedTuple, Protocol

from reporter.errors import ReporterError
from reporter.transport.deadline import Deadline

LARGE_STORE_BYTES = 64 * 1024**2
SET_ASIDE_SUFFIX = ".unreadable"


class Blob(NamedTuple):
    data: bytes | None
    """None if nothing has been stored yet."""
    version: Any


class ConflictError(ReporterError):
    def __init__(self) -> None:
        super().__init__("it was changed by someone else")


class StateStore(Protocol):
    name: str
    max_bytes: int

    def load(self, deadline: Deadline) -> Blob: ...

    def swap(
        self, previous: Blob, data: bytes, deadline: Deadline, *, set_aside: bool = False
    ) -> Blob:
        """Replace `previous`, or raise ConflictError. `set_aside` keeps a copy, if it fits."""

    def check_writable(self, current: Blob, deadline: Deadline) -> None:
        """Raise, with the fix, if a swap would be refused. Changes nothing."""
