import time
from typing import Any

import click

from reporter.cli import options, quieting
from reporter.cli.common import wire
from reporter.cli.open_state import open_readable
from reporter.errors import UsageError
from reporter.render.views import plural
from reporter.rules.times import format_time
from reporter.tracking.episodes import Ack
from reporter.tracking.silences import pattern_covers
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
        ongoing = stored.open_episodes().items()
        acks = {episode.id: ack for key, episode in ongoing if pattern_covers(pattern, key)}
        if not acks:
            raise UsageError("no open episode fits that pattern; see `status`, or use `silence`")
        editor.update(lambda stored: stored.acknowledge(acks, now), deadline)
    covered = plural(len(acks), "open episode")
    click.echo(f"acknowledged {covered} until {format_time(ack.until)} in {wiring.store.name}")
