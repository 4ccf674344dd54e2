"""The first step: from the last episodes and what a scan found, to the next episodes."""

from collections.abc import Container

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.copies import changed, interned
from reporter.rules.findings import STUCK, Extras, Finding, Key, State
from reporter.rules.reading.redact import fingerprint
from reporter.rules.reasons import NO_RESOURCES, traits
from reporter.rules.scans import Scan
from reporter.rules.times import DAY
from reporter.tracking.controllers import watch_controllers
from reporter.tracking.corrections import as_loop, counted
from reporter.tracking.episodes import Episode
from reporter.tracking.incidents import failure_of, group
from reporter.tracking.own_clock import Pace, weighed
from reporter.tracking.stored import Memory, StoredState


class Run(Struct, frozen=True):
    """What tracking needs to know beyond the one object."""

    stored: StoredState
    """As the last run left it, but with this run's number."""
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


Step = tuple[Episode | None, Finding | None]
"""An object's latest episode, and its finding with the verdict that counts if it is not synced."""


def first_look(scan: Scan) -> Scan:
    """What `scan` reports: one run of tracking from an empty state."""
    return track_all(Run(StoredState(cluster=""), scan))[0].scan


def track_all(run: Run) -> tuple[Run, dict[Key, Finding]]:
    """The next episodes, the scan with the verdicts that count, and the sightings."""
    stored, known = run.stored, run.stored.memory
    scan, pulses = watch_controllers(_without_unchecked(run.scan, stored), known.pulses)
    corrections = {name: one for name, one in known.corrections.items() if one.until >= run.now}
    run = replace(run, scan=scan, stored=replace(stored, memory=Memory(corrections, pulses)))
    episodes, sightings = _moved_on(run)
    ongoing = {one.key: one for one in episodes if not one.closed}
    alerted = {one.key for one in stored.bundles if not one.closed}
    ongoing, incidents = group(ongoing, sightings, known.incidents, alerted, scan)
    for key, finding in sightings.items():
        episode = ongoing[key]
        sightings[key] = changed(finding, root=episode.description.root, group=episode.group)
    episodes = [one if one.closed else ongoing[one.key] for one in episodes]
    stored = replace(stored, episodes=episodes, memory=Memory(corrections, pulses, incidents))
    scan = replace(scan.revised(sightings), incidents={i.key: i.description for i in incidents})
    return replace(run, stored=stored, scan=scan), sightings


def _moved_on(run: Run) -> tuple[list[Episode], dict[Key, Finding]]:
    by_id = {episode.id: episode for episode in run.stored.episodes}
    latest = {episode.key: episode for episode in run.stored.episodes}
    sightings = {}
    for finding in run.scan.findings():
        before = latest.pop(finding.key, None)
        if before and _is_replaced(before, finding):
            before = by_id[before.id] = _closed(before, "gone", run.now)
        episode, sighting = track(before, _with_corrections(finding, before, run), run)
        if episode:
            by_id[episode.id] = episode
        if sighting:
            sightings[finding.key] = sighting
    missing = [one for one in latest.values() if not one.closed]
    for episode in missing if run.stored.scope == run.scan.scope.id else ():
        by_id[episode.id] = track_absence(episode, run, with_others=len(missing) > 1)
    return list(by_id.values()), sightings


def _without_unchecked(scan: Scan, stored: StoredState) -> Scan:
    """Rights to three kinds are enough. It is a fault only to lose more, or to ask for `deep`."""
    unchecked = tuple(
        name
        for name, result in scan.kinds.items()
        if result.kind.is_optional
        and result.status == "forbidden"
        and not (result.listed or name in stored.readable or scan.deep)
    )
    kinds = {name: result for name, result in scan.kinds.items() if name not in unchecked}
    return replace(scan, kinds=kinds, unchecked=unchecked)


def _with_corrections(finding: Finding, before: Episode | None, run: Run) -> Finding:
    """Also counts them, in this run's own copy of the memory."""
    known, name = run.stored.memory.corrections, str(finding.key)
    corrections = counted(known.pop(name, None), finding)
    if corrections is None or not run.own_clock or corrections.until < run.now:
        return finding
    known[name] = corrections
    seen = before.clock.seen if before and not before.closed else None
    return changed(finding, verdict=as_loop(finding, corrections, seen))


def track(before: Episode | None, finding: Finding, run: Run) -> Step:
    """`before` is the object's latest episode, open or closed."""
    verdict = finding.verdict
    is_well = verdict.state is State.SYNCED or verdict.reason == NO_RESOURCES
    says_nothing = not is_well and (verdict.state is State.UNKNOWN or verdict.undecided)
    if before is None or before.closed:
        return (before, None) if is_well or says_nothing else _sighted(None, finding, run)

    listed = changed(before, selector=run.selector)
    if traits(before.reason).of_source:
        # Its trouble was its source, so its own green proves nothing.
        is_retrying = verdict.mid_pass and verdict.state is State.PENDING
        if verdict.undecided or (is_retrying and finding.root):
            return listed, None
        if (is_retrying or is_well) and not finding.source_was_checked:
            listed = _unseen(listed, run.now)
            if run.now - listed.unseen <= run.unseen_limit:
                return listed, None
    seen = changed(listed, unseen=0)
    if says_nothing:
        return seen, None
    return (_closed(seen, "synced", run.now), None) if is_well else _sighted(seen, finding, run)


