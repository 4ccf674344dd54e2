import time
from typing import Any

import click

from reporter.claim import is_claimed
from reporter.cli import options
from reporter.cli.common import job_from
from reporter.cli.stored import open_readable
from reporter.core.memory import Memory
from reporter.deadline import Deadline
from reporter.errors import ReporterError, UsageError
from reporter.job import Job
from reporter.render.views import plural
from reporter.schema.values import cluster_name
from reporter.state.ledger import Ledger


@click.group()
def command() -> None:
    """Reset the stored state, or carry it over to a new cluster name."""


@command.command()
@click.option("--force", is_flag=True, help="Even if it is of a newer format, or in use.")
@options.state_options
def reset(force: bool, **flags: Any) -> None:
    """Forget every episode and silence. The next run is a first run."""
    with job_from(flags) as job:
        deadline, ledger = Deadline(job.settings.deadline), Ledger(job.store, None)
        if ledger.fetch(deadline).data is None:
            click.echo(f"nothing is stored in {job.store.name}")
            return
        if not force:
            _refuse_if_claimed(job, ledger.open(deadline))
        # With no cluster name in it, the next run of any name may take it.
        ledger.memory = Memory(cluster="")
        _commit(ledger, deadline)
    click.echo(f"reset {job.store.name}; the next run is a first run")
    click.echo("PagerDuty incidents that are open now will not be resolved; close them by hand")


@command.command()
@click.argument("new_name", required=False)
@options.state_options
def rename(new_name: str | None, **flags: Any) -> None:
    """Carry the episodes over to NEW_NAME, by default the configured cluster name."""
    with job_from(flags) as job:
        try:
            name = cluster_name(new_name or job.settings.cluster or "")
        except ValueError as error:
            raise UsageError(f"NEW_NAME: {error}") from None
        deadline = Deadline(job.settings.deadline)
        ledger, memory = open_readable(job, None, deadline)
        if not memory.cluster:
            raise ReporterError(f"no run has stored a state in {job.store.name}")
        _refuse_if_claimed(job, memory)
        former, memory.cluster = memory.cluster, name
        memory.former_names.append((former, memory.run))
        _commit(ledger, deadline)
    episodes = plural(len(memory.open_episodes()), "open episode")
    click.echo(f"renamed '{former}' to '{name}' in {job.store.name}, with {episodes}")


def _refuse_if_claimed(job: Job, memory: Memory) -> None:
    if is_claimed(memory, int(time.time()), job.settings.deadline):
        raise ReporterError("a run is sending just now; try again when it has ended")


def _commit(ledger: Ledger, deadline: Deadline) -> None:
    if not ledger.commit(deadline):
        raise ReporterError("a run changed the state meanwhile; try again")
