"""What every sink is: something that turns an outbox into parcels."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from reporter.config.settings import SinkSettings
from reporter.config.values import Secret
from reporter.errors import ReporterError
from reporter.notify.outbox import Event, Outbox
from reporter.notify.routes import Route
from reporter.notify.stored import StoredState
from reporter.render.guides import Guides
from reporter.render.messages import Messages
from reporter.rules.scans import Scan
from reporter.transport.deadline import Deadline

CHAT_EVENTS = ("stale", "blocked", "digest", "reminder", "blind")


@dataclass(frozen=True)
class Parcel:
    """One request, and the events that count as told once it has succeeded."""

    events: Sequence[Event]
    preview: str
    send: Callable[[Deadline], str | None]
    """One attempt. It may return the thread that the message began."""


class Sink(ABC):
    settings_type: ClassVar[type[SinkSettings]] = SinkSettings
    default_events: tuple[str, ...] = ("stale", "blocked")
    for_people = False
    tracks = False
    repeats = False
    starts_silently = False
    needs_deep = False
    receiver = ""
    """Once it is open: a hash of where its alerts go, if another place must hear them afresh."""

    def __init__(self, settings: SinkSettings, guides: Guides, proxy: Secret | None = None) -> None:
        self.settings = settings
        self.name = settings.name
        self.is_shadow = settings.shadow
        self.proxy = proxy
        self.guides = dataclasses.replace(
            guides, link=settings.link, commit_link=settings.commit_link
        )
        self.messages = Messages(
            self.guides,
            getattr(settings, "mention", ""),
            getattr(settings, "mention_on", ("blocked",)),
        )
        self._is_open = False

    def route(self) -> Route:
        settings = self.settings
        chosen = self.default_events if settings.events is None else settings.events
        silent = (
            self.starts_silently if settings.first_run is None else settings.first_run == "silent"
        )
        return Route(
            name=settings.name,
            events=frozenset((*chosen, "reminder") if settings.remind_every else chosen),
            type=settings.type,
            shadow=settings.shadow,
            match=settings.match,
            exclude=settings.exclude,
            fallback=settings.fallback,
            silent_start=silent,
            notify_after=settings.notify_after,
            remind_every=settings.remind_every,
            batches_reminders=self.for_people and not self.tracks,
            skips_idle_digest=settings.digest_when == "needed",
            show_labels=settings.show_labels,
            renamed_from=settings.renamed_from,
            for_people=self.for_people,
            tracks=self.tracks,
            active_during=settings.active_during,
            repeats=self.repeats,
        )

    @property
    def has_remote_secrets(self) -> bool:
        secrets = filter(None, [*self.settings.secrets(), self.proxy])
        return any(secret.source == "aws_secret" for secret in secrets)

    def open(self, deadline: Deadline) -> None:
        if not (self._is_open or self.is_shadow):
            self.prepare(deadline)
            self._is_open = True

    def prepare(self, deadline: Deadline) -> None:  # noqa: B027 - not every sink needs it
        """Read and check the secrets. Contacts no receiver."""

    def completed(
        self, scan: Scan, stored: StoredState, deadline: Deadline
    ) -> tuple[Scan, ReporterError | None]:
        """The scan, with any facts that only the receiver has, and the error if it gave none."""
        return scan, None

    def withhold(self, parcel: Parcel) -> str | None:
        """In shadow this takes the place of `parcel.send`, and the events count as delivered."""
        return None

    def test_access(self, deadline: Deadline) -> str | None:
        """For a sink that can take no test alert: tries its secrets, and says what that showed."""
        return None

    @abstractmethod
    def parcels(self, outbox: Outbox) -> Iterator[Parcel]:
        """Each object's events in order. It works unopened, for a preview."""

    def close(self) -> None:  # noqa: B027 - not every sink needs it
        """Release connections."""
