"""Follows references to the unconverged object at their root, in linear time."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from reporter.rules.findings import Cause, Finding, Key, Root, State
from reporter.rules.reasons import traits
from reporter.rules.scans import Scan

_URGENCY = {State.BLOCKED: 0, State.STALE: 0, State.PENDING: 1}
_ADVICE: dict[Root, str] = {
    Cause.CYCLE: "DependencyCycle",
    Cause.MISSING_DEPENDENCY: "DependencyIsMissing",
    Cause.MISSING_SOURCE: "SourceIsMissing",
}
"""The usual advice for a wait is to mend the root, and these have no root to mend."""
_OWNER_LABEL = "kustomize.toolkit.fluxcd.io"

Objects = Mapping[Key, Finding]


def with_roots(scan: Scan) -> Objects:
    """New findings for those that have a root, or whose source has been looked at."""

    def is_there(key: Key) -> bool:
        return key.kind in scan.kinds and key in scan.kinds[key.kind].keys

    checked = {
        one.key: replace(one, source_was_checked=True)
        for one in scan.findings()
        if any(is_there(key) or scan.lacks(key) for key in one.links.sources[-1:])
    }
    findings = (checked.get(one.key, one) for one in scan.findings())
    unconverged = {one.key: one for one in findings if one.verdict.state in _URGENCY}
    return {**checked, **rooted(unconverged, scan.lacks)}


def rooted(objects: Objects, is_missing: Callable[[Key], bool]) -> Objects:
    """Of these unconverged objects, those that have a root, with it."""
    children = _failing_children(objects) | _awaited_apps(objects)
    roots: dict[Key, Root] = {}
    parents: dict[Key, Key] = {}
    for key, finding in objects.items():
        cause = children.get(key) or _nearest_cause(finding, objects, is_missing)
        if isinstance(cause, Key):
            parents[key] = cause
        elif cause:
            roots[key] = cause

    def waits(key: Key) -> bool:
        return traits(objects[key].verdict.reason).wait or key in children

    # The root that an object passes down to whatever waits on it.
    passed: dict[Key, Key] = {}
    for start in parents:
        path: dict[Key, None] = {}
        key = start
        while key in parents and key not in passed and key not in path:
            path[key] = None
            key = parents[key]
        walked = list(path)
        if key in path:
            walked, cycle = walked[: walked.index(key)], walked[walked.index(key) :]
            passed.update(dict.fromkeys(cycle, min(cycle)))
            roots.update(dict.fromkeys(cycle, Cause.CYCLE))
        root = passed.get(key, key)
        for member in reversed(walked):
            # An upstream object that is only pending explains nothing but the wait for it.
            if waits(member) or objects[root].verdict.state is not State.PENDING:
                roots[member] = root
            else:
                root = member
            passed[member] = root
    return {
        key: _with_root(objects[key], root, waits=isinstance(root, Key) and waits(key))
        for key, root in roots.items()
    }


def _with_root(finding: Finding, root: Root, *, waits: bool) -> Finding:
    verdict = finding.verdict
    if traits(verdict.reason).wait and root in _ADVICE:
        verdict = replace(verdict, advice=_ADVICE[root])
    return replace(finding, verdict=verdict, root=root, waits=waits)


def _nearest_cause(
    finding: Finding, unconverged: Objects, is_missing: Callable[[Key], bool]
) -> Root | None:
    reason, links = finding.verdict.reason, finding.links
    if traits(reason).pause and not traits(reason).wait:
        return None
    # Only where Flux says that it lacks one: any other failure shows that it had its source.
    if traits(reason).lacks_source and any(map(is_missing, links.sources[-1:])):
        return Cause.MISSING_SOURCE
    if upstream := [key for key in (*links.sources, *links.dependencies) if key in unconverged]:
        return min(upstream, key=lambda key: _URGENCY[unconverged[key].verdict.state])
    if traits(reason).lacks_dependency and any(map(is_missing, links.dependencies)):
        return Cause.MISSING_DEPENDENCY
    return None


def _awaited_apps(unconverged: Objects) -> dict[Key, Key]:
    """For each app of apps whose sync waits for children that are in trouble, the worst of them."""
    children = {}
    for key, parent in unconverged.items():
        awaited = [one for one in parent.links.awaited if one in unconverged and one != key]
        if awaited and traits(parent.verdict.reason).in_flight:
            children[key] = min(awaited, key=lambda one: _rank(unconverged[one]))
    return children


def _failing_children(unconverged: Objects) -> dict[Key, Key]:
    """For each Kustomization whose health check fails, a Flux object of its own that is unready."""
    children: dict[Key, Finding] = {}
    for key, child in unconverged.items():
        names = (child.labels.get(f"{_OWNER_LABEL}/{part}", "") for part in ("namespace", "name"))
        owner = unconverged.get(Key("Kustomization", *names))
        if owner and owner.key != key and _holds_up(child, owner):
            children[owner.key] = min(child, children.get(owner.key, child), key=_rank)
    return {owner: child.key for owner, child in children.items()}


def _rank(child: Finding) -> tuple[bool, int, Key]:
    """A failure explains a wait better than a pause does, and a stuck object than a pending one."""
    return traits(child.verdict.reason).pause, _URGENCY[child.verdict.state], child.key


def _holds_up(child: Finding, owner: Finding) -> bool:
    if not traits(owner.verdict.reason).awaits_health:
        return False
    own = traits(child.verdict.reason)
    if own.pause:
        # A pause must not take the blame where the health check names only something else.
        is_named = not owner.links.awaited or child.key in owner.links.awaited
        return child.verdict.unready and is_named
    # With these reasons it can well be Ready, or soon be, and explains no failed health check.
    return not (own.in_flight or own.of_source or own.stays_ready)
