"""Opens the stored state, and writes it back only over the version that was read."""

import secrets
from collections.abc import Callable

from msgspec.structs import replace

from reporter.errors import ReporterError, TransientError
from reporter.logs import log
from reporter.notify.closing import shed
from reporter.notify.stored import StoredState
from reporter.state import codec
from reporter.state.store import Blob, ConflictError, StateStore
from reporter.transport.deadline import Deadline

# A run's first write leaves room spare, since its later ones add threads to what was sent.
RECORD_SHARE = 0.97
WRITE_ATTEMPTS = 8


class StateEditor:
    stored: StoredState

    def __init__(self, store: StateStore, cluster: str | None) -> None:
        """With no cluster name, whichever cluster's state is there will do."""
        self.store = store
        self._cluster = cluster
        self.blob = Blob(None, None)
        self.was_unreadable = False
        self.was_full = False

    def fetch(self, deadline: Deadline) -> Blob:
        try:
            self.blob = self.store.load(deadline)
        except ReporterError as error:
            raise ReporterError(f"cannot read the state {self.store.name}: {error}") from None
        return self.blob

    def open(self, deadline: Deadline) -> StoredState:
        return self._adopt(self.fetch(deadline))

    def _adopt(self, blob: Blob) -> StoredState:
        self.was_unreadable = False
        stored = StoredState(cluster=self._cluster or "")
        try:
            stored = stored if blob.data is None else codec.decode(blob.data)
        except codec.UnreadableError:
            self.was_unreadable, stored = True, replace(stored, after_loss=True)
        except ReporterError as error:
            raise ReporterError(f"the state {self.store.name} is refused: {error}") from None
        if self._cluster and stored.cluster and stored.cluster != self._cluster:
            raise ReporterError(
                f"the state {self.store.name} belongs to cluster '{stored.cluster}', not "
                f"'{self._cluster}'; pass that --cluster-name, give each cluster its own state, "
                "or run `state rename` if the cluster has been renamed"
            )
        # A silence can be stored before any run has named the cluster.
        self.stored = replace(stored, cluster=stored.cluster or self._cluster or "")
        return self.stored

    def commit(self, deadline: Deadline, *, share: float = RECORD_SHARE) -> bool:
        """False if someone else wrote first; `stored` is then theirs."""
        self.stored = replace(self.stored, write=secrets.token_hex(8))
        # Later writes may have used the spare room, and that must not stop the next run.
        room = max(int(self.store.max_bytes * share), len(self.blob.data or b""))
        data = self._encoded(min(room, self.store.max_bytes))
        for _ in range(WRITE_ATTEMPTS):
            before = self.blob
            try:
                self.blob = self.store.swap(before, data, deadline, set_aside=self.was_unreadable)
            except (ConflictError, TransientError) as error:
                # The write may have landed and only its reply been lost.
                current = self.fetch(deadline)
                if current.data != before.data and current.data != data:
                    self._adopt(current)
                    return False
                if current.data != data:
                    if isinstance(error, ConflictError):
                        continue  # Only its metadata changed, as when a reconciler labels it.
                    raise self._cannot_write(error) from None
            except ReporterError as error:
                raise self._cannot_write(error) from None
            self.was_unreadable = False
            return True
        raise self._cannot_write(ConflictError())

    def update(self, change: Callable[[StoredState], StoredState], deadline: Deadline) -> None:
        """Apply a change that is safe to repeat, to whatever is stored by then."""
        for _ in range(WRITE_ATTEMPTS):
            self.stored = change(self.stored)
            if self.commit(deadline, share=1):
                return
        raise self._cannot_write(ConflictError())

    def _cannot_write(self, error: ReporterError) -> ReporterError:
        return ReporterError(f"cannot write the state {self.store.name}: {error}")

    def _encoded(self, room: int) -> bytes:
        data = codec.encode(self.stored, room)
        if len(data) > room:
            self.was_full = True
            log.warning("the state is full; its oldest closed episodes are dropped")
        while len(data) > room:
            before, self.stored = self.stored, shed(self.stored)
            if self.stored == before:
                raise ReporterError(
                    f"{len(self.stored.episodes)} episodes do not fit the state {self.store.name}; "
                    "keep it in S3, or shard by namespace or selector, each with its own state"
                )
            data = codec.encode(self.stored, room)
        return data
