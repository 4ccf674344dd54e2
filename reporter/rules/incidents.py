"""Objects that fail in one way, and are most of those that share something, are one incident."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from reporter.rules.explaining.diagnoses import SHARED_FAULTS
from reporter.rules.findings import INCIDENT, Cause, Destination, Extras, Finding, Key, State
from reporter.rules.reading.shares import Share, Shared
from reporter.rules.reasons import LACKS_DEPENDENCY, traits
from reporter.rules.scans import Incident, Scan

IN_FLIGHT_REASONS = ("Reconciling", "RevisionNotApplied", "SpecNotObserved")
MIN_MEMBERS = 3
_SYNCING = ("SyncRunning", "SyncRetrying")
_UNCONVERGED = (State.PENDING, State.STALE, State.BLOCKED)

Objects = Mapping[Key, Finding]


class Rule(NamedTuple):
    reason: str
    cause: Cause
    wording: str
    """Gets `count` and `total`."""
    fails: Callable[[Finding, Objects], bool]
    joins: tuple[str, ...] = ()
    """Reasons that show no way of failing, and are put down to the incident if there is one."""


def _fault(finding: Finding) -> str | None:
    """What the diagnosis blames: something shared, or else the diagnosis itself."""
    return SHARED_FAULTS.get(finding.diagnosis or "", finding.diagnosis)


def _app_fails_by(fault: str, *, if_unsure: bool = True) -> Callable[[Finding, Objects], bool]:
    def fails(app: Finding, objects: Objects) -> bool:
        if app.diagnosis is None:
            return if_unsure and app.verdict.reason == "ComparisonError"
        return _fault(app) == fault

    return fails


def _cannot_be_compared(app: Finding, objects: Objects) -> bool:
    return app.verdict.reason == "ComparisonError" and _fault(app) not in (
        "destination",
        "controller",
    )


def _cannot_fetch(source: Finding, objects: Objects) -> bool:
    is_failing = source.verdict.reason not in (
        "Suspended",
        *IN_FLIGHT_REASONS,
        "NeverReconciled",
        "Deleting",
    )
    return is_failing and _fault(source) in ("repository", None)


def _cannot_download(consumer: Finding, objects: Objects) -> bool:
    if consumer.verdict.reason != "ArtifactFailed" or _fault(consumer) not in ("controller", None):
        return False
    return bool(consumer.links.sources) and consumer.root is None


# Where an object fits several, the largest wins, and among equals the first.
RULES: dict[Shared, Rule] = {
    "destination": Rule(
        "SharedDestination",
        Cause.SHARED_DESTINATION,
        "{count} of the {total} apps of one destination fail alike",
        _app_fails_by("destination"),
        _SYNCING,
    ),
    "repository": Rule(
        "SharedRepository",
        Cause.SHARED_REPOSITORY,
        "{count} of the {total} apps of one repository cannot be compared",
        _cannot_be_compared,
        _SYNCING,
    ),
    "git host": Rule(
        "SharedHost",
        Cause.SHARED_HOST,
        "{count} of the {total} apps from one host cannot fetch",
        _app_fails_by("repository", if_unsure=False),
        _SYNCING,
    ),
    "repo-server": Rule(
        "RepoServerDown",
        Cause.SHARED_OUTAGE,
        "{count} of {total} Argo CD objects cannot get manifests; look at argocd-repo-server",
        _app_fails_by("controller"),
        _SYNCING,
    ),
    "source host": Rule(
        "SharedHost",
        Cause.SHARED_HOST,
        "{count} of the {total} sources on one host cannot fetch",
        _cannot_fetch,
        IN_FLIGHT_REASONS,
    ),
    "artifacts": Rule(
        "SourceControllerDown",
        Cause.SHARED_OUTAGE,
        "{count} of {total} Flux objects cannot download; look at source-controller",
        _cannot_download,
        (*IN_FLIGHT_REASONS, LACKS_DEPENDENCY, "BehindSource"),
    ),
}


def find_incidents(scan: Scan, ongoing: Container[Key] = ()) -> Scan:
    """The scan with its incidents, and with each member's finding pointing at its own."""
    objects = {finding.key: finding for finding in scan.findings()}
    totals = sum((result.sharing for result in scan.kinds.values()), Counter[Share]())
    incidents: dict[Key, Incident] = {}
    members: dict[Key, Finding] = {}
    for share, failing, joining in sorted(_groups(objects), key=_largest_first):
        failing = [one for one in failing if one.key not in members]
        joining = [one for one in joining if one.key not in members]
        # Without a diagnosis, what is merely in flight must not make up the majority.
        count = len(failing) + len(joining) * any(one.diagnosis for one in failing)
        is_majority = len(failing) >= MIN_MEMBERS and 2 * count > totals[share]
        rule = RULES[share[0]]
        key = Key(INCIDENT, "", "-".join(filter(None, [rule.reason, share[1]])))
        if key not in incidents and (is_majority or (failing and key in ongoing)):
            detail = rule.wording.format(count=count, total=totals[share])
            incidents[key] = Incident(
                key=key,
                reason=rule.reason,
                cause=rule.cause,
                detail=detail,
                extras=_in_common(failing, share),
                failing=[one.key for one in failing],
                count=count,
                is_majority=is_majority,
                threshold=min(one.threshold for one in failing),
            )
            members |= {one.key: _member(one, incidents[key]) for one in failing + joining}
    # What waits on a member keeps that as its cause, and is part of the incident all the same.
    for finding in objects.values():
        root = members.get(finding.root if isinstance(finding.root, Key) else finding.key)
        if root and finding.key not in members and _waits(finding):
            members[finding.key] = replace(finding, incident=root.incident)
    return replace(scan.revised(members), incidents=incidents) if incidents else scan


