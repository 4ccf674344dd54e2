"""The first step: from the last episodes and what a scan found, to the next episodes."""

from collections.abc import Container
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict, replace

from reporter.rules.copies import changed, interned
from reporter.rules.findings import STUCK, Extras, Finding, Key, State
from reporter.rules.reading.redact import fingerprint
from reporter.rules.reasons import traits
from reporter.rules.scans import Scan
from reporter.rules.thresholds import with_threshold_for
from reporter.rules.times import DAY
from reporter.tracking.clock import Moment, has_succeeded, standing_reason, weighed
from reporter.tracking.controllers import watch_controllers
from reporter.tracking.corrections import as_loop, counted
from reporter.tracking.episodes import Episode
from reporter.tracking.incidents import regrouped
from reporter.tracking.tracked import Memory, Tracked, TrackedScan


class Look(Struct, frozen=True):
    """One look at the cluster, with all that tracking needs to know beyond the one object."""

    last: Tracked
    """What the last run left, but with this run's number."""
    scan: Scan
    own_clock: bool = True
    unseen_limit: float = DAY
    """How long an episode stays open while no list can show its object."""
    shown_labels: Container[str] = ()

    @property
    def now(self) -> int:
        return self.scan.time

    @property
    def selector(self) -> str:
        selector = self.scan.scope.selector
        return fingerprint(selector, length=6) if selector else ""


class Tracking(NamedTuple):
    episodes: list[Episode]
    memory: Memory
    scan: TrackedScan
    sightings: dict[Key, Finding]
    """The objects that were seen not to be synced, each with the verdict that counts."""


Step = tuple[Episode | None, Finding | None]
"""An object's latest episode, and its sighting if it was seen not to be synced."""


def first_look(scan: Scan) -> TrackedScan:
    """What `scan` reports: one run of tracking from an empty state."""
    return track_all(Look(Tracked(cluster=""), scan)).scan


def track_all(look: Look) -> Tracking:
    last, known = look.last, look.last.memory
    unchecked = _unchecked(look.scan, last)
    checked = {name: result for name, result in look.scan.kinds.items() if name not in unchecked}
    scan, pulses, freezes = watch_controllers(replace(look.scan, kinds=checked), known.pulses)
    corrections = {name: one for name, one in known.corrections.items() if one.until >= look.now}
    look = replace(look, scan=scan, last=replace(last, memory=Memory(corrections, pulses)))
    episodes, sightings = _moved_on(look)
    ongoing = {one.key: one for one in episodes if not one.closed}
    ongoing, incidents = regrouped(ongoing, sightings, known.incidents, scan, last.last_scan)
    for key, finding in sightings.items():
        sightings[key] = changed(finding, root=ongoing[key].description.root)
    tracked_scan = TrackedScan(
        **asdict(scan.revised(sightings)),
        groups={key: one.group for key, one in ongoing.items() if one.group},
        incidents={one.key: one.description for one in incidents},
        freezes=freezes,
        unchecked=unchecked,
    )
    episodes = [one if one.closed else ongoing[one.key] for one in episodes]
    return Tracking(episodes, Memory(corrections, pulses, incidents), tracked_scan, sightings)


def _moved_on(look: Look) -> tuple[list[Episode], dict[Key, Finding]]:
    by_id = {episode.id: episode for episode in look.last.episodes}
    latest = {episode.key: episode for episode in look.last.episodes}
    sightings = {}
    for finding in look.scan.findings():
        before = latest.pop(finding.key, None)
        if before and _is_replaced(before, finding):
            before = by_id[before.id] = _closed(before, "gone", look.now)
        episode, sighting = _tracked(before, _with_corrections(finding, before, look), look)
        if episode:
            by_id[episode.id] = episode
        if sighting:
            sightings[finding.key] = sighting
    missing = [one for one in latest.values() if not one.closed]
    for episode in missing if look.last.scope == look.scan.scope.id else ():
        by_id[episode.id] = _absent(episode, look, with_others=len(missing) > 1)
    return list(by_id.values()), sightings


