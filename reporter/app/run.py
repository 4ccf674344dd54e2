"""One scheduled run: read, decide, record, send, mark."""

import time
from collections.abc import Container

from msgspec.structs import replace

from reporter.app.budget import Budget
from reporter.app.claim import Claimant, is_claimed, with_health, with_receivers
from reporter.app.delivery import Delivery, deliver, delivery_errors, previews
from reporter.app.heartbeat import send_heartbeat
from reporter.app.hints import hints
from reporter.app.outcome import Outcome
from reporter.app.reactions import acks_by_reaction
from reporter.app.scan import Scanner, warn_of_gaps
from reporter.app.wiring import Wiring
from reporter.errors import RejectedError, ReporterError, attributed_to
from reporter.logs import log
from reporter.notify.outbox import Outbox, outboxes
from reporter.notify.pipeline import Decision, decide
from reporter.notify.quiet import Quieting
from reporter.notify.routes import sink_of
from reporter.notify.stored import StoredState
from reporter.rules.scans import Scan
from reporter.sinks.base import Sink
from reporter.state.editor import StateEditor
from reporter.tracking.tracked import TrackedScan
from reporter.transport.deadline import Deadline, Stop


def run_once(
    wiring: Wiring, *, now: int | None = None, dry_run: bool = False, stop: Stop | None = None
) -> Outcome:
    now, stop, seconds = now or int(time.time()), stop or Stop(), wiring.settings.deadline
    budget = Budget(seconds, stop)
    mistakes = wiring.open_sinks(wiring.sinks, budget.reading, dry_run=dry_run)
    wiring.require_input()
    editor = StateEditor(wiring.store, wiring.cluster)
    claimant = Claimant(editor, now, budget)
    outcome = Outcome(wiring.cluster, wiring.store.name, dry_run, failures=list(mistakes.values()))

    stored = outcome.stored = editor.open(budget.reading)
    if is_claimed(stored, now, seconds) and not dry_run:
        outcome.yielded, outcome.kinds = "another run holds the state and is sending", stored.kinds
        return outcome
    if editor.was_unreadable:
        log.warning("the state %s is unreadable; setting it aside, as a first run", outcome.state)
    outcome.first = not stored.last_scan
    outcome.hints = hints(wiring.settings) if outcome.first else []
    stored = with_receivers(stored, wiring.sinks, now)
    seen = scan_cluster(wiring, stored, now, budget.reading)
    seen, unanswered = _completed_by_sinks(seen, wiring, stored, mistakes, budget.reading)
    outcome.failures += [attributed_to(f"sink '{name}'", one) for name, one in unanswered.items()]
    decision = decide_on(seen, wiring, stored, budget.reading, reads_reactions=not dry_run)
    stored, scan = decision.stored, decision.scan
    outcome.failures += map(ReporterError, decision.errors)
    if stop.requested:
        raise ReporterError("stopped before anything was recorded or sent")
    for warning in decision.warnings:
        log.warning("%s", warning)
    outcome.kinds = [] if scan.error else stored.kinds
    outcome.held = [key for key, episode in stored.open_episodes().items() if episode.held]

    owed = _owed(wiring, stored, scan)
    # A sink that is owed nothing has no backlog to fail on, unless that only waits for its hours.
    off_hours = Quieting(stored, now).off_hours
    idle = {sink.name for sink in wiring.routes if sink not in owed and not off_hours(sink.name)}
    down = {name for name, error in unanswered.items() if not isinstance(error, RejectedError)}
    health = {
        name: with_health(stored.sinks[name], now, Delivery(owed=0, is_down=name in down))
        for name in idle
    }
    editor.stored = outcome.stored = replace(stored, sinks=stored.sinks | health)
    if dry_run:
        outcome.previews = previews(owed)
        return outcome
    if not claimant.record(claiming=bool(owed)):
        outcome.yielded = "another writer changed the state first, so this scan is discarded"
        return outcome
    is_sound, failed_sinks = not decision.errors, {*mistakes, *unanswered}
    if owed:
        # What had to be dropped is not on record, and so is not sent.
        owed = _owed(wiring, editor.stored, scan) if editor.was_full else owed
        outcome.deliveries, unmarked = deliver(owed, budget, claimant.checkpoint)
        for name, text in delivery_errors(outcome.deliveries).items():
            if sink_of(name) not in mistakes:
                failed_sinks.add(sink_of(name))
                outcome.failures.append(ReporterError(text))
        try:
            claimant.release(unmarked, outcome.deliveries, wiring.sinks)
        except ReporterError as error:
            is_sound = False
            outcome.failures.append(ReporterError(f"{error}; what was just sent may be sent again"))
    outcome.stored = editor.stored
    needed = wiring.settings.heartbeat_needs
    if is_sound and not any(needed is None or name in needed for name in failed_sinks):
        try:
            send_heartbeat(wiring.settings, budget.marking)
        except ReporterError as error:
            outcome.failures.append(error)
    return outcome


def scan_cluster(wiring: Wiring, stored: StoredState, now: int, deadline: Deadline) -> Scan:
    remembered = {key: episode.state for key, episode in stored.open_episodes().items()}
    scan = Scanner(wiring, wiring.policy, remembered).scan(now, deadline)
    warn_of_gaps(scan, wiring.source)
    for doubt in wiring.source.doubts if scan.kinds else ():
        log.warning("%s, so no episode closes as gone", doubt)
    return scan


def _completed_by_sinks(
    scan: Scan, wiring: Wiring, stored: StoredState, broken: Container[str], deadline: Deadline
) -> tuple[Scan, dict[str, Exception]]:
    """Also returns, by sink, why it could not give what the scan lacks."""
    errors: dict[str, Exception] = {}
    for sink in (one for one in wiring.sinks if one.name not in broken):
        try:
            scan, error = sink.completed(scan, stored, deadline)
        except Exception as unexpected:
            errors[sink.name] = unexpected
        else:
            errors |= {sink.name: error} if error else {}
    return scan, errors


def decide_on(
    scan: Scan,
    wiring: Wiring,
    stored: StoredState,
    deadline: Deadline,
    *,
    reads_reactions: bool = False,
) -> Decision:
    decision = decide(stored, scan, wiring.policy)
    wiring.add_channels(decision.policy)
    if reads_reactions and (acks := acks_by_reaction(decision, wiring.routes, deadline)):
        decision = decide(replace(stored, acks=stored.acks | acks), scan, wiring.policy)
    return decision


def _owed(wiring: Wiring, stored: StoredState, scan: TrackedScan) -> dict[Sink, Outbox]:
    by_name = outboxes(stored, scan, wiring.policy)
    return {sink: by_name[sink.name] for sink in wiring.routes if by_name[sink.name]}
