"""A run's claim on the state, which keeps overlapping runs from sending the same thing."""

import secrets
import time

from reporter.core.memory import Claim, Memory, SinkRecord
from reporter.core.receipts import Receipt, settle
from reporter.deadline import Deadline
from reporter.deliver import Delivery
from reporter.errors import ReporterError
from reporter.logs import log
from reporter.state.ledger import Ledger

REJECTIONS_OF_A_FAILING_SINK = 3


def is_claimed(memory: Memory, now: int, deadline_seconds: float) -> bool:
    """A claim that ends more than two deadlines ahead comes from a wrong clock, and is void."""
    if memory.claim is None:
        return False
    left = (memory.claim.until - now, memory.claim.until_wall - time.time())
    return all(0 < seconds <= 2 * deadline_seconds + 1 for seconds in left)


def note_health(record: SinkRecord, now: int, delivery: Delivery) -> None:
    """A sink that rejects everything has no backlog to show for it, and is failing all the same."""
    record.rejected_in_a_row = 0 if delivery.sent else record.rejected_in_a_row + delivery.rejected
    is_failing = delivery.is_down or record.rejected_in_a_row >= REJECTIONS_OF_A_FAILING_SINK
    record.failing_since = (record.failing_since or now) if is_failing else 0


class Holder:
    """Records a run's decisions, claiming the state if there is something to send."""

    def __init__(
        self, ledger: Ledger, now: int, deadline_seconds: float, marking: Deadline
    ) -> None:
        self._ledger = ledger
        self._now = now
        self._marking = marking
        until = now + int(deadline_seconds) + 1
        self._claim = Claim(secrets.token_hex(8), until, time.time() + deadline_seconds)

    def _holds(self) -> bool:
        return self._ledger.memory.claim == self._claim

    def record(self, *, claiming: bool) -> bool:
        """False if another run wrote first."""
        self._ledger.memory.claim = self._claim if claiming else None
        # Our write may have landed unanswered, with a silence then written on top of it.
        return self._ledger.commit(self._marking) or self._holds()

    def checkpoint(self, receipts: list[Receipt]) -> bool:
        try:
            self._ledger.update(lambda memory: settle(memory, receipts), self._marking)
        except ReporterError as error:
            log.warning("sending stops: %s", error)
            return False
        return self._holds()

    def release(self, receipts: list[Receipt], deliveries: dict[str, Delivery]) -> None:
        def mark(memory: Memory) -> None:
            settle(memory, receipts)
            for name in deliveries.keys() & memory.sinks.keys():
                note_health(memory.sinks[name], self._now, deliveries[name])
            if memory.claim == self._claim:
                memory.claim = None

        self._ledger.update(mark, self._marking)
