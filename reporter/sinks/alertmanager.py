"""Alertmanager: firing alerts are sent again at every run, and resolved at the end."""

import dataclasses
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import msgspec

from reporter.config.values import PositiveDuration
from reporter.errors import ReporterError
from reporter.notify.outbox import BlindEvent, ObjectEvent, Outbox
from reporter.notify.routes import Route
from reporter.rules.times import DAY, MINUTE, format_time
from reporter.sinks.base import Parcel
from reporter.sinks.http import OwnServerSettings, OwnServerSink
from reporter.tracking.episodes import Episode
from reporter.transport.client import REJECTING_STATUSES
from reporter.transport.deadline import Deadline

BATCH_ALERTS = 200
INTERVALS_AHEAD = 4
_ANNOTATED = ("state", "reason", "revision", "detail", "cause", "command", "diagnosis", "commit")


@dataclass(frozen=True, kw_only=True)
class AlertmanagerSettings(OwnServerSettings):
    labels: dict[str, str] = field(default_factory=dict)
    interval: PositiveDuration = 5 * MINUTE

    def __post_init__(self) -> None:
        if not all(name.isascii() and name.isidentifier() for name in self.labels):
            raise ValueError("a name under `labels` may hold only letters, digits and underscores")


class AlertmanagerSink(OwnServerSink):
    settings_type = AlertmanagerSettings
    settings: AlertmanagerSettings
    default_events = ("stale", "blocked", "resolved")
    tracks = True
    repeats = True

    def route(self) -> Route:
        is_templated = any(map(_is_template, self.settings.labels.values()))
        labeller = self._rendered_labels if is_templated else None
        return dataclasses.replace(super().route(), alert_labels=labeller)

    def _rendered_labels(self, episode: Episode, cluster: str) -> dict[str, str]:
        sources = {name: one for name, one in self.settings.labels.items() if _is_template(one)}
        return self.guides.labels(sources, episode, cluster, self.settings.show_labels)

    def parcels(self, outbox: Outbox) -> Iterator[Parcel]:
        news = defaultdict(list)
        for event in outbox.alerts:
            news[_identity(event)].append(event)
        # An alert is its labels, so of several events for one object only the last is sent.
        latest = {_identity(event): event for event in [*outbox.alerts, *outbox.firing]}
        alerts = list(latest.items())
        for start in range(0, len(alerts), BATCH_ALERTS):
            batch = dict(alerts[start : start + BATCH_ALERTS])
            body = msgspec.json.encode([self._alert(event, outbox) for event in batch.values()])
            events = [event for identity in batch for event in news[identity]]
            yield Parcel(events, body.decode(), partial(self._post, body))

    def _alert(self, event: ObjectEvent | BlindEvent, outbox: Outbox) -> dict[str, Any]:
        data = self.messages.envelope(event, outbox)["data"]
        if isinstance(event, ObjectEvent):
            labels = {"alertname": "GitOpsDrift", **event.key._asdict()}
        else:
            labels = {"alertname": "GitOpsDriftBlind", "subject": event.subject}
        # Alertmanager expires alerts by the real clock, whatever --now says.
        now = int(time.time())
        interval = max(self.settings.interval, min(outbox.gap, DAY))
        ends = now if event.closed else now + int(INTERVALS_AHEAD * interval)
        fixed = {name: one for name, one in self.settings.labels.items() if not _is_template(one)}
        return {
            "labels": fixed | _own_labels(event) | labels | {"cluster": event.origin},
            "annotations": _annotations(data),
            "startsAt": format_time(min(event.opened, now - 1)),
            "endsAt": format_time(ends),
        } | ({"generatorURL": data["link"]} if data.get("link") else {})

    def _post(self, body: bytes, deadline: Deadline) -> None:
        reply = self.endpoint.request(body, deadline, path="/api/v2/alerts")
        # Giving up a whole batch would leave its alerts neither firing nor resolved.
        if reply.status in REJECTING_STATUSES:
            raise ReporterError(str(reply))
        reply.check_from("Alertmanager")


def _is_template(value: str) -> bool:
    return "{{" in value or "{%" in value


def _identity(event: ObjectEvent | BlindEvent) -> tuple[str, str, str]:
    return event.origin, event.subject, str(_own_labels(event))


def _own_labels(event: ObjectEvent | BlindEvent) -> dict[str, str]:
    return dict(event.alert_labels or {}) if isinstance(event, ObjectEvent) else {}


def _annotations(data: dict[str, Any]) -> dict[str, str]:
    """An annotation is text, where the event has structures. `runbook_url` is the usual name."""
    destination, version = data.get("destination") or {}, data.get("version") or {}
    texts = {name: data.get(name) for name in _ANNOTATED} | {
        "summary": data["text"],
        "next_step": data.get("nextStep"),
        "runbook_url": data.get("runbook"),
        "commit_link": data.get("commitLink"),
        "destination": destination.get("cluster"),
        "destination_namespace": destination.get("namespace"),
        "version_wanted": version.get("wanted"),
        "version_running": version.get("running"),
        "resources": ", ".join("{kind}/{name}".format(**one) for one in data.get("resources", ())),
    }
    return {name: text for name, text in texts.items() if text}
