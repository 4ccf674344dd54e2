"""What a digest says."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.quiet import Quiet
from reporter.notify.routes import Policy, Route
from reporter.notify.rows import Row, ended_row, incidents_among, rows_of, timed, worst_first
from reporter.notify.sent import ALERTS
from reporter.notify.stored import KindSummary, Lost, SinkRecord, StoredState
from reporter.rules.findings import STUCK, Counts, Finding, Key, State
from reporter.rules.ordering import natural
from reporter.rules.scans import KindResult, Scan
from reporter.rules.times import DAY
from reporter.tracking.episodes import Episode
from reporter.tracking.silences import Silence
from reporter.tracking.tracked import TrackedScan

TREND_DAYS = 14
UNKNOWN_NAMES_KEPT = 3


class Day(Struct):
    date: str
    count: int | None
    """The most objects that were stuck at once. None if there was no scan."""
    carried: int = 0
    """In a fleet, how many of those are as last seen in clusters that had no scan that day."""


class Trial(Struct):
    """What a sink in shadow would have sent."""

    sink: str
    is_pager: bool
    alerts: int
    since: int


class Digest(Struct):
    cluster: str
    scan: TrackedScan
    time: int
    since: int
    kinds: list[KindSummary]
    counts_before: dict[str, Counts]
    remarks: Counter[str]
    """How many objects of all kinds are `manual`, `frozen` and `undecided`."""
    attention: list[Row]
    incidents: list[Row]
    """In a message, each stands in for its members under `attention`."""
    quiet: list[Row]
    pending: list[Row]
    """These are not stuck yet. They are not listed, but they count among what waits on a root."""
    unknown: list[Row]
    recovered: list[Row]
    gone: list[Row]
    silences: list[Silence]
    lost: dict[str, Lost]
    lost_before: dict[str, Lost]
    trend: list[Day]
    trials: list[Trial] = []
    last_run: int | None = None
    """The time of the last run, if the scheduled runs have stopped. Zero if there has been none."""

    @property
    def is_idle(self) -> bool:
        """It has nothing to say, except perhaps that some kinds could never be listed."""
        scan, before = self.scan, self.lost_before
        has_lost = any(lost != before.get(sink, Lost()) for sink, lost in self.lost.items())
        is_unread = scan.error or scan.stopped or any(one.status != "ok" for one in self.kinds)
        is_in_doubt = is_unread or self.remarks["undecided"] or self.last_run is not None
        rows = self.attention, self.incidents, self.quiet, self.unknown, self.recovered, self.gone
        return not (is_in_doubt or has_lost or self.silences or any(rows))


def _unknown(result: KindResult, sink: str | None) -> list[Finding]:
    found = (one for one in result.findings if one.verdict.state is State.UNKNOWN)
    own = (one for one in found if result.kind.command and (sink is None or sink in one.audience))
    return sorted(own, key=lambda one: natural(one.key))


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


def _digest_readers(policy: Policy) -> list[Route]:
    return [one for one in policy.all_routes if "digest" in one.events and not one.shadow]


def _speaks_for_other_sinks(route: Route, policy: Policy) -> bool:
    """Whether this digest reports on other sinks. One that gets every object does, or else all
    but the teams' channels do."""
    if route.takes_all:
        return True
    return not (route.is_a_teams_channel or any(one.takes_all for one in _digest_readers(policy)))


def _losses(stored: StoredState, policy: Policy, route: Route) -> dict[str, Lost]:
    """The sink's own losses, and perhaps those of the sinks that get no digest."""
    readers = {one.name for one in _digest_readers(policy)}
    speaks_for_others = _speaks_for_other_sinks(route, policy)
    return {
        name: record.lost
        for name, record in stored.sinks.items()
        if name == route.name or not route.name or (speaks_for_others and name not in readers)
        if not record.shadow
    }


