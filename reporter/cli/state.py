"""`status` and `state`, and how a person's command finds the stored state."""

import time
from typing import Any

import click
from msgspec.structs import replace

from reporter.app.claim import is_claimed
from reporter.app.wiring import Wiring
from reporter.cli import options
from reporter.cli.common import echo_json, wire
from reporter.config.values import cluster_name
from reporter.errors import ReporterError, UsageError
from reporter.logs import log
from reporter.notify.stored import StoredState
from reporter.render.status import status_lines, status_view
from reporter.render.words import plural
from reporter.state import open_store
from reporter.state.deployed import USUAL, find_deployed
from reporter.state.editor import StateEditor


@click.command()
@click.argument("name", required=False)
@options.state_options
@options.now_option
@options.output_option("text", "json")
@options.max_rows_option
def status(name: str | None, now: int | None, output: str, max_rows: int, **flags: Any) -> None:
    """Show the last run, the open episodes, and what each sink was told of them.

    NAME is a name, NAMESPACE/NAME or KIND/NAMESPACE/NAME, and may hold globs.
    """
    with wire(flags) as wiring:
        editor = open_readable(wiring)
    view = status_view(editor.stored, editor.store.name, name, now or int(time.time()))
    if output == "json":
        echo_json(view)
    else:
        click.echo("\n".join(status_lines(view, name, max_rows)))


@click.group()
def state() -> None:
    """Reset the stored state, or carry it over to a new cluster name."""


@state.command()
@click.option("--force", is_flag=True, help="Even if it is of a newer format, or in use.")
@options.state_options
def reset(force: bool, **flags: Any) -> None:
    """Forget every episode and silence. The next run is a first run."""
    with wire(flags) as wiring:
        editor = StateEditor(wiring.store, None)
        if editor.fetch(wiring.deadline).data is None:
            click.echo(f"nothing is stored in {editor.store.name}")
            return
        if not force:
            editor.open(wiring.deadline)
        # With no cluster name in it, the next run of any name may take it.
        _overwrite(wiring, editor, StoredState(cluster=""), force=force)
    click.echo(f"reset {editor.store.name}; the next run is a first run")
    click.echo("close by hand the PagerDuty incidents of whatever recovers before that run")


@state.command()
@click.argument("new_name", default="")
@options.state_options
def rename(new_name: str, **flags: Any) -> None:
    """Carry the episodes over to NEW_NAME, by default the configured cluster name."""
    with wire(flags) as wiring:
        name = options.parse("NEW_NAME", cluster_name, new_name or wiring.settings.cluster or "")
        editor = open_readable(wiring)
        stored = editor.stored
        if not stored.cluster:
            raise ReporterError(f"no run has stored a state in {editor.store.name}")
        former_names = [*stored.former_names, (stored.cluster, stored.run)]
        _overwrite(wiring, editor, replace(stored, cluster=name, former_names=former_names))
    episodes = plural(len(stored.open_episodes()), "open episode")
    click.echo(f"renamed '{stored.cluster}' to '{name}' in {editor.store.name}, with {episodes}")


def _overwrite(wiring: Wiring, editor: StateEditor, new: StoredState, force: bool = False) -> None:
    if not force and is_claimed(editor.stored, int(time.time()), wiring.settings.deadline):
        raise ReporterError("a run is sending just now; try again when it has ended")
    editor.stored = new
    if not editor.commit(wiring.deadline):
        raise ReporterError("a run changed the state meanwhile; try again")


def open_readable(wiring: Wiring, cluster: str | None = None) -> StateEditor:
    # On a person's machine the default is a local file, which no CronJob ever reads.
    is_guessed = not (wiring.settings.state or wiring.files or wiring.api.target.in_cluster)
    editor = _open_deployed(wiring, cluster) if is_guessed else None
    if editor is None:
        editor = StateEditor(wiring.store, cluster)
        editor.open(wiring.deadline)
    if editor.was_unreadable:
        name = editor.store.name
        raise ReporterError(f"the state {name} is unreadable; the next run sets it aside")
    return editor


def _open_deployed(wiring: Wiring, cluster: str | None) -> StateEditor | None:
    """A deployed reporter's state comes first, since that one pages. None if the local will do."""
    local, has_local = wiring.store.name, wiring.store.load(wiring.deadline).data is not None
    how = "pass --state configmap://NAMESPACE/NAME, which `helm get notes RELEASE` prints"
    location = find_deployed(wiring.api, wiring.deadline)
    editor = StateEditor(open_store(location, lambda: wiring.api), cluster)
    try:
        editor.open(wiring.deadline)
    except ReporterError as error:
        if location is not USUAL or editor.blob.version or not has_local:
            raise UsageError(f"{error}; {how}") from None
        log.warning("cannot tell whether a reporter is deployed; if one is, %s", how)
        return None
    if editor.blob.version is None and not has_local:
        raise UsageError(f"no run has used {local}, and no deployed reporter was found; {how}")
    return None if editor.blob.version is None else editor
