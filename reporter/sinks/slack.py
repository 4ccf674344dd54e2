"""Slack, through an incoming webhook or, with threads, a bot token."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from reporter.config.settings import MentionOn, SinkSettings
from reporter.config.values import Secret
from reporter.logs import log
from reporter.notify.outbox import BlindEvent, Event, ObjectEvent, Outbox
from reporter.render.messages import MAX_ROWS
from reporter.render.styles import SLACK
from reporter.sinks.base import CHAT_EVENTS, Parcel, RejectedError
from reporter.sinks.http import HttpSink, header_value
from reporter.transport.deadline import Deadline

API_URL = Secret("api_url", "plain", "https://slack.com/api")
MESSAGE_CHARS = 9000
# Two blocks each, of the 50 that a message may have.
MAX_ENTRIES = 22
FALLBACK_CHARS = 600
PLAIN_CHARS = 4000
DIGEST_PAGES = 10


class SlackSettings(SinkSettings, frozen=True, kw_only=True):
    url: Secret | None = None
    token: Secret | None = None
    channel: str | None = None
    api_url: Secret | None = None
    mention: str = ""
    mention_on: tuple[MentionOn, ...] = ("blocked",)

    def __post_init__(self) -> None:
        if bool(self.url) == bool(self.token) or bool(self.token) != bool(self.channel):
            raise ValueError("give either `url`, or both `token` and `channel`")


class SlackSink(HttpSink):
    settings_type = SlackSettings
    settings: SlackSettings
    roots_only = True

    @property
    def default_events(self) -> tuple[str, ...]:  # type: ignore[override]
        # A recovery in the alert's thread disturbs nobody.
        return (*CHAT_EVENTS, "resolved") if self.settings.token else CHAT_EVENTS

    @property
    def _by_entry(self) -> bool:
        return not self.messages.is_overridden("alert.j2")

    def prepare(self, deadline: Deadline) -> None:
        settings = self.settings
        if re.search(r"(?<![<|\w])@\w", settings.mention):
            forms = "<!here>, <@USER_ID> or <!subteam^GROUP_ID>"
            log.warning(
                "sink '%s': a plain @ pings nobody; write `mention` as %s", self.name, forms
            )
        if settings.token:
            headers = {"Authorization": f"Bearer {header_value(settings.token, deadline)}"}
            base = settings.api_url or API_URL
            self.connect(base, deadline, headers=headers, path="/chat.postMessage")
        elif settings.url:
            if re.search(r"slack\.com/(triggers|workflows)/", settings.url.reveal(deadline)):
                raise settings.url.mistake("a Workflow Builder URL; create an incoming webhook")
            self.connect(settings.url, deadline)

    def parcels(self, outbox: Outbox) -> Iterator[Parcel]:
        in_channel: list[ObjectEvent | BlindEvent] = []
        replies: dict[str, list[ObjectEvent | BlindEvent]] = defaultdict(list)
        objects = [event for event in outbox.alerts if isinstance(event, ObjectEvent)]
        announced = {event.key for event in objects if event.type != "resolved"}
        for event in outbox.alerts:
            # With newer news of the same object, a recovery stays beside it, to keep the order.
            if isinstance(event, ObjectEvent) and event.thread and event.key not in announced:
                replies[event.thread].append(event)
            else:
                in_channel.append(event)
        for thread, events in [(None, in_channel), *replies.items()]:
            if events:
                render = partial(self.messages.alert, events, outbox, SLACK)
                text = render(MESSAGE_CHARS, MAX_ENTRIES if self._by_entry else MAX_ROWS)
                yield Parcel(events, text, partial(self._post, text, thread, shorter=render))
        if outbox.digest:
            pages = self.messages.digest(outbox.digest, outbox, SLACK, MESSAGE_CHARS)
            yield from self._digest_parcels([outbox.digest], pages)

    def _digest_parcels(self, events: Sequence[Event], pages: Iterator[str]) -> Iterator[Parcel]:
        first, thread = next(pages), None

        def begin(deadline: Deadline) -> None:
            nonlocal thread
            thread = self._post(first, None, deadline)

        yield Parcel(events, first, begin)
        for page in islice(pages, DIGEST_PAGES - 1 if self.settings.token else 0):
            yield Parcel([], page, partial(self._post, page, thread))

    def _post(
        self,
        text: str,
        thread: str | None,
        deadline: Deadline,
        shorter: Callable[[int], str] | None = None,
    ) -> str | None:
        from reporter.sinks import slack_api, slack_blocks

        def post(message: dict[str, Any]) -> str | None:
            message |= {"unfurl_links": False, "unfurl_media": False}
            if not self.settings.channel:
                return slack_api.post_to_webhook(self.endpoint, message, deadline)
            if thread:
                channel, _, parent = thread.partition(" ")
                with contextlib.suppress(slack_api.LostParentError):
                    reply = message | {"channel": channel, "thread_ts": parent}
                    return slack_api.post_as_bot(self.endpoint, reply, deadline)
            message["channel"] = self.settings.channel
            return slack_api.post_as_bot(self.endpoint, message, deadline)

        try:
            blocks = slack_blocks.blocks(text, by_entry=self._by_entry and shorter is not None)
            return post({"text": _cut(text, FALLBACK_CHARS), "blocks": blocks})
        except RejectedError:
            return post({"text": shorter(PLAIN_CHARS) if shorter else _cut(text, PLAIN_CHARS)})


def _cut(text: str, limit: int) -> str:
    """At the end of a line where there is one, so that no markup is left open."""
    if len(text) <= limit:
        return text
    head = text[: limit - 2]
    return (head.rpartition("\n")[0] or head).rstrip() + "\n…"