def _groups(objects: Objects) -> Iterator[tuple[Share, list[Finding], list[Finding]]]:
    failing: dict[tuple[Share, str | None], list[Finding]] = defaultdict(list)
    joining: dict[Share, list[Finding]] = defaultdict(list)
    for finding in objects.values():
        for share in finding.shares:
            rule = RULES[share[0]]
            can_fail = finding.verdict.state in _UNCONVERGED
            if can_fail and rule.fails(finding, objects):
                # One repository's apps can all fail to render, but not each in its own way.
                way = _fault(finding) if share[0] == "repository" else None
                failing[share, None if way == "repository" else way].append(finding)
            elif finding.verdict.reason in rule.joins and not _has_own_cause(finding, objects):
                joining[share].append(finding)
    return ((share, found, joining[share]) for (share, _), found in failing.items())


def _has_own_cause(finding: Finding, objects: Objects) -> bool:
    root = objects.get(finding.root if isinstance(finding.root, Key) else finding.key, finding)
    is_in_flight = root.verdict.reason in (*IN_FLIGHT_REASONS, "ArtifactFailed", "BehindSource")
    return bool(finding.diagnosis or (finding.cause and not is_in_flight))


def _largest_first(group: tuple[Share, list[Finding], list[Finding]]) -> tuple[int, int, Share]:
    share, failing, _ = group
    return -len(failing), list(RULES).index(share[0]), share


def _waits(finding: Finding) -> bool:
    return finding.waits or traits(finding.verdict.reason).in_flight


def _member(finding: Finding, incident: Incident) -> Finding:
    # One that has only missed its pass still reads synced.
    cause = None if finding.verdict.state is State.SYNCED else incident.cause
    return replace(finding, incident=incident.key, root=cause)


def _in_common(failing: list[Finding], share: Share) -> Extras:
    """Only what the operator has chosen to show of the members themselves."""
    diagnosis = Counter(one.extras.diagnosis for one in failing).most_common(1)[0][0]
    destination = failing[0].extras.destination if share[0] == "destination" else None
    return Extras(diagnosis, destination=destination and Destination(destination.cluster))
