import time
from typing import Any

import click
from msgspec.structs import replace

from reporter.cli import options, quieting
from reporter.cli.common import echo_json, wire
from reporter.cli.open_state import open_readable
from reporter.errors import UsageError
from reporter.logs import log
from reporter.render.status import silence_line
from reporter.render.summaries import silence_view
from reporter.render.views import plural
from reporter.rules.times import format_time
from reporter.tracking.silences import Silence
from reporter.tracking.stored import StoredState
from reporter.transport.deadline import Deadline

_VERBS = {"add": "add", "list": "list", "ls": "list", "remove": "remove", "rm": "remove"}


@click.command()
@click.argument("words", metavar="[add|list|remove] [PATTERN]", nargs=-1)
@click.option(
    "--from", "start", metavar="TIME", callback=options.read_time, help="Begin then, and not now."
)
@quieting.who_and_why
@options.state_options
@options.now_option
@options.output_option("text", "json")
def command(
    words: tuple[str, ...],
    start: int | None,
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
      drift-reporter silence '*' --from 2026-06-06T22:00:00+02:00 --for 4h
      drift-reporter silence list
      drift-reporter silence remove 'shop/*'
    """
    now = now or int(time.time())
    verb, pattern = _read_words(words, length)
    if start and verb != "add":
        raise UsageError(f"silence {verb} takes no --from")
    added = (
        Silence(pattern, (start or now) + quieting.seconds(length), comment, by, start or 0)
        if verb == "add"
        else None
    )
    if added and added.is_over(now):
        raise UsageError(f"--from: that silence ended at {format_time(added.until)}")

    def is_replaced(one: Silence) -> bool:
        """A planned silence and one that has begun do not replace each other."""
        is_same_time = added is None or max(one.start, now) == max(added.start, now)
        return one.pattern == pattern and not one.during and is_same_time

    def change(stored: StoredState) -> StoredState:
        kept = [one for one in stored.silences if not is_replaced(one)]
        return replace(stored, silences=[*kept, added] if added else kept)

    with wire(flags) as wiring:
        deadline = Deadline(wiring.settings.deadline)
        editor, stored = open_readable(wiring, wiring.settings.cluster, deadline)
        state = wiring.store.name
        if verb == "remove" and not any(map(is_replaced, stored.silences)):
            raise UsageError(
                f"no silence in {state} has exactly that pattern, outside the config; "
                "see `silence list`"
            )
        if added and not stored.last_run:
            log.warning("no run has used %s yet", state)
        if verb != "list":
            editor.update(change, deadline)
    views = [silence_view(one, now) for one in editor.stored.silences if not one.is_over(now)]
    if output == "json":
        echo_json({"state": state, "silences": views})
    elif added:
        keys = quieting.covered(pattern, stored)
        covers = f"covers {quieting.counted(keys)}" if keys else "matches nothing that is open now"
        begins = f" from {format_time(start)}" if start else ""
        click.echo(
            f"silenced {pattern}{begins} until {format_time(added.until)} in {state}; it {covers}"
        )
    elif verb == "remove":
        click.echo(f"removed the silence {pattern} from {state}")
    else:
        click.echo(
            "\n".join([f"{plural(len(views), 'silence')} in {state}", *map(silence_line, views)])
        )


def _read_words(words: tuple[str, ...], length: str | None) -> tuple[str, str]:
    named = bool(words) and words[0] in _VERBS and not (length and len(words) == 1)
    verb = _VERBS[words[0]] if named else "add" if words or length else "list"
    patterns = words[1:] if named else words
    if len(patterns) != (verb != "list"):
        raise UsageError(f"silence {verb} takes {'no' if verb == 'list' else 'one quoted'} PATTERN")
    return verb, "".join(map(quieting.checked_pattern, patterns))
