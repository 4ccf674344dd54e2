"""`silence` and `ack`: keeping an object quiet for a while."""

import getpass
import math
import time
from collections.abc import Sequence
from typing import Any

import click
from msgspec.structs import replace

from reporter.cli import options
from reporter.cli.common import echo_json, wire
from reporter.cli.state import open_readable
from reporter.config.values import positive_duration, silence_pattern
from reporter.errors import UsageError
from reporter.logs import log
from reporter.notify.stored import StoredState
from reporter.render.status import silence_line, silence_views, sink_line, sink_views
from reporter.render.words import plural
from reporter.rules.findings import INCIDENT, Key
from reporter.rules.reading.redact import safe_name
from reporter.rules.times import format_time
from reporter.tracking.silences import Ack, Silence, pattern_covers

_VERBS = {"add": "add", "list": "list", "ls": "list", "remove": "remove", "rm": "remove"}


def _local_user() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "unknown"


_shared_options = options.combine(
    click.option("--for", "length", metavar="DURATION", help="For how long."),
    click.option("--comment", default="", help="Why, for the digest."),
    click.option("--by", metavar="NAME", default=_local_user, help="Who; by default you."),
    options.state_options,
    options.now_option,
)


@click.command()
@click.argument("pattern")
@_shared_options
def ack(
    pattern: str, length: str | None, comment: str, by: str, now: int | None, **flags: Any
) -> None:
    """Say "I'm on it": stop reminders and delayed announcements of what is open now.

    PATTERN is a name, NAMESPACE/NAME or KIND/NAMESPACE/NAME, and may hold globs. What is still
    stuck when the time is up is told again.

    \b
      drift-reporter ack shop/billing --for 4h --comment 'fix in review'
    """
    pattern = options.parse("PATTERN", silence_pattern, pattern)
    new = Ack((now or int(time.time())) + _seconds(length), safe_name(by), safe_name(comment))
    with wire(flags) as wiring:
        editor = open_readable(wiring, wiring.settings.cluster)
        state, keys = editor.store.name, _covered(pattern, editor.stored)
        if not keys:
            fix = "see `status`, or use `silence`"
            raise UsageError(f"no open episode in {state} fits that pattern; {fix}")

        named = set(keys)
        episodes = editor.stored.open_episodes().values()
        members = [one.key for one in episodes if not named.isdisjoint([one.key, *one.groups])]

        def change(stored: StoredState) -> StoredState:
            # A reaction that has counted must not count again when this ends.
            used = {name: stored.acks.get(name, new).reactions for name in map(str, members)}
            acks = {name: replace(new, reactions=users) for name, users in used.items()}
            return replace(stored, acks=stored.acks | acks)

        editor.update(change, wiring.deadline)
    click.echo(f"acknowledged {_counted(keys)} until {format_time(new.until)} in {state}")


@click.command()
@click.argument("words", metavar="[add|list|remove] [PATTERN]", nargs=-1)
@click.option(
    "--from", "start", metavar="TIME", callback=options.read_time, help="Begin then, and not now."
)
@_shared_options
@options.output_option("text", "json")
def silence(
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
    now, added = now or int(time.time()), None
    verb, pattern = _read_words(words, length)
    if verb == "add":
        until = (start or now) + _seconds(length)
        added = Silence(pattern, until, safe_name(comment), safe_name(by), start or 0)
        if added.is_over(now):
            raise UsageError(f"--from: that silence ended at {format_time(added.until)}")
    elif start:
        raise UsageError(f"silence {verb} takes no --from")

    def is_replaced(one: Silence) -> bool:
        """A planned silence and one that has begun do not replace each other."""
        is_same_time = added is None or max(one.start, now) == max(added.start, now)
        return one.pattern == pattern and not one.during and is_same_time

    def change(stored: StoredState) -> StoredState:
        kept = [one for one in stored.silences if not is_replaced(one)]
        return replace(stored, silences=[*kept, added] if added else kept)

    with wire(flags) as wiring:
        editor = open_readable(wiring, wiring.settings.cluster)
        state = editor.store.name
        if verb == "remove" and not any(map(is_replaced, editor.stored.silences)):
            absent = f"no silence in {state} has exactly that pattern, outside the config"
            raise UsageError(f"{absent}; see `silence list`")
        if added and not editor.stored.last_run:
            log.warning("no run has used %s yet", state)
        if verb != "list":
            editor.update(change, wiring.deadline)
    views = silence_views(editor.stored, now)
    sinks = [one for one in sink_views(editor.stored, now) if one["activeDuring"]]
    if output == "json":
        echo_json({"state": state, "silences": views, "sinks": sinks})
    elif added:
        keys = _covered(pattern, editor.stored)
        covers = f"covers {_counted(keys)}" if keys else "matches nothing that is open now"
        begins = f" from {format_time(start)}" if start else ""
        ends = f"until {format_time(added.until)}"
        click.echo(f"silenced {pattern}{begins} {ends} in {state}; it {covers}")
    elif verb == "remove":
        click.echo(f"removed the silence {pattern} from {state}")
    else:
        heading = f"{plural(len(views), 'silence')} in {state}"
        click.echo("\n".join([heading, *map(silence_line, views), *map(sink_line, sinks)]))


def _read_words(words: tuple[str, ...], length: str | None) -> tuple[str, str]:
    named = bool(words) and words[0] in _VERBS and not (length and len(words) == 1)
    verb = _VERBS[words[0]] if named else "add" if words or length else "list"
    patterns = words[1:] if named else words
    if len(patterns) != (verb != "list"):
        raise UsageError(f"silence {verb} takes {'no' if verb == 'list' else 'one quoted'} PATTERN")
    return verb, options.parse("PATTERN", silence_pattern, patterns[0]) if patterns else ""


def _seconds(length: str | None) -> int:
    if not length:
        raise UsageError("--for: say how long, as in --for 2h")
    return math.ceil(options.parse("--for", positive_duration, length))


def _covered(pattern: str, stored: StoredState) -> list[Key]:
    """The open episodes and incidents that a pattern names."""
    episodes = stored.open_episodes()
    places = {key: one.description.extras.destination for key, one in episodes.items()}
    places = {key: None for one in episodes.values() for key in one.groups} | places
    return [key for key, place in places.items() if pattern_covers(pattern, key, place)]


def _counted(keys: Sequence[Key]) -> str:
    return plural(len(keys), "incident" if keys[0].kind == INCIDENT else "open episode")
