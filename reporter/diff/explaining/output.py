"""A diff report as text or as JSON."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import unified_diff
from typing import Any

from reporter.diff.explaining.app_status import app_json, app_lines
from reporter.diff.explaining.fixes import RESPECT
from reporter.diff.field_types.defaults import ASSIGNED
from reporter.diff.paths import Object, Path, pointer
from reporter.diff.results import Cause, Change, Explanation, Mode, Op, Report, Result, Status
from reporter.diff.terminal import Line, counted, yaml_lines

_CONTEXT_LINES = 2
_SIGNS = {"-": "live", "+": "desired", "@": "quiet"}
_MARKS = {
    Status.SYNCED: "=",
    Status.MODIFIED: "~",
    Status.MISSING: "+",
    Status.EXTRANEOUS: "-",
    Status.UNKNOWN: "?",
}


@dataclass(frozen=True)
class View:
    full: bool
    include_ignored: bool
    explain: bool

    def changes(self, result: Result) -> list[Change]:
        return [change for change in result.changes if self.include_ignored or not change.ignored]


def as_json(report: Report, view: View) -> Object:
    return {
        "application": app_json(report),
        "objects": [_object_json(result, view) for result in report.results],
        "hooks": list(map(str, report.hooks)),
        "skipped": [{"object": str(ref), "reason": why} for ref, why in report.skipped.items()],
        "errors": report.errors,
        "next": _command_with_manifests(report),
    }


def _object_json(result: Result, view: View) -> Object:
    ref = result.ref
    return {
        "apiVersion": ref.api_version,
        "kind": ref.kind,
        "namespace": ref.namespace,
        "name": ref.name,
        "status": result.status,
        "mode": result.mode,
        "changes": [change_json(change, explain=view.explain) for change in view.changes(result)],
        "notes": list(map(_note_json, result.notes)),
        "conflicts": result.conflicts,
        "warnings": result.warnings,
    } | (_advice_json(result.explanation) if result.explanation else {})


def change_json(change: Change, *, explain: bool = False) -> Object:
    return {
        "path": pointer(change.path),
        "op": change.op,
        "ignored": change.ignored,
        "cause": change.explanation.cause,
        "converges": change.explanation.converges,
        "owner": change.owner.name if change.owner else None,
        "time": (change.owner.time or None) if change.owner else None,
        "live": change.live,
        "desired": change.desired,
        "ignoredBy": list(map(str, change.hidden_by)),
    } | (_advice_json(change.explanation) if explain else {})


def _note_json(note: Change) -> Object:
    return change_json(note, explain=True) | {"explanation": _note_text(note)}


def _advice_json(advice: Explanation) -> Object:
    return {
        "explanation": advice.text,
        "fix": advice.fix,
        "rule": advice.rule,
        "syncOptions": [RESPECT] if advice.rule else [],
        "limits": advice.limits,
        "alternative": advice.alternative,
    }


def as_text(report: Report, view: View) -> Iterator[Line]:
    yield from app_lines(report)
    for result in report.results:
        body = list(_body(result, view))
        if body or result.status is not Status.SYNCED or view.full:
            mode = f" ({result.mode})" if result.mode else ""
            yield "heading", f"{_MARKS[result.status]} {result.ref}: {result.status}{mode}"
            yield from ((style, f"  {text}") for style, text in body)
            yield "", ""
    for ref, reason in report.skipped.items():
        yield "quiet", f"skipped {ref}: {reason}"
    yield "", _summary(report, view)
    if command := _command_with_manifests(report):
        yield "advice", "Without manifests, what Git says now is not known. To compare with them:"
        yield "advice", f"  {command}"


def _command_with_manifests(report: Report) -> str | None:
    if not report.app or all(r.has_manifest for r in report.results if r.status is Status.MODIFIED):
        return None
    return f"argocd app manifests {report.app.qualified_name} | {report.rerun}"


def _summary(report: Report, view: View) -> str:
    counts = Counter[str](result.status for result in report.results)
    counts.update({"skipped": len(report.skipped), "not compared": len(report.errors)})
    labels = (*Status, "skipped", "not compared")
    text = ", ".join(f"{counts[label]} {label}" for label in labels if counts[label])
    text = text or "nothing to compare"
    if report.app and report.app.needed_context:
        return f"{text}, by Argo CD's verdict alone; comparing needs {report.app.needed_context}"
    if ignored := sum(change.ignored for result in report.results for change in result.changes):
        hint = "" if view.include_ignored else " (see --include-ignored)"
        text += f"; {counted(ignored, 'difference')} ignored{hint}"
    if report.hooks:
        text += f"; {counted(len(report.hooks), 'hook')} skipped"
    has_values = any(r.changes for r in report.results if r.status is Status.MODIFIED)
    return text + ("  [- live, + desired]" if has_values else "")


def _body(result: Result, view: View) -> Iterator[Line]:
    changes = view.changes(result)
    if view.full and result.shown:
        yield from _whole_object(result, changes)
    for change in changes:
        yield "quiet" if change.ignored else "", _title(change)
        details = [] if view.full else list(_values(change))
        # The values of a literal difference look alike, so it makes no sense without its cause.
        if view.explain or change.literal:
            details += _advice(change.explanation, with_fix=not change.ignored)
        yield from ((style, f"  {text}") for style, text in details)
    if result.explanation:
        yield from _advice(result.explanation, with_fix=True)
    for conflict in result.conflicts:
        yield "warning", f"conflict: {conflict['field']} is owned by {conflict['manager']}"
    for note in result.notes:
        is_overlooked = not note.literal and result.mode is not Mode.SERVER_SIDE
        if view.explain or is_overlooked:
            fix = f". Fix: {note.explanation.fix}" if note.literal else ""
            yield "quiet", f"note: {pointer(note.path)}: {_note_text(note)}{fix}"
    for warning in result.warnings:
        yield "warning", f"warning: {warning}"


def _note_text(note: Change) -> str:
    if note.hint is Cause.WEBHOOK:
        return note.explanation.text
    return f"{note.explanation.text}; Argo CD {'may flag' if note.literal else 'overlooks'} it"


def _title(change: Change) -> str:
    names = ["/".join(map(str, keys.values())) for keys in change.item_keys.values()]
    title = pointer(change.path) + (f" [{', '.join(names)}]" if names else "")
    if change.op is Op.REORDER:
        title += "  order"
    elif change.owner:
        title += f"  set by {change.owner}"
    if change.literal and change.explanation.converges is False and not change.ignored:
        title += "  never converges"
    return title + "".join(f"  ignored by {rule}" for rule in change.hidden_by)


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
        # An addition with no value is a null that Argo CD expects to find.
        yield from _line_diff(live, desired if live or desired else ["null"], _CONTEXT_LINES)
    is_reset = change.op is Op.REMOVE and not change.literal
    if is_reset and change.default not in (None, ASSIGNED, {}, "", 0):
        yield "desired", f"+ {json.dumps(change.default)} (the default)"


def _line_diff(before: list[str], after: list[str], context: int) -> Iterator[Line]:
    # The first three lines are the file names and the first hunk's header.
    for line in list(unified_diff(before, after, n=context, lineterm=""))[3:]:
        yield _SIGNS.get(line[0], ""), "  ..." if line[0] == "@" else f"{line[0]} {line[1:]}"


def _advice(advice: Explanation, *, with_fix: bool) -> Iterator[Line]:
    lines = [f"cause: {advice.text}"]
    if with_fix:
        lines.append(f"fix: {advice.fix}")
        if advice.rule:
            spec = {"ignoreDifferences": [advice.rule], "syncPolicy": {"syncOptions": [RESPECT]}}
            lines += [f"  {line}" for line in yaml_lines(spec)]
            lines.append(f"limits: {advice.limits}")
        if advice.alternative:
            lines.append(f"or: {advice.alternative}")
    return (("advice", line) for line in lines)


def _whole_object(result: Result, changes: list[Change]) -> Iterator[Line]:
    before = yaml_lines(result.shown, sort_keys=True)
    after = yaml_lines(_patched(result.shown, (), changes), sort_keys=True)
    if result.status is Status.MISSING:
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
