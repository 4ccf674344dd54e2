"""A diff report as text or as JSON."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from difflib import unified_diff
from typing import Any

from reporter.diff.explaining.causes import by, explain_note
from reporter.diff.field_types.defaults import ASSIGNED
from reporter.diff.paths import Object, Path, pointer
from reporter.diff.results import Change, Explanation, Op, Report, Result
from reporter.diff.terminal import Line, counted, yaml_lines

_CONTEXT_LINES = 2
_SIGNS = {"-": "live", "+": "desired", "@": "quiet"}
_MARKS = {"synced": "=", "modified": "~", "missing": "+"}


@dataclass(frozen=True)
class View:
    full: bool = False
    include_ignored: bool = False
    explain: bool = False

    def changes(self, result: Result) -> list[Change]:
        return [change for change in result.changes if self.include_ignored or not change.ignored]


def as_json(report: Report, view: View) -> Object:
    return {
        "objects": [_object_json(result, view) for result in report.results],
        "hooks": list(map(str, report.hooks)),
        "errors": report.errors,
    }


def _object_json(result: Result, view: View) -> Object:
    ref = result.ref
    notes = [
        {"path": pointer(note.path), "cause": note.cause} | _advice_json(explain_note(note))
        for note in result.notes
    ]
    return {
        "apiVersion": ref.api_version,
        "kind": ref.kind,
        "namespace": ref.namespace,
        "name": ref.name,
        "status": result.status,
        "mode": result.mode,
        "changes": [change_json(change, explain=view.explain) for change in view.changes(result)],
        "conflicts": list(map(asdict, result.conflicts)),
        "warnings": result.warnings,
    } | ({"notes": notes} if view.explain else {})


def change_json(change: Change, *, explain: bool = False) -> Object:
    assert change.explanation
    return {
        "path": pointer(change.path),
        "op": change.op,
        "ignored": change.ignored,
        "cause": change.explanation.cause,
        "owner": change.owner.name if change.owner else None,
        "time": (change.owner.time or None) if change.owner else None,
        "live": change.live,
        "desired": change.desired,
        "ignoredBy": list(map(str, change.hidden_by)),
    } | (_advice_json(change.explanation) if explain else {})


def _advice_json(explanation: Explanation) -> Object:
    return {"explanation": explanation.text, "fix": explanation.fix, "rule": explanation.rule}


def as_text(report: Report, view: View) -> Iterator[Line]:
    for result in report.results:
        body = list(_body(result, view))
        if body or result.status != "synced" or view.full:
            mode = f" ({result.mode})" if result.mode else ""
            yield "heading", f"{_MARKS[result.status]} {result.ref}: {result.status}{mode}"
            yield from ((style, f"  {text}") for style, text in body)
            yield "", ""
    yield "", _summary(report, view)


def _summary(report: Report, view: View) -> str:
    counts = Counter(result.status for result in report.results)
    counts["not compared"] = len(report.errors)
    parts = [f"{counts[status]} {status}" for status in (*_MARKS, "not compared") if counts[status]]
    text = ", ".join(parts) or "nothing to compare"
    if ignored := sum(change.ignored for result in report.results for change in result.changes):
        hint = "" if view.include_ignored else " (see --include-ignored)"
        text += f"; {counted(ignored, 'difference')} ignored{hint}"
    if report.hooks:
        text += f"; {counted(len(report.hooks), 'hook')} skipped"
    return text + ("  [- live, + desired]" if counts["modified"] else "")


def _body(result: Result, view: View) -> Iterator[Line]:
    changes = view.changes(result)
    if view.full and result.shown:
        yield from _whole_object(result, changes)
    for change in changes:
        yield "quiet" if change.ignored else "", _title(change)
        details = [] if view.full else list(_values(change))
        if view.explain and change.explanation:
            details += _advice(change.explanation, with_fix=not change.ignored)
        yield from ((style, f"  {text}") for style, text in details)
    for conflict in result.conflicts:
        yield "warning", f"conflict: {conflict.field} is owned by {conflict.manager}"
    for note in result.notes if view.explain else []:
        advice = explain_note(note)
        fix = f". Fix: {advice.fix}" if note.likely else ""
        yield (
            "advice" if note.likely else "quiet",
            f"note: {pointer(note.path)}: {advice.text}{fix}",
        )
    for warning in result.warnings:
        yield "warning", f"warning: {warning}"


def _title(change: Change) -> str:
    names = ["/".join(map(str, keys.values())) for keys in change.item_keys.values()]
    title = pointer(change.path) + (f" [{', '.join(names)}]" if names else "")
    if change.op is Op.REORDER:
        title += "  order"
    elif change.owner:
        title += f"  set by {by(change.owner)}"
    return title + "".join(f"  ignored by {matcher}" for matcher in change.hidden_by)


def _values(change: Change) -> Iterator[Line]:
    live, desired = (
        [] if value is None else yaml_lines(value, sort_keys=True)
        for value in (change.live, change.desired)
    )
    if change.op is Op.OWNED:
        yield from (("", f"  {line}") for line in live)
    elif change.op is Op.REORDER:
        yield "live", f"- {', '.join(change.live)}"
        yield "desired", f"+ {', '.join(change.desired)}"
    else:
        yield from _line_diff(live, desired, _CONTEXT_LINES)
    if change.op is Op.REMOVE and change.default not in (None, ASSIGNED, {}, "", 0):
        yield "desired", f"+ {json.dumps(change.default)} (the default)"


def _line_diff(before: list[str], after: list[str], context: int) -> Iterator[Line]:
    # The first three lines are the file names and the first hunk's header.
    for line in list(unified_diff(before, after, n=context, lineterm=""))[3:]:
        yield _SIGNS.get(line[0], ""), "  ..." if line[0] == "@" else f"{line[0]} {line[1:]}"


def _advice(explanation: Explanation, *, with_fix: bool) -> Iterator[Line]:
    yield "advice", f"cause: {explanation.text}"
    if with_fix:
        yield "advice", f"fix: {explanation.fix}"
        if explanation.rule:
            rule = yaml_lines({"ignoreDifferences": [explanation.rule]})
            yield from (("advice", f"  {line}") for line in rule)


def _whole_object(result: Result, changes: list[Change]) -> Iterator[Line]:
    before = yaml_lines(result.shown, sort_keys=True)
    after = yaml_lines(_patched(result.shown, (), changes), sort_keys=True)
    if result.status == "missing":
        yield from _line_diff([], before, 0)
    elif before == after:
        yield from (("", f"  {line}") for line in before)
    else:
        yield from _line_diff(before, after, len(before))


def _patched(value: Any, path: Path, changes: list[Change]) -> Any:
    """The live value once the changes at or below `path` are made."""
    depth = len(path)
    here = {change.op: change for change in changes if change.path == path}
    if Op.REPLACE in here:
        return here[Op.REPLACE].desired
    below = [change for change in changes if len(change.path) > depth]
    if not below and Op.REORDER not in here:
        return value
    direct = [change for change in below if len(change.path) == depth + 1]
    removed = {change.path[-1] for change in direct if change.op is Op.REMOVE}
    added = {change.path[-1]: change.desired for change in direct if change.op is Op.ADD}

    def child(step: str | int, item: Any) -> Any:
        return _patched(item, (*path, step), [c for c in below if c.path[depth] == step])

    if not isinstance(value, list):
        fields = dict.fromkeys(change.path[depth] for change in below) | (value or {})
        return {
            name: child(name, item) for name, item in fields.items() if name not in removed
        } | added
    order = here[Op.REORDER].order if Op.REORDER in here else ()
    moved = dict(zip(sorted(order), order, strict=True))
    indexes = [moved.get(index, index) for index in range(len(value))]
    items = [child(index, value[index]) for index in indexes if index not in removed]
    for index in sorted(map(int, added)):
        items.insert(index, added[index])
    return items
