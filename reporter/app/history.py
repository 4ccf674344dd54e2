"""Looks back over the history in stored states. It writes none."""

from reporter.notify.fleet import Cluster
from reporter.render.history import Coverage
from reporter.rules.times import format_time
from reporter.tracking.figures import Period
from reporter.tracking.stored import StoredState

GAPS_NAMED = 3


def history_gap(stored: StoredState, start: int) -> str | None:
    """Why episodes that ended after `start` may be missing."""
    if not (since := stored.history.since):
        return "no history is kept; see history_age"
    return f"complete only since {format_time(since)}" if since > start else None


def coverage_of(stored: StoredState, period: Period, quiet_after: float) -> Coverage:
    found = stored.history.gaps_within(*period)
    gaps = [history_gap(stored, period.start)]
    for gap in sorted(found, key=lambda one: one.start - one.end)[:GAPS_NAMED]:
        what = f"{gap.kind} not read" if gap.kind else "no scan"
        gaps.append(f"{what} from {format_time(gap.start)} to {format_time(gap.end)}")
    gaps.append(f"{len(found) - GAPS_NAMED} shorter gap(s)" if found[GAPS_NAMED:] else None)
    if period.end - stored.last_scan > quiet_after:
        last = format_time(stored.last_scan)
        gaps.append(f"not scanned since {last}" if stored.last_scan else "never scanned")
    gaps += [f"{one.kind} could not be listed" for one in stored.kinds if one.status != "ok"]
    words = "; ".join(filter(None, gaps)) or None
    return Coverage(stored.cluster, stored.history.since, words, found)


def no_coverage(cluster: Cluster) -> Coverage:
    return Coverage(cluster.name, gap=": ".join(filter(None, [cluster.standing, cluster.problem])))
