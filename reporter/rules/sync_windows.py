"""Sync windows, evaluated as Argo CD does."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice

from cron.robfig import robfig_schedule
from cron.schedule import ScheduleError, zone_named
from reporter.rules.reading.allowed import Allowed, Word, as_text
from reporter.rules.times import parse_duration

MAX_STEPS = 100
MAX_ALTERNATIVES = 1000
_BRACES = re.compile(r"\{([^{}]*)\}")


class Target(Allowed, frozen=True):
    name: Word = None
    server: Word = None
    namespace: Word = None


class Window(Allowed, frozen=True):
    kind: str = ""
    schedule: str = ""
    duration: str = ""
    time_zone: str = ""
    applications: tuple[Word, ...] = ()
    namespaces: tuple[Word, ...] = ()
    clusters: tuple[Word, ...] = ()
    and_operator: bool = False
    manual_sync: bool = False
    sync_overrun: bool = False


def selected(windows: Sequence[Window], app: str, to: Target) -> tuple[Window, ...]:
    def selects(window: Window) -> bool:
        tests = [
            (window.applications, [app]),
            (window.clusters, [as_text(value) for value in (to.name, to.server) if value]),
            (window.namespaces, [as_text(to.namespace)]),
        ]
        hits = [
            any(_matches(as_text(glob), value) for glob in globs for value in values)
            for globs, values in tests
            if globs
        ]
        return bool(hits) and (all(hits) if window.and_operator else any(hits))

    return tuple(filter(selects, windows))


def stalling(windows: Sequence[Window], *, is_manual: bool) -> tuple[Window, ...]:
    """Those that halt a sync that has started. Allow windows let it go on only if all do."""
    strict = [one for one in windows if not (one.sync_overrun or (is_manual and one.manual_sync))]
    allows = any(one.kind == "allow" for one in strict)
    return tuple(one for one in windows if one in strict or (allows and one.kind == "allow"))


def _matches(glob: str, value: str) -> bool:
    return any(fnmatchcase(value, one) for one in islice(_alternatives(glob), MAX_ALTERNATIVES))


def _alternatives(glob: str) -> Iterator[str]:
    globs = [glob]
    while globs:
        glob = globs.pop()
        if braces := _BRACES.search(glob):
            head, tail = glob[: braces.start()], glob[braces.end() :]
            globs += [head + choice + tail for choice in braces[1].split(",")]
        else:
            yield glob


class _Timing:
    def __init__(self, window: Window, now: int) -> None:
        duration = parse_duration(window.duration)
        # Our own syntax is wider than Go's, which is what Argo CD parses.
        if duration is None or re.search(r"[dA-Z ]", window.duration):
            raise ScheduleError("not a Go duration")
        self._duration, self._schedule = int(duration), robfig_schedule(window.schedule)
        # Argo CD applies the zone's offset of this moment, not that of the firing.
        try:
            offset = datetime.fromtimestamp(now, zone_named(window.time_zone)).utcoffset()
        except ScheduleError:
            offset = None
        self._offset = int(offset.total_seconds()) if offset else 0

    def active_until(self, time: int) -> int | None:
        fired = self._schedule and self._schedule.last_before(time + self._offset)
        end = fired - self._offset + self._duration if fired else 0
        return end if end > time else None

    def next_start(self, time: int) -> int | None:
        fires = self._schedule and self._schedule.first_after(time + self._offset - 1)
        return fires - self._offset if fires else None


@lru_cache(maxsize=256)
def closed_until(windows: tuple[Window, ...], now: int) -> float:
    """Zero if they are open. Infinite if they never open, or not soon enough to say."""
    try:
        timings = [(window.kind, _Timing(window, now)) for window in windows]
    except ScheduleError:
        return math.inf
    denies = [one for kind, one in timings if kind == "deny"]
    allows = [one for kind, one in timings if kind == "allow"]
    boundary, time = 0, now
    for _ in range(MAX_STEPS):
        if ends := [end for one in denies if (end := one.active_until(time))]:
            boundary = max(ends)
        elif not allows or any(one.active_until(time) for one in allows):
            return boundary
        elif starts := [start for one in allows if (start := one.next_start(time))]:
            boundary = min(starts)
        else:
            break
        # A window is not yet active in the second that it fires.
        time = boundary + 1
    return math.inf
