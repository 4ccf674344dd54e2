"""A Flux HelmRelease, whose Released condition keeps what Ready forgets at each retry."""

from msgspec.structs import replace

from reporter.rules.context import Context
from reporter.rules.findings import Correction, Links, State, Verdict
from reporter.rules.kinds import flux
from reporter.rules.kinds.conditions import Condition
from reporter.rules.kinds.flux import FailureSign, FluxObject, Reference
from reporter.rules.reading.allowed import NOTHING, Allowed, Scalar, Sealed, Word, as_text
from reporter.rules.reasons import traits

# Drifted is also written just after a deploy.
DEPLOY_LAG_SECONDS = 10


class Remediation(Allowed, frozen=True):
    retries: int = 0
    ignore_test_failures: bool | None = None


class Action(Allowed, frozen=True):
    timeout: Sealed = NOTHING
    remediation: Remediation = Remediation()


class Test(Allowed, frozen=True):
    ignore_failures: bool = False


class Spec(flux.ConsumerSpec, frozen=True):
    install: Action = Action()
    upgrade: Action = Action()
    test: Test = Test()
    chart_ref: Sealed = NOTHING
    chart: Sealed = NOTHING


class Status(flux.Status, frozen=True):
    helm_chart: str = ""
    last_attempted_revision: Word = None
    last_attempted_revision_digest: Word = None
    install_failures: int = 0
    upgrade_failures: int = 0
    history: Sealed = NOTHING


class HelmRelease(FluxObject, frozen=True):
    api_version: Scalar = None
    spec: Spec = Spec()
    status: Status = Status()

    def tested(self) -> Condition:
        """An ignored failure stays in TestSuccess, with its old time, through later upgrades."""
        was_installed = self.condition("Released").reason == "InstallSucceeded"
        action = self.spec.install if was_installed else self.spec.upgrade
        if (ignored := action.remediation.ignore_test_failures) is None:
            ignored = self.spec.test.ignore_failures
        return Condition() if ignored else self.condition("TestSuccess")

    def failure(self, context: Context) -> FailureSign | None:
        results = self.condition("Released"), self.tested()
        return next(
            (FailureSign(one.reason, one.since()) for one in results if one.is_("False")), None
        )

    def outdated_failure(self) -> str | None:
        """Ready goes on repeating a failed upgrade after the change behind it has been reverted."""
        released, ready = self.condition("Released"), self.condition("Ready")
        repeats_it = ready.reason in (released.reason, *flux.REMEDIES) and ready.is_("False")
        if released.is_("False") and repeats_it and self.is_outdated(released):
            return "ReleaseHasChanged"
        return super().outdated_failure()

    def timeout(self, context: Context) -> float:
        general = flux.seconds(self.spec.timeout, context)
        install = flux.seconds(self.spec.install.timeout, context) or general
        upgrade = flux.seconds(self.spec.upgrade.timeout, context) or general
        # The status names the action only once it has ended. What has been released is upgraded.
        return upgrade if self.condition("Released").is_("True") else max(install, upgrade)


def judge(release: HelmRelease, context: Context) -> Verdict:
    verdict = flux.judge(release, context)
    released, drift = release.condition("Released"), release.condition("Drifted")
    if drift.type or verdict.state is not State.SYNCED:
        # An upgrade that has yet to pass its tests is no success.
        has_succeeded = released.is_("True") and release.tested().status in (None, "True", True)
        deployed = (released.since() or 0) if has_succeeded else 0
        # Drifted turns True and False again at each correction, and at no other pass.
        corrected = (drift.since() or 0) if drift.is_("False") and deployed else 0
        is_correction = corrected > deployed + DEPLOY_LAG_SECONDS
        correction = Correction(corrected, "DriftLoop", deployed) if is_correction else None
        verdict = replace(verdict, deployed=deployed, correction=correction)
    if verdict.state is not State.SYNCED and _has_given_up(release, verdict):
        detail = f"{verdict.detail}; no retries are left"
        return replace(verdict, state=State.BLOCKED, reason="RetriesExceeded", detail=detail)
    return verdict


def _has_given_up(release: HelmRelease, verdict: Verdict) -> bool:
    """Controllers of v2beta1 have no Stalled condition. Only their counters show it."""
    if not str(release.api_version).endswith("/v2beta1") or release.condition("Reconciling").type:
        return False
    spec, status = release.spec, release.status
    counted = (spec.install, status.install_failures), (spec.upgrade, status.upgrade_failures)
    is_failing = traits(verdict.reason).failure and not traits(verdict.reason).routine
    is_spent = any(0 <= action.remediation.retries < failures for action, failures in counted)
    return is_failing and is_spent and release.condition("Ready").is_("False")


def links(release: HelmRelease, context: Context) -> Links:
    spec, status = release.spec, release.status
    named = context.read_if_deep(spec.chart_ref, Reference, None)
    repository = context.read_if_deep(spec.chart, Reference, None, at="spec.sourceRef")
    namespace, _, name = status.helm_chart.partition("/")
    generated = Reference("HelmChart", namespace, name) if name else None
    sources = release.keys(named) if named else release.keys(generated, repository)
    # A chart offers a version and an OCI artifact a digest. Only the spec says which is in use.
    taken = {
        "HelmChart": status.last_attempted_revision,
        "OCIRepository": status.last_attempted_revision_digest,
    }
    dependencies = context.read_if_deep(spec.depends_on, tuple[Reference, ...], ())
    return Links(
        sources=sources,
        taken=as_text(taken.get(sources[0].kind)) if named or repository else "",
        dependencies=release.keys(*dependencies, kind="HelmRelease"),
    )
