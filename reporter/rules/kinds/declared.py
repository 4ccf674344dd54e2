"""The rule for a declared kind: restate its conditions as Flux's, and judge it as Flux's are."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import defstruct, field
from msgspec.structs import astuple, replace

from reporter.rules.context import Context
from reporter.rules.findings import State, Verdict
from reporter.rules.kinds import flux
from reporter.rules.kinds.conditions import Condition, Conditioned, ConditionedStatus
from reporter.rules.kinds.declarations import Declaration
from reporter.rules.reading.allowed import (
    NOTHING,
    Annotations,
    Metadata,
    Scalar,
    Sealed,
    as_text,
    is_true,
    unseal,
)
from reporter.rules.reading.redact import safe_revision

_OPPOSITE = {"True": "False", "False": "True"}
# Config Sync reports "Sync Completed" even with errors, which it counts for each of these stages.
_STAGES = {"configsync.gke.io": ("source", "rendering", "sync")}


def fields_of(declaration: Declaration) -> type[Conditioned]:
    """The allow-list: the usual fields, and those that the declaration names."""
    named = {pause.partition("=")[0] for pause in declaration.paused if "/" in pause}
    annotations = [
        (f"pause_{index}", Scalar, field(default=None, name=name))
        for index, name in enumerate(sorted(named - set(Annotations.__struct_encode_fields__)))
    ]
    opened = {*_steps(declaration.revision, "status")[:1], *_STAGES.get(declaration.group, ())}
    parts = [
        (f"part_{index}", Sealed, field(default=NOTHING, name=name))
        for index, name in enumerate(sorted(opened))
    ]
    metadata = _with(Metadata, ("annotations", _with(Annotations, *annotations) | None, None))
    status = _with(ConditionedStatus, *parts)
    fields: type[Conditioned] = _with(
        Conditioned,
        ("metadata", metadata),
        ("status", status | None, None),
        ("spec", Sealed, NOTHING),
    )
    return fields


def judge(declaration: Declaration, subject: Any, context: Context) -> Verdict:
    wanted = _sought(subject, declaration.stalled)
    stalled = [_restated(one, "Stalled", "True") for one, status in wanted if one.is_(status)]
    readiness = [*_errors(declaration, subject)] or _readiness(subject, declaration.ready)
    as_flux = flux.FluxObject(
        subject.metadata,
        flux.Status((*stalled, *readiness)),
        flux.Spec(suspend=any(_is_paused(subject, pause) for pause in declaration.paused)),
    )
    verdict = flux.judge(as_flux, context, flux.RULES_BY_CONDITIONS)
    if verdict.state in (State.SYNCED, State.UNKNOWN):
        return verdict
    revision = _in_status(subject, _steps(declaration.revision, "status"), str | int)
    return replace(verdict, revision=safe_revision(revision))


def _errors(declaration: Declaration, subject: Any) -> Iterator[Condition]:
    stages = _STAGES.get(declaration.group, ())
    if any(_in_status(subject, [stage, "errorSummary", "totalCount"], int) for stage in stages):
        since = subject.condition("Syncing").last_transition_time
        yield Condition("Ready", "False", "ErrorsReported", since)


def _readiness(subject: Conditioned, ready: Sequence[str]) -> Iterator[Condition]:
    """One Ready for all of them, or none if they say too little."""
    wanted = _sought(subject, ready)
    # Controllers remove a condition such as Failed once it stops being true.
    needed = [(one, status) for one, status in wanted if one.type or status == "True"]
    reconciling = subject.condition("Reconciling")
    if failing := [one for one, status in needed if one.is_(_OPPOSITE[status])]:
        oldest = min(failing, key=lambda one: one.since() or float("inf"))
        first = _restated(failing[0], "Ready", "False")
        yield replace(first, last_transition_time=oldest.last_transition_time)
    elif needed and all(one.is_(status) for one, status in needed):
        outdated = (one for one, _ in needed if subject.is_outdated(one))
        yield _restated(next(outdated, needed[0][0]), "Ready", "True")
    elif undecided := [one for one, _ in needed if one.is_("Unknown")]:
        yield _restated(undecided[0], "Ready", "Unknown")
    elif reconciling.is_("True"):
        yield _restated(reconciling, "Ready", "Unknown")


def _sought(subject: Conditioned, entries: Sequence[str]) -> list[tuple[Condition, str]]:
    """For each `Type` or `Type=False`: the object's condition, and the status that is meant."""
    parts = (entry.partition("=") for entry in entries)
    return [(subject.condition(name), status or "True") for name, _, status in parts]


def _restated(condition: Condition, name: str, status: str) -> Condition:
    # Some controllers give no reason, and routes need one.
    reason = condition.reason or f"{'Not' * condition.is_('False')}{condition.type}"
    return replace(condition, type=name, status=status, reason=reason)


def _is_paused(subject: Any, pause: str) -> bool:
    if "/" not in pause:
        return bool(_unseal_at(subject.spec, _steps(pause, "spec"), bool))
    if (annotations := subject.metadata.annotations) is None:
        return False
    name, _, word = pause.partition("=")
    value = _named(annotations, name)
    return as_text(value).lower() == word.lower() if word else is_true(value)


def _named(struct: Any, name: str) -> Any:
    return astuple(struct)[struct.__struct_encode_fields__.index(name)]


def _in_status(subject: Any, steps: Sequence[str], wanted: Any) -> Any:
    if not (steps and subject.status):
        return None
    return _unseal_at(_named(subject.status, steps[0]), steps[1:], wanted)


def _steps(path: str | None, within: str) -> list[str]:
    return path.removeprefix(f"{within}.").split(".") if path else []


def _unseal_at(sealed: Sealed, steps: Sequence[str], wanted: Any) -> Any:
    """The one value at the end of a path, or None. The values beside the path stay sealed."""
    for step in steps:
        sealed = unseal(sealed, dict[str, Sealed], {}).get(step, NOTHING)
    return unseal(sealed, wanted, None)


def _with(base: type, *fields: Any) -> Any:
    return defstruct(base.__name__, fields, bases=(base,), frozen=True)
