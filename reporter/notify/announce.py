"""Queues what each sink is to hear of the open episodes."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from reporter.notify.alerts import Alert, Bundle, Notice, Told
from reporter.notify.bundles import Bundler, hand_over_roots
from reporter.notify.inhibit import Situation, inhibit
from reporter.notify.notices import needs_notice, told_after
from reporter.notify.quiet import Quiet, Quieting
from reporter.notify.routes import Route
from reporter.notify.run import Run
from reporter.notify.stored import StoredState
from reporter.rules.copies import changed
from reporter.rules.findings import Key


def announce(stored: StoredState, run: Run) -> StoredState:
    stored = hand_over_roots(stored)
    ongoing, incidents = stored.open_episodes(), {one.key: one for one in stored.memory.incidents}
    sizes = Counter(one.incident for one in ongoing.values() if not one.ignored)
    situation = Situation(stored, run, ongoing, Quieting(stored, run.now), incidents, sizes)
    episodes: dict[str, list[Alert]] = defaultdict(list)
    for episode in situation.episodes.values():
        for sink in {*episode.audience, *episode.told}:
            episodes[sink].append(episode)
    bundles: dict[str, dict[Key, Bundle]] = defaultdict(dict)
    for bundle in (one for one in stored.bundles if not one.closed):
        bundles[bundle.sink][bundle.key] = bundle

    told: dict[Key, dict[str, Told]] = defaultdict(dict)
    for route in (one for one in run.policy.all_routes if not one.forge):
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
    episodes: Sequence[Alert], bundles: Mapping[Key, Bundle], route: Route, situation: Situation
) -> tuple[dict[Key, Told], dict[Key, Bundle]]:
    bundler = Bundler(route, situation, bundles)
    # Roots come first, because what waits on one goes under the root's own alert if it has that.
    for episode in sorted(episodes, key=lambda one: one.waits_on is not None):
        told, decision = _refreshed(episode, route, situation), _decided(episode, route, situation)
        told, own_decision = bundler.sort(episode, told, decision)
        bundler.told[episode.key] = _told_alone(episode, told, own_decision, route, situation)
    bundler.tell_members()

    everything = [
        *bundler.told.values(),
        *(one.told[route.name] for one in bundler.bundles.values()),
    ]
    notices = ((notice.transition, notice.at) for one in everything for notice in one.queue)
    if route.batches_reminders and ("reminder", situation.run.now) in notices:
        # A chat should get one message and not a trickle, so reminders that are due soon go now.
        sooner = route.remind_every / 2
        route = dataclasses.replace(route, remind_every=sooner, batches_reminders=False)
        return _for_sink(episodes, bundles, route, situation)
    return bundler.told, bundler.bundles


def _refreshed(episode: Alert, route: Route, situation: Situation) -> Told:
    """What the sink knows of the episode, before this run's news is considered."""
    stored, sink = situation.stored, route.name
    told, record = changed(episode.told_to(sink), withheld=None), stored.sinks[sink]
    if told.delivered and situation.quieting.is_held_once(episode, sink):
        told = replace(told, is_owed_reminder=True)
    is_first_run = record.silent_start and record.added_run == stored.run
    if route.tracks and is_first_run and situation.is_seen_by(episode, route):
        # The state may have been lost while the object's page was open.
        told = replace(told, recorded=episode.description)
    return told


def _decided(episode: Alert, route: Route, situation: Situation) -> Notice | Quiet:
    """What the sink would be told if the object stood alone."""
    if not situation.is_seen_by(episode, route):
        return Quiet.NOTHING_NEW
    decision = needs_notice(episode, route, situation.stored.sinks[route.name], situation.run.now)
    if isinstance(decision, Notice) and (reason := inhibit(episode, decision, route, situation)):
        # A reminder that has to wait is not withheld news.
        return Quiet.NOTHING_NEW if decision.transition == "reminder" else reason
    return decision


def _told_alone(
    episode: Alert, told: Told, decision: Notice | Quiet, route: Route, situation: Situation
) -> Told:
    told = told_after(decision, episode, told, route, situation.run.now)
    if route.alert_labels and not told.delivered and told.queue == (decision,):
        return replace(told, labels=route.alert_labels(episode, situation.stored.cluster))
    return told
