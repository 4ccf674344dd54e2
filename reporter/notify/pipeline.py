"""One run's decisions: from the last memory and a scan to the next memory."""

from msgspec import Struct

from reporter.notify import blindness, digest, retention
from reporter.notify.notices import queue_news
from reporter.notify.receipts import doubt_everything_owed
from reporter.notify.routes import Policy
from reporter.notify.sink_records import update_sink_records
from reporter.rules.findings import Scan
from reporter.rules.times import MINUTE, format_age
from reporter.tracking.stored import StoredState
from reporter.tracking.track import advance, scope_id


class Remarks(Struct):
    errors: list[str]
    warnings: list[str]


def decide(stored: StoredState, scan: Scan, policy: Policy) -> Remarks:
    """Bring `memory` up to date, with what each sink is owed."""
    now = scan.time
    remarks = Remarks(scan.errors() + blindness.lost_sight(stored, scan), [])
    if stored.last_run > now + MINUTE:
        step = format_age(stored.last_run - now)
        remarks.warnings.append(f"the clock is {step} behind that of the previous run")
    if stored.scope and not scan.error and stored.scope != scope_id(scan):
        remarks.warnings.append(
            "namespaces, selector or kinds differ from the previous run, so nothing closes as "
            "gone; if shards share this state, give each its own"
        )
    if stored.claim:
        doubt_everything_owed(stored)
        stored.claim = None

    stored.run += 1
    stored.gap = max(0, now - (stored.last_run or now))
    update_sink_records(stored, policy, now, can_see=not scan.error)
    sighted = [] if scan.error else advance(stored, scan, policy)
    queue_news(stored, sighted, policy.routes, now, scan.threshold)
    blindness.update_spells(stored, scan, policy)
    digest.queue_digests(stored, policy, now)
    retention.tidy(stored, policy, now)
    if not scan.error:
        digest.update_trends(stored, policy, now)
        blindness.note_readable(stored, scan)
        stored.kinds, stored.scope, stored.last_scan = digest.summarize(scan), scope_id(scan), now
    stored.last_run, stored.last_error = now, next(iter(remarks.errors), None)
    return remarks
