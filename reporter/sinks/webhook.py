"""One JSON event per request, optionally signed as Standard Webhooks or wrapped as CloudEvents."""

import base64
import hmac
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal
from urllib.parse import quote

import msgspec

from reporter.config.values import Secret
from reporter.notify.outbox import BlindEvent, DigestEvent, Event, ObjectEvent, Outbox
from reporter.sinks.base import Parcel
from reporter.sinks.http import OwnServerSettings, OwnServerSink
from reporter.transport.deadline import Deadline


@dataclass(frozen=True, kw_only=True)
class WebhookSettings(OwnServerSettings):
    secret: Secret | None = None
    format: Literal["json", "cloudevents"] = "json"
    body: str | None = None

    def __post_init__(self) -> None:
        if self.body and self.format != "json":
            raise ValueError("`body` replaces the whole request; remove it or `format`")


class WebhookSink(OwnServerSink):
    settings_type = WebhookSettings
    settings: WebhookSettings

    def prepare(self, deadline: Deadline) -> None:
        super().prepare(deadline)
        self._keys = _signing_keys(self.settings.secret, deadline) if self.settings.secret else []

    def parcels(self, outbox: Outbox) -> Iterator[Parcel]:
        for event in outbox.events():
            body = self._body(event, outbox)
            yield Parcel([event], body, partial(self._post, event.id, body.encode()))

    def _body(self, event: ObjectEvent | BlindEvent | DigestEvent, outbox: Outbox) -> str:
        envelope = self.messages.envelope(event, outbox)
        if self.settings.body and (
            custom := self.messages.custom_body(self.settings.body, envelope)
        ):
            return custom
        if self.settings.format == "cloudevents":
            envelope = _cloud_event(envelope, event, outbox.cluster)
        return msgspec.json.encode(envelope).decode()

    def _post(self, event_id: str, body: bytes, deadline: Deadline) -> None:
        # Signed at each attempt: receivers refuse a timestamp that is five minutes old.
        headers = {"webhook-id": event_id, "webhook-timestamp": str(int(time.time()))}
        signed = ".".join(headers.values()).encode() + b"." + body
        if self._keys:
            digests = (base64.b64encode(hmac.digest(key, signed, "sha256")) for key in self._keys)
            headers["webhook-signature"] = " ".join(f"v1,{digest.decode()}" for digest in digests)
        if self.settings.format == "cloudevents":
            headers["Content-Type"] = "application/cloudevents+json"
        self.endpoint.request(body, deadline, headers).check()


def _signing_keys(secret: Secret, deadline: Deadline) -> list[bytes]:
    """Several, separated by spaces, let a receiver rotate its key."""
    words = [word.removeprefix("whsec_").rstrip("=") for word in secret.reveal(deadline).split()]
    try:
        keys = [base64.b64decode(word + "=" * (-len(word) % 4), validate=True) for word in words]
    except ValueError:
        keys = [b""]
    if not all(keys):
        raise secret.mistake("must be whsec_ and base64, as in whsec_$(openssl rand -base64 32)")
    return keys


def _cloud_event(envelope: dict[str, Any], event: Event, cluster: str) -> dict[str, Any]:
    subject = {"subject": str(event.key)} if isinstance(event, ObjectEvent) else {}
    return {
        "specversion": "1.0",
        "id": envelope["id"],
        "source": f"/drift-reporter/{quote(getattr(event, 'origin', cluster), safe='')}",
        "type": envelope["type"],
        "time": envelope["timestamp"],
        **subject,
        "datacontenttype": "application/json",
        "data": envelope["data"],
    }
