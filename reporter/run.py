"""One scheduled run: read, decide, record, send, mark."""

import time

from reporter.budget import Budget
from reporter.claim import Holder, is_claimed, note_health
from reporter.core.decide import decide
from reporter.core.events import Outbox, outbox_for
from reporter.core.memory import Memory
from reporter.core.model import Scan
from reporter.deadline import Deadline, Stop
from reporter.deliver import Delivery, deliver, delivery_errors, previews
from reporter.errors import ReporterError, UsageError
from reporter.heartbeat import Heartbeat
from reporter.job import Job
from reporter.logs import log
from reporter.outcome import Outcome
from reporter.scan import warn_of_gaps
from reporter.sinks.base import Sink
from reporter.state.ledger import Ledger


def run_once(
    job: Job, *, now: int | None = None, dry_run: bool = False, stop: Stop | None = None
) -> Outcome:
    now, stop, seconds = now or int(time.time()), stop or Stop(), job.settings.deadline
    budget = Budget(seconds, stop)
    mistakes = _check_secrets(job, budget.reading, dry_run=dry_run)
    job.require_input()
    ledger = Ledger(job.store, job.cluster)
    holder = Holder(ledger, now, seconds, budget.marking)
    outcome = Outcome(job.cluster, job.store.name, dry_run, mistakes=list(mistakes.values()))

    memory = ledger.open(budget.reading)
    if is_claimed(memory, now, seconds) and not dry_run:
        outcome.yielded, outcome.kinds = "another run holds the state and is sending", memory.kinds
        return outcome
    if ledger.was_unreadable:
        log.warning("the state %s is unreadable; setting it aside, as a first run", outcome.state)
    outcome.first = not memory.last_scan
    scan, outcome.errors = scan_and_decide(job, memory, now, budget.reading)
    if stop.requested:
        raise ReporterError("stopped before anything was recorded or sent")
    outcome.kinds = [] if scan.error else memory.kinds
    outcome.held = [key for key, episode in memory.open_episodes().items() if episode.held]

    outboxes = _outboxes(job, memory, scan)
    if dry_run:
        outcome.previews = previews(outboxes)
        return outcome
    if not holder.record(claiming=bool(outboxes)):
        outcome.yielded = "another writer changed the state first, so this scan is discarded"
        return outcome
    if outboxes:
        # What had to be dropped is not on record, and so is not sent.
        outboxes = _outboxes(job, ledger.memory, scan) if ledger.was_full else outboxes
        outcome.deliveries, unmarked = deliver(outboxes, budget.sending, holder.checkpoint)
        outcome.errors += delivery_errors(outcome.deliveries, but=mistakes)
        try:
            holder.release(unmarked, outcome.deliveries)
        except ReporterError as error:
            outcome.errors.append(f"{error}; what was just sent may be sent again")
    if not outcome.failures:
        try:
            Heartbeat(job.settings).send(budget.marking)
        except UsageError as mistake:
            outcome.mistakes.append(str(mistake))
        except ReporterError as error:
            outcome.errors.append(str(error))
    return outcome


def _check_secrets(job: Job, deadline: Deadline, *, dry_run: bool) -> dict[str, str]:
    """Each sink's mistake, by name. A preview needs no secret, so it only warns."""
    if dry_run:
        for mistake in job.open_sinks(deadline).values():
            log.warning("a real run would fail: %s", mistake)
        return {}
    return {sink: str(one) for sink, one in job.require_a_sink(deadline, job.sinks).items()}


def scan_and_decide(
    job: Job, memory: Memory, now: int, deadline: Deadline
) -> tuple[Scan, list[str]]:
    remembered = {key: episode.state for key, episode in memory.open_episodes().items()}
    scan = job.scanner().scan(now, deadline, remembered)
    warn_of_gaps(scan, job.source)
    for doubt in job.source.doubts if scan.kinds else ():
        log.warning("%s, so no episode closes as gone", doubt)
    remarks = decide(memory, scan, job.policy)
    for warning in remarks.warnings:
        log.warning("%s", warning)
    return scan, remarks.errors


def _outboxes(job: Job, memory: Memory, scan: Scan) -> dict[Sink, Outbox]:
    outboxes = {}
    for sink, route in job.routes.items():
        if outbox := outbox_for(memory, scan, job.policy, route):
            outboxes[sink] = outbox
        else:
            note_health(memory.sinks[sink.name], scan.time, Delivery(owed=0))
    return outboxes
