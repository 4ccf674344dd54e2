"""The rules for Flux objects. The first that matches wins."""

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.findings import LACKS_DEPENDENCY, SYNCED, UNREPORTED, Moment, State, Verdict
from reporter.rules.kinds.conditions import Conditioned, ConditionedStatus
from reporter.rules.reading.allowed import NOTHING, Allowed, Scalar, Sealed, Word
from reporter.rules.reading.redact import fingerprint, safe_reason, safe_revision
from reporter.rules.times import parse_time

SUCCEEDED = "ReconciliationSucceeded"
# These follow a failed release, and read like good news.
_REMEDIES = ("RollbackSucceeded", "UninstallSucceeded")
# A release stalls for an instant when a newer chart is already waiting.
BRIEF_STALL_SECONDS = 10


class Spec(Allowed, frozen=True):
    suspend: bool | None = None
    target_namespace: Sealed = NOTHING
    kube_config: Sealed = NOTHING


class FluxObject(Conditioned, frozen=True):
    spec: Spec | None = None


class Attempt(Allowed, frozen=True):
    first_reconciled: Scalar = None
    last_reconciled: Scalar = None
    last_reconciled_status: str | None = None

    @property
    def last(self) -> int:
        return parse_time(self.last_reconciled) or 0


class KustomizationStatus(ConditionedStatus, frozen=True):
    last_attempted_revision: Word = None
    last_applied_revision: Word = None
    history: tuple[Attempt, ...] | None = None


class Kustomization(FluxObject, frozen=True):
    status: KustomizationStatus | None = None


class ReleaseStatus(ConditionedStatus, frozen=True):
    last_attempted_revision: Word = None
    history: Sealed = NOTHING


class HelmRelease(FluxObject, frozen=True):
    status: ReleaseStatus | None = None


class Evidence(Struct, frozen=True):
    """What one kind knows beyond Ready, whose reason and time change at every retry."""

    revision: str | None = None
    unapplied: str = ""
    """Words for an attempted revision that is not the applied one."""
    failure: str | None = None
    """Why the last attempt failed."""
    earlier_anchor: int | None = None
    earlier_wording: str = ""
    tentative: bool = False
    """That anchor may be from before the trouble began."""


def judge(flux: FluxObject, moment: Moment, evidence: Evidence | None = None) -> Verdict:
    evidence = evidence or Evidence()
    stalled, ready, drifted = (flux.condition(name) for name in ("Stalled", "Ready", "Drifted"))

    def aged(reason: str, wording: str, since: int | None, suffix: str = "") -> Verdict:
        verdict = moment.aged(reason, wording, since)
        detail = ", ".join(filter(None, [evidence.unapplied, verdict.detail])) + suffix
        return replace(verdict, detail=detail, revision=evidence.revision)

    def anchored(reason: str, wording: str, suffix: str = "") -> Verdict:
        plain = replace(aged(reason, wording, ready.since(), suffix), mid_pass=ready.is_("Unknown"))
        earlier = evidence.earlier_anchor
        if earlier is None or earlier >= (ready.since() or float("inf")):
            return plain
        verdict = aged(reason, evidence.earlier_wording, earlier, suffix)
        tentative = evidence.tentative and verdict.state != plain.state
        return replace(verdict, tentative=tentative, mid_pass=plain.mid_pass)

    if flux.spec and flux.spec.suspend:
        return Verdict(State.BLOCKED, "Suspended", "suspended", evidence.revision)
    if stalled.is_("True"):
        reason = safe_reason(stalled.reason)
        verdict = aged(reason, "stalled {}", stalled.since(), f": {reason}")
        is_brief = 0 <= moment.now - (stalled.since() or 0) < BRIEF_STALL_SECONDS
        return replace(verdict, state=State.BLOCKED, tentative=is_brief)
    if flux.metadata.deletion_timestamp:
        return aged("Deleting", "deleting for {}", parse_time(flux.metadata.deletion_timestamp))
    if ready.is_("False") or (ready.is_("Unknown") and evidence.failure):
        hides_failure = ready.is_("Unknown") or ready.reason in _REMEDIES
        reason = safe_reason((hides_failure and evidence.failure) or ready.reason)
        return anchored(reason, "not ready {}", f": {reason}")
    if evidence.unapplied:
        return anchored("RevisionNotApplied", "not applied for {}")
    if ready.is_("Unknown"):
        return anchored("Reconciling", "reconciling for {}")
    if drifted.is_("True") and not flux.is_outdated(drifted):
        return aged("DriftDetected", "drift reported for {}", drifted.since())
    if ready.is_("True") and flux.is_outdated(ready):
        return Verdict(State.PENDING, "SpecNotObserved", "Ready, but for an earlier spec")
    return SYNCED if ready.is_("True") else UNREPORTED


def judge_kustomization(flux: Kustomization, moment: Moment, interval: float = 0) -> Verdict:
    status = flux.status or KustomizationStatus()
    attempted, applied = status.last_attempted_revision, status.last_applied_revision
    is_applied = not attempted or str(attempted) == str(applied)
    if is_applied and judge(flux, moment) is SYNCED:
        return SYNCED  # Most are, and their history is not worth parsing.
    evidence = Evidence(safe_revision(attempted or applied))
    if not is_applied:
        words = f"applied {safe_revision(applied)}" if applied else "never applied"
        evidence = replace(evidence, unapplied=f"attempted {safe_revision(attempted)}, {words}")

    history = sorted(status.history or (), key=lambda one: one.last)
    success = max(
        (one.last for one in history if one.last_reconciled_status == SUCCEEDED), default=0
    )
    failures = [one for one in history if one.last > success and one.last_reconciled_status]
    ready = flux.condition("Ready")
    # Conditions are written a moment before the history, so Ready=True outranks it.
    if failures and not ready.is_("True"):
        # Entries are reused, so the first time in one can be that of an earlier outage.
        began = min(parse_time(one.first_reconciled) or one.last for one in failures)
        evidence = replace(
            evidence,
            failure=failures[-1].last_reconciled_status,
            earlier_anchor=max(began, success),
            earlier_wording="failing for {}" if began > success else "last succeeded {} ago",
            tentative=began <= success,
        )
    elif success and ready.is_("False") and ready.reason != LACKS_DEPENDENCY:
        # A failed build leaves no entry. It began within an interval of the last success.
        wording = "failing for at least {}" if interval else "last succeeded {} ago"
        anchor = success + int(interval)
        evidence = replace(evidence, earlier_anchor=anchor, earlier_wording=wording, tentative=True)
    return replace(
        judge(flux, moment, evidence),
        last_success=success or None,
        applied=fingerprint(applied, length=6) if applied else "",
    )


def judge_release(release: FluxObject, moment: Moment) -> Verdict:
    if (verdict := judge(release, moment)) is SYNCED:
        return verdict
    released, tested = release.condition("Released"), release.condition("TestSuccess")
    failed = next((one for one in (released, tested) if one.is_("False")), None)
    if failed:
        evidence = Evidence(
            failure=failed.reason, earlier_anchor=failed.since(), earlier_wording="failing for {}"
        )
        return judge(release, moment, evidence)
    # An upgrade that has yet to pass its tests is no success.
    has_succeeded = released.is_("True") and not tested.is_("Unknown")
    return replace(verdict, last_success=released.since() if has_succeeded else None)
