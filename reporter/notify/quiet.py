"""Whether an object is kept quiet, and the named reasons for which a sink hears nothing."""

from enum import StrEnum
from functools import cache, cached_property
from typing import NamedTuple

from cron.window import Window
from reporter.notify.alerts import Alert, BlindSpot, Bundle
from reporter.notify.stored import SinkRecord, StoredState
from reporter.rules.findings import INCIDENT, Destination, Key
from reporter.tracking.controllers import PARTLY_FROZEN, STOPPED
from reporter.tracking.silences import Ack, SilenceIndex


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
    """The alert of the object's root or incident speaks for it."""

    # Why a sink that posts to a forge has posted nothing.
    BLAMELESS = "no commit to blame"
    UNCERTAIN = "commit not certain"
    NO_COMMIT = "no commit of its own"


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
    def _episodes(self) -> dict[Key, Alert]:
        return self._stored.open_episodes()

    def hold(self, alert: Alert, sink: str = "") -> Hold | None:
        """With no sink, this gives only what holds for the object itself."""
        if isinstance(alert, BlindSpot):
            # A freeze hits many objects at once, and is silenced as an incident is.
            is_freeze = str(alert.reason).startswith((STOPPED, PARTLY_FROZEN))
            silence = self._of_root(alert.key._replace(kind=INCIDENT)) if is_freeze else None
            return silence or self.off_hours(sink)
        if isinstance(alert, Bundle):
            return self._of_root(alert.key) or self.off_hours(sink)
        if alert.ignored:
            return Hold(Quiet.IGNORED)
        # Machines get every object, whatever is done about its root.
        roots = alert.groups if self._stored.sinks.get(sink, _ANY_SINK).for_people else []
        return (
            self.silence(alert.key, alert.description.extras.destination, alert.silenced_until)
            or next(filter(None, map(self._of_root, roots)), None)
            or self.off_hours(sink)
            or (Hold(Quiet.ACKNOWLEDGED, ack.until, True) if (ack := self.ack(alert)) else None)
        )

    def is_held_once(self, episode: Alert, sink: str) -> bool:
        """Whether a one-off silence or an acknowledgement holds it. A reminder follows those."""
        hold = self.hold(episode, sink)
        # Off hours come before an acknowledgement in `hold`, so that is asked for separately.
        return bool((hold and hold.is_one_off) or self.ack(episode))

    def off_hours(self, sink: str) -> Hold | None:
        return self._hours(self._stored.sinks.get(sink, _ANY_SINK).active_during)

    def ack(self, episode: Alert) -> Ack | None:
        ack = None if episode.closed else self._stored.acks.get(str(episode.key))
        return ack if ack and ack.until > self._now else None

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
