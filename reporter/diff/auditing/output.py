"""An audit as text or as JSON."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby

from reporter.diff.auditing.checks import Flag, Review
from reporter.diff.auditing.evidence import Audit
from reporter.diff.explaining.output import change_json
from reporter.diff.paths import Object, pointer
from reporter.diff.terminal import Line, counted

_RULE_FIELDS = ("source", "group", "kind", "namespace", "name", "method")


def as_json(audit: Audit) -> Object:
    return {
        "applications": audit.applications,
        "rules": list(map(_review_json, audit.reviews.values())),
        "skipped": [str(app.ref) for app in audit.skipped],
        "errors": audit.errors,
    }


def _review_json(review: Review) -> Object:
    hides = [
        {"kind": ref.kind, "namespace": ref.namespace, "name": ref.name} | change_json(change)
        for ref, change in review.hides
    ]
    return {
        **{key: getattr(review.rule, key) for key in _RULE_FIELDS},
        "value": review.rule.shown,
        "findings": list(map(asdict, review.findings)),
        "hides": None if review.selected is None else hides,
    }


def as_text(audit: Audit) -> Iterator[Line]:
    reviews = audit.reviews.values()
    for source, of_source in groupby(reviews, lambda review: review.rule.source):
        yield "heading", source
        for scope, of_scope in groupby(of_source, lambda review: review.rule.scope):
            yield "", f"  {scope}"
            for review in of_scope:
                yield from _review_lines(review)
        yield "", ""
    counts = Counter(flag for r in reviews for flag in {finding.flag for finding in r.findings})
    flagged = ", ".join(f"{counts[flag]} {flag}" for flag in Flag if counts[flag])
    totals = f"{counted(audit.applications, 'Application')}, {counted(len(reviews), 'rule')}"
    for app in audit.skipped:
        yield "warning", f"skipped the resources of {app.remote_advice}"
    unchecked = f"; resources of {len(audit.skipped)} not checked" if audit.skipped else ""
    yield "", f"{totals}: {flagged or 'nothing flagged'}{unchecked}"


def _review_lines(review: Review) -> Iterator[Line]:
    yield "", f"    {review.rule.method} {review.rule.shown}"
    for finding in review.findings:
        yield "warning", f"      {finding.flag}: {finding.text}"
    for ref, change in review.hides:
        owner = f", set by {change.owner}" if change.owner else ""
        yield "advice", f"      hides {ref} {pointer(change.path)}{owner}"
