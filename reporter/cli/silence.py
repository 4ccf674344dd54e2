import time
from typing import Any

import click

from reporter.cli import options, quieting
from reporter.cli.common import echo_json, wire
from reporter.cli.open_state import open_readable
from reporter.errors import UsageError
from reporter.logs import log
from reporter.render.status import silence_line
from reporter.render.summaries import silence_view
from reporter.render.views import plural
from reporter.rules.times import format_time
from reporter.tracking.silences import Silence, Silences
from reporter.tracking.stored import StoredState
from reporter.transport.deadline import Deadline

_VERBS = {"add": "add", "list": "list", "ls": "list", "remove": "remove", "rm": "remove"}


@click.command()
@click.argument("words", metavar="[add|list|remove] [PATTERN]", nargs=-1)
@quieting.who_and_why
@options.state_options
@options.now_option
@options.output_option("text", "json")
def command(
    words: tuple[str, ...],
    length: str | None,
    comment: str,
    by: str,
    now: int | None,
    output: str,
    **flags: Any,
) -> None:
    """Add, list or remove a silence. It is kept in the state, so it needs no commit.

    PATTERN is a name, NAMESPACE/NAME or KIND/NAMESPACE/NAME, and may hold globs. For a
    cluster-scoped object write KIND//NAME. What is still wrong when a silence ends is told then.

    \b
      drift-reporter silence 'shop/*' --for 2h --comment 'database migration'
      drift-reporter silence list
      drift-reporter silence remove 'shop/*'
    """
    now = now or int(time.time())
    verb, pattern = _read_words(words, length)
    added = [Silence(pattern, now + quieting.seconds(length), comment, by)] if verb == "add" else []

    def change(stored: StoredState) -> None:
        stored.silences = Silences(
            [one for one in stored.silences if one.pattern != pattern] + added
        )

    with wire(flags) as wiring:
        deadline = Deadline(wiring.settings.deadline)
        editor, stored = open_readable(wiring, wiring.settings.cluster, deadline)
        if verb == "remove" and all(one.pattern != pattern for one in stored.silences):
            raise UsageError("no silence has exactly that pattern; see `silence list`")
        if added and not stored.last_run:
            log.warning("no run has used %s yet", wiring.store.name)
        if verb != "list":
            editor.update(change, deadline)
    active = [silence_view(one) for one in editor.stored.silences.active(now)]
    if output == "json":
        echo_json({"silences": active})
    elif added:
        covered = plural(sum(map(added[0].covers, stored.open_episodes())), "open episode")
        until = format_time(added[0].until)
        click.echo(f"silenced {pattern} until {until} in {wiring.store.name}; it covers {covered}")
    elif verb == "remove":
        click.echo(f"removed the silence {pattern}")
    else:
        lines = list(map(silence_line, editor.stored.silences.active(now)))
        click.echo("\n".join(lines) or "no silences")


def _read_words(words: tuple[str, ...], length: str | None) -> tuple[str, str]:
    named = bool(words) and words[0] in _VERBS and not (length and len(words) == 1)
    verb = _VERBS[words[0]] if named else "add" if words or length else "list"
    patterns = words[1:] if named else words
    if len(patterns) != (verb != "list"):
        raise UsageError(f"silence {verb} takes {'no' if verb == 'list' else 'one quoted'} PATTERN")
    return verb, "".join(map(quieting.checked_pattern, patterns))
