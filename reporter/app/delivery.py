"""Sends each sink its outbox, all at once, and hands back receipts as they come."""

from collections import Counter, deque
from collections.abc import Callable, Container, Mapping
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import dataclass, field
from functools import partial

from reporter.app.budget import SendingTime
from reporter.errors import TransientError, describe
from reporter.logs import log
from reporter.notify.outbox import ObjectEvent, Outbox
from reporter.notify.receipts import Receipt
from reporter.notify.routes import sink_of
from reporter.sinks.base import Parcel, RejectedError, Sink
from reporter.tracking.episodes import EpisodeId
from reporter.transport.deadline import Deadline, Stop, in_background
from reporter.transport.retry import with_retries

CHECKPOINT_SECONDS = 2.0
# A 500 may be one event's doing, so this many objects are tried before the sink counts as down.
OBJECTS_TRIED_ON_500 = 20
_LATE_SECONDS = 0.5


@dataclass
class Delivery:
    """How one sink fared."""

    owed: int
    sent: Counter[str] = field(default_factory=Counter)
    rejected: int = 0
    error: str | None = None
    is_down: bool = False
    receiver: str = ""

    @property
    def queued(self) -> int:
        return self.owed - self.sent.total() - self.rejected


def deliver(
    outboxes: Mapping[Sink, Outbox],
    time: SendingTime,
    checkpoint: Callable[[list[Receipt]], bool] = lambda receipts: True,
) -> tuple[dict[str, Delivery], list[Receipt]]:
    """Also returns the receipts not yet checkpointed. A checkpoint returns False to stop."""
    receipts: deque[Receipt] = deque()
    halt = Stop()
    couriers = [_Courier(sink, outbox, time, receipts, halt) for sink, outbox in outboxes.items()]
    running = {in_background(courier.run) for courier in couriers}
    late = Deadline(float("inf"))
    unmarked: list[Receipt] = []
    while running and late.remaining():
        pause = min(CHECKPOINT_SECONDS, time.to_finish.remaining() or _LATE_SECONDS)
        _, running = wait(running, pause, FIRST_COMPLETED)
        unmarked += [receipts.popleft() for _ in range(len(receipts))]
        if running and unmarked and not halt.requested and time.to_start.remaining():
            if checkpoint(unmarked):
                unmarked = []
            else:
                halt.request()
        if not time.to_finish.remaining():
            late = Deadline(min(late.remaining(), _LATE_SECONDS))
    halt.request()
    for courier in couriers:
        if courier.delivery.queued and not courier.delivery.error:
            courier.delivery.error = "the run ended before all was sent"
    return {courier.sink.name: courier.delivery for courier in couriers}, [*unmarked, *receipts]


def previews(outboxes: dict[Sink, Outbox]) -> list[tuple[str, str]]:
    return [
        (sink.name, parcel.preview)
        for sink, outbox in outboxes.items()
        for parcel in sink.parcels(outbox)
    ]


def delivery_errors(deliveries: dict[str, Delivery], but: Container[str] = ()) -> list[str]:
    failed = {
        name: one.error
        for name, one in deliveries.items()
        if one.error and sink_of(name) not in but
    }
    return [f"sink '{name}': {error}" for name, error in failed.items()]


class _Courier:
    def __init__(
        self, sink: Sink, outbox: Outbox, time: SendingTime, receipts: deque[Receipt], halt: Stop
    ) -> None:
        self.sink = sink
        self.delivery = Delivery(owed=len(outbox.events()))
        self._outbox = outbox
        self._time = time
        self._receipts = receipts
        self._halt = halt
        self._announced: set[EpisodeId | None] = set()
        self._postponed: set[str] = set()
        self._failures_in_a_row = 0

    def run(self) -> None:
        try:
            self.sink.open(self._time.to_start)
            self.delivery.receiver = self.sink.receiver
            for parcel in self.sink.parcels(self._outbox):
                if self._halt.requested or not self._time.to_start.remaining():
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
        if event.type == "resolved" and not (event.announced or event.episode in self._announced):
            # Its announcement has just been rejected, which drops the end as well.
            self.delivery.owed -= 1
            return False
        return True

    def _send(self, parcel: Parcel) -> None:
        name, delivery = self.sink.name, self.delivery
        attempt = partial(parcel.send, self._time.to_finish)
        try:
            thread = (
                attempt() if self._failures_in_a_row else with_retries(attempt, self._time.to_start)
            )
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
                    self._announced.add(event.episode)
            log.debug("sink '%s' took %d event(s)", name, len(parcel.events))

    def _fail(self, parcel: Parcel, error: TransientError) -> None:
        # A sink that forgets what is not repeated needs no closing of what may have arrived.
        if error.may_have_arrived and not self.sink.repeats:
            self._receipts.append(Receipt(self.sink.name, parcel.events, "unsure"))
        self._failures_in_a_row += 1
        may_be_this_event = error.status == 500 and len(parcel.events) == 1
        if not may_be_this_event or self._failures_in_a_row >= OBJECTS_TRIED_ON_500:
            raise error
        self._postponed.add(parcel.events[0].subject)
        self.delivery.error, self.delivery.is_down = str(error), True
