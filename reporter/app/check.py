"""A checklist of everything that a run needs, each failure with its fix."""

import os
import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase

from msgspec.structs import replace

from reporter.app.budget import Budget
from reporter.app.delivery import deliver, previews
from reporter.app.hints import hints
from reporter.app.scan import Scanner
from reporter.app.wiring import DEFAULT_CLUSTER, Wiring
from reporter.config.loading import unused_variables
from reporter.config.values import Secret
from reporter.errors import ReporterError, UsageError
from reporter.notify.audiences import with_channels
from reporter.notify.digest import compose
from reporter.notify.fleet import cluster_of, sum_counts, survey
from reporter.notify.outbox import BlindEvent, DigestEvent, ObjectEvent, Outbox, event_id
from reporter.notify.pipeline import decide
from reporter.notify.routes import Route, sink_of
from reporter.notify.stored import StoredState
from reporter.plain import shown_path
from reporter.render.templates import MESSAGE_TEMPLATES
from reporter.render.words import plural
from reporter.rules.findings import (
    NO_EXTRAS,
    STUCK,
    Description,
    Destination,
    Extras,
    Key,
    Resource,
    State,
    Version,
)
from reporter.rules.kinds.extra_kinds import unwatched
from reporter.rules.ordering import natural
from reporter.rules.scans import Scan, Scope
from reporter.rules.times import format_time
from reporter.sinks.base import Sink
from reporter.sinks.http import checked_url
from reporter.state.editor import StateEditor
from reporter.tracking.episodes import Episode

_Alerts = list[ObjectEvent | BlindEvent]

OK, NOTE, FAILED = "✓", "!", "✗"
TEST_KEY = Key("Application", "drift-reporter", "test-alert")
_SAMPLE_EXTRAS = Extras(
    "RenderFailed", (Resource("Service", "a", "b"),), 1, Destination("a", "b"), Version("2", "1")
)


