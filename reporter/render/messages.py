"""Messages for one sink: chat text that fits a limit, and JSON envelopes for machines."""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from reporter.notify.digest import Digest
from reporter.notify.fleet import Fleet
from reporter.notify.outbox import BlindEvent, DigestEvent, Event, ObjectEvent, Outbox
from reporter.render import views
from reporter.render.guides import Guides
from reporter.render.styles import PLAIN, Style
from reporter.render.summaries import (
    DIGEST_LISTS,
    FLEET_LISTS,
    OBJECT_LISTS,
    digest_view,
    fleet_view,
)
from reporter.render.templates import JSON, TemplateError
from reporter.render.views import View
from reporter.rules.times import format_time

MAX_ROWS = 50
MAX_JSON_ROWS = 100
MAX_JSON_TEXT_CHARS = 4000
_NOT_IN_JSON = ("id", "type", "path", "age", "stands_for_root", "waiting_names")


class Messages:
    def __init__(
        self, guides: Guides, mention: str = "", mention_on: Sequence[str] = ("blocked",)
    ) -> None:
        self._templates = guides.templates
        self._guides = guides
        self._mention = mention
        self._mention_on = mention_on

    def is_overridden(self, template: str) -> bool:
        return template in self._templates.overridden

    def chat(
        self, outbox: Outbox, style: Style, limit: int | None
    ) -> Iterator[tuple[Sequence[Event], str]]:
        """One message for the alerts and one for the digest, each with the events it tells."""
        if outbox.alerts:
            yield outbox.alerts, self.alert(outbox.alerts, outbox, style, limit)
        if outbox.digest:
            yield [outbox.digest], next(self.digest(outbox.digest, outbox, style, limit))

    def alert(
        self,
        events: Sequence[ObjectEvent | BlindEvent],
        outbox: Outbox,
        style: Style,
        limit: int | None,
        max_rows: int = MAX_ROWS,
    ) -> str:
        shown, guide = views.chat_events(events), self._guides.of(outbox.cluster)
        listed = shown[:max_rows] if limit else shown
        entries = [style.escaped(views.event_view(one, outbox.now, guide)) for one in listed]
        news = views.alert_counts(shown)
        # A template that is older than reminders must still find them in its title's counts.
        states = Counter(
            one.description.state
            for one in shown
            if isinstance(one, ObjectEvent) and one.type == "reminder"
        )
        counts = news | {str(state): news[state] + count for state, count in states.items()}
        variables = {
            "cluster": style.escape(outbox.cluster),
            "time": format_time(outbox.now),
            "counts": counts,
            "news": news,
            "existing": all(isinstance(one, ObjectEvent) and one.existing for one in shown),
            "mention": self._mention if any(news[word] for word in self._mention_on) else "",
        }

        def render(rows: int) -> str:
            page = {"entries": entries[:rows], "more": len(shown) - rows}
            return self._templates.render("alert.j2", style, variables | page)

        return _fit(render, len(entries), limit)[1]

    def summary(self, digest: Digest | Fleet, cluster: str, *, grouped: bool) -> View:
        if isinstance(digest, Digest):
            view = digest_view(digest, self._guides.of(cluster), grouped=grouped)
            for rows in () if grouped else OBJECT_LISTS:
                view[rows] = list(map(self._guides.for_json, view[rows]))
            return {"cluster": cluster} | view
        return fleet_view(digest, self._guides.kinds)

    def digest(
        self, event: DigestEvent, outbox: Outbox, style: Style, limit: int | None
    ) -> Iterator[str]:
        """The first page says how much it leaves out. Further pages go on from there."""
        name, lists = _layout(event.digest)
        view = style.escaped(self.summary(event.digest, outbox.cluster, grouped=True))
        longest, start = max(len(view[key]) for key in lists), 0

        def render(rows: int) -> str:
            page = _page(view, lists, start, rows) | {"continued": start > 0}
            return self._templates.render(name, style, page)

        while True:
            left = longest - start
            rows, text = _fit(render, min(left, MAX_ROWS) if limit else left, limit)
            yield text
            start += rows
            if start >= longest or not rows:
                return

    def digest_text(self, digest: Digest | Fleet, cluster: str, max_rows: int) -> str:
        name, lists = _layout(digest)
        page = _page(self.summary(digest, cluster, grouped=True), lists, 0, max_rows or sys.maxsize)
        return self._templates.render(name, PLAIN, page | {"continued": False})

    def envelope(self, event: Event, outbox: Outbox) -> dict[str, Any]:
        if isinstance(event, DigestEvent):
            view = self.summary(event.digest, outbox.cluster, grouped=False)
            lists = [key for key in (*_layout(event.digest)[1], "clusters") if key in view]
            data = _page(view, lists, 0, MAX_JSON_ROWS)
            text = next(self.digest(event, outbox, PLAIN, MAX_JSON_TEXT_CHARS))
        else:
            view = views.event_view(event, outbox.now, self._guides.of(outbox.cluster))
            view = {"cluster": outbox.cluster} | view
            text = self._templates.render("event.j2", PLAIN, view)[:MAX_JSON_TEXT_CHARS]
            data = {
                key: value
                for key, value in self._guides.for_json(view).items()
                if key not in _NOT_IN_JSON
            }
        return {
            "id": event.id,
            "type": f"drift.{event.type}",
            "timestamp": format_time(event.time),
            "data": camel_case(data) | {"text": text},
        }

    def custom_body(self, source: str, envelope: dict[str, Any]) -> str | None:
        return self._templates.try_render("body", source, JSON, envelope, check=_json)


def _layout(digest: Digest | Fleet) -> tuple[str, Sequence[str]]:
    is_own = isinstance(digest, Digest)
    return ("digest.j2", DIGEST_LISTS) if is_own else ("fleet.j2", FLEET_LISTS)


def _page(view: View, lists: Sequence[str], start: int, rows: int) -> View:
    more = {key: max(0, len(view[key]) - start - rows) for key in lists}
    return view | {key: view[key][start : start + rows] for key in lists} | {"more": more}


def _fit(render: Callable[[int], str], most: int, limit: int | None) -> tuple[int, str]:
    """The most rows that fit, and their text."""
    text = render(most)
    if limit is None or len(text) <= limit:
        return most, text
    fits, too_many = 0, most
    while too_many - fits > 1:
        middle = (fits + too_many) // 2
        fits, too_many = (middle, too_many) if len(render(middle)) <= limit else (fits, middle)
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


@cache
def _camel(key: str) -> str:
    return re.sub("_(.)", lambda found: found[1].upper(), key)


def _json(text: str) -> None:
    def refuse(constant: str) -> None:
        raise ValueError

    try:
        json.loads(text, parse_constant=refuse)
    except ValueError:
        raise TemplateError("its output is not JSON") from None
