"""A run's claim on the state, which keeps overlapping runs from sending the same thing."""

import secrets
import time

from reporter.app.delivery import Delivery
from reporter.errors import ReporterError
from reporter.logs import log
from reporter.notify.receipts import Receipt, settle
from reporter.notify.sink_records import note_receiver
from reporter.state.editor import StateEditor
from reporter.tracking.stored import Claim, SinkRecord, StoredState
from reporter.transport.deadline import Deadline

REJECTIONS_OF_A_FAILING_SINK = 3


def is_claimed(stored: StoredState, now: int, deadline_seconds: float) -> bool:
    """A claim that ends more than two deadlines ahead comes from a wrong clock, and is void."""
    if stored.claim is None:
        return False
    left = (stored.claim.until - now, stored.claim.until_wall - time.time())
    return all(0 < seconds <= 2 * deadline_seconds + 1 for seconds in left)


def note_health(record: SinkRecord, now: int, delivery: Delivery) -> None:
    """A sink that rejects everything has no backlog to show for it, and is failing all the same."""
    record.rejected_in_a_row = 0 if delivery.sent else record.rejected_in_a_row + delivery.rejected
    is_failing = delivery.is_down or record.rejected_in_a_row >= REJECTIONS_OF_A_FAILING_SINK
    record.failing_since = (record.failing_since or now) if is_failing else 0


def note_key(stored: StoredState, sink: str, receiver: str) -> None:
    if receiver and (count := note_receiver(stored, sink, receiver)):
        log.warning(
            "sink '%s' has another routing key, so what is open is triggered afresh; "
            "resolve by hand what is left of the %d incident(s) under the former one",
            sink,
            count,
        )


class Claimant:
    """Records a run's decisions, claiming the state if there is something to send."""

    def __init__(
        self, editor: StateEditor, now: int, deadline_seconds: float, marking: Deadline
    ) -> None:
        self._editor = editor
        self._now = now
        self._marking = marking
        until = now + int(deadline_seconds) + 1
        self._claim = Claim(secrets.token_hex(8), until, time.time() + deadline_seconds)

    def _holds(self) -> bool:
        return self._editor.stored.claim == self._claim

    def record(self, *, claiming: bool) -> bool:
        """False if another run wrote first."""
        self._editor.stored.claim = self._claim if claiming else None
        # Our write may have landed unanswered, with a silence then written on top of it.
        return self._editor.commit(self._marking) or self._holds()

    def checkpoint(self, receipts: list[Receipt]) -> bool:
        try:
            self._editor.update(lambda stored: settle(stored, receipts), self._marking)
        except ReporterError as error:
            log.warning("sending stops: %s", error)
            return False
        return self._holds()

    def release(self, receipts: list[Receipt], deliveries: dict[str, Delivery]) -> None:
        def mark(stored: StoredState) -> None:
            settle(stored, receipts)
            # The claim goes in the same write, so without it these have been counted already.
            if stored.claim == self._claim:
                stored.claim = None
                for name in deliveries.keys() & stored.sinks.keys():
                    note_health(stored.sinks[name], self._now, deliveries[name])
                    note_key(stored, name, deliveries[name].receiver)

        self._editor.update(mark, self._marking)
