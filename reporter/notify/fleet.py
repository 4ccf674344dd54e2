"""One view over many clusters' stored states."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.digest import Row, row_of, trend_points
from reporter.notify.routes import Policy, Route, sink_of
from reporter.rules.findings import Counts, Key, State
from reporter.tracking.stored import StoredState, Trend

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
    by_kind: dict[str, Counts] = {}
    sinks: tuple[str, ...] = ()
    roots: list[Row] = []
    unread: tuple[str, ...] = ()
    """The kinds that its last scan could not list."""
    is_empty: bool = False
    """Its last scan read everything, and found no object."""


class SharedRow(Struct):
    """One object, and every cluster in which it is stuck."""

    key: Key
    state: State
    reasons: list[str]
    opened: int
    clusters: list[str]
    quiet_in: list[str]
    last_seen_in: list[str]
    """Those of its clusters that have stopped reporting."""
    rows: dict[str, Row]
    """By cluster."""


class Fleet(Struct):
    time: int
    clusters: list[Cluster]
    objects: list[SharedRow]
    counts: Counts
    by_kind: dict[str, Counts]
    trend: list[tuple[str, int | None]]
    carried: Trend
    """How much of each day's count is the last word of clusters that had no scan that day."""


def _sum(many: Iterable[Counts]) -> Counts:
    total = dict.fromkeys(State, 0)
    for counts in many:
        for state, count in counts.items():
            total[state] += count
    return total


def root_rows(stored: StoredState, now: int) -> list[Row]:
    """The open incidents, and the objects on which others wait, whether stuck or not."""
    episodes = stored.open_episodes()
    roots = {episode.root for episode in episodes.values() if episode.waits}
    return [row_of(stored, episode, now) for key, episode in episodes.items() if key in roots]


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
    counts = _sum(one.counts for one in stored.kinds)
    return Cluster(
        name=stored.cluster,
        standing="quiet" if now - stored.last_run > quiet_after else standing,
        last_run=stored.last_run,
        problem=", ".join(problems[:3]) or None,
        counts=counts,
        stuck=[row_of(stored, one, now) for one in stored.stuck_objects()],
        trend=stored.trend,
        by_kind={one.kind: one.counts for one in stored.kinds},
        sinks=tuple(name for name, sink in stored.sinks.items() if not sink.absent_since),
        roots=root_rows(stored, now),
        unread=tuple(one.kind for one in stored.kinds if one.status != "ok"),
        is_empty=not (problems or any(counts.values())),
    )


def narrowed(cluster: Cluster, route: Route, policy: Policy) -> Cluster:
    """One team's share. A state does not say whose its synced objects are."""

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
        return replace(
            cluster, standing="blind", problem=problem, stuck=[], counts={}, trend={}, by_kind={}
        )
    stuck = list(filter(takes, cluster.stuck))
    counts = _sum({row.state: 1} for row in stuck)
    return replace(cluster, stuck=stuck, counts=counts, trend={}, by_kind={})


def _badness(cluster: Cluster) -> tuple[int, int, int, str]:
    blocked = sum(row.state is State.BLOCKED for row in cluster.stuck)
    rank = _WORST_STANDING_FIRST.index(cluster.standing)
    return rank, -len(cluster.stuck), -blocked, cluster.name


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


def survey(clusters: Sequence[Cluster], expected: Sequence[str], now: int) -> Fleet:
    # An unreadable state is known by its path, in which the cluster's name is likely to stand.
    paths = [cluster.name for cluster in clusters if cluster.standing == "unreadable"]
    missing = set(expected) - {cluster.name for cluster in clusters}
    missing -= {part for path in paths for part in (*path.split("/"), PurePosixPath(path).stem)}
    ordered = sorted([*clusters, *(Cluster(n, "never reported") for n in missing)], key=_badness)
    places: dict[Key, list[tuple[str, Row]]] = defaultdict(list)
    stopped = {cluster.name for cluster in clusters if cluster.standing == "quiet"}
    for cluster in ordered:
        for row in cluster.stuck:
            places[row.key].append((cluster.name, row))
    objects = [
        SharedRow(
            key=key,
            state=min((row.state for _, row in found), key=lambda one: one is not State.BLOCKED),
            reasons=sorted({row.description.reason or "" for _, row in found}),
            opened=min(row.opened for _, row in found),
            clusters=sorted({name for name, _ in found}),
            quiet_in=sorted({name for name, row in found if row.quiet}),
            last_seen_in=sorted({name for name, _ in found} & stopped),
            rows=dict(found),
        )
        for key, found in places.items()
    ]
    objects.sort(key=lambda one: (-len(one.clusters), one.opened, one.key))
    counts = _sum(cluster.counts for cluster in ordered)
    kinds = dict.fromkeys(kind for cluster in ordered for kind in cluster.by_kind)
    by_kind = {kind: _sum(one.by_kind.get(kind, {}) for one in ordered) for kind in kinds}
    return Fleet(now, ordered, objects, counts, by_kind, *_trend(ordered, now))
