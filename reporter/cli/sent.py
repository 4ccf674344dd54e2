"""`sent`: what each sink was sent, or in shadow would have been."""

import time
from typing import Any

import click

from reporter.cli import options
from reporter.cli.common import echo_json, wire
from reporter.cli.on_request import since_option
from reporter.cli.state import open_readable
from reporter.config.mistakes import unknown_value
from reporter.config.values import silence_pattern
from reporter.errors import ReporterError, UsageError
from reporter.notify.routes import sink_of
from reporter.render.sent import sent_lines, sent_view


@click.command()
@click.argument("pattern", required=False)
@since_option("How far back to look.", default="7d")
@options.repeatable("--sink", "sinks", "NAME", "Only this sink, or only SINK#CHANNEL.")
@options.state_options
@options.now_option
@options.output_option("text", "json")
@options.max_rows_option
def command(
    pattern: str | None,
    since: int,
    sinks: tuple[str, ...],
    now: int | None,
    output: str,
    max_rows: int,
    **flags: Any,
) -> None:
    """List what each sink and channel was sent, or in shadow would have been. Changes no state.

    PATTERN is a name, NAMESPACE/NAME or KIND/NAMESPACE/NAME, and may hold globs.
    """
    pattern = pattern and options.parse("PATTERN", silence_pattern, pattern)
    with wire(flags) as wiring:
        editor = open_readable(wiring)
    stored, store = editor.stored, editor.store.name
    if not stored.sent:
        raise ReporterError(f"no run of this release has stored a log in {store}")
    if unknown := next((one for one in map(sink_of, sinks) if one not in stored.sent), None):
        raise UsageError(f"--sink: {unknown_value(unknown, stored.sent)}")
    view = sent_view(stored, store, max(0, (now or int(time.time())) - since), sinks, pattern)
    if output == "json":
        echo_json(view)
    else:
        click.echo("\n".join(sent_lines(view, max_rows)))
