"""Lists every wanted kind and judges each object as it arrives."""

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from reporter.cluster.source import ForbiddenError, Items, Listing, Source
from reporter.config.settings import Settings
from reporter.errors import ReporterError
from reporter.logs import log
from reporter.notify.routes import Policy
from reporter.rules.decoder import Decoder
from reporter.rules.extras import Showing
from reporter.rules.findings import Finding, Key, Moment, State
from reporter.rules.kinds import FLUX, Kind, Kinds, wanted_kinds
from reporter.rules.references import follow_references
from reporter.rules.scans import KindResult, Scan, Scope
from reporter.rules.selectors import parse_selector
from reporter.rules.shares import Share
from reporter.transport.deadline import Deadline

LISTS_AT_ONCE = 3
MAX_ANNOTATION_WARNINGS = 10


@dataclass
class Progress:
    objects: int = 0
    finished: bool = False


class Scanner:
    def __init__(
        self,
        source: Source,
        settings: Settings,
        kinds: Kinds,
        *,
        policy: Policy | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._source = source
        self._settings = settings
        self._kinds = kinds
        names = {url.rstrip("/"): name for url, name in settings.destinations.items()}
        self._showing = Showing(settings.show, names)
        self._selects = parse_selector(settings.selector)
        self._policy = policy or Policy()
        self._progress = progress or Progress()

    def scan(
        self, now: int, deadline: Deadline, remembered: Mapping[Key, State] | None = None
    ) -> Scan:
        """A failure is reported in the result. `remembered` objects are kept even when synced."""
        settings, remembered = self._settings, remembered or {}
        kinds = wanted_kinds(self._kinds, settings.kinds, deep=settings.deep)
        scope = Scope(settings.namespaces, settings.selector, tuple(kind.name for kind in kinds))
        scan = Scan(now, settings.drift_age, scope, absence=self._source.absence)
        try:
            versions = self._source.discover(kinds, deadline)
        except ReporterError as error:
            return replace(scan, error=str(error))
        moment = Moment(now, settings.drift_age, settings.frozen_after, settings.health)
        installed = [kind for kind in kinds if kind.name in versions]
        with ThreadPoolExecutor(LISTS_AT_ONCE) as pool:
            results = pool.map(
                lambda kind: self._read(kind, versions[kind.name], moment, remembered, deadline),
                installed,
            )
            scan = replace(scan, kinds={result.kind.name: result for result in results})
        self._progress.finished = True
        _warn_of_annotations(scan)
        if not settings.deep:
            return scan
        known_stale = {key for key, state in remembered.items() if state is State.STALE}
        scan = follow_references(scan, known_stale, is_live=self._source.is_live)
        # Routes go by the reason, which a reference may have changed.
        unsynced = (one for one in scan.findings() if one.verdict.state is not State.SYNCED)
        return scan.revised({finding.key: self._routed(finding) for finding in unsynced})

    def _routed(self, finding: Finding) -> Finding:
        return replace(finding, audience=self._policy.audience(finding))

    def _read(
        self,
        kind: Kind,
        api_version: str,
        moment: Moment,
        remembered: Mapping[Key, State],
        deadline: Deadline,
    ) -> KindResult:
        result = KindResult(kind, api_version)
        decode = Decoder(
            kind, moment, deep=self._settings.deep, showing=self._showing, remembered=remembered
        )
        reduce = partial(self._judge_page, kind, decode, remembered)
        # A project or an owner explains an app whatever its own labels are.
        selector = "" if kind.explains_apps else self._settings.selector
        for namespace in self._settings.namespaces or [""]:
            listing = Listing(kind, api_version, namespace, selector, decode.fields)
            try:
                pages = self._source.read(listing, reduce, deadline)
            except ForbiddenError:
                result.refused.add(namespace)
                result = replace(result, status="failed" if result.error else "forbidden")
            except ReporterError as error:
                result = replace(result, status="failed", error=result.error or str(error))
            else:
                result.listed.add(namespace)
                for page in pages:
                    result.findings.extend(page.findings)
                    result.unselected.extend(page.unselected)
                    result.tally.update(page.tally)
                    result.sharing.update(page.sharing)
        return result

    def _judge_page(
        self, kind: Kind, decode: Decoder, remembered: Mapping[Key, State], items: Items
    ) -> KindResult:
        page, shares = KindResult(kind, ""), Counter[tuple[Share, ...]]()
        may_be_referenced = self._settings.deep and (kind.reconciler == FLUX or kind.explains_apps)
        for item in items:
            finding = decode(item)
            shares[finding.shares] += 1
            if kind.explains_apps and kind.command and not self._selects(finding.labels):
                page.unselected.append(finding)
            elif (
                finding.verdict.state is not State.SYNCED
                or finding.verdict.last_heal
                or may_be_referenced
                or finding.bad_annotations
                or finding.key in remembered
            ):
                page.findings.append(self._routed(finding))
            else:
                page.tally[self._policy.audience(finding), finding.verdict.manual] += 1
            self._progress.objects += 1
        for shared, count in shares.items():
            page.sharing.update(dict.fromkeys(shared, count))
        return page


def _warn_of_annotations(scan: Scan) -> None:
    bad = [(one.key, name) for one in scan.findings() for name in one.bad_annotations]
    for key, name in bad[:MAX_ANNOTATION_WARNINGS]:
        log.warning("%s: the annotation %s has a bad value and is ignored", key, name)
    if more := len(bad[MAX_ANNOTATION_WARNINGS:]):
        log.warning("%d more annotations have bad values", more)


def warn_of_gaps(scan: Scan, source: Source) -> None:
    if not scan.kinds and not scan.error:
        if source.is_live:
            log.info("neither Argo CD nor Flux is installed in this cluster")
        else:
            log.warning("the input holds no Argo CD or Flux object to judge")
    for name, result in scan.kinds.items():
        if result.status == "forbidden":
            log.warning("listing %s is forbidden; see %s", name, result.kind.rbac_file)
