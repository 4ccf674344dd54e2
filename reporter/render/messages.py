"""Messages for one sink: chat text that fits a limit, and JSON envelopes for machines."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec
from pydantic.alias_generators import to_camel

from reporter.notify.digest import Digest
from reporter.notify.fleet import Fleet
from reporter.notify.outbox import BlindEvent, DigestEvent, Event, ObjectEvent, Outbox
from reporter.render.guides import Guides
from reporter.render.styles import PLAIN, Style
from reporter.render.summaries import OBJECT_LISTS, digest_view, fleet_view
from reporter.render.templates import JSON, TemplateError
from reporter.render.views import View, event_view
from reporter.rules.findings import WORST_FIRST
from reporter.rules.ordering import natural
from reporter.rules.reasons import traits
from reporter.rules.times import format_time

MAX_ROWS = 50
MAX_JSON_ROWS = 100
MAX_JSON_TEXT_CHARS = 4000
_NOT_IN_JSON = ("id", "type", "path", "age", "stands_for_root", "waiting_names")
_COUNTED = ("blocked", "stale", "blind", "over", "resolved", "reminder")
_LISTS = (*OBJECT_LISTS, "silences", "unwell", "objects")
"""Those of a digest or a fleet that are cut to fit."""
_camel = cache(to_camel)


@dataclass
class Messages:
    guides: Guides
    mention: str = ""
    mention_on: Sequence[str] = ("blocked",)

    def chat(
        self, outbox: Outbox, style: Style, limit: int | None
    ) -> Iterator[tuple[Sequence[Event], str]]:
        """One message for the alerts and one for the digest, each with the events it tells."""
        if outbox.alerts:
            yield outbox.alerts, self.alert(outbox.alerts, outbox, style, limit)
        if outbox.digest:
            yield [outbox.digest], next(self.digest(outbox.digest.digest, style, limit))

    def alert(
        self,
        events: Sequence[ObjectEvent | BlindEvent],
        outbox: Outbox,
        style: Style,
        limit: int | None,
        max_rows: int = MAX_ROWS,
    ) -> str:
        shown, guide = _chat_events(events), self.guides.of(outbox.cluster)
        listed = shown[:max_rows] if limit else shown
        entries = [style.escaped(event_view(one, outbox.now, guide)) for one in listed]
        news = Counter("over" if e.closed and e.type != "resolved" else e.type for e in shown)
        # A template that is older than reminders must still find them in its title's counts.
        reminders = (e for e in shown if isinstance(e, ObjectEvent) and e.type == "reminder")
        reminded = Counter(str(one.description.state) for one in reminders)
        variables = {
            "cluster": style.escape(outbox.cluster),
            "first": entries[0],
            "time": format_time(outbox.now),
            "counts": {word: news[word] + reminded[word] for word in _COUNTED},
            "news": {word: news[word] for word in _COUNTED},
            "existing": all(isinstance(one, ObjectEvent) and one.existing for one in shown),
            "mention": self.mention if any(news[word] for word in self.mention_on) else "",
        }

        def render(rows: int) -> str:
            page = {"entries": entries[:rows], "more": len(shown) - rows}
            return self.guides.templates.render("alert.j2", style, variables | page)

        return _fit(render, len(entries), limit)[1]

    def summary(self, digest: Digest | Fleet, *, grouped: bool) -> View:
        """Grouped by root for a template, or else as JSON has it."""
        if isinstance(digest, Fleet):
            return fleet_view(digest, self.guides.kinds)
        view = digest_view(digest, self.guides.of(digest.cluster), grouped=grouped)
        for rows in () if grouped else OBJECT_LISTS:
            view[rows] = list(map(self.guides.for_json, view[rows]))
        return view

    def digest(
        self, digest: Digest | Fleet, style: Style, limit: int | None, max_rows: int = 0
    ) -> Iterator[str]:
        """The first page says how much it leaves out. Further pages go on from there."""
        name = "fleet.j2" if isinstance(digest, Fleet) else "digest.j2"
        view = style.escaped(self.summary(digest, grouped=True))
        longest, start = max(len(view.get(key, ())) for key in _LISTS), 0
        most = MAX_ROWS if limit else max_rows or longest

        def render(rows: int) -> str:
            page = _page(view, _LISTS, start, rows) | {"continued": start > 0}
            return self.guides.templates.render(name, style, page)

        while True:
            rows, text = _fit(render, min(longest - start, most), limit)
            yield text
            start += rows
            if start >= longest or not rows:
                return

    def envelope(
        self, event: ObjectEvent | BlindEvent | DigestEvent, outbox: Outbox
    ) -> dict[str, Any]:
        if isinstance(event, DigestEvent):
            view = self.summary(event.digest, grouped=False)
            data = _page(view, (*_LISTS, "clusters"), 0, MAX_JSON_ROWS)
            text = next(self.digest(event.digest, PLAIN, MAX_JSON_TEXT_CHARS))
        else:
            view = event_view(event, outbox.now, self.guides.of(outbox.cluster))
            view = {"cluster": outbox.cluster} | view
            text = self.guides.templates.render("event.j2", PLAIN, view)[:MAX_JSON_TEXT_CHARS]
            data = self.guides.for_json(view, without=_NOT_IN_JSON)
        return {
            "id": event.id,
            "type": f"drift.{event.type}",
            "timestamp": format_time(event.time),
            "data": camel_case(data) | {"text": text},
        }

    def custom_body(self, source: str, envelope: dict[str, Any]) -> str | None:
        return self.guides.templates.try_render("body", source, JSON, envelope, check=_is_json)


def _chat_events(events: Sequence[ObjectEvent | BlindEvent]) -> list[ObjectEvent | BlindEvent]:
    """The first event gives the title, so that is the failure that holds up the most.

    Of each alert only the latest announcement is kept, which also says if it is over.
    """
    latest: dict[object, ObjectEvent | BlindEvent] = {}
    for event in events:
        if event.type != "resolved" or event.alert not in latest:
            latest[event.alert] = event

    def rank(event: ObjectEvent | BlindEvent) -> tuple[Any, ...]:
        if isinstance(event, BlindEvent):
            return bool(event.closed), False, False, -math.inf
        worst = WORST_FIRST.index(event.description.state)
        return (
            bool(event.closed),
            traits(event.description.reason).pause,
            event.type == "reminder",
            -len(event.joined or event.waiting),
            worst,
            event.existing,
            natural(event.key),
        )

    return sorted(latest.values(), key=rank)


def _page(view: View, lists: Sequence[str], start: int, rows: int) -> View:
    rest = {key: view[key][start:] for key in lists if key in view}
    more = {key: len(one[rows:]) for key, one in rest.items()}
    return view | {key: one[:rows] for key, one in rest.items()} | {"more": more}


def _fit(render: Callable[[int], str], most: int, limit: int | None) -> tuple[int, str]:
    """The most rows that fit, and their text."""
    text = render(most)
    if limit is None or len(text) <= limit:
        return most, text
    fits = bisect(range(1, most), limit, key=lambda rows: len(render(rows)))
    text = render(fits)
    return fits, text if len(text) <= limit else text[: limit - 1] + "…"


def camel_case(value: Any) -> Any:
    if isinstance(value, list):
        return [camel_case(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        _camel(key): item if key == "labels" else camel_case(item) for key, item in value.items()
    }


def _is_json(text: str) -> None:
    try:
        msgspec.json.decode(text)
    except msgspec.DecodeError:
        raise TemplateError("its output is not JSON") from None
