"""Episodes as format 1 keeps them: arrays and bit flags, so that 20,000 fit a ConfigMap.

`tracking/episodes.py` says what each field means. A new one goes at the end of its row, with a
default, where older releases skip it.
"""

import sys
from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import compress
from operator import attrgetter

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.copies import interned
from reporter.rules.findings import (
    NO_EXTRAS,
    Description,
    Extras,
    Key,
    State,
    stored_root,
)
from reporter.rules.reasons import traits
from reporter.tracking.episodes import Ack, Clock, Episode, Flaps, Notice, Told, Transition

_TRANSITION_BITS: dict[Transition, int] = {"stale": 1, "blocked": 2, "failure": 4, "resolved": 16}
_FIELD_BITS = {
    "last_was_pause": 8,
    "delivered": 32,
    "unsure": 64,
    "silently": 128,
    "named_root": 256,
    "was_paused": 512,
}
_flagged_fields = attrgetter(*_FIELD_BITS)
_BySink = tuple[tuple[str, int], ...]


class _NoticeRow(Struct, array_like=True, omit_defaults=True, gc=False):
    """Sinks that have the same notice queued share one row."""

    transition: Transition
    at: int
    state: State
    previous: State | None
    reason: str | None
    revision: str | None
    detail: str
    cause: str | None
    existing: bool
    sinks: list[str]
    extras: Extras = NO_EXTRAS


class _EpisodeRow(Struct, array_like=True, omit_defaults=True, gc=False):
    key: tuple[str, str, str]
    uid: str
    opened: int
    opened_run: int
    state: State
    previous: State | None
    changed: int
    changed_run: int
    clock_since: int
    sightings: int = 0
    heals: int = 0
    held: bool = False
    stuck: int = 0
    reason: str | None = None
    revision: str | None = None
    detail: str = ""
    cause: str | None = None
    root_stuck: int = 0
    labels: dict[str, str] = {}
    ignored: bool = False
    silenced_until: int = 0
    selector: str = ""
    unseen: int = 0
    audience: tuple[str, ...] = ()
    flags: dict[str, int] = {}
    withheld: dict[str, str] = {}
    notices: list[_NoticeRow] = []
    threads: dict[str, str] = {}
    announced: int = 0
    announced_before: tuple[int, ...] = ()
    flapping: bool = False
    muted: bool = False
    closed: int = 0
    outcome: str | None = None
    was_freed: bool = False
    seen: int = 0
    synced: int = 0
    unblocked: int = 0
    applied: str = ""
    waits: bool | None = None
    root_recovered: int = 0
    extras: Extras = NO_EXTRAS
    incident: Key | None = None
    subsided: int = 0
    ack: Ack | None = None
    hushed: int = 0
    # Apart from the notices, which a release without reminders would send as announcements.
    reminders: list[_NoticeRow] = []
    last_told: dict[str, int] = {}
    alert_labels: dict[str, Mapping[str, str]] = {}
    later_threads: dict[str, str] = {}
    peak: int = 0


_decode_row = msgspec.json.Decoder(_EpisodeRow).decode
_encode_row = msgspec.json.Encoder().encode
# Episodes that opened in one run have the same of these, and one copy serves them all.
_clock, _flaps = lru_cache(maxsize=256)(Clock), lru_cache(maxsize=256)(Flaps)
_NO_LABELS: dict[str, str] = {}


def unpack(data: msgspec.Raw) -> Episode:
    row = _decode_row(data)
    kind, namespace, name = row.key
    return Episode(
        key=Key(sys.intern(kind), sys.intern(namespace), name),
        uid=row.uid,
        opened=interned(row.opened),
        opened_run=row.opened_run,
        description=_description(row, row.labels or _NO_LABELS),
        previous=row.previous,
        changed=interned(row.changed),
        changed_run=row.changed_run,
        stuck=interned(row.stuck),
        clock=_clock(
            row.clock_since,
            row.sightings,
            row.was_freed,
            row.seen,
            row.synced,
            row.unblocked,
            row.applied,
            row.held,
        ),
        waits=_waited(row) if row.waits is None else row.waits,
        root_stuck=row.root_stuck,
        root_recovered=row.root_recovered,
        incident=row.incident,
        subsided=row.subsided,
        peak=row.peak,
        ack=row.ack,
        hushed=row.hushed,
        flaps=_flaps(row.announced, row.announced_before, row.flapping, row.muted),
        ignored=row.ignored,
        silenced_until=row.silenced_until,
        selector=row.selector,
        unseen=row.unseen,
        audience=interned(row.audience),
        told=_told(row),
        closed=row.closed,
        outcome=row.outcome,
    )


