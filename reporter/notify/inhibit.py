"""Why a sink must not get a notice of an episode just now."""

from collections.abc import Mapping
from typing import NamedTuple

from reporter.notify.quiet import Quiet, Quieting
from reporter.notify.routes import Route
from reporter.notify.run import Run
from reporter.rules.findings import STUCK, Key
from reporter.rules.incidents import Incident
from reporter.tracking.alerts import Notice
from reporter.tracking.episodes import Episode
from reporter.tracking.stored import NO_HABITS, StoredState


class Situation(NamedTuple):
    """All that is going on in one run, whichever sink asks."""

    stored: StoredState
    run: Run
    episodes: Mapping[Key, Episode]
    incidents: Mapping[Key, Incident]
    quieting: Quieting


def inhibit(episode: Episode, notice: Notice, route: Route, situation: Situation) -> Quiet | None:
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
    if delay and not is_reminder and situation.run.now - episode.stuck_since < delay:
        return Quiet.DELAYED
    if hold and (is_reminder or delay):
        return hold.reason
    # A sink that has heard of the object itself is reminded of that, whatever it joins later.
    return _by_group(episode, route, situation) if route.for_people and not is_reminder else None


def _by_habit(episode: Episode, route: Route, situation: Situation) -> Quiet | None:
    habits = situation.stored.habits.get(str(episode.key), NO_HABITS)
    if episode.paused:
        is_brief = situation.run.now - episode.paused < episode.threshold
        return Quiet.ROUTINE if route.for_people and habits.brief_pause and is_brief else None
    # Every sink gets the announcement that says it is flapping, and its first of each failure.
    says_so = episode.flapping and not episode.told_to(route.name).announced
    is_old_news = (route.name, episode.reason) in habits.heard and not says_so
    return Quiet.FLAPPING if habits.flapping and is_old_news else None


def _delay(episode: Episode, route: Route, situation: Situation) -> float:
    incident = situation.incidents.get(episode.group or episode.key) if route.for_people else None
    name = incident.description.reason if incident else None
    return route.delay(name, episode.reason, episode.state)


def _by_group(episode: Episode, route: Route, situation: Situation) -> Quiet | None:
    if episode.group is None:
        return None
    if episode.lapsed:
        return Quiet.FOLLOWING
    # A root's own alert still speaks for it, though it has since been paused or joined an incident.
    roots = filter(None, map(situation.episodes.get, episode.roots))
    if any(one.state in STUCK and one.told_to(route.name).delivered for one in roots):
        return Quiet.GROUPED
    if (root := situation.episodes.get(episode.group)) is None:
        return Quiet.BUNDLED
    now = situation.run.now
    if root.state in STUCK and now - root.stuck_since < route.delay(root.reason, root.state):
        return Quiet.FOLLOWING
    if route.name not in root.audience or root.ignored:
        return Quiet.BUNDLED
    if root.state in STUCK:
        return Quiet.GROUPED if route.subscribes(root.state, root.reason) else Quiet.BUNDLED
    # A root that retries looks younger than what waits on it, and turns stale later.
    is_ahead_of_root = episode.changed_run and now - episode.changed < episode.threshold
    return Quiet.FOLLOWING if root.held or is_ahead_of_root else Quiet.BUNDLED
