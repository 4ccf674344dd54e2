"""Events and rows as the plain values that templates get. These names are a public interface."""

import re
import shlex
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict

from reporter.notify.outbox import BlindEvent, ObjectEvent
from reporter.notify.rows import Row
from reporter.render.titles import blind_title, diagnosis_phrase, title, trouble_phrase
from reporter.render.words import MEMBERS_NAMED, NAMES_SHOWN, joined
from reporter.rules.findings import INCIDENT, Description, Key
from reporter.rules.reading.redact import REVISION_WITHHELD
from reporter.rules.reading.showing import IN_CLUSTER
from reporter.rules.times import format_age, format_time
from reporter.tracking.episodes import Episode
from reporter.tracking.silences import Ack

_ERROR_TYPE = re.compile(r"\b[A-Za-z]+Error\b")

UNKNOWN_TIME = "an unknown time"

View = dict[str, Any]
Guide = Callable[[View], View]
"""Adds to an object's view where to look: its reconciler, a command and a link."""


def identity(key: Key) -> View:
    return {"kind": key.kind, "namespace": key.namespace, "name": key.name, "path": key.path}


def time_or_none(time: int | None) -> str | None:
    return format_time(time) if time else None


def period(item: ObjectEvent | BlindEvent | Episode, now: int) -> View:
    return {
        "first_seen": format_time(item.opened),
        "age": format_age((item.closed or now) - item.opened),
        "over": bool(item.closed),
        "closed_at": time_or_none(item.closed),
    }


def object_view(
    item: ObjectEvent | Episode, now: int, guide: Guide, waiting: Sequence[Key] = ()
) -> View:
    view = described(item) | period(item, now)
    view |= {"waiting": len(waiting), "waiting_names": [key.path for key in waiting[:NAMES_SHOWN]]}
    stands_for_root = isinstance(item, ObjectEvent) and item.stands_for_root
    view["title"] = title(item.key, item.description, waiting, stands_for_root=stands_for_root)
    view["members"] = _names(waiting, among=[item.key, *waiting])
    view["members_command"] = _members_command(item.key) if waiting else ""
    view = guide(view | {"outcome": item.outcome, "incident": item.key.kind == INCIDENT})
    if view["incident"] and waiting:
        # An incident is no object, so there is a member to look at in its place.
        member = guide(view | identity(waiting[0]))
        view |= {name: member[name] for name in ("reconciler", "command", "link")}
    return view


def _names(keys: Sequence[Key], among: Sequence[Key]) -> list[str]:
    """A source often has the name of its Kustomization, so then their kinds are given too."""
    is_ambiguous = len({key.path for key in among}) < len(among)
    return [f"{key.kind} {key.path}" if is_ambiguous else key.path for key in keys[:MEMBERS_NAMED]]


def _members_command(key: Key) -> str:
    return f"drift-reporter status {shlex.quote(str(key))} --max-rows 0"


def row_view(row: Row, now: int, guide: Guide, waiting: Sequence[Row] = ()) -> View:
    view = object_view(row, now, guide, [one.key for one in waiting])
    if row.closed:
        view["age"] = UNKNOWN_TIME if row.took is None else format_age(row.took)
    return view | {
        "new": row.new,
        "again": row.again,
        "quiet": row.quiet and str(row.quiet.reason),
        "silenced_until": row.quiet and time_or_none(row.quiet.until),
        "acknowledged": ack_view(row.ack),
        "stands_for_root": False,
    }


def ack_view(ack: Ack | None) -> View | None:
    return {"until": format_time(ack.until), "by": ack.by, "comment": ack.comment} if ack else None


def described(item: ObjectEvent | Episode) -> View:
    """Its fields, and for templates the same in a few words."""
    said, extras = item.description, item.description.extras
    view: View = msgspec.to_builtins(identity(item.key) | asdict(said) | asdict(extras))
    del view["extras"], view["is_digest"], view["root"]
    named = ", ".join(f"{one.kind}/{one.name}" for one in extras.resources)
    more = extras.resource_count - len(extras.resources)
    place = extras.destination and (extras.destination.cluster, extras.destination.namespace)
    versions = extras.version and dict.fromkeys([extras.version.running, extras.version.wanted])
    file = joined(":", extras.file.path, str(extras.file.line or "")) if extras.file else ""
    is_commit = said.revision not in (None, REVISION_WITHHELD) and not extras.is_digest
    return view | {
        "cause": said.cause,
        "phrase": trouble_phrase(said),
        "diagnosis_phrase": diagnosis_phrase(said),
        "resources": list(view["resources"]),
        "commit": said.revision if is_commit else None,
        "what": joined(", ", f"{named} +{more} more" if more else named, file),
        "where": "/".join(part for part in place or () if part not in (None, IN_CLUSTER)),
        "versions": " → ".join(filter(None, versions or ())),
        "why": _why(said),
    }


def _why(said: Description) -> str:
    """The detail without the controller's terms, for a message that has led with plain words."""
    words = _ERROR_TYPE.sub("failing", said.detail.replace(f": {said.reason}", ""))
    words = re.sub(r"\b(not ready|stalled) (?=[0-9])", r"\1 for ", words)
    words = re.sub(r"^OutOfSync (?=[0-9a-f]{7},)", "at ", words)
    words = words.removeprefix(f"OutOfSync {REVISION_WITHHELD}, ").removeprefix("OutOfSync, ")
    return re.sub(r"^Synced, but (.*)", r"\1, though its resources match Git", words)


def event_view(event: ObjectEvent | BlindEvent, now: int, guide: Guide) -> View:
    shared = {"id": event.id, "type": event.type}
    if isinstance(event, BlindEvent):
        words = {"detail": event.detail, "title": blind_title(event.detail)}
        return shared | {"subject": event.subject} | words | period(event, now)
    own_facts = {
        # Templates that are older than reminders know the types of announcements.
        "type": str(event.description.state) if event.type == "reminder" else event.type,
        "reminder": event.type == "reminder",
        "previous": event.previous and str(event.previous),
        "existing": event.existing,
        "flapping": event.flapping,
        "stands_for_root": event.stands_for_root,
        "joined": len(event.joined),
        "joined_names": _names(event.joined, among=[event.key, *event.waiting]),
    }
    return shared | object_view(event, now, guide, event.waiting) | own_facts
