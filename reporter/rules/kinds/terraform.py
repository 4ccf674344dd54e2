"""Tofu Controller's Terraform: Flux's rules, and a plan that waits for a person."""

from reporter.rules.context import Context
from reporter.rules.findings import State, Verdict
from reporter.rules.kinds import flux
from reporter.rules.reading.allowed import Allowed, Scalar, Word
from reporter.rules.reading.redact import safe_revision
from reporter.rules.times import parse_time


class Spec(flux.Spec, frozen=True):
    approve_plan: str | None = None
    force: bool | None = None
    plan_only: bool | None = None


class Plan(Allowed, frozen=True):
    pending: str | None = None


class Status(flux.Status, frozen=True):
    plan: Plan | None = None
    last_attempted_revision: Word = None
    last_successful_reconcile_at: Scalar = None


class Terraform(flux.FluxObject, frozen=True):
    """The applied revision is not compared: a plan with no changes leaves it behind."""

    spec: Spec | None = None
    status: Status | None = None

    def revision(self) -> str | None:
        return safe_revision((self.status or Status()).last_attempted_revision)

    def failure(self, context: Context) -> flux.Failure | None:
        # Every pass resets Ready's time, so drift of days would look minutes old.
        success = parse_time((self.status or Status()).last_successful_reconcile_at)
        return flux.Failure(None, success, "last succeeded {} ago", doubtful=True)


def judge(terraform: Terraform, context: Context) -> Verdict:
    spec, status = terraform.spec or Spec(), terraform.status or Status()
    verdict = flux.judge(terraform, context, flux.RULES_BY_CONDITIONS)
    pending = status.plan and status.plan.pending
    if verdict.reason != "Reconciling" or not pending or spec.force:
        return verdict
    if spec.plan_only:
        return Verdict(State.BLOCKED, "PlanOnly", "plans changes, applies none", verdict.revision)
    # The controller takes any beginning of the plan's name as its approval.
    if spec.approve_plan and (spec.approve_plan == "auto" or pending.startswith(spec.approve_plan)):
        return verdict
    return Verdict(State.BLOCKED, "AwaitingApproval", "a plan awaits approval", verdict.revision)
