"""The log of what each sink was sent, or in shadow would have been. It is part of the state."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from reporter.rules.times import DAY
from reporter.tracking.episodes import Stored

KEPT_FOR = 30 * DAY
# Each sink has its own room, so that a storm of webhook events cannot push out a pager's trial.
MOST_ENTRIES = 2000
ALERTS = ("stale", "blocked", "blind", "failure", "comment")
"""The events that tell of new trouble. At a pager, each of these is a page."""


class Sent(Struct, array_like=True, frozen=True, gc=False):
    time: int
    channel: str
    """The Slack channel that the object picked. Empty for the sink's own."""
    event: str
    subject: str
    reason: str = ""
    members: int = 0
    shadow: bool = False


class SentLog(Stored, frozen=True):
    since: int
    """Nothing that was sent after this time is missing."""
    entries: tuple[Sent, ...] = ()
    """Oldest first."""

    def extended(self, entries: Iterable[Sent]) -> "SentLog":
        return SentLog(self.since, (*self.entries, *entries)).newest(MOST_ENTRIES)

    def newest(self, count: int) -> "SentLog":
        if len(self.entries) <= count:
            return self
        cut = len(self.entries) - count
        return SentLog(max(self.since, self.entries[cut - 1].time + 1), self.entries[cut:])


def aged(logs: Mapping[str, SentLog], sinks: Iterable[str], now: int) -> dict[str, SentLog]:
    """A log for each of the sinks, and for each former sink until its entries are too old."""
    cutoff, present = now - KEPT_FOR, {name: SentLog(now) for name in sinks}
    kept = {
        name: SentLog(max(log.since, cutoff), tuple(e for e in log.entries if e.time >= cutoff))
        for name, log in logs.items()
    }
    return present | {name: log for name, log in kept.items() if log.entries or name in present}


def halved(logs: Mapping[str, SentLog]) -> dict[str, SentLog]:
    return {name: log.newest(len(log.entries) // 2) for name, log in logs.items()}
