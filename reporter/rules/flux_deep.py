"""Deep checks for Flux: sources, what rests on them, and attempts inside their timeout."""

import re

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules import flux
from reporter.rules.allowed import Allowed, Scalar, Word, as_text
from reporter.rules.findings import (
    IN_FLIGHT_REASONS,
    SYNCED,
    UNREPORTED,
    Key,
    Moment,
    State,
    Verdict,
)
from reporter.rules.redact import fingerprint, safe_name, safe_revision
from reporter.rules.times import parse_duration, parse_time


class Reference(Allowed, frozen=True):
    kind: str | None = None
    namespace: Word = None
    name: Word = None


class ChartSpec(Allowed, frozen=True):
    source_ref: Reference | None = None


class Chart(Allowed, frozen=True):
    spec: ChartSpec | None = None


class ConsumerSpec(flux.Spec, frozen=True):
    source_ref: Reference | None = None
    depends_on: tuple[Reference, ...] | None = None
    timeout: str | None = None


class Kustomization(flux.Kustomization, frozen=True):
    spec: ConsumerSpec | None = None


class ReleaseSpec(ConsumerSpec, frozen=True):
    chart_ref: Reference | None = None
    chart: Chart | None = None


class ReleaseStatus(flux.Status, frozen=True):
    helm_chart: str | None = None


class HelmRelease(flux.FluxObject, frozen=True):
    spec: ReleaseSpec | None = None
    status: ReleaseStatus | None = None


class Artifact(Allowed, frozen=True):
    revision: Word = None
    last_update_time: Scalar = None


class SourceSpec(flux.Spec, frozen=True):
    type: str | None = None
    source_ref: Reference | None = None


class SourceStatus(flux.Status, frozen=True):
    artifact: Artifact | None = None


class Source(flux.FluxObject, frozen=True):
    spec: SourceSpec | None = None
    status: SourceStatus | None = None


class Revision(Struct, frozen=True):
    fingerprint: str
    short: str | None
    since: int | None = None


class Links(Struct, frozen=True):
    sources: tuple[Key, ...] = ()
    """Nearest first: a release's generated chart, then the repository behind it."""
    dependencies: tuple[Key, ...] = ()
    revision: Revision | None = None


def judge_source(source: Source, moment: Moment) -> Verdict:
    fetch = source.condition("FetchFailed")
    artifact = (source.status and source.status.artifact) or Artifact()
    evidence = flux.Evidence(
        revision=safe_revision(artifact.revision),
        earlier_anchor=fetch.since() if fetch.is_("True") else None,
        earlier_wording="fetch failing for {}",
    )
    verdict = flux.judge(source, moment, evidence)
    is_static = source.spec is not None and source.spec.type == "oci"
    return SYNCED if is_static and verdict is UNREPORTED else verdict


def judge_kustomization(kustomization: Kustomization, moment: Moment) -> Verdict:
    verdict = flux.judge_kustomization(kustomization, moment)
    if verdict is SYNCED or kustomization.last_attempt_failed():
        return verdict
    return _allow_for_timeout(kustomization, verdict, moment)


def judge_release(release: HelmRelease, moment: Moment) -> Verdict:
    verdict = flux.judge(release, moment)
    failed = release.condition("Released").is_("False")
    return verdict if failed else _allow_for_timeout(release, verdict, moment)


def _allow_for_timeout(
    consumer: Kustomization | HelmRelease, verdict: Verdict, moment: Moment
) -> Verdict:
    if verdict.reason not in IN_FLIGHT_REASONS:
        return verdict
    ready = consumer.condition("Ready")
    timeout = parse_duration((consumer.spec and consumer.spec.timeout) or "")
    started = ready.since()
    if not (timeout and started and ready.is_("Unknown")) or moment.now - started > timeout:
        return verdict
    detail = moment.phrase("reconciling for {}, inside its timeout", started)
    return replace(
        verdict, state=State.PENDING, reason="Reconciling", detail=detail, patience=timeout
    )


def _keys(referrer: flux.FluxObject, kind: str, *references: Reference | None) -> tuple[Key, ...]:
    return tuple(
        Key(
            reference.kind or kind,
            safe_name(as_text(reference.namespace or referrer.metadata.namespace)),
            safe_name(as_text(reference.name)),
        )
        for reference in references
        if reference
    )


def _revision(revision: Word, since: Scalar = None) -> Revision | None:
    if not revision:
        return None
    # Old controllers write ref/hash and new ones ref@sha1:hash, for the same commit.
    digest = re.split(r"[@:/]", str(revision))[-1]
    return Revision(fingerprint(digest, length=16), safe_revision(revision), parse_time(since))


def source_links(source: Source) -> Links:
    artifact = (source.status and source.status.artifact) or Artifact()
    return Links(
        sources=_keys(source, "", source.spec.source_ref if source.spec else None),
        revision=_revision(artifact.revision, artifact.last_update_time),
    )


def kustomization_links(kustomization: Kustomization) -> Links:
    spec, status = kustomization.spec or ConsumerSpec(), kustomization.status
    return Links(
        sources=_keys(kustomization, "", spec.source_ref),
        dependencies=_keys(kustomization, "Kustomization", *spec.depends_on or ()),
        revision=_revision(status.last_applied_revision if status else None),
    )


def release_links(release: HelmRelease) -> Links:
    spec = release.spec or ReleaseSpec()
    namespace, _, name = ((release.status and release.status.helm_chart) or "").partition("/")
    generated = Reference("HelmChart", namespace, name) if name else None
    repository = spec.chart.spec.source_ref if spec.chart and spec.chart.spec else None
    sources = [spec.chart_ref] if spec.chart_ref else [generated, repository]
    return Links(
        sources=_keys(release, "", *sources),
        dependencies=_keys(release, "HelmRelease", *spec.depends_on or ()),
    )
