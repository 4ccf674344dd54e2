"""Opening the stored state, for the commands that a person runs on it."""

from reporter.core.memory import Memory
from reporter.deadline import Deadline
from reporter.errors import ReporterError
from reporter.job import Job
from reporter.state.ledger import Ledger


def open_readable(job: Job, cluster: str | None, deadline: Deadline) -> tuple[Ledger, Memory]:
    ledger = Ledger(job.store, cluster)
    memory = ledger.open(deadline)
    if ledger.was_unreadable:
        raise ReporterError(f"the state {job.store.name} is unreadable; the next run sets it aside")
    return ledger, memory
