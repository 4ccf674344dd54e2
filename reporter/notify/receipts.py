"""Marks what was delivered. Applying a receipt twice changes nothing."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from reporter.notify.digest import Digest
from reporter.notify.outbox import BlindEvent, DigestEvent, Event, ObjectEvent
from reporter.notify.retention import drop_orphaned_closing
from reporter.tracking.stored import Episode, SinkRecord, StoredState, Told

Result = Literal["delivered", "rejected", "unsure"]


class Receipt(Struct):
    sink: str
    events: Sequence[Event]
    result: Result
    thread: str | None = None


def settle(stored: StoredState, receipts: Iterable[Receipt]) -> None:
    episodes = {episode.id: episode for episode in stored.episodes}
    for receipt in receipts:
        if (record := stored.sinks.get(receipt.sink)) is None:
            continue
        for event in receipt.events:
            if isinstance(event, ObjectEvent):
                if event.episode in episodes:
                    _settle_object(episodes[event.episode], event, receipt, record)
            elif receipt.result == "unsure":
                continue
            elif isinstance(event, BlindEvent):
                _settle_spell(stored, event, receipt, record)
            else:
                _settle_digest(event, receipt, record)


def doubt_everything_owed(stored: StoredState) -> None:
    """A run died holding the claim, so any of what it was to send may have arrived."""
    for episode in stored.episodes:
        for sink in {sink for notice in episode.notices for sink in notice.owed}:
            episode.told[sink] = int(episode.told_to(sink) | Told.UNSURE)


def _settle_object(
    episode: Episode, event: ObjectEvent, receipt: Receipt, record: SinkRecord
) -> None:
    sink = receipt.sink
    notice = next(
        (one for one in episode.owed_to(sink) if one.transition == event.transition), None
    )
    if notice is None:
        return
    if receipt.result == "unsure":
        episode.told[sink] = int(episode.told_to(sink) | Told.UNSURE)
        return
    episode.strike(notice, sink)
    if receipt.result == "rejected":
        record.lost.rejected += 1
        drop_orphaned_closing(episode, sink)
        return
    episode.told[sink] = int(episode.told_to(sink) & ~Told.UNSURE | Told.DELIVERED)
    if receipt.thread:
        episode.threads.setdefault(sink, receipt.thread)


def _settle_spell(
    stored: StoredState, event: BlindEvent, receipt: Receipt, record: SinkRecord
) -> None:
    for spell in stored.spells:
        if (spell.subject, spell.since) == (event.subject, event.opened):
            for owed in [spell.owed, spell.owed_end] if event.closed else [spell.owed]:
                if receipt.sink in owed:
                    owed.remove(receipt.sink)
                    record.lost.rejected += receipt.result == "rejected"


def _settle_digest(event: DigestEvent, receipt: Receipt, record: SinkRecord) -> None:
    digest = event.digest
    if not record.digest_due or not isinstance(digest, Digest):
        return
    record.digest_due = 0
    if receipt.result == "rejected":
        record.lost.rejected += 1
        return
    record.digest_since = digest.time
    read = {one.kind: one.counts for one in digest.kinds if one.status == "ok"}
    record.digest_counts = (record.digest_counts or {}) | read
    record.digest_lost = digest.lost