class Checklist:
    def __init__(self, wiring: Wiring, now: int, echo: Callable[[str], None]) -> None:
        self._wiring = wiring
        self._now = now
        self._echo = echo
        self._topic = ""
        self._scan: Scan | None = None
        self._errors: set[str] = set()
        self._exit_code = 0

    def run(self, *, send_test: bool, offline: bool) -> int:
        """Returns the exit code."""
        steps = {"config": self._config, "templates": self._templates}
        if not offline:
            steps |= {"cluster": self._cluster, "name": self._name, "state": self._state}
            steps |= {"heartbeat": self._heartbeat, "metrics": self._metrics}
        for topic, step in steps.items():
            with self._checking(topic):
                step()
        with self._checking("sinks"):
            for sink in self._wiring.sinks:
                with self._checking(f"sink {sink.name} ({sink.settings.type})"):
                    self._sink(sink, send_test=send_test, offline=offline)
        with self._checking("digest"):
            self._digest()
        return self._exit_code

    @contextmanager
    def _checking(self, topic: str) -> Iterator[None]:
        self._topic = topic
        try:
            yield
        except ReporterError as error:
            self._fail(error)

    def _say(self, mark: str, text: str, topic: str = "") -> None:
        self._echo(f"{mark} {topic or self._topic}: {text}")

    def _fail(self, error: ReporterError, topic: str = "") -> None:
        self._exit_code = max(self._exit_code, error.exit_code)
        text = "not checked, for the same reason" if str(error) in self._errors else str(error)
        self._errors.add(str(error))
        self._say(FAILED, text.removeprefix(f"{self._topic}: "), topic)

    def _config(self) -> None:
        self._say(OK, f"valid, with {plural(len(self._wiring.settings.sinks), 'sink')}")
        for name in unused_variables(self._wiring.settings):
            self._say(NOTE, f"the variable {name} has no effect")
        for hint in hints(self._wiring.settings):
            self._say(NOTE, hint)

    def _templates(self) -> None:
        _render_samples(self._wiring, self._now)
        templates = self._wiring.guides.templates
        for name, why in templates.failures.items():
            self._fail(UsageError(f"{name} would not be used: {why}"))
        if not templates.failures:
            self._say(OK, ", ".join(sorted(templates.overridden)) or "the bundled ones")
        if templates.folder and not templates.overridden:
            self._say(NOTE, f"{templates.folder} holds none of {', '.join(MESSAGE_TEMPLATES)}")

    def _cluster(self) -> None:
        wiring = self._wiring
        scan = Scanner(wiring, wiring.policy).scan(self._now, wiring.deadline)
        if scan.error:
            raise ReporterError(scan.error)
        self._scan = scan
        self._say(OK, "read from files" if wiring.files else "reachable")
        if not scan.kinds:
            self._say(NOTE, "neither Argo CD nor Flux is installed")
        elif absent := [name for name in scan.scope.kinds if name not in scan.kinds]:
            self._say(NOTE, "not installed", ", ".join(absent))
        for name, result in scan.kinds.items():
            topic = f"list {result.kind.resource}"
            where = ", ".join(sorted(result.refused)) or "all namespaces"
            fix = f"forbidden in {where}; apply {result.kind.rbac_file}"
            if result.status == "ok":
                found = plural(sum(result.counts().values()), "object")
                self._say(OK, f"{found} in {result.api_version}", topic)
            elif result.kind.is_optional and not (result.error or scan.deep):
                self._echo(f"{NOTE} {name} is not checked, as it is {fix}")
            else:
                self._fail(ReporterError(result.error or f"{name} is {fix}"), topic)
        for line in unwatched(wiring.source.present, wiring.kinds.values()):
            self._echo(f"{NOTE} {line}")

    def _name(self) -> None:
        if self._wiring.known_cluster:
            self._say(OK, self._wiring.cluster)
        else:
            self._say(NOTE, f"messages will say '{self._wiring.cluster}'; set --cluster-name")

    def _state(self) -> None:
        store, deadline = self._wiring.store, self._wiring.deadline
        editor = StateEditor(store, self._wiring.cluster)
        stored = editor.open(deadline)
        if editor.was_unreadable:
            self._say(NOTE, f"{store.name} is unreadable; the next run starts afresh")
        elif stored.last_run:
            episodes = plural(len(stored.open_episodes()), "open episode")
            self._say(OK, f"{store.name}, last run {format_time(stored.last_run)}, {episodes}")
        else:
            self._say(OK, f"{store.name}, no run yet")
        try:
            store.check_writable(editor.blob, deadline)
        except ReporterError as error:
            raise ReporterError(f"cannot be written: {error}") from None
        self._say(OK, "can be written")

    def _heartbeat(self) -> None:
        if url := self._wiring.settings.heartbeat:
            self._check_url(url)
            self._say(OK, "configured")
        else:
            self._say(NOTE, "none, so nobody is told if the runs stop")

    def _metrics(self) -> None:
        metrics = self._wiring.settings.metrics
        if url := metrics.pushgateway:
            self._check_url(url)
        if (path := metrics.textfile) and not os.access(path.parent, os.W_OK | os.X_OK):
            folder = shown_path(path.parent)
            raise UsageError(f"metrics.textfile: {folder} is not a writable folder")
        if metrics.are_published:
            self._say(OK, "configured")

    def _check_url(self, url: Secret) -> None:
        if url.source != "aws_secret":
            checked_url(url, self._wiring.deadline)

    def _sink(self, sink: Sink, *, send_test: bool, offline: bool) -> None:
        wiring, settings = self._wiring, sink.settings
        sources = {one.source for one in [*settings.secrets(), sink.proxy] if one}
        if sink.is_shadow:
            self._say(NOTE, "in shadow, so it sends nothing; `sent` lists what it would")
            if self._scan:
                self._matches(sink, self._scan)
            return
        if offline and (sources - {"plain"} or getattr(settings, "ca_file", None)):
            self._say(OK, "configured; its secrets and files were not read")
            return
        sink.open(wiring.deadline)
        # Without a scan, asking for the kube context's name would fail again.
        known = wiring.known_cluster if self._scan else wiring.settings.cluster
        cluster = known or DEFAULT_CLUSTER
        _, blocked, resolved = _test_events(cluster, self._now, settings.show_labels)
        alerts: _Alerts = [blocked, resolved] if sink.tracks and not sink.repeats else [blocked]
        title = f"TEST from {cluster}" if wiring.routes[sink].is_chat else cluster
        test = {sink: Outbox(title, self._now, alerts)}
        if not offline:
            # Some sinks can judge their URL only once they build a message.
            previews(test)
        if self._scan:
            self._matches(sink, self._scan)
        else:
            self._say(OK, "configured")
        if send_test and (finding := sink.test_access(wiring.deadline)):
            self._say(OK, finding)
        elif send_test:
            deliveries, _ = deliver(test, Budget(wiring.settings.deadline))
            if problem := deliveries[sink.name].error:
                raise ReporterError(f"the test alert failed: {problem}")
            self._say(OK, "took a test alert")

    def _matches(self, sink: Sink, scan: Scan) -> None:
        policy = with_channels(self._wiring.policy, StoredState(cluster=""), scan)
        names = [route.name for route in policy.all_routes if sink_of(route.name) == sink.name]
        judged = [result for result in scan.kinds.values() if result.kind.command]
        counts = {name: sum_counts(result.counts(name) for result in judged) for name in names}
        totals = {name: sum(one.values()) for name, one in counts.items()}
        total = sum(totals.values())
        stuck = sum(one.get(state, 0) for one in counts.values() for state in STUCK)
        words = f"matches {plural(total, 'object')}, {stuck} stale or blocked"
        words += f", in {len(names)} channels" if names[1:] else ""
        self._say(OK if total else NOTE, words)
        if (route := self._wiring.routes[sink]).channels:
            wanted = sum((result.channels for result in judged), Counter[str]())
            self._channels(route, totals, wanted)
        # On a hub, all Applications live in Argo CD's own namespace.
        if (apps := scan.kinds.get("Application")) and len(apps.namespaces) == 1:
            self._namespaces_on_a_hub(sink, *apps.namespaces)

    def _channels(self, route: Route, totals: Mapping[str, int], wanted: Counter[str]) -> None:
        for name in sorted(totals.keys() - {route.name}, key=natural):
            self._say(OK, f"#{name.partition('#')[2]} gets {plural(totals[name], 'object')}")
        for channel in sorted((one for one in wanted if not route.allows(one)), key=natural):
            askers = plural(wanted[channel], "object")
            self._say(NOTE, f"`channels` refuses #{channel}, which is asked for by {askers}")

    def _namespaces_on_a_hub(self, sink: Sink, home: str) -> None:
        fix = "for where they deploy to, use `destination_namespaces`"
        for key, rule in {"match": sink.settings.match, "exclude": sink.settings.exclude}.items():
            is_for_apps = rule is not None and "Application" in (rule.kinds or ["Application"])
            globs = rule.namespaces if rule and is_for_apps else ()
            if globs and not any(fnmatchcase(home, glob) for glob in globs):
                misfit = f"`{key}.namespaces` fits no Application, as all live in {home}"
                self._say(NOTE, f"{misfit}; {fix}")

    def _digest(self) -> None:
        policy = self._wiring.policy
        takers = ", ".join(route.name for route in policy.routes if "digest" in route.events)
        if policy.digest and not takers:
            self._say(NOTE, "no sink takes it; add digest to a sink's `events`")
        else:
            due = policy.digest and policy.digest.first_after(self._now)
            self._say(OK, f"next at {format_time(due)}, to {takers}" if due else "off")


