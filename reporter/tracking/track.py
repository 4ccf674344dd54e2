"""The first step: from an object's last episode and what a scan found, to its next episode."""

from collections.abc import Container
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.copies import changed, interned
from reporter.rules.findings import (
    IN_FLIGHT_REASONS,
    SOURCE_REASONS,
    STUCK,
    WAITING_REASONS,
    Extras,
    Finding,
    Key,
    State,
    root_of,
)
from reporter.rules.kinds.argo import HEALS_OF_A_LOOP
from reporter.rules.reading.redact import fingerprint
from reporter.rules.scans import Scan
from reporter.rules.times import DAY
from reporter.tracking import flapping
from reporter.tracking.episodes import Episode
from reporter.tracking.own_clock import Pace, second_opinion


class Run(Struct, frozen=True, kw_only=True):
    """What tracking needs to know beyond the one object."""

    scan: Scan
    number: int
    last_scan: int
    """Zero at the first run that can read the cluster."""
    interval: int = 0
    """The time between the two runs before this one."""
    same_scope: bool = True
    """The last scan had the same namespaces, selector and kinds."""
    never_read: Container[str] = ()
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


class Step(NamedTuple):
    episode: Episode | None
    """The object's latest, which may be closed."""
    sighting: Finding | None = None
    """If it was seen not to be synced: the finding, with the verdict that counts."""


class Tracked(NamedTuple):
    episodes: list[Episode]
    sightings: dict[Key, Finding]


def track_all(episodes: list[Episode], run: Run) -> Tracked:
    by_id = {episode.id: episode for episode in episodes}
    latest = {episode.key: episode for episode in episodes}
    sightings = {}
    for finding in run.scan.findings():
        before = latest.pop(finding.key, None)
        if before and _is_replaced(before, finding):
            before = by_id[before.id] = _closed(before, "gone", run.now)
        episode, sighting = track(before, finding, run)
        if episode:
            by_id[episode.id] = episode
        if sighting:
            sightings[finding.key] = sighting
    missing = [
        episode for episode in latest.values() if not (episode.closed or episode.is_incident)
    ]
    for episode in missing if run.same_scope else ():
        by_id[episode.id] = track_absence(episode, run, with_others=len(missing) > 1)

    stuck = {e.key for e in by_id.values() if not e.closed and (e.state in STUCK or e.held)}
    return Tracked(
        [
            _beside_root(episode, root_of(episode.description.cause) in stuck, run.now)
            if not episode.closed and episode.key in sightings
            else episode
            for episode in by_id.values()
        ],
        sightings,
    )


