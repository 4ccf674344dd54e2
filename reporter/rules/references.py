"""With `deep`: what one object's verdict owes to others, such as its source or its project."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec.structs import replace

from reporter.rules.causes import find_causes
from reporter.rules.findings import STUCK, Finding, Key, State, Verdict
from reporter.rules.kinds import FLUX
from reporter.rules.scans import Scan
from reporter.rules.sync_windows import Window, is_open, next_opening, selected
from reporter.rules.times import format_time

# Each kind comes after every kind that it can take its source from.
SOURCES_FIRST = ("HelmChart", "Kustomization", "HelmRelease")


def follow_references(scan: Scan, known_stale: Collection[Key], *, is_live: bool) -> Scan:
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
    for key, cause in find_causes(objects, would_be_listed).items():
        objects[key] = replace(objects[key], cause=cause)
    return scan.revised(objects | {app.key: app for app in _apps_that_wait(scan)})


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
    return replace(finding, verdict=verdict, source_was_checked=checked)


def _green_through_sources(
    finding: Finding, scan: Scan, objects: Mapping[Key, Finding], known_stale: Collection[Key]
) -> Verdict:
    """Green means little on a source that is stuck, or has moved on."""
    own = finding.links.revision
    undecided = False
    for key in finding.links.sources:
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
            return Verdict(state, reason, detail, own.short if own else None)
        offered = source.links.revision if source.links else None
        comparable = finding.key.kind == "Kustomization" and own and offered
        if comparable and offered and own.fingerprint != offered.fingerprint:
            moment = finding.moment
            detail = f"applied {own.short}, source at {offered.short}"
            detail += moment.phrase(" for {}", offered.since, ", age unknown")
            return Verdict(moment.state_since(offered.since), "BehindSource", detail, own.short)
    return Verdict(State.SYNCED, undecided=True) if undecided else finding.verdict


def _apps_that_wait(scan: Scan) -> Iterator[Finding]:
    """Those that a sync window or a rolling sync holds back, or may for all we could read."""
    windows = {one.key: one.links or () for one in _findings(scan, "AppProject")}
    # An app outside Argo CD's namespace uses a project inside it.
    windows_by_name = {key.name: found for key, found in windows.items()}
    rolling = {one.key for one in _findings(scan, "ApplicationSet") if one.links}
    for app in _findings(scan, "Application"):
        link, namespace, verdict = app.links, app.key.namespace, app.verdict
        if link and verdict.reason in ("OutOfSync", "SelfHealOff"):
            own = windows.get(Key("AppProject", namespace, link.project))
            found = windows_by_name.get(link.project) if own is None else own
            chosen = selected(found or (), app.key.name, link.destination)
            if found is None and _is_incomplete(scan, "AppProject"):
                verdict = replace(verdict, undecided=True)
            elif words := _closed_until(chosen, app.moment.now):
                verdict = _waiting(verdict, "SyncWindow", f"held by sync window until {words}")
                verdict = replace(verdict, clock_paused=True)
        elif link and link.application_set and verdict.reason == "AutoSyncOff":
            owner = Key("ApplicationSet", namespace, link.application_set)
            if owner in rolling:
                verdict = _waiting(verdict, "RollingSync", "waiting for its rolling sync")
            elif scan.hides(owner):
                verdict = replace(verdict, undecided=True)
        if verdict is not app.verdict:
            yield replace(app, verdict=verdict)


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
