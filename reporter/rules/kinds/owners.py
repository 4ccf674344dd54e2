"""What Argo CD's Applications belong to: an ApplicationSet, and an AppProject."""

from reporter.rules.context import Context, never_reconciled
from reporter.rules.findings import SYNCED, Links, Verdict
from reporter.rules.kinds.conditions import Conditioned, ConditionedStatus
from reporter.rules.reading.allowed import NOTHING, Allowed, Object, Scalar, Sealed
from reporter.rules.reading.redact import safe_reason
from reporter.rules.sync_windows import Window
from reporter.rules.times import parse_time

SET_RETRY_SECONDS = 180


class Strategy(Allowed, frozen=True):
    type: str | None = None


class SetSpec(Allowed, frozen=True):
    strategy: Sealed = NOTHING


class Step(Allowed, frozen=True):
    last_transition_time: Scalar = None


class SetStatus(ConditionedStatus, frozen=True):
    application_status: tuple[Step, ...] | None = None
    """Only a rolling sync has these, one for each app."""


class ApplicationSet(Conditioned, frozen=True):
    spec: SetSpec | None = None
    status: SetStatus | None = None


class ProjectSpec(Allowed, frozen=True):
    sync_windows: tuple[Window, ...] | None = None


class AppProject(Object, frozen=True):
    spec: ProjectSpec | None = None


def judge_set(subject: ApplicationSet, context: Context) -> Verdict:
    error, current = map(subject.condition, ("ErrorOccurred", "ResourcesUpToDate"))
    if not (error.is_("True") or current.is_("False")):
        return SYNCED if subject.conditions else never_reconciled(subject, context)
    failing = error if error.is_("True") else current
    # An error stands until the next attempt, however soon its cause was gone.
    patience = context.threshold and context.threshold + SET_RETRY_SECONDS
    wording = "its apps cannot be updated for {}"
    return context.aged(safe_reason(failing.reason), wording, failing.since(), patience=patience)


def set_links(subject: ApplicationSet, context: Context) -> Links:
    strategy = context.read_if_deep((subject.spec or SetSpec()).strategy, Strategy, Strategy())
    steps = (subject.status and subject.status.application_status) or ()
    times = (parse_time(one.last_transition_time) or 0 for one in steps)
    moved = max(times, default=0 if strategy.type == "RollingSync" else None)
    return Links(rollout_moved=moved)


def project_links(project: AppProject, context: Context) -> Links:
    return Links(windows=(project.spec and project.spec.sync_windows) or ())
