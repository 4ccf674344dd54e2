"""The rules for Flux objects. The first that matches wins."""

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.allowed import Allowed, Object, Scalar, Word, as_text
from reporter.rules.findings import SYNCED, UNREPORTED, Moment, State, Verdict
from reporter.rules.redact import safe_reason, safe_revision
from reporter.rules.times import parse_time

SUCCEEDED = "ReconciliationSucceeded"


class Spec(Allowed, frozen=True):
    suspend: bool | None = None


class Condition(Allowed, frozen=True):
    type: str | None = None
    status: str | bool | None = None
    reason: str | None = None
    last_transition_time: Scalar = None
    observed_generation: Scalar = None

    def is_(self, status: str) -> bool:
        return str(self.status) == status

    def since(self) -> int | None:
        return parse_time(self.last_transition_time)


class Status(Allowed, frozen=True):
    conditions: tuple[Condition, ...] | None = None


class FluxObject(Object, frozen=True):
    spec: Spec | None = None
    status: Status | None = None

    def condition(self, name: str) -> Condition:
        for condition in (self.status and self.status.conditions) or ():
            if condition.type == name:
                return condition
        return Condition()


class Attempt(Allowed, frozen=True):
    last_reconciled: Scalar = None
    last_reconciled_status: str | None = None


class KustomizationStatus(Status, frozen=True):
    last_attempted_revision: Word = None
    last_applied_revision: Word = None
    history: tuple[Attempt, ...] | None = None


class Kustomization(FluxObject, frozen=True):
    status: KustomizationStatus | None = None

    def last_attempt_failed(self) -> bool:
        history = (self.status and self.status.history) or ()
        newest = max(history, key=lambda one: parse_time(one.last_reconciled) or 0, default=None)
        return newest is not None and newest.last_reconciled_status not in (None, SUCCEEDED)


class Evidence(Struct, frozen=True):
    """What one kind knows beyond the conditions that all share."""

    revision: str | None = None
    unapplied: str = ""
    """Words for an attempted revision that is not the applied one."""
    earlier_anchor: int | None = None
    earlier_wording: str = ""
    tentative: bool = False


def judge(flux: FluxObject, moment: Moment, evidence: Evidence | None = None) -> Verdict:
    evidence = evidence or Evidence()
    stalled, ready, drifted = (flux.condition(name) for name in ("Stalled", "Ready", "Drifted"))

    def aged(reason: str, wording: str, since: int | None, *, suffix: str = "") -> Verdict:
        undated = wording.removesuffix(" {}").removesuffix(" for") + ", age unknown"
        words = ", ".join(
            filter(None, [evidence.unapplied, moment.phrase(wording, since, undated)])
        )
        return Verdict(moment.state_since(since), reason, words + suffix, evidence.revision)

    def anchored(reason: str, wording: str, suffix: str = "") -> Verdict:
        plain = aged(reason, wording, ready.since(), suffix=suffix)
        plain = replace(plain, mid_pass=ready.is_("Unknown"))
        earlier = evidence.earlier_anchor
        if earlier is None or earlier >= (ready.since() or float("inf")):
            return plain
        verdict = aged(reason, evidence.earlier_wording, earlier, suffix=suffix)
        tentative = evidence.tentative and verdict.state != plain.state
        return replace(verdict, tentative=tentative, mid_pass=plain.mid_pass)

    if flux.spec and flux.spec.suspend:
        return Verdict(State.BLOCKED, "Suspended", "suspended", evidence.revision)
    if stalled.is_("True"):
        reason = safe_reason(stalled.reason)
        verdict = aged(reason, "stalled {}", stalled.since(), suffix=f": {reason}")
        return replace(verdict, state=State.BLOCKED)
    if flux.metadata.deletion_timestamp:
        return aged("Deleting", "deleting for {}", parse_time(flux.metadata.deletion_timestamp))
    if ready.is_("False"):
        reason = safe_reason(ready.reason)
        return anchored(reason, "not ready {}", f": {reason}")
    if evidence.unapplied:
        return anchored("RevisionNotApplied", "not applied for {}")
    if ready.is_("Unknown"):
        return anchored("Reconciling", "reconciling for {}")
    if drifted.is_("True") and not _is_outdated(drifted, flux):
        return aged("DriftDetected", "drift reported for {}", drifted.since())
    return SYNCED if ready.is_("True") else UNREPORTED


def _is_outdated(condition: Condition, flux: FluxObject) -> bool:
    try:
        return float(as_text(condition.observed_generation)) < float(
            as_text(flux.metadata.generation)
        )
    except ValueError:
        return False


def judge_kustomization(flux: Kustomization, moment: Moment) -> Verdict:
    status = flux.status or KustomizationStatus()
    attempted, applied = status.last_attempted_revision, status.last_applied_revision
    is_applied = not attempted or str(attempted) == str(applied)
    if is_applied and judge(flux, moment) is SYNCED:
        return SYNCED  # Most are, and their history is not worth parsing.
    unapplied = ""
    if not is_applied:
        unapplied = f"attempted {safe_revision(attempted)}, "
        unapplied += f"applied {safe_revision(applied)}" if applied else "never applied"
    successes = [one for one in status.history or () if one.last_reconciled_status == SUCCEEDED]
    last_success = max((parse_time(one.last_reconciled) or 0 for one in successes), default=0)
    ready = flux.condition("Ready")
    not_ready = ready.is_("False") and ready.reason != "DependencyNotReady"
    # Flux resets Ready's time at every retry, so a failure of days looks minutes old.
    failing = not_ready or flux.last_attempt_failed()
    evidence = Evidence(
        revision=safe_revision(attempted or applied),
        unapplied=unapplied,
        earlier_anchor=last_success if failing and last_success else None,
        earlier_wording="last succeeded {} ago",
        tentative=True,
    )
    verdict = judge(flux, moment, evidence)
    return replace(verdict, last_success=last_success or None)
