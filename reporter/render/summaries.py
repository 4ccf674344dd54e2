"""The digest and the fleet as the plain values that templates and JSON get."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter

from msgspec.structs import asdict

from reporter.notify.digest import Digest
from reporter.notify.fleet import Cluster, Fleet, SharedRow, sum_counts
from reporter.notify.rows import Row
from reporter.render.guides import kind_guide
from reporter.render.views import (
    Guide,
    View,
    counts_text,
    identity,
    object_view,
    plural,
    root_view,
    under_roots,
)
from reporter.rules.findings import Counts, Key, State
from reporter.rules.kinds import Kinds
from reporter.rules.scans import Scan, Scope
from reporter.rules.times import format_age, format_time
from reporter.tracking.silences import Silence
from reporter.tracking.stored import KindSummary, Lost, Trend

OBJECT_LISTS = ("attention", "unknown", "recovered", "gone", "quiet")
DIGEST_LISTS = (*OBJECT_LISTS, "silences")
FLEET_LISTS = ("unwell", "objects")
_BARS = "▁▂▃▄▅▆▇█"


def plain_counts(counts: Counts) -> dict[str, int]:
    return {str(state): counts.get(state, 0) for state in State}


def kind_view(summary: KindSummary, changes: Counts | None = None) -> View:
    forbidden = f"forbidden, see {summary.grant}" if summary.grant else "forbidden"
    problem = {"failed": "its list failed", "forbidden": forbidden}.get(summary.status)
    words = counts_text(summary.counts, changes)
    if problem:
        words = f"{words}; incomplete: {problem}" if any(summary.counts.values()) else problem
    return {
        "kind": summary.kind,
        "status": summary.status,
        "counts": plain_counts(summary.counts),
        "changes": None if changes is None else plain_counts(changes),
        "summary": words,
    }


def is_narrowed(scope: Scope) -> bool:
    return bool(scope.namespaces or scope.selector or scope.chosen_kinds)


def scope_view(scope: Scope) -> View:
    def named(noun: str, names: Sequence[str]) -> str:
        return f"{noun}{'s' * (len(names) > 1)} {', '.join(names)}" if names else ""

    parts = [
        named("namespace", scope.namespaces) or "all namespaces",
        scope.selector and f"selector {scope.selector}",
        named("kind", scope.chosen_kinds),
    ]
    return {
        "namespaces": list(scope.namespaces),
        "selector": scope.selector or None,
        "kinds": list(scope.chosen_kinds),
        "narrowed": is_narrowed(scope),
        "summary": "; ".join(filter(None, parts)),
    }


def _not_checked(kinds: Sequence[str]) -> str:
    return f"not checked, for lack of the right to list: {', '.join(kinds)}" if kinds else ""


def gaps(kinds: Sequence[KindSummary]) -> list[str]:
    unread, frozen = sum(one.status != "ok" for one in kinds), sum(one.frozen for one in kinds)
    return counted({f"kind{'s' * (unread > 1)} cannot be read": unread, "frozen": frozen})


def headline(
    of: Scan | Digest, kinds: Sequence[KindSummary], stuck: int, more: Sequence[str], calm: str
) -> str:
    """It is `calm` only if there were objects and each could be judged."""
    totals = sum_counts(one.counts for one in kinds)
    unknown = totals.get(State.UNKNOWN, 0) - sum(one.frozen for one in kinds)
    parts = [f"{controller} seems to have stopped" for controller in of.stopped]
    parts += counted({f"need{'s' * (stuck == 1)} a person": stuck})
    parts += [*gaps(kinds), *counted({"with no usable status": unknown}), *more]
    if not any(totals.values()):
        calm = "nothing matched" if is_narrowed(of.scope) else "no objects to report on"
    words = "; ".join(filter(None, [", ".join(parts) or calm, _not_checked(of.unchecked)]))
    part = scope_view(of.scope)["summary"].removeprefix("all namespaces; ")
    return f"{words} (only {part})" if is_narrowed(of.scope) else words


def silence_view(one: Silence, now: int) -> View:
    """Of one that recurs, the present stretch or else the next."""
    start, until = one.start or None, one.until or None
    if one.during:
        start = None if one.during.active_until(now) else one.during.next_start(now)
        until = one.during.active_until(start or now)
    return {
        "pattern": one.pattern,
        "until": until and format_time(until),
        "comment": one.comment,
        "by": one.by,
        "from": format_time(start) if start and start > now else None,
        "schedule": one.during and str(one.during),
    }


def _trend_view(trend: Sequence[tuple[str, int | None]], now: int, carried: Trend) -> View:
    peak = max((count or 0 for _, count in trend), default=0)
    bars = (
        "·" if count is None else _BARS[-(-count * (len(_BARS) - 1) // max(peak, 1))]
        for _, count in trend
    )
    days = [{"date": day, "count": n, "carried": carried.get(day, 0)} for day, n in trend]
    return {"trend": days, "sparkline": "".join(bars), "peak": peak, "stuck_now": now}


def counted(counts: Mapping[str, int]) -> list[str]:
    return [f"{count} {words}" for words, count in counts.items() if count > 0]


def few(names: Sequence[str], total: int = 0) -> str:
    return ", ".join(names[:3]) + ", …" * (max(total, len(names)) > len(names[:3]))


def _verdict(digest: Digest) -> str:
    more = ["the cluster cannot be read"] if digest.error else []
    more += [plural(len(digest.incidents), "incident")] if digest.incidents else []
    more += counted({"not fully checked": digest.undecided, "kept quiet": len(digest.quiet)})
    if (last := digest.last_run) is not None:
        more.append(
            f"no run for {format_age(digest.time - last)}" if last else "no run is on record"
        )
    totals = counts_text(sum_counts(one.counts for one in digest.kinds))
    manual = f" ({digest.manual} with auto-sync off)" if digest.manual else ""
    calm = f"{'nothing stuck' if digest.unchecked else 'all well'}, {totals}{manual}"
    return headline(digest, digest.kinds, len(digest.attention), more, calm)


def _lost_views(digest: Digest) -> list[View]:
    views = []
    for sink, lost in digest.lost.items():
        before = asdict(digest.lost_before.get(sink, Lost()))
        counts = {why: count - before[why] for why, count in asdict(lost).items()}
        if words := ", ".join(f"{count} {why}" for why, count in counts.items() if count):
            views.append({"sink": sink, **counts, "summary": words})
    return views


def _by_root(digest: Digest) -> list[tuple[Row, list[Key]]]:
    """What is quiet or still pending is counted under its root, and has no line of its own."""
    unlisted = {row.key: row for row in (*digest.quiet, *digest.pending) if row.waits}
    heard = {row.root for row in (*digest.attention, *digest.pending) if not row.quiet}
    incidents = [row for row in digest.incidents if row.key in heard]
    entries = under_roots([*digest.attention, *unlisted.values()], incidents)
    return [(row, waiting) for row, waiting in entries if row.key not in unlisted]


def digest_view(digest: Digest, guide: Guide, *, grouped: bool) -> View:
    now = digest.time

    def row_view(row: Row, waiting: Sequence[Key] = ()) -> View:
        view = object_view(row, now, guide, [] if row.waits else waiting) | {
            "new": row.new,
            "quiet": row.quiet,
            "silenced_until": format_time(row.silenced_until) if row.silenced_until else None,
            "stands_for_root": False,
        }
        view = root_view(view, row.root, waiting, guide) if row.waits else view
        return view | {"again": row.again and not view["stands_for_root"]}

    lost = _lost_views(digest)
    remarks = [f"Synced with auto-sync off: {digest.manual}"] if digest.manual else []
    remarks += ["Not delivered to {sink}: {summary}".format(**one) for one in lost]
    if frozen := sum(one.frozen for one in digest.kinds):
        remarks.insert(0, f"Status frozen on {frozen}: is the controller running?")
    lists = {name: [row_view(row) for row in getattr(digest, name)] for name in OBJECT_LISTS}
    if grouped:
        lists["attention"] = [row_view(row, waiting) for row, waiting in _by_root(digest)]
    return _trend_view(digest.trend, digest.stuck_now, {}) | {
        "time": format_time(now),
        "since": format_time(digest.since),
        "scope": scope_view(digest.scope),
        "verdict": _verdict(digest),
        "all_well": digest.is_idle and not digest.unchecked,
        "stopped": digest.stopped,
        "not_checked": list(digest.unchecked),
        "error": digest.error,
        "kinds": [kind_view(one, digest.changes.get(one.kind)) for one in digest.kinds],
        **lists,
        "incidents": [row.description.reason for row in digest.incidents],
        "silences": [silence_view(one, digest.time) for one in digest.silences],
        "manual": digest.manual,
        "frozen": frozen,
        "undecided": digest.undecided,
        "lost": lost,
        "remarks": remarks,
    }


def _cluster_view(cluster: Cluster, now: int) -> View:
    words = {
        "never reported": "has never reported",
        "unreadable": f"state unreadable: {cluster.problem}",
        "quiet": f"not reporting for {format_age(now - cluster.last_run)}",
        "blind": f"{cluster.problem}",
    }.get(cluster.standing, "its last scan found no objects" if cluster.is_empty else None)
    incidents = [row.description.reason for row in cluster.incidents]
    unknown = sum(one.counts.get(State.UNKNOWN, 0) for one in cluster.kinds)
    # A team's share counts none as its own, and is not told the names.
    names = [n for one in cluster.kinds for n in one.unknown if cluster.counts.get(State.UNKNOWN)]
    parts = [
        words,
        *(f"incident {reason}" for reason in incidents),
        any(cluster.counts.values()) and counts_text(cluster.counts),
        unknown and f"unknown: {few(names, unknown) if names else unknown}",
        _not_checked(cluster.unchecked),
        cluster.shards > 1 and f"{cluster.shards} shards",
    ]
    return {
        "name": cluster.name,
        "standing": cluster.standing,
        "last_run": format_time(cluster.last_run) if cluster.last_run else None,
        "problem": cluster.problem,
        "counts": plain_counts(cluster.counts),
        "stuck": len(cluster.stuck),
        "known": bool(cluster.last_run),
        "empty": cluster.is_empty,
        "unknown": unknown,
        "not_checked": list(cluster.unchecked),
        "incidents": incidents,
        "shards": cluster.shards,
        "summary": "; ".join(str(part) for part in parts if part) or "nothing stuck",
    }


def _shared_view(shared: SharedRow, now: int, kinds: Kinds) -> View:
    rows = shared.rows
    return kind_guide(kinds, identity(shared.key)) | {
        "state": str(shared.worst.state),
        "states": dict(Counter(str(row.state) for row in rows.values())),
        "reasons": list(dict.fromkeys(row.description.reason or "" for row in rows.values())),
        "first_seen": format_time(shared.opened),
        "age": format_age(now - shared.opened),
        "clusters": sorted(rows),
        "by_cluster": [
            {"cluster": name, "state": str(row.state), "reason": row.description.reason}
            | {"first_seen": format_time(row.opened), "age": format_age(now - row.opened)}
            for name, row in rows.items()
        ],
        "quiet_in": sorted(name for name, row in rows.items() if row.quiet),
        "last_seen_in": shared.last_seen_in,
    }


_TROUBLES: dict[str, Callable[[View], object]] = {
    "not reporting": lambda cluster: cluster["standing"] not in ("reporting", "blind"),
    "reporting a fault": lambda cluster: cluster["standing"] == "blind",
    "in an incident": itemgetter("incidents"),
    "with objects stuck": itemgetter("stuck"),
    "with objects unknown": itemgetter("unknown"),
    "not fully checked": itemgetter("not_checked"),
    "with no objects": itemgetter("empty"),
}


def fleet_view(fleet: Fleet, kinds: Kinds) -> View:
    clusters = [_cluster_view(cluster, fleet.time) for cluster in fleet.clusters]
    unwell = [one for one in clusters if any(has(one) for has in _TROUBLES.values())]
    counts = {words: len(list(filter(has, clusters))) for words, has in _TROUBLES.items()}
    troubles = ", ".join(counted(counts))
    stuck_now = sum(len(cluster.stuck) for cluster in fleet.clusters)
    return _trend_view(fleet.trend, stuck_now, fleet.carried) | {
        "time": format_time(fleet.time),
        "verdict": f"{plural(len(clusters), 'cluster')}, {troubles or 'all well'}",
        "all_well": not unwell,
        "counts": plain_counts(fleet.counts),
        "clusters": clusters,
        "unwell": unwell,
        "well": len(clusters) - len(unwell),
        "objects": [_shared_view(row, fleet.time, kinds) for row in fleet.objects],
    }
