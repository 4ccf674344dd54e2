"""Objects that begin to fail alike at about the same time are one incident, whatever the cause."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.explaining.diagnoses import SHARED_FAULTS
from reporter.rules.findings import (
    INCIDENT,
    STUCK,
    Cause,
    Description,
    Destination,
    Extras,
    Finding,
    Key,
    State,
)
from reporter.rules.reading.shares import Share
from reporter.rules.reasons import traits
from reporter.rules.scans import Scan

FEWEST = 3
# A diagnosis such as RenderFailed blames the object itself, so a few of those are a coincidence.
FEWEST_OWN_FAULTS = 6

_PLACES = {"destination": "destination", "repository": "host"}
NAMES = {
    "destination": ("SharedDestination", Cause.SHARED_DESTINATION, "of one destination fail alike"),
    "repository": ("SharedRepository", Cause.SHARED_REPOSITORY, "of one repository fail alike"),
    "host": ("SharedHost", Cause.SHARED_HOST, "of one host fail alike"),
    "repo-server": (
        "RepoServerDown",
        Cause.SHARED_OUTAGE,
        "get no manifests from argocd-repo-server",
    ),
    "source-controller": (
        "SourceControllerDown",
        Cause.SHARED_OUTAGE,
        "cannot reach source-controller",
    ),
}
"""By what the members share or their diagnosis blames. Any other incident takes their reason."""


class Failure(Struct, frozen=True, omit_defaults=True, gc=False):
    """How an object fails, and since when it has failed in that way."""

    reason: str
    since: int
    diagnosis: str | None = None
    """Empty if its message names no known cause. None while no message has been seen."""


class Suspect(NamedTuple):
    finding: Finding
    failure: Failure
    way: str
    """Those with the same one fail alike."""
    place: str
    """A hash of the destination or the host, if the diagnosis blames one."""
    reconciler: str
    is_in_trouble: bool
    """It is stuck, or fails in a way that no healthy deploy passes through."""

    @property
    def is_vague(self) -> bool:
        return traits(self.failure.reason).vague


class Incident(Struct, frozen=True, omit_defaults=True):
    key: Key
    began: int
    description: Description
    wording: str = "fail alike"
    """What follows the count in its detail."""
    way: str = ""
    """Format 1 did not keep it, and then it is taken from the members."""
    place: str = ""
    reconciler: str = ""
    count: int = 0
    peak: int = 0
    dwindled: int = 0
    """Since when too few have failed in its way to make an incident."""

    def fits(self, suspect: Suspect) -> bool:
        if suspect.way == self.way:
            return self.place in ("", suspect.place)
        is_near = not self.place or any(self.place == name for _, name in suspect.finding.shares)
        is_hit = is_near and suspect.reconciler == self.reconciler
        return is_hit and suspect.is_vague and not traits(self.way).vague

    def admits(self, suspect: Suspect, threshold: float) -> bool:
        # What is merely in flight is most likely a healthy deploy.
        if not self.fits(suspect) or (suspect.is_vague and not suspect.is_in_trouble):
            return False
        # A shared fault can hit an object at any time, for as long as it is at its height.
        if self.way in SHARED_FAULTS.values() and 2 * self.count > self.peak:
            return True
        return -threshold / 2 <= suspect.failure.since - self.began <= threshold


def suspects_of(failing: Sequence[tuple[Finding, Failure]], scan: Scan) -> Iterator[Suspect]:
    # An attempt in flight has wiped its message, so it is taken to fail as others have lately.
    lately = (one for _, one in failing if scan.time - one.since <= 2 * scan.threshold)
    seen = Counter((one.reason, one.diagnosis) for one in lately if one.diagnosis is not None)
    usual = dict(pair for pair, _ in reversed(seen.most_common()))
    for finding, failure in failing:
        if failure.diagnosis is None:
            failure = replace(failure, diagnosis=usual.get(failure.reason))
        fault = SHARED_FAULTS.get(failure.diagnosis or "", "")
        place = next((name for what, name in finding.shares if what == _PLACES.get(fault)), "")
        way = fault or failure.diagnosis or failure.reason
        reconciler = scan.kinds[finding.key.kind].kind.reconciler
        has_lasted = failure.diagnosis == "" and scan.time - failure.since > scan.threshold / 2
        is_in_trouble = bool(fault) or has_lasted or finding.verdict.state in STUCK
        yield Suspect(finding, failure, way, place, reconciler, is_in_trouble)


def outbreaks(
    suspects: Iterable[Suspect], following: Container[Key], scan: Scan
) -> Iterator[tuple[Incident, list[Suspect]]]:
    """It takes one in real trouble, and enough like it that began within half a threshold."""
    by_way = defaultdict(list)
    for suspect in sorted(suspects, key=_onset):
        by_way[suspect.way].append(suspect)
    for way, alike in by_way.items():
        taken: set[Key] = set()
        for first in alike:
            key = first.finding.key
            if key in taken or key in following or not first.is_in_trouble:
                continue
            start = bisect_left(alike, _onset(first) - scan.threshold / 2, key=_onset)
            end = bisect_right(alike, _onset(first) + scan.threshold / 2, key=_onset)
            members = [one for one in alike[start:end] if one.finding.key not in taken]
            # Two lost clusters are two incidents. With more, the fault is likely on our side.
            place = first.place if len({one.place for one in members}) < FEWEST else ""
            members = [one for one in members if place in ("", one.place)]
            if _are_enough(members, first.failure.diagnosis):
                taken.update(one.finding.key for one in members)
                named = _named(first, members, scan)
                yield replace(named, way=way, place=place, reconciler=first.reconciler), members


def _onset(suspect: Suspect) -> int:
    return suspect.failure.since


def _are_enough(members: Sequence[Suspect], diagnosis: str | None) -> bool:
    """Only a diagnosis can show that objects of different kinds fail alike."""
    if diagnosis in SHARED_FAULTS:
        return len(members) >= FEWEST
    counts = Counter((one.finding.key.kind, one.failure.reason) for one in members)
    return max(counts.values()) >= (FEWEST_OWN_FAULTS if diagnosis else FEWEST)


def _named(first: Suspect, members: Sequence[Suspect], scan: Scan) -> Incident:
    shared, digest = _to_blame(first, members, scan) or ("" if first.place else first.way, "")
    reason = first.finding.verdict.reason or ""
    name, cause, wording = NAMES.get(shared, (reason, Cause.SHARED_FAILURE, "began to fail alike"))
    # Only what the operator has chosen to show of the members themselves.
    shown = next((one.finding for one in members if one.finding.diagnosis), first.finding).extras
    place = shown.destination if shared == "destination" else None
    extras = Extras(shown.diagnosis, destination=place and Destination(place.cluster))
    key = Key(INCIDENT, "", f"{name}-{digest}" if digest else name)
    return Incident(
        key, _onset(first), Description(State.STALE, name, root=cause, extras=extras), wording
    )


def _to_blame(first: Suspect, members: Sequence[Suspect], scan: Scan) -> Share | None:
    """Of what they all have in common, that which the fewest other objects have too."""
    diagnosis = first.failure.diagnosis
    fault = SHARED_FAULTS.get(diagnosis or "")
    blamed = {
        "destination": ["destination"],
        "repository": ["repository", "host"],
        "webhook": ["destination"],
        None: ["repository"] if diagnosis else ["destination", "repository", "host"],
    }.get(fault, [])
    totals = {
        share: sum(result.sharing[share] for result in scan.kinds.values())
        for share in first.finding.shares
        if share[0] in blamed and all(share in one.finding.shares for one in members)
    }
    # Unless the diagnosis blames it, what most healthy objects share as well explains nothing.
    likely = [share for share, total in totals.items() if first.place or total < 2 * len(members)]
    return min(likely, key=totals.__getitem__, default=None)
