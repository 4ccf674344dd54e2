"""The rule for a declared kind: restate its conditions as Flux's, and judge it as Flux's are."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import defstruct, field, to_builtins
from msgspec.structs import replace

from reporter.rules.context import Context
from reporter.rules.findings import State, Verdict
from reporter.rules.kinds import flux
from reporter.rules.kinds.conditions import Condition, Conditioned, ConditionedStatus
from reporter.rules.kinds.declarations import Declaration
from reporter.rules.reading.allowed import (
    NOTHING,
    Annotations,
    Metadata,
    Object,
    Scalar,
    Sealed,
    as_text,
    is_true,
    unseal,
    unseal_text,
)
from reporter.rules.reading.redact import safe_revision

_OPPOSITE = {"True": "False", "False": "True"}
# Config Sync reports "Sync Completed" even with errors, which it counts for each of these stages.
_STAGES = {"configsync.gke.io": ("source", "rendering", "sync")}


class Declared(Object, frozen=True):
    """Only the conditions are unsealed, and the paths that the declaration names."""

    spec: Sealed = NOTHING
    status: Sealed = NOTHING


def fields_of(declaration: Declaration) -> type[Object]:
    """Adds the annotations that pause the kind to the allow-list."""
    named = {pause.partition("=")[0] for pause in declaration.paused if "/" in pause}
    added = enumerate(sorted(named - set(Annotations.__struct_encode_fields__)))
    pauses = [(f"pause_{index}", Scalar, field(default=None, name=name)) for index, name in added]
    annotations = _extended(Annotations, *pauses)
    metadata = _extended(Metadata, ("annotations", annotations, annotations()))
    return _extended(Declared, ("metadata", metadata))


def _extended(base: type, *fields: Any) -> type[Any]:
    return defstruct(base.__name__, fields, bases=(base,), frozen=True)


def judge(declaration: Declaration, subject: Declared, context: Context) -> Verdict:
    status = unseal(subject.status, ConditionedStatus, ConditionedStatus())
    own = Conditioned(subject.metadata, status)
    wanted = _sought(own, declaration.stalled)
    conditions = [_restated(one, "Stalled", "True") for one, meant in wanted if one.is_(meant)]
    counts = (f"{stage}.errorSummary.totalCount" for stage in _STAGES.get(declaration.group, ()))
    if any(unseal(subject.status, int, 0, at=path) for path in counts):
        since = own.condition("Syncing").last_transition_time
        conditions.append(Condition("Ready", "False", "ErrorsReported", since))
    else:
        conditions += _readiness(own, declaration.ready)
    spec = flux.Spec(suspend=any(_is_paused(subject, pause) for pause in declaration.paused))
    as_flux = flux.FluxObject(subject.metadata, flux.Status(tuple(conditions)), spec)
    verdict = flux.judge(as_flux, context, flux.RULES_BY_CONDITIONS)
    if verdict.state in (State.SYNCED, State.UNKNOWN) or not declaration.revision:
        return verdict
    revision = unseal_text(subject.status, at=declaration.revision.removeprefix("status."))
    return replace(verdict, revision=safe_revision(revision))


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


def _is_paused(subject: Declared, pause: str) -> bool:
    if "/" not in pause:
        return unseal(subject.spec, bool, False, at=pause.removeprefix("spec."))
    name, _, word = pause.partition("=")
    value = to_builtins(subject.metadata.annotations)[name]
    return as_text(value).lower() == word.lower() if word else is_true(value)
