"""Marks what was delivered. Applying a receipt twice changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, cast

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.alerts import Alert, Told
from reporter.notify.digest import Digest, after_digest
from reporter.notify.outbox import BlindEvent, DigestEvent, Event, ObjectEvent
from reporter.notify.stored import StoredState


class Receipt(Struct):
    sink: str
    events: Sequence[Event]
    result: Literal["delivered", "rejected", "unsure"]
    thread: str | None = None


def settle(stored: StoredState, receipts: Iterable[Receipt]) -> StoredState:
    sinks, rejected = dict(stored.sinks), Counter[str]()
    by_alert = defaultdict(list)
    for receipt in (one for one in receipts if one.sink in sinks):
        for event in receipt.events:
            record = sinks[receipt.sink]
            if not isinstance(event, DigestEvent):
                by_alert[event.alert].append((event, receipt))
            elif record.digest_due and receipt.result == "rejected":
                sinks[receipt.sink] = replace(record, digest_due=0)
                rejected[receipt.sink] += 1
            elif record.digest_due and receipt.result == "delivered":
                sinks[receipt.sink] = after_digest(record, cast(Digest, event.digest))

    def settled(alert: Alert) -> Alert:
        for event, receipt in by_alert.get(alert.id, ()):
            told = alert.told_to(receipt.sink)
            sent = [n for n in told.queue if (n.transition, n.at) == (event.transition, event.time)]
            if sent:
                rejected[receipt.sink] += receipt.result == "rejected"
                told = _marked(told, event, receipt, stored.last_run)
                told = told if receipt.result == "unsure" else told.without(sent)
                alert = alert.with_told({receipt.sink: told})
        return alert

    return replace(stored, sinks=sinks).with_alerts(settled).with_losses("rejected", rejected)


def _marked(told: Told, event: ObjectEvent | BlindEvent, receipt: Receipt, now: int) -> Told:
    if receipt.result == "unsure":
        return replace(told, unsure=True)
    told = replace(told, last_told=now, is_owed_reminder=False)
    if receipt.result == "rejected":
        return told
    is_new_thread = receipt.thread and (event.is_announcement or not told.threads)
    threads = (*told.threads, str(receipt.thread)) if is_new_thread else told.threads
    return replace(told, delivered=True, unsure=False, threads=threads)
