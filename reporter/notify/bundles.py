"""Tells people of many objects in one alert: that of their root, or of their incident.

Each sink remembers which objects are members of each of its alerts. The alert opens when one of
them is due, says so when more are, and closes when the last has left.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from reporter.notify.alerts import NOTHING_TOLD, Alert, Bundle, Notice, Told
from reporter.notify.inhibit import Situation
from reporter.notify.members import described, is_counted
from reporter.notify.notices import is_reminder_due
from reporter.notify.quiet import Quiet
from reporter.notify.routes import Route
from reporter.notify.stored import StoredState
from reporter.rules.copies import changed
from reporter.rules.findings import INCIDENT, STUCK, Description, Key, State
from reporter.rules.reasons import traits
from reporter.tracking.incidents.incident import Incident


class _Member(NamedTuple):
    episode: Alert
    news: Notice | None
    """What the sink would be told now if the object stood alone, unless it has heard of it."""


def hand_over_roots(stored: StoredState) -> StoredState:
    """The alert of a root that has recovered stays open, as a bundle, while others wait on it."""
    ongoing = stored.open_episodes().values()
    awaited = {(sink, one.member_of) for e in ongoing for sink, one in e.told.items()}
    awaited -= {(one.sink, one.key) for one in stored.bundles if not one.closed}
    episodes, bundles = list(stored.episodes), list(stored.bundles)
    for index, root in enumerate(stored.episodes):
        for sink, told in root.told.items() if root.closed else ():
            if (sink, root.key) in awaited and told.is_open and "resolved" not in told.transitions:
                bundles.append(_bundle_from(root, sink))
                done = Told(told.transitions | {"resolved"}, delivered=told.delivered)
                episodes[index] = episodes[index].with_told({sink: done})
    return replace(stored, episodes=episodes, bundles=bundles)


def _bundle_from(root: Alert, sink: str) -> Bundle:
    return Bundle(
        key=root.key,
        opened=root.opened,
        opened_run=root.opened_run,
        description=root.description,
        outcome=root.outcome,
        told={sink: root.told[sink]},
    )


class Bundler:
    """One sink's alerts, in one run."""

    def __init__(self, route: Route, situation: Situation, bundles: Mapping[Key, Bundle]) -> None:
        self.told: dict[Key, Told] = {}
        """What the sink knows of each of its open episodes."""
        self.bundles = dict(bundles)
        self._route, self._situation, self._now = route, situation, situation.run.now
        self._members: dict[Key, list[_Member]] = defaultdict(list, {key: [] for key in bundles})
        self._grouped: dict[Key, list[Alert]] = defaultdict(list)

    def sort(
        self, episode: Alert, told: Told, decision: Notice | Quiet
    ) -> tuple[Told, Notice | Quiet]:
        """Notes the alert that the episode belongs under. Returns what is left for its own."""
        for group in episode.groups:
            self._grouped[group].append(episode)
        if told.member_of and told.member_of not in (episode.key, *episode.groups):
            told = replace(told, member_of=None, named=0)
        if not self._route.for_people or not (key := self._alert_for(episode, told)):
            return told, decision
        # Someone's choice to pause a member is no part of the fault, and is told by itself.
        is_own_pause = episode.paused and not traits(episode.reason).wait and key != episode.key
        if isinstance(decision, Notice) and decision.transition != "reminder" and not is_own_pause:
            is_news = not (told.named or episode.strayed)
            self._members[key].append(_Member(episode, decision if is_news else None))
            return told, Quiet.GROUPED
        self._members[key].append(_Member(episode, None))
        is_moot = told.named and decision in (Quiet.FLAPPING, Quiet.DELAYED, Quiet.HELD)
        return told, Quiet.GROUPED if is_moot else decision

    def _alert_for(self, episode: Alert, told: Told) -> Key | None:
        if told.member_of:
            return told.member_of
        if told.is_open and not told.is_only_a_pause:
            return None
        if episode.key in self.bundles:
            return episode.key
        if episode.waits_on and self._told_of(episode.waits_on).is_open:
            return episode.waits_on
        return episode.group

    def _told_of(self, key: Key) -> Told:
        bundle = self.bundles.get(key)
        return bundle.told[self._route.name] if bundle else self.told.get(key, NOTHING_TOLD)

    def tell_members(self) -> None:
        for key, members in self._members.items():
            news = [one.news for one in members if one.news]
            episodes = [one.episode for one in members]
            if news and not self._told_of(key).is_open:
                episodes += self._root_to_tell_with(key)
                self._open(key, episodes, existing=all(one.existing for one in news))
            elif news:
                self._tell_who_joined(key)
            if (told := self._told_of(key)).is_open:
                # A root's own announcement names what waits on it, even if that is not due yet.
                self._admit(key, episodes, is_naming=bool(news or told.unsent))
            if key in self.bundles:
                self.bundles[key] = self._followed_up(self.bundles[key], episodes)

    def _root_to_tell_with(self, key: Key) -> list[Alert]:
        """A root that is not due yet is told now, with what is overdue for its sake."""
        root = self._situation.episodes.get(key)
        return [root] if root and key in self.told and not root.group else []

    def _open(self, key: Key, episodes: Sequence[Alert], *, existing: bool) -> None:
        notice = Notice("stale", self._now, existing=existing)
        self.bundles[key] = Bundle(
            key=key,
            opened=min(one.opened for one in episodes),
            opened_run=self._situation.stored.run,
            description=episodes[0].description,
            stands_for_root=key.kind != INCIDENT,
            told={self._route.name: Told(frozenset(["stale"]), (notice,))},
        )

    def _tell_who_joined(self, key: Key) -> None:
        told, sink = self._told_of(key), self._route.name
        # A page is not triggered twice, and a message that still waits will name them anyway.
        if self._route.tracks or any(one.transition != "reminder" for one in told.queue):
            return
        told = replace(told, queue=(Notice("joined", self._now),))
        if key in self.bundles:
            self.bundles[key] = self.bundles[key].with_told({sink: told})
        else:
            self.told[key] = told

    def _admit(self, key: Key, episodes: Sequence[Alert], *, is_naming: bool) -> None:
        for episode in filter(self._may_be_member, episodes):
            told = self.told[episode.key]
            named = told.named or (self._now if is_naming else 0)
            # The end of what a silent first run recorded must not close this alert of the same key.
            recorded = None if episode.key == key else told.recorded
            self.told[episode.key] = changed(told, member_of=key, named=named, recorded=recorded)

    def _may_be_member(self, episode: Alert) -> bool:
        hold = self._situation.quieting.hold(episode, self._route.name)
        is_paused = episode.paused and not traits(episode.reason).wait
        if episode.strayed or (hold and hold.holds_all):
            return False
        if is_paused and self.told[episode.key].withheld != Quiet.GROUPED:
            return False
        return self._situation.is_seen_by(episode, self._route)

    def _followed_up(self, bundle: Bundle, episodes: Sequence[Alert]) -> Bundle:
        """The bundle with its latest description, and a reminder or its end if one is due."""
        sink, quieting = self._route.name, self._situation.quieting
        members = [one for one in episodes if self.told[one.key].member_of == bundle.key]
        if not members:
            return replace(bundle, closed=self._now, outcome=bundle.outcome or "synced")
        told = bundle.told[sink]
        if told.delivered and all(quieting.is_held_once(one, sink) for one in members):
            told = replace(told, is_owed_reminder=True)
        elif is_reminder_due(told, self._route, self._now) and any(map(self._nags, members)):
            told = replace(told, queue=(Notice("reminder", self._now),))
        return self._described(bundle, members).with_told({sink: told})

    def _nags(self, member: Alert) -> bool:
        is_held = self._situation.quieting.hold(member, self._route.name)
        return member.state in STUCK and self._route.name in member.audience and not is_held

    def _of_incident(self, incident: Incident, members: Sequence[Alert]) -> Description:
        """A team hears that others share the fault, and is not told to do the platform's work."""
        said, route = described(incident, members), self._route
        others = self._situation.sizes[incident.key] - len(members)
        if others <= 0 or route.is_the_platforms or not route.is_chat:
            return said
        said = replace(said, detail=f"{said.detail}, by a fault that is shared with {others} more")
        platforms = (one for one in self._situation.run.policy.routes if one.is_the_platforms)
        names = {one.name for one in platforms if route.shadow or not one.shadow}
        is_platform_told = any(names.intersection(one.audience) for one in members)
        if incident.has_shared_fault and is_platform_told:
            return replace(said, advice="FaultIsShared")
        return said

    def _described(self, bundle: Bundle, members: Sequence[Alert]) -> Bundle:
        key, sink = bundle.key, self._route.name
        worst = min(members, key=lambda one: (bool(one.paused), one.state is not State.BLOCKED))
        state = State.BLOCKED if worst.state is State.BLOCKED else State.STALE
        if incident := self._situation.incidents.get(key):
            counted = [
                one for one in self._grouped[key] if is_counted(one, sink, self.told[one.key])
            ]
            return replace(bundle, description=self._of_incident(incident, counted or members))
        if root := next((one for one in members if one.key == key), None):
            said = replace(root.description, state=state)
            return replace(bundle, description=said, stands_for_root=False, outcome=None)
        if bundle.stands_for_root:
            root = self._situation.episodes.get(key)
            how = "paused" if root and root.paused else "not converged"
            said = Description(state, worst.reason, detail=f"{how}, and holding up others")
            return replace(bundle, description=said)
        return bundle
