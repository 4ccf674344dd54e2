"""Every configuration key, with its type and default."""

from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from reporter.config.values import (
    ClusterName,
    Cron,
    Duration,
    Namespace,
    PositiveDuration,
    Secret,
    Selector,
    SinkName,
    Zone,
)
from reporter.notify.routes import Match
from reporter.rules.kinds.extra_kinds import ExtraKind
from reporter.rules.reading.showing import Shown
from reporter.rules.times import DAY, HOUR, MINUTE

EventType = Literal["stale", "blocked", "resolved", "digest", "blind", "reminder"]
MentionOn = Literal["blocked", "stale", "blind"]


class SinkSettings(Struct, frozen=True, kw_only=True):
    """The keys that every sink takes. Each sink's module adds its own."""

    type: str
    name: SinkName = ""
    renamed_from: SinkName | None = None
    events: tuple[EventType, ...] | None = None
    match: Match | None = None
    exclude: Match | None = None
    fallback: bool = False
    first_run: Literal["announce", "silent"] | None = None
    notify_after: dict[str, Duration] = {}
    remind_every: Duration = 0
    digest_when: Literal["always", "needed"] = "always"
    show_labels: tuple[str, ...] = ()
    link: str | None = None
    commit_link: str | None = None
    timeout: PositiveDuration = 15

    def secrets(self) -> list[Secret]:
        values = [getattr(self, name) for name in self.__struct_fields__]
        values += [item for value in values if isinstance(value, dict) for item in value.values()]
        return [value for value in values if isinstance(value, Secret)]


class DigestSettings(Struct, frozen=True):
    schedule: Cron = "0 9 * * *"
    timezone: Zone = "UTC"


class MetricsSettings(Struct, frozen=True):
    pushgateway: Secret | None = None
    job: ClusterName = "drift-reporter"
    textfile: Path | None = None


class Settings(Struct, frozen=True, kw_only=True):
    cluster: ClusterName | None = None
    kubeconfig: str | None = None
    context: str | None = None
    eks_cluster: str | None = None
    namespaces: tuple[Namespace, ...] = ()
    selector: Selector = ""
    kinds: tuple[str, ...] = ()
    extra_kinds: tuple[ExtraKind, ...] = ()
    deep: bool = False

    drift_age: Duration = HOUR
    frozen_after: Duration = 6 * HOUR
    own_clock: bool = True
    health: bool = False

    state: str | None = None
    deadline: PositiveDuration = 4 * MINUTE
    backlog_age: Duration = DAY
    history_age: Duration = 90 * DAY

    templates: Path | None = None
    digest: DigestSettings | bool = field(default_factory=DigestSettings)
    notify_after: dict[str, Duration] = {}
    show_labels: tuple[str, ...] = ()
    show: tuple[Shown, ...] = ()
    destinations: dict[str, ClusterName] = {}
    runbooks: dict[str, str] = {}
    link: str | None = None
    commit_link: str | None = None
    heartbeat: Secret | None = None
    heartbeat_needs: tuple[SinkName, ...] | None = None
    metrics: MetricsSettings = MetricsSettings()
    proxy: Secret | None = None
    sinks: tuple[SinkSettings, ...] = ()

    expected_clusters: tuple[ClusterName, ...] = ()
    quiet_after: PositiveDuration = 30 * MINUTE
