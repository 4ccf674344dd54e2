"""The operator's choices, as the pure steps need them: who hears what, and when."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from cron.schedule import Schedule
from reporter.rules.findings import Description, Finding, Key, State
from reporter.rules.times import DAY

Globs = tuple[str, ...]


def _any_glob(globs: Sequence[str], value: str | None) -> bool:
    return not globs or (value is not None and any(fnmatchcase(value, glob) for glob in globs))


class Match(Struct, frozen=True):
    """Every criterion that is given must hold; within one, any value will do."""

    namespaces: Globs = ()
    names: Globs = ()
    kinds: tuple[str, ...] = ()
    labels: dict[str, Globs] = {}
    reasons: Globs = ()
    projects: Globs = ()

    def holds(
        self, key: Key, labels: Mapping[str, str], project: str | None, reason: str | None
    ) -> bool:
        return (
            _any_glob(self.namespaces, key.namespace)
            and _any_glob(self.names, key.name)
            and _any_glob(self.kinds, key.kind)
            and _any_glob(self.projects, project)
            and (reason is None or _any_glob(self.reasons, reason))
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
    show_labels: tuple[str, ...] = ()
    renamed_from: str | None = None
    roots_only: bool = False
    """People read it, so what merely waits on a root is not news."""
    tracks: bool = False
    """It keeps alerts open until they are resolved."""
    repeats: bool = False
    """It forgets an alert that is not sent again at every run."""

    @property
    def takes_all(self) -> bool:
        return not (self.match or self.exclude or self.fallback)

    def shown(self, description: Description) -> Description:
        """With only the labels that this sink may print."""
        if not description.labels:
            return description
        labels = {name: one for name, one in description.labels.items() if name in self.show_labels}
        return replace(description, labels=labels)

    def takes(
        self, key: Key, labels: Mapping[str, str], project: str | None, reason: str | None
    ) -> bool:
        """With no reason, as for a synced object, a criterion on reasons rules nothing out."""
        if self.match and not self.match.holds(key, labels, project, reason):
            return False
        if self.exclude is None or (self.exclude.reasons and reason is None):
            return True
        return not self.exclude.holds(key, labels, project, reason)


@dataclass(frozen=True)
class Policy:
    routes: tuple[Route, ...] = ()
    own_clock: bool = True
    backlog_age: float = DAY
    digest: Schedule | None = None

    def audience(self, finding: Finding) -> tuple[str, ...]:
        verdict = finding.verdict
        reason = None if verdict.state is State.SYNCED else verdict.reason
        return self.audience_of(finding.key, finding.labels, finding.project, reason)

    def audience_of(
        self, key: Key, labels: Mapping[str, str], project: str | None, reason: str | None
    ) -> tuple[str, ...]:
        takers = [route for route in self.routes if route.takes(key, labels, project, reason)]
        # An object is left to the fallback unless another sink would alert on it.
        taken = any(
            not (route.fallback or route.events.isdisjoint(("stale", "blocked")))
            and not (reason is None and route.match and route.match.reasons)
            for route in takers
        )
        return tuple(route.name for route in takers if not (taken and route.fallback))
