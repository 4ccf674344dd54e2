"""Compares many objects. One that cannot be read does not stop the others."""

from collections.abc import Mapping
from textwrap import shorten

from reporter.diff.comparing.differences import find_differences
from reporter.diff.comparing.subject import Options, Subject
from reporter.diff.explaining.causes import explain_all
from reporter.diff.explaining.masking import Secrets, mask_message
from reporter.diff.explaining.obstacles import size_warning
from reporter.diff.explaining.verdicts import extraneous, missing, pass_on_verdicts, settle
from reporter.diff.objects import HOOK, Ref, annotation, is_hook, options_in
from reporter.diff.paths import Object
from reporter.diff.reading.api_reader import Refused
from reporter.diff.results import Report, Result
from reporter.errors import UsageError
from reporter.logs import log

_MAX_REASON_CHARACTERS = 450


def diff(manifests: list[Object], options: Options) -> Report:
    """Compare the manifests, and whatever else keeps the app from being Synced."""
    app, report = options.app, Report(options.app)
    if app and app.needed_context:
        if manifests or not app.sync_status:
            raise UsageError(app.remote_advice)
        log.warning("%s", app.remote_advice)
        return pass_on_verdicts(app)
    wanted: dict[Ref, Object | None] = dict(locate_manifests(manifests, options, report))
    given = {ref.identity for ref in wanted}
    for identity, resource in app.resources.items() if app else ():
        is_open = resource.requires_pruning or resource.status in ("OutOfSync", "Unknown")
        if identity not in given and (is_open or not manifests):
            wanted[resource.ref] = None
    compare_all(wanted, options, report)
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
            _compare(Subject(ref, wanted[ref], stored or {}, options), report)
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


def _compare(subject: Subject, report: Report) -> None:
    app = subject.app
    resource = app.resources.get(subject.ref.identity) if app and not subject.manifest else None
    if app and resource and resource.requires_pruning:
        is_tolerated = "IgnoreExtraneous" in options_in(subject.stored, "compare")
        if is_tolerated or app.sync_status == "Synced":
            report.skipped[subject.ref] = "no longer in Git, but marked IgnoreExtraneous"
            return
        result = extraneous(subject.ref, subject.stored, app)
    else:
        result = _explained(subject) if subject.stored else missing(subject)
    if warning := size_warning(subject):
        result.warnings.append(warning)
    secrets = Secrets(subject)
    if app and (app.conditions or app.last_sync.phase not in ("", "Succeeded")):
        report.secret_values |= secrets.values()
    result.shown = result.shown if subject.options.whole_objects else {}
    secrets.mask(result)
    report.results.append(result)


def _explained(subject: Subject) -> Result:
    try:
        result = find_differences(subject)
    except Refused as error:
        # The API server and its webhooks quote what they refuse.
        reason = mask_message(str(error), Secrets(subject).values())
        raise Refused(shorten(reason, _MAX_REASON_CHARACTERS)) from None
    explain_all(result, subject)
    settle(result, subject)
    return result
