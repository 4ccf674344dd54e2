"""Teams, Discord, Mattermost, e-mail and the rest, through Apprise."""

import json
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from typing import Any

from reporter.config.settings import MentionOn, SinkSettings
from reporter.config.values import Secret
from reporter.errors import ReporterError, TransientError, missing_extra
from reporter.notify.outbox import Outbox
from reporter.render.styles import FOREIGN_CHAT
from reporter.sinks.base import CHAT_EVENTS, Parcel, Sink
from reporter.transport.deadline import Deadline
from reporter.transport.no_proxy import respell_for_libraries
from reporter.transport.retry import raise_if_transient

MESSAGE_CHARS = 10_000
# Apprise declares 1,000 characters for Teams, which takes 28 KB of JSON, the card included.
TEAMS_BYTES = 24_000
_HTTP_STATUS = re.compile(r"error=([1-5][0-9][0-9])\b")


@dataclass(frozen=True, kw_only=True)
class AppriseSettings(SinkSettings):
    url: Secret
    mention: str = ""
    mention_on: tuple[MentionOn, ...] = ("blocked",)


class AppriseSink(Sink):
    settings_type = AppriseSettings
    settings: AppriseSettings
    default_events = CHAT_EVENTS
    for_people = True
    _url = ""

    def prepare(self, deadline: Deadline) -> None:
        if find_spec("apprise") is None:
            raise missing_extra(f"sink '{self.name}'", "apprise")
        self._url = self.settings.url.reveal(deadline)
        if "://" not in self._url:
            raise self.settings.url.mistake("not an Apprise URL, such as discord://ID/TOKEN")

    @cached_property
    def _apprise(self) -> Any:
        import apprise  # An optional extra.

        respell_for_libraries()
        asset = apprise.AppriseAsset(
            app_id="drift-reporter", http_redirects=False, async_mode=False
        )
        client = apprise.Apprise(asset=asset)
        # With several services behind one sink, one failure would repeat the message on the rest.
        if not client.add(self._url) or len(client) != 1:
            raise self.settings.url.mistake("Apprise does not read this as exactly one service")
        client[0].socket_read_timeout = self.settings.timeout
        if _is_teams(client[0]):
            # Above what we send, since Apprise lengthens the text as it escapes Markdown.
            client[0].body_maxlen = TEAMS_BYTES
        return client

    def parcels(self, outbox: Outbox) -> Iterator[Parcel]:
        limit = min(MESSAGE_CHARS, self._apprise[0].body_maxlen) if self._url else MESSAGE_CHARS
        messages = list(self.messages.chat(outbox, FOREIGN_CHAT, limit))
        if self._url and _is_teams(self._apprise[0]):
            # In JSON, a character outside ASCII takes six bytes or more.
            while any(len(json.dumps(text)) > TEAMS_BYTES for _, text in messages):
                limit //= 2
                messages = list(self.messages.chat(outbox, FOREIGN_CHAT, limit))
        for events, text in messages:
            yield Parcel(events, text, partial(self._notify, text))

    def _notify(self, text: str, deadline: Deadline) -> None:
        title, _, body = text.partition("\n")
        peer = str(self._apprise[0].service_name)

        def notify() -> tuple[bool, str]:
            with self._apprise.notify(
                body.strip() or title, title, body_format="text", log_level=logging.WARNING
            ) as result:
                return bool(result), " ".join(entry.message for entry in result.logs())

        succeeded, warnings = deadline.call(notify, timeout=self.settings.timeout, peer=peer)
        if succeeded:
            return
        # Apprise gives the status only in its log, of which we keep nothing else.
        if not (found := _HTTP_STATUS.search(warnings)):
            raise TransientError(f"Apprise could not deliver to {peer}", may_have_arrived=True)
        message = f"{peer} answered HTTP {found[1]} through Apprise"
        raise_if_transient(message, int(found[1]), headers={})
        raise ReporterError(message)


def _is_teams(service: Any) -> bool:
    return type(service).__name__ == "NotifyWorkflows"
