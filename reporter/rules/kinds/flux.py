"""The rules for every kind that has Flux's conditions. The first that matches wins."""

import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.context import Context, Rule, deleting, first_match, never_reconciled
from reporter.rules.findings import STUCK, SYNCED, UNREPORTED, Age, Key, State, Verdict, key_of
from reporter.rules.kinds.conditions import Conditioned, ConditionedStatus, is_behind
from reporter.rules.reading.allowed import NOTHING, Allowed, Scalar, Sealed, Word, as_text
from reporter.rules.reading.redact import REVISION_WITHHELD, safe_reason, safe_revision
from reporter.rules.reasons import traits
from reporter.rules.times import parse_duration, parse_time

# These follow a failed release, and read like good news.
REMEDIES = ("RollbackSucceeded", "UninstallSucceeded")
# A release stalls for an instant when a newer chart is already waiting.
BRIEF_STALL_SECONDS = 10
_FAILING = "failing for {}"


class Reference(Allowed, frozen=True):
    kind: str = ""
    namespace: Word = None
    name: Word = None


class Spec(Allowed, frozen=True):
    suspend: bool = False


class ConsumerSpec(Spec, frozen=True):
    target_namespace: Sealed = NOTHING
    kube_config: Sealed = NOTHING
    depends_on: Sealed = NOTHING
    timeout: Sealed = NOTHING


class Status(ConditionedStatus, frozen=True):
    observed_generation: Scalar = None
    last_handled_reconcile_at: Scalar = None


class FailureSign(Struct, frozen=True):
    """What a kind knows beyond Ready, whose reason and time change at every retry."""

    reason: str | None
    since: int | None
    wording: str = _FAILING
    doubtful: bool = False


class FluxObject(Conditioned, frozen=True):
    """Each kind overrides the methods for which its status has something to say."""

    spec: Spec = Spec()
    status: Status = Status()

    def revision(self) -> str | None:
        return None

    def unapplied(self) -> str:
        """Words for an attempted revision that is not the applied one."""
        return ""

    def failure(self, context: Context) -> FailureSign | None:
        return None

    def outdated_failure(self) -> str | None:
        """The word for the next step, if the failure in the status is that of an earlier spec."""
        ready = self.condition("Ready")
        return "SpecHasChanged" if ready.is_("False") and self.is_outdated(ready) else None

    def timeout(self, context: Context) -> float:
        return 0

    def keys(self, *references: Reference | None, kind: str = "") -> tuple[Key, ...]:
        here, named = self.metadata.namespace, filter(None, references)
        return tuple(key_of(one.kind or kind, one.namespace or here, one.name) for one in named)


def seconds(duration: Sealed, context: Context) -> float:
    text = context.read_if_deep(duration, str, "")
    return (parse_duration(text) or 0) if text else 0


def judge(flux: FluxObject, context: Context, rules: Iterable[Rule[FluxObject]] = ()) -> Verdict:
    verdict = first_match(rules or RULES, flux, context) or UNREPORTED
    if verdict.state in (State.SYNCED, State.UNKNOWN) or traits(verdict.reason).of_source:
        return verdict
    words = ("" if traits(verdict.reason).pause else flux.unapplied(), verdict.detail)
    verdict = replace(verdict, revision=flux.revision(), detail=", ".join(filter(None, words)))
    is_failure = traits(verdict.reason).failure and not traits(verdict.reason).routine
    return replace(verdict, advice=flux.outdated_failure()) if is_failure else verdict


def suspended(flux: FluxObject, context: Context) -> Verdict | None:
    if not flux.spec.suspend:
        return None
    unready = not flux.condition("Ready").is_("True") or bool(spec_not_observed(flux, context))
    return Verdict(State.BLOCKED, "Suspended", "suspended", unready=unready)


def stalled(flux: FluxObject, context: Context) -> Verdict | None:
    if not (stall := flux.condition("Stalled")).is_("True"):
        return None
    reason, since = safe_reason(stall.reason), stall.since()
    verdict = context.aged(reason, "stalled {}", since, by_clock=_FAILING)
    verdict = replace(verdict, detail=f"{verdict.detail}: {reason}")
    # A chart version that is not published yet is found by itself, at the next fetch of the index.
    if reason == "InvalidChartReference" and verdict.state is State.PENDING:
        return verdict
    is_brief = 0 <= context.now - (since or 0) < BRIEF_STALL_SECONDS
    return replace(verdict, state=State.BLOCKED, doubtful=is_brief)


def failing(flux: FluxObject, context: Context) -> Verdict | None:
    ready = flux.condition("Ready")
    if not (ready.is_("False") or ready.is_("Unknown")):
        return None
    known = flux.failure(context) or FailureSign(None, None)
    if ready.is_("Unknown") and not known.reason:
        return None
    hides_failure = ready.is_("Unknown") or ready.reason in REMEDIES
    reason = safe_reason((hides_failure and known.reason) or ready.reason)
    verdict = context.aged(reason, "not ready {}", ready.since())
    is_earlier = known.since is not None and known.since < (ready.since() or float("inf"))
    # A doubtful date adds nothing to what Ready's own time already shows to be stale.
    if is_earlier and not (known.doubtful and verdict.state is State.STALE):
        verdict = context.aged(
            reason, known.wording, known.since, doubtful=known.doubtful, by_clock=_FAILING
        )
    return replace(verdict, detail=f"{verdict.detail}: {reason}", mid_pass=ready.is_("Unknown"))


