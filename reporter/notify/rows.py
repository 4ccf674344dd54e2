"""Episodes and incidents as reports list them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import asdict, replace

from reporter.notify.alerts import Alert
from reporter.notify.members import described
from reporter.notify.quiet import Hold, Quiet, Quieting
from reporter.notify.stored import NO_HABITS, StoredState
from reporter.rules.findings import INCIDENT, Description, Destination, Extras, Key, State
from reporter.rules.ordering import natural
from reporter.rules.reasons import traits
from reporter.tracking.history import History, Record
from reporter.tracking.silences import Ack


class Row(Alert, frozen=True, kw_only=True):
    """An episode at the time of a report. Incidents and findings are listed in this form too."""

    opened_run: int = 0
    cluster: str = ""
    last_seen: bool = False
    """Its cluster has stopped reporting."""
    quiet: Hold | None = None
    """It is silenced, ignored or flapping."""
    ack: Ack | None = None
    new: bool = False
    took: int | None = None
    """How long a closed episode lasted while runs were watching. None if it ended in a gap."""
    again: bool = False
    """It recovered since the last digest, and is stuck again."""

    @property
    def root(self) -> Key | None:
        """The incident or the object that it is waiting on."""
        return None if self.closed else self.group

    @property
    def is_incident(self) -> bool:
        return self.key.kind == INCIDENT

    @property
    def is_pause(self) -> bool:
        return traits(self.reason).pause


def rows_of(stored: StoredState, episodes: Iterable[Alert], now: int) -> Iterator[Row]:
    quieting = Quieting(stored, now)
    for episode in episodes:
        hold, habits = quieting.hold(episode), stored.habits.get(str(episode.key), NO_HABITS)
        flapping = Hold(Quiet.FLAPPING) if habits.flapping and not episode.paused else None
        quiet = hold if hold and hold.holds_all else flapping
        yield Row(**asdict(episode), cluster=stored.cluster, quiet=quiet, ack=quieting.ack(episode))


def incidents_among(rows: Iterable[Row], stored: StoredState, now: int) -> Iterator[Row]:
    """Each incident that has members among these rows, with the age and the state of those."""
    members, quieting = defaultdict(list), Quieting(stored, now)
    for row in (one for one in rows if not one.closed):
        members[row.incident].append(row)
    for incident in stored.memory.incidents:
        if some := members[incident.key]:
            since = max(incident.began, min(one.opened for one in some))
            acks = [one.ack for one in some if one.ack]
            yield Row(
                key=incident.key,
                description=described(incident, some),
                opened=since,
                stuck=since,
                cluster=stored.cluster,
                quiet=quieting.silence(incident.key, None, 0),
                ack=min(acks, key=lambda one: one.until) if len(acks) == len(some) else None,
            )


def ended_row(record: Record) -> Row:
    place = Destination(record.destination) if record.destination else None
    extras = Extras(record.diagnosis, destination=place)
    said = Description(record.state, record.reason, labels=record.labels, extras=extras)
    row = Row(key=record.key, description=said, opened=record.opened, audience=record.audience)
    return replace(row, closed=record.closed, outcome=record.outcome)


def timed(row: Row, history: History) -> Row:
    """A closed row, with the time that `history` gives it."""
    if history.follows_a_gap(row.key.kind, row.closed):
        return row
    return replace(row, took=history.watched(row.key.kind, row.opened, row.closed))


def by_root(rows: Iterable[Row]) -> defaultdict[Key, list[Row]]:
    waiting = defaultdict(list)
    for row in rows:
        if row.root:
            waiting[row.root].append(row)
    return waiting


def worst_first(row: Row) -> tuple[bool, int, bool, str]:
    """Failures before pauses, and then the longest open."""
    return row.is_pause, row.opened, row.state is not State.BLOCKED, natural(row.key)
