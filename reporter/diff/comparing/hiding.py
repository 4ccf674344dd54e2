"""Applies ignore rules to one object's differences."""

from collections.abc import Iterable
from typing import Any

from reporter.diff.comparing.jq_paths import Jq, JqFailed
from reporter.diff.comparing.ownership import Ownership
from reporter.diff.paths import Object, Path, is_within, leaves, pointer_steps
from reporter.diff.reading.ignore_rules import JQ, MANAGERS, POINTERS, Matcher
from reporter.diff.results import Change, Op

Covered = dict[Matcher, set[Path]]


def fault_in(matcher: Matcher, jq: Jq) -> str | None:
    if matcher.method == POINTERS and not matcher.text.startswith("/"):
        return "is not a JSON pointer; write it like /spec/replicas"
    if matcher.method == JQ and not jq.compiles(matcher.text):
        return "is not valid jq"
    return None


def covered_paths(
    matchers: Iterable[Matcher], document: Object, jq: Jq, failures: dict[Matcher, str]
) -> Covered:
    """What each pointer and expression would remove from a document."""
    covered: Covered = {}
    removed: set[Path] = set()
    for matcher in matchers:
        if matcher.method == POINTERS:
            covered[matcher] = _resolve(matcher.text, document, removed)
            removed |= covered[matcher]
        elif matcher.method == JQ:
            try:
                covered[matcher] = jq.paths(matcher.text, document)
            except JqFailed as error:
                failures[matcher] = str(error)
    return covered


def _resolve(text: str, value: Any, removed: set[Path]) -> set[Path]:
    path: Path = ()
    for step in pointer_steps(text):
        key: str | int = step
        if isinstance(value, list):
            # Argo CD removes one pointer after another, so an earlier one shifts the indexes.
            left = [index for index in range(len(value)) if (*path, index) not in removed]
            by_position = {str(position): index for position, index in enumerate(left)}
            if step not in by_position:
                return set()
            key = by_position[step]
        elif not isinstance(value, dict) or step not in value:
            return set()
        path, value = (*path, key), value[key]
    return {path} if text.startswith("/") else set()


def hiding_by_path(change: Change, in_desired: Covered, in_live: Covered) -> list[Matcher]:
    """The matchers that, between them, leave nothing of a difference."""
    if change.op in (Op.REMOVE, Op.OWNED):
        path, value, covered = change.path, change.live, in_live
    else:
        path, value, covered = change.desired_path, change.desired, in_desired
    parts = [path] if change.op is Op.REORDER else list(leaves(value, path))
    hiders = [m for m, paths in covered.items() if any(is_within(part, paths) for part in parts)]
    everything = {found for matcher in hiders for found in covered[matcher]}
    return hiders if all(is_within(part, everything) for part in parts) else []


def manager_rule_applies(change: Change) -> bool:
    """Argo CD asks who owns a field only if both sides have it."""
    return change.op in (Op.REPLACE, Op.OWNED) or change.whole is not None


def hiding_by_manager(
    change: Change, matchers: Iterable[Matcher], ownership: Ownership
) -> list[Matcher]:
    if not manager_rule_applies(change):
        return []
    names = {manager.name for manager in ownership.owners(change.path)}
    return [m for m in matchers if m.method == MANAGERS and m.text in names]
