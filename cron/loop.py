"""Runs one task at once and then on a schedule, never two at a time."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from cron.schedule import Schedule


@dataclass(frozen=True)
class Every:
    seconds: float

    def first_after(self, time: float) -> float:
        return time + self.seconds


Timing = Schedule | Every


class _Trigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own cron trigger numbers weekdays differently from cron."""

    def __init__(self, timing: Timing) -> None:
        self._timing = timing

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime | None:
        firing = self._timing.first_after(now.timestamp())
        return None if firing is None else datetime.fromtimestamp(firing, UTC)


class Loop:
    def __init__(self, task: Callable[[], None], timing: Timing) -> None:
        self._task = task
        self._timing = timing
        self._last_end = time.time()
        self._scheduler = BackgroundScheduler(
            timezone=UTC, executors={"default": ThreadPoolExecutor(1)}
        )

    def __enter__(self) -> Self:
        self._scheduler.add_job(
            self._run,
            _Trigger(self._timing),
            next_run_time=datetime.now(UTC),
            max_instances=1,
            coalesce=True,
            # By default a run that is one second late is dropped.
            misfire_grace_time=None,
        )
        self._scheduler.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Waits for a run that is under way."""
        self._scheduler.shutdown()

    def _run(self) -> None:
        try:
            self._task()
        finally:
            self._last_end = time.time()

    def is_overdue(self, allowance: float) -> bool:
        """Whether a run should have ended by now, if one takes at most `allowance` seconds."""
        due = self._timing.first_after(self._last_end)
        return due is None or time.time() > due + allowance
