"""When a digest is due, and what it says."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.routes import Policy, Route, sink_of
from reporter.rules.findings import STUCK, Counts, Description, Key, State
from reporter.rules.scans import Scan, Scope
from reporter.rules.times import DAY
from reporter.tracking.episodes import Ack, Episode
from reporter.tracking.silences import Silence
from reporter.tracking.stored import KindSummary, Lost, SinkRecord, StoredState, Trend

TREND_DAYS = 14
_RESTING = "between episodes"


class Row(Struct, gc=False):
    key: Key
    description: Description
    opened: int
    closed: int = 0
    outcome: str | None = None
    new: bool = False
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


class Digest(Struct):
    time: int
    since: int
    scope: Scope
    kinds: list[KindSummary]
    changes: dict[str, Counts]
    attention: list[Row]
    incidents: list[Row]
    """In a message, each stands in for its members under `attention`."""
    quiet: list[Row]
    recovered: list[Row]
    silences: list[Silence]
    manual: int
    undecided: int
    error: str | None
    lost: dict[str, Lost]
    lost_before: dict[str, Lost]
    trend: list[tuple[str, int | None]]

    @property
    def all_well(self) -> bool:
        is_unread = self.error or any(one.status != "ok" or one.frozen for one in self.kinds)
        has_lost = any(
            lost != self.lost_before.get(sink, Lost()) for sink, lost in self.lost.items()
        )
        is_listing = self.attention or self.quiet or self.recovered or self.silences
        return not (is_unread or has_lost or is_listing)


def summarize(scan: Scan, sink: str | None = None) -> list[KindSummary]:
    """Kinds that only explain others appear only when they could not be read."""
    return [
        KindSummary(
            name,
            result.status,
            result.counts(sink) if result.kind.command else dict.fromkeys(State, 0),
            result.remarks(sink)["frozen"],
            result.kind.rbac_file if result.status == "forbidden" else "",
        )
        for name, result in scan.kinds.items()
        if result.kind.command or result.status != "ok"
    ]


def local_date(time: int, policy: Policy) -> date:
    return datetime.fromtimestamp(time, policy.digest.zone if policy.digest else UTC).date()


def _last_days(today: date) -> list[str]:
    return [str(today - timedelta(days=back)) for back in reversed(range(TREND_DAYS))]


def trend_points(trend: Trend, today: date) -> list[tuple[str, int | None]]:
    """None for a day without a scan."""
    return [(day, trend.get(day)) for day in _last_days(today)]


def update_trends(stored: StoredState, policy: Policy, now: int) -> None:
    today = local_date(now, policy)
    stuck = stored.stuck_objects()
    by_sink = Counter(sink for episode in stuck for sink in episode.audience)

    def extended(trend: Trend, count: int) -> Trend:
        kept = {day: trend[day] for day in _last_days(today) if day in trend}
        return kept | {str(today): max(count, trend.get(str(today), 0))}

    stored.trend = extended(stored.trend, len(stuck))
    for route in policy.all_routes:
        if "digest" in route.events and not route.takes_all:
            record = stored.sinks[route.name]
            record.trend = extended(record.trend, by_sink[route.name])


def queue_digests(stored: StoredState, policy: Policy, now: int) -> None:
    today = str(local_date(now, policy))
    for route in policy.all_routes:
        record = stored.sinks[route.name]
        checked = record.digest_checked
        if policy.digest is None or "digest" not in route.events:
            record.digest_due = record.digest_checked = 0
            continue
        if checked and (due := policy.digest.due(checked, now)):
            # A digest made up for an earlier day stands in for this day's, so that a day has one.
            if record.digest_made_up != today:
                record.digest_due = due
            record.digest_made_up = today if str(local_date(due, policy)) < today else ""
        # A small step back must not repeat a digest; a wild one forward must not stop them.
        record.digest_checked = now if checked > now + 2 * DAY else max(checked, now)


def skip_idle_digests(stored: StoredState, scan: Scan, policy: Policy) -> None:
    for route in policy.all_routes:
        record = stored.sinks[route.name]
        is_optional = route.skips_idle_digest and record.digest_due
        if is_optional and (digest := compose(stored, scan, policy, route)).all_well:
            note_digest(record, digest)


def note_digest(record: SinkRecord, digest: Digest) -> None:
    """The next digest tells what has changed since this one."""
    read = {one.kind: one.counts for one in digest.kinds if one.status == "ok"}
    record.digest_due, record.digest_since, record.digest_lost = 0, digest.time, digest.lost
    record.digest_counts = (record.digest_counts or {}) | read


def _losses(stored: StoredState, policy: Policy, route: Route) -> dict[str, Lost]:
    """Its own, and those of sinks that get no digest, unless a sink for everything has them."""
    readers = {one.name: one for one in policy.all_routes if "digest" in one.events}
    is_channel = route.name != sink_of(route.name)
    speaks_for_others = route.takes_all or not (
        is_channel or any(one.takes_all for one in readers.values())
    )
    return {
        name: replace(record.lost)
        for name, record in stored.sinks.items()
        if name == route.name or not route.name or (speaks_for_others and name not in readers)
    }


def row_of(stored: StoredState, episode: Episode, now: int) -> Row:
    until = stored.silences.until(episode, now)
    quiet = "silenced" if until else "flapping" if episode.flaps.muted else None
    return Row(
        key=episode.key,
        description=episode.description,
        opened=episode.opened,
        closed=episode.closed,
        outcome=episode.outcome,
        audience=episode.audience,
        root=episode.root,
        waits=not episode.closed and episode.waits,
        quiet="ignored" if episode.ignored else quiet,
        silenced_until=until,
        ack=episode.ack_at(now),
    )


def longest_first(row: Row) -> tuple[int, bool, Key]:
    return row.opened, row.state is not State.BLOCKED, row.key


def _stand_in_record(stored: StoredState, policy: Policy, now: int) -> SinkRecord:
    """For a digest that goes to no sink: that of a sink which gets all, or else the last day."""
    whole = (one for one in policy.routes if one.takes_all and "digest" in one.events)
    return next((stored.sinks[one.name] for one in whole), SinkRecord(0, False, now - DAY, Lost()))


def compose(stored: StoredState, scan: Scan, policy: Policy, route: Route) -> Digest:
    now = scan.time
    record = stored.sinks.get(route.name) or _stand_in_record(stored, policy, now)
    sink = None if route.takes_all else route.name
    since = min(record.digest_since, now)
    own = [episode for episode in stored.episodes if sink is None or sink in episode.audience]
    incidents = [episode for episode in own if episode.is_incident and not episode.closed]
    own = [episode for episode in own if not episode.is_incident]

    def row(episode: Episode) -> Row:
        shown = route.shown(episode.description)
        return replace(row_of(stored, episode, now), description=shown, new=episode.stuck > since)

    stuck = [row(one) for one in own if not one.closed and one.state in STUCK]
    stuck.sort(key=longest_first)
    stuck_keys = {one.key for one in stuck}
    ended = {one.key: row(one) for one in own if one.stuck and one.closed > since}
    # A flapping object can be caught between episodes; it is not hidden for that.
    resting = [
        replace(one, description=replace(one.description, state=State.SYNCED, detail=_RESTING))
        for key, one in ended.items()
        if one.quiet == "flapping" and key not in stuck_keys
    ]
    kinds = summarize(scan, sink)
    before = record.digest_counts or {}
    remarks = sum((result.remarks(sink) for result in scan.kinds.values()), Counter[str]())
    return Digest(
        time=now,
        since=since,
        scope=scan.scope,
        kinds=kinds,
        changes={
            one.kind: {state: one.counts[state] - before[one.kind].get(state, 0) for state in State}
            for one in kinds
            if one.status == "ok" and one.kind in before
        },
        attention=[one for one in stuck if not one.quiet],
        incidents=list(map(row, incidents)),
        quiet=[one for one in stuck if one.quiet] + resting,
        recovered=sorted(ended.values(), key=lambda one: (one.opened - one.closed, one.key)),
        silences=list(stored.silences) if sink is None else [],
        manual=remarks["manual"],
        undecided=remarks["undecided"],
        error=scan.error,
        lost=_losses(stored, policy, route),
        lost_before=record.digest_lost,
        trend=trend_points(record.trend if sink else stored.trend, local_date(now, policy)),
    )
