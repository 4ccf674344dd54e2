"""Notices when the reporter cannot see or cannot tell, and queues one event per spell."""

from reporter.notify.routes import Policy, sink_of
from reporter.rules.scans import Scan
from reporter.rules.times import is_past
from reporter.tracking.stored import Spell, StoredState

CLUSTER = "cluster"
FROZEN_STATUSES = "frozen"
_CAN_FREEZE = {"Application", "Kustomization"}


def lost_sight(stored: StoredState, scan: Scan) -> list[str]:
    """One error for each kind that is forbidden where an earlier run could read it."""
    errors = []
    for name, result in scan.kinds.items():
        before = set(stored.readable.get(name, ()))
        either_is_all = "" in before or ("" in result.refused and before)
        if result.refused and (either_is_all or before & result.refused):
            errors.append(
                f"{name} is forbidden, though an earlier run could read it; "
                f"apply {result.kind.rbac_file}, or leave it out with `kinds:`"
            )
    return errors


def note_readable(stored: StoredState, scan: Scan) -> None:
    if not stored.last_scan:
        stored.never_read = list(scan.kinds)
    for name, result in scan.kinds.items():
        if result.listed:
            stored.readable[name] = sorted(result.listed.union(stored.readable.get(name, ())))
    stored.never_read = [kind for kind in stored.never_read if kind not in stored.readable]


def _troubles(stored: StoredState, scan: Scan, policy: Policy) -> dict[str, tuple[int, str]]:
    """By subject: since when, at the latest, and the words for it."""
    now, troubles = scan.time, {}
    if scan.error:
        troubles[CLUSTER] = now, f"the cluster cannot be read: {scan.error}"
    for name, result in scan.kinds.items():
        if result.status != "ok":
            words = "it is forbidden" if result.status == "forbidden" else "its list fails"
            troubles[f"kind/{name}"] = now, f"{name} cannot be read: {words}"
    counts = {name: result.remarks()["frozen"] for name, result in scan.kinds.items()}
    if frozen := " and ".join(f"{count} {name}" for name, count in counts.items() if count):
        troubles[FROZEN_STATUSES] = now, f"{frozen} status(es) frozen; is the controller running?"
    if scan.stopped:
        troubles[FROZEN_STATUSES] = now, "; ".join(scan.stopped.values())
    for route in policy.all_routes:
        if since := stored.sinks[route.name].failing_since:
            sink = sink_of(route.name)
            troubles[f"sink/{sink}"] = since, f"sink '{sink}' is failing"
    return troubles


def update_spells(stored: StoredState, scan: Scan, policy: Policy) -> None:
    now, troubles = scan.time, _troubles(stored, scan, policy)
    may_be_frozen = any(scan.kinds[kind].status != "ok" for kind in _CAN_FREEZE & scan.kinds.keys())
    trackers = {name for name, record in stored.sinks.items() if record.tracks}
    ongoing = {spell.subject: spell for spell in stored.spells if not spell.ended}
    for subject, spell in ongoing.items():
        # Not being able to look is not the end of a trouble.
        unchecked = (scan.error and not subject.startswith("sink/")) or (
            subject == FROZEN_STATUSES and may_be_frozen
        )
        if subject not in troubles and not unchecked:
            spell.ended = now
            spell.owed_end = [sink for sink in spell.queued if sink in trackers]
            spell.owed = [sink for sink in spell.owed if sink not in trackers]
    for subject, (since, detail) in troubles.items():
        if subject not in ongoing:
            ongoing[subject] = Spell(subject, since, stored.run, detail)
            stored.spells.append(ongoing[subject])
        spell = ongoing[subject]
        spell.since, spell.detail = min(spell.since, now), detail
        has_lasted = subject == FROZEN_STATUSES and scan.stopped
        for route in policy.routes:
            wants = "blind" in route.events and subject != f"sink/{route.name}"
            if (
                wants
                and route.name not in spell.queued
                and (has_lasted or is_past(now - spell.since, scan.threshold))
            ):
                spell.queued.append(route.name)
                spell.owed.append(route.name)
    stored.spells = [
        spell
        for spell in stored.spells
        if not spell.ended
        or spell.owed_end
        or (spell.owed and now - spell.ended <= policy.backlog_age)
    ]
