"""One view over many clusters' stored states."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.digest import Day, last_days
from reporter.notify.routes import Policy, Route, sink_of
from reporter.notify.rows import Row, by_root, incidents_among, rows_of
from reporter.notify.stored import KindSummary, StoredState, Trend
from reporter.rules.findings import STUCK, Counts, Finding, State, Verdict
from reporter.rules.ordering import natural

Standing = Literal["never reported", "unreadable", "quiet", "blind", "reporting"]
_WORST_STANDING_FIRST = get_args(Standing)


class Cluster(Struct):
    name: str
    standing: Standing
    last_run: int = 0
    problem: str | None = None
    counts: Counts = {}
    rows: list[Row] = []
    """Its open episodes and incidents."""
    trend: Trend = {}
    kinds: list[KindSummary] = []
    """These count the whole cluster, even when the rest is narrowed to one team."""
    sinks: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    shards: int = 1

    @property
    def stuck(self) -> list[Row]:
        return [row for row in self.rows if row.state in STUCK and not row.is_incident]


class Fleet(Struct):
    time: int
    clusters: list[Cluster]
    objects: list[list[Row]]
    """For each stuck object, its row in every cluster, worst first."""
    trend: list[Day]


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
    sinks = {name: sink for name, sink in stored.sinks.items() if not sink.absent_since}
    problems += [f"sink '{name}' is failing" for name, sink in sinks.items() if sink.failing_since]
    is_quiet = now - stored.last_run > quiet_after
    rows = list(rows_of(stored, stored.open_episodes().values(), now))
    rows.extend(incidents_among(rows, stored, now))
    return Cluster(
        name=stored.cluster,
        standing="quiet" if is_quiet else "blind" if problems else "reporting",
        last_run=stored.last_run,
        problem=", ".join(problems[:3]) or None,
        counts=sum_counts(one.counts for one in stored.kinds),
        rows=[replace(row, last_seen=is_quiet) for row in rows],
        trend=stored.trend,
        kinds=stored.kinds,
        sinks=tuple(sinks),
        unchecked=stored.unchecked,
    )


def narrowed(cluster: Cluster, route: Route, policy: Policy) -> Cluster:
    """One team's share. A state does not say whose its synced and unknown objects are."""

    def takes(row: Row) -> bool:
        if route.name in cluster.sinks:
            return route.name in map(sink_of, row.audience)
        said = row.description
        verdict = Verdict(said.state, said.reason)
        finding = Finding(row.key, "", verdict, 0, said.labels, extras=said.extras)
        return route.name in policy.audience(finding)

    criteria = filter(None, [route.match, route.exclude])
    needs_more = any(one.labels or one.projects for one in criteria)
    if needs_more and cluster.stuck and route.name not in cluster.sinks:
        # A state holds no labels or projects, only the names of the sinks that matched them.
        problem = f"cannot tell this team's objects, as it has no sink named '{route.name}'"
        return Cluster(cluster.name, "blind", cluster.last_run, problem)
    own = [row for row in cluster.rows if not row.is_incident and takes(row)]
    roots = by_root(own)
    incidents = [row for row in cluster.rows if row.is_incident and row.key in roots]
    counts = Counter(row.state for row in own if row.state in STUCK)
    return replace(cluster, rows=own + incidents, counts=counts, trend={})


def _badness(cluster: Cluster) -> tuple[int, int, int, int, str]:
    failures = sum(not row.is_pause for row in cluster.stuck)
    blocked = sum(row.state is State.BLOCKED for row in cluster.stuck)
    rank = _WORST_STANDING_FIRST.index(cluster.standing)
    return rank, -failures, -len(cluster.stuck), -blocked, natural(cluster.name)


def _joined(shards: Sequence[Cluster]) -> Cluster:
    """The shards of one cluster each have a state. The cluster takes the worst standing."""
    # Shards may overlap, and all may see one incident. A row that is stuck takes precedence.
    rows = sorted((row for one in shards for row in one.rows), key=lambda row: row.state in STUCK)
    return replace(
        min(shards, key=_badness),
        last_run=min((one.last_run for one in shards if one.last_run), default=0),
        problem=", ".join(dict.fromkeys(one.problem for one in shards if one.problem)) or None,
        counts=sum_counts(one.counts for one in shards),
        kinds=[kind for one in shards for kind in one.kinds],
        rows=list({row.key: row for row in rows}.values()),
        unchecked=tuple(dict.fromkeys(kind for one in shards for kind in one.unchecked)),
        shards=len(shards),
    )


def _carried(cluster: Cluster, day: str) -> int:
    """On a day without a scan, a cluster keeps its last count, so it does not seem to recover."""
    earlier = [one for one in cluster.trend if one <= day]
    if not earlier or day in cluster.trend:
        return 0
    return len(cluster.stuck) if len(earlier) == len(cluster.trend) else cluster.trend[max(earlier)]


def _day(date: str, states: Sequence[Cluster]) -> Day:
    seen = [one.trend[date] for one in states if date in one.trend]
    carried = sum(_carried(one, date) for one in states)
    return Day(date, sum(seen) + carried, carried) if seen else Day(date, None)


def _worst_cluster_first(row: Row) -> tuple[bool, bool, int, str]:
    return row.is_pause, row.state is not State.BLOCKED, row.opened, natural(row.cluster)


def _worst_object_first(rows: Sequence[Row]) -> tuple[bool, int, int, str]:
    """Failures come before pauses, then what is stuck in most clusters, then the oldest."""
    return rows[0].is_pause, -len(rows), min(row.opened for row in rows), natural(rows[0].key)


def _by_object(clusters: Iterable[Cluster]) -> list[list[Row]]:
    rows = [row for cluster in clusters for row in cluster.stuck]
    rows.sort(key=_worst_cluster_first)
    objects = defaultdict(list)
    for row in rows:
        objects[row.key].append(row)
    return sorted(objects.values(), key=_worst_object_first)


def survey(states: Sequence[Cluster], expected: Sequence[str], now: int) -> Fleet:
    # An unreadable state is known by its path, in which the cluster's name is likely to stand.
    paths = [one.name for one in states if one.standing == "unreadable"]
    missing = set(expected) - {one.name for one in states}
    missing -= {part for path in paths for part in (*path.split("/"), PurePosixPath(path).stem)}
    shards: dict[str, list[Cluster]] = defaultdict(list)
    for one in sorted([*states, *(Cluster(n, "never reported") for n in missing)], key=_badness):
        shards[one.name].append(one)
    clusters = sorted(map(_joined, shards.values()), key=_badness)
    trend = [_day(date, states) for date in last_days(datetime.fromtimestamp(now, UTC).date())]
    return Fleet(now, clusters, _by_object(clusters), trend)
