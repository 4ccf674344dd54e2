"""The operator's choices, as the pure steps need them: who hears what, and when."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from cron.schedule import Schedule
from cron.window import Window
from reporter.rules.copies import changed, interned
from reporter.rules.findings import STUCK, Description, Finding, State
from reporter.rules.reasons import traits
from reporter.rules.times import DAY
from reporter.tracking.episodes import Episode
from reporter.tracking.silences import Silence

Globs = tuple[str, ...]


def sink_of(route_name: str) -> str:
    """The route to one channel of a sink is named SINK#CHANNEL."""
    return route_name.partition("#")[0]


def _any_glob(globs: Sequence[str], value: str | None) -> bool:
    return not globs or (value is not None and any(fnmatchcase(value, glob) for glob in globs))


def _trouble(finding: Finding) -> str | None:
    return None if finding.verdict.state is State.SYNCED else finding.verdict.reason


@dataclass(frozen=True)
class Match:
    """Every criterion that is given must hold; within one, any value will do."""

    namespaces: Globs = ()
    names: Globs = ()
    kinds: tuple[str, ...] = ()
    labels: dict[str, Globs] = field(default_factory=dict)
    reasons: Globs = ()
    projects: Globs = ()
    destinations: Globs = ()
    destination_namespaces: Globs = ()
    diagnoses: Globs = ()

    @property
    def is_about_trouble(self) -> bool:
        return bool(self.reasons or self.diagnoses)

    @property
    def is_about_destinations(self) -> bool:
        return bool(self.destinations or self.destination_namespaces)

    def holds(self, finding: Finding) -> bool:
        """Criteria on trouble rule nothing out for a synced object."""
        key, labels, to = finding.key, finding.labels, finding.extras.destination
        reason = _trouble(finding)
        return (
            _any_glob(self.namespaces, key.namespace)
            and _any_glob(self.names, key.name)
            and _any_glob(self.kinds, key.kind)
            and _any_glob(self.projects, finding.project)
            and _any_glob(self.destinations, to.cluster if to else None)
            and _any_glob(self.destination_namespaces, to.namespace if to else None)
            and (reason is None or _any_glob(self.reasons, reason))
            and (reason is None or _any_glob(self.diagnoses, finding.extras.diagnosis))
            and all(_any_glob(globs, labels.get(label)) for label, globs in self.labels.items())
        )


@dataclass(frozen=True)
class Route:
    name: str
    events: frozenset[str]
    match: Match | None = None
    exclude: Match | None = None
    fallback: bool = False
    silent_start: bool = False
    notify_after: Mapping[str, float] = field(default_factory=dict)
    remind_every: float = 0
    skips_idle_digest: bool = False
    show_labels: tuple[str, ...] = ()
    renamed_from: str | None = None
    for_people: bool = False
    """People read it, so what merely waits on a root is not news."""
    tracks: bool = False
    """It keeps alerts open until they are resolved."""
    active_during: tuple[Window, ...] = ()
    repeats: bool = False
    """It forgets an alert that is not sent again at every run."""
    batches_reminders: bool = False
    """Each run's reminders make a message of their own, which people see."""
    channels: Globs = ()
    """Those that an object may pick by its annotation."""
    own_channel: str = ""
    """Where the rest go."""
    is_split: bool = False
    """It is one of several routes that share out a sink's objects by channel."""
    alert_labels: Callable[[Episode, str], dict[str, str]] | None = None
    """Given the cluster's name too: the labels by which the receiver will know the alert."""

    @property
    def takes_all(self) -> bool:
        return not (self.match or self.exclude or self.fallback or self.is_split)

    @property
    def is_chat(self) -> bool:
        return self.for_people and not self.tracks

    @property
    def is_pager(self) -> bool:
        return self.for_people and self.tracks

    def shown(self, description: Description) -> Description:
        """With only the labels that this sink may print."""
        labels = {name: one for name, one in description.labels.items() if name in self.show_labels}
        return changed(description, labels=labels)

    def delay(self, *words: str | None) -> float:
        """By the first of these reasons and states that has one."""
        delays = (self.notify_after.get(word or "") for word in words)
        return next((delay for delay in delays if delay is not None), 0)

    def subscribes(self, state: State, reason: str | None) -> bool:
        """A pause is no reason to wake anyone, unless the sink names it."""
        if self.is_pager and traits(reason).pause and reason not in self.notify_after:
            named = self.match.reasons if self.match else ()
            return state in self.events and bool(named) and _any_glob(named, reason)
        return state in self.events

    def takes(self, finding: Finding) -> bool:
        if self.match and not self.match.holds(finding):
            return False
        if self.exclude is None or (self.exclude.is_about_trouble and not _trouble(finding)):
            return True
        return not self.exclude.holds(finding)

    def owns(self, finding: Finding) -> bool:
        """Of an object that it takes: it asked for it and would alert on it, unlike the rest."""
        state, reason = finding.verdict.state, _trouble(finding)
        if self.fallback or not self.match or (self.match.is_about_trouble and not reason):
            return False
        if state in STUCK:
            return self.subscribes(state, reason)
        return not self.events.isdisjoint(STUCK)

    def name_for(self, channel: str | None) -> str:
        is_allowed = channel and self.channels and _any_glob(self.channels, channel)
        return f"{self.name}#{channel}" if is_allowed and channel != self.own_channel else self.name


@dataclass(frozen=True)
class Policy:
    routes: tuple[Route, ...] = ()
    own_clock: bool = True
    backlog_age: float = DAY
    history_age: float = 0
    digest: Schedule | None = None
    silences: tuple[Silence, ...] = ()
    """Those of the config."""
    channel_routes: tuple[Route, ...] = ()

    @property
    def all_routes(self) -> tuple[Route, ...]:
        return self.routes + self.channel_routes

    @property
    def needs_destinations(self) -> bool:
        criteria = (one for route in self.routes for one in (route.match, route.exclude) if one)
        return any(one.is_about_destinations for one in criteria)

    def audience(self, finding: Finding) -> tuple[str, ...]:
        takers = [route for route in self.routes if route.takes(finding)]
        if any(route.owns(finding) for route in takers):
            takers = [route for route in takers if not route.fallback]
        return interned(tuple(route.name_for(finding.channel) for route in takers))
