"""Decides, for each episode and sink, whether there is news, and queues it."""

from collections.abc import Sequence
from enum import StrEnum

from reporter.notify.routes import Route
from reporter.rules.findings import (
    IN_FLIGHT_REASONS,
    PAUSES,
    STUCK,
    WAITING_REASONS,
    State,
    root_of,
)
from reporter.tracking.stored import ANNOUNCED, Episode, Notice, StoredState, Told
from reporter.tracking.track import FLAP_WINDOW

FLAPPING_EPISODES = 3
_FLAG_OF = {"stale": Told.STALE, "blocked": Told.BLOCKED, "failure": Told.FAILURE_AFTER_PAUSE}


class Withheld(StrEnum):
    """Why news is not sent. Each is decided afresh at every run."""

    UNSUBSCRIBED = "unsubscribed"
    HELD = "held"
    IGNORED = "ignored"
    SILENCED = "silenced"
    FLAPPING = "flapping"
    DELAYED = "delayed"
    GROUPED = "grouped"


def waits_on_root(episode: Episode) -> bool:
    return root_of(episode.cause) is not None and episode.reason in WAITING_REASONS


def queue_news(
    stored: StoredState,
    sighted: Sequence[Episode],
    routes: Sequence[Route],
    now: int,
    threshold: float,
) -> None:
    planner = _Planner(stored, now, threshold)
    by_name = {route.name: route for route in routes}
    for episode in sighted:
        if episode.changed_run == stored.run:
            _count_lapsed(stored, episode)
        episode.withheld = {}
        if (root := planner.root(episode)) and (root.state in STUCK or root.held):
            episode.shielded = now
        if episode.state in STUCK:
            for sink in episode.audience:
                planner.consider(episode, by_name[sink])
    for episode in stored.episodes:
        if episode.closed:
            _queue_closing(stored, episode, by_name)


def _slot(episode: Episode, told: Told) -> str | None:
    if not told & _FLAG_OF[episode.state]:
        return str(episode.state)
    after_pause = Told.WAS_PAUSED if episode.state is State.BLOCKED else Told.LAST_WAS_PAUSE
    escalated = told & after_pause and episode.reason not in PAUSES
    return "failure" if escalated and not told & Told.FAILURE_AFTER_PAUSE else None


