"""Gathers the evidence on every ignore rule, then judges each."""

from dataclasses import dataclass, field, replace

from reporter.diff.auditing.checks import Review, check
from reporter.diff.comparing.subject import Options
from reporter.diff.engine import compare_all, locate_manifests
from reporter.diff.objects import Ref
from reporter.diff.paths import Object
from reporter.diff.reading.applications import Application
from reporter.diff.reading.ignore_rules import MANAGERS, Matcher
from reporter.diff.results import Cause, Change, Report
from reporter.diff.terminal import counted
from reporter.errors import UsageError
from reporter.logs import log


@dataclass
class Audit:
    applications: int
    reviews: dict[Matcher, Review]
    skipped: list[Application] = field(default_factory=list)
    """The apps whose resources were not read, being in another cluster."""
    errors: list[str] = field(default_factory=list)


def audit(
    apps: list[Application], manifests: list[Object], options: Options, *, inspect: bool
) -> Audit:
    """`inspect` reads the apps' live resources when there are no manifests to go by."""
    rules = [*(rule for app in apps for rule in app.rules), *options.rules]
    reviews = {matcher: Review(rule, matcher) for rule in rules for matcher in rule.matchers}
    result = Audit(len(apps), reviews)
    options = replace(options, trace_rules=True)
    if manifests:
        _try_on_manifests(result, apps, manifests, options)
    elif inspect:
        _inspect_resources(result, apps, options)
    for review in reviews.values():
        review.findings = list(check(review, options.jq))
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
        _note_writers(result, report)
        result.errors += [error for error in report.errors if error not in result.errors]
        for rule in for_app.rules if report.results else []:
            selected = sum(rule.selects(found.ref) for found in report.results)
            for review in (result.reviews[matcher] for matcher in rule.matchers):
                review.selected = (review.selected or 0) + selected
        for found in report.results:
            for change in found.changes:
                for matcher in filter(result.reviews.__contains__, change.hidden_by):
                    result.reviews[matcher].hides.append((found.ref, change))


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
        by_path = [r for r in for_app.rules if any(m.method != MANAGERS for m in r.matchers)]
        refs = [ref for ref in _refs(app) if any(rule.selects(ref) for rule in by_path)]
        if not app.needed_context:
            compare_all(dict.fromkeys(refs), for_app, report)
        elif refs:
            result.skipped.append(app)
    _note_writers(result, report)
    if report.errors:
        unread = counted(len(report.errors), "object")
        log.warning("%s not checked for hand edits, such as %s", unread, report.errors[0])


def _refs(app: Application) -> list[Ref]:
    return [resource.ref for resource in app.resources.values()]


def _note_writers(result: Audit, report: Report) -> None:
    for found in report.results:
        for matcher, managers in found.writers.items():
            result.reviews[matcher].writers += [(found.ref, manager) for manager in managers]
        for change in filter(_needs_path, found.changes):
            for matcher in filter(result.reviews.__contains__, change.hidden_by):
                result.reviews[matcher].needs_path = True


def _needs_path(change: Change) -> bool:
    """Whether a rule by manager would not hide this, though no person made it."""
    assert change.explanation
    if change.owner and change.owner.is_person:
        return False
    has_a_manager = change.explanation.cause in (Cause.CONTROLLER, Cause.CHANGED)
    return not (has_a_manager and change.on_both_sides)