def track_absence(episode: Episode, run: Run, *, with_others: bool) -> Episode:
    """The scan does not hold the object. That closes its episode only if it would have."""
    scan = run.scan
    if scan.hides(episode.key) or scan.absence == "meaningless":
        return episode
    result = scan.kinds.get(episode.key.kind)
    would_show = (
        result is not None
        and result.covers(episode.key.namespace)
        and run.selector in ("", episode.selector)
    )
    # A file may have been cut short, so several objects that vanish from one get a second look.
    is_confirmed = scan.absence == "certain" or episode.unseen or not with_others
    episode = _unseen(episode, run.now)
    if (would_show and is_confirmed) or run.now - episode.unseen > run.unseen_limit:
        return _closed(episode, "gone", run.now)
    return episode


def _sighted(before: Episode | None, finding: Finding, run: Run) -> Step:
    """`before` is open."""
    now, stored, kind = run.now, run.stored, run.scan.kinds[finding.key.kind].kind
    is_first_look = not before and (not stored.last_scan or kind.name in stored.never_read)
    pulse = stored.memory.pulses.get(kind.controller)
    last_scan = 0 if is_first_look else stored.last_scan
    pace = Pace(now, last_scan, stored.gap, pulse.resumed if pulse else 0)
    verdict, clock = weighed(before, finding, pace, own_clock=run.own_clock)
    is_retry = finding.verdict.mid_pass or finding.verdict.reason in ("SyncRunning", "SyncRetrying")
    finding = changed(finding, verdict=verdict)
    if before and is_retry and verdict.reason == before.reason and not finding.diagnosis:
        finding = _with_last_diagnosis(finding, before.description.extras)
    if before and isinstance(root := before.description.root, Key) and run.scan.hides(root):
        finding = replace(finding, root=root)
    description = finding.describe(run.shown_labels)
    if before:
        episode = _in_state(before, verdict.state, run, clock.sightings)
    else:
        episode = Episode(
            key=finding.key,
            opened=now,
            opened_run=stored.run,
            description=description,
            previous=None if is_first_look else State.SYNCED,
            changed=now,
            changed_run=0 if is_first_look else stored.run,
            clock=clock,
            selector=run.selector,
        )
    is_stuck, is_pause = verdict.state in STUCK, traits(verdict.reason).pause
    episode = replace(
        episode,
        uid=episode.uid or _uid(finding),
        description=episode.description if description == episode.description else description,
        stuck=episode.stuck or now * is_stuck,
        failed=min(episode.failed or now * (is_stuck and not is_pause), now),
        paused=min(episode.paused or now, now) * is_pause,
        threshold=finding.threshold,
        failure=interned(failure_of(episode, finding, last_scan, now)),
        clock=interned(clock),
        waits=isinstance(finding.root, Key) and (finding.waits or traits(verdict.reason).wait),
        ignored=finding.ignored,
        silenced_until=finding.silenced_until,
    )
    return episode, changed(finding, waits=episode.waits)


def _with_last_diagnosis(finding: Finding, last: Extras) -> Finding:
    """An attempt in flight has wiped the message of the one that failed."""
    extras = replace(finding.extras, diagnosis=last.diagnosis)
    if last.resources and (last.diagnosis or not extras.resources):
        extras = replace(extras, resources=last.resources, resource_count=last.resource_count)
    return replace(finding, extras=extras)


def _in_state(episode: Episode, state: State, run: Run, sightings: int) -> Episode:
    if state is episode.state:
        return changed(episode, changed=min(episode.changed, run.now))
    # An episode that opened with a hold was pending only by our hesitation, and came from synced.
    opened_held = episode.held and sightings <= 2 and episode.previous is State.SYNCED
    previous = episode.previous if opened_held else episode.state
    return replace(episode, previous=previous, changed=run.now, changed_run=run.stored.run)


def _uid(finding: Finding) -> str:
    return finding.uid and fingerprint(finding.uid, length=8)


def _is_replaced(episode: Episode, finding: Finding) -> bool:
    return bool(episode.uid) and not episode.closed and _uid(finding) not in ("", episode.uid)


def _unseen(episode: Episode, now: int) -> Episode:
    return replace(episode, unseen=min(episode.unseen or now, now))


def _closed(episode: Episode, outcome: str, now: int) -> Episode:
    return replace(episode, closed=now, outcome=outcome, clock=changed(episode.clock, held=False))
