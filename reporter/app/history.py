"""Looks back over the history in stored states. It writes none."""

from collections.abc import Iterable

from msgspec.structs import replace

from reporter.notify.fleet import Cluster
from reporter.render.history import Coverage
from reporter.rules.findings import Description, Destination, Extras
from reporter.rules.times import format_time
from reporter.tracking.episodes import Clock, Episode
from reporter.tracking.figures import Period
from reporter.tracking.history import Record
from reporter.tracking.stored import Lost, StoredState


def history_gap(stored: StoredState, start: int) -> str | None:
    """Why episodes that ended after `start` may be missing."""
    if not (since := stored.history.since):
        return "no history is kept; see history_age"
    return f"complete only since {format_time(since)}" if since > start else None


def coverage_of(stored: StoredState, period: Period, quiet_after: float) -> Coverage:
    gaps = [history_gap(stored, period.start)]
    if period.end - stored.last_scan > quiet_after:
        last = format_time(stored.last_scan)
        gaps.append(f"not scanned since {last}" if stored.last_scan else "never scanned")
    gaps += [f"{one.kind} could not be listed" for one in stored.kinds if one.status != "ok"]
    return Coverage(stored.cluster, stored.history.since, "; ".join(filter(None, gaps)) or None)


def no_coverage(cluster: Cluster) -> Coverage:
    return Coverage(cluster.name, gap=": ".join(filter(None, [cluster.standing, cluster.problem])))


def as_if_digested_at(stored: StoredState, since: int, sinks: Iterable[str]) -> StoredState:
    """A copy in which these sinks had their last digest then, with what has ended since."""
    kept = {(one.key, one.opened) for one in stored.episodes}
    ended = (one for one in stored.history.ended_after(since) if (one.key, one.opened) not in kept)
    # A route that leads to no sink counts losses from the latest digest of any.
    latest = max(stored.sinks.values(), key=lambda record: record.digest_since)
    spare = replace(latest, lost=Lost())
    # No counts were kept from then, so the digest shows no change in them.
    records = {
        name: replace(stored.sinks.get(name, spare), digest_since=since, digest_counts=None)
        for name in sinks
    }
    episodes = sorted([*map(_episode, ended), *stored.episodes], key=lambda one: one.opened)
    return replace(stored, episodes=episodes, sinks=stored.sinks | records)


def _episode(record: Record) -> Episode:
    place = Destination(record.destination) if record.destination else None
    return Episode(
        key=record.key,
        opened=record.opened,
        opened_run=0,
        description=Description(
            record.state,
            record.reason,
            cause=record.cause,
            labels=record.labels,
            extras=Extras(record.diagnosis, destination=place),
        ),
        changed=record.stuck,
        changed_run=0,
        stuck=record.stuck,
        clock=Clock(record.opened),
        audience=record.audience,
        closed=record.closed,
        outcome=record.outcome,
    )
