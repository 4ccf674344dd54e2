"""The memory in its store: opened with care, and written only over the version that was read."""

import secrets
from collections.abc import Callable

from reporter.core.backlog import shed
from reporter.core.memory import Memory
from reporter.deadline import Deadline
from reporter.errors import ReporterError, TransientError
from reporter.logs import log
from reporter.state import codec
from reporter.state.store import ConflictError, Store, Stored

# Marks must still fit after a record did.
RECORD_SHARE = 0.97
WRITE_ATTEMPTS = 8


class Ledger:
    memory: Memory

    def __init__(self, store: Store, cluster: str | None) -> None:
        """With no cluster name, whichever cluster's state is there will do."""
        self.store = store
        self._cluster = cluster
        self.stored = Stored(None, None)
        self.was_unreadable = False
        self.was_full = False

    def fetch(self, deadline: Deadline) -> Stored:
        try:
            self.stored = self.store.load(deadline)
        except ReporterError as error:
            raise ReporterError(f"cannot read the state {self.store.name}: {error}") from None
        return self.stored

    def open(self, deadline: Deadline) -> Memory:
        return self._adopt(self.fetch(deadline))

    def _adopt(self, stored: Stored) -> Memory:
        self.was_unreadable = False
        memory = Memory(cluster=self._cluster or "")
        try:
            memory = memory if stored.data is None else codec.decode(stored.data)
        except codec.UnreadableError:
            self.was_unreadable = memory.after_loss = True
        except ReporterError as error:
            raise ReporterError(f"the state {self.store.name} is refused: {error}") from None
        if self._cluster and memory.cluster and memory.cluster != self._cluster:
            raise ReporterError(
                f"the state {self.store.name} belongs to cluster '{memory.cluster}', not "
                f"'{self._cluster}'; pass that --cluster-name, give each cluster its own state, "
                "or run `state rename` if the cluster has been renamed"
            )
        # A silence can be stored before any run has named the cluster.
        memory.cluster = memory.cluster or self._cluster or ""
        self.memory = memory
        return memory

    def commit(self, deadline: Deadline, *, share: float = RECORD_SHARE) -> bool:
        """False if someone else wrote first; `memory` is then theirs."""
        self.memory.write = secrets.token_hex(8)
        data = self._encoded(int(self.store.max_bytes * share))
        for _ in range(WRITE_ATTEMPTS):
            before = self.stored
            try:
                self.stored = self.store.swap(before, data, deadline, set_aside=self.was_unreadable)
            except (ConflictError, TransientError) as error:
                # The write may have landed and only its reply been lost.
                now_stored = self.fetch(deadline)
                if now_stored.data != before.data and now_stored.data != data:
                    self._adopt(now_stored)
                    return False
                if now_stored.data != data:
                    if isinstance(error, ConflictError):
                        continue  # Only its metadata changed, as when a reconciler labels it.
                    raise self._cannot_write(error) from None
            except ReporterError as error:
                raise self._cannot_write(error) from None
            self.was_unreadable = False
            return True
        raise self._cannot_write(ConflictError())

    def update(self, change: Callable[[Memory], None], deadline: Deadline) -> None:
        """Apply a change that is safe to repeat, to whatever is stored by then."""
        for _ in range(WRITE_ATTEMPTS):
            change(self.memory)
            if self.commit(deadline, share=1):
                return
        raise self._cannot_write(ConflictError())

    def _cannot_write(self, error: ReporterError) -> ReporterError:
        return ReporterError(f"cannot write the state {self.store.name}: {error}")

    def _encoded(self, room: int) -> bytes:
        data = codec.encode(self.memory, room)
        if len(data) > room:
            self.was_full = True
            log.warning("the state is full; its oldest closed episodes are dropped")
        while len(data) > room:
            if not shed(self.memory):
                raise ReporterError(
                    f"{len(self.memory.episodes)} episodes do not fit the state {self.store.name}; "
                    "keep it in S3, or shard by namespace or selector, each with its own state"
                )
            data = codec.encode(self.memory, room)
        return data
