"""Sync windows, evaluated as Argo CD does."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice

from cron.robfig import RobfigSchedule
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
    kind: str | None = None
    schedule: str | None = None
    duration: str | None = None
    time_zone: str | None = None
    applications: tuple[Word, ...] | None = None
    namespaces: tuple[Word, ...] | None = None
    clusters: tuple[Word, ...] | None = None
    and_operator: bool | None = None
    manual_sync: bool | None = None
    sync_overrun: bool | None = None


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
        written = window.duration or ""
        duration = parse_duration(written)
        # Our own syntax is wider than Go's, which is what Argo CD parses.
        if duration is None or re.search(r"[dA-Z ]", written):
            raise ScheduleError("not a Go duration")
        self.denies = window.kind == "deny"
        self.allows = window.kind == "allow"
        self._duration = int(duration)
        self._schedule = RobfigSchedule(window.schedule or "")
        # Argo CD applies the zone's offset of this moment, not that of the firing.
        try:
            offset = datetime.fromtimestamp(now, zone_named(window.time_zone or "UTC")).utcoffset()
        except ScheduleError:
            offset = None
        self._offset = int(offset.total_seconds()) if offset else 0

    def active_until(self, time: int) -> int | None:
        fired = self._schedule.last_before(time + self._offset)
        end = None if fired is None else fired - self._offset + self._duration
        return end if end is not None and end > time else None

    def next_start(self, time: int) -> int | None:
        fires = self._schedule.first_after(time + self._offset - 1)
        return None if fires is None else fires - self._offset


def _is_open(timings: list[_Timing], time: int) -> bool:
    if any(one.denies and one.active_until(time) for one in timings):
        return False
    allows = [one for one in timings if one.allows]
    return not allows or any(one.active_until(time) for one in allows)


@lru_cache(maxsize=256)
def is_open(windows: tuple[Window, ...], now: int) -> bool:
    try:
        return _is_open([_Timing(window, now) for window in windows], now)
    except ScheduleError:
        return False


@lru_cache(maxsize=256)
def next_opening(windows: tuple[Window, ...], now: int) -> int | None:
    """None if they never open, or not soon enough to say."""
    try:
        timings = [_Timing(window, now) for window in windows]
    except ScheduleError:
        return None
    time = now
    for _ in range(MAX_STEPS):
        ends = [end for one in timings if one.denies and (end := one.active_until(time))]
        starts = [start for one in timings if one.allows and (start := one.next_start(time))]
        if not ends and not starts:
            return None
        boundary = max(ends) if ends else min(starts)
        # A window is not yet active in the second that it fires.
        time = boundary + 1
        if _is_open(timings, time):
            return boundary
    return None
