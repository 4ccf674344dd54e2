"""One view over many clusters' stored states."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.digest import trend_points
from reporter.notify.routes import Policy, Route, sink_of
from reporter.notify.rows import Row, Rows
from reporter.rules.findings import INCIDENT, STUCK, Counts, Key, State
from reporter.tracking.stored import KindSummary, StoredState, Trend

Standing = Literal["never reported", "unreadable", "quiet", "blind", "reporting"]
_WORST_STANDING_FIRST = get_args(Standing)


class Cluster(Struct):
    name: str
    standing: Standing
    last_run: int = 0
    problem: str | None = None
    counts: Counts = {}
    stuck: list[Row] = []
    trend: Trend = {}
    kinds: list[KindSummary] = []
    """Of the whole cluster, even in a team's share."""
    sinks: tuple[str, ...] = ()
    roots: list[Row] = []
    """The open incidents, and the objects on which others wait, whether stuck or not."""
    pending: list[Row] = []
    """What waits on a root, and is not stuck yet."""
    unchecked: tuple[str, ...] = ()
    is_empty: bool = False
    """Its last scan read everything, and found no object."""
    shards: int = 1

    @property
    def incidents(self) -> list[Row]:
        return [row for row in self.roots if row.key.kind == INCIDENT]


class SharedRow(Struct):
    """One object, and every cluster in which it is stuck."""

    key: Key
    rows: dict[str, Row]
    """By cluster, worst first."""
    last_seen_in: list[str]
    """Those of its clusters that have stopped reporting."""

    @property
    def worst(self) -> Row:
        return next(iter(self.rows.values()))

    @property
    def opened(self) -> int:
        return min(row.opened for row in self.rows.values())


class Fleet(Struct):
    time: int
    clusters: list[Cluster]
    objects: list[SharedRow]
    counts: Counts
    trend: list[tuple[str, int | None]]
    carried: Trend
    """How much of each day's count is the last word of clusters that had no scan that day."""


def sum_counts(many: Iterable[Counts]) -> Counts:
    total = Counter[State]()
    for counts in many:
        total.update(counts)
    return total


def cluster_of(stored: StoredState, now: int, quiet_after: float) -> Cluster:
    """Keeps only what the fleet view needs, so that the state itself can be let go."""
    problems = [stored.last_error] if stored.last_error else []
    problems += [f"{one.kind} is forbidden" for one in stored.kinds if one.status == "forbidden"]
    problems += [f"{one.frozen} frozen {one.kind} status(es)" for one in stored.kinds if one.frozen]
    failing = (
        n for n, sink in stored.sinks.items() if sink.failing_since and not sink.absent_since
    )
    problems += [f"sink '{name}' is failing" for name in failing]
    standing: Standing = "blind" if problems else "reporting"
    counts = sum_counts(one.counts for one in stored.kinds)
    listing = Rows(stored, now)
    rows = list(map(listing.of, stored.open_episodes().values()))
    roots = {one.root for one in rows}
    return Cluster(
        name=stored.cluster,
        standing="quiet" if now - stored.last_run > quiet_after else standing,
        last_run=stored.last_run,
        problem=", ".join(problems[:3]) or None,
        counts=counts,
        stuck=[one for one in rows if one.state in STUCK],
        trend=stored.trend,
        kinds=stored.kinds,
        sinks=tuple(name for name, sink in stored.sinks.items() if not sink.absent_since),
        roots=listing.incidents(rows) + [one for one in rows if one.key in roots],
        pending=[one for one in rows if one.waits and one.state not in STUCK],
        unchecked=stored.unchecked,
        is_empty=not (problems or any(counts.values())),
    )


