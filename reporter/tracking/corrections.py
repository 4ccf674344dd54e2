"""Drift that is corrected again and again, so that nearly every run sees the object synced."""

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.findings import Age, Finding, State, Verdict
from reporter.rules.kinds.argo import HEALS_OF_A_LOOP
from reporter.rules.reasons import traits
from reporter.rules.times import format_age, is_past


class Corrections(Struct, frozen=True, gc=False):
    """The corrections of one object since its last deploy, each within a threshold of the last."""

    first: int
    last: int
    until: int
    """One threshold after the last correction. If no other has come by then, all are forgotten."""
    count: int = 0
    """How many corrections have followed the first."""
    counter: int = 0
    """The controller's own count of self-heals, as it stood at the last correction."""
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
    if not (is_green or traits(verdict.reason).between_corrections):
        return verdict
    if corrections.count >= HEALS_OF_A_LOOP and is_past(span, finding.threshold):
        times = max(corrections.counter, corrections.count + 1)
        wording = f"something else keeps changing it: corrected {times} times in {{}}"
        detail = wording.format(format_age(span))
        return replace(
            verdict,
            state=State.STALE,
            reason=corrections.reason,
            detail=detail,
            since=corrections.first,
            age=Age(detail, wording),
            doubtful=False,
            deployed=0,
        )
    # One needless self-heal often follows an ordinary sync, so a first one shows nothing.
    has_recurred = corrections.count or corrections.counter > 1
    if is_green and has_recurred and seen_differing and corrections.last >= seen_differing:
        detail = "something else keeps changing it"
        return replace(verdict, state=State.PENDING, reason=corrections.reason, detail=detail)
    return verdict
