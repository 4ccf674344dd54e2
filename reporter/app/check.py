"""A checklist of everything that a run needs, each failure with its fix."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from msgspec.structs import replace

from reporter.app.budget import Budget
from reporter.app.delivery import deliver, previews
from reporter.app.heartbeat import Heartbeat
from reporter.app.lint import namespaces_on_a_hub, unrendered_templates
from reporter.app.publish import check_targets
from reporter.app.wiring import DEFAULT_CLUSTER, Wiring
from reporter.config.loading import unused_variables
from reporter.errors import ReporterError
from reporter.notify.audiences import with_channels
from reporter.notify.digest import compose
from reporter.notify.fleet import cluster_of, survey
from reporter.notify.outbox import BlindEvent, DigestEvent, ObjectEvent, Outbox, event_id
from reporter.notify.pipeline import decide
from reporter.notify.routes import sink_of
from reporter.render.templates import MESSAGE_TEMPLATES
from reporter.render.views import plural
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
from reporter.rules.kinds import wanted_kinds
from reporter.rules.kinds.extra_kinds import unwatched
from reporter.rules.scans import Scan, Scope
from reporter.rules.times import format_time
from reporter.state.editor import StateEditor
from reporter.tracking.episodes import Episode
from reporter.tracking.stored import StoredState
from reporter.transport.deadline import Deadline, Stop

Line = tuple[Literal["ok", "note", "failed"], str]

TEST_KEY = Key("Application", "drift-reporter", "test-alert")
_SAMPLE_EXTRAS = Extras(
    "RenderFailed",
    (Resource("Service", "a", "b"),),
    1,
    Destination("a", "b"),
    Version("2.0", "1.0"),
)


class Checklist:
    def __init__(self, wiring: Wiring, now: int | None) -> None:
        self._wiring = wiring
        self._now = now or int(time.time())
        self._deadline = Deadline(wiring.settings.deadline)
        self._scan: Scan | None = None
        self._errors: set[str] = set()
        self.exit_code = 0

    def run(self, *, send_test: bool, offline: bool = False) -> Iterator[Line]:
        yield "ok", f"config: valid, with {plural(len(self._wiring.settings.sinks), 'sink')}"
        for name in unused_variables(self._wiring.settings):
            yield "note", f"config: the variable {name} has no effect"
        for words in unrendered_templates(self._wiring.settings):
            yield "note", f"config: {words}"
        steps: dict[str, Callable[[], Iterator[Line]]] = {
            "templates": self._templates,
            "cluster": self._cluster,
            "routes": self._routes,
            "name": self._name,
            "state": self._state,
            "sinks": lambda: self._sinks(send_test=send_test),
            "heartbeat": self._heartbeat,
            "metrics": self._metrics,
            "digest": self._digest,
        }
        if offline:
            steps = {"templates": self._templates, "sinks": self._literals, "digest": self._digest}
        for topic, step in steps.items():
            try:
                yield from step()
            except ReporterError as error:
                yield self._failed(topic, error)

    def _failed(self, topic: str, error: ReporterError, exit_code: int = 0) -> Line:
        self.exit_code = max(self.exit_code, exit_code or error.exit_code)
        text = "not checked, for the same reason" if str(error) in self._errors else str(error)
        self._errors.add(str(error))
        return "failed", f"{topic}: {text.removeprefix(f'{topic}: ')}"

    def _templates(self) -> Iterator[Line]:
        wiring, now = self._wiring, self._now
        scan = Scan(now, 0, Scope())
        stored = decide(StoredState(cluster="sample"), scan, wiring.policy).stored
        fleet = survey([cluster_of(stored, now, 1)], ["absent"], now)
        for sink, route in wiring.routes.items():
            alerts: list[ObjectEvent | BlindEvent] = list(
                _test_events("sample", now, route.show_labels, _SAMPLE_EXTRAS)
            )
            if route.alert_labels:
                route.alert_labels(_test_episode(now), "sample")
            if "blind" in route.events:
                blind = BlindEvent(id="", time=now, origin="", subject="", detail="", opened=now)
                alerts.append(blind)
            alerts = [alert for alert in alerts if alert.type in {*route.events, "blocked"}]
            for digest in (compose(stored, scan, wiring.policy, route), fleet):
                event = DigestEvent(id="", time=now, digest=digest)
                takes_digest = "digest" in route.events
                previews({sink: Outbox("sample", now, alerts, event if takes_digest else None)})
        templates = wiring.templates
        for name, why in templates.failures.items():
            yield self._failed("templates", ReporterError(f"{name} would not be used: {why}"), 2)
        if not templates.failures:
            yield (
                "ok",
                f"templates: {', '.join(sorted(templates.overridden)) or 'the bundled ones'}",
            )
        if templates.folder and not templates.overridden:
            names = ", ".join(MESSAGE_TEMPLATES)
            yield "note", f"templates: {templates.folder} holds none of {names}"

    def _cluster(self) -> Iterator[Line]:
        wiring = self._wiring
        scan = wiring.scanner().scan(self._now, self._deadline)
        if scan.error:
            raise ReporterError(scan.error)
        self._scan = scan
        yield "ok", "cluster: read from files" if wiring.files else "cluster: reachable"
        if not scan.kinds:
            yield "note", "cluster: neither Argo CD nor Flux is installed"
        for kind in (
            wanted_kinds(wiring.kinds, wiring.settings.kinds, deep=wiring.settings.deep)
            if scan.kinds
            else ()
        ):
            if (result := scan.kinds.get(kind.name)) is None:
                yield "note", f"{kind.name}: not installed"
                continue
            topic = f"list {result.kind.resource}"
            if result.status == "ok":
                found = plural(sum(result.counts().values()), "object")
                yield "ok", f"{topic}: {found} in {result.api_version}"
            else:
                where = ", ".join(sorted(result.refused)) or "all namespaces"
                fix = f"forbidden in {where}; apply {result.kind.rbac_file}"
                if kind.is_upstream and not (result.error or scan.deep):
                    yield "note", f"{kind.name} is not checked, as it is {fix}"
                else:
                    problem = result.error or f"{kind.name} is {fix}"
                    yield self._failed(topic, ReporterError(problem))
        for line in unwatched(wiring.source.present, wiring.kinds.values()):
            yield "note", line

    def _routes(self) -> Iterator[Line]:
        apps = self._scan.kinds.get("Application") if self._scan else None
        for words in namespaces_on_a_hub(self._wiring.settings, apps.namespaces if apps else ()):
            yield "note", words

    def _name(self) -> Iterator[Line]:
        name = self._wiring.cluster
        if self._wiring.known_cluster:
            yield "ok", f"name: {name}"
        else:
            yield "note", f"name: messages will say '{name}'; set --cluster-name"

    def _state(self) -> Iterator[Line]:
        store = self._wiring.store
        editor = StateEditor(store, self._wiring.cluster)
        stored = editor.open(self._deadline)
        if editor.was_unreadable:
            yield "note", f"state: {store.name} is unreadable; the next run starts afresh"
        elif stored.last_run:
            episodes = plural(len(stored.open_episodes()), "open episode")
            yield "ok", f"state: {store.name}, last run {format_time(stored.last_run)}, {episodes}"
        else:
            yield "ok", f"state: {store.name}, no run yet"
        try:
            store.check_writable(editor.blob, self._deadline)
        except ReporterError as error:
            raise ReporterError(f"cannot be written: {error}") from None
        yield "ok", "state: can be written"

    def _sinks(self, *, send_test: bool) -> Iterator[Line]:
        for sink in self._wiring.sinks:
            topic = f"sink {sink.name} ({sink.settings.type})"
            try:
                sink.open(self._deadline)
                # Some sinks can judge their URL only once they build a message.
                previews({sink: self._test_outbox(sink.settings.show_labels, resolve=False)})
            except ReporterError as error:
                yield self._failed(topic, error)
                continue
            yield self._matches(topic, sink.name)
            if send_test:
                outbox = self._test_outbox(
                    sink.settings.show_labels, resolve=sink.tracks and not sink.repeats
                )
                if self._wiring.routes[sink].is_chat:
                    outbox.cluster = f"TEST from {outbox.cluster}"
                sending = Budget(self._wiring.settings.deadline, Stop()).sending
                if problem := deliver({sink: outbox}, sending)[0][sink.name].error:
                    yield self._failed(topic, ReporterError(f"the test alert failed: {problem}"))
                else:
                    yield "ok", f"{topic}: took a test alert"

    def _literals(self) -> Iterator[Line]:
        """Opens the sinks whose settings are all in the config, which contacts nobody."""
        for sink in self._wiring.sinks:
            topic = f"sink {sink.name} ({sink.settings.type})"
            sources = {one.source for one in [*sink.settings.secrets(), sink.proxy] if one}
            if sources - {"plain"} or getattr(sink.settings, "ca_file", None):
                yield "ok", f"{topic}: configured; its secrets and files were not read"
                continue
            try:
                sink.open(self._deadline)
            except ReporterError as error:
                yield self._failed(topic, error)
            else:
                yield "ok", f"{topic}: configured"

    def _matches(self, topic: str, sink: str) -> Line:
        if self._scan is None:
            return "ok", f"{topic}: configured"
        policy = with_channels(self._wiring.policy, StoredState(cluster=""), self._scan)
        names = [route.name for route in policy.all_routes if sink_of(route.name) == sink]
        judged = [result for result in self._scan.kinds.values() if result.kind.command]
        counts = [result.counts(name) for result in judged for name in names]
        total = sum(sum(one.values()) for one in counts)
        stuck = sum(one[state] for one in counts for state in STUCK)
        words = f"{topic}: matches {plural(total, 'object')}, {stuck} stale or blocked"
        words += f", in {len(names)} channels" if names[1:] else ""
        return "ok" if total else "note", words

    def _test_outbox(self, labels: Sequence[str], *, resolve: bool) -> Outbox:
        cluster = self._wiring.settings.cluster or DEFAULT_CLUSTER
        if self._scan is not None:
            cluster = self._wiring.known_cluster or cluster
        _, blocked, resolved = _test_events(cluster, self._now, labels)
        return Outbox(cluster, self._now, [blocked, resolved] if resolve else [blocked])

    def _heartbeat(self) -> Iterator[Line]:
        Heartbeat(self._wiring.settings).check(self._deadline)
        if self._wiring.settings.heartbeat:
            yield "ok", "heartbeat: configured"
        else:
            yield "note", "heartbeat: none, so nobody is told if the runs stop"

    def _metrics(self) -> Iterator[Line]:
        settings = self._wiring.settings
        check_targets(settings, self._deadline)
        if settings.metrics.pushgateway or settings.metrics.textfile:
            yield "ok", "metrics: configured"

    def _digest(self) -> Iterator[Line]:
        policy = self._wiring.policy
        takers = ", ".join(route.name for route in policy.routes if "digest" in route.events)
        due = policy.digest.first_after(self._now) if policy.digest and takers else None
        if policy.digest and not takers:
            yield "note", "digest: no sink takes it; add digest to a sink's `events`"
        else:
            yield "ok", f"digest: next at {format_time(due)}, to {takers}" if due else "digest: off"


def _test_episode(now: int) -> Episode:
    said = Description(State.BLOCKED, "Test")
    return Episode(key=TEST_KEY, description=said, opened=now, opened_run=0)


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
