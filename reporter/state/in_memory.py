"""A store that lasts as long as the process, for the demo."""

from reporter.deadline import Deadline
from reporter.state.store import LARGE_STORE_BYTES, ConflictError, Stored


class InMemoryStore:
    name = "in memory"
    max_bytes = LARGE_STORE_BYTES

    def __init__(self) -> None:
        self.data: bytes | None = None

    def load(self, deadline: Deadline) -> Stored:
        return Stored(self.data, None)

    def swap(
        self, previous: Stored, data: bytes, deadline: Deadline, *, set_aside: bool = False
    ) -> Stored:
        if previous.data != self.data:
            raise ConflictError
        self.data = data
        return Stored(data, None)

    def check_writable(self, current: Stored, deadline: Deadline) -> None:
        """It always is."""