def _render_samples(wiring: Wiring, now: int) -> None:
    """Tries every template of every sink. The templates keep a note of those that fail."""
    decision = decide(StoredState(cluster="sample"), Scan(now, 0, Scope()), wiring.policy)
    stored, scan = decision.stored, decision.scan
    fleet = survey([cluster_of(stored, now, 1)], ["absent"], now)
    blind = BlindEvent(id="", time=now, origin="", subject="", detail="", opened=now)
    said = Description(State.BLOCKED, "Test")
    episode = Episode(key=TEST_KEY, description=said, opened=now, opened_run=0)
    for sink, route in wiring.routes.items():
        if route.alert_labels:
            route.alert_labels(episode, "sample")
        alerts: _Alerts = [*_test_events("sample", now, route.show_labels, _SAMPLE_EXTRAS), blind]
        alerts = [alert for alert in alerts if alert.type in {*route.events, "blocked"}]
        for digest in (compose(stored, scan, wiring.policy, route), fleet):
            event = DigestEvent(id="", time=now, digest=digest)
            takes_digest = "digest" in route.events
            previews({sink: Outbox("sample", now, alerts, event if takes_digest else None)})


def _test_events(
    cluster: str, now: int, labels: Sequence[str] = (), extras: Extras = NO_EXTRAS
) -> tuple[ObjectEvent, ObjectEvent, ObjectEvent]:
    detail = "a test from drift-reporter check; nothing is wrong"
    said = Description(
        State.BLOCKED, "Test", detail=detail, labels=dict.fromkeys(labels, "test"), extras=extras
    )
    blocked = ObjectEvent(
        id=event_id(secrets.token_hex()),
        type="blocked",
        time=now,
        origin=cluster,
        key=TEST_KEY,
        description=said,
        opened=now,
        subject=str(TEST_KEY),
        alert=(TEST_KEY, now, 0),
    )
    stale, synced = (replace(said, state=state) for state in (State.STALE, State.SYNCED))
    ended = {"type": "resolved", "description": synced, "closed": now, "outcome": "synced"}
    return (
        replace(blocked, type="stale", description=stale, alert=(TEST_KEY, now, 1)),
        blocked,
        replace(blocked, id=event_id(blocked.id), **ended),
    )
