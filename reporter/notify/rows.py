"""Episodes and incidents as the digest and the fleet view list them."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.quiet import Quiet, Quieting
from reporter.rules.findings import Description, Destination, Extras, Key, State
from reporter.rules.reasons import traits
from reporter.tracking.alerts import Alert
from reporter.tracking.episodes import Episode
from reporter.tracking.habits import NO_HABITS
from reporter.tracking.history import Record
from reporter.tracking.silences import Ack
from reporter.tracking.stored import StoredState


class Row(Struct, gc=False):
    key: Key
    description: Description
    opened: int
    closed: int = 0
    outcome: str | None = None
    new: bool = False
    again: bool = False
    """It recovered since the last digest, and is stuck again."""
    waits: bool = False
    root: Key | None = None
    audience: tuple[str, ...] = ()
    quiet: str | None = None
    """`silenced`, `ignored` or `flapping`."""
    silenced_until: int = 0
    ack: Ack | None = None

    @property
    def state(self) -> State:
        return self.description.state

    @property
    def is_pause(self) -> bool:
        return traits(self.description.reason).pause


class Rows:
    def __init__(self, stored: StoredState, now: int) -> None:
        self._stored, self._quieting = stored, Quieting(stored, now)

    def of(self, episode: Episode) -> Row:
        row = self._row(episode)
        habits = self._stored.habits.get(str(episode.key), NO_HABITS)
        waits = bool(episode.group and not (episode.closed or episode.lapsed))
        return replace(
            row,
            audience=episode.audience,
            root=episode.group if waits else None,
            waits=waits,
            quiet=row.quiet or ("flapping" if habits.flapping and not episode.paused else None),
        )

    def incidents(self, ongoing: Iterable[Row]) -> list[Row]:
        """Those that have a member among these rows."""
        members = defaultdict(list)
        for row in ongoing:
            members[row.root].append(row)
        rows = []
        for incident in self._stored.memory.incidents:
            if some := members.get(incident.key):
                state = (
                    State.BLOCKED
                    if any(one.state is State.BLOCKED for one in some)
                    else State.STALE
                )
                said, opened = (
                    replace(incident.description, state=state),
                    min(one.opened for one in some),
                )
                alert = Alert(
                    key=incident.key,
                    opened=max(opened, incident.began),
                    opened_run=0,
                    description=said,
                )
                rows.append(self._row(alert))
        return rows

    def _row(self, alert: Alert) -> Row:
        hold = self._quieting.hold(alert)
        return Row(
            key=alert.key,
            description=alert.description,
            opened=alert.opened,
            closed=alert.closed,
            outcome=alert.outcome,
            quiet=str(hold.reason) if hold and hold.holds_all else None,
            silenced_until=hold.until if hold and hold.reason is Quiet.SILENCED else 0,
            ack=self._quieting.ack(alert),
        )


def ended_row(record: Record) -> Row:
    place = Destination(record.destination) if record.destination else None
    extras = Extras(record.diagnosis, destination=place)
    said = Description(record.state, record.reason, labels=record.labels, extras=extras)
    row = Row(record.key, said, record.opened, record.closed, record.outcome)
    return replace(row, audience=record.audience)


def worst_first(row: Row) -> tuple[bool, int, bool, Key]:
    """Failures before pauses, and then the longest open."""
    return row.is_pause, row.opened, row.state is not State.BLOCKED, row.key
