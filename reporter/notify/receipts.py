"""Marks what was delivered. Applying a receipt twice changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, cast

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.alerts import Alert, Told
from reporter.notify.commits import NO_COMMENT
from reporter.notify.digest import Digest, after_digest
from reporter.notify.outbox import (
    AlertEvent,
    BlindEvent,
    CommitEvent,
    DigestEvent,
    Event,
    ObjectEvent,
)
from reporter.notify.sent import Sent
from reporter.notify.stored import SinkRecord, StoredState


class Receipt(Struct):
    sink: str
    events: Sequence[Event]
    result: Literal["delivered", "rejected", "unsure"]
    thread: str | None = None


def settle(stored: StoredState, receipts: Sequence[Receipt]) -> StoredState:
    sinks, rejected = dict(stored.sinks), Counter[str]()
    by_alert, delivered = defaultdict(list), list[tuple[str, Event]]()
    for receipt in (one for one in receipts if one.sink in sinks):
        for event in receipt.events:
            record = sinks[receipt.sink]
            if isinstance(event, AlertEvent):
                by_alert[event.alert].append((event, receipt))
            elif receipt.result != "unsure" and (after := _record_after(record, event, receipt)):
                sinks[receipt.sink] = after
                if receipt.result == "rejected":
                    rejected[receipt.sink] += 1
                elif receipt.thread != NO_COMMENT:
                    delivered.append((receipt.sink, event))

    def settled(alert: Alert) -> Alert:
        for event, receipt in by_alert.get(alert.id, ()):
            told = alert.told_to(receipt.sink)
            sent = [n for n in told.queue if (n.transition, n.at) == (event.transition, event.time)]
            if sent:
                if receipt.result == "rejected":
                    rejected[receipt.sink] += 1
                elif receipt.result == "delivered":
                    delivered.append((receipt.sink, event))
                told = _marked(told, event, receipt, stored.last_run)
                told = told if receipt.result == "unsure" else told.without(sent)
                alert = alert.with_told({receipt.sink: told})
        return alert

    stored = replace(stored, sinks=sinks).with_alerts(settled).with_losses("rejected", rejected)
    # The log has the events in the order in which they were sent.
    order = {id(event): n for n, event in enumerate(e for one in receipts for e in one.events)}
    return _logged(stored, sorted(delivered, key=lambda one: order[id(one[1])]))


def _record_after(
    record: SinkRecord, event: DigestEvent | CommitEvent, receipt: Receipt
) -> SinkRecord | None:
    """None if the sink is not owed the event any more."""
    if isinstance(event, CommitEvent):
        posts, value = record.posts.get(event.commit_id), event.posts.wanted[event.post]
        if posts is None or posts.posted.get(event.post) == value:
            return None
        marked = posts.marked(event.post, value, receipt.thread)
        return replace(record, posts=record.posts | {event.commit_id: marked})
    if not record.digest_due:
        return None
    if receipt.result == "rejected":
        return replace(record, digest_due=0)
    return after_digest(record, cast(Digest, event.digest))


def _logged(stored: StoredState, delivered: Iterable[tuple[str, Event]]) -> StoredState:
    entries = defaultdict(list)
    for route, event in delivered:
        sink, _, channel = route.partition("#")
        entry = Sent(
            stored.last_run, channel, event.type, event.subject, shadow=stored.sinks[route].shadow
        )
        if isinstance(event, ObjectEvent):
            reason, members = event.description.reason or "", len(event.joined or event.waiting)
            entry = replace(entry, subject=str(event.key), reason=reason, members=members)
        if isinstance(event, AlertEvent) and event.transition in ("joined", "resolved"):
            entry = replace(entry, event=event.transition)
        entries[sink].append(entry)
    logs = {name: log.extended(entries[name]) for name, log in stored.sent.items()}
    return replace(stored, sent=logs)


def _marked(told: Told, event: ObjectEvent | BlindEvent, receipt: Receipt, now: int) -> Told:
    if receipt.result == "unsure":
        return replace(told, unsure=True)
    told = replace(told, last_told=now, is_owed_reminder=False)
    if receipt.result == "rejected":
        return told
    is_new_thread = receipt.thread and (event.is_announcement or not told.threads)
    threads = (*told.threads, str(receipt.thread)) if is_new_thread else told.threads
    return replace(told, delivered=True, unsure=False, threads=threads)
