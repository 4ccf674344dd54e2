"""Reads from an object which repositories it deploys from, and at which commits."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from reporter.rules.context import Context
from reporter.rules.findings import Finding, Origin
from reporter.rules.kinds import application
from reporter.rules.kinds.application import Application, Revisions
from reporter.rules.kinds.kustomization import Kustomization
from reporter.rules.kinds.sources import Source
from reporter.rules.reading.allowed import NOTHING, Object, Word, as_text, unseal, unseal_text
from reporter.rules.reasons import traits
from reporter.rules.times import parse_time
from reporter.sinks.forges.repositories import plain_url

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# Flux writes `main@sha1:ID`, or `sha1:ID` for a pinned commit, and before 2.0 `main/ID`.
_FLUX_REVISION = re.compile(r"(?:(?:refs/heads/)?(.*?)[@/])?(?:sha1:|sha256:)?([0-9a-f]{40,64})")
_FAILED_SOURCE = re.compile(r"failed to generate manifests? for source ([0-9]{1,3}) of")
_BRANCH = re.compile(r"(?!-|.*\.\.)[^\s~^:?*\[\\]{1,255}")


class _AppSource(application.Source, frozen=True):
    target_revision: Word = None
    chart: Word = None
    ref: Word = None

    @property
    def url(self) -> str:
        return "" if self.chart else plain_url(as_text(self.repo_url))

    @property
    def branch(self) -> str:
        name = as_text(self.target_revision).removeprefix("refs/heads/") or "HEAD"
        return name if _BRANCH.fullmatch(name) and not is_commit_id(name) else ""


def is_commit_id(text: str) -> bool:
    return bool(_COMMIT.fullmatch(text))


def origins_of(subject: Object, finding: Finding, context: Context) -> tuple[Origin, ...]:
    if isinstance(subject, Application):
        is_hydrated = subject.spec.source_hydrator is not NOTHING
        return _of_hydrated_app(subject, finding) if is_hydrated else _of_app(subject, finding)
    if isinstance(subject, Kustomization):
        return _of_kustomization(subject, finding, context)
    if isinstance(subject, Source) and finding.key.kind == "GitRepository":
        branch, commit = _flux_revision(subject.status.artifact.revision)
        return (Origin(plain_url(unseal_text(subject.spec.url)), commit, commit, branch),)
    return ()


def _flux_revision(revision: Word) -> tuple[str, str]:
    found = _FLUX_REVISION.fullmatch(as_text(revision))
    return (found[1] or "", found[2]) if found and is_commit_id(found[2]) else ("", "")


def _of_kustomization(
    subject: Kustomization, finding: Finding, context: Context
) -> tuple[Origin, ...]:
    source = next(filter(None, map(context.upstream.get, finding.links.sources)), None)
    if source is None or not source.origins:
        return ()
    offered, status, ready = source.origins[0], subject.status, subject.condition("Ready")
    origin = replace(offered, last_good=_flux_revision(status.last_applied_revision)[1])
    committed = source.links.offered_at or 0
    # Flux notes a revision as attempted only once it has found the path in it.
    if traits(ready.reason).lacks_source:
        return (replace(origin, committed=committed, tried=ready.since() or 0),)
    attempted = _flux_revision(status.last_attempted_revision)[1]
    return (
        replace(
            origin, commit=attempted, committed=committed if attempted == offered.commit else 0
        ),
    )


def _revisions_in_question(app: Application, finding: Finding) -> list[str]:
    """A sync that fails or hangs may be of an earlier commit than the one that is wanted now."""
    if not traits(finding.verdict.reason).of_operation:
        return app.status.sync.all()
    synced = unseal(app.last.sync_result, Revisions, Revisions()).all()
    return synced if any(map(is_commit_id, synced)) else app.last.operation.sync.all()


def _of_app(app: Application, finding: Finding) -> tuple[Origin, ...]:
    only = unseal(app.spec.source, _AppSource, _AppSource())
    sources = unseal(app.spec.sources, tuple[_AppSource, ...], ()) or (only,)
    revisions, deployed = _revisions_in_question(app, finding), app.last_deployed().all()
    unknown = [""] * len(sources)
    revisions = revisions if len(revisions) == len(sources) else unknown
    deployed = deployed if len(deployed) == len(sources) else unknown
    origins = [
        Origin(source.url, _kept(revision, source), _kept(last_good, source), source.branch)
        for source, revision, last_good in zip(sources, revisions, deployed, strict=True)
    ]
    if all(one.commit for one in origins if one.url):
        return tuple(origins)
    return _after_a_failed_render(app, sources, origins)


def _kept(revision: str, source: _AppSource) -> str:
    """A chart's version is kept too, but only to see whether it has changed."""
    return revision if is_commit_id(revision) or not source.url else ""


def _after_a_failed_render(
    app: Application, sources: Sequence[_AppSource], origins: Sequence[Origin]
) -> tuple[Origin, ...]:
    """The status names only branches. Sources that cannot be at fault count as unchanged."""
    if app.has_other_sources():
        # The edit to the app's own spec is the likelier cause, and that has no commit here.
        return tuple(replace(one, branch="") for one in origins)
    named = _FAILED_SOURCE.search(" ".join(unseal_text(one.message) for one in app.errors))
    # A source with `ref` lends its files to another, which then fails in its place.
    failed = int(named[1]) if named and not any(one.ref for one in sources) else None
    tried = parse_time(app.status.reconciled_at) or 0
    return tuple(
        replace(one, tried=tried)
        if one.url and failed in (None, number)
        else replace(one, commit=one.last_good, branch="")
        for number, one in enumerate(origins, start=1)
    )


def _of_hydrated_app(app: Application, finding: Finding) -> tuple[Origin, ...]:
    """The commit that is synced is a machine's. The author's is the one that it was made from."""
    source = unseal(app.spec.source_hydrator, _AppSource, _AppSource(), at="drySource")
    hydrator = app.status.source_hydrator
    current = hydrator.current_operation
    successful = unseal(hydrator.last_successful_operation, application.Hydration, current)
    authors = {
        unseal_text(one.hydrated_commit): unseal_text(one.dry_commit)
        for one in (successful, current)
    }
    if current.phase == "Failed" and app.is_synced:
        commit = unseal_text(current.dry_commit)
    else:
        commit = next((authors.get(one, "") for one in _revisions_in_question(app, finding)), "")
    last_good = next((authors.get(one, "") for one in app.last_deployed().all()), "")
    return (Origin(source.url, _kept(commit, source), _kept(last_good, source)),)
