"""An incident, and what it is called."""

from collections.abc import Container, Iterator, Sequence
from itertools import count

from reporter.rules.explaining.diagnoses import SHARED_FAULTS
from reporter.rules.findings import INCIDENT, Cause, Description, Destination, Extras, Key, State
from reporter.rules.reading.shares import Share
from reporter.rules.scans import Scan
from reporter.tracking.episodes import Stored
from reporter.tracking.incidents.failures import Suspect

_NAMES = {
    "destination": ("SharedDestination", Cause.SHARED_DESTINATION),
    "repository": ("SharedRepository", Cause.SHARED_REPOSITORY),
    "host": ("SharedHost", Cause.SHARED_HOST),
    "repo-server": ("RepoServerDown", Cause.SHARED_OUTAGE),
    "source-controller": ("SourceControllerDown", Cause.SHARED_OUTAGE),
}
"""By what the members share or their diagnosis blames. Any other incident takes their reason."""
_MAY_BE_SHARED = {
    "destination": ["destination"],
    "webhook": ["destination"],
    "repository": ["repository", "host"],
}


class Incident(Stored, frozen=True):
    """It lasts for as long as an open episode names it."""

    key: Key
    began: int
    """When its first member began to fail."""
    description: Description
    way: str = ""
    """How its members fail. An incident from an older state has none, and takes in nobody new."""
    newest: dict[str, int] = {}
    """By destination or host, when the newest member there began to fail."""
    diagnosis: str | None = None
    """What `deep` found, whether or not it is shown."""

    @property
    def has_shared_fault(self) -> bool:
        return self.diagnosis in SHARED_FAULTS


def names_from(name: str) -> Iterator[Key]:
    """Incidents of one name can be open side by side, so the later ones are numbered."""
    yield Key(INCIDENT, "", name)
    yield from (Key(INCIDENT, "", f"{name}-{number}") for number in count(2))


def new_incident(members: Sequence[Suspect], taken: Container[Key], scan: Scan) -> Incident:
    """The first of the members is the one that is about to be announced."""
    first = members[0]
    shared, digest = _to_blame(members, scan) or ("" if first.place else first.fault, "")
    own_reason = first.finding.verdict.reason
    reason, cause = _NAMES.get(shared, (own_reason, Cause.SHARED_FAILURE))
    # An incident shows only what the operator has chosen to show of its members.
    shown = next((one.finding for one in members if one.finding.diagnosis), first.finding).extras
    place = shown.destination if shared == "destination" else None
    extras = Extras(shown.diagnosis, destination=place and Destination(place.cluster))
    advice = _advice(members, shown.diagnosis, has_own_name=shared in _NAMES)
    return Incident(
        key=next(key for key in names_from(_name(first, (shared, digest))) if key not in taken),
        began=min(one.failure.since for one in members),
        description=Description(State.STALE, reason, root=cause, extras=extras, advice=advice),
        way=first.way,
        diagnosis=first.failure.diagnosis or None,
    )


def _advice(members: Sequence[Suspect], shown: str | None, *, has_own_name: bool) -> str | None:
    """The word for the next step, where that of the incident's reason would mislead."""
    first = members[0]
    # Overlays that fail to render may share a repository, but nothing is wrong with its host.
    if first.failure.diagnosis and not first.fault:
        return shown or first.finding.verdict.reason
    if has_own_name or shown:
        return None
    if first.fault:
        return "SharedFault"
    words = {one.finding.verdict.advice for one in members}
    return words.pop() if len(words) == 1 else None


def possible_names(member: Suspect) -> set[str]:
    """What an incident with this member can be called, whoever the other members are."""
    unshared = "" if member.place else member.fault
    return {_name(member, share) for share in [*_shares_to_blame(member), (unshared, "")]}


def _name(member: Suspect, share: tuple[str, str]) -> str:
    shared, digest = share
    name = _NAMES[shared][0] if shared in _NAMES else member.failure.reason
    return f"{name}-{digest}" if digest else name


def _shares_to_blame(member: Suspect) -> list[Share]:
    if member.fault:
        kinds = _MAY_BE_SHARED.get(member.fault, [])
    elif member.failure.diagnosis:
        kinds = ["repository"]
    else:
        kinds = ["destination", "repository", "host"]
    return [share for share in member.finding.shares if share[0] in kinds]


def _to_blame(members: Sequence[Suspect], scan: Scan) -> Share | None:
    """Of what they all have in common, that which the fewest other objects have too."""
    totals = {
        share: sum(result.sharing[share] for result in scan.kinds.values())
        for share in _shares_to_blame(members[0])
        if all(share in one.finding.shares for one in members)
    }
    # Unless the diagnosis blames it, what more healthy objects than failing ones share is innocent.
    likely = [
        share
        for share, total in totals.items()
        if members[0].place or total - len(members) < len(members)
    ]
    return min(likely, key=totals.__getitem__, default=None)
