"""How each object fails, and which objects fail alike."""

from typing import NamedTuple

from msgspec.structs import replace

from reporter.rules.copies import interned
from reporter.rules.explaining.diagnoses import SHARED_FAULTS
from reporter.rules.findings import STUCK, Finding
from reporter.rules.reading.shares import Shared
from reporter.rules.reasons import failure_reason, traits
from reporter.rules.scans import Scan
from reporter.tracking.episodes import Episode, Failure

_PLACE_OF_A_FAULT: dict[str, Shared] = {
    "destination": "destination",
    "webhook": "destination",
    "repository": "host",
}


class Suspect(NamedTuple):
    """A failing object that may become a member of an incident."""

    finding: Finding
    failure: Failure
    is_due: bool = False
    """It has turned stale or blocked in this run, and so is about to be announced."""

    @property
    def fault(self) -> str:
        """What its diagnosis blames, if that is something that many objects can share."""
        return SHARED_FAULTS.get(self.failure.diagnosis or "", "")

    @property
    def way(self) -> str:
        """Objects fail alike if this is the same, and their `place` too."""
        if self.fault:
            return str(self.failure.diagnosis)
        return f"{self.finding.key.kind}/{self.failure.reason}/{self.failure.diagnosis or ''}"

    @property
    def place(self) -> str:
        """A hash of the destination or the host that its diagnosis blames, if it blames one."""
        blamed = _PLACE_OF_A_FAULT.get(self.fault)
        return next((name for what, name in self.finding.shares if what == blamed), "")


def close_in_time(scan: Scan) -> float:
    """Controllers notice one outage object by object, but well within the threshold."""
    return scan.threshold / 2


def is_suspect(episode: Episode, finding: Finding, scan: Scan) -> bool:
    """It is failing, belongs nowhere else, and is not old news."""
    if episode.paused or episode.ignored or finding.waits:
        return False
    if episode.group:
        # A member that has begun to fail in another way may be part of the next incident.
        return bool(episode.strayed) and not traits(episode.reason).routine
    if episode.failed and scan.time - episode.failed > close_in_time(scan):
        return False
    return is_failing(episode, scan)


def is_failing(episode: Episode, scan: Scan) -> bool:
    """Whether a healthy deploy would not look like this. A slow one can be in flight for long."""
    own = traits(episode.reason)
    if episode.state in STUCK or not own.routine:
        return True
    return not own.in_flight and scan.time - episode.clock.since > close_in_time(scan)


def failure_of(episode: Episode, finding: Finding, last_scan: int) -> Failure:
    """How the object fails now. `episode` still has the failure that the last run left."""
    clock, last = episode.clock, episode.failure
    seen = Failure(failure_reason(finding.verdict.reason), clock.seen, finding.diagnosis)
    if last is None:
        # The object was fine at the last scan, whatever date its status gives.
        since = min(max(clock.since, last_scan), clock.seen)
    elif is_same_failure(last, seen):
        is_better = seen.diagnosis or last.diagnosis is None
        return interned(replace(last, diagnosis=seen.diagnosis)) if is_better else last
    elif traits(last.reason).in_flight:
        # Runs that only saw attempts in flight may have missed how each of them ended.
        since = max(last.since, clock.since)
    else:
        since = episode.strayed or clock.seen
    return interned(replace(seen, since=since))


def is_same_failure(last: Failure, seen: Failure) -> bool:
    """Only a new reason or a new diagnosis shows another failure. A retry wipes the message."""
    if seen.diagnosis and last.diagnosis is not None:
        return seen.diagnosis == last.diagnosis
    return seen.reason == last.reason