def in_flight(flux: FluxObject, context: Context) -> Verdict | None:
    ready = flux.condition("Ready")
    since, mid_pass = ready.since(), ready.is_("Unknown")
    timeout = flux.timeout(context) if mid_pass else 0
    if timeout and since and context.now - since <= timeout:
        wording = "reconciling for {}, inside its timeout"
        by_clock = "reconciling for {}"
        verdict = context.aged("Reconciling", wording, since, patience=timeout, by_clock=by_clock)
    elif flux.unapplied():
        verdict = context.aged("RevisionNotApplied", "not applied for {}", since)
    elif mid_pass:
        verdict = context.aged("Reconciling", "reconciling for {}", since)
    else:
        return None
    return replace(verdict, mid_pass=mid_pass)


def drifted(flux: FluxObject, context: Context) -> Verdict | None:
    drift = flux.condition("Drifted")
    if drift.is_("True") and not flux.is_outdated(drift):
        return context.aged("DriftDetected", "drift reported for {}", drift.since())
    return None


def not_picked_up(flux: FluxObject, context: Context) -> Verdict | None:
    return None if flux.status.conditions else never_reconciled(flux, context)


def source_is_stuck(flux: FluxObject, context: Context) -> Verdict | None:
    """A source that cannot fetch keeps its old artifact, on which its consumers stay Ready."""
    for source in filter(None, map(context.upstream.get, context.links.sources)):
        state = source.verdict.state
        if state is State.PENDING and source.key in context.were_stale:
            state = State.STALE
        if state in STUCK and flux.condition("Ready").is_("True"):
            paused = traits(source.verdict.reason).pause
            reason = "SourceSuspended" if paused else "SourceFailing"
            detail = f"Ready, but its source is {'suspended' if paused else 'failing'}"
            return Verdict(state, reason, detail, _shown(context), inherited=True)
    return None


def source_is_missing(flux: FluxObject, context: Context) -> Verdict | None:
    """Deleting a source wakes none of its consumers, which stay Ready until their next pass."""
    if any(map(context.lacks, context.links.sources[-1:])) and flux.condition("Ready").is_("True"):
        detail = "Ready, but its source does not exist"
        age = Age(detail, "Ready, but its source has been missing for {}")
        return Verdict(State.PENDING, "SourceMissing", detail, _shown(context), age=age)
    return None


def behind_source(flux: FluxObject, context: Context) -> Verdict | None:
    taken, sources = context.links.taken, context.links.sources
    source = context.upstream.get(sources[0]) if taken and sources else None
    if source is None or not flux.condition("Ready").is_("True"):
        return None
    offered, since, shown = source.links.offered, source.links.offered_at, _shown(context)
    if not offered or _hash_in(offered) == _hash_in(taken):
        return None
    words = f"applied {shown}, source at {safe_revision(offered)}" if shown else "behind its source"
    # The source was listed first, so the consumer may in truth be ahead of it.
    verdict = context.aged("BehindSource", words + " for {}", since, doubtful=True)
    # A spec that is not observed says more than a revision that has only just come.
    is_masked = verdict.state is State.PENDING and spec_not_observed(flux, context)
    return None if is_masked else replace(verdict, revision=shown)


def _shown(context: Context) -> str | None:
    shown = safe_revision(context.links.taken)
    return None if shown == REVISION_WITHHELD else shown


def _hash_in(revision: str) -> str:
    # Old controllers write ref/hash and new ones ref@sha1:hash, for the same commit.
    return re.split(r"[@:/]", revision)[-1]


def request_not_handled(flux: FluxObject, context: Context) -> Verdict | None:
    """`flux reconcile` and webhooks set the annotation, and the controller copies it to status."""
    requested = flux.metadata.annotations.requested_at
    if not requested or as_text(requested) == as_text(flux.status.last_handled_reconcile_at):
        return None
    wording = "a request to reconcile has waited for {}"
    return context.aged("RequestNotHandled", wording, parse_time(requested), doubtful=True)


def spec_not_observed(flux: FluxObject, context: Context) -> Verdict | None:
    ready, observed = flux.condition("Ready"), flux.status.observed_generation
    is_old = flux.is_outdated(ready) or is_behind(observed, flux.metadata.generation)
    if is_old and ready.is_("True"):
        return Verdict(State.PENDING, "SpecNotObserved", "Ready, but for an earlier spec")
    return None


def ready(flux: FluxObject, context: Context) -> Verdict | None:
    if not flux.condition("Ready").is_("True"):
        return None
    for key in context.links.sources:
        verdict = context.upstream[key].verdict if key in context.upstream else None
        is_unknown = verdict and (verdict.undecided or verdict.state is State.UNKNOWN)
        if is_unknown or (verdict is None and key.kind in context.failed_lists):
            return Verdict(State.SYNCED, undecided=True)
    return SYNCED


RULES: tuple[Rule[FluxObject], ...] = (
    suspended,
    stalled,
    deleting,
    failing,
    in_flight,
    drifted,
    not_picked_up,
    source_is_stuck,
    source_is_missing,
    behind_source,
    request_not_handled,
    spec_not_observed,
    ready,
)
RULES_BY_CONDITIONS = tuple(
    rule for rule in RULES if rule not in (drifted, not_picked_up, request_not_handled)
)
"""For other projects' kinds, of which no more may be assumed."""
