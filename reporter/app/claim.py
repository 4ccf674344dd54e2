"""A run's claim on the state, which keeps overlapping runs from sending the same thing."""

import secrets
import time
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from reporter.app.budget import Budget
from reporter.app.delivery import Delivery
from reporter.errors import ReporterError
from reporter.logs import log
from reporter.notify.receipts import Receipt, settle
from reporter.notify.sink_records import note_receiver
from reporter.notify.stored import Claim, SinkRecord, StoredState
from reporter.sinks.base import Sink
from reporter.state.editor import StateEditor

REJECTIONS_OF_A_FAILING_SINK = 3


def is_claimed(stored: StoredState, now: int, deadline_seconds: float) -> bool:
    """A claim that ends more than two deadlines ahead comes from a wrong clock, and is void."""
    if stored.claim is None:
        return False
    left = (stored.claim.until - now, stored.claim.until_wall - time.time())
    return all(0 < seconds <= 2 * deadline_seconds + 1 for seconds in left)


def with_health(record: SinkRecord, now: int, delivery: Delivery) -> SinkRecord:
    """A sink that rejects everything has no backlog to show for it, and is failing all the same."""
    rejected = 0 if delivery.sent else record.rejected_in_a_row + delivery.rejected
    is_failing = delivery.is_down or rejected >= REJECTIONS_OF_A_FAILING_SINK
    since = (record.failing_since or now) if is_failing else 0
    return replace(record, rejected_in_a_row=rejected, failing_since=since)


def with_receivers(stored: StoredState, sinks: Iterable[Sink], now: int) -> StoredState:
    for sink in sinks:
        before, stored = stored, note_receiver(stored, sink.name, sink.receiver, now)
        if sink.tracks and stored is not before and before.sinks[sink.name].receiver:
            heard = (one.told_to(sink.name) for one in before.alerts if not one.is_finished)
            log.warning(
                "sink '%s' has another routing key, so what is open is triggered afresh; "
                "resolve by hand what is left of the %d incident(s) under the former one",
                sink.name,
                sum(told.delivered for told in heard),
            )
    return stored


class Claimant:
    """Records a run's decisions, claiming the state if there is something to send."""

    def __init__(self, editor: StateEditor, now: int, budget: Budget) -> None:
        self._editor = editor
        self._now = now
        self._marking = budget.marking
        until = now + int(budget.seconds) + 1
        self._claim = Claim(secrets.token_hex(8), until, time.time() + budget.seconds)

    def _holds(self) -> bool:
        return self._editor.stored.claim == self._claim

    def record(self, *, claiming: bool) -> bool:
        """Returns False if another run wrote first."""
        self._editor.stored = replace(self._editor.stored, claim=self._claim if claiming else None)
        # Our write may have landed unanswered, with a silence then written on top of it.
        return self._editor.commit(self._marking) or self._holds()

    def checkpoint(self, receipts: list[Receipt]) -> bool:
        try:
            self._editor.update(lambda stored: settle(stored, receipts), self._marking)
        except ReporterError as error:
            log.warning("sending stops: %s", error)
            return False
        return self._holds()

    def release(
        self, receipts: list[Receipt], deliveries: dict[str, Delivery], sinks: Sequence[Sink]
    ) -> None:
        def mark(stored: StoredState) -> StoredState:
            stored = settle(stored, receipts)
            # This write also releases the claim. If that is gone, an earlier attempt has counted
            # these deliveries already.
            if stored.claim != self._claim:
                return stored
            names = deliveries.keys() & stored.sinks.keys()
            health = {n: with_health(stored.sinks[n], self._now, deliveries[n]) for n in names}
            return with_receivers(
                replace(stored, claim=None, sinks=stored.sinks | health), sinks, self._now
            )

        self._editor.update(mark, self._marking)
