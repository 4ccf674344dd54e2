"""Marks what was delivered. Applying a receipt twice changes nothing."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.backlog import without
from reporter.notify.digest import Digest, note_digest
from reporter.notify.outbox import BlindEvent, DigestEvent, Event, ObjectEvent
from reporter.rules.findings import STUCK
from reporter.tracking.episodes import Episode
from reporter.tracking.stored import SinkRecord, StoredState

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
                    episodes[event.episode] = _settled(
                        episodes[event.episode], event, receipt, record
                    )
            elif receipt.result == "unsure":
                continue
            elif isinstance(event, BlindEvent):
                _settle_spell(stored, event, receipt, record)
            else:
                _settle_digest(event, receipt, record)
    stored.episodes = list(episodes.values())


def doubt_everything_queued(stored: StoredState) -> None:
    """A run died holding the claim, so any of what it was to send may have arrived."""
    stored.episodes = [
        one.with_told({s: replace(told, unsure=True) for s, told in one.told.items() if told.queue})
        for one in stored.episodes
    ]


def _settled(episode: Episode, event: ObjectEvent, receipt: Receipt, record: SinkRecord) -> Episode:
    told = episode.told_to(receipt.sink)
    sent = [notice for notice in told.queue if notice.transition == event.transition]
    if not sent or sent[0].at != event.time:
        return episode
    if receipt.result != "unsure":
        told = replace(told, last_told=event.sent_at)
    if receipt.result == "unsure":
        told = replace(told, unsure=True)
    elif receipt.result == "rejected":
        record.lost.rejected += 1
        told = without(told, sent)
    else:
        if told.thread and event.type in STUCK:
            told = replace(told, later_thread=receipt.thread)
        thread = told.thread or receipt.thread
        told = without(replace(told, delivered=True, unsure=False, thread=thread), sent)
    return episode.with_told({receipt.sink: told})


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
    if receipt.result == "rejected":
        record.digest_due = 0
        record.lost.rejected += 1
    else:
        note_digest(record, digest)
