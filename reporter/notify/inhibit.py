"""The second step: for one sink, which episodes must keep quiet, and why."""

from collections.abc import Container, Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.quiet import Quiet
from reporter.notify.routes import Route
from reporter.rules.findings import STUCK, Key
from reporter.rules.reasons import UNHEALTHY, traits
from reporter.tracking.episodes import Clock, Episode, Flaps
from reporter.tracking.silences import Silences


class Situation(Struct, frozen=True):
    """All that is going on in one run, whichever sink asks."""

    open: Mapping[Key, Episode]
    silences: Silences
    now: int
    threshold: float


def inhibit(
    news: Iterable[Episode], route: Route, situation: Situation, reminders: Container[Key] = ()
) -> dict[Key, Quiet]:
    """Of the episodes that have a notice for this sink, those that may not tell it now."""
    records = ((one.root, one.told_to(route.name)) for one in situation.open.values() if one.waits)
    # Only an object that was announced gets reminders, so where they are wanted one must remain.
    named = {
        root
        for root, told in records
        if told.named_root and (told.announced or not route.remind_every)
    }
    reasons = {}
    for episode in news:
        reason = _own_reason(episode, route, situation)
        can_wait = episode.key in reminders or route.delay(episode)
        if reason is None and can_wait and _is_acknowledged(episode, route, situation):
            reason = Quiet.ACKNOWLEDGED
        if reason is None and episode.is_incident:
            reason = _members_reason(episode, route, situation)
        if reason is None and route.roots_only:
            reason = _root_reason(episode, route, situation)
        if reason is None and route.roots_only and episode.waits:
            # The sink will not hear from the root, so the first dependant speaks for them all.
            if episode.root in named and not episode.told_to(route.name).announced:
                reason = Quiet.ROOT_NAMED
            named.add(episode.root)
        if reason:
            reasons[episode.key] = reason
    return reasons


def _own_reason(episode: Episode, route: Route, situation: Situation) -> Quiet | None:
    if episode.state not in route.events:
        return Quiet.UNSUBSCRIBED
    if episode.ignored:
        return Quiet.IGNORED
    if situation.silences.until(episode, situation.now):
        return Quiet.SILENCED
    if episode.held:
        return Quiet.HELD
    # Every sink gets the one announcement that says an object is flapping.
    may_say_flapping = episode.flaps.announced and not episode.told_to(route.name).announced
    if episode.flaps.muted and not may_say_flapping:
        return Quiet.FLAPPING
    return Quiet.DELAYED if _is_delayed(episode, route, situation.now) else None


def _root_reason(episode: Episode, route: Route, situation: Situation) -> Quiet | None:
    now, threshold = situation.now, situation.threshold
    # Its root has just recovered. Give it time to follow.
    may_follow = traits(episode.reason).wait or traits(episode.reason).in_flight
    may_follow = may_follow or episode.reason == UNHEALTHY
    if may_follow and episode.root_recovered and 0 <= now - episode.root_recovered < threshold:
        return Quiet.GROUPED
    root = situation.open.get(episode.root) if episode.root and episode.waits else None
    if root is None:
        return None
    # A root that is silenced, delayed or flapping is not to be heard of through its dependants.
    is_muted = root.flaps.muted and not root.flaps.flapping
    if situation.silences.until(root, now) or _is_delayed(root, route, now) or is_muted:
        return Quiet.GROUPED
    if route.name not in root.audience or root.ignored:
        return None
    if root.is_incident:
        # If it was only recorded, at a silent first run, whatever joins it later is still news.
        told = root.told_to(route.name)
        is_unheard = told.silently and not told.delivered
        return Quiet.GROUPED if "stale" in route.events and not is_unheard else None
    # A root that retries looks younger than what waits on it, and turns stale later.
    is_ahead_of_root = (
        episode.root_stuck != now and episode.changed_run and now - episode.changed < threshold
    )
    return Quiet.GROUPED if root.held or root.state in route.events or is_ahead_of_root else None


def _members_reason(incident: Episode, route: Route, situation: Situation) -> Quiet | None:
    """An incident is as quiet as its members, if each is kept quiet or was announced itself."""
    is_new = not incident.told_to(route.name).announced

    def reason(member: Episode) -> Quiet | None:
        if is_new and member.told_to(route.name).delivered:
            return Quiet.GROUPED
        return _own_reason(replace(member, clock=Clock(0), flaps=Flaps()), route, situation)

    reasons = list(map(reason, _stuck_members(incident, route, situation)))
    return reasons[0] if reasons and all(reasons) else None


def _stuck_members(incident: Episode, route: Route, situation: Situation) -> list[Episode]:
    return [
        one
        for one in situation.open.values()
        if one.incident == incident.key and route.name in one.audience and one.state in STUCK
    ]


def _is_acknowledged(episode: Episode, route: Route, situation: Situation) -> bool:
    """Someone is on it, on the root that it waits for, or on each of its members."""
    now = situation.now
    root = situation.open.get(episode.root) if episode.root and episode.waits else None
    members = _stuck_members(episode, route, situation) if episode.is_incident else []
    if members and all(member.ack_at(now) for member in members):
        return True
    return bool(episode.ack_at(now) or (root and root.ack_at(now)))


def _is_delayed(episode: Episode, route: Route, now: int) -> bool:
    return now - episode.changed < route.delay(episode)
