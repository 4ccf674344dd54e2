"""Sends each sink its outbox, all at once, and hands back receipts as they come."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import dataclass, field
from functools import partial

from reporter.app.budget import Budget
from reporter.errors import RejectedError, TransientError, describe
from reporter.logs import log
from reporter.notify.outbox import ObjectEvent, Outbox
from reporter.notify.receipts import Receipt
from reporter.notify.routes import sink_of
from reporter.sinks.base import Parcel, Sink
from reporter.tracking.episodes import EpisodeId
from reporter.transport.deadline import Stop, in_background
from reporter.transport.retry import with_retries

CHECKPOINT_SECONDS = 2.0
# A 500 may be one event's doing, so this many objects are tried before the sink counts as down.
OBJECTS_TRIED_ON_500 = 20
_LATE_SECONDS = 0.5


@dataclass
class Delivery:
    """How one sink fared."""

    owed: int
    is_shadow: bool = False
    sent: Counter[str] = field(default_factory=Counter)
    rejected: int = 0
    error: str | None = None
    is_down: bool = False

    @property
    def queued(self) -> int:
        return self.owed - self.sent.total() - self.rejected


def deliver(
    outboxes: Mapping[Sink, Outbox],
    budget: Budget,
    checkpoint: Callable[[list[Receipt]], bool] = lambda receipts: True,
) -> tuple[dict[str, Delivery], list[Receipt]]:
    """Also returns the receipts not yet checkpointed. A checkpoint returns False to stop."""
    receipts: list[Receipt] = []
    halt, marking = Stop(), threading.Lock()
    senders = [_Sender(sink, outbox, budget, receipts) for sink, outbox in outboxes.items()]

    def may_send() -> bool:
        # Nothing is sent while progress cannot be saved, as the next run would send it again.
        with marking:
            return not halt.requested and bool(budget.sending.remaining())

    def send_all(sink: str) -> None:
        """A sink's channels share one connection, and take turns."""
        for sender in (one for one in senders if sink_of(one.sink.name) == sink):
            sender.run(may_send)

    sinks = {sink_of(one.name) for one in outboxes}
    running = {in_background(partial(send_all, name)) for name in sinks}
    marked = 0
    while running and (left := budget.finishing.remaining()):
        _, running = wait(running, min(CHECKPOINT_SECONDS, left), FIRST_COMPLETED)
        if running and receipts[marked:] and may_send():
            with marking:
                unmarked = receipts[marked:]
                if checkpoint(unmarked):
                    marked += len(unmarked)
                else:
                    halt.request()
    halt.request()
    # A sender whose request has just timed out needs a moment to note that it may have arrived.
    wait(running, _LATE_SECONDS)
    for sender in senders:
        if sender.delivery.queued and not sender.delivery.error:
            sender.delivery.error = "the run ended before all was sent"
    return {sender.sink.name: sender.delivery for sender in senders}, receipts[marked:]


def previews(outboxes: dict[Sink, Outbox]) -> list[tuple[str, str]]:
    return [
        (f"{sink.name} (shadow)" if sink.is_shadow else sink.name, parcel.preview)
        for sink, outbox in outboxes.items()
        for parcel in sink.parcels(outbox)
    ]


def delivery_errors(deliveries: dict[str, Delivery]) -> dict[str, str]:
    return {name: f"sink '{name}': {one.error}" for name, one in deliveries.items() if one.error}


class _Sender:
    def __init__(self, sink: Sink, outbox: Outbox, budget: Budget, receipts: list[Receipt]) -> None:
        self.sink = sink
        self.delivery = Delivery(len(outbox.events()) + len(outbox.commits), sink.is_shadow)
        self._outbox = outbox
        self._budget = budget
        self._receipts = receipts
        self._announced: set[EpisodeId | None] = set()
        self._postponed: set[str] = set()
        self._failures_in_a_row = 0

    def run(self, may_send: Callable[[], bool]) -> None:
        try:
            self.sink.open(self._budget.sending)
            for parcel in self.sink.parcels(self._outbox):
                if not may_send():
                    break
                if self._is_due(parcel):
                    self._send(parcel)
        except Exception as error:
            self.delivery.error = describe(error)
            self.delivery.is_down = True

    def _is_due(self, parcel: Parcel) -> bool:
        if len(parcel.events) != 1 or not isinstance(event := parcel.events[0], ObjectEvent):
            return True
        if event.subject in self._postponed:
            return False
        if event.type == "resolved" and not (event.may_be_open or event.alert in self._announced):
            # The sink has just rejected this alert's announcement, so it is not sent the end
            # either.
            self.delivery.owed -= 1
            return False
        return True

    def _send(self, parcel: Parcel) -> None:
        name, delivery, budget = self.sink.name, self.delivery, self._budget
        attempt = partial(parcel.send, budget.finishing)
        if self.sink.is_shadow:
            attempt = partial(self.sink.withhold, parcel)
        try:
            thread = attempt() if self._failures_in_a_row else with_retries(attempt, budget.sending)
        except RejectedError as error:
            self._receipts.append(Receipt(name, parcel.events, "rejected"))
            delivery.rejected += len(parcel.events)
            delivery.error = delivery.error or f"{error}, so what it rejected is dropped"
        except TransientError as error:
            self._fail(parcel, error)
        else:
            self._receipts.append(Receipt(name, parcel.events, "delivered", thread))
            self._failures_in_a_row = 0
            for event in parcel.events:
                delivery.sent[event.type] += 1
                if isinstance(event, ObjectEvent):
                    self._announced.add(event.alert)
            log.debug("sink '%s' took %d event(s)", name, len(parcel.events))

    def _fail(self, parcel: Parcel, error: TransientError) -> None:
        # Alertmanager forgets an alert that we do not repeat, so a doubtful one need not be
        # resolved there.
        if error.may_have_arrived and not self.sink.repeats:
            self._receipts.append(Receipt(self.sink.name, parcel.events, "unsure"))
        self._failures_in_a_row += 1
        may_be_this_event = error.status == 500 and len(parcel.events) == 1
        if not may_be_this_event or self._failures_in_a_row >= OBJECTS_TRIED_ON_500:
            raise error
        self._postponed.add(parcel.events[0].subject)
        self.delivery.error, self.delivery.is_down = str(error), True
