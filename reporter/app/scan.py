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
from reporter.rules.copies import changed
from reporter.rules.findings import Finding, Key, Moment, State
from reporter.rules.kinds import FLUX, KINDS, Kind, Kinds, wanted_kinds
from reporter.rules.kinds.extra_kinds import unwatched
from reporter.rules.reading.decoder import Decoder
from reporter.rules.reading.shares import Share
from reporter.rules.reading.showing import Showing
from reporter.rules.references import follow_references
from reporter.rules.scans import KindResult, Scan, Scope
from reporter.rules.selectors import parse_selector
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
        self._showing = Showing(settings.show, names, bool(policy and policy.needs_destinations))
        self._project_channels: dict[tuple[str, str], str | None] = {}
        self._selects = parse_selector(settings.selector)
        self._policy = policy or Policy()
        self._progress = progress or Progress()

    def scan(
        self, now: int, deadline: Deadline, remembered: Mapping[Key, State] | None = None
    ) -> Scan:
        """A failure is reported in the result. `remembered` objects are kept even when synced."""
        settings, remembered = self._settings, remembered or {}
        kinds = wanted_kinds(self._kinds, settings.kinds, deep=settings.deep)
        names = tuple(kind.name for kind in kinds)
        scope = Scope(settings.namespaces, settings.selector, names, settings.kinds)
        scan = Scan(now, settings.drift_age, scope, absence=self._source.absence)
        try:
            installed = self._source.discover(kinds, deadline)
        except ReporterError as error:
            return replace(scan, error=str(error))
        moment = Moment(now, settings.drift_age, settings.frozen_after, settings.health)
        versions = {kind.name: (kind, version) for kind, version in installed}

        def read(name: str) -> KindResult:
            return self._read(*versions[name], moment, remembered, deadline)

        results = {}
        # An app is routed as it arrives, and its project may pick its channel.
        if "AppProject" in versions and any(route.channels for route in self._policy.routes):
            results["AppProject"] = read("AppProject")
            self._note_channels(results["AppProject"])
        with ThreadPoolExecutor(LISTS_AT_ONCE) as pool:
            rest = [name for name in versions if name not in results]
            results |= zip(rest, pool.map(read, rest), strict=True)
        scan = replace(scan, kinds={name: results[name] for name in versions})
        self._progress.finished = True
        _warn_of_annotations(scan)
        if not settings.deep:
            return scan
        scan = follow_references(scan, remembered, is_live=self._source.is_live)
        # Routes go by the reason, which a reference may have changed.
        unsynced = (one for one in scan.findings() if one.verdict.state is not State.SYNCED)
        return scan.revised({finding.key: self._routed(finding) for finding in unsynced})

    def _note_channels(self, projects: KindResult) -> None:
        for key, channel in ((one.key, one.channel) for one in projects.findings):
            # An app outside Argo CD's namespace uses a project inside it.
            self._project_channels |= {(key.namespace, key.name): channel, ("", key.name): channel}

    def _in_its_projects_channel(self, app: Finding) -> Finding:
        channels, project = self._project_channels, app.project or ""
        channel = channels.get((app.key.namespace, project), channels.get(("", project)))
        return replace(app, channel=channel) if channel else app

    def _routed(self, finding: Finding) -> Finding:
        return changed(finding, audience=self._policy.audience(finding))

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
        for namespace in (kind.namespaced and self._settings.namespaces) or [""]:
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
                    result.namespaces.update(page.namespaces)
        return result

    def _judge_page(
        self, kind: Kind, decode: Decoder, remembered: Mapping[Key, State], items: Items
    ) -> KindResult:
        page, shares = KindResult(kind, ""), Counter[tuple[Share, ...]]()
        may_be_referenced = self._settings.deep and (kind.reconciler == FLUX or kind.explains_apps)
        for item in items:
            finding = decode(item)
            if self._project_channels and finding.project and not finding.channel:
                finding = self._in_its_projects_channel(finding)
            shares[finding.shares] += 1
            page.namespaces.add(finding.key.namespace)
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
            log.warning("listing %s is forbidden; apply %s", name, result.kind.rbac_file)
    if not source.is_live:
        for line in unwatched(source.present, (one.kind for one in scan.kinds.values())):
            log.warning("%s", line)
    elif not scan.error:
        for name in sorted(set(scan.scope.kinds) - {*scan.kinds, *KINDS}):
            log.warning("%s is in extra_kinds, but the cluster has no such kind", name)
