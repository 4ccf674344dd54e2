"""Notices when the reporter cannot see or cannot tell, and tells each sink once."""

from collections.abc import Iterator

from msgspec.structs import replace

from reporter.notify.alerts import Alert, BlindSpot, Notice, Told
from reporter.notify.quiet import Quieting
from reporter.notify.routes import Route, sink_of
from reporter.notify.run import Run
from reporter.notify.stored import StoredState
from reporter.rules.findings import Description, Key, State
from reporter.rules.reasons import FROZEN
from reporter.rules.scans import Scan
from reporter.rules.times import is_past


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


def watch_blind_spots(stored: StoredState, run: Run) -> StoredState:
    """A blind spot's subject is its reason. That is its name too, unless format 1 named it."""
    now = run.now
    troubles = {subject: (since, words) for subject, since, words in _troubles(stored, run)}
    quieting = Quieting(stored, now)
    ongoing = [spot for spot in stored.blind_spots if not spot.closed]
    heard = {(spot.reason, s) for spot in ongoing for s in spot.told if spot.told[s].announced}
    spots, known = list(stored.blind_spots), {spot.reason for spot in ongoing}
    for subject in (one for one in troubles if one not in known):
        key, said = Key("", "", subject), Description(State.UNKNOWN, subject)
        since = troubles[subject][0]
        spots.append(BlindSpot(key=key, opened=since, opened_run=stored.run, description=said))
    for index, spot in enumerate(spots):
        subject = str(spot.reason)
        if not spot.closed and subject in troubles:
            said = replace(spot.description, detail=troubles[subject][1])
            spot = replace(spot, opened=min(spot.opened, now), description=said)
            news = Told(frozenset(["stale"]), (Notice("stale", now),))
            sinks = [one.name for one in run.policy.routes if _is_due(spot, one, run, quieting)]
            spots[index] = spot.with_told({s: news for s in sinks if (subject, s) not in heard})
            heard |= {(subject, sink) for sink in sinks}
        # Not being able to look is not the end of a trouble.
        elif not spot.closed and (subject.startswith("sink/") or not run.scan.error):
            spots[index] = replace(spot, closed=now)
    return replace(stored, blind_spots=spots)


def _troubles(stored: StoredState, run: Run) -> Iterator[tuple[str, int, str]]:
    """Each one's subject, since when at the latest, and the words for it."""
    scan = run.scan
    if scan.error:
        yield "cluster", scan.time, f"the cluster cannot be read: {scan.error}"
    for name, result in scan.kinds.items():
        if result.status != "ok":
            words = "it is forbidden" if result.status == "forbidden" else "its list fails"
            yield f"kind/{name}", scan.time, f"{name} cannot be read: {words}"
    for subject, freeze in scan.freezes.items():
        yield subject, scan.time, freeze.words
    for route in run.policy.all_routes:
        if since := stored.sinks[route.name].failing_since:
            yield f"sink/{sink_of(route.name)}", since, f"sink '{sink_of(route.name)}' is failing"


def _is_due(spot: Alert, route: Route, run: Run, quieting: Quieting) -> bool:
    subject, is_wanted = str(spot.reason), "blind" in route.events
    if (freeze := run.scan.freezes.get(subject)) is None:
        has_lasted = is_past(run.now - spot.opened, run.scan.threshold)
        return is_wanted and has_lasted and subject != f"sink/{route.name}"
    # Nothing deploys during a freeze, so people hear of it where they would hear of its objects.
    findings = run.scan.kinds[freeze.kind].findings
    frozen = [one for one in findings if one.verdict.reason == FROZEN]
    is_paged = freeze.is_paged and route.for_people and "stale" in route.events
    return (is_wanted and not frozen) or any(
        not (one.ignored or quieting.silence(one.key, one.extras.destination, one.silenced_until))
        for one in frozen
        if is_wanted or (is_paged and route.name in one.audience)
    )
