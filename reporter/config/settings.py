"""Every configuration key, with its type and default."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, GetPydanticSchema

from cron.window import Window
from reporter.config.values import (
    ClusterName,
    ConfigPath,
    Cron,
    Duration,
    Namespace,
    PlainName,
    PlainOrMapping,
    PositiveDuration,
    Secret,
    Selector,
    SilencePattern,
    Zone,
)
from reporter.notify.routes import Match
from reporter.rules.kinds.declarations import Declaration
from reporter.rules.kinds.extra_kinds import BuiltIn
from reporter.rules.reading.showing import Shown
from reporter.rules.times import DAY, HOUR, MINUTE

EventType = Literal["stale", "blocked", "resolved", "digest", "blind", "reminder"]
MentionOn = Literal["blocked", "stale", "blind"]
_WordsOrAll = Annotated[
    tuple[Literal[Shown, "all"], ...],
    AfterValidator(lambda words: get_args(Shown) if "all" in words else words),
]
_OR_ALL = GetPydanticSchema(lambda _, handler: handler.generate_schema(_WordsOrAll))


@dataclass(frozen=True)
class WindowSettings(Window):
    schedule: Cron
    duration: PositiveDuration
    timezone: Zone = "UTC"

    def __post_init__(self) -> None:
        if self.duration > 366 * DAY:
            raise ValueError("`duration` must be at most 366d")


@dataclass(frozen=True, kw_only=True)
class SilenceSettings(WindowSettings):
    pattern: SilencePattern


@dataclass(frozen=True, kw_only=True)
class SinkSettings:
    """The keys that every sink takes. Each sink's module adds its own."""

    type: str
    name: PlainName = ""
    renamed_from: PlainName | None = None
    shadow: bool = False
    events: tuple[EventType, ...] | None = None
    match: Match | None = None
    exclude: Match | None = None
    fallback: bool = False
    active_during: tuple[WindowSettings, ...] = ()
    first_run: Literal["announce", "silent"] | None = None
    notify_after: dict[str, Duration] = field(default_factory=dict)
    remind_every: Duration = 0
    digest_when: Literal["always", "needed"] = "always"
    show_labels: tuple[str, ...] = ()
    link: str | None = None
    commit_link: str | None = None
    timeout: PositiveDuration = 15

    @classmethod
    def secrets_needed(cls, written: Mapping[str, object]) -> list[str]:
        """The secrets without which a sink that is written like this cannot be live."""
        return [one.name for one in fields(cls) if one.type is Secret]

    def secrets(self) -> list[Secret]:
        values = list(vars(self).values())
        values += [item for value in values if isinstance(value, dict) for item in value.values()]
        return [value for value in values if isinstance(value, Secret)]


@dataclass(frozen=True)
class DigestSettings:
    schedule: Cron = "0 9 * * *"
    timezone: Zone = "UTC"


@dataclass(frozen=True)
class MetricsSettings:
    pushgateway: Secret | None = None
    job: ClusterName = "drift-reporter"
    textfile: ConfigPath | None = None

    @property
    def are_published(self) -> bool:
        return bool(self.pushgateway or self.textfile)


@dataclass(frozen=True, kw_only=True)
class Settings:
    cluster: ClusterName | None = None
    kubeconfig: str | None = None
    context: str | None = None
    eks_cluster: str | None = None
    namespaces: tuple[Namespace, ...] = ()
    selector: Selector = ""
    kinds: tuple[str, ...] = ()
    extra_kinds: tuple[PlainOrMapping[BuiltIn, Declaration], ...] = ()
    deep: bool = False

    drift_age: Duration = HOUR
    drift_age_for: dict[str, Duration] = field(default_factory=dict)
    frozen_after: Duration = 6 * HOUR
    own_clock: bool = True
    health: bool = False

    state: str | None = None
    deadline: PositiveDuration = 4 * MINUTE
    backlog_age: Duration = DAY
    history_age: Duration = 90 * DAY

    templates: ConfigPath | None = None
    digest: PlainOrMapping[bool, DigestSettings] = DigestSettings()
    silences: tuple[SilenceSettings, ...] = ()
    notify_after: dict[str, Duration] = field(default_factory=dict)
    show_labels: tuple[str, ...] = ()
    show: Annotated[tuple[Shown, ...], _OR_ALL] = ()
    destinations: dict[str, PlainName] = field(default_factory=dict)
    runbooks: dict[str, str] = field(default_factory=dict)
    link: str | None = None
    commit_link: str | None = None
    heartbeat: Secret | None = None
    heartbeat_needs: tuple[PlainName, ...] | None = None
    metrics: MetricsSettings = MetricsSettings()
    proxy: Secret | None = None
    sinks: tuple[SinkSettings, ...] = ()

    expected_clusters: tuple[ClusterName, ...] = ()
    quiet_after: PositiveDuration = 30 * MINUTE
