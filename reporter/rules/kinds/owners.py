"""What Argo CD's Applications belong to: an ApplicationSet, and an AppProject."""

from msgspec.structs import replace

from reporter.rules.context import Context, deleting, never_reconciled
from reporter.rules.findings import SYNCED, Finding, Links, Verdict
from reporter.rules.kinds.conditions import Conditioned, ConditionedStatus
from reporter.rules.reading.allowed import (
    NOTHING,
    Allowed,
    Object,
    Scalar,
    Sealed,
    as_text,
    unseal,
    unseal_text,
)
from reporter.rules.reading.channels import picked_in, subscribed_in
from reporter.rules.reading.redact import safe_reason
from reporter.rules.reading.showing import Showing
from reporter.rules.sync_windows import Window
from reporter.rules.times import parse_time

SET_RETRY_SECONDS = 180


class Step(Allowed, frozen=True):
    last_transition_time: Scalar = None


class SetStatus(ConditionedStatus, frozen=True):
    application_status: tuple[Step, ...] = ()
    """Only a rolling sync has these, one for each app."""


class ApplicationSet(Conditioned, frozen=True):
    spec: Sealed = NOTHING
    status: SetStatus = SetStatus()

    def plain(self, path: str) -> str:
        """A value in the template, unless it has a parameter and so differs from app to app."""
        return _if_plain(unseal_text(self.spec, at=f"template.{path}"))


def _if_plain(text: str) -> str:
    return "" if "{{" in text else text


class ProjectSpec(Allowed, frozen=True):
    sync_windows: tuple[Window, ...] = ()


class AppProject(Object, frozen=True):
    spec: ProjectSpec = ProjectSpec()


def judge_set(subject: ApplicationSet, context: Context) -> Verdict:
    # Argo CD stops reconciling a set that is being deleted, and leaves its conditions as they were.
    if verdict := deleting(subject, context):
        return verdict
    error, current = map(subject.condition, ("ErrorOccurred", "ResourcesUpToDate"))
    if not (error.is_("True") or current.is_("False")):
        return SYNCED if subject.status.conditions else never_reconciled(subject, context)
    failing = error if error.is_("True") else current
    # An error stands until the next attempt, however soon its cause was gone.
    patience = context.threshold and context.threshold + SET_RETRY_SECONDS
    wording = "its apps cannot be updated for {}"
    return context.aged(safe_reason(failing.reason), wording, failing.since(), patience=patience)


def set_links(subject: ApplicationSet, context: Context) -> Links:
    is_rolling = context.read_if_deep(subject.spec, str, "", at="strategy.type") == "RollingSync"
    times = (parse_time(one.last_transition_time) or 0 for one in subject.status.application_status)
    project = subject.plain("spec.project") if context.deep else ""
    return Links(
        rollout_moved=max(times, default=0 if is_rolling else None), project=project or None
    )


def routed_as_its_apps(finding: Finding, subject: ApplicationSet, showing: Showing) -> Finding:
    """Adds the labels and the channels of the set's template, if a sink goes by those."""
    if showing.template_labels:
        labels = unseal(subject.spec, dict[str, Scalar], {}, at="template.metadata.labels")
        plain = {name: text for name, one in labels.items() if (text := _if_plain(as_text(one)))}
        finding = replace(finding, template_labels=plain)
    if showing.subscriptions:
        # A name with a parameter in it is no channel's name, and so is left out.
        annotations = unseal(subject.spec, Sealed, NOTHING, at="template.metadata.annotations")
        channels = finding.channels or picked_in(annotations)
        finding = replace(finding, channels=channels, subscribed=subscribed_in(annotations))
    return finding


def project_links(project: AppProject, context: Context) -> Links:
    return Links(windows=project.spec.sync_windows)
