"""Messages on standard output."""

import sys
from collections.abc import Iterator
from functools import partial

from reporter.errors import ReporterError
from reporter.notify.outbox import Outbox
from reporter.render.styles import PLAIN
from reporter.sinks.base import CHAT_EVENTS, Parcel, Sink
from reporter.transport.deadline import Deadline


class StdoutSink(Sink):
    default_events = CHAT_EVENTS
    for_people = True

    def parcels(self, outbox: Outbox) -> Iterator[Parcel]:
        for events, text in self.messages.chat(outbox, PLAIN, limit=None):
            yield Parcel(events, text, partial(_print, text))


def _print(text: str, deadline: Deadline) -> None:
    try:
        sys.stdout.write(text + "\n\n")
        sys.stdout.flush()
    except OSError as error:
        raise ReporterError(f"standard output cannot be written: {error.strerror}") from None
