"""Silences and acknowledgements, and the patterns that name objects."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from cron.window import Window
from reporter.rules.findings import INCIDENT, Destination, Key
from reporter.tracking.episodes import Stored


class Ack(Stored, frozen=True):
    """Someone has said that they are working on the object."""

    until: int
    by: str
    comment: str = ""
    reactions: tuple[str, ...] = ()
    """The Slack users whose reactions have counted already."""


class Silence(Stored, frozen=True):
    pattern: str
    until: int = 0
    comment: str = ""
    by: str = ""
    start: int = 0
    during: Window | None = None
    """Only a silence from the config has this, and it recurs. Each run copies those into the
    state."""

    def active_until(self, now: int) -> int | None:
        if self.during:
            return self.during.active_until(now)
        return self.until if self.start <= now < self.until else None

    def is_over(self, now: int) -> bool:
        return not self.during and self.until <= now


def pattern_covers(pattern: str, key: Key, destination: Destination | None = None) -> bool:
    """A pattern is globs for `name`, `namespace/name` or `Kind/namespace/name`."""
    kind, namespace, name = _globs(pattern)
    # A pattern that is meant for apps, such as *server*, must not catch RepoServerDown.
    if key.kind == INCIDENT and kind != INCIDENT.lower():
        return False
    return (
        fnmatchcase(key.name.lower(), name)
        and fnmatchcase(key.kind.lower(), kind)
        and any(fnmatchcase(one, namespace) for one in _namespaces(key, destination))
    )


def _globs(pattern: str) -> list[str]:
    return ["*", "*", *pattern.lower().split("/", 2)][-3:]


def _namespaces(key: Key, destination: Destination | None) -> set[str]:
    """On a hub every app is in argocd, and people know it by the namespace that it deploys to."""
    return {key.namespace.lower(), (destination and destination.namespace) or key.namespace.lower()}


class SilenceIndex:
    """Holds silences by how their globs begin, so that an object is not tried against hundreds
    of them."""

    def __init__(self, silences: Iterable[Silence]) -> None:
        self._by_beginning: dict[tuple[str, str], list[Silence]] = defaultdict(list)
        for silence in silences:
            _, namespace, name = (re.split(r"[*?[]", one)[0] for one in _globs(silence.pattern))
            self._by_beginning[namespace, name].append(silence)
        self._lengths = {(len(namespace), len(name)) for namespace, name in self._by_beginning}

    def covering(self, key: Key, destination: Destination | None) -> Iterator[Silence]:
        name = key.name.lower()
        for namespace in _namespaces(key, destination):
            for first, second in self._lengths:
                for silence in self._by_beginning.get((namespace[:first], name[:second]), ()):
                    if pattern_covers(silence.pattern, key, destination):
                        yield silence