class _Planner:
    def __init__(self, stored: StoredState, now: int, threshold: float) -> None:
        self.stored = stored
        self.now = now
        self.threshold = threshold
        self.open = stored.open_episodes()
        self.named_roots = {
            (sink, episode.cause)
            for episode in self.open.values()
            for sink, told in episode.told.items()
            if told & Told.NAMED_ROOT
        }

    def root(self, episode: Episode) -> Episode | None:
        key = root_of(episode.cause)
        return self.open.get(key) if key else None

    def consider(self, episode: Episode, route: Route) -> None:
        transition = _slot(episode, episode.told_to(route.name))
        if transition is None:
            return
        record = self.stored.sinks[route.name]
        existing = episode.changed_run <= record.added_run
        if existing and record.silent_start and transition != "failure":
            self._note(episode, route, transition, Told.SILENTLY)
        elif why := self._withheld(episode, route):
            episode.withheld[route.name] = why
        else:
            self._queue(episode, route, transition, existing=existing and transition != "failure")

    def _withheld(self, episode: Episode, route: Route) -> Withheld | None:
        if episode.state not in route.events:
            return Withheld.UNSUBSCRIBED
        if episode.ignored:
            return Withheld.IGNORED
        if self.stored.silenced_until(episode, self.now):
            return Withheld.SILENCED
        if episode.held:
            return Withheld.HELD
        # Every sink gets the one announcement that says an object is flapping.
        if episode.muted and (not episode.announced or episode.told_to(route.name) & ANNOUNCED):
            return Withheld.FLAPPING
        if self._is_delayed(episode, route):
            return Withheld.DELAYED
        if route.roots_only and self._is_spoken_for(episode, route):
            return Withheld.GROUPED
        return None

    def _is_delayed(self, episode: Episode, route: Route) -> bool:
        delays = route.notify_after
        delay = delays.get(episode.reason or "", delays.get(episode.state, 0))
        return self.now - episode.changed < delay

    def _is_spoken_for(self, episode: Episode, route: Route) -> bool:
        if episode.reason not in (*WAITING_REASONS, *IN_FLIGHT_REASONS):
            return False
        is_under_stuck_root = episode.shielded == self.now
        # Its root has just recovered. Give it time to follow.
        if episode.shielded and 0 < self.now - episode.shielded < self.threshold:
            return True
        if not waits_on_root(episode):
            return False
        root = self.root(episode)
        if root and (self.stored.silenced_until(root, self.now) or self._is_delayed(root, route)):
            return True
        if root and route.name in root.audience and not root.ignored:
            # A root that retries looks younger than what waits on it, and turns stale later.
            is_lagging = episode.changed_run and self.now - episode.changed < self.threshold
            if root.held or root.state in route.events or (not is_under_stuck_root and is_lagging):
                return True
        told = episode.told_to(route.name)
        if (route.name, episode.cause) not in self.named_roots or told & ANNOUNCED:
            return False
        # A tracker's alert closes with the object that carried it, so another must then take over.
        if not route.tracks:
            episode.told[route.name] = int(told | Told.NAMED_ROOT)
        return True

    def _note(self, episode: Episode, route: Route, transition: str, flags: Told) -> None:
        told = episode.told_to(route.name) & ~Told.LAST_WAS_PAUSE
        if episode.reason in PAUSES:
            told |= Told.LAST_WAS_PAUSE | Told.WAS_PAUSED
        episode.told[route.name] = int(told | _FLAG_OF[transition] | flags)

    def _queue(self, episode: Episode, route: Route, transition: str, *, existing: bool) -> None:
        names_root = route.roots_only and waits_on_root(episode)
        if names_root:
            self.named_roots.add((route.name, episode.cause))
        self._note(episode, route, transition, Told.NAMED_ROOT if names_root else Told(0))
        if not episode.announced:
            episode.announced = self.now
            recent = [time for time in episode.announced_before if self.now - time <= FLAP_WINDOW]
            episode.flapping = episode.muted = len(recent) + 1 >= FLAPPING_EPISODES
        notice = episode.notice(transition, self.now)
        notice.existing = existing
        _add(episode, notice, route.name)


def _add(episode: Episode, notice: Notice, sink: str) -> None:
    """Sinks that are owed the same notice share one copy."""
    last = episode.notices[-1] if episode.notices else None
    if last and (last.transition, last.at, last.existing) == (
        notice.transition,
        notice.at,
        notice.existing,
    ):
        last.owed.append(sink)
    else:
        notice.owed.append(sink)
        episode.notices.append(notice)


def _count_lapsed(stored: StoredState, episode: Episode) -> None:
    """The object has moved on, so what was withheld for flapping will never be sent."""
    for sink, why in episode.withheld.items():
        if why == Withheld.FLAPPING and sink in stored.sinks:
            stored.sinks[sink].lost.flapping += 1


def _queue_closing(stored: StoredState, episode: Episode, routes: dict[str, Route]) -> None:
    _count_lapsed(stored, episode)
    episode.withheld = {}
    for sink in sorted(episode.told.keys() & routes.keys()):
        told = episode.told_to(sink)
        if told & Told.CLOSED:
            continue
        episode.told[sink] = int(told | Told.CLOSED)
        is_quiet = episode.ignored or stored.silenced_until(episode, episode.closed)
        if is_quiet and not told & Told.UNSURE:
            for notice in episode.owed_to(sink):
                episode.strike(notice, sink)
        if "resolved" in routes[sink].events and (told & Told.DELIVERED or episode.owed_to(sink)):
            _add(episode, episode.notice("resolved", episode.closed), sink)
