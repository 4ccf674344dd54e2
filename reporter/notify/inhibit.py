"""Why a sink must not get a notice of an episode just now."""

from collections.abc import Mapping
from typing import NamedTuple

from reporter.notify.alerts import Alert, Notice
from reporter.notify.quiet import Quiet, Quieting
from reporter.notify.routes import Route
from reporter.notify.run import Run
from reporter.notify.stored import NO_HABITS, StoredState
from reporter.rules.findings import Key
from reporter.rules.reasons import failure_reason
from reporter.tracking.incidents.incident import Incident


class Situation(NamedTuple):
    """All that is going on in one run, whichever sink asks."""

    stored: StoredState
    run: Run
    episodes: Mapping[Key, Alert]
    quieting: Quieting
    incidents: Mapping[Key, Incident]
    sizes: Mapping[Key | None, int]
    """How many members each incident has, whichever sinks take them."""

    def is_seen_by(self, episode: Alert, route: Route) -> bool:
        """This run saw the object in trouble, and the route takes it."""
        return route.name in episode.audience and episode.key in self.run.sightings


def inhibit(episode: Alert, notice: Notice, route: Route, situation: Situation) -> Quiet | None:
    is_reminder = notice.transition == "reminder"
    hold = situation.quieting.hold(episode, route.name)
    if not route.subscribes(episode.state, episode.reason):
        return Quiet.UNSUBSCRIBED
    if hold and hold.holds_all:
        return hold.reason
    if episode.held:
        return Quiet.HELD
    if reason := _by_habit(episode, route, situation):
        return reason
    delay = _delay(episode, route, situation)
    if delay and not is_reminder and situation.run.now - _delayed_from(episode) < delay:
        return Quiet.DELAYED
    return hold.reason if hold and (is_reminder or delay) else None


def _by_habit(episode: Alert, route: Route, situation: Situation) -> Quiet | None:
    habits = situation.stored.habits.get(str(episode.key), NO_HABITS)
    if episode.paused:
        is_brief = situation.run.now - episode.paused < episode.threshold
        return Quiet.ROUTINE if route.for_people and habits.brief_pause and is_brief else None
    # Every sink gets the announcement that says that the object is flapping.
    if not habits.flapping or (episode.flapping and not episode.told_to(route.name).announced):
        return None
    heard = {failure_reason(reason) for sink, reason in habits.heard if sink == route.name}
    return Quiet.FLAPPING if failure_reason(episode.reason) in heard else None


def _delay(episode: Alert, route: Route, situation: Situation) -> float:
    """People hear of a member's incident or root, so a delay for that holds for the member."""
    if not route.notify_after:
        return 0
    incident = root = None
    if route.for_people:
        incident = situation.incidents.get(episode.incident) if episode.incident else None
        root = situation.episodes.get(episode.waits_on) if episode.waits_on else None
    words = [incident.description.reason] if incident else []
    for one in filter(None, [root, episode]):
        words += [one.failure.diagnosis if one.failure and not one.paused else None, one.reason]
    return route.delay(*words, episode.state)


def _delayed_from(episode: Alert) -> int:
    return episode.paused or episode.failing_since
