"""The opt-in fields of `show`, and the diagnosis, for which a controller's messages are opened."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from reporter.rules.copies import changed
from reporter.rules.explaining.diagnoses import diagnose
from reporter.rules.explaining.diagnosis_patterns import DEGRADED_RESOURCE, FAILED_HOOK
from reporter.rules.explaining.named_files import named_file
from reporter.rules.explaining.named_resources import is_namespace, named_resources, printable
from reporter.rules.findings import NO_EXTRAS, Destination, Extras, File, Resource, Version
from reporter.rules.kinds import ARGO, FLUX
from reporter.rules.kinds.application import Application, Resources, ResourceStatus, Revisions
from reporter.rules.kinds.conditions import Conditioned
from reporter.rules.kinds.kustomization import Kustomization
from reporter.rules.kinds.owners import ApplicationSet
from reporter.rules.kinds.release import HelmRelease
from reporter.rules.kinds.sources import Source
from reporter.rules.reading.allowed import Allowed, Object, Word, as_text, unseal, unseal_text
from reporter.rules.reading.redact import fingerprint
from reporter.rules.reading.showing import IN_CLUSTER, Showing, is_plain_cluster_name
from reporter.rules.reasons import traits
from reporter.rules.sync_windows import Target

IN_CLUSTER_URL = "https://kubernetes.default.svc"
SEVERAL_CLUSTERS = "(several)"
MAX_RESOURCES = 5
# A login, an email address or an account of Kubernetes. Any text can stand there.
_USER = re.compile(r"\w[-\w.@+:]{0,99}", re.ASCII)
# Only a short, conventional pre-release is kept, since any text can stand there.
_VERSION = re.compile(
    r"(v?[0-9]{1,8}(?:\.[0-9]{1,8}){1,2}(?:-(?:alpha|beta|rc|pre|dev)?[.0-9]{0,12})?)(?:\+[\w.-]*)?"
)


class _Trouble(NamedTuple):
    diagnosis: str | None = None
    """Empty if the messages name no cause that we know. None if there are no messages."""
    resources: tuple[Resource, ...] = ()
    messages: Sequence[str] = ()


class _Release(Allowed, frozen=True):
    version: int = 0
    status: str = ""
    chart_version: Word = None


def explain(
    subject: Object, reason: str | None, showing: Showing, *, deep: bool
) -> tuple[Extras, str | None]:
    """What is shown, and the diagnosis, which `deep` finds even where it is not shown."""
    words = showing.words
    may_open = deep or any(word in words for word in ("diagnosis", "resources", "file"))
    # A pause is its own reason, whatever the status said before it.
    is_paused = traits(reason).pause and _is_stopped(subject)
    trouble = _trouble(subject) if may_open and not is_paused else _Trouble()
    named = printable(trouble.resources) if "resources" in words else []
    return changed(
        NO_EXTRAS,
        diagnosis=(trouble.diagnosis or None) if "diagnosis" in words else None,
        resources=tuple(named[:MAX_RESOURCES]),
        resource_count=len(named),
        destination=destination(subject, showing),
        version=_version(subject) if "versions" in words else None,
        who=_initiator(subject) if "who" in words and traits(reason).of_operation else None,
        project=_project(subject) if "project" in words else None,
        file=_file(trouble) if "file" in words else None,
    ), trouble.diagnosis


def _file(trouble: _Trouble) -> File | None:
    files = map(named_file, trouble.messages if trouble.diagnosis == "RenderFailed" else ())
    return next(filter(None, files), None)


def _is_stopped(subject: Object) -> bool:
    """An app that is synced by hand is still compared, so its status is still current."""
    return not isinstance(subject, Application) or subject.is_skipped


def _trouble(subject: Object) -> _Trouble:
    match subject:
        case Application():
            return _argo_trouble(subject)
        case ApplicationSet():
            return _Trouble(_diagnosed(ARGO, _messages(subject, {"ErrorOccurred": "True"})))
        case Kustomization() | HelmRelease() | Source():
            ready, failing = subject.condition("Ready"), {"Ready": "False"}
            if ready.is_("Unknown") or (ready.reason or "").startswith(("Rollback", "Uninstall")):
                failing |= {"Released": "False", "TestSuccess": "False", "FetchFailed": "True"}
            naming = _messages(subject, failing | {"Drifted": "True"})
            resources = tuple(one for message in naming for one in named_resources(message))
            messages = _messages(subject, failing)
            return _Trouble(_diagnosed(FLUX, messages), resources, messages)
    return _Trouble()


def _diagnosed(reconciler: str, messages: Sequence[str]) -> str | None:
    return (diagnose(reconciler, messages) or "") if any(messages) else None


def _messages(subject: Conditioned, statuses: Mapping[str, str]) -> list[str]:
    found = ((subject.condition(name), status) for name, status in statuses.items())
    return [unseal_text(condition.message) for condition, status in found if condition.is_(status)]


def _argo_trouble(app: Application) -> _Trouble:
    # While an app cannot be compared, its last operation and its resources are old news.
    if comparing := [one for one in app.errors if one.type != "SyncError"]:
        messages = [unseal_text(one.message) for one in comparing]
        return _Trouble(_diagnosed(ARGO, messages), messages=messages)
    messages, failed = [unseal_text(one.message) for one in app.errors], {}
    if app.last.phase != "Succeeded":
        tasks = unseal(app.last.sync_result, Resources, (), at="resources")
        failed = {task.id: message for task in tasks if (message := task_message(task))}
        messages += [*failed.values(), unseal_text(app.last.message)]
    is_compared = app.status.sync.status == "OutOfSync"
    listed = unseal(app.status.resources, Resources, ()) if is_compared else ()
    differing = [one.id for one in listed if one.differs]
    # What differs during a sync is mostly what has yet to have its turn.
    if not failed and (awaited := app.awaited()):
        diagnosis = None if app.waits_for_a_pause() else _diagnosed(ARGO, messages)
        return _Trouble(diagnosis, tuple(one.id for one in awaited))
    diagnosis = _diagnosed(ARGO, messages)
    if not diagnosis and (shared := _shared_with_another_app(app, differing)):
        return _Trouble("OwnedElsewhere", shared)
    return _Trouble(diagnosis, (*failed, *differing))


def _shared_with_another_app(app: Application, differing: list[Resource]) -> tuple[Resource, ...]:
    """The warning can outlast the other app, so it counts only for a resource that differs."""
    warnings = (one for one in app.status.conditions if one.type == "SharedResourceWarning")
    named = {unseal_text(one.message).partition(" ")[0] for one in warnings}
    return tuple(one for one in differing if f"{one.kind}/{one.name}" in named)


def task_message(task: ResourceStatus) -> str:
    """What to diagnose for one of `syncResult.resources`. Empty if it is fine.

    Only a failed apply has Argo CD's wording. A hook or workload that was applied, and then failed,
    has whatever its container wrote, so there the fields must tell.
    """
    if task.status == "SyncFailed":
        return unseal_text(task.message)
    # Terminating a sync marks the hooks that it cut short as failed.
    if task.hook_phase != "Failed" or unseal_text(task.message) == "Terminated":
        return ""
    if task.hook_type:
        return FAILED_HOOK
    return DEGRADED_RESOURCE if task.status == "Synced" else ""


def _initiator(app: Object) -> str | None:
    """Of the last operation, if it has failed or is unfinished."""
    if not isinstance(app, Application) or app.last.phase in ("", "Succeeded"):
        return None
    initiator = app.last.operation.initiated_by
    if name := unseal_text(initiator.username):
        return name if _USER.fullmatch(name) else "(name withheld)"
    return "auto-sync" if initiator.automated else None


def _project(subject: Object) -> str | None:
    match subject:
        case Application():
            name = unseal_text(subject.spec.project) or "default"
        case ApplicationSet():
            name = subject.plain("spec.project")
        case _:
            return None
    return name if printable([Resource("AppProject", "", name)]) else None


def destination(subject: Object, showing: Showing) -> Destination | None:
    if "destination" not in showing.words or not (target := _target(subject)):
        return None
    address, namespace = (
        as_text(target.name or target.server).rstrip("/"),
        as_text(target.namespace),
    )
    if not address:
        cluster = SEVERAL_CLUSTERS
    elif address in showing.cluster_names:
        cluster = showing.cluster_names[address]
    # A cluster's name is free text too, and is often its URL or an ARN.
    elif target.name and is_plain_cluster_name(as_text(target.name)):
        cluster = address
    elif address == IN_CLUSTER_URL:
        cluster = IN_CLUSTER
    else:
        cluster = f"cluster-{fingerprint(address, length=6)}"
    return Destination(cluster, namespace if is_namespace(namespace) else None)


def _target(subject: Object) -> Target | None:
    """Where it deploys to. A Flux `kubeConfig` stands in for the server."""
    if isinstance(subject, Application):
        target = unseal(subject.spec.destination, Target, Target())
        return target if target.name or target.server else None
    if isinstance(subject, ApplicationSet):
        parts = {
            one: subject.plain(f"spec.destination.{one}") for one in ("name", "server", "namespace")
        }
        return Target(**parts) if any(parts.values()) else None
    if not isinstance(subject, Kustomization | HelmRelease):
        return None
    spec, here = subject.spec, subject.metadata.namespace
    paths = "secretRef.name", "configMapRef.name"
    remotes = filter(None, (unseal_text(spec.kube_config, at=path) for path in paths))
    server = next((f"{here}/{name}" for name in remotes), IN_CLUSTER_URL)
    by_default = here if isinstance(subject, HelmRelease) else None
    return Target(server=server, namespace=unseal_text(spec.target_namespace) or by_default)


def _version(subject: Object) -> Version | None:
    match subject:
        case Application(status=status):
            deploys = unseal(status.history, tuple[Revisions, ...], ())
            pairs = zip_longest(status.sync.all(), deploys[-1].all() if deploys else [])
            versions = filter(None, (_as_version(*pair) for pair in pairs))
            # With several sources, the first whose version has changed.
            return min(versions, key=lambda one: one.wanted == one.running, default=None)
        case Kustomization():
            both = subject.status.last_attempted_revision, subject.status.last_applied_revision
            references = (as_text(one).partition("@")[0] for one in both)
            return _as_version(*(one.removeprefix("refs/tags/") for one in references))
        case HelmRelease():
            history = unseal(subject.status.history, tuple[_Release, ...], ())
            deployed = [one for one in history if one.status == "deployed"]
            running = max(deployed, key=lambda one: one.version, default=_Release()).chart_version
            # A chart that it could not get was never attempted.
            lacks_chart = traits(subject.condition("Ready").reason).lacks_source
            wanted = None if lacks_chart else subject.status.last_attempted_revision
            return _as_version(wanted, running)
    return None


def _as_version(wanted: Word, running: Word) -> Version | None:
    found = [_VERSION.fullmatch(as_text(one)) for one in (wanted, running)]
    return Version(*(one[1] if one else None for one in found)) if any(found) else None
