"""With `deep`: what one object's verdict owes to others, such as its source or its project."""

from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from msgspec.structs import replace

from reporter.rules.findings import FROZEN, STUCK, Finding, Key, State, Verdict
from reporter.rules.incidents import find_incidents
from reporter.rules.kinds import FLUX
from reporter.rules.kinds.sync_windows import Window, is_open, next_opening, selected
from reporter.rules.reading.redact import REVISION_WITHHELD
from reporter.rules.roots import failing_children, find_causes
from reporter.rules.scans import Scan
from reporter.rules.times import format_time

# Each kind comes after every kind that it can take its source from.
SOURCES_FIRST = ("HelmChart", "Kustomization", "HelmRelease")


def follow_references(scan: Scan, remembered: Mapping[Key, State], *, is_live: bool) -> Scan:
    """`remembered` are the states of the open episodes, if there is a stored state."""
    known_stale = {key for key, state in remembered.items() if state is State.STALE}
    objects = {
        finding.key: finding
        for result in scan.kinds.values()
        if result.kind.reconciler == FLUX
        for finding in result.findings
    }
    # A dump shows that an object is missing only if it holds that kind from that namespace.
    dumped = {key[:2] for key in objects}

    def would_be_listed(key: Key) -> bool:
        result = scan.kinds.get(key.kind)
        covered = result is not None and result.covers(key.namespace)
        return covered and not scan.scope.selector and (is_live or key[:2] in dumped)

    for kind in SOURCES_FIRST:
        objects |= {
            finding.key: _on_its_sources(finding, scan, objects, known_stale, would_be_listed)
            for finding in _findings(scan, kind)
            if finding.links
        }
    failing_parts = failing_children(objects)
    for key, cause in find_causes(objects, would_be_listed, failing_parts).items():
        objects[key] = replace(objects[key], cause=cause, waits=key in failing_parts)
    return find_incidents(
        scan.revised(objects | {app.key: app for app in _apps_that_wait(scan)}), remembered
    )


def _findings(scan: Scan, kind: str) -> Sequence[Finding]:
    return scan.kinds[kind].findings if kind in scan.kinds else ()


def _is_incomplete(scan: Scan, kind: str) -> bool:
    return kind in scan.kinds and scan.kinds[kind].status != "ok"


def _on_its_sources(
    finding: Finding,
    scan: Scan,
    objects: Mapping[Key, Finding],
    known_stale: Collection[Key],
    would_be_listed: Callable[[Key], bool],
) -> Finding:
    checked = all(key in objects or would_be_listed(key) for key in finding.links.sources[-1:])
    verdict = finding.verdict
    if verdict.state is State.SYNCED:
        verdict = _green_through_sources(finding, scan, objects, known_stale)
    elif verdict.reason == "SpecNotObserved":
        # It reads Ready as well, and its source may show that it is worse than pending.
        through_sources = _green_through_sources(finding, scan, objects, known_stale)
        verdict = through_sources if through_sources.state in STUCK else verdict
    return replace(finding, verdict=verdict, source_was_checked=checked)


def _green_through_sources(
    finding: Finding, scan: Scan, objects: Mapping[Key, Finding], known_stale: Collection[Key]
) -> Verdict:
    """Green means little on a source that is stuck, or has moved on."""
    links, moment = finding.links, finding.moment
    own = links.applied
    shown = own.short if own and own.short != REVISION_WITHHELD else None
    undecided = False
    for key in links.sources:
        if (source := objects.get(key)) is None:
            undecided |= _is_incomplete(scan, key.kind)
            continue
        state = source.verdict.state
        undecided |= source.verdict.undecided or state is State.UNKNOWN
        # A source that retries looks young again; the reporter's own clock knows better.
        if state is State.PENDING and key in known_stale:
            state = State.STALE
        if state in STUCK:
            paused = source.verdict.reason in ("Suspended", "SourceSuspended")
            reason = "SourceSuspended" if paused else "SourceFailing"
            detail = f"Ready, but its source is {'suspended' if paused else 'failing'}"
            return Verdict(state, reason, detail, shown)
        offered = source.links.revision if source.links else None
        if key == links.sources[0] and own and offered and own.fingerprint != offered.fingerprint:
            words = f"applied {shown}, source at {offered.short}" if shown else "behind its source"
            verdict = moment.aged("BehindSource", words + " for {}", offered.since)
            return replace(verdict, revision=shown)
    # Every pass renews a Kustomization's Ready time, so an old one means that none is made.
    if links.pass_due and moment.frozen_after and moment.now - links.pass_due > moment.frozen_after:
        return Verdict(State.UNKNOWN, FROZEN, moment.phrase("a pass is {} overdue", links.pass_due))
    return Verdict(State.SYNCED, undecided=True) if undecided else finding.verdict


def _apps_that_wait(scan: Scan) -> Iterator[Finding]:
    """Those that a sync window or a rolling sync holds back, or may for all we could read."""
    windows = {one.key: one.links or () for one in _findings(scan, "AppProject")}
    windows |= {key._replace(namespace=""): found for key, found in windows.items()}
    sets = scan.kinds.get("ApplicationSet")
    rolling = (
        {one.key for one in sets.findings + sets.unselected if one.links and one.links.is_rolling}
        if sets
        else set()
    )
    for app in _findings(scan, "Application"):
        # Whatever one project holds must not cost any app its own verdict.
        with suppress(Exception):
            if app.links and (verdict := _held_back(app, scan, windows, rolling)):
                yield replace(app, verdict=verdict)


def _held_back(
    app: Finding, scan: Scan, windows: Mapping[Key, Sequence[Window]], rolling: Container[Key]
) -> Verdict | None:
    link, namespace, verdict = app.links, app.key.namespace, app.verdict
    if verdict.reason in ("OutOfSync", "SelfHealOff", "SelfHealLoop"):
        # An app outside Argo CD's namespace uses a project inside it.
        keys = (Key("AppProject", where, link.project) for where in (namespace, ""))
        found = next((windows[key] for key in keys if key in windows), None)
        if found is None and _is_incomplete(scan, "AppProject"):
            return replace(verdict, undecided=True)
        if words := _closed_until(selected(found or (), app.key.name, link.destination), scan.time):
            waiting = _waiting(verdict, "SyncWindow", f"held by sync window until {words}")
            return replace(waiting, clock_paused=True)
    elif link.application_set and verdict.reason == "AutoSyncOff":
        owner = Key("ApplicationSet", namespace, link.application_set)
        if owner in rolling:
            return _waiting(verdict, "RollingSync", "waiting for its rolling sync")
        if scan.hides(owner):
            return replace(verdict, undecided=True)
    return None


@lru_cache(maxsize=256)
def _closed_until(windows: tuple[Window, ...], now: int) -> str | None:
    if is_open(windows, now):
        return None
    opening = next_opening(windows, now)
    return format_time(opening) if opening else "further notice"


def _waiting(verdict: Verdict, reason: str, words: str) -> Verdict:
    differs = " ".join(filter(None, ["OutOfSync", verdict.revision]))
    detail = f"{differs}, {words}"
    return replace(verdict, state=State.PENDING, reason=reason, detail=detail, tentative=False)