def _trials(stored: StoredState, policy: Policy, since: int) -> Iterator[Trial]:
    for route in (one for one in policy.routes if one.shadow and one.name in stored.sent):
        log = stored.sent[route.name]
        recent = (one for one in log.entries if one.shadow and one.time >= since)
        alerts = sum(one.event in ALERTS for one in recent)
        yield Trial(route.name, route.is_pager, alerts, max(since, log.since))


def _covered_by(scan: Scan) -> Callable[[Key], bool]:
    """The state holds no labels, so only the scan can say what its selector takes."""
    scope, selected = scan.scope, {finding.key for finding in scan.findings()}
    return lambda key: (
        (not scope.chosen_kinds or key.kind in scope.kinds)
        and (not scope.namespaces or key.namespace in ("", *scope.namespaces))
        and (not scope.selector or key in selected)
    )


def _stand_in_record(stored: StoredState, policy: Policy, now: int) -> SinkRecord:
    """A digest that goes to no sink covers the same time as that of a sink which gets every
    object, or else the last day."""
    whole = (one for one in policy.routes if one.takes_all and one in _digest_readers(policy))
    return next((stored.sinks[one.name] for one in whole), SinkRecord(digest_since=now - DAY))


def _resting(row: Row) -> Row:
    """A flapping object is listed even if the digest comes between two of its episodes."""
    said = replace(row.description, state=State.SYNCED, detail="between episodes")
    return replace(row, description=said)


def compose(
    stored: StoredState,
    scan: TrackedScan,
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

    def is_own(one: Episode) -> bool:
        return covers(one.key) and (sink is None or sink in one.audience)

    def shown(row: Row) -> Row:
        said = route.shown(row.description)
        return replace(row, description=said, cluster=stored.cluster, new=row.stuck > start)

    rows = [shown(one) for one in rows_of(stored, filter(is_own, stored.episodes), now)]
    ongoing = sorted((one for one in rows if not one.closed), key=worst_first)
    # Episodes that ended before the last digest have left the state, and are only in its history.
    history = () if since is None else stored.history.ended_after(start)
    over = [shown(one) for one in map(ended_row, history) if is_own(one)]
    over += [one for one in rows if one.stuck and one.closed > start]
    ended = {one.key: one for one in sorted(over, key=lambda one: one.closed)}
    recovered = {key for key, one in ended.items() if one.outcome != "gone"}
    stuck = [replace(one, again=one.key in recovered) for one in ongoing if one.state in STUCK]
    over = [timed(ended[key], stored.history) for key in ended.keys() - {one.key for one in stuck}]
    over.sort(key=lambda one: (one.is_pause, -(one.took or 0), natural(one.key)))
    flapping = [one for one in over if one.quiet and one.quiet.reason is Quiet.FLAPPING]
    trend = {} if is_part else record.trend if sink else stored.trend
    silences = [] if is_part or sink else stored.silences
    has_trials = _speaks_for_other_sinks(route, policy) and not is_part
    return Digest(
        cluster=stored.cluster,
        scan=scan,
        time=now,
        since=start,
        kinds=summarize(scan, sink),
        # The state has no counts to compare with for an earlier time, or for only some of the
        # objects.
        counts_before={} if is_part or since is not None else record.digest_counts or {},
        remarks=sum((result.remarks(sink) for result in scan.kinds.values()), Counter[str]()),
        attention=[one for one in stuck if not one.quiet],
        incidents=[shown(one) for one in incidents_among(ongoing, stored, now)],
        quiet=[one for one in stuck if one.quiet] + list(map(_resting, flapping)),
        pending=[one for one in ongoing if one.state not in STUCK],
        unknown=[
            shown(Row(key=one.key, description=one.describe(route.show_labels), opened=now))
            for result in scan.kinds.values()
            for one in _unknown(result, sink)
        ],
        recovered=[one for one in over if one.key in recovered],
        gone=[one for one in over if one.key not in recovered],
        silences=[one for one in silences if one.start <= now < one.until],
        lost=_losses(stored, policy, route),
        lost_before=record.digest_lost,
        trials=list(_trials(stored, policy, start)) if has_trials else [],
        trend=[Day(day, trend.get(day)) for day in last_days(local_date(now, policy))],
    )
