"""Tofu Controller's Terraform: Flux's rules, and a plan that waits for a person."""

from reporter.rules.context import Context
from reporter.rules.findings import State, Verdict
from reporter.rules.kinds import flux
from reporter.rules.reading.allowed import Allowed, Scalar, Word
from reporter.rules.reading.redact import safe_revision
from reporter.rules.times import parse_time


class Spec(flux.Spec, frozen=True):
    approve_plan: str = ""
    force: bool = False
    plan_only: bool = False


class Plan(Allowed, frozen=True):
    pending: str = ""


class Status(flux.Status, frozen=True):
    plan: Plan = Plan()
    last_attempted_revision: Word = None
    last_successful_reconcile_at: Scalar = None


class Terraform(flux.FluxObject, frozen=True):
    """The applied revision is not compared: a plan with no changes leaves it behind."""

    spec: Spec = Spec()
    status: Status = Status()

    def revision(self) -> str | None:
        return safe_revision(self.status.last_attempted_revision)

    def failure(self, context: Context) -> flux.FailureSign | None:
        # Every pass resets Ready's time, so drift of days would look minutes old.
        success = parse_time(self.status.last_successful_reconcile_at)
        return flux.FailureSign(None, success, "last succeeded {} ago", doubtful=True)


def judge(terraform: Terraform, context: Context) -> Verdict:
    spec, pending = terraform.spec, terraform.status.plan.pending
    verdict = flux.judge(terraform, context, flux.RULES_BY_CONDITIONS)
    if verdict.reason != "Reconciling" or not pending or spec.force:
        return verdict
    if spec.plan_only:
        return Verdict(State.BLOCKED, "PlanOnly", "plans changes, applies none", verdict.revision)
    # The controller takes any beginning of the plan's name as its approval.
    if spec.approve_plan and (spec.approve_plan == "auto" or pending.startswith(spec.approve_plan)):
        return verdict
    return Verdict(State.BLOCKED, "AwaitingApproval", "a plan awaits approval", verdict.revision)
