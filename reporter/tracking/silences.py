"""Silences that are kept in the state, and the patterns that name objects."""

from fnmatch import fnmatchcase
from functools import cached_property

from msgspec import Struct

from reporter.rules.findings import Finding, Key
from reporter.tracking.episodes import Episode


def pattern_covers(pattern: str, key: Key) -> bool:
    """A pattern is globs for `name`, `namespace/name` or `Kind/namespace/name`."""
    globs = reversed(pattern.lower().split("/", 2))
    return all(map(fnmatchcase, (part.lower() for part in reversed(key)), globs))


class Silence(Struct, frozen=True):
    pattern: str
    until: int
    comment: str = ""
    by: str = ""

    def covers(self, key: Key) -> bool:
        return pattern_covers(self.pattern, key)


class Silences(tuple[Silence, ...]):
    """An object is matched against the patterns once, however many sinks ask."""

    @cached_property
    def _ends(self) -> dict[Key, int]:
        return {}

    def until(self, subject: Episode | Finding, now: int) -> int:
        """Zero if neither one of these nor its annotation silences it at that time."""
        key = subject.key
        if self and key not in self._ends:
            self._ends[key] = max((one.until for one in self if one.covers(key)), default=0)
        until = max(subject.silenced_until, self._ends.get(key, 0))
        return until if until > now else 0

    def active(self, now: int) -> "Silences":
        left = Silences(one for one in self if one.until > now)
        return self if left == self else left
