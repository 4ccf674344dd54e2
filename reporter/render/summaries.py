"""The digest and the fleet as the plain values that templates and JSON get."""

from collections.abc import Sequence

from msgspec.structs import asdict

from reporter.notify.digest import Digest, Row
from reporter.notify.fleet import Cluster, Fleet, SharedRow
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
from reporter.rules.scans import Scope
from reporter.rules.times import format_age, format_time
from reporter.tracking.silences import Silence
from reporter.tracking.stored import KindSummary, Lost, Trend

DIGEST_LISTS = ("attention", "recovered", "quiet", "silences")
FLEET_LISTS = ("unwell", "objects")
_BARS = "▁▂▃▄▅▆▇█"


def plain_counts(counts: Counts) -> dict[str, int]:
    return {str(state): counts.get(state, 0) for state in State}


def _unreadable_words(summary: KindSummary) -> str:
    if summary.status == "failed":
        return "its list failed"
    return f"forbidden, see {summary.grant}" if summary.grant else "forbidden"


def kind_view(summary: KindSummary, changes: Counts | None = None) -> View:
    problem = None if summary.status == "ok" else _unreadable_words(summary)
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
        "narrowed": bool(scope.namespaces or scope.selector or scope.chosen_kinds),
        "summary": "; ".join(filter(None, parts)),
    }


def within(scope: Scope, verdict: str) -> str:
    """A headline about part of a cluster says which part."""
    view = scope_view(scope)
    part = view["summary"].removeprefix("all namespaces; ")
    return f"{verdict} (only {part})" if view["narrowed"] else verdict


def nothing_found(scope: Scope) -> str:
    return "nothing matched" if scope_view(scope)["narrowed"] else "no objects to report on"


def gaps(kinds: Sequence[KindSummary]) -> list[str]:
    """What a headline must own up to."""
    unread, frozen = sum(one.status != "ok" for one in kinds), sum(one.frozen for one in kinds)
    counted = {f"{plural(unread, 'kind')} cannot be read": unread, f"{frozen} frozen": frozen}
    return [words for words, count in counted.items() if count]


def silence_view(one: Silence) -> View:
    return {
        "pattern": one.pattern,
        "until": format_time(one.until),
        "comment": one.comment,
        "by": one.by,
    }


