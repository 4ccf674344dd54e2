"""What is remembered of episodes that were stale or blocked, long after they have ended.

These structs are part of the stored format. Records lie in compressed batches, so that a run in
which nothing ends or expires unpacks none.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.findings import STUCK, Key, State
from reporter.tracking.episodes import Episode
from reporter.tracking.schedule import SHORTEST_ABSENCE, were_runs_missed

BATCH_SIZE = 500


class Record(Struct, array_like=True, frozen=True, gc=False):
    """One episode, described as it was when last seen stale or blocked."""

    key: Key
    opened: int
    """When it was first seen not to be synced."""
    stuck: int
    """When it was first stale or blocked."""
    closed: int
    """Zero while it is open."""
    outcome: str | None
    """`synced` or `gone`."""
    state: State
    reason: str | None
    cause: str | None
    diagnosis: str | None
    destination: str | None
    labels: dict[str, str]
    audience: tuple[str, ...]
    """The sinks whose routes took it."""
    destination_namespace: str | None = None
    project: str | None = None


class Gap(Struct, array_like=True, frozen=True):
    """A time in which no run saw the cluster, or with `kind` the objects of that kind."""

    start: int
    end: int
    kind: str = ""


class Batch(Struct, array_like=True, frozen=True):
    first: int
    last: int
    """The earliest and the latest end among its records."""
    count: int
    data: bytes
    """The records, as JSON under zlib."""

    def records(self) -> list[Record]:
        """A damaged batch gives no records, since it must not stop the runs."""
        try:
            return msgspec.json.decode(zlib.decompress(self.data), type=list[Record])
        except (ValueError, zlib.error):
            return []


class History(Struct, frozen=True, omit_defaults=True):
    since: int = 0
    """No episode that ended after this time is missing. Zero if no history is kept."""
    batches: tuple[Batch, ...] = ()
    """The episodes that have ended, oldest first."""
    recovering: tuple[Record, ...] = ()
    """The records of open episodes that were stuck and are pending again. The episodes no longer
    say why they were stuck."""
    gaps: tuple[Gap, ...] = ()

    def ended_after(self, time: int) -> Iterator[Record]:
        for batch in self.batches:
            if batch.last > time:
                yield from (record for record in batch.records() if record.closed > time)

    def gaps_within(self, start: int, end: int) -> list[Gap]:
        """A kind's gap is stored from its first run, but a brief one does not count."""
        lasting = (gap for gap in self.gaps if gap.end - gap.start > SHORTEST_ABSENCE)
        return [gap for gap in lasting if gap.end > start and gap.start < end]

    def watched(self, kind: str, start: int, end: int) -> int:
        """The seconds between two times, without those in which no run saw objects of this kind."""
        gaps = (gap for gap in self.gaps_within(start, end) if gap.kind in ("", kind))
        return max(0, end - start - sum(min(gap.end, end) - max(gap.start, start) for gap in gaps))

    def follows_a_gap(self, kind: str, time: int) -> bool:
        """What a run found at this time may have happened at any time in the gap before it."""
        return any(gap.end == time and gap.kind in ("", kind) for gap in self.gaps_within(0, time))

    def records_of(self, episodes: Iterable[Episode]) -> list[Record]:
        """One for each episode that has been stale or blocked."""
        earlier = {(one.key, one.opened): one for one in self.recovering}
        return [
            _record(episode, earlier.get((episode.key, episode.opened)))
            for episode in episodes
            if episode.stuck
        ]

    def halved(self) -> "History":
        """The history without its older half. It is unchanged once there is nothing left to give
        up."""
        if not self.batches:
            return History(self.since)
        cut = (len(self.batches) + 1) // 2
        since = max(self.since, *(batch.last for batch in self.batches[:cut]))
        return History(since, self.batches[cut:], self.recovering, self.gaps)

    def scanned(self, now: int, last_scan: int, interval: int, unread: Iterable[str]) -> "History":
        """With the gaps since the last scan, which could not read the `unread` kinds.

        The schedule is not known, so the `interval` between the two runs before stands for it.
        """
        if not (self.since and 0 < last_scan < now):
            return self
        starts = {gap.kind: gap.start for gap in self.gaps if gap.end == last_scan}
        kinds = [""] if were_runs_missed(now - last_scan, interval) else list(unread)
        earlier = (
            gap for gap in self.gaps_within(0, now) if gap.end != last_scan or gap.kind not in kinds
        )
        latest = (Gap(starts.get(kind, last_scan), now, kind) for kind in kinds)
        return replace(self, gaps=(*earlier, *latest))


def remember(
    history: History, before: Sequence[Episode], after: Sequence[Episode], now: int, max_age: float
) -> History:
    """The history after a run that has moved the episodes from `before` to `after`."""
    if not max_age:
        return History()
    was_open = {one.id: one for one in before if one.stuck and not one.closed}
    moved = [one for one in after if one.id in was_open]
    ended = history.records_of(one for one in moved if one.closed)
    recovering = history.records_of(
        was_open[one.id] for one in moved if not one.closed and one.state not in STUCK
    )
    cutoff = now - int(max_age)
    batches = [kept for batch in history.batches for kept in _trimmed(batch, cutoff)]
    if ended and batches and batches[-1].count < BATCH_SIZE:
        ended = batches.pop().records() + ended
    since = min(max(history.since or now, cutoff), now)
    gaps = tuple(gap for gap in history.gaps if gap.end > cutoff)
    return History(since, (*batches, *_packed(ended)), tuple(recovering), gaps)


def _record(episode: Episode, earlier: Record | None) -> Record:
    if earlier and episode.state not in STUCK:
        return replace(earlier, closed=episode.closed, outcome=episode.outcome)
    said, place = episode.description, episode.description.extras.destination
    # After an upgrade there may be no earlier record. Then the episode's previous state is all that
    # we know.
    state = next((one for one in (said.state, episode.previous) if one in STUCK), None)
    return Record(
        key=episode.key,
        opened=episode.opened,
        stuck=episode.stuck,
        closed=episode.closed,
        outcome=episode.outcome,
        state=state or State.STALE,
        reason=said.reason,
        cause=said.cause,
        diagnosis=said.extras.diagnosis,
        destination=place.cluster if place else None,
        labels=said.labels,
        audience=episode.audience,
        destination_namespace=place.namespace if place else None,
        project=said.extras.project,
    )


def _trimmed(batch: Batch, cutoff: int) -> Iterable[Batch]:
    if batch.first > cutoff:
        return [batch]
    return _packed([record for record in batch.records() if record.closed > cutoff])


def _packed(records: Sequence[Record]) -> Iterator[Batch]:
    for start in range(0, len(records), BATCH_SIZE):
        some = records[start : start + BATCH_SIZE]
        ends = [record.closed for record in some]
        yield Batch(min(ends), max(ends), len(some), zlib.compress(msgspec.json.encode(some)))
