import time
from typing import Any

import click
from msgspec.structs import replace

from reporter.app.claim import is_claimed
from reporter.app.wiring import Wiring
from reporter.cli import options
from reporter.cli.common import wire
from reporter.cli.open_state import open_readable
from reporter.config.values import cluster_name
from reporter.errors import ReporterError, UsageError
from reporter.render.views import plural
from reporter.state.editor import StateEditor
from reporter.tracking.stored import StoredState
from reporter.transport.deadline import Deadline


@click.group()
def command() -> None:
    """Reset the stored state, or carry it over to a new cluster name."""


@command.command()
@click.option("--force", is_flag=True, help="Even if it is of a newer format, or in use.")
@options.state_options
def reset(force: bool, **flags: Any) -> None:
    """Forget every episode and silence. The next run is a first run."""
    with wire(flags) as wiring:
        deadline, editor = Deadline(wiring.settings.deadline), StateEditor(wiring.store, None)
        if editor.fetch(deadline).data is None:
            click.echo(f"nothing is stored in {wiring.store.name}")
            return
        if not force:
            _refuse_if_claimed(wiring, editor.open(deadline))
        # With no cluster name in it, the next run of any name may take it.
        editor.stored = StoredState(cluster="")
        _commit(editor, deadline)
    click.echo(f"reset {wiring.store.name}; the next run is a first run")
    click.echo("close by hand the PagerDuty incidents of whatever recovers before that run")


@command.command()
@click.argument("new_name", required=False)
@options.state_options
def rename(new_name: str | None, **flags: Any) -> None:
    """Carry the episodes over to NEW_NAME, by default the configured cluster name."""
    with wire(flags) as wiring:
        try:
            name = cluster_name(new_name or wiring.settings.cluster or "")
        except ValueError as error:
            raise UsageError(f"NEW_NAME: {error}") from None
        deadline = Deadline(wiring.settings.deadline)
        editor, stored = open_readable(wiring, None, deadline)
        if not stored.cluster:
            raise ReporterError(f"no run has stored a state in {wiring.store.name}")
        _refuse_if_claimed(wiring, stored)
        former = stored.cluster
        former_names = [*stored.former_names, (former, stored.run)]
        editor.stored = replace(stored, cluster=name, former_names=former_names)
        _commit(editor, deadline)
    episodes = plural(len(stored.open_episodes()), "open episode")
    click.echo(f"renamed '{former}' to '{name}' in {wiring.store.name}, with {episodes}")


def _refuse_if_claimed(wiring: Wiring, stored: StoredState) -> None:
    if is_claimed(stored, int(time.time()), wiring.settings.deadline):
        raise ReporterError("a run is sending just now; try again when it has ended")


def _commit(editor: StateEditor, deadline: Deadline) -> None:
    if not editor.commit(deadline):
        raise ReporterError("a run changed the state meanwhile; try again")
