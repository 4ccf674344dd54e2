"""The opt-in fields of `show`. This is the only code that opens a controller's messages."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from reporter.rules.explaining.diagnoses import sync_result_message
from reporter.rules.explaining.named_resources import is_valid_resource, named_resources
from reporter.rules.findings import Destination, Resource, Version
from reporter.rules.kinds import application, flux
from reporter.rules.kinds.application import Application, Revisions, SyncResult
from reporter.rules.kinds.conditions import Conditioned
from reporter.rules.kinds.kustomization import Kustomization
from reporter.rules.kinds.release import HelmRelease
from reporter.rules.reading.allowed import Allowed, Sealed, Word, as_text, unseal
from reporter.rules.reading.redact import fingerprint
from reporter.rules.reading.showing import IN_CLUSTER, is_plain_cluster_name
from reporter.rules.reasons import traits
from reporter.rules.sync_windows import Target

IN_CLUSTER_URL = "https://kubernetes.default.svc"
MAX_RESOURCES = 5
_Resources = tuple[application.Resource, ...]
# A login, an email address or an account of Kubernetes. Any text can stand there.
_USER = re.compile(r"\w[-\w.@+:]{0,99}", re.ASCII)
_NAMESPACE = re.compile(r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?")
# Only a short, conventional pre-release is kept, since any text can stand there.
_VERSION = re.compile(
    r"(v?[0-9]{1,8}(?:\.[0-9]{1,8}){1,2}(?:-(?:alpha|beta|rc|pre|dev)?[.0-9]{0,12})?)(?:\+[\w.-]*)?"
)


class Trouble(NamedTuple):
    messages: list[str]
    """The most telling first."""
    resources: list[Resource]


class _Release(Allowed, frozen=True):
    version: int = 0
    status: str | None = None
    chart_version: Word = None


class _Named(Allowed, frozen=True):
    name: Word = None


class _KubeConfig(Allowed, frozen=True):
    secret_ref: _Named | None = None
    config_map_ref: _Named | None = None


def argo_trouble(app: Application) -> Trouble:
    last, errors = app.last, app.errors
    # While an app cannot be compared, its last operation and its resources are old news.
    if comparing := [one for one in errors if one.type != "SyncError"]:
        return Trouble([_text(one.message) for one in comparing], [])
    failed = {}
    if last.phase != "Succeeded":
        for task in unseal(last.sync_result, SyncResult, SyncResult()).resources:
            if message := sync_result_message(
                status=task.status,
                hook_type=task.hook_type,
                hook_phase=task.hook_phase,
                message=_text(task.message),
            ):
                failed[Resource(*task.id)] = message
    messages = [*(_text(one.message) for one in errors), *failed.values()]
    messages += [_text(last.message)] * (last.phase != "Succeeded")
    is_compared = app.sync.status == "OutOfSync"
    listed = unseal(app.reported.resources, _Resources, ()) if is_compared else ()
    differing = [Resource(*one.id) for one in listed if one.status == "OutOfSync" and not one.hook]
    return Trouble(messages, [*failed, *differing])


def argo_initiator(app: Application) -> str | None:
    """Of the last operation, if it has failed or is unfinished."""
    initiator = app.last.initiator
    if app.last.phase in (None, "Succeeded"):
        return None
    if name := _text(initiator.username):
        return name if _USER.fullmatch(name) else "(name withheld)"
    return "auto-sync" if initiator.automated else None


def set_trouble(application_set: Conditioned) -> Trouble:
    error = application_set.condition("ErrorOccurred")
    return Trouble([_text(error.message)] if error.is_("True") else [], [])


def flux_trouble(judged: Conditioned) -> Trouble:
    ready = judged.condition("Ready")
    failing = {"Ready": "False"}
    if ready.is_("Unknown") or (ready.reason or "").startswith(("Rollback", "Uninstall")):
        failing |= {"Released": "False", "TestSuccess": "False", "FetchFailed": "True"}

    def messages(statuses: dict[str, str]) -> list[str]:
        found = ((judged.condition(name), status) for name, status in statuses.items())
        return [_text(condition.message) for condition, status in found if condition.is_(status)]

    naming = messages(failing | {"Drifted": "True"})
    resources = [Resource(*one) for message in naming for one in named_resources(message)]
    return Trouble(messages(failing), resources)


def valid_resources(resources: Iterable[Resource]) -> list[Resource]:
    named = dict.fromkeys(resources)
    return [one for one in named if is_valid_resource(one.kind, one.namespace, one.name)]


def argo_destination(app: Application, names: Mapping[str, str]) -> Destination | None:
    target = unseal((app.spec or application.Spec()).destination, Target, Target())
    if not (given := as_text(target.name or target.server)):
        return None
    # A cluster's name is free text too, and is often its URL or an ARN.
    is_plain = target.name and is_plain_cluster_name(given)
    cluster = given if is_plain and given not in names else _cluster_name(given, names)
    return Destination(cluster, _namespace(target.namespace))


def flux_destination(
    consumer: Kustomization | HelmRelease, names: Mapping[str, str]
) -> Destination:
    spec = consumer.spec or flux.ConsumerSpec()
    remote = unseal(spec.kube_config, _KubeConfig, _KubeConfig())
    reference = remote.secret_ref or remote.config_map_ref
    path = f"{consumer.metadata.namespace}/{reference.name}" if reference else IN_CLUSTER_URL
    is_release = isinstance(consumer, HelmRelease)
    namespace = _text(spec.target_namespace) or (
        consumer.metadata.namespace if is_release else None
    )
    return Destination(_cluster_name(path, names), _namespace(namespace))


def argo_version(app: Application) -> Version | None:
    history = unseal(app.reported.history, tuple[Revisions, ...], ())
    wanted, running = app.sync.all(), history[-1].all() if history else []
    # With several sources, the first whose version has changed.
    pairs = [_version(*pair) for pair in zip_longest(wanted, running)]
    return min(filter(None, pairs), key=lambda one: one.wanted == one.running, default=None)


def kustomization_version(kustomization: Kustomization) -> Version | None:
    status = kustomization.reported
    revisions = status.last_attempted_revision, status.last_applied_revision
    return _version(
        *(as_text(one).partition("@")[0].removeprefix("refs/tags/") for one in revisions)
    )


def release_version(release: HelmRelease) -> Version | None:
    status = release.reported
    history = unseal(status.history, tuple[_Release, ...], ())
    deployed = [one for one in history if one.status == "deployed"]
    running = max(deployed, key=lambda one: one.version, default=_Release()).chart_version
    # A chart that it could not get was never attempted.
    lacks_chart = traits(release.condition("Ready").reason).lacks_source
    return _version(None if lacks_chart else status.last_attempted_revision, running)


def _version(wanted: Word, running: Word) -> Version | None:
    found = [_VERSION.fullmatch(as_text(one)) for one in (wanted, running)]
    return Version(*(one[1] if one else None for one in found)) if any(found) else None


def _cluster_name(address: str, names: Mapping[str, str]) -> str:
    address = address.rstrip("/")
    return names.get(address) or (IN_CLUSTER if address == IN_CLUSTER_URL else _hashed(address))


@lru_cache(maxsize=1024)
def _hashed(address: str) -> str:
    return f"cluster-{fingerprint(address, length=6)}"


def _namespace(word: Word) -> str | None:
    return as_text(word) if _NAMESPACE.fullmatch(as_text(word)) else None


def _text(sealed: Sealed) -> str:
    return unseal(sealed, str, "")
