"""Lists every wanted kind and judges each object as it arrives."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from msgspec.structs import replace

from reporter.app.progress import showing_progress
from reporter.app.wiring import Wiring
from reporter.cluster.source import ForbiddenError, Installed, Items, Listing, Source
from reporter.errors import ReporterError
from reporter.logs import log
from reporter.notify.routes import Policy
from reporter.rules.context import Context
from reporter.rules.copies import changed
from reporter.rules.findings import Finding, Key, State
from reporter.rules.kinds import FLUX, LAST_STAGE, USUAL_NAMES, Kind, wanted_kinds
from reporter.rules.kinds.extra_kinds import unwatched
from reporter.rules.reading.decoder import Decoder
from reporter.rules.reading.showing import Showing
from reporter.rules.roots import with_roots
from reporter.rules.scans import KindResult, Scan, Scope
from reporter.rules.selectors import parse_selector
from reporter.tracking.controllers import stopped_after
from reporter.transport.deadline import Deadline

LISTS_AT_ONCE = 3
MAX_ANNOTATION_WARNINGS = 10


class Scanner:
    def __init__(
        self, wiring: Wiring, policy: Policy, remembered: Mapping[Key, State] | None = None
    ) -> None:
        """`remembered` objects are kept even when they are synced."""
        self._source = wiring.source
        self._settings = settings = wiring.settings
        self._kinds = wiring.kinds
        self._policy = policy
        self._remembered = remembered or {}
        names = {url.rstrip("/"): name for url, name in settings.destinations.items()}
        self._showing = Showing(
            settings.show,
            names,
            all_destinations=policy.needs_destinations,
            template_labels=policy.needs_labels or bool(settings.show_labels),
            subscriptions=any(route.channels for route in policy.routes),
        )
        self._origins_of = next((one.forge.origins_of for one in policy.routes if one.forge), None)
        self._selects = parse_selector(settings.selector)
        self._objects_read = 0

    def scan(self, now: int, deadline: Deadline) -> Scan:
        """A failure is reported in the result."""
        settings = self._settings
        kinds = wanted_kinds(self._kinds, settings.kinds, deep=settings.deep)
        names = tuple(kind.name for kind in kinds)
        scope = Scope(settings.namespaces, settings.selector, names, settings.kinds)
        scan = Scan(
            now,
            settings.drift_age,
            scope,
            absence=self._source.absence,
            is_live=self._source.is_live,
            deep=settings.deep,
            frozen_after=settings.frozen_after,
            drift_age_for=settings.drift_age_for,
        )
        try:
            installed = self._source.discover(kinds, deadline)
        except ReporterError as error:
            return replace(scan, error=str(error))
        were_stale = {key for key, state in self._remembered.items() if state is State.STALE}
        context = Context(
            now,
            settings.drift_age,
            settings.health,
            settings.deep,
            settings.drift_age_for,
            were_stale=were_stale,
        )
        results: dict[str, KindResult] = {}
        with (
            showing_progress(lambda: self._objects_read),
            ThreadPoolExecutor(LISTS_AT_ONCE) as pool,
        ):
            for stage in range(LAST_STAGE + 1):
                read = partial(self._read, context, deadline)
                due = [one for one in installed if one[0].stage == stage]
                results |= {result.kind.name: result for result in pool.map(read, due)}
                failed = {name for name, result in results.items() if result.status == "failed"}
                upstream = dict(_upstream(results))
                lacks = replace(scan, kinds=dict(results)).lacks
                context = replace(context, upstream=upstream, failed_lists=failed, lacks=lacks)
        scan = replace(scan, kinds={kind.name: results[kind.name] for kind, _ in installed})
        _warn_of_annotations(scan)
        return scan.revised(with_roots(scan))

    def _read(self, context: Context, deadline: Deadline, installed: Installed) -> KindResult:
        kind, api_version = installed
        result = KindResult(kind, api_version)
        late = context.now - (stopped_after(self._settings.frozen_after) or context.now)
        decode = Decoder(kind, context, self._showing, self._remembered, late, self._origins_of)
        reduce = partial(self._judge, kind, decode, context)
        # A project or an owner explains an app whatever its own labels are.
        selector = "" if kind.explains_apps else self._settings.selector
        for namespace in (kind.namespaced and self._settings.namespaces) or [""]:
            listing = Listing(kind, api_version, namespace, selector)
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
                    result = result.with_page(page)
        return result

    def _judge(self, kind: Kind, decode: Decoder, context: Context, items: Items) -> KindResult:
        page = KindResult(kind, "")
        may_be_referenced = kind.reconciler == FLUX and (kind.is_upstream or context.deep)
        same_for_all = all(one.takes_all and not one.channels for one in self._policy.routes)
        audience: tuple[str, ...] = ()
        last_renewed = 0
        for item in items:
            finding = _with_its_projects_channels(decode(item), context)
            self._objects_read += 1
            page.namespaces.add(finding.key.namespace)
            if finding.shares:
                page.sharing.update(finding.shares)
            if kind.command and finding.wanted_channels:
                page.channels.update(finding.wanted_channels)
            if may_be_referenced:
                page.keys.add(finding.key)
            if heartbeat := finding.links.heartbeat:
                last_renewed = max(last_renewed, heartbeat.renewed)
            if heartbeat and heartbeat.due:
                page.due.append(heartbeat.due)
                if kind.hides_its_pace:
                    page.note_sample(finding.key, heartbeat)
            # Where no route chooses, one audience serves the whole page.
            audience = audience if audience and same_for_all else self._policy.audience(finding)
            if kind.explains_apps and kind.command and not self._selects(finding.labels):
                page.unselected.append(finding)
            elif (
                _is_of_interest(finding, context.now, decode.late)
                or finding.key in self._remembered
                or kind.explains_apps
                or (kind.is_upstream and context.deep)
            ):
                page.findings.append(changed(finding, audience=audience))
            else:
                page.tally[audience, finding.verdict.manual] += 1
        return replace(page, last_renewed=last_renewed)


def _is_of_interest(finding: Finding, now: int, late: float) -> bool:
    """Most objects are plainly synced, and are only counted."""
    verdict, heartbeat = finding.verdict, finding.links.heartbeat
    return bool(
        verdict.state is not State.SYNCED
        or verdict.undecided
        or (verdict.correction and now - verdict.correction.at <= finding.threshold)
        or (heartbeat and heartbeat.is_due_before(late))
        or finding.bad_annotations
        or (finding.origins and any(origin.has_moved_on for origin in finding.origins))
    )


def _upstream(results: Mapping[str, KindResult]) -> Iterator[tuple[Key, Finding]]:
    for result in (one for one in results.values() if one.kind.is_upstream):
        for finding in result.findings + result.unselected:
            yield finding.key, finding
            if finding.key.kind == "AppProject":
                yield finding.key._replace(namespace=""), finding


def _with_its_projects_channels(finding: Finding, context: Context) -> Finding:
    """Our annotation on an app replaces its project's. Argo CD's subscriptions add up."""
    project = context.project(finding.key.namespace, finding.project) if finding.project else None
    if project is None or not project.wanted_channels:
        return finding
    subscribed = tuple(dict.fromkeys(finding.subscribed + project.subscribed))
    return replace(finding, channels=finding.channels or project.channels, subscribed=subscribed)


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
        # The headline says that an upstream kind was not checked, and a run says if it once was.
        if result.status == "forbidden" and (scan.deep or not result.kind.is_optional):
            log.warning("listing %s is forbidden; apply %s", name, result.kind.rbac_file)
    if not source.is_live:
        for line in unwatched(source.present, (one.kind for one in scan.kinds.values())):
            log.warning("%s", line)
    elif not scan.error:
        for name in sorted(set(scan.scope.kinds) - {*scan.kinds, *USUAL_NAMES}):
            log.warning("%s is in extra_kinds, but the cluster has no such kind", name)