def track(before: Episode | None, finding: Finding, run: Run) -> Step:
    """`before` is the object's latest episode, open or closed."""
    verdict = finding.verdict
    says_nothing = verdict.state is State.UNKNOWN or (
        verdict.undecided and verdict.state is not State.SYNCED
    )
    if before is None or before.closed:
        is_well = says_nothing or verdict.state is State.SYNCED
        return Step(before) if is_well else _sighted(before, finding, run)

    listed = replace(before, selector=run.selector)
    if before.reason in SOURCE_REASONS:
        # Its trouble was its source, so its own green proves nothing.
        is_retrying = verdict.mid_pass and verdict.state is State.PENDING
        if verdict.undecided or (is_retrying and finding.cause):
            return Step(listed)
        if (is_retrying or verdict.state is State.SYNCED) and not finding.source_was_checked:
            listed = _unseen(listed, run.now)
            if run.now - listed.unseen <= run.unseen_limit:
                return Step(listed)
    seen = replace(listed, unseen=0)
    if says_nothing:
        return Step(seen)
    if verdict.state is not State.SYNCED:
        return _sighted(seen, finding, run)
    if verdict.unsettled:
        return _sighted(seen, replace(finding, verdict=verdict.unsettled), run)
    # An ordinary sync can leave the counter at 1, so a rise beside a new deploy shows nothing.
    if (verdict.heals or 0) <= before.heals or (verdict.last_success or 0) > before.clock.since:
        return Step(_closed(seen, "synced", run.now))
    reason = "SelfHealLoop" if (verdict.heals or 0) >= HEALS_OF_A_LOOP else "OutOfSync"
    detail = "Synced for the moment, but self-heal keeps firing"
    fighting = replace(verdict, state=State.PENDING, reason=reason, detail=detail)
    return _sighted(seen, replace(finding, verdict=fighting), run)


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
    now = run.now
    ongoing = before if before and not before.closed else None
    first_look = not ongoing and (not run.last_scan or finding.key.kind in run.never_read)
    pace = Pace(0 if first_look else run.last_scan, run.interval)
    verdict, clock, held = second_opinion(ongoing, finding, pace, own_clock=run.own_clock)
    is_retry = finding.verdict.mid_pass or finding.verdict.reason in ("SyncRunning", "SyncRetrying")
    finding = changed(finding, verdict=verdict)
    if ongoing and is_retry and verdict.reason == ongoing.reason and not finding.diagnosis:
        finding = _with_last_diagnosis(finding, ongoing.description.extras)
    description = finding.describe(run.shown_labels)
    if ongoing:
        episode = _in_state(ongoing, verdict.state, run, clock.sightings)
        if (root := root_of(ongoing.description.cause)) and run.scan.hides(root):
            description = replace(description, cause=ongoing.description.cause)
        elif description.cause != ongoing.description.cause:
            told = {sink: replace(one, named_root=False) for sink, one in episode.told.items()}
            episode = episode.with_told(told)
    else:
        episode = Episode(
            key=finding.key,
            opened=now,
            opened_run=run.number,
            description=description,
            previous=None if first_look else State.SYNCED,
            changed=now,
            changed_run=0 if first_look else run.number,
            clock=clock,
            flaps=flapping.inherited(before, now),
            selector=run.selector,
        )
    episode = replace(
        episode,
        uid=episode.uid or finding.uid,
        description=episode.description if description == episode.description else description,
        stuck=episode.stuck or (now if verdict.state in STUCK else 0),
        clock=interned(clock),
        held=held,
        heals=episode.heals if verdict.heals is None else verdict.heals,
        waits=root_of(description.cause) is not None
        and (finding.waits or verdict.reason in WAITING_REASONS),
        ignored=finding.ignored,
        silenced_until=finding.silenced_until,
    )
    return Step(episode, finding)


def _with_last_diagnosis(finding: Finding, last: Extras) -> Finding:
    """An attempt in flight has wiped the message of the one that failed."""
    extras = replace(finding.extras, diagnosis=last.diagnosis)
    if last.resources and (last.diagnosis or not extras.resources):
        extras = replace(extras, resources=last.resources, resource_count=last.resource_count)
    return replace(finding, extras=extras)


def _in_state(episode: Episode, state: State, run: Run, sightings: int) -> Episode:
    if state is episode.state:
        since = min(episode.changed, run.now)
        flaps = flapping.settled(episode.flaps, run.now - since)
        return replace(episode, changed=since, flaps=flaps)
    # An episode that opened with a hold was pending only by our hesitation, and came from synced.
    opened_held = episode.held and sightings <= 2 and episode.previous is State.SYNCED
    previous = episode.previous if opened_held else episode.state
    return replace(episode, previous=previous, changed=run.now, changed_run=run.number)


def _beside_root(episode: Episode, root_is_stuck: bool, now: int) -> Episode:
    if root_is_stuck and (episode.waits or episode.reason in IN_FLIGHT_REASONS):
        return replace(episode, root_stuck=now, root_recovered=0)
    if episode.root_stuck and not episode.root_recovered:
        return replace(episode, root_recovered=now)
    return episode


def _is_replaced(episode: Episode, finding: Finding) -> bool:
    return (
        not episode.closed and "" not in (episode.uid, finding.uid) and episode.uid != finding.uid
    )


def _unseen(episode: Episode, now: int) -> Episode:
    return replace(episode, unseen=min(episode.unseen or now, now))


def _closed(episode: Episode, outcome: str, now: int) -> Episode:
    return replace(episode, closed=now, outcome=outcome, held=False)
