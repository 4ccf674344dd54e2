"""Whether an object is kept quiet, and the named reasons for which a sink hears nothing."""

from enum import StrEnum
from functools import cache, cached_property
from typing import NamedTuple

from cron.window import Window
from reporter.rules.findings import INCIDENT, Destination, Key
from reporter.tracking.alerts import STOPPED, Alert
from reporter.tracking.episodes import Episode
from reporter.tracking.silences import Ack, SilenceIndex
from reporter.tracking.stored import SinkRecord, StoredState


class Quiet(StrEnum):
    NOTHING_NEW = "nothing new"
    RECORDED = "recorded"
    """It was already so at the sink's silent first run."""

    # The rest withhold news for now. Each is decided afresh at every run.
    IGNORED = "ignored"
    SILENCED = "silenced"
    OFF_HOURS = "off hours"
    ACKNOWLEDGED = "acknowledged"
    UNSUBSCRIBED = "unsubscribed"
    HELD = "held"
    FLAPPING = "flapping"
    ROUTINE = "routine"
    DELAYED = "delayed"
    GROUPED = "grouped"
    """Its root's own alert speaks for it."""
    BUNDLED = "bundled"
    """The sink's alert for its incident or root does."""
    FOLLOWING = "following"
    """Its root has just recovered, or is not stuck yet."""


class Hold(NamedTuple):
    """What people have asked for: not to hear of something until a time, or with zero at all."""

    reason: Quiet
    until: int = 0
    is_one_off: bool = False
    """When it ends, what is still stuck is told again. Doing so every morning would be noise."""

    @property
    def holds_all(self) -> bool:
        """An acknowledgement only holds back reminders and delayed announcements."""
        return self.reason is not Quiet.ACKNOWLEDGED


class Quieting:
    """The annotations, silences, hours and acknowledgements of a state, at one time."""

    def __init__(self, stored: StoredState, now: int) -> None:
        self._stored, self._now = stored, now
        self._ends = {one: end for one in stored.silences if (end := one.active_until(now))}
        self._index = SilenceIndex(self._ends)
        # Each sink asks again about the same objects, and each channel about the same hours.
        self.silence, self._hours = cache(self._find_silence), cache(self._find_hours)

    @cached_property
    def _episodes(self) -> dict[Key, Episode]:
        return self._stored.open_episodes()

    def hold(self, alert: Alert, sink: str = "") -> Hold | None:
        """With no sink, only what holds for the object itself."""
        if not isinstance(alert, Episode):
            # A stopped controller hits many objects at once, and is silenced as an incident is.
            is_stop = str(alert.reason).startswith(STOPPED)
            key = alert.key._replace(kind=INCIDENT) if is_stop else alert.key
            return (self._of_root(key) if key.kind else None) or self.off_hours(sink)
        if alert.ignored:
            return Hold(Quiet.IGNORED)
        # Machines get every object, whatever is done about its root.
        roots = alert.roots if self._stored.sinks.get(sink, _ANY_SINK).for_people else []
        return (
            self.silence(alert.key, alert.description.extras.destination, alert.silenced_until)
            or next(filter(None, map(self._of_root, roots)), None)
            or self.off_hours(sink)
            or (Hold(Quiet.ACKNOWLEDGED, ack.until, True) if (ack := self.ack(alert)) else None)
        )

    def off_hours(self, sink: str) -> Hold | None:
        return self._hours(self._stored.sinks.get(sink, _ANY_SINK).active_during)

    def ack(self, alert: Alert) -> Ack | None:
        """Its own, or that of its root or its incident."""
        keys = [alert.key, *alert.roots] if isinstance(alert, Episode) else [alert.key]
        acks = (self._stored.acks.get(str(key)) for key in keys if not alert.closed)
        return next((one for one in acks if one and one.until > self._now), None)

    def _of_root(self, key: Key) -> Hold | None:
        if root := self._episodes.get(key):
            return self.silence(key, root.description.extras.destination, root.silenced_until)
        return self.silence(key, None, 0)

    def _find_silence(self, key: Key, place: Destination | None, annotated: int) -> Hold | None:
        holds = [
            Hold(Quiet.SILENCED, self._ends[one], not one.during)
            for one in self._index.covering(key, place)
        ]
        holds += [Hold(Quiet.SILENCED, annotated, True)] if annotated > self._now else []
        return max(holds, default=None)

    def _find_hours(self, windows: tuple[Window, ...]) -> Hold | None:
        if not windows or any(one.active_until(self._now) for one in windows):
            return None
        starts = (one.next_start(self._now) for one in windows)
        return Hold(Quiet.OFF_HOURS, min(filter(None, starts), default=0))


_ANY_SINK = SinkRecord()
