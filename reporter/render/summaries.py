"""The digest and the fleet as the plain values that templates and JSON get."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import ceil
from operator import itemgetter

from msgspec.structs import asdict, replace

from reporter.notify.digest import Day, Digest, Trial
from reporter.notify.fleet import Cluster, Fleet, sum_counts
from reporter.notify.rows import Row, by_root
from reporter.notify.stored import KindSummary, Lost
from reporter.render.guides import kind_guide
from reporter.render.views import Guide, View, identity, row_view, time_or_none
from reporter.render.words import counted, counts_text, few, joined, plural
from reporter.rules.findings import STUCK, Counts, Description, State
from reporter.rules.kinds import Kinds
from reporter.rules.ordering import natural
from reporter.rules.scans import Scope
from reporter.rules.times import DAY, HOUR, format_age, format_time
from reporter.tracking.silences import Silence
from reporter.tracking.tracked import TrackedScan

OBJECT_LISTS = ("attention", "unknown", "recovered", "gone", "quiet")
_BARS = "▁▂▃▄▅▆▇█"


def plain_counts(counts: Counts) -> dict[str, int]:
    return {str(state): counts.get(state, 0) for state in State}


def kind_view(summary: KindSummary, before: Counts | None = None) -> View:
    changes = None
    if before is not None and summary.status == "ok":
        changes = {state: summary.counts[state] - before.get(state, 0) for state in State}
    forbidden = f"forbidden, see {summary.grant}" if summary.grant else "forbidden"
    problem = {"failed": "its list failed", "forbidden": forbidden}.get(summary.status)
    words = counts_text(summary.counts, changes)
    if problem:
        words = f"{words}; incomplete: {problem}" if any(summary.counts.values()) else problem
    return {
        "kind": summary.kind,
        "status": summary.status,
        "counts": plain_counts(summary.counts),
        "changes": changes and plain_counts(changes),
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


def headline(
    scan: TrackedScan, kinds: Sequence[KindSummary], stuck: int, more: Sequence[str], calm: str
) -> str:
    """It is `calm` only if there were objects and each could be judged."""
    totals = sum_counts(one.counts for one in kinds)
    unread, frozen = sum(one.status != "ok" for one in kinds), sum(one.frozen for one in kinds)
    troubles = {
        f"need{'s' * (stuck == 1)} a person": stuck,
        f"kind{'s' * (unread > 1)} cannot be read": unread,
        "frozen": frozen,
        "with no usable status": totals.get(State.UNKNOWN, 0) - frozen,
    }
    stopped = [f"{controller} seems to have stopped" for controller in scan.stopped]
    if not any(totals.values()):
        calm = "nothing matched" if is_narrowed(scan.scope) else "no objects to report on"
    words = ", ".join([*stopped, *counted(troubles), *more]) or calm
    words = joined("; ", words, _not_checked(scan.unchecked))
    part = scope_view(scan.scope)["summary"].removeprefix("all namespaces; ")
    return f"{words} (only {part})" if is_narrowed(scan.scope) else words


def silence_view(one: Silence, now: int) -> View:
    """Of one that recurs, the present stretch or else the next."""
    start, until = one.start or None, one.until or None
    if one.during:
        start = None if one.during.active_until(now) else one.during.next_start(now)
        until = one.during.active_until(start or now)
    return {
        "pattern": one.pattern,
        "until": time_or_none(until),
        "comment": one.comment,
        "by": one.by,
        "from": format_time(start) if start and start > now else None,
        "schedule": one.during and str(one.during),
    }


def _trend_view(trend: Sequence[Day], stuck_now: int) -> View:
    peak = max(day.count or 0 for day in trend)
    bars = (
        "·" if day.count is None else _BARS[ceil(day.count * (len(_BARS) - 1) / max(peak, 1))]
        for day in trend
    )
    days = list(map(asdict, trend))
    return {"trend": days, "sparkline": "".join(bars), "peak": peak, "stuck_now": stuck_now}


def _verdict(digest: Digest) -> str:
    scan, remarks, last = digest.scan, digest.remarks, digest.last_run
    more = ["the cluster cannot be read"] if scan.error else []
    more += [plural(len(digest.incidents), "incident")] if digest.incidents else []
    more += counted({"not fully checked": remarks["undecided"], "kept quiet": len(digest.quiet)})
    if last is not None:
        more.append(f"no run for {format_age(scan.time - last)}" if last else "no run is on record")
    totals = counts_text(sum_counts(one.counts for one in digest.kinds))
    manual = f" ({remarks['manual']} with auto-sync off)" if remarks["manual"] else ""
    calm = f"{'nothing stuck' if scan.unchecked else 'all well'}, {totals}{manual}"
    return headline(scan, digest.kinds, len(digest.attention), more, calm)


def _lost_views(digest: Digest) -> list[View]:
    views = []
    for sink, lost in digest.lost.items():
        before = asdict(digest.lost_before.get(sink, Lost()))
        counts = {why: count - before[why] for why, count in asdict(lost).items()}
        if words := ", ".join(f"{count} {why}" for why, count in counts.items() if count):
            views.append({"sink": sink, **counts, "summary": words})
    return views


def _trial_view(trial: Trial, now: int) -> View:
    span = now - trial.since
    is_a_day = abs(span - DAY) <= HOUR
    when = "since yesterday" if is_a_day else f"in the last {format_age(span)}"
    if trial.is_pager:
        times = {1: "once", 2: "twice"}.get(trial.alerts, f"{trial.alerts} times")
        what = f"would have paged {times}" if trial.alerts else "would not have paged"
    else:
        what = f"would have been sent {plural(trial.alerts, 'alert')}"
    return {"sink": trial.sink, "alerts": trial.alerts, "summary": f"{trial.sink} {what} {when}"}


def _under_roots(digest: Digest, guide: Guide) -> Iterator[View]:
    """What needs a person. One entry counts all that waits on a root, even if quiet or pending."""
    waiting = by_root([*digest.attention, *digest.quiet, *digest.pending])
    heard = [one for one in digest.incidents if not all(row.quiet for row in waiting[one.key])]
    rows = [*heard, *digest.attention]
    listed = {row.key for row in rows if not row.root}
    for row in rows:
        if not row.root:
            yield row_view(row, digest.time, guide, waiting[row.key])
        elif row.root not in listed and len(waiting[row.root]) == 1:
            yield row_view(row, digest.time, guide)
        elif row.root not in listed:
            # The root is quiet, not stuck or another team's, so its first waiter gives the entry.
            listed.add(row.root)
            said = Description(row.state, detail="not converged, and holding up others")
            root = replace(row, key=row.root, description=said, again=False)
            yield row_view(root, digest.time, guide, waiting[row.root]) | {"stands_for_root": True}


def digest_view(digest: Digest, guide: Guide, *, grouped: bool) -> View:
    now, scan, lost = digest.time, digest.scan, _lost_views(digest)
    frozen, manual = digest.remarks["frozen"], digest.remarks["manual"]
    remarks = [f"Status frozen on {frozen}: is the controller running?"] if frozen else []
    remarks += [f"Synced with auto-sync off: {manual}"] if manual else []
    remarks += ["Not delivered to {sink}: {summary}".format(**one) for one in lost]
    shadow = [_trial_view(one, now) for one in digest.trials]
    remarks += [f"In shadow: {one['summary']}" for one in shadow]
    lists = {
        name: [row_view(row, now, guide) for row in getattr(digest, name)] for name in OBJECT_LISTS
    }
    if grouped:
        lists["attention"] = list(_under_roots(digest, guide))
    stuck_now = sum(row.state in STUCK for row in (*digest.attention, *digest.quiet))
    return {
        "cluster": digest.cluster,
        **_trend_view(digest.trend, stuck_now),
        "time": format_time(now),
        "since": format_time(digest.since),
        "scope": scope_view(scan.scope),
        "verdict": _verdict(digest),
        "all_well": digest.is_idle and not scan.unchecked,
        "stopped": list(scan.stopped),
        "not_checked": list(scan.unchecked),
        "error": scan.error,
        "kinds": [kind_view(one, digest.counts_before.get(one.kind)) for one in digest.kinds],
        **lists,
        "incidents": [row.reason for row in digest.incidents],
        "silences": [silence_view(one, now) for one in digest.silences],
        "manual": manual,
        "frozen": frozen,
        "undecided": digest.remarks["undecided"],
        "lost": lost,
        "shadow": shadow,
        "remarks": remarks,
    }


def _cluster_view(cluster: Cluster, now: int) -> View:
    totals = sum_counts(one.counts for one in cluster.kinds)
    is_empty = bool(cluster.last_run) and not (cluster.problem or any(totals.values()))
    words = {
        "never reported": "has never reported",
        "unreadable": f"state unreadable: {cluster.problem}",
        "quiet": f"not reporting for {format_age(now - cluster.last_run)}",
        "blind": f"{cluster.problem}",
    }.get(cluster.standing, "its last scan found no objects" if is_empty else None)
    incidents = [row.reason for row in cluster.rows if row.is_incident]
    unknown = totals.get(State.UNKNOWN, 0)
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
        "last_run": time_or_none(cluster.last_run),
        "problem": cluster.problem,
        "counts": plain_counts(cluster.counts),
        "stuck": len(cluster.stuck),
        "known": bool(cluster.last_run),
        "empty": is_empty,
        "unknown": unknown,
        "not_checked": list(cluster.unchecked),
        "incidents": incidents,
        "shards": cluster.shards,
        "summary": "; ".join(str(part) for part in parts if part) or "nothing stuck",
    }


def _shared_view(rows: Sequence[Row], now: int, kinds: Kinds) -> View:
    """One object, from its row in each cluster."""

    def since(opened: int) -> View:
        return {"first_seen": format_time(opened), "age": format_age(now - opened)}

    return kind_guide(kinds, identity(rows[0].key)) | {
        "state": str(rows[0].state),
        "states": dict(Counter(str(row.state) for row in rows)),
        "reasons": list(dict.fromkeys(row.reason or "" for row in rows)),
        **since(min(row.opened for row in rows)),
        "clusters": sorted((row.cluster for row in rows), key=natural),
        "by_cluster": [
            {"cluster": row.cluster, "state": str(row.state), "reason": row.reason}
            | since(row.opened)
            for row in rows
        ],
        "quiet_in": sorted((row.cluster for row in rows if row.quiet), key=natural),
        "last_seen_in": sorted((row.cluster for row in rows if row.last_seen), key=natural),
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
    return _trend_view(fleet.trend, sum(map(len, fleet.objects))) | {
        "time": format_time(fleet.time),
        "verdict": f"{plural(len(clusters), 'cluster')}, {troubles or 'all well'}",
        "all_well": not unwell,
        "counts": plain_counts(sum_counts(one.counts for one in fleet.clusters)),
        "clusters": clusters,
        "unwell": unwell,
        "well": len(clusters) - len(unwell),
        "objects": [_shared_view(rows, fleet.time, kinds) for rows in fleet.objects],
    }
