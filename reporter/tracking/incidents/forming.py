"""Lets failing objects join the open incidents, and forms new ones from the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from reporter.rules.findings import Key
from reporter.rules.scans import Scan
from reporter.tracking.incidents.failures import Suspect, close_in_time
from reporter.tracking.incidents.incident import Incident, new_incident

FEWEST_MEMBERS = 3
# A diagnosis such as RenderFailed blames the object itself, so a few of those are a coincidence.
FEWEST_WITH_OWN_FAULTS = 6
# Two lost clusters are two outages. With more, the fault is likely to be on our side.
FEWEST_PLACES = 3


class Gathering:
    def __init__(self, known: Iterable[Incident], scan: Scan) -> None:
        self.incidents = {one.key: one for one in known}
        self._scan = scan
        # A suspect is tried only against incidents of its own way and place, newest first.
        self._joinable: dict[tuple[str, str], list[Key]] = defaultdict(list)
        for incident in reversed(self.incidents.values()):
            for place in incident.newest:
                self._joinable[incident.way, place].append(incident.key)

    def gather(self, suspects: Iterable[Suspect]) -> Iterator[tuple[Suspect, Key]]:
        """Each suspect that becomes a member, with its incident."""
        others: dict[str, list[Suspect]] = defaultdict(list)
        for suspect in sorted(suspects, key=lambda one: one.failure.since):
            if key := self._incident_to_join(suspect):
                self._note_members(key, [suspect])
                yield suspect, key
            else:
                others[suspect.way].append(suspect)
        for members in (
            some for alike in others.values() for some in _outbreaks(alike, self._scan)
        ):
            incident = new_incident(members, self.incidents, self._scan)
            self.incidents[incident.key] = incident
            self._note_members(incident.key, members)
            yield from ((member, incident.key) for member in members)

    def _incident_to_join(self, suspect: Suspect) -> Key | None:
        for key in self._joinable[suspect.way, suspect.place]:
            incident, since = self.incidents[key], suspect.failure.since
            if suspect.fault:
                # A shared fault hits each object only when that object next needs what is broken.
                is_in_time = since - incident.newest[suspect.place] <= self._scan.threshold
            else:
                is_in_time = since - incident.began <= close_in_time(self._scan)
            if is_in_time:
                return key
        return None

    def _note_members(self, key: Key, members: Iterable[Suspect]) -> None:
        newest = dict(self.incidents[key].newest)
        for member in members:
            newest[member.place] = max(newest.get(member.place, 0), member.failure.since)
        self.incidents[key] = replace(self.incidents[key], newest=newest)


def _outbreaks(alike: Sequence[Suspect], scan: Scan) -> Iterator[list[Suspect]]:
    """The members of each new incident, beginning with one that is about to be announced."""
    for together in _by_place(alike) if alike[0].fault else _by_onset(alike, scan.threshold):
        members = sorted(together, key=lambda one: not one.is_due)
        if members[0].is_due and _are_enough(members):
            yield members


def _by_place(alike: Sequence[Suspect]) -> Iterable[Sequence[Suspect]]:
    by_place: dict[str, list[Suspect]] = defaultdict(list)
    for suspect in alike:
        by_place[suspect.place].append(suspect)
    return [alike] if len(by_place) >= FEWEST_PLACES else by_place.values()


def _by_onset(alike: Sequence[Suspect], threshold: float) -> Iterator[list[Suspect]]:
    """A first look finds failures of any age, and those that began far apart are not one."""
    together: list[Suspect] = []
    for suspect in alike:
        if together and suspect.failure.since - together[-1].failure.since > threshold:
            yield together
            together = []
        together.append(suspect)
    yield together


def _are_enough(members: Sequence[Suspect]) -> bool:
    first = members[0]
    if first.fault or not first.failure.diagnosis:
        return len(members) >= FEWEST_MEMBERS
    reasons = Counter(one.finding.verdict.reason for one in members)
    return max(reasons.values()) >= FEWEST_WITH_OWN_FAULTS
