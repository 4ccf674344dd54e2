"""A Flux Kustomization, whose history dates what Ready forgets at each retry."""

from msgspec.structs import replace

from reporter.rules.context import Context
from reporter.rules.explaining.named_resources import named_resources
from reporter.rules.findings import Heartbeat, Key, Links, State, Verdict
from reporter.rules.kinds import flux
from reporter.rules.kinds.flux import FailureSign, FluxObject, Reference
from reporter.rules.reading.allowed import (
    NOTHING,
    Allowed,
    Scalar,
    Sealed,
    Word,
    as_text,
    unseal,
    unseal_text,
)
from reporter.rules.reading.redact import fingerprint, safe_revision, with_last_good
from reporter.rules.reasons import traits
from reporter.rules.times import parse_duration, parse_time

SUCCEEDED = "ReconciliationSucceeded"
MIN_TIMEOUT_SECONDS = 30


class Spec(flux.ConsumerSpec, frozen=True):
    source_ref: Sealed = NOTHING
    interval: Sealed = NOTHING


class Attempt(Allowed, frozen=True):
    first_reconciled: Scalar = None
    last_reconciled: Scalar = None
    last_reconciled_status: str = ""

    @property
    def first(self) -> int:
        return parse_time(self.first_reconciled) or self.last

    @property
    def last(self) -> int:
        return parse_time(self.last_reconciled) or 0


class Status(flux.Status, frozen=True):
    last_attempted_revision: Word = None
    last_applied_revision: Word = None
    history: tuple[Attempt, ...] = ()


class Kustomization(FluxObject, frozen=True):
    spec: Spec = Spec()
    status: Status = Status()

    def successes(self) -> list[Attempt]:
        return [one for one in self.status.history if one.last_reconciled_status == SUCCEEDED]

    def last_success(self) -> int:
        return max((one.last for one in self.successes()), default=0)

    def revision(self) -> str | None:
        status = self.status
        return safe_revision(status.last_attempted_revision or status.last_applied_revision)

    def unapplied(self) -> str:
        attempted, applied = self.status.last_attempted_revision, self.status.last_applied_revision
        if not attempted or str(attempted) == str(applied):
            return ""
        words = f"applied {safe_revision(applied)}" if applied else "never applied"
        return f"attempted {safe_revision(attempted)}, {words}"

    def failure(self, context: Context) -> FailureSign | None:
        success, ready = self.last_success(), self.condition("Ready")
        history = sorted(self.status.history, key=lambda one: one.last)
        if failed := [one for one in history if one.last > success and one.last_reconciled_status]:
            reason, began = failed[-1].last_reconciled_status, min(one.first for one in failed)
            if began > success:
                return FailureSign(reason, began)
            # Entries are reused, so the first time in one can be that of an earlier outage.
            return FailureSign(reason, success, "last succeeded {} ago", doubtful=True)
        if not success or not ready.is_("False") or traits(ready.reason).lacks_dependency:
            return None
        # A failed build leaves no entry. It began within an interval of the last success.
        interval = int(flux.seconds(self.spec.interval, context))
        wording = "failing for at least {}" if interval else "last succeeded {} ago"
        return FailureSign(None, success + interval, wording, doubtful=True)

    def timeout(self, context: Context) -> float:
        interval = flux.seconds(self.spec.interval, context)
        by_default = interval and max(interval - MIN_TIMEOUT_SECONDS, MIN_TIMEOUT_SECONDS)
        return flux.seconds(self.spec.timeout, context) or by_default


def judge(subject: Kustomization, context: Context) -> Verdict:
    verdict = flux.judge(subject, context)
    if verdict.state is State.SYNCED:
        return verdict
    # Flux notes a revision as attempted only once it has found the path in it.
    if traits(subject.condition("Ready").reason).lacks_source and not subject.unapplied():
        verdict = replace(verdict, detail=with_last_good(verdict.detail, context.links.taken))
    # While it reads Ready, each pass is a success that changes nothing.
    deployed = 0 if subject.condition("Ready").is_("True") else subject.last_success()
    applied = context.links.taken and fingerprint(context.links.taken, length=6)
    return replace(verdict, deployed=deployed, applied=applied)


def links(subject: Kustomization, context: Context) -> Links:
    spec, heartbeat = subject.spec, _heartbeat(subject)
    taken = as_text(subject.status.last_applied_revision)
    if not context.deep:
        return Links(heartbeat, taken=taken)
    sources = subject.keys(unseal(spec.source_ref, Reference, None))
    needed = subject.keys(*unseal(spec.depends_on, tuple[Reference, ...], ()), kind="Kustomization")
    return Links(heartbeat, sources, dependencies=needed, awaited=_awaited(subject), taken=taken)


def _awaited(subject: Kustomization) -> tuple[Key, ...]:
    ready = subject.condition("Ready")
    if not traits(ready.reason).awaits_health:
        return ()
    named = named_resources(unseal_text(ready.message))
    return tuple(Key(one.kind, one.namespace, one.name) for one in named)


def _heartbeat(subject: Kustomization) -> Heartbeat | None:
    """Each pass renews Ready's time. An attempt or a wait can outlast the interval."""
    ready = subject.condition("Ready")
    if not (last := ready.since()):
        return None
    # This is the one string in `spec` that is read by default. It is kept only as a number.
    interval = parse_duration(unseal(subject.spec.interval, str, ""))
    is_idle = ready.is_("True") and not subject.spec.suspend
    return Heartbeat(last, last + int(interval)) if is_idle and interval else Heartbeat(last)
