"""Slack, through an incoming webhook or, with threads, a bot token."""

import contextlib
import copy
import dataclasses
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from types import ModuleType
from typing import Any

from reporter.config.settings import MentionOn, SinkSettings
from reporter.config.values import PositiveDuration, Secret
from reporter.errors import RejectedError
from reporter.logs import log
from reporter.notify.outbox import BlindEvent, Event, ObjectEvent, Outbox
from reporter.notify.routes import Route
from reporter.render.messages import MAX_ROWS
from reporter.render.styles import SLACK
from reporter.rules.reading.redact import fingerprint
from reporter.rules.times import DAY
from reporter.sinks import slack_api
from reporter.sinks.base import CHAT_EVENTS, Parcel, Sink
from reporter.sinks.http import HttpSink
from reporter.transport.deadline import Deadline
from reporter.transport.retry import with_retries

API_URL = Secret("api_url", "plain", "https://slack.com/api")
MESSAGE_CHARS = 9000
# Two blocks each, of the 50 that a message may have.
MAX_ENTRIES = 22
FALLBACK_CHARS = 600
PLAIN_CHARS = 4000
NOTE_CHARS = 200
DIGEST_PAGES = 10
# Slack allows a workspace a few hundred messages a minute, and does not say how many.
BURST = 40
SECONDS_APART = 0.25
_CHANNEL_ID = re.compile(r"[CG][A-Z0-9]{8,}")


@dataclass(frozen=True, kw_only=True)
class SlackSettings(SinkSettings):
    url: Secret | None = None
    token: Secret | None = None
    channel: str | None = None
    channels: tuple[str, ...] = ()
    ack_reaction: str | None = None
    ack_for: PositiveDuration = DAY
    api_url: Secret | None = None
    mention: str = ""
    mention_on: tuple[MentionOn, ...] = ("blocked",)

    @classmethod
    def secrets_needed(cls, written: Mapping[str, object]) -> list[str]:
        return ["token" if written.get("channel") or written.get("token") else "url"]

    def __post_init__(self) -> None:
        if bool(self.url) == bool(self.token) or bool(self.token) != bool(self.channel):
            raise ValueError("give either `url`, or both `token` and `channel`")
        if (self.channels or self.ack_reaction) and not self.token:
            raise ValueError("`channels` and `ack_reaction` need a bot `token`")


class _Pacer:
    """A sink's channels share Slack's limit for the whole workspace."""

    def __init__(self) -> None:
        self._next = time.monotonic() - BURST * SECONDS_APART

    def wait(self, deadline: Deadline) -> None:
        deadline.sleep(max(0, self._next - time.monotonic()))
        self._next = max(self._next, time.monotonic() - BURST * SECONDS_APART) + SECONDS_APART


