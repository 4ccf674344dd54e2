"""Gathers the evidence on every ignore rule, then judges each."""

from dataclasses import dataclass, field, replace

from reporter.diff.auditing.checks import Review, check
from reporter.diff.comparing.subject import Options
from reporter.diff.engine import compare_all, locate_manifests
from reporter.diff.objects import Ref
from reporter.diff.paths import Object
from reporter.diff.reading.applications import Application
from reporter.diff.reading.ignore_rules import MANAGERS, Rule
from reporter.diff.results import Report
from reporter.diff.terminal import counted
from reporter.errors import UsageError
from reporter.logs import log


@dataclass
class Audit:
    applications: int
    reviews: dict[Rule, Review]
    skipped: list[Application] = field(default_factory=list)
    """The apps whose resources were not read, being in another cluster."""
    errors: list[str] = field(default_factory=list)


def audit(
    apps: list[Application], manifests: list[Object], options: Options, *, inspect: bool
) -> Audit:
    """`inspect` reads the apps' live resources when there are no manifests to go by."""
    rules = [*(rule for app in apps for rule in app.rules), *options.rules]
    result = Audit(len(apps), {rule: Review(rule) for rule in rules})
    if manifests:
        _try_on_manifests(result, apps, manifests, options)
    elif inspect:
        _inspect_resources(result, apps, options)
    for review in result.reviews.values():
        review.findings = list(check(review, rules, options.jq))
    return result


def _try_on_manifests(
    result: Audit, apps: list[Application], manifests: list[Object], options: Options
) -> None:
    unclaimed = {Ref.of(manifest): manifest for manifest in manifests}
    for app in [*apps, None]:
        if app and app.needed_context and len(apps) == 1:
            raise UsageError(app.remote_advice)
        for_app, report = replace(options, app=app), Report()
        if app and (app.resources or app.needed_context) and len(apps) > 1:
            wanted = _manifests_of(app, manifests, for_app, report)
        else:
            wanted = locate_manifests(manifests if app else [*unclaimed.values()], for_app, report)
        for manifest in wanted.values():
            unclaimed.pop(Ref.of(manifest), None)
        if app and app.needed_context:
            result.skipped.append(app)
            continue
        compare_all(wanted, for_app, report)
        _note_evidence(result, report)
        result.errors += [error for error in report.errors if error not in result.errors]
        for rule in for_app.rules if report.results else []:
            review = result.reviews[rule]
            selected = sum(rule.selects(found.ref) for found in report.results)
            review.selected = (review.selected or 0) + selected


def _manifests_of(
    app: Application, manifests: list[Object], options: Options, report: Report
) -> dict[Ref, Object]:
    names = {(ref.kind, ref.name) for ref in _refs(app)}
    candidates = [found for found in manifests if (found["kind"], Ref.of(found).name) in names]
    located = locate_manifests(candidates, options, report)
    return {ref: manifest for ref, manifest in located.items() if ref.identity in app.resources}


def _inspect_resources(result: Audit, apps: list[Application], options: Options) -> None:
    report = Report()
    for app in apps:
        for_app = replace(options, app=app)
        by_path = [rule for rule in for_app.rules if rule.method != MANAGERS]
        refs = [ref for ref in _refs(app) if any(rule.selects(ref) for rule in by_path)]
        if not app.needed_context:
            compare_all(dict.fromkeys(refs), for_app, report)
        elif refs:
            result.skipped.append(app)
    _note_evidence(result, report)
    if report.errors:
        unread = counted(len(report.errors), "object")
        log.warning("%s not checked for hand edits, such as %s", unread, report.errors[0])


def _refs(app: Application) -> list[Ref]:
    return [resource.ref for resource in app.resources.values()]


def _note_evidence(result: Audit, report: Report) -> None:
    for found in report.results:
        for rule, managers in found.writers.items():
            result.reviews[rule].writers += [(found.ref, manager) for manager in managers]
        for change in found.changes:
            for rule in result.reviews.keys() & change.hidden_by:
                result.reviews[rule].hidden.append((found.ref, change))
