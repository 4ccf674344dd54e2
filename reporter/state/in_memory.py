"""A store that lasts as long as the process, for the demo."""

from reporter.state.store import LARGE_STORE_BYTES, Blob, ConflictError
from reporter.transport.deadline import Deadline


class InMemoryStore:
    name = "in memory"
    max_bytes = LARGE_STORE_BYTES

    def __init__(self) -> None:
        self.data: bytes | None = None

    def load(self, deadline: Deadline) -> Blob:
        return Blob(self.data, None)

    def swap(
        self, previous: Blob, data: bytes, deadline: Deadline, *, set_aside: bool = False
    ) -> Blob:
        if previous.data != self.data:
            raise ConflictError
        self.data = data
        return Blob(data, None)

    def check_writable(self, current: Blob, deadline: Deadline) -> None:
        """Memory can always be written."""
