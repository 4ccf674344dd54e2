"""Cron expressions in a time zone: when is the next firing, and was one due?"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
FIELDS = 5
# zoneinfo imports each folder of a name as a Python package, so only a zone's shape may reach it.
_ZONE = re.compile(r"([A-Za-z][-+A-Za-z0-9_]{0,31}/){0,3}[A-Za-z][-+A-Za-z0-9_]{0,31}")


class ScheduleError(ValueError):
    pass


def zone_named(name: str) -> tzinfo:
    if _ZONE.fullmatch(name):
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(name)
    raise ScheduleError("not a time zone; use a name such as Europe/Berlin")


class Schedule:
    """Follows cron: Sunday is 0 or 7, and a daily time fires once on the day of a clock change."""

    def __init__(self, expression: str, timezone: str = "UTC") -> None:
        self.zone = zone_named(timezone)
        self._expression = _MACROS.get(expression.strip().lower(), expression)
        # cronsim would read a sixth field as seconds, in front.
        if len(self._expression.split()) != FIELDS:
            raise ScheduleError("not a cron expression; it needs five fields, as in '0 9 * * 1-5'")
        try:
            CronSim(self._expression, datetime.fromtimestamp(0, self.zone))
        except CronSimError as error:
            raise ScheduleError(f"not a cron expression: {str(error).lower()}") from None
        except ValueError:
            raise ScheduleError("not a cron expression: a number is too long") from None

    def _firings(self, time: float, *, reverse: bool = False) -> Iterator[int]:
        start = datetime.fromtimestamp(time, self.zone)
        return (int(moment.timestamp()) for moment in CronSim(self._expression, start, reverse))

    def all_after(self, time: float) -> Iterator[int]:
        # In the repeated hour of autumn, cronsim can answer with the past.
        return (firing for firing in self._firings(time) if firing > time)

    def first_after(self, time: float) -> int | None:
        return next(self.all_after(time), None)

    def last_before(self, time: float) -> int | None:
        return next((firing for firing in self._firings(time, reverse=True) if firing < time), None)

    def due(self, since: float, now: float) -> int | None:
        """The latest firing after `since` that `now` has reached."""
        first = self.first_after(since)
        if first is None or first > now:
            return None
        return max(first, self.last_before(now + 1) or first)
