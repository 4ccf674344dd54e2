"""One run's decisions: from the last state and a scan, to the next state."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify import backlog, blindness, digest
from reporter.notify.inhibit import Situation, inhibit
from reporter.notify.notices import needs_notice, told_after, told_after_closing
from reporter.notify.quiet import Quiet
from reporter.notify.receipts import doubt_everything_queued
from reporter.notify.routes import Policy, Route
from reporter.notify.sink_records import update_sink_records
from reporter.rules.findings import INCIDENT, Finding, Key
from reporter.rules.scans import Scan
from reporter.rules.times import MINUTE, format_age
from reporter.tracking import flapping
from reporter.tracking.episodes import Episode, Notice
from reporter.tracking.fights import follow_fights
from reporter.tracking.incidents import track_incidents
from reporter.tracking.retention import retained
from reporter.tracking.stored import StoredState
from reporter.tracking.track import Run, track_all


class Decision(Struct, frozen=True):
    stored: StoredState
    """The next state, with what each sink is owed."""
    scan: Scan
    """With the verdicts that count, once earlier sightings are weighed in."""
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
    update_sink_records(stored, policy, now, can_see=not scan.error)

    sightings = {} if scan.error else _track(stored, scan, policy, interval=last.gap)
    scan = scan.revised(sightings)
    _announce(stored, sightings, policy, scan)
    _close(stored, policy)
    blindness.update_spells(stored, scan, policy)
    digest.queue_digests(stored, policy, now)

    backlog.expire(stored, policy.backlog_age, now)
    stored.episodes, stored.silences = retained(stored, now), stored.silences.active(now)
    if not scan.error:
        digest.update_trends(stored, policy, now)
        blindness.note_readable(stored, scan)
        stored.kinds, stored.scope, stored.last_scan = digest.summarize(scan), scan.scope.id, now
    stored.last_run, stored.last_error = now, next(iter(errors), None)
    return Decision(stored, scan, errors, _warnings(last, scan))


def _track(stored: StoredState, scan: Scan, policy: Policy, *, interval: int) -> dict[Key, Finding]:
    """Moves every episode on, and routes those that were sighted. Returns their findings."""
    stored.fights, looping = follow_fights(stored.fights, scan)
    run = Run(
        scan=scan.revised(looping),
        interval=interval,
        number=stored.run,
        last_scan=stored.last_scan,
        same_scope=stored.scope == scan.scope.id,
        never_read=stored.never_read,
        own_clock=policy.own_clock,
        unseen_limit=policy.backlog_age,
        shown_labels={label for route in policy.routes for label in route.show_labels},
    )
    stored.episodes, sightings = track_incidents(track_all(stored.episodes, run), run)
    # Routes go by the reason, which tracking may have changed.
    audiences = {key: policy.audience(finding) for key, finding in sightings.items()}
    audiences |= _incident_audiences(stored, scan, audiences, policy)
    for index, episode in enumerate(stored.episodes):
        if episode.closed:
            stored.episodes[index] = _reconsidered(stored, episode)
        elif finding := sightings.get(episode.key):
            audience = audiences[episode.key]
            sightings[episode.key] = replace(finding, audience=audience)
            stored.episodes[index] = _reconsidered(stored, replace(episode, audience=audience))
    return sightings


def _incident_audiences(
    stored: StoredState, scan: Scan, audiences: Mapping[Key, tuple[str, ...]], policy: Policy
) -> dict[Key, tuple[str, ...]]:
    """An incident goes to the people who would get its members. Machines get the members."""
    sinks: dict[Key, set[str]] = {key: set() for key in audiences if key.kind == INCIDENT}
    if not sinks:
        return {}
    # A frozen member has no episode.
    for finding in scan.findings():
        if finding.incident in sinks and finding.key not in audiences and not finding.ignored:
            sinks[finding.incident].update(finding.audience)
    for episode in stored.open_episodes().values():
        if episode.incident in sinks:
            sinks[episode.incident].update(audiences.get(episode.key, episode.audience))
    people = [route.name for route in policy.routes if route.roots_only]
    return {key: tuple(name for name in people if name in found) for key, found in sinks.items()}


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
    for route in policy.routes:
        record, episodes = stored.sinks[route.name], by_sink[route.name]
        decisions = {
            e.key: needs_notice(e, e.told_to(route.name), record, scan.time) for e in episodes
        }
        news = [episode for episode in episodes if isinstance(decisions[episode.key], Notice)]
        decisions |= inhibit(news, route, situation) if news else {}
        for key, decision in decisions.items():
            if decision is not Quiet.NOTHING_NEW:
                decided[key] = _carried_out(decision, decided[key], route)
    stored.episodes = [one if one.closed else decided[one.key] for one in stored.episodes]


def _carried_out(decision: Notice | Quiet, episode: Episode, route: Route) -> Episode:
    # What only waits on a root or an incident is not flapping, however often that fails.
    if isinstance(decision, Notice) and not episode.waits:
        episode = replace(episode, flaps=flapping.announced(episode.flaps, decision.at))
    return episode.with_told({route.name: told_after(decision, episode, route)})


def _close(stored: StoredState, policy: Policy) -> None:
    for index, episode in enumerate(stored.episodes):
        if episode.closed:
            was_quiet = episode.ignored or bool(stored.silences.until(episode, episode.closed))
            stored.episodes[index] = episode.with_told(
                {
                    route.name: told_after_closing(episode, route, was_quiet=was_quiet)
                    for route in policy.routes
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