def _unchecked(scan: Scan, last: Tracked) -> tuple[str, ...]:
    """Rights to three kinds are enough, unless we once had more, or `deep` is on."""
    return tuple(
        name
        for name, result in scan.kinds.items()
        if result.kind.is_optional
        and result.status == "forbidden"
        and not (result.listed or name in last.readable or scan.deep)
    )


def _with_corrections(finding: Finding, before: Episode | None, look: Look) -> Finding:
    """This also counts the object's corrections, in this run's own copy of the memory."""
    known, name = look.last.memory.corrections, str(finding.key)
    corrections = counted(known.pop(name, None), finding)
    if corrections is None or not look.own_clock or corrections.until < look.now:
        return finding
    known[name] = corrections
    seen = before.clock.seen if before and not before.closed else None
    return changed(finding, verdict=as_loop(finding, corrections, seen))


def _tracked(before: Episode | None, finding: Finding, look: Look) -> Step:
    """`before` is the object's latest episode, open or closed."""
    verdict = finding.verdict
    is_well = verdict.state is State.SYNCED
    says_nothing = not is_well and (verdict.state is State.UNKNOWN or verdict.undecided)
    if before is None or before.closed:
        return (before, None) if is_well or says_nothing else _sighted(None, finding, look)

    listed = changed(before, selector=look.selector)
    if traits(before.reason).of_source:
        # The object's trouble was its source, so it proves nothing that the object itself is green.
        is_retrying = verdict.mid_pass and verdict.state is State.PENDING
        if verdict.undecided or (is_retrying and finding.root):
            return listed, None
        if (is_retrying or is_well) and not finding.source_was_checked:
            listed = _unseen(listed, look.now)
            if look.now - listed.unseen <= look.unseen_limit:
                return listed, None
    seen = changed(listed, unseen=0)
    if says_nothing:
        return seen, None
    if is_well or _has_recovered_unseen(before, finding, look.now):
        return _closed(seen, "synced", look.now), None
    return _sighted(seen, finding, look)


def _has_recovered_unseen(before: Episode, finding: Finding, now: int) -> bool:
    """A deploy has succeeded since the object was stuck, and the next one is under way already."""
    verdict = finding.verdict
    is_deploying = verdict.state is State.PENDING and traits(verdict.reason).in_flight
    # Passes on a source that is stuck succeed too, and mend nothing.
    is_in_trouble = bool(before.stuck or before.incident) and not traits(before.reason).of_source
    return is_in_trouble and is_deploying and has_succeeded(before, verdict, now)


def _absent(episode: Episode, look: Look, *, with_others: bool) -> Episode:
    """The scan lacks the object. That closes its episode only if the scan would have shown it."""
    scan = look.scan
    if scan.hides(episode.key) or scan.absence == "meaningless":
        return episode
    result = scan.kinds.get(episode.key.kind)
    would_show = (
        result is not None
        and result.covers(episode.key.namespace)
        and look.selector in ("", episode.selector)
    )
    # A file may have been cut short, so several objects that vanish from one get a second look.
    is_confirmed = scan.absence == "certain" or episode.unseen or not with_others
    episode = _unseen(episode, look.now)
    if (would_show and is_confirmed) or look.now - episode.unseen > look.unseen_limit:
        return _closed(episode, "gone", look.now)
    return episode


