import time
from typing import Any

import click

from reporter.cli import options
from reporter.cli.common import echo_json, wire
from reporter.cli.open_state import open_readable
from reporter.render.status import status_lines, status_view
from reporter.transport.deadline import Deadline


@click.command()
@click.argument("name", required=False)
@options.state_options
@options.now_option
@options.output_option("text", "json")
@options.max_rows_option
def command(name: str | None, now: int | None, output: str, max_rows: int, **flags: Any) -> None:
    """Show the last run, the open episodes, and what each sink was told of them.

    NAME is a name, NAMESPACE/NAME or KIND/NAMESPACE/NAME, and may hold globs.
    """
    with wire(flags) as wiring:
        _, stored = open_readable(wiring, None, Deadline(wiring.settings.deadline))
    view = status_view(stored, wiring.store.name, name, now or int(time.time()))
    if output == "json":
        echo_json(view)
    else:
        click.echo("\n".join(status_lines(view, name, max_rows)))