def narrowed(cluster: Cluster, route: Route, policy: Policy) -> Cluster:
    """One team's share. A state does not say whose its synced and unknown objects are."""

    def takes(row: Row) -> bool:
        if route.name in cluster.sinks:
            return route.name in map(sink_of, row.audience)
        said = row.description
        return route.name in policy.audience_of(
            row.key, said.labels, None, said.reason, said.extras, state=said.state
        )

    criteria = filter(None, [route.match, route.exclude])
    needs_more = any(one.labels or one.projects for one in criteria)
    if needs_more and cluster.stuck and route.name not in cluster.sinks:
        # A state holds no labels or projects, only the names of the sinks that matched them.
        problem = f"cannot tell this team's objects, as it has no sink named '{route.name}'"
        return Cluster(cluster.name, "blind", cluster.last_run, problem)
    stuck, pending = list(filter(takes, cluster.stuck)), list(filter(takes, cluster.pending))
    awaited = {row.root for row in (*stuck, *pending)}
    roots = [row for row in cluster.roots if row.key in awaited]
    counts = sum_counts({row.state: 1} for row in stuck)
    return replace(cluster, stuck=stuck, pending=pending, roots=roots, counts=counts, trend={})


def _badness(cluster: Cluster) -> tuple[int, int, int, int, str]:
    failures = sum(not row.is_pause for row in cluster.stuck)
    blocked = sum(row.state is State.BLOCKED for row in cluster.stuck)
    rank = _WORST_STANDING_FIRST.index(cluster.standing)
    return rank, -failures, -len(cluster.stuck), -blocked, cluster.name


def _joined(shards: Sequence[Cluster]) -> Cluster:
    """The shards of one cluster each have a state. It stands as the worst of them does."""
    return replace(
        min(shards, key=_badness),
        last_run=min((one.last_run for one in shards if one.last_run), default=0),
        problem=", ".join(dict.fromkeys(one.problem for one in shards if one.problem)) or None,
        counts=sum_counts(one.counts for one in shards),
        kinds=[kind for one in shards for kind in one.kinds],
        stuck=[row for one in shards for row in one.stuck],
        roots=list({row.key: row for one in shards for row in one.roots}.values()),
        pending=[row for one in shards for row in one.pending],
        unchecked=tuple(dict.fromkeys(kind for one in shards for kind in one.unchecked)),
        is_empty=all(one.is_empty for one in shards),
        shards=len(shards),
    )


def _carried(cluster: Cluster, day: str) -> int:
    """Not seeing is not recovering: on a day without a scan, a cluster is as it was last seen."""
    earlier = [one for one in cluster.trend if one <= day]
    if not earlier or day in cluster.trend:
        return 0
    return len(cluster.stuck) if len(earlier) == len(cluster.trend) else cluster.trend[max(earlier)]


def _trend(clusters: Sequence[Cluster], now: int) -> tuple[list[tuple[str, int | None]], Trend]:
    seen = Counter[str]()
    for cluster in clusters:
        seen.update(cluster.trend)
    today = datetime.fromtimestamp(now, UTC).date()
    days = [day for day, count in trend_points(seen, today) if count is not None]
    carried = {day: sum(_carried(cluster, day) for cluster in clusters) for day in days}
    return trend_points({day: seen[day] + carried[day] for day in days}, today), carried


def _shared(key: Key, found: list[tuple[Cluster, Row]]) -> SharedRow:
    found.sort(key=lambda one: (one[1].is_pause, one[1].state != State.BLOCKED, one[1].opened))
    stopped = {cluster.name for cluster, _ in found if cluster.standing == "quiet"}
    return SharedRow(key, {cluster.name: row for cluster, row in found}, sorted(stopped))


def survey(states: Sequence[Cluster], expected: Sequence[str], now: int) -> Fleet:
    # An unreadable state is known by its path, in which the cluster's name is likely to stand.
    paths = [one.name for one in states if one.standing == "unreadable"]
    missing = set(expected) - {one.name for one in states}
    missing -= {part for path in paths for part in (*path.split("/"), PurePosixPath(path).stem)}
    shards: dict[str, list[Cluster]] = defaultdict(list)
    places: dict[Key, list[tuple[Cluster, Row]]] = defaultdict(list)
    for one in sorted([*states, *(Cluster(n, "never reported") for n in missing)], key=_badness):
        shards[one.name].append(one)
        for row in one.stuck:
            places[row.key].append((one, row))
    clusters = sorted(map(_joined, shards.values()), key=_badness)
    objects = [_shared(key, found) for key, found in places.items()]
    objects.sort(key=lambda one: (one.worst.is_pause, -len(one.rows), one.opened, one.key))
    return Fleet(
        now, clusters, objects, sum_counts(one.counts for one in clusters), *_trend(states, now)
    )
