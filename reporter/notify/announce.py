"""Queues what each sink is to hear of the open episodes, one by one or bundled by their root."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from reporter.notify.inhibit import Situation, inhibit
from reporter.notify.notices import needs_notice, told_after
from reporter.notify.quiet import Quiet, Quieting
from reporter.notify.routes import Route
from reporter.notify.run import Run
from reporter.rules.copies import changed
from reporter.rules.findings import INCIDENT, Description, Key, State
from reporter.tracking.alerts import Alert, Notice, Told
from reporter.tracking.episodes import Episode
from reporter.tracking.stored import StoredState


def announce(stored: StoredState, run: Run) -> StoredState:
    incidents = {one.key: one for one in stored.memory.incidents}
    situation = Situation(stored, run, stored.open_episodes(), incidents, Quieting(stored, run.now))
    episodes: dict[str, list[Episode]] = defaultdict(list)
    for episode in situation.episodes.values():
        for sink in {*episode.audience, *episode.told}:
            episodes[sink].append(episode)
    bundles: dict[str, dict[Key, Alert]] = defaultdict(dict)
    for bundle in (one for one in stored.bundles if not one.closed):
        bundles[next(iter(bundle.told))][bundle.key] = bundle

    told: dict[Key, dict[str, Told]] = defaultdict(dict)
    for route in run.policy.all_routes:
        sink = route.name
        own, bundles[sink] = _for_sink(episodes[sink], bundles[sink], route, situation)
        for key, one in own.items():
            told[key][sink] = one
    closed = [one for one in stored.bundles if one.closed]
    return replace(
        stored,
        episodes=[one if one.closed else one.with_told(told[one.key]) for one in stored.episodes],
        bundles=closed + [one for of_sink in bundles.values() for one in of_sink.values()],
    )


def _for_sink(
    episodes: Sequence[Episode], bundles: Mapping[Key, Alert], route: Route, situation: Situation
) -> tuple[dict[Key, Told], dict[Key, Alert]]:
    told = {one.key: _told(one, route, situation) for one in episodes}
    members: dict[Key, list[Episode]] = defaultdict(list, {key: [] for key in bundles})
    for episode in episodes:
        if root := told[episode.key].bundle:
            members[root].append(episode.with_told({route.name: told[episode.key]}))
    bundled = {k: _bundle(k, bundles.get(k), some, route, situation) for k, some in members.items()}
    everything = [*told.values(), *(one.told_to(route.name) for one in bundled.values())]
    notices = ((notice.transition, notice.at) for one in everything for notice in one.queue)
    if route.batches_reminders and ("reminder", situation.run.now) in notices:
        # Those that are half due come along, so that a chat gets one message and not a trickle.
        half = route.remind_every / 2
        sooner = dataclasses.replace(route, remind_every=half, batches_reminders=False)
        return _for_sink(episodes, bundles, sooner, situation)
    return told, bundled


def _told(episode: Episode, route: Route, situation: Situation) -> Told:
    stored, run, sink = situation.stored, situation.run, route.name
    told, record, is_ours = episode.told_to(sink), stored.sinks[sink], sink in episode.audience
    told = changed(told, withheld=None, bundle=told.bundle if is_ours and episode.group else None)
    if told.delivered and _are_held_once([episode], sink, situation):
        told = replace(told, is_owed_reminder=True)
    if not is_ours or episode.key not in run.sighted:
        return told
    if route.tracks and record.silent_start and record.added_run == stored.run:
        # The state may have been lost while its page, or its bundle's, was open.
        root = situation.episodes.get(episode.group or episode.key)
        has_own_alert = root and sink in root.audience and not root.ignored
        bundle = episode.group if route.for_people and not has_own_alert else None
        told = replace(told, recorded=episode.description, bundle=bundle)
    decision = needs_notice(episode, route, record, run.now)
    if isinstance(decision, Notice) and (reason := inhibit(episode, decision, route, situation)):
        # A reminder that has to wait is not withheld news.
        decision = Quiet.NOTHING_NEW if decision.transition == "reminder" else reason
    told = told_after(decision, episode, told, run.now)
    if decision is Quiet.BUNDLED:
        return replace(told, bundle=told.bundle or episode.group)
    if route.alert_labels and not told.delivered and told.queue == (decision,):
        return replace(told, labels=route.alert_labels(episode, stored.cluster))
    return replace(told, bundle=None) if decision is Quiet.GROUPED else told


def _are_held_once(episodes: Sequence[Episode], sink: str, situation: Situation) -> bool:
    def is_held_once(episode: Episode) -> bool:
        hold = situation.quieting.hold(episode, sink)
        # Off hours come before an acknowledgement, whose end is still owed a reminder.
        return bool((hold and hold.is_one_off) or situation.quieting.ack(episode))

    return all(map(is_held_once, episodes))


def _bundle(
    key: Key, bundle: Alert | None, members: list[Episode], route: Route, situation: Situation
) -> Alert:
    """The sink's alert for one root. It is open while one of the sink's own members is."""
    sink, now, stored = route.name, situation.run.now, situation.stored
    if bundle and not members:
        return replace(bundle, closed=now, outcome="synced")
    # A member stays news, and is bundled again, for as long as nothing else keeps it quiet.
    heard = [one for one in members if one.told_to(sink).withheld == Quiet.BUNDLED]
    said = _described(key, bundle, heard or members, situation)
    told = bundle.told_to(sink) if bundle else Told(recorded=None if heard else said)
    opened = min(one.opened for one in members)
    bundle = bundle or Alert(key=key, opened=opened, opened_run=stored.run, description=said)
    bundle, record = replace(bundle, description=said), stored.sinks[sink]
    if told.delivered and _are_held_once(members, sink, situation):
        told = replace(told, is_owed_reminder=True)
    elif heard and isinstance(notice := needs_notice(bundle, route, record, now), Notice):
        if not told.announced and all(one.changed_run <= record.added_run for one in heard):
            notice = replace(notice, existing=True)
        told = told_after(notice, bundle, told, now)
        # One alert is all that a bundle gets, even if its members go from stale to blocked.
        told = replace(told, transitions=told.transitions | {"stale", "blocked"})
    return bundle.with_told({sink: told})


def _described(
    key: Key, bundle: Alert | None, members: list[Episode], situation: Situation
) -> Description:
    worst = min(members, key=lambda one: (bool(one.paused), one.state is not State.BLOCKED))
    state = State.BLOCKED if worst.state is State.BLOCKED else State.STALE
    if key.kind != INCIDENT:
        return Description(state, worst.reason, detail="not converged, and holding up others")
    # Its members may have passed to another incident, and then it keeps its last words.
    return replace((situation.incidents.get(key) or bundle or worst).description, state=state)
