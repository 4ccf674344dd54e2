"""Applies ignore rules to one object's differences."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from reporter.diff.comparing.jq_paths import Jq, JqFailed
from reporter.diff.comparing.subject import Subject
from reporter.diff.ownership import Manager
from reporter.diff.paths import Object, Path, is_within, leaves, pointer_steps
from reporter.diff.reading.ignore_rules import JQ, MANAGERS, POINTERS, Rule
from reporter.diff.results import Change, Op

Covered = dict[Rule, set[Path]]


class Hiding:
    """The rules that select one object."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.rules = [rule for rule in subject.options.rules if rule.selects(subject.ref)]
        self.failures: dict[Rule, str] = {}
        self.owned_live: set[Path] = set()
        """What the manager rules have hidden so far, as paths in the live object."""
        self.owned_desired: set[Path] = set()

    def mark(self, changes: list[Change]) -> list[Change]:
        """Give each change the rules that hide it."""
        for change in changes:
            change.hidden_by += _hiding_by_path(change, self._in_desired, self._in_live)
            change.hidden_by += self._hiding_by_manager(change)
        return changes

    def covered(self, document: Object) -> set[Path]:
        return {path for paths in self._cover(document).values() for path in paths}

    def writers(self) -> dict[Rule, list[Manager]]:
        ownership = self._subject.ownership
        return {rule: ownership.writers(paths) for rule, paths in self._in_live.items() if paths}

    def _hiding_by_manager(self, change: Change) -> list[Rule]:
        ownership = self._subject.ownership
        unit = ownership.unit(change.whole or change.path)
        owners = ownership.owners(unit) if change.on_both_sides else []
        names = {manager.name for manager in owners}
        hiders = [rule for rule in self.rules if rule.method == MANAGERS and rule.text in names]
        if hiders:
            self.owned_live.add(unit)
            self.owned_desired.add(change.desired_path[: len(unit)])
        return hiders

    @cached_property
    def _in_desired(self) -> Covered:
        return self._cover(self._subject.desired)

    @cached_property
    def _in_live(self) -> Covered:
        return self._cover(self._subject.live)

    def _cover(self, document: Object) -> Covered:
        return covered_paths(self.rules, document, self._subject.options.jq, self.failures)


def fault_in(rule: Rule, jq: Jq) -> str | None:
    if rule.method == POINTERS and not rule.text.startswith("/"):
        return "is not a JSON pointer; write it like /spec/replicas"
    if rule.method == JQ and not jq.compiles(rule.text):
        return "is not valid jq"
    return None


def covered_paths(
    rules: Iterable[Rule], document: Object, jq: Jq, failures: dict[Rule, str]
) -> Covered:
    """What each pointer and expression would remove from a document."""
    covered: Covered = {}
    removed: set[Path] = set()
    for rule in rules:
        if rule.method == POINTERS:
            covered[rule] = _resolve(rule.text, document, removed)
            removed |= covered[rule]
        elif rule.method == JQ:
            try:
                covered[rule] = jq.paths(rule.text, document)
            except JqFailed as error:
                failures[rule] = str(error)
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


def _hiding_by_path(change: Change, in_desired: Covered, in_live: Covered) -> list[Rule]:
    """The rules that, between them, leave nothing of a difference."""
    if change.op in (Op.REMOVE, Op.OWNED):
        path, value, covered = change.path, change.live, in_live
    else:
        path, value, covered = change.desired_path, change.desired, in_desired
    parts = [path] if change.op is Op.REORDER else list(leaves(value, path))
    hiders = [rule for rule in covered if any(is_within(part, covered[rule]) for part in parts)]
    everything = {found for rule in hiders for found in covered[rule]}
    return hiders if all(is_within(part, everything) for part in parts) else []
