"""Opening the stored state, for the commands that a person runs on it."""

from reporter.core.memory import Memory
from reporter.deadline import Deadline
from reporter.errors import ReporterError, UsageError
from reporter.job import STATE_CONFIGMAP, Job
from reporter.state.ledger import Ledger


def open_readable(job: Job, cluster: str | None, deadline: Deadline) -> tuple[Ledger, Memory]:
    ledger = Ledger(job.store, cluster)
    memory = ledger.open(deadline)
    if ledger.was_unreadable:
        raise ReporterError(f"the state {job.store.name} is unreadable; the next run sets it aside")
    if not memory.last_run and is_guessed(job):
        raise UsageError(
            f"no run has used {job.store.name}; for a deployed reporter, pass --state "
            f"configmap://drift-reporter/{STATE_CONFIGMAP}"
        )
    return ledger, memory


def is_guessed(job: Job) -> bool:
    """On a person's machine the default is a local file, which no CronJob ever reads."""
    return not (job.settings.state or job.files or job.api.target.in_cluster)
