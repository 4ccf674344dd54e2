"""A stretch of time that recurs: it opens at each firing of a cron schedule."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice

from cron.schedule import Schedule

LONGEST_CLOCK_CHANGE = 2 * 3600
# A window may never close, so the search stops after a year, or eight days of every minute.
HORIZON = 366 * 86400
MAX_FIRINGS = 8 * 1440


@dataclass(frozen=True)
class Window:
    """`duration` is in seconds on the local clock: 22:00 and 8h ends at 06:00 on every night."""

    schedule: str
    duration: float
    timezone: str = "UTC"

    def __str__(self) -> str:
        return f"{self.schedule} {self.timezone}"

    @cached_property
    def _cron(self) -> Schedule:
        return Schedule(self.schedule, self.timezone)

    def active_until(self, now: int) -> int | None:
        """The end of the stretch that `now` is in. Firings that touch or overlap make one."""
        # Around a clock change, the latest firing need not be the one that ends last.
        recently = now - LONGEST_CLOCK_CHANGE
        first = self._cron.last_before(recently) or recently
        end = now
        for firing in islice(self._cron.all_after(first - 1), MAX_FIRINGS):
            if firing > min(end, now + HORIZON):
                break
            end = max(end, self._end_of(firing))
        return end if end > now else None

    def next_start(self, now: int) -> int | None:
        """When the next stretch begins, after the one that `now` may be in."""
        start = self._cron.first_after((self.active_until(now) or now + 1) - 1)
        # Where the search for the end gave up, this firing only carries the stretch on.
        return None if start is None or self.active_until(start - 1) else start

    def _end_of(self, firing: int) -> int:
        zone = self._cron.zone
        start = datetime.fromtimestamp(firing, zone)
        end = (start + timedelta(seconds=math.ceil(self.duration))).replace(fold=start.fold)
        # A time that the clock skips is reached when the clock jumps.
        while datetime.fromtimestamp(end.timestamp(), zone) != end:
            end = end.replace(second=0) + timedelta(minutes=1)
        return int(end.timestamp())
