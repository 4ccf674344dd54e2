"""One run's decisions: from the last state and a scan, to the next state."""

from msgspec import Struct
from msgspec.structs import asdict, replace

from reporter.notify.alerts import Alert
from reporter.notify.announce import announce
from reporter.notify.audiences import with_audiences, with_channels
from reporter.notify.blindness import lost_sight, watch_blind_spots
from reporter.notify.closing import expire_backlog, let_go, queue_ends
from reporter.notify.digest import summarize
from reporter.notify.digest_schedule import queue_digests, skip_idle_digests, update_trends
from reporter.notify.habits import note_changes, note_failures
from reporter.notify.lost_pages import resolve_lost_pages
from reporter.notify.routes import Policy
from reporter.notify.run import Run
from reporter.notify.sink_records import replaced_sinks, update_sinks
from reporter.notify.stored import StoredState
from reporter.rules.findings import Finding, Key
from reporter.rules.scans import Scan
from reporter.rules.times import MINUTE, format_age
from reporter.tracking.history import remember
from reporter.tracking.track import Look, track_all
from reporter.tracking.tracked import TrackedScan


class Decision(Struct, frozen=True):
    stored: StoredState
    """The next state, with what each sink is owed."""
    scan: TrackedScan
    policy: Policy
    """The config's routes, and one more for each Slack channel that is in use."""
    errors: list[str]
    warnings: list[str]


def decide(last: StoredState, scan: Scan, policy: Policy) -> Decision:
    """Tracking moves every episode on. Then each stage takes a state and returns the next."""
    stored, run = _tracked(last, scan, policy)
    for stage in (
        _doubt_unconfirmed,
        update_sinks,
        _update_quieting,
        note_changes,
        announce,
        note_failures,
        _blame_commits,
        resolve_lost_pages,
        watch_blind_spots,
        queue_ends,
        _update_history,
        expire_backlog,
        queue_digests,
        let_go,
        update_trends,
        _note_scan,
        skip_idle_digests,
    ):
        stored = stage(stored, run)
    return Decision(stored, run.scan, run.policy, _errors(run), _warnings(run))


def _tracked(last: StoredState, scan: Scan, policy: Policy) -> tuple[StoredState, Run]:
    stored, sightings = replace(last, run=last.run + 1), dict[Key, Finding]()
    tracked = TrackedScan(**asdict(scan))
    if not scan.error:
        labels = {label for route in policy.routes for label in route.show_labels}
        look = Look(stored, scan, policy.own_clock, policy.backlog_age, labels)
        episodes, memory, tracked, sightings = track_all(look)
        alerts = [one if isinstance(one, Alert) else Alert(**asdict(one)) for one in episodes]
        stored = replace(stored, episodes=alerts, memory=memory)
        stored, tracked = with_audiences(stored, tracked, sightings, policy)
    gap = max(0, scan.time - (last.last_run or scan.time))
    stored = replace(stored, claim=None, last_run=scan.time, gap=gap)
    return stored, Run(last, tracked, sightings, with_channels(policy, last, tracked))


def _doubt_unconfirmed(stored: StoredState, run: Run) -> StoredState:
    """If the last run died holding the claim, any of what it was to send may have arrived."""

    def doubted(alert: Alert) -> Alert:
        queued = {sink: told for sink, told in alert.told.items() if told.queue}
        return alert.with_told({sink: replace(one, unsure=True) for sink, one in queued.items()})

    return stored.with_alerts(doubted) if run.last.claim else stored


def _update_quieting(stored: StoredState, run: Run) -> StoredState:
    """The config's silences are stored too, so that `status` can show them without the config."""
    silences = [one for one in stored.silences if not one.during] + list(run.policy.silences)
    # An acknowledgement is of one episode, and not of the object's next.
    names = {str(key) for key, one in stored.open_episodes().items() if one.opened_run < stored.run}
    acks = {name: ack for name, ack in stored.acks.items() if name in names}
    return replace(stored, silences=silences, acks=acks)


def _blame_commits(stored: StoredState, run: Run) -> StoredState:
    for route in run.policy.routes:
        if route.forge:
            stored = route.forge.blame(stored, run, route)
    return stored


def _update_history(stored: StoredState, run: Run) -> StoredState:
    last, kept_for = run.last, run.policy.history_age
    history = remember(last.history, last.episodes, stored.episodes, run.now, kept_for)
    if not run.scan.error:
        unread = (one.kind for one in last.kinds if one.is_unread)
        history = history.scanned(run.now, last.last_scan, last.gap, unread)
    return replace(stored, history=history)


def _note_scan(stored: StoredState, run: Run) -> StoredState:
    scan = run.scan
    stored = replace(stored, last_error=next(iter(_errors(run)), None))
    if scan.error:
        return stored
    readable = stored.readable | {
        name: sorted(result.listed.union(stored.readable.get(name, ())))
        for name, result in scan.kinds.items()
        if result.listed
    }
    never_read = stored.never_read if stored.last_scan else [*scan.kinds, *scan.unchecked]
    return replace(
        stored,
        readable=readable,
        never_read=[kind for kind in never_read if kind not in readable],
        kinds=summarize(scan),
        unchecked=scan.unchecked,
        scope=scan.scope.id,
        last_scan=scan.time,
    )


def _errors(run: Run) -> list[str]:
    return run.scan.errors() + lost_sight(run.last, run.scan)


def _warnings(run: Run) -> list[str]:
    last, scan, warnings = run.last, run.scan, []
    for name in replaced_sinks(last, run.policy):
        is_open = any(one.told_to(name).delivered and not one.closed for one in last.alerts)
        if is_open and last.sinks[name].type == "pagerduty" and not last.sinks[name].shadow:
            warnings.append(f"sink '{name}' is a new sink now; resolve its open pages by hand")
    if last.last_run > scan.time + MINUTE:
        step = format_age(last.last_run - scan.time)
        warnings.append(f"the clock is {step} behind that of the previous run")
    if last.scope and not scan.error and last.scope != scan.scope.id:
        warnings.append(
            "namespaces, selector or kinds differ from the previous run, so nothing closes as "
            "gone; if shards share this state, give each its own"
        )
    return warnings