class SlackSink(HttpSink):
    settings_type = SlackSettings
    settings: SlackSettings
    for_people = True
    _whole: "SlackSink | None" = None
    """The sink of which this one serves a single channel."""
    _pacer: _Pacer
    _refusal = ""

    def route(self) -> Route:
        return dataclasses.replace(
            super().route(),
            batches_reminders=not self.settings.token,
            channels=tuple(glob.removeprefix("#") for glob in self.settings.channels),
            own_channel=(self.settings.channel or "").removeprefix("#"),
        )

    def for_channel(self, route: Route) -> "SlackSink":
        part = copy.copy(self)
        part.name, part._whole = route.name, self
        return part

    def open(self, deadline: Deadline) -> None:
        if self.is_shadow:
            return
        whole = self._whole or self
        Sink.open(whole, deadline)
        self.endpoint, self._pacer = whole.endpoint, whole._pacer

    def withhold(self, parcel: Parcel) -> str | None:
        """A bot's message begins a thread, and what follows is grouped by that."""
        first = next(iter(parcel.events), None)
        return first.id if self.settings.token and isinstance(first, ObjectEvent) else None

    def reactors(self, thread: str, deadline: Deadline) -> list[str]:
        """The users who have put `ack_reaction` on the message that began this thread."""
        self.open(deadline)
        reaction = (self.settings.ack_reaction or "").strip(":")
        read = partial(slack_api.reactors, self.endpoint, thread, reaction, deadline)
        return with_retries(read, deadline)

    @property
    def default_events(self) -> tuple[str, ...]:  # type: ignore[override]
        # A recovery in the alert's thread disturbs nobody.
        return (*CHAT_EVENTS, "resolved") if self.settings.token else CHAT_EVENTS

    @property
    def _by_entry(self) -> bool:
        return "alert.j2" not in self.guides.templates.overridden

    def prepare(self, deadline: Deadline) -> None:
        settings, self._pacer = self.settings, _Pacer()
        if re.search(r"(?<![<|\w])@\w", settings.mention):
            forms = "<!here>, <@USER_ID> or <!subteam^GROUP_ID>"
            log.warning(
                "sink '%s': a plain @ pings nobody; write `mention` as %s", self.name, forms
            )
        if settings.token:
            self.connect(settings.api_url or API_URL, deadline)
            self.endpoint.add_header("Authorization", settings.token, deadline, prefix="Bearer ")
            self.receiver = fingerprint(str(settings.channel).removeprefix("#"), length=8)
        elif settings.url:
            if re.search(r"slack\.com/(triggers|workflows)/", settings.url.reveal(deadline)):
                raise settings.url.mistake("a Workflow Builder URL; create an incoming webhook")
            self.connect(settings.url, deadline)
            self.receiver = fingerprint(settings.url.reveal(deadline), length=8)

    def parcels(self, outbox: Outbox) -> Iterator[Parcel]:
        in_channel: list[ObjectEvent | BlindEvent] = []
        replies: dict[str, list[ObjectEvent | BlindEvent]] = defaultdict(list)
        objects = [event for event in outbox.alerts if isinstance(event, ObjectEvent)]
        announced = {event.key for event in objects if event.is_announcement}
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
            pages = self.messages.digest(outbox.digest.digest, SLACK, MESSAGE_CHARS)
            yield from self._digest_parcels(outbox.digest, pages)

    def _digest_parcels(self, digest: Event, pages: Iterator[str]) -> Iterator[Parcel]:
        first, thread = next(pages), None

        def begin(deadline: Deadline) -> None:
            nonlocal thread
            thread = self._post(first, None, deadline)

        yield Parcel([digest], first, begin)
        for page in islice(pages, DIGEST_PAGES - 1 if self.settings.token else 0):
            yield Parcel([], page, partial(self._post, page, thread))

    def _post(
        self,
        text: str,
        thread: str | None,
        deadline: Deadline,
        shorter: Callable[[int], str] | None = None,
    ) -> str | None:
        try:
            blocks = _slack_blocks().blocks(text, by_entry=self._by_entry and shorter is not None)
            message = {"text": _cut(text, FALLBACK_CHARS), "blocks": blocks}
            return self._post_message(message, thread, deadline)
        except RejectedError:
            room = PLAIN_CHARS - NOTE_CHARS
            plain = shorter(room) if shorter else _cut(text, room)
            return self._post_message({"text": plain}, thread, deadline)

    def _post_message(
        self, message: dict[str, Any], thread: str | None, deadline: Deadline
    ) -> str | None:
        def post(**more: Any) -> str | None:
            self._pacer.wait(deadline)
            return slack_api.post_as_bot(self.endpoint, message | more, deadline)

        message = message | {"unfurl_links": False, "unfurl_media": False}
        if not self.settings.channel:
            slack_api.post_to_webhook(self.endpoint, message, deadline)
            return None  # An incoming webhook does not say where its message went.
        if thread:
            channel, _, parent = thread.partition(" ")
            with contextlib.suppress(slack_api.LostParentError, slack_api.ChannelError):
                return post(channel=channel, thread_ts=parent)
        picked = self.name.partition("#")[2]
        if picked and not self._refusal:
            try:
                return post(channel=picked if _CHANNEL_ID.fullmatch(picked) else f"#{picked}")
            except slack_api.ChannelError as error:
                self._refusal = f"This is for #{picked}, which refuses the app: {error.word}"
                log.warning("sink '%s': %s", self.name, error)
        if self._refusal:
            message = _slack_blocks().with_note(message, self._refusal)
        return post(channel=self.settings.channel)


def _slack_blocks() -> ModuleType:
    """Slack's SDK is slow to load, and most runs send nothing."""
    from reporter.sinks import slack_blocks

    return slack_blocks


def _cut(text: str, limit: int) -> str:
    """At the end of a line where there is one, so that no markup is left open."""
    if len(text) <= limit:
        return text
    head = text[: limit - 2]
    return (head.rpartition("\n")[0] or head).rstrip() + "\n…"
