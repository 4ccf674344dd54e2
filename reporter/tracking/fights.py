"""Self-heal fights so slow that nearly every run sees Synced. Only the counter shows them."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.findings import Finding, Key, State
from reporter.rules.kinds.argo import HEALS_OF_A_LOOP
from reporter.rules.scans import Scan
from reporter.rules.times import is_past


class Fight(Struct, frozen=True, array_like=True):
    """An app that has been self-healed lately. Part of the stored format."""

    first_count: int
    first_heal: int
    count: int
    until: int
    """One threshold after the latest heal. With no heal by then, it is forgotten."""
    is_loop: bool = False


def follow_fights(
    fights: Mapping[str, Fight], scan: Scan
) -> tuple[dict[str, Fight], dict[Key, Finding]]:
    """The fights that go on, by object, and new findings for Synced apps that are in a loop."""
    going_on = {name: fight for name, fight in fights.items() if fight.until >= scan.time}
    looping = {}
    for finding in scan.findings():
        verdict, name = finding.verdict, str(finding.key)
        if not (verdict.last_heal and verdict.heals):
            continue
        fight = going_on[name] = _continued(going_on.get(name), finding, verdict.heals)
        if fight.is_loop:
            detail = f"Synced for the moment, but self-healed {fight.count} times"
            stale = replace(verdict, state=State.STALE, reason="SelfHealLoop", detail=detail)
            looping[finding.key] = replace(finding, verdict=stale)
    return going_on, looping


def _continued(fight: Fight | None, finding: Finding, count: int) -> Fight:
    healed, threshold = finding.verdict.last_heal, finding.moment.threshold
    # The counter starts again at each revision.
    if fight is None or count < fight.count:
        fight = Fight(count, healed, count, 0)
    has_lasted = is_past(healed - fight.first_heal, threshold)
    is_loop = has_lasted and count - fight.first_count >= HEALS_OF_A_LOOP
    return replace(fight, count=count, until=healed + int(threshold), is_loop=is_loop)
