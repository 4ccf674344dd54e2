"""One run's decisions: from the last state and a scan, to the next state."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify import backlog, blindness, digest
from reporter.notify.audiences import Audiences, audiences_of, with_channels
from reporter.notify.inhibit import Situation, inhibit
from reporter.notify.notices import needs_notice, told_after, told_after_closing
from reporter.notify.quiet import Quiet
from reporter.notify.receipts import doubt_everything_queued
from reporter.notify.routes import Policy, Route
from reporter.notify.sink_records import update_sink_records
from reporter.rules.copies import changed
from reporter.rules.findings import Finding, Key
from reporter.rules.scans import Scan
from reporter.rules.times import MINUTE, format_age
from reporter.tracking import flapping
from reporter.tracking.episodes import Episode, Notice
from reporter.tracking.history import remember
from reporter.tracking.incidents import carry_on, track_incidents
from reporter.tracking.retention import retained
from reporter.tracking.stored import StoredState
from reporter.tracking.track import Run, track_all


class Decision(Struct, frozen=True):
    stored: StoredState
    """The next state, with what each sink is owed."""
    scan: Scan
    """With the verdicts that count, once earlier sightings are weighed in."""
    policy: Policy
    """With a route for each Slack channel that is in use."""
    errors: list[str]
    warnings: list[str]


def decide(last: StoredState, scan: Scan, policy: Policy) -> Decision:
    """Changes neither `last` nor `scan`. The functions that it calls fill in a copy."""
    now, stored = scan.time, last.copy()
    errors = scan.errors() + blindness.lost_sight(last, scan)
    if last.claim:
        doubt_everything_queued(stored)
    stored.run, stored.claim = last.run + 1, None
    stored.gap = max(0, now - (last.last_run or now))

    sightings, scan = ({}, scan) if scan.error else _track(stored, scan, policy, interval=last.gap)
    audiences = audiences_of(sightings, stored, scan, policy)
    policy = with_channels(policy, stored, scan, audiences)
    update_sink_records(stored, policy, now, can_see=not scan.error)
    sightings = {key: changed(one, audience=audiences[key]) for key, one in sightings.items()}
    stored.episodes = [_routed(stored, episode, audiences) for episode in stored.episodes]
    _note_hushed(stored, now)
    scan = scan.revised(sightings)
    _announce(stored, sightings, policy, scan)
    _close(stored, policy)
    blindness.update_spells(stored, scan, policy)
    digest.queue_digests(stored, policy, now)

    stored.history = remember(last.history, last.episodes, stored.episodes, now, policy.history_age)
    backlog.expire(stored, policy.backlog_age, now)
    stored.episodes, stored.silences = retained(stored, now), stored.silences.active(now)
    if not scan.error:
        unread = (one.kind for one in last.kinds if one.is_unread)
        stored.history = stored.history.scanned(now, last.last_scan, last.gap, unread)
        digest.update_trends(stored, policy, now)
        blindness.note_readable(stored, scan)
        stored.unchecked = scan.unchecked
        stored.kinds, stored.scope, stored.last_scan = digest.summarize(scan), scan.scope.id, now
    digest.skip_idle_digests(stored, scan, policy)
    stored.last_run, stored.last_error = now, next(iter(errors), None)
    return Decision(stored, scan, policy, errors, _warnings(last, scan))


def _track(
    stored: StoredState, scan: Scan, policy: Policy, *, interval: int
) -> tuple[dict[Key, Finding], Scan]:
    """Moves every episode on. Returns the findings of those that were sighted."""
    run = Run(
        scan=scan,
        memory=stored.memory,
        readable=stored.readable,
        interval=interval,
        number=stored.run,
        last_scan=stored.last_scan,
        same_scope=stored.scope == scan.scope.id,
        never_read=stored.never_read,
        own_clock=policy.own_clock,
        unseen_limit=policy.backlog_age,
        shown_labels={label for route in policy.routes for label in route.show_labels},
    )
    tracked = track_incidents(track_all(stored.episodes, run), run)
    stored.episodes, sightings, scan, stored.memory = carry_on(stored.episodes, tracked, scan.time)
    return sightings, scan


def _note_hushed(stored: StoredState, now: int) -> None:
    """What is silenced or acknowledged now is told again later. So is an incident of only such."""
    ongoing = stored.open_episodes()
    hushed = {
        key for key, one in ongoing.items() if stored.silences.until(one, now) or one.ack_at(now)
    }
    if hushed:
        heard = {one.incident for one in ongoing.values() if one.key not in hushed}
        hushed |= {root for key in hushed if (root := ongoing[key].incident) and root not in heard}
        stored.episodes = [
            replace(one, hushed=now) if one.key in hushed and not one.closed else one
            for one in stored.episodes
        ]


def _routed(stored: StoredState, episode: Episode, audiences: Audiences) -> Episode:
    if episode.closed:
        return _reconsidered(stored, episode)
    if (audience := audiences.get(episode.key)) is None:
        return episode
    return _reconsidered(stored, changed(episode, audience=audience))


def _reconsidered(stored: StoredState, episode: Episode) -> Episode:
    """Forgets why news was withheld. News of a state that a flapping object has left is lost."""
    withheld = {sink: told for sink, told in episode.told.items() if told.withheld}
    has_moved_on = episode.closed or episode.changed_run == stored.run
    for sink, told in withheld.items():
        if has_moved_on and told.withheld == Quiet.FLAPPING:
            stored.sinks[sink].lost.flapping += 1
    return episode.with_told({sink: replace(one, withheld=None) for sink, one in withheld.items()})


def _announce(stored: StoredState, sighted: Collection[Key], policy: Policy, scan: Scan) -> None:
    """For each sink: which episodes need a notice, and which of those are inhibited."""
    situation = Situation(stored.open_episodes(), stored.silences, scan.time, scan.threshold)
    by_sink: dict[str, list[Episode]] = defaultdict(list)
    for key in sighted:
        for sink in situation.open[key].audience:
            by_sink[sink].append(situation.open[key])

    decided = dict(situation.open)
    for route in policy.all_routes:
        for key, decision in _decisions(by_sink[route.name], route, stored, situation).items():
            decided[key] = _carried_out(decision, decided[key], route, stored.cluster)
    stored.episodes = [one if one.closed else decided[one.key] for one in stored.episodes]


def _decisions(
    episodes: list[Episode], route: Route, stored: StoredState, situation: Situation
) -> dict[Key, Notice | Quiet]:
    """Those that change what the sink has been told."""
    record, now = stored.sinks[route.name], situation.now
    needs = {episode.key: needs_notice(episode, route, record, now) for episode in episodes}
    notices = {key: one for key, one in needs.items() if isinstance(one, Notice)}
    reminders = {key for key, notice in notices.items() if notice.transition == "reminder"}
    news = [situation.open[key] for key in notices]
    inhibited = inhibit(news, route, situation, reminders) if news else {}
    if route.batches_reminders and reminders - inhibited.keys():
        # Those that are half due come along, so that a chat gets one message and not a trickle.
        sooner = dataclasses.replace(
            route, remind_every=route.remind_every / 2, batches_reminders=False
        )
        return _decisions(episodes, sooner, stored, situation)
    # A reminder that has to wait is not withheld news.
    needs |= {key: Quiet.NOTHING_NEW if key in reminders else why for key, why in inhibited.items()}
    return {key: decision for key, decision in needs.items() if decision is not Quiet.NOTHING_NEW}


def _carried_out(decision: Notice | Quiet, episode: Episode, route: Route, cluster: str) -> Episode:
    told = told_after(decision, episode, route)
    if isinstance(decision, Notice) and decision.transition != "reminder":
        if route.alert_labels and not told.delivered and told.queue == (decision,):
            told = replace(told, labels=route.alert_labels(episode, cluster))
        # What only waits on a root or an incident is not flapping, however often that fails.
        if not episode.waits:
            episode = replace(episode, flaps=flapping.announced(episode.flaps, decision.at))
    return episode.with_told({route.name: told})


def _close(stored: StoredState, policy: Policy) -> None:
    for index, episode in enumerate(stored.episodes):
        if episode.closed:
            was_quiet = episode.ignored or bool(stored.silences.until(episode, episode.closed))
            stored.episodes[index] = episode.with_told(
                {
                    route.name: told_after_closing(episode, route, was_quiet=was_quiet)
                    for route in policy.all_routes
                    if route.name in episode.told
                }
            )


def _warnings(last: StoredState, scan: Scan) -> list[str]:
    warnings = []
    if last.last_run > scan.time + MINUTE:
        step = format_age(last.last_run - scan.time)
        warnings.append(f"the clock is {step} behind that of the previous run")
    if last.scope and not scan.error and last.scope != scan.scope.id:
        warnings.append(
            "namespaces, selector or kinds differ from the previous run, so nothing closes as "
            "gone; if shards share this state, give each its own"
        )
    return warnings
