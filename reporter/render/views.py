"""Events as the plain values that templates get. These names are a public interface."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict

from reporter.notify.outbox import BlindEvent, ObjectEvent
from reporter.notify.rows import Row
from reporter.rules.findings import (
    INCIDENT,
    WORST_FIRST,
    Description,
    Key,
    State,
)
from reporter.rules.reading.redact import REVISION_WITHHELD
from reporter.rules.reading.showing import IN_CLUSTER
from reporter.rules.reasons import traits
from reporter.rules.times import format_age, format_time
from reporter.tracking.silences import Ack

NAMES_SHOWN = 3
_ERROR_TYPE = re.compile(r"\b[A-Za-z]+Error\b")
ONLY_FOR_TEMPLATES = ("what", "where", "versions", "why", "incident", "reminder")

View = dict[str, Any]
Guide = Callable[[View], View]
"""Adds to an object's view where to look: its reconciler, a command and a link."""


def identity(key: Key) -> View:
    return {"kind": key.kind, "namespace": key.namespace, "name": key.name, "path": key.path}


def period(opened: int, closed: int, now: int) -> View:
    return {
        "first_seen": format_time(opened),
        "age": format_age((closed or now) - opened),
        "over": bool(closed),
        "closed_at": format_time(closed) if closed else None,
    }


def waiting_view(keys: Sequence[Key]) -> View:
    return {"waiting": len(keys), "waiting_names": [key.path for key in keys[:NAMES_SHOWN]]}


def object_view(
    item: ObjectEvent | Row, now: int, guide: Guide, waiting: Sequence[Key] = ()
) -> View:
    said = described(item.description)
    when = period(item.opened, item.closed, now)
    view = identity(item.key) | when | said | waiting_view(waiting)
    view = guide(view | {"outcome": item.outcome, "incident": item.key.kind == INCIDENT})
    if isinstance(item, Row):
        view["acknowledged"] = ack_view(item.ack)
    if view["incident"] and waiting:
        # An incident is no object, so there is a member to look at in its place.
        member = guide(view | identity(waiting[0]))
        view |= {name: member[name] for name in ("reconciler", "command", "link")}
    return view


def ack_view(ack: Ack | None) -> View | None:
    return {"until": format_time(ack.until), "by": ack.by, "comment": ack.comment} if ack else None


def described(said: Description) -> View:
    """Its fields, and for templates the same in a few words."""
    extras = said.extras
    view: View = msgspec.to_builtins(asdict(said) | asdict(extras))
    del view["extras"], view["is_digest"], view["root"]
    named = ", ".join(f"{one.kind}/{one.name}" for one in extras.resources)
    more = extras.resource_count - len(extras.resources)
    place = extras.destination and (extras.destination.cluster, extras.destination.namespace)
    versions = extras.version and dict.fromkeys([extras.version.running, extras.version.wanted])
    is_commit = said.revision not in (None, REVISION_WITHHELD) and not extras.is_digest
    return view | {
        "cause": said.cause,
        "resources": list(view["resources"]),
        "commit": said.revision if is_commit else None,
        "what": f"{named} +{more} more" if more else named,
        "where": "/".join(part for part in place or () if part not in (None, IN_CLUSTER)),
        "versions": " → ".join(filter(None, versions or ())),
        # A message names the reason already.
        "why": _ERROR_TYPE.sub("failing", said.detail.replace(f": {said.reason}", "")),
    }


def event_view(event: ObjectEvent | BlindEvent, now: int, guide: Guide) -> View:
    shared = {"id": event.id, "type": event.type}
    if isinstance(event, BlindEvent):
        own = {"subject": event.subject, "detail": event.detail}
        return shared | own | period(event.opened, event.closed, now)
    own_facts = {
        # Templates that are older than reminders know the types of announcements.
        "type": str(event.description.state) if event.type == "reminder" else event.type,
        "reminder": event.type == "reminder",
        "previous": event.previous and str(event.previous),
        "existing": event.existing,
        "flapping": event.flapping,
        "stands_for_root": event.stands_for_root,
    }
    return shared | object_view(event, now, guide, event.waiting) | own_facts


def root_view(view: View, root: Key | None, waiting: Sequence[Key], guide: Guide) -> View:
    """An entry for a root that this sink does not get itself, made from one that waits on it."""
    if root is None or len(waiting) < 2:
        return view
    view = view | identity(root) | waiting_view(waiting)
    unknown = Description(State(view["state"]), detail="not converged, and holding up others")
    view |= described(unknown) | {"stands_for_root": True}
    return guide(view)


def chat_events(events: Sequence[ObjectEvent | BlindEvent]) -> list[ObjectEvent | BlindEvent]:
    """Failures first. Of one alert, only its latest announcement, which also says if it is over."""
    latest: dict[object, ObjectEvent | BlindEvent] = {}
    for event in events:
        if event.type != "resolved" or event.alert not in latest:
            latest[event.alert] = event

    def rank(event: ObjectEvent | BlindEvent) -> tuple[Any, ...]:
        if isinstance(event, BlindEvent):
            return bool(event.closed), False, False, -1
        worst = WORST_FIRST.index(event.description.state)
        return (
            bool(event.closed),
            traits(event.description.reason).pause,
            event.type == "reminder",
            worst,
            event.existing,
            -len(event.waiting),
            event.key,
        )

    return sorted(latest.values(), key=rank)


def alert_counts(events: Sequence[ObjectEvent | BlindEvent]) -> dict[str, int]:
    counts = Counter(
        "over" if event.closed and event.type != "resolved" else event.type for event in events
    )
    return {
        word: counts[word] for word in ("blocked", "stale", "blind", "over", "resolved", "reminder")
    }


def under_roots(rows: Sequence[Row], incidents: Sequence[Row]) -> list[tuple[Row, list[Key]]]:
    """Each row that stands for itself or for a root, with what waits on that root."""
    waiting: dict[Key | None, list[Key]] = defaultdict(list)
    for row in rows:
        if row.waits:
            waiting[row.root].append(row.key)
    rows = [*(incident for incident in incidents if incident.key in waiting), *rows]
    listed = {row.key for row in rows if not row.waits}
    return [
        (row, waiting[row.root if row.waits else row.key])
        for row in rows
        if not row.waits or (row.root not in listed and waiting[row.root][0] == row.key)
    ]


def counts_text(counts: dict[State, int], changes: dict[State, int] | None = None) -> str:
    """As in `31 synced (+2), 1 blocked`."""
    changes = changes or {}
    parts = [
        f"{counts.get(state, 0)} {state}"
        + (f" ({changes[state]:+d})" if changes.get(state) else "")
        for state in State
        if counts.get(state) or changes.get(state)
    ]
    return ", ".join(parts) or "none"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
