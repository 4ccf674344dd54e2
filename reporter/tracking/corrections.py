"""Drift that is corrected again and again, so that nearly every run sees the object synced."""

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.findings import Finding, State, Verdict
from reporter.rules.kinds.argo import HEALS_OF_A_LOOP
from reporter.rules.times import format_age, is_past

# What an object reads between two corrections, or during one.
_SIGNS = ("OutOfSync", "SyncRunning", "SelfHealLoop", "Reconciling", "DriftDetected")


class Corrections(Struct, frozen=True, gc=False):
    """Those of one object since its last deploy, with no quiet threshold between them."""

    first: int
    last: int
    until: int
    """One threshold after the last. With no more by then, they are forgotten."""
    count: int = 0
    """How many have followed the first."""
    counter: int = 0
    """The controller's own count at the last."""
    reason: str = "SelfHealLoop"


def counted(before: Corrections | None, finding: Finding) -> Corrections | None:
    verdict = finding.verdict
    if (latest := verdict.correction) is None:
        is_over = verdict.state is State.SYNCED or (before and verdict.deployed > before.last)
        return None if is_over else before
    until = latest.at + int(finding.threshold)
    # The controller's counter starts again at each revision.
    if before is None or latest.deployed > before.first or latest.counter < before.counter:
        return Corrections(latest.at, latest.at, until, 0, latest.counter, latest.loop_reason)
    more = latest.counter - before.counter if latest.counter else int(latest.at > before.last)
    count = before.count + more
    return replace(before, last=latest.at, until=until, count=count, counter=latest.counter)


def as_loop(finding: Finding, corrections: Corrections, seen_differing: int | None) -> Verdict:
    """`seen_differing` is the last sighting of the object's open episode, if it has one."""
    verdict, span = finding.verdict, corrections.last - corrections.first
    is_green = verdict.state is State.SYNCED
    if not (is_green or verdict.reason in _SIGNS):
        return verdict
    if corrections.count >= HEALS_OF_A_LOOP and is_past(span, finding.threshold):
        times = max(corrections.counter, corrections.count + 1)
        detail = f"put right {times} times, and changed back for {format_age(span)}"
        detail = "Synced for the moment, but " * is_green + detail
        stale = replace(verdict, state=State.STALE, reason=corrections.reason, detail=detail)
        return replace(stale, since=corrections.first, doubtful=False, deployed=0)
    # One needless self-heal often follows an ordinary sync, so a first one shows nothing.
    has_recurred = corrections.count or corrections.counter > 1
    if is_green and has_recurred and seen_differing and corrections.last >= seen_differing:
        detail = "Synced for the moment, but it keeps being changed back"
        return replace(verdict, state=State.PENDING, reason=corrections.reason, detail=detail)
    return verdict
