"""The operator's choices, as the pure steps need them: who hears what, and when."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Protocol

from cron.schedule import Schedule
from cron.window import Window
from reporter.rules.context import Context
from reporter.rules.copies import changed, interned
from reporter.rules.findings import INCIDENT, STUCK, Description, Finding, Origin, State
from reporter.rules.reading.allowed import Object
from reporter.rules.reasons import traits
from reporter.rules.times import DAY
from reporter.tracking.episodes import Episode
from reporter.tracking.silences import Silence

if TYPE_CHECKING:
    from reporter.notify.run import Run
    from reporter.notify.stored import StoredState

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

    def holds(self, finding: Finding, incident: Description | None = None) -> bool:
        """A member also has the kind and the reason of its incident.

        Criteria on trouble rule nothing out for a synced object.
        """
        key, labels, to = finding.key, finding.routing_labels, finding.extras.destination
        reason = _trouble(finding)
        has_kind = _any_glob(self.kinds, key.kind) or (incident and INCIDENT in self.kinds)
        has_reason = reason is None or _any_glob(self.reasons, reason)
        return bool(
            _any_glob(self.namespaces, key.namespace)
            and _any_glob(self.names, key.name)
            and has_kind
            and _any_glob(self.projects, finding.project)
            and _any_glob(self.destinations, to.cluster if to else None)
            and _any_glob(self.destination_namespaces, to.namespace if to else None)
            and (has_reason or (incident and _any_glob(self.reasons, incident.reason)))
            and (reason is None or _any_glob(self.diagnoses, finding.extras.diagnosis))
            and all(_any_glob(globs, labels.get(label)) for label, globs in self.labels.items())
        )


class Forge(Protocol):
    """The rules of a sink that posts to a Git forge. They are loaded only with such a sink."""

    def origins_of(
        self, subject: Object, finding: Finding, context: Context
    ) -> tuple[Origin, ...]: ...

    def takes(self, finding: Finding) -> bool: ...

    def blame(self, stored: "StoredState", run: "Run", route: "Route") -> "StoredState": ...


@dataclass(frozen=True)
class Route:
    name: str
    events: frozenset[str]
    type: str = ""
    shadow: bool = False
    """All is decided and recorded as usual, but nothing is sent."""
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
    """The Slack channels that an object may pick by an annotation."""
    own_channel: str = ""
    """The channel of every object that picks none of those."""
    is_split: bool = False
    """It is one of several routes that share out a sink's objects by channel."""
    alert_labels: Callable[[Episode, str], dict[str, str]] | None = None
    """From an episode and the cluster's name, gives the labels by which the receiver will know
    the alert."""
    forge: Forge | None = None

    @property
    def takes_all(self) -> bool:
        return not (self.match or self.exclude or self.fallback or self.is_split or self.forge)

    @property
    def is_chat(self) -> bool:
        return self.for_people and not self.tracks

    @property
    def is_pager(self) -> bool:
        return self.for_people and self.tracks

    @property
    def is_a_teams_channel(self) -> bool:
        return self.name != sink_of(self.name)

    @property
    def is_the_platforms(self) -> bool:
        """It is a chat that gets what no team has asked for, or else everything."""
        takes_the_rest = bool(self.channels) or self.fallback or not self.match
        return self.is_chat and takes_the_rest and not self.is_a_teams_channel

    def shown(self, description: Description) -> Description:
        """The description with only the labels that this sink may print."""
        labels = {name: one for name, one in description.labels.items() if name in self.show_labels}
        return changed(description, labels=labels)

    def delay(self, *words: str | None) -> float:
        """The delay of the first of these diagnoses, reasons and states that `notify_after`
        names."""
        delays = (self.notify_after.get(word or "") for word in words)
        return next((delay for delay in delays if delay is not None), 0)

    def subscribes(self, state: State, reason: str | None) -> bool:
        """A pause is no reason to wake anyone, unless the sink names it."""
        if self.is_pager and traits(reason).pause and reason not in self.notify_after:
            named = self.match.reasons if self.match else ()
            return state in self.events and bool(named) and _any_glob(named, reason)
        return state in self.events

    def takes(self, finding: Finding, incident: Description | None = None) -> bool:
        if self.forge and not self.forge.takes(finding):
            return False
        if self.match and not self.match.holds(finding, incident):
            return False
        if self.exclude is None or (self.exclude.is_about_trouble and not _trouble(finding)):
            return True
        return not self.exclude.holds(finding, incident)

    def owns(self, finding: Finding) -> bool:
        """The route asked for this object and would alert on it, so a fallback need not."""
        state, reason = finding.verdict.state, _trouble(finding)
        if self.fallback or not self.match or (self.match.is_about_trouble and not reason):
            return False
        if state in STUCK:
            return self.subscribes(state, reason)
        return not self.events.isdisjoint(STUCK)

    def allows(self, channel: str) -> bool:
        return channel == self.own_channel or (
            bool(self.channels) and _any_glob(self.channels, channel)
        )

    def name_for(self, channel: str) -> str:
        is_another = channel and channel != self.own_channel and self.allows(channel)
        return f"{self.name}#{channel}" if is_another else self.name

    def names_for(self, channels: Sequence[str]) -> list[str]:
        """An object that picks no channel that is allowed goes to the sink's own."""
        return [self.name_for(one) for one in channels if self.allows(one)] or [self.name]


@dataclass(frozen=True)
class Policy:
    routes: tuple[Route, ...] = ()
    own_clock: bool = True
    backlog_age: float = DAY
    history_age: float = 0
    digest: Schedule | None = None
    silences: tuple[Silence, ...] = ()
    """The silences that the config holds."""
    channel_routes: tuple[Route, ...] = ()

    @property
    def all_routes(self) -> tuple[Route, ...]:
        return self.routes + self.channel_routes

    @property
    def _criteria(self) -> list[Match]:
        return [one for route in self.routes for one in (route.match, route.exclude) if one]

    @property
    def needs_destinations(self) -> bool:
        return any(one.is_about_destinations for one in self._criteria)

    @property
    def needs_labels(self) -> bool:
        return any(one.labels for one in self._criteria) or any(
            one.show_labels for one in self.routes
        )

    def audience(
        self, finding: Finding, incident: Description | None = None, *, is_shared: bool = False
    ) -> tuple[str, ...]:
        """With `is_shared`, the object's fault is also the business of the platform's channels."""
        takers = [route for route in self.routes if route.takes(finding, incident)]
        owners = [route for route in takers if route.owns(finding)]
        # A sink in shadow must change nothing for those that are live.
        names = [
            name
            for route in takers
            if not (route.fallback and any(route.shadow or not one.shadow for one in owners))
            for name in route.names_for(finding.wanted_channels)
        ]
        names += [route.name for route in takers if is_shared and route.is_the_platforms]
        return interned(tuple(dict.fromkeys(names)))
