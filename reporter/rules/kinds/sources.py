"""Flux's sources, whose FetchFailed condition keeps what Ready forgets at each retry."""

from reporter.rules.context import Context
from reporter.rules.findings import SYNCED, Links, Verdict
from reporter.rules.kinds import flux
from reporter.rules.kinds.flux import FailureSign, FluxObject, Reference
from reporter.rules.reading import shares
from reporter.rules.reading.allowed import NOTHING, Allowed, Scalar, Sealed, Word, as_text
from reporter.rules.reading.redact import safe_revision
from reporter.rules.times import parse_time


class Spec(flux.Spec, frozen=True):
    type: Sealed = NOTHING
    url: Sealed = NOTHING
    endpoint: Sealed = NOTHING
    source_ref: Sealed = NOTHING


class Artifact(Allowed, frozen=True):
    revision: Word = None
    last_update_time: Scalar = None


class Status(flux.Status, frozen=True):
    artifact: Artifact = Artifact()


class Source(FluxObject, frozen=True):
    spec: Spec = Spec()
    status: Status = Status()

    def revision(self) -> str | None:
        return safe_revision(self.status.artifact.revision)

    def failure(self, context: Context) -> FailureSign | None:
        if (fetch := self.condition("FetchFailed")).is_("True"):
            return FailureSign(fetch.reason, fetch.since(), "fetch failing for {}")
        return None

    def is_static(self, context: Context) -> bool:
        """Nothing reconciles an OCI HelmRepository. Without its type, no status is the sign."""
        is_oci = context.read_if_deep(self.spec.type, str, "") == "oci"
        return is_oci if context.deep else not self.status.conditions


def judge_helm_repository(source: Source, context: Context) -> Verdict:
    return SYNCED if source.is_static(context) else flux.judge(source, context)


def judge_external(source: Source, context: Context) -> Verdict:
    """Whoever made an ExternalArtifact does not answer requests to reconcile it."""
    rules = [rule for rule in flux.RULES if rule is not flux.request_not_handled]
    return flux.judge(source, context, rules)


def links(source: Source, context: Context) -> Links:
    spec, artifact = source.spec, source.status.artifact
    url = context.read_if_deep(spec.url, str, "") or context.read_if_deep(spec.endpoint, str, "")
    return Links(
        sources=source.keys(context.read_if_deep(spec.source_ref, Reference, None)),
        offered=as_text(artifact.revision),
        offered_at=parse_time(artifact.last_update_time),
        shares=shares.of_source(url) if url and not source.is_static(context) else (),
    )