def pack(episode: Episode) -> bytes:
    """By assignment, since a call with fifty keywords takes twice as long."""
    said, clock, flaps = episode.description, episode.clock, episode.flaps
    row = _EpisodeRow(
        key=episode.key,
        uid=episode.uid,
        opened=episode.opened,
        opened_run=episode.opened_run,
        state=said.state,
        previous=episode.previous,
        changed=episode.changed,
        changed_run=episode.changed_run,
        clock_since=clock.since,
    )
    row.reason, row.revision, row.detail = said.reason, said.revision, said.detail
    row.cause, row.labels, row.extras = said.cause, said.labels, said.extras
    row.sightings, row.was_freed, row.seen = clock.sightings, clock.was_freed, clock.seen
    row.synced, row.unblocked, row.applied = clock.earliest, clock.not_before, clock.applied
    row.announced, row.announced_before = flaps.announced, flaps.before
    row.flapping, row.muted = flaps.flapping, flaps.muted
    row.held, row.stuck = episode.held, episode.stuck
    row.root_stuck, row.root_recovered = episode.root_stuck, episode.root_recovered
    row.incident, row.subsided, row.peak = episode.incident, episode.subsided, episode.peak
    row.ignored, row.silenced_until = episode.ignored, episode.silenced_until
    row.ack, row.hushed, row.waits = episode.ack, episode.hushed, episode.waits
    row.selector, row.unseen, row.audience = episode.selector, episode.unseen, episode.audience
    row.closed, row.outcome = episode.closed, episode.outcome
    _pack_told(row, episode.told)
    return _encode_row(row)


def _pack_told(row: _EpisodeRow, told: Mapping[str, Told]) -> None:
    has_queue = False
    for sink, one in told.items():
        if flags := _flags(one.transitions, _flagged_fields(one)):
            row.flags[sink] = flags
        if one.withheld:
            row.withheld[sink] = one.withheld
        if one.thread:
            row.threads[sink] = one.thread
        if one.later_thread:
            row.later_threads[sink] = one.later_thread
        if one.last_told:
            row.last_told[sink] = one.last_told
        if one.labels is not None:
            row.alert_labels[sink] = one.labels
        has_queue |= bool(one.queue)
    for queued in _notice_rows(told) if has_queue else ():
        (row.reminders if queued.transition == "reminder" else row.notices).append(queued)


def _waited(row: _EpisodeRow) -> bool:
    """For a row from a release that did not store it."""
    return traits(row.reason).wait and isinstance(stored_root(row.cause), Key)


def _description(row: _EpisodeRow | _NoticeRow, labels: dict[str, str]) -> Description:
    reason = row.reason and sys.intern(row.reason)
    extras = NO_EXTRAS if row.extras == NO_EXTRAS else row.extras
    return Description(
        row.state, reason, row.revision, row.detail, stored_root(row.cause), labels, extras
    )


@lru_cache(maxsize=256)
def _plain_told(flags: _BySink, last_told: _BySink) -> Mapping[str, Told]:
    """All that most episodes have, and the same for those that were announced together."""
    return {
        sink: Told(
            transitions=frozenset(name for name, bit in _TRANSITION_BITS.items() if bits & bit),
            last_told=dict(last_told).get(sink, 0),
            **{name: bool(bits & bit) for name, bit in _FIELD_BITS.items()},  # type: ignore[arg-type]
        )
        for sink, bits in flags
    }


def _told(row: _EpisodeRow) -> Mapping[str, Told]:
    plain = _plain_told(tuple(row.flags.items()), tuple(row.last_told.items()))
    if not (row.withheld or row.notices or row.threads or row.reminders or row.alert_labels):
        return plain
    notices = [
        (
            Notice(
                one.transition, one.at, _description(one, row.labels), one.previous, one.existing
            ),
            one.sinks,
        )
        for one in row.notices + row.reminders
    ]
    return {
        sink: replace(
            plain.get(sink) or Told(),
            queue=tuple(notice for notice, sinks in notices if sink in sinks),
            withheld=row.withheld.get(sink),
            thread=row.threads.get(sink),
            later_thread=row.later_threads.get(sink),
            labels=row.alert_labels.get(sink),
        )
        for sink in row.flags | row.withheld
    }


@cache
def _flags(transitions: frozenset[Transition], fields: tuple[bool, ...]) -> int:
    bits = sum(map(_TRANSITION_BITS.__getitem__, transitions))
    return bits + sum(compress(_FIELD_BITS.values(), fields))


def _notice_rows(told: Mapping[str, Told]) -> list[_NoticeRow]:
    notices: list[Notice] = []
    rows: list[_NoticeRow] = []
    for sink, one in told.items():
        index = 0
        for notice in one.queue:
            # A row is shared only where that keeps this sink's notices in their order.
            index = [*notices, notice].index(notice, index)
            if index == len(notices):
                said = notice.description
                facts = said.state, notice.previous, said.reason, said.revision, said.detail
                notices.append(notice)
                rows.append(
                    _NoticeRow(
                        notice.transition,
                        notice.at,
                        *facts,
                        said.cause,
                        notice.existing,
                        [],
                        said.extras,
                    )
                )
            rows[index].sinks.append(sink)
    return rows
