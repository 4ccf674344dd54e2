"""One run's decisions: from the last memory and a scan to the next memory."""

from msgspec import Struct

from reporter.core import backlog, blindness, digest
from reporter.core.announce import queue_news
from reporter.core.episodes import advance, scope_id
from reporter.core.memory import Memory
from reporter.core.model import Scan
from reporter.core.policy import Policy
from reporter.core.receipts import doubt_everything_owed
from reporter.core.roster import update_roster
from reporter.core.times import MINUTE, format_age


class Remarks(Struct):
    errors: list[str]
    warnings: list[str]


def decide(memory: Memory, scan: Scan, policy: Policy) -> Remarks:
    """Bring `memory` up to date, with what each sink is owed."""
    now = scan.time
    remarks = Remarks(scan.errors() + blindness.lost_sight(memory, scan), [])
    if memory.last_run > now + MINUTE:
        step = format_age(memory.last_run - now)
        remarks.warnings.append(f"the clock is {step} behind that of the previous run")
    if memory.scope and not scan.error and memory.scope != scope_id(scan):
        remarks.warnings.append(
            "namespaces, selector or kinds differ from the previous run, so nothing closes as "
            "gone; if shards share this state, give each its own"
        )
    if memory.claim:
        doubt_everything_owed(memory)
        memory.claim = None

    memory.run += 1
    memory.gap = max(0, now - (memory.last_run or now))
    update_roster(memory, policy, now, can_see=not scan.error)
    sighted = [] if scan.error else advance(memory, scan, policy)
    queue_news(memory, sighted, policy.routes, now, scan.threshold)
    blindness.update_spells(memory, scan, policy)
    digest.queue_digests(memory, policy, now)
    backlog.tidy(memory, policy, now)
    if not scan.error:
        digest.update_trends(memory, policy, now)
        blindness.note_readable(memory, scan)
        memory.kinds, memory.scope, memory.last_scan = digest.summarize(scan), scope_id(scan), now
    memory.last_run, memory.last_error = now, next(iter(remarks.errors), None)
    return remarks
