"""PagerDuty Events v2: trigger and resolve on one dedup key per object."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, get_args

import msgspec

from reporter.config.settings import SinkSettings
from reporter.config.values import Secret
from reporter.errors import ReporterError
from reporter.notify.outbox import BlindEvent, ObjectEvent, Outbox
from reporter.rules.reading.redact import fingerprint
from reporter.rules.reasons import traits
from reporter.sinks.base import Parcel
from reporter.sinks.http import HttpSink
from reporter.transport.deadline import Deadline

EVENTS_URL = Secret("url", "plain", "https://events.pagerduty.com/v2/enqueue")
SUMMARY_CHARS = 1024
DEDUP_KEY_CHARS = 255

Severity = Literal["critical", "error", "warning", "info"]


@dataclass(frozen=True)
class Severities:
    stale: Severity = "error"
    blocked: Severity = "error"
    blind: Severity = "error"


@dataclass(frozen=True, kw_only=True)
class PagerDutySettings(SinkSettings):
    routing_key: Secret
    url: Secret | None = None
    severity: Severities = Severities()


class PagerDutySink(HttpSink):
    settings_type = PagerDutySettings
    settings: PagerDutySettings
    default_events = ("stale", "blocked", "resolved")
    for_people = True
    tracks = True
    starts_silently = True

    def prepare(self, deadline: Deadline) -> None:
        self._routing_key = self.settings.routing_key.reveal(deadline)
        self.receiver = fingerprint(self._routing_key, length=8)
        self.connect(self.settings.url or EVENTS_URL, deadline)

    def parcels(self, outbox: Outbox) -> Iterator[Parcel]:
        for event in outbox.alerts:
            body = self._body(event, outbox)
            yield Parcel([event], msgspec.json.encode(body).decode(), partial(self._post, body))

    def _body(self, event: ObjectEvent | BlindEvent, outbox: Outbox) -> dict[str, Any]:
        key = f"drift-reporter/{event.origin}/{event.subject}"
        if len(key.encode()) > DEDUP_KEY_CHARS:
            key = f"drift-reporter/{fingerprint(key, length=64)}"
        if "resolved" in (event.type, event.transition):
            return {"event_action": "resolve", "dedup_key": key}
        envelope = self.messages.envelope(event, outbox)
        details = envelope["data"]
        links = {"Open": "link", "Runbook": "runbook", "Commit": "commitLink"}
        return {
            "event_action": "trigger",
            "dedup_key": key,
            "client": "drift-reporter",
            "links": [
                {"href": details[field], "text": text}
                for text, field in links.items()
                if details.get(field)
            ],
            "payload": {
                "summary": details["text"].encode()[:SUMMARY_CHARS].decode(errors="ignore"),
                "source": outbox.cluster,
                "severity": self._severity(event),
                "timestamp": envelope["timestamp"],
                "component": event.subject,
                "group": (details.get("destination") or {}).get("cluster") or outbox.cluster,
                "class": details.get("reason") or event.type,
                "custom_details": details,
            },
        }

    def _severity(self, event: ObjectEvent | BlindEvent) -> str:
        chosen = self.settings.severity
        if event.closed:
            return "info"
        if isinstance(event, ObjectEvent) and traits(event.description.reason).pause:
            # No failure may rank below a pause.
            return max("warning", chosen.stale, chosen.blocked, key=get_args(Severity).index)
        return str(getattr(chosen, event.type))

    def _post(self, body: dict[str, Any], deadline: Deadline) -> None:
        encoded = msgspec.json.encode(body | {"routing_key": self._routing_key})
        reply = self.endpoint.request(encoded, deadline)
        # This 400 is about the key, not the event, which must wait for a good one.
        if reply.status == 400 and b"routing" in reply.body.lower():
            raise ReporterError("PagerDuty refuses the routing key; check `routing_key`")
        reply.check_from("PagerDuty")
