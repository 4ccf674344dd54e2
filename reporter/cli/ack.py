import time
from typing import Any

import click
from msgspec.structs import replace

from reporter.cli import options, quieting
from reporter.cli.common import wire
from reporter.cli.open_state import open_readable
from reporter.errors import UsageError
from reporter.rules.times import format_time
from reporter.tracking.silences import Ack
from reporter.tracking.stored import StoredState
from reporter.transport.deadline import Deadline


@click.command()
@click.argument("pattern")
@quieting.who_and_why
@options.state_options
@options.now_option
def command(
    pattern: str, length: str | None, comment: str, by: str, now: int | None, **flags: Any
) -> None:
    """Say "I'm on it": stop reminders and delayed announcements of what is open now.

    PATTERN is a name, NAMESPACE/NAME or KIND/NAMESPACE/NAME, and may hold globs. What is still
    stuck when the time is up is told again.

    \b
      drift-reporter ack shop/billing --for 4h --comment 'fix in review'
    """
    now, pattern = now or int(time.time()), quieting.checked_pattern(pattern)
    ack = Ack(now + quieting.seconds(length), by, comment)
    with wire(flags) as wiring:
        deadline = Deadline(wiring.settings.deadline)
        editor, stored = open_readable(wiring, wiring.settings.cluster, deadline)
        keys = quieting.covered(pattern, stored)
        if not keys:
            raise UsageError(
                f"no open episode in {wiring.store.name} fits that pattern; "
                "see `status`, or use `silence`"
            )

        def change(stored: StoredState) -> StoredState:
            # A reaction that has counted must not count again when this ends.
            used = {name: stored.acks.get(name, ack).reactions for name in map(str, keys)}
            acks = {name: replace(ack, reactions=users) for name, users in used.items()}
            return replace(stored, acks=stored.acks | acks)

        editor.update(change, deadline)
    covered = quieting.counted(keys)
    click.echo(f"acknowledged {covered} until {format_time(ack.until)} in {wiring.store.name}")