def _sighted(before: Episode | None, finding: Finding, look: Look) -> Step:
    """The object is not synced. `before` is its open episode, if it has one."""
    now, last, kind = look.now, look.last, look.scan.kinds[finding.key.kind].kind
    is_first_look = not before and (not last.last_scan or kind.name in last.never_read)
    pulse = last.memory.pulses.get(kind.controller)
    moment = Moment(now, is_first_look, last.gap, pulse.resumed if pulse else 0)
    has_deployed = before is not None and has_succeeded(before, finding.verdict, now)
    if before and not has_deployed:
        finding = _with_last_failure(finding, before, look.scan)
    verdict, clock = weighed(
        before, finding, moment, own_clock=look.own_clock, has_deployed=has_deployed
    )
    finding = changed(finding, verdict=verdict)
    if before and isinstance(root := before.description.root, Key) and look.scan.hides(root):
        finding = replace(finding, root=root)
    description = finding.describe(look.shown_labels)
    if before:
        episode = _in_state(before, verdict.state, look)
    else:
        episode = Episode(
            key=finding.key,
            opened=now,
            opened_run=last.run,
            description=description,
            previous=None if is_first_look else State.SYNCED,
            changed=now,
            changed_run=0 if is_first_look else last.run,
            selector=look.selector,
        )
    episode = replace(
        episode,
        uid=episode.uid or _uid(finding),
        description=episode.description if description == episode.description else description,
        threshold=finding.threshold,
        clock=interned(clock),
        ignored=finding.ignored,
        silenced_until=finding.silenced_until,
    )
    waits = isinstance(finding.root, Key) and (finding.waits or traits(verdict.reason).wait)
    return _with_times(episode, now), changed(finding, waits=waits)


def _with_times(episode: Episode, now: int) -> Episode:
    """Notes when the episode first became stuck, and when its pause or its failure began.

    Each `min` is for a wall clock that has stepped back.
    """
    if episode.state in STUCK:
        episode = changed(episode, stuck=episode.stuck or now)
    if traits(episode.reason).pause:
        return changed(episode, paused=min(episode.paused or now, now))
    if episode.state not in STUCK:
        return changed(episode, paused=0)
    first_seen_failing = episode.failing_since or max(episode.clock.since, episode.opened)
    return changed(
        episode,
        paused=0,
        failed=min(episode.failed or now, now),
        failing_since=min(first_seen_failing, now),
    )


def _with_last_failure(finding: Finding, before: Episode, scan: Scan) -> Finding:
    """An attempt in flight has wiped the reason and the message of the one that failed."""
    if not (finding.verdict.mid_pass or traits(finding.verdict.reason).syncing):
        return finding
    reason, diagnosis = standing_reason(before, finding), finding.diagnosis
    if reason == before.reason and not diagnosis:
        diagnosis = before.failure.diagnosis if before.failure else None
        finding = _with_last_extras(finding, before.description.extras)
    finding = changed(finding, verdict=changed(finding.verdict, reason=reason))
    return with_threshold_for(finding, reason, diagnosis, scan.drift_age_for, scan.threshold)


def _with_last_extras(finding: Finding, last: Extras) -> Finding:
    extras = replace(finding.extras, diagnosis=last.diagnosis, file=last.file)
    if last.resources and (last.diagnosis or not extras.resources):
        extras = replace(extras, resources=last.resources, resource_count=last.resource_count)
    return replace(finding, extras=extras)


def _in_state(episode: Episode, state: State, look: Look) -> Episode:
    if state is episode.state:
        return changed(episode, changed=min(episode.changed, look.now))
    # If the last run opened the episode and only doubted its block, the object came from synced.
    opened_held = episode.held and episode.clock.seen == episode.opened
    previous = episode.previous if opened_held else episode.state
    return replace(episode, previous=previous, changed=look.now, changed_run=look.last.run)


def _uid(finding: Finding) -> str:
    return finding.uid and fingerprint(finding.uid, length=8)


def _is_replaced(episode: Episode, finding: Finding) -> bool:
    return bool(episode.uid) and not episode.closed and _uid(finding) not in ("", episode.uid)


def _unseen(episode: Episode, now: int) -> Episode:
    return replace(episode, unseen=min(episode.unseen or now, now))


def _closed(episode: Episode, outcome: str, now: int) -> Episode:
    return replace(episode, closed=now, outcome=outcome, clock=changed(episode.clock, held=False))
