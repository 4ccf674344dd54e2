"""Follows sinks as they are added, renamed, pointed elsewhere and removed."""

from collections.abc import Mapping
from typing import TypeVar

from msgspec.structs import replace

from reporter.notify.alerts import Alert, Told
from reporter.notify.routes import Policy, sink_of
from reporter.notify.run import Run
from reporter.notify.sent import aged
from reporter.notify.stored import SinkRecord, StoredState
from reporter.rules.findings import STUCK

T = TypeVar("T")


def update_sinks(stored: StoredState, run: Run) -> StoredState:
    routes, now = {route.name: route for route in run.policy.all_routes}, run.now
    absent = {
        name: replace(record, absent_since=min(record.absent_since or now, now))
        for name, record in stored.sinks.items()
        if name not in routes
    }
    # One run with another config, such as a person's, must not make a sink start over.
    cutoff = now - run.policy.backlog_age
    names: dict[str, str | None] = {n: None for n in absent if absent[n].absent_since < cutoff}
    for name, route in routes.items():
        if name not in stored.sinks and route.renamed_from in absent:
            names[str(route.renamed_from)] = name
    stored = _renamed(replace(stored, sinks=stored.sinks | absent), names)
    stored = _renamed(stored, dict.fromkeys(replaced_sinks(stored, run.policy)))
    sinks = dict(stored.sinks)
    for name, route in routes.items():
        # A channel is as old as its sink, however late an object first picks it.
        first = SinkRecord(silent_start=route.silent_start and not stored.after_loss)
        whole = sinks.get(sink_of(name), first)
        record = sinks.get(name) or SinkRecord(
            whole.added_run, whole.silent_start, digest_since=now
        )
        is_owner = route.match and not route.events.isdisjoint(STUCK)
        sinks[name] = replace(
            record,
            # A sink's first run is the first in which there is something to see.
            added_run=record.added_run or (0 if run.scan.error else stored.run),
            for_people=route.for_people,
            role="fallback" if route.fallback else "owner" if is_owner else "",
            active_during=route.active_during,
            absent_since=0,
            type=route.type,
            shadow=route.shadow,
        )
    logs = aged(stored.sent, (route.name for route in run.policy.routes), now)
    return replace(stored, sinks=sinks, sent=logs, after_loss=False)


def replaced_sinks(stored: StoredState, policy: Policy) -> list[str]:
    """The records of sinks that have another type now, or have entered or left shadow."""
    routes = {route.name: route for route in policy.routes}
    return [
        name
        for name, record in stored.sinks.items()
        if (route := routes.get(sink_of(name)))
        # An older state does not say what type a sink had.
        and (record.type not in ("", route.type) or record.shadow != route.shadow)
    ]


def note_receiver(stored: StoredState, sink: str, receiver: str, now: int) -> StoredState:
    """Another receiver has heard nothing of what is open, so that is announced afresh."""
    record = stored.sinks.get(sink)
    if record is None or receiver in ("", record.receiver):
        return stored
    stored = replace(stored, sinks=stored.sinks | {sink: replace(record, receiver=receiver)})
    if not record.receiver:
        return stored

    def unheard(alert: Alert) -> Alert:
        told = alert.told_to(sink)
        # A secret from AWS is read only once there is news, and that has gone to the new receiver.
        if (
            alert.closed
            or not (told.delivered or told.named)
            or now in (told.last_told, told.named)
        ):
            return alert
        return alert.with_told({sink: Told(went_elsewhere=True)})

    return stored.with_alerts(unheard)


def _renamed(stored: StoredState, names: Mapping[str, str | None]) -> StoredState:
    """Moves all that is recorded for some sinks to their new names. With none, it is forgotten."""

    def moved(by_sink: Mapping[str, T]) -> dict[str, T]:
        return {new: one for old, one in by_sink.items() if (new := names.get(old, old))}

    def renamed(alert: Alert) -> Alert:
        # This run's routes have given the audience, so a sink that starts afresh stays in it.
        audience = tuple(dict.fromkeys(names.get(name) or name for name in alert.audience))
        return replace(alert, audience=audience, told=moved(alert.told))

    if not names:
        return stored
    sinks = moved(stored.sinks)
    sinks = {name: replace(one, digest_lost=moved(one.digest_lost)) for name, one in sinks.items()}
    # The log of a sink that is forgotten stays for a while, to compare its successor with.
    logs = {names.get(name) or name: log for name, log in stored.sent.items()}
    stored = replace(stored, sinks=sinks, sent=logs).with_alerts(renamed)
    return replace(stored, bundles=[one for one in stored.bundles if one.told])
