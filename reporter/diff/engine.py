"""Compares many objects. One that cannot be read does not stop the others."""

from collections.abc import Mapping
from textwrap import shorten

from reporter.diff.comparing.differences import find_differences
from reporter.diff.comparing.normalise import as_sent, normalise
from reporter.diff.comparing.subject import Options, Subject
from reporter.diff.explaining.causes import explain_all
from reporter.diff.explaining.masking import Secrets, mask_message
from reporter.diff.explaining.obstacles import size_warning
from reporter.diff.explaining.verdicts import extraneous, settle
from reporter.diff.objects import HOOK, Ref, annotation, is_hook, last_applied, options_in
from reporter.diff.paths import Object
from reporter.diff.reading.api_reader import Refused
from reporter.diff.reading.applications import Application
from reporter.diff.results import Mode, Report, Result, Status
from reporter.errors import UsageError
from reporter.logs import log

_MAX_REASON_CHARACTERS = 450
_VERDICTS = {"Synced": Status.SYNCED, "OutOfSync": Status.MODIFIED}


def diff(manifests: list[Object], options: Options) -> Report:
    """Compare the manifests, and whatever else keeps the app from being Synced."""
    report = Report(options.app)
    if options.app and options.app.needed_context:
        return _pass_on_verdicts(options.app, manifests, report)
    wanted: dict[Ref, Object | None] = dict(locate_manifests(manifests, options, report))
    given = {ref.identity for ref in wanted}
    for identity, resource in options.app.resources.items() if options.app else ():
        is_open = resource.requires_pruning or resource.status in ("OutOfSync", "Unknown")
        if identity not in given and (is_open or not manifests):
            wanted[resource.ref] = None
    compare_all(wanted, options, report)
    return report


def _pass_on_verdicts(app: Application, manifests: list[Object], report: Report) -> Report:
    """For an app in another cluster, where objects of the same name here are not its own."""
    if manifests or not app.sync_status:
        raise UsageError(app.remote_advice)
    log.warning("%s", app.remote_advice)
    for resource in app.resources.values():
        if not resource.status or (resource.requires_pruning and app.sync_status == "Synced"):
            report.skipped[resource.ref] = "Argo CD leaves it out of the app's sync status"
        elif resource.requires_pruning:
            report.results.append(Result(resource.ref, Status.EXTRANEOUS))
        else:
            status = _VERDICTS.get(resource.status, Status.UNKNOWN)
            report.results.append(Result(resource.ref, status))
    return report


def locate_manifests(
    manifests: list[Object], options: Options, report: Report
) -> dict[Ref, Object]:
    namespace = options.namespace or (options.app.namespace if options.app else "")
    located: dict[tuple[str, ...], tuple[Ref, Object]] = {}
    for manifest in manifests:
        ref = Ref.of(manifest)
        if is_hook(manifest):
            report.hooks.append(ref)
            continue
        try:
            ref = options.lookup.locate(ref, namespace)
        except Refused as error:
            report.errors.append(f"{ref}: {error}")
            continue
        if ref.identity in located:
            log.warning("%s is in the manifests more than once; the last one counts", ref)
        located[ref.identity] = ref, manifest
    return dict(located.values())


def compare_all(wanted: Mapping[Ref, Object | None], options: Options, report: Report) -> None:
    """An object with no manifest is compared with its own last-applied copy."""
    for ref, manifest in wanted.items():
        if reason := _reason_to_skip(ref, manifest, options):
            report.skipped[ref] = reason
    refs = [ref for ref in wanted if ref not in report.skipped]
    for ref, stored in zip(refs, options.lookup.get_all(refs), strict=True):
        try:
            if isinstance(stored, Refused):
                raise stored
            _compare(ref, wanted[ref], stored, options, report)
        except Refused as error:
            report.errors.append(f"{ref}: {error}")


def _reason_to_skip(ref: Ref, manifest: Object | None, options: Options) -> str | None:
    app = options.app
    if app is None:
        return None
    if manifest and annotation(manifest, HOOK) == "Skip":
        return "hook: Skip, so it is never applied"
    # The app's own condition tells of an exclusion even where argocd-cm cannot be read.
    warning = f"Resource {ref.group}/{ref.kind} {ref.name} is excluded in the settings"
    if options.settings.excludes(ref, app.server) or warning in (m for _, m in app.conditions):
        return "excluded in argocd-cm"
    if app.sync_status and ref.identity in app.resources and not app.verdict_on(ref):
        return "Argo CD gives it no sync status, as with hook: Skip"
    return None


def _compare(
    ref: Ref, manifest: Object | None, stored: Object | None, options: Options, report: Report
) -> None:
    app = options.app
    versions = [manifest, stored, stored and last_applied(stored)]
    resource = app.resources.get(ref.identity) if app and manifest is None else None
    if app and resource and resource.requires_pruning:
        if app.sync_status == "Synced" or "IgnoreExtraneous" in options_in(stored or {}, "compare"):
            report.skipped[ref] = "no longer in Git, but marked IgnoreExtraneous"
            return
        result = extraneous(ref, stored or {}, app)
    elif stored is None:
        result = _missing(ref, manifest, resource.status if resource else "", options)
    else:
        subject = Subject(ref, manifest, stored, options)
        try:
            result = find_differences(subject)
        except Refused as error:
            # The API server and its webhooks quote what they refuse.
            reason = mask_message(str(error), Secrets(ref, versions).values())
            raise Refused(shorten(reason, _MAX_REASON_CHARACTERS)) from None
        # A dry run can bring what no other version has, such as a webhook's sidecar.
        versions.append(subject.desired)
        explain_all(result, subject)
        settle(result, subject)
    if manifest and _is_copied(manifest, result, options):
        result.warnings += filter(None, [size_warning(as_sent(manifest, ref))])
    secrets = Secrets(ref, versions, options.settings.masked_annotations)
    if app and (app.conditions or (app.last_sync and app.last_sync.phase != "Succeeded")):
        report.secret_values |= secrets.values()
    result.shown = result.shown if options.whole_objects else {}
    secrets.mask(result)
    report.results.append(result)


def _missing(ref: Ref, manifest: Object | None, verdict: str, options: Options) -> Result:
    if verdict == "Synced":
        raise Refused("Argo CD has it Synced, but it is not here; is this the app's cluster?")
    status = Status.UNKNOWN if verdict == "Unknown" else Status.MISSING
    result = Result(ref, status, shown=normalise(manifest, ref) if manifest else {})
    if options.lookup.cluster and not options.lookup.cluster.resource(ref):
        result.warnings.append(f"the cluster does not serve {ref.kind} in {ref.api_version}")
    return result


def _is_copied(manifest: Object, result: Result, options: Options) -> bool:
    """Whether a sync stores the manifest in the last-applied annotation."""
    return (result.mode or options.mode or Mode.THREE_WAY).is_client_side and not any(
        options.has_sync_option(name, manifest) for name in ("ServerSideApply", "Replace")
    )