def _trend_view(trend: Sequence[tuple[str, int | None]], carried: Trend | None = None) -> View:
    peak = max((count or 0 for _, count in trend), default=0)
    bars = (
        "·" if count is None else _BARS[-(-count * (len(_BARS) - 1) // max(peak, 1))]
        for _, count in trend
    )
    days: list[View] = [{"date": day, "count": count} for day, count in trend]
    if carried is not None:
        days = [day | {"carried": carried.get(day["date"], 0)} for day in days]
    return {"trend": days, "sparkline": "".join(bars), "peak": peak}


def needs_a_person(count: int) -> str:
    return f"{count} need{'s' if count == 1 else ''} a person"


def _verdict(digest: Digest) -> str:
    totals = {state: sum(one.counts[state] for one in digest.kinds) for state in State}
    parts = [
        digest.error and "the cluster cannot be read",
        digest.attention and needs_a_person(len(digest.attention)),
        *gaps(digest.kinds),
        digest.quiet and f"{len(digest.quiet)} kept quiet",
    ]
    if any(parts):
        return ", ".join(str(part) for part in parts if part)
    if not any(totals.values()):
        return nothing_found(digest.scope)
    if totals[State.UNKNOWN] == sum(totals.values()):
        return f"no usable status, {counts_text(totals)}"
    manual = f" ({digest.manual} with auto-sync off)" if digest.manual else ""
    return (
        f"{'nothing stuck' if totals[State.UNKNOWN] else 'all well'}, {counts_text(totals)}{manual}"
    )


def _lost_views(digest: Digest) -> list[View]:
    views = []
    for sink, lost in digest.lost.items():
        before = asdict(digest.lost_before.get(sink, Lost()))
        counts = {why: count - before[why] for why, count in asdict(lost).items()}
        if words := ", ".join(f"{count} {why}" for why, count in counts.items() if count):
            views.append({"sink": sink, **counts, "summary": words})
    return views


def digest_view(digest: Digest, guide: Guide, *, grouped: bool) -> View:
    now = digest.time
    stuck = {row.key for row in (*digest.attention, *digest.quiet) if not row.closed}
    again = stuck.intersection(row.key for row in digest.recovered)

    def row_view(row: Row, waiting: Sequence[Key] = ()) -> View:
        until = format_time(row.silenced_until) if row.silenced_until else None
        own = {
            "new": row.new,
            "quiet": row.quiet,
            "silenced_until": until,
            "stands_for_root": False,
        }
        view = object_view(row, now, guide, [] if row.waits else waiting) | own
        view = root_view(view, waiting, guide) if row.waits else view
        return view | {"again": row.key in again and not view["stands_for_root"]}

    attention = (
        under_roots(digest.attention, digest.incidents)
        if grouped
        else [(r, []) for r in digest.attention]
    )
    return _trend_view(digest.trend) | {
        "time": format_time(now),
        "since": format_time(digest.since),
        "scope": scope_view(digest.scope),
        "verdict": within(digest.scope, _verdict(digest)),
        "all_well": digest.all_well,
        "error": digest.error,
        "kinds": [kind_view(one, digest.changes.get(one.kind)) for one in digest.kinds],
        "attention": [row_view(row, waiting) for row, waiting in attention],
        "recovered": [row_view(row) for row in digest.recovered],
        "quiet": [row_view(row) for row in digest.quiet],
        "silences": [silence_view(one) for one in digest.silences],
        "manual": digest.manual,
        "frozen": sum(one.frozen for one in digest.kinds),
        "undecided": digest.undecided,
        "lost": _lost_views(digest),
    }


def _cluster_view(cluster: Cluster, now: int) -> View:
    words = {
        "never reported": "has never reported",
        "unreadable": f"state unreadable: {cluster.problem}",
        "quiet": f"not reporting for {format_age(now - cluster.last_run)}",
        "blind": f"{cluster.problem}",
    }.get(cluster.standing, "its last scan found no objects" if cluster.is_empty else None)
    counts = counts_text(cluster.counts) if any(cluster.counts.values()) else None
    return {
        "name": cluster.name,
        "standing": cluster.standing,
        "last_run": format_time(cluster.last_run) if cluster.last_run else None,
        "problem": cluster.problem,
        "counts": plain_counts(cluster.counts),
        "stuck": len(cluster.stuck),
        "known": bool(cluster.last_run),
        "empty": cluster.is_empty,
        "summary": "; ".join(filter(None, [words, counts])) or "nothing stuck",
    }


def _shared_view(row: SharedRow, now: int, kinds: Kinds) -> View:
    return kind_guide(kinds, identity(row.key)) | {
        "state": str(row.state),
        "reasons": row.reasons,
        "first_seen": format_time(row.opened),
        "age": format_age(now - row.opened),
        "clusters": row.clusters,
        "quiet_in": row.quiet_in,
        "last_seen_in": row.last_seen_in,
    }


def fleet_view(fleet: Fleet, kinds: Kinds) -> View:
    clusters = [_cluster_view(cluster, fleet.time) for cluster in fleet.clusters]
    unwell = [
        one for one in clusters if one["stuck"] or one["empty"] or one["standing"] != "reporting"
    ]
    silent = sum(one["standing"] not in ("reporting", "blind") for one in clusters)
    blind = sum(one["standing"] == "blind" for one in clusters)
    stuck = sum(bool(one["stuck"]) for one in clusters)
    parts = [(silent, "not reporting"), (blind, "reporting a fault"), (stuck, "with objects stuck")]
    parts.append((sum(one["empty"] for one in clusters), "with no objects"))
    troubles = ", ".join(f"{count} {words}" for count, words in parts if count)
    return _trend_view(fleet.trend, fleet.carried) | {
        "time": format_time(fleet.time),
        "verdict": f"{plural(len(clusters), 'cluster')}, {troubles or 'all well'}",
        "all_well": not unwell,
        "counts": plain_counts(fleet.counts),
        "clusters": clusters,
        "unwell": unwell,
        "well": len(clusters) - len(unwell),
        "objects": [_shared_view(row, fleet.time, kinds) for row in fleet.objects],
    }
