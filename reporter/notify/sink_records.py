"""Follows sinks as they are added, renamed and removed."""

from collections.abc import Iterable

from msgspec.structs import replace

from reporter.notify.routes import Policy, sink_of
from reporter.rules.findings import STUCK
from reporter.tracking.stored import Lost, SinkRecord, StoredState


def update_sink_records(stored: StoredState, policy: Policy, now: int, *, can_see: bool) -> None:
    present = {route.name for route in policy.all_routes}
    for route in policy.all_routes:
        former = route.renamed_from
        if route.name not in stored.sinks and former in stored.sinks.keys() - present:
            _rename(stored, str(former), route.name)
        # A channel is as old as its sink, however late an object first picks it.
        sink = stored.sinks.get(sink_of(route.name))
        record = stored.sinks.setdefault(
            route.name,
            SinkRecord(
                added_run=sink.added_run if sink else 0,
                silent_start=sink.silent_start
                if sink
                else route.silent_start and not stored.after_loss,
                digest_since=now,
                lost=Lost(),
            ),
        )
        record.absent_since, record.tracks = 0, route.tracks
        is_owner = route.match and not route.events.isdisjoint(STUCK)
        record.role = "fallback" if route.fallback else "owner" if is_owner else ""
        # A sink's first run is the first in which there is something to see.
        if can_see and not record.added_run:
            record.added_run = stored.run
    stored.after_loss = False
    # One run with another config, such as a person's, must not make a sink start over.
    for name in stored.sinks.keys() - present:
        record = stored.sinks[name]
        record.absent_since = min(record.absent_since or now, now)
        if now - record.absent_since > policy.backlog_age:
            _rename(stored, name, None)


def note_receiver(stored: StoredState, sink: str, receiver: str) -> int:
    """Under another key, what is open must be announced afresh. Returns how many alerts that is."""
    if (record := stored.sinks.get(sink)) is None:
        return 0
    former, record.receiver = record.receiver, receiver
    reopened = 0
    for index, episode in enumerate(stored.episodes if former not in ("", receiver) else ()):
        told = episode.told_to(sink)
        reopened += told.delivered and (not episode.closed or bool(told.queue))
        if told.delivered and not (episode.closed or told.queue):
            stored.episodes[index] = episode.with_told(
                {sink: replace(told, transitions=frozenset())}
            )
    return reopened


def _rename(stored: StoredState, old: str, new: str | None) -> None:
    """Move everything that is recorded for a sink to a new name, or forget it."""

    def in_list(names: Iterable[str]) -> list[str]:
        return list(filter(None, (new if name == old else name for name in names)))

    record = stored.sinks.pop(old)
    if new:
        stored.sinks[new] = record
    for reader in stored.sinks.values():
        if (counted := reader.digest_lost.pop(old, None)) and new:
            reader.digest_lost[new] = counted
    for spell in stored.spells:
        spell.queued, spell.owed = in_list(spell.queued), in_list(spell.owed)
        spell.owed_end = in_list(spell.owed_end)
    stored.episodes = [
        replace(
            episode,
            audience=tuple(in_list(episode.audience)),
            told={name: told for sink, told in episode.told.items() for name in in_list([sink])},
        )
        for episode in stored.episodes
    ]
