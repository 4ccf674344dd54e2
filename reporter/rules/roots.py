"""Follows references to the unconverged object at their root, in linear time."""

from collections.abc import Callable, Mapping

from reporter.rules.findings import (
    IN_FLIGHT_REASONS,
    LACKS_DEPENDENCY,
    LACKS_SOURCE,
    PAUSES,
    SOURCE_REASONS,
    UNHEALTHY,
    WAITING_REASONS,
    Finding,
    Key,
    State,
)

CYCLE = "(dependency cycle)"
MISSING_SOURCE = "(missing source)"
MISSING_DEPENDENCY = "(missing dependency)"

_URGENCY = {State.BLOCKED: 0, State.STALE: 0, State.PENDING: 1}
_OWNER_LABEL = "kustomize.toolkit.fluxcd.io"
# With these an object can well be Ready, or soon be, and so does not explain a failed health check.
_REASONS_OF_THE_READY = (*PAUSES, *SOURCE_REASONS, *IN_FLIGHT_REASONS, "DriftDetected")


def failing_children(objects: Mapping[Key, Finding]) -> dict[Key, Key]:
    """For each Kustomization whose health check fails, a Flux object of its own that is failing."""
    children: dict[Key, Key] = {}
    for key, child in sorted(
        (key, one) for key, one in objects.items() if one.verdict.state in _URGENCY
    ):
        names = (child.labels.get(f"{_OWNER_LABEL}/{part}", "") for part in ("namespace", "name"))
        owner = objects.get(Key("Kustomization", *names))
        is_unready = child.verdict.reason not in _REASONS_OF_THE_READY
        if owner and owner.key != key and owner.verdict.reason == UNHEALTHY and is_unready:
            children.setdefault(owner.key, key)
    return children


def find_causes(
    objects: Mapping[Key, Finding],
    would_be_listed: Callable[[Key], bool],
    failing_parts: Mapping[Key, Key],
) -> dict[Key, str]:
    def is_missing(key: Key) -> bool:
        return key not in objects and would_be_listed(key)

    unconverged = {key: one for key, one in objects.items() if one.verdict.state in _URGENCY}
    causes: dict[Key, str] = {}
    parents: dict[Key, Key] = {}
    for key, finding in unconverged.items():
        if not finding.links:
            continue
        sources, dependencies = finding.links.sources, finding.links.dependencies
        upstream = [other for other in (*sources, *dependencies) if other in unconverged]
        # Only where Flux says that it lacks one: any other failure shows that it had its source.
        if finding.verdict.reason in LACKS_SOURCE and any(map(is_missing, sources[-1:])):
            causes[key] = MISSING_SOURCE
        elif key in failing_parts:
            parents[key] = failing_parts[key]
        elif upstream:
            parents[key] = min(upstream, key=lambda one: _URGENCY[objects[one].verdict.state])
        elif finding.verdict.reason == LACKS_DEPENDENCY and any(map(is_missing, dependencies)):
            causes[key] = MISSING_DEPENDENCY

    # The root that an object passes down to whatever waits on it.
    roots: dict[Key, Key] = {}
    for start in parents:
        path: dict[Key, None] = {}
        key = start
        while key in parents and key not in roots and key not in path:
            path[key] = None
            key = parents[key]
        walked = list(path)
        if key in path:
            walked, cycle = walked[: walked.index(key)], walked[walked.index(key) :]
            roots.update(dict.fromkeys(cycle, min(cycle)))
            causes.update(dict.fromkeys(cycle, CYCLE))
        root = roots.get(key, key)
        for member in reversed(walked):
            # An upstream object that is only pending explains nothing but the wait for it.
            is_waiting = (
                objects[member].verdict.reason in WAITING_REASONS or member in failing_parts
            )
            if is_waiting or objects[root].verdict.state is not State.PENDING:
                causes[member] = str(root)
            else:
                root = member
            roots[member] = root
    return causes
