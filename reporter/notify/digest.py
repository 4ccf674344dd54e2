"""What a digest says."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.routes import Policy, Route, sink_of
from reporter.notify.rows import Row, Rows, ended_row, worst_first
from reporter.rules.findings import (
    STUCK,
    Counts,
    Finding,
    Key,
    State,
)
from reporter.rules.scans import KindResult, Scan, Scope
from reporter.rules.times import DAY
from reporter.tracking.episodes import Episode
from reporter.tracking.silences import Silence
from reporter.tracking.stored import KindSummary, Lost, SinkRecord, StoredState, Trend

TREND_DAYS = 14
UNKNOWN_NAMES_KEPT = 3
_RESTING = "between episodes"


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
    pending: list[Row]
    """Not stuck yet. They are not listed, but count among what waits on a root."""
    unknown: list[Row]
    recovered: list[Row]
    gone: list[Row]
    silences: list[Silence]
    manual: int
    undecided: int
    error: str | None
    lost: dict[str, Lost]
    lost_before: dict[str, Lost]
    trend: list[tuple[str, int | None]]
    stopped: list[str]
    unchecked: tuple[str, ...]
    last_run: int | None = None
    """Only if the scheduled runs have stopped. Zero if there has been none."""

    @property
    def stuck_now(self) -> int:
        return sum(row.state in STUCK for row in (*self.attention, *self.quiet))

    @property
    def is_idle(self) -> bool:
        """It has nothing to say, unless that a right is lacking which always was."""
        has_lost = any(
            lost != self.lost_before.get(sink, Lost()) for sink, lost in self.lost.items()
        )
        is_unread = self.error or self.stopped or any(one.status != "ok" for one in self.kinds)
        is_in_doubt = is_unread or self.unknown or self.undecided or self.last_run is not None
        rows = self.attention, self.incidents, self.quiet, self.recovered, self.gone
        return not (is_in_doubt or has_lost or self.silences or any(rows))


def _unknown(result: KindResult, sink: str | None) -> list[Finding]:
    found = (one for one in result.findings if one.verdict.state is State.UNKNOWN)
    own = (one for one in found if result.kind.command and (sink is None or sink in one.audience))
    return sorted(own, key=lambda one: one.key)


def summarize(scan: Scan, sink: str | None = None) -> list[KindSummary]:
    """Kinds that only explain others appear only when they could not be read."""
    return [
        KindSummary(
            name,
            result.status,
            result.counts(sink) if result.kind.command else dict.fromkeys(State, 0),
            result.remarks(sink)["frozen"],
            result.kind.rbac_file if result.status == "forbidden" else "",
            tuple(one.key.path for one in _unknown(result, sink)[:UNKNOWN_NAMES_KEPT]),
        )
        for name, result in scan.kinds.items()
        if result.kind.command or result.status != "ok"
    ]


def local_date(time: int, policy: Policy) -> date:
    return datetime.fromtimestamp(time, policy.digest.zone if policy.digest else UTC).date()


def last_days(today: date) -> list[str]:
    return [str(today - timedelta(days=back)) for back in reversed(range(TREND_DAYS))]


def trend_points(trend: Trend, today: date) -> list[tuple[str, int | None]]:
    """None for a day without a scan."""
    return [(day, trend.get(day)) for day in last_days(today)]


def after_digest(record: SinkRecord, digest: Digest) -> SinkRecord:
    """The next digest tells what has changed since this one."""
    read = {one.kind: one.counts for one in digest.kinds if one.status == "ok"}
    return replace(
        record,
        digest_due=0,
        digest_since=digest.time,
        digest_lost=digest.lost,
        digest_counts=(record.digest_counts or {}) | read,
    )


def _losses(stored: StoredState, policy: Policy, route: Route) -> dict[str, Lost]:
    """Its own, and those of sinks that get no digest, unless a sink for everything has them."""
    readers = {one.name: one for one in policy.all_routes if "digest" in one.events}
    is_channel = route.name != sink_of(route.name)
    speaks_for_others = route.takes_all or not (
        is_channel or any(one.takes_all for one in readers.values())
    )
    return {
        name: record.lost
        for name, record in stored.sinks.items()
        if name == route.name or not route.name or (speaks_for_others and name not in readers)
    }


def _covered_by(scan: Scan) -> Callable[[Key], bool]:
    """The state holds no labels, so only the scan can say what its selector takes."""
    scope, selected = scan.scope, {finding.key for finding in scan.findings()}
    return lambda key: (
        (not scope.chosen_kinds or key.kind in scope.kinds)
        and (not scope.namespaces or key.namespace in ("", *scope.namespaces))
        and (not scope.selector or key in selected)
    )


def _stand_in_record(stored: StoredState, policy: Policy, now: int) -> SinkRecord:
    """For a digest that goes to no sink: that of a sink which gets all, or else the last day."""
    whole = (one for one in policy.routes if one.takes_all and "digest" in one.events)
    return next((stored.sinks[one.name] for one in whole), SinkRecord(digest_since=now - DAY))


def compose(
    stored: StoredState,
    scan: Scan,
    policy: Policy,
    route: Route,
    *,
    since: int | None = None,
    is_part: bool = False,
) -> Digest:
    """`since` replaces the last digest's time. With `is_part` the runs watch more than the scan."""
    now = scan.time
    record = stored.sinks.get(route.name) or _stand_in_record(stored, policy, now)
    sink = None if route.takes_all else route.name
    start = min(record.digest_since, now) if since is None else since
    covers = _covered_by(scan) if is_part else lambda key: True

    def own(some: Iterable[Row]) -> list[Row]:
        taken = (one for one in some if covers(one.key) and (sink is None or sink in one.audience))
        return [replace(one, description=route.shown(one.description)) for one in taken]

    def row(episode: Episode) -> Row:
        return replace(rows.of(episode), new=episode.stuck > start)

    rows = Rows(stored, now)
    objects = [one for one in stored.episodes if sink is None or sink in one.audience]
    # Episodes that ended before the last digest have left the state, and are only in its history.
    over = [] if since is None else list(map(ended_row, stored.history.ended_after(start)))
    over += [row(one) for one in objects if one.stuck and one.closed > start]
    ended = {one.key: one for one in sorted(own(over), key=lambda one: one.closed)}
    ongoing = sorted(own(row(one) for one in objects if not one.closed), key=worst_first)
    stuck = [one for one in ongoing if one.state in STUCK]
    for one in stuck:
        one.again = (earlier := ended.pop(one.key, None)) is not None and earlier.outcome != "gone"
    over = sorted(ended.values(), key=lambda one: (one.is_pause, one.opened - one.closed, one.key))
    # A flapping object can be caught between episodes; it is not hidden for that.
    resting = [
        replace(one, description=replace(one.description, state=State.SYNCED, detail=_RESTING))
        for one in over
        if one.quiet == "flapping"
    ]
    kinds = summarize(scan, sink)
    # No counts are kept of an earlier time, or of a part.
    before = {} if is_part or since is not None else record.digest_counts or {}
    trend = {} if is_part else record.trend if sink else stored.trend
    remarks = sum((result.remarks(sink) for result in scan.kinds.values()), Counter[str]())
    return Digest(
        time=now,
        since=start,
        scope=scan.scope,
        kinds=kinds,
        changes={
            one.kind: {state: one.counts[state] - before[one.kind].get(state, 0) for state in State}
            for one in kinds
            if one.status == "ok" and one.kind in before
        },
        attention=[one for one in stuck if not one.quiet],
        incidents=[replace(one, new=one.opened > start) for one in rows.incidents(ongoing)],
        quiet=[one for one in stuck if one.quiet] + resting,
        pending=[one for one in ongoing if one.state not in STUCK],
        unknown=[
            Row(one.key, one.describe(route.show_labels), now)
            for result in scan.kinds.values()
            for one in _unknown(result, sink)
        ],
        recovered=[one for one in over if one.outcome != "gone"],
        gone=[one for one in over if one.outcome == "gone"],
        silences=[one for one in stored.silences if sink is None and one.start <= now < one.until],
        manual=remarks["manual"],
        undecided=remarks["undecided"],
        error=scan.error,
        stopped=list(scan.stopped),
        unchecked=scan.unchecked,
        lost=_losses(stored, policy, route),
        lost_before=record.digest_lost,
        trend=trend_points(trend, local_date(now, policy)),
    )
