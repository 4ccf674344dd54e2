"""Deep checks for Flux: sources, what rests on them, and attempts inside their timeout."""

import re
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.findings import (
    IN_FLIGHT_REASONS,
    SYNCED,
    Key,
    Moment,
    State,
    Verdict,
)
from reporter.rules.kinds import flux
from reporter.rules.kinds.conditions import ConditionedStatus
from reporter.rules.reading import shares
from reporter.rules.reading.allowed import Allowed, Scalar, Word, as_text
from reporter.rules.reading.redact import fingerprint, safe_name, safe_revision
from reporter.rules.reading.shares import Share
from reporter.rules.times import parse_duration, parse_time

MIN_TIMEOUT_SECONDS = 30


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
    interval: str | None = None


class Kustomization(flux.Kustomization, frozen=True):
    spec: ConsumerSpec | None = None


class Action(Allowed, frozen=True):
    timeout: str | None = None


class ReleaseSpec(ConsumerSpec, frozen=True):
    install: Action | None = None
    upgrade: Action | None = None
    chart_ref: Reference | None = None
    chart: Chart | None = None


class ReleaseStatus(flux.ReleaseStatus, frozen=True):
    helm_chart: str | None = None
    last_attempted_revision_digest: Word = None


class HelmRelease(flux.HelmRelease, frozen=True):
    spec: ReleaseSpec | None = None
    status: ReleaseStatus | None = None


class Artifact(Allowed, frozen=True):
    revision: Word = None
    last_update_time: Scalar = None


class SourceSpec(flux.Spec, frozen=True):
    type: str | None = None
    url: Word = None
    endpoint: Word = None
    source_ref: Reference | None = None


class SourceStatus(ConditionedStatus, frozen=True):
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
    """What a source offers."""
    applied: Revision | None = None
    """What a consumer has taken from its nearest source."""
    shares: tuple[Share, ...] = ()
    pass_due: int | None = None
    """When a Kustomization's next pass should have renewed Ready's time."""


def judge_source(source: Source, moment: Moment) -> Verdict:
    # Nothing reconciles an OCI HelmRepository, so neither its status nor `suspend` means anything.
    if source.spec and source.spec.type == "oci":
        return SYNCED
    fetch = source.condition("FetchFailed")
    artifact = (source.status and source.status.artifact) or Artifact()
    evidence = flux.Evidence(revision=safe_revision(artifact.revision))
    if fetch.is_("True"):
        evidence = replace(
            evidence,
            failure=fetch.reason,
            earlier_anchor=fetch.since(),
            earlier_wording="fetch failing for {}",
        )
    return _looked_into(source, flux.judge(source, moment, evidence), moment)


def judge_kustomization(kustomization: Kustomization, moment: Moment) -> Verdict:
    spec = kustomization.spec or ConsumerSpec()
    interval = _seconds(spec.interval)
    verdict = flux.judge_kustomization(kustomization, moment, interval)
    if verdict is SYNCED:
        return verdict
    timeout = _seconds(spec.timeout) or max(interval - MIN_TIMEOUT_SECONDS, MIN_TIMEOUT_SECONDS)
    return _looked_into(kustomization, verdict, moment, timeout)


def judge_release(release: HelmRelease, moment: Moment) -> Verdict:
    if (verdict := flux.judge_release(release, moment)) is SYNCED:
        return verdict
    spec = release.spec or ReleaseSpec()
    install, upgrade = (
        _seconds(action.timeout if action else None) or _seconds(spec.timeout)
        for action in (spec.install, spec.upgrade)
    )
    # The status names the action only once it has ended. What has been released is upgraded.
    timeout = upgrade if release.condition("Released").is_("True") else max(install, upgrade)
    return _looked_into(release, verdict, moment, timeout)


def _looked_into(
    judged: flux.FluxObject, verdict: Verdict, moment: Moment, timeout: float = 0
) -> Verdict:
    """Ages what no controller has picked up, and leaves an attempt alone until its timeout."""
    if not judged.conditions and verdict.state is State.UNKNOWN:
        return moment.never_reconciled(judged.metadata.creation_timestamp)
    ready = judged.condition("Ready")
    started = ready.since() if verdict.reason in IN_FLIGHT_REASONS and verdict.mid_pass else None
    if not (timeout and started) or moment.now - started > timeout:
        return verdict
    detail = moment.phrase("reconciling for {}, inside its timeout", started)
    return replace(
        verdict, state=State.PENDING, reason="Reconciling", detail=detail, patience=timeout
    )


@lru_cache(maxsize=256)
def _seconds(duration: str | None) -> float:
    return parse_duration(duration or "") or 0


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
    spec = source.spec or SourceSpec()
    return Links(
        sources=_keys(source, "", spec.source_ref),
        revision=_revision(artifact.revision, artifact.last_update_time),
        shares=() if spec.type == "oci" else shares.of_source(as_text(spec.url or spec.endpoint)),
    )


def kustomization_links(kustomization: Kustomization) -> Links:
    spec, status = kustomization.spec or ConsumerSpec(), kustomization.status
    ready, interval = kustomization.condition("Ready").since(), _seconds(spec.interval)
    return Links(
        sources=_keys(kustomization, "", spec.source_ref),
        dependencies=_keys(kustomization, "Kustomization", *spec.depends_on or ()),
        applied=_revision(status.last_applied_revision if status else None),
        shares=shares.OF_KUSTOMIZATION,
        pass_due=ready + int(interval) if ready and interval else None,
    )


def release_links(release: HelmRelease) -> Links:
    spec, status = release.spec or ReleaseSpec(), release.status or ReleaseStatus()
    namespace, _, name = (status.helm_chart or "").partition("/")
    generated = Reference("HelmChart", namespace, name) if name else None
    repository = spec.chart.spec.source_ref if spec.chart and spec.chart.spec else None
    sources = [spec.chart_ref] if spec.chart_ref else [generated, repository]
    # A chart offers a version and an OCI artifact a digest. Other sources offer nothing to compare.
    taken = {
        "HelmChart": status.last_attempted_revision,
        "OCIRepository": status.last_attempted_revision_digest,
    }
    return Links(
        applied=_revision(taken.get((sources[0] and sources[0].kind) or "")),
        shares=shares.OF_RELEASE,
        sources=_keys(release, "", *sources),
        dependencies=_keys(release, "HelmRelease", *spec.depends_on or ()),
    )
