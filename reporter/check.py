"""A checklist of everything that a run needs, each failure with its fix."""

import secrets
import time
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec.structs import replace

from reporter.budget import Budget
from reporter.config import unused_variables
from reporter.core.decide import decide
from reporter.core.digest import compose
from reporter.core.events import BlindEvent, DigestEvent, ObjectEvent, Outbox, event_id
from reporter.core.fleet import cluster_of, survey
from reporter.core.kinds import KINDS, wanted_kinds
from reporter.core.memory import Memory
from reporter.core.model import STUCK, Key, Scan, Scope, State
from reporter.core.times import format_time
from reporter.deadline import Deadline, Stop
from reporter.deliver import deliver, previews
from reporter.errors import ReporterError
from reporter.heartbeat import Heartbeat
from reporter.job import DEFAULT_CLUSTER, Job
from reporter.render.templates import MESSAGE_TEMPLATES
from reporter.render.views import plural
from reporter.state.ledger import Ledger

Line = tuple[Literal["ok", "note", "failed"], str]

TEST_KEY = Key("Application", "drift-reporter", "test-alert")


class Checklist:
    def __init__(self, job: Job, now: int | None) -> None:
        self._job = job
        self._now = now or int(time.time())
        self._deadline = Deadline(job.settings.deadline)
        self._scan: Scan | None = None
        self._errors: set[str] = set()
        self.exit_code = 0

    def run(self, *, send_test: bool) -> Iterator[Line]:
        yield "ok", f"config: valid, with {plural(len(self._job.settings.sinks), 'sink')}"
        for name in unused_variables(self._job.settings):
            yield "note", f"config: the variable {name} has no effect"
        steps: dict[str, Callable[[], Iterator[Line]]] = {
            "templates": self._templates,
            "cluster": self._cluster,
            "name": self._name,
            "state": self._state,
            "sinks": lambda: self._sinks(send_test=send_test),
            "heartbeat": self._heartbeat,
            "digest": self._digest,
        }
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
        job, now = self._job, self._now
        memory, scan = Memory(cluster="sample"), Scan(now, 0, Scope())
        decide(memory, scan, job.policy)
        fleet = survey([cluster_of(memory, now, 1)], ["absent"], now)
        for sink, route in job.routes.items():
            alerts: list[ObjectEvent | BlindEvent] = list(_test_events("sample", now))
            if "blind" in route.events:
                blind = BlindEvent(id="", time=now, origin="", subject="", detail="", opened=now)
                alerts.append(blind)
            alerts = [alert for alert in alerts if alert.type in {*route.events, "blocked"}]
            for digest in (compose(memory, scan, job.policy, route), fleet):
                event = DigestEvent(id="", time=now, digest=digest)
                takes_digest = "digest" in route.events
                previews({sink: Outbox("sample", now, alerts, event if takes_digest else None)})
        templates = job.templates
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
        job = self._job
        scan = job.scanner().scan(self._now, self._deadline)
        if scan.error:
            raise ReporterError(scan.error)
        self._scan = scan
        yield "ok", "cluster: read from files" if job.files else "cluster: reachable"
        if not scan.kinds:
            yield "note", "cluster: neither Argo CD nor Flux is installed"
        results = {result.kind: result for result in scan.kinds}
        for kind in wanted_kinds(job.settings.kinds, deep=job.settings.deep) if scan.kinds else ():
            topic = f"list {kind.plural}.{kind.group}"
            if (result := results.get(kind.name)) is None:
                yield "note", f"{kind.name}: not installed"
            elif result.status == "ok":
                found = plural(sum(result.counts().values()), "object")
                yield "ok", f"{topic}: {found} in {result.api_version}"
            else:
                where = ", ".join(sorted(result.refused)) or "all namespaces"
                fix = f"forbidden in {where}; apply {KINDS[result.kind].rbac_file}"
                yield self._failed(topic, ReporterError(result.error or f"{kind.name} is {fix}"))

    def _name(self) -> Iterator[Line]:
        name = self._job.cluster
        if self._job.known_cluster:
            yield "ok", f"name: {name}"
        else:
            yield "note", f"name: messages will say '{name}'; set --cluster-name"

    def _state(self) -> Iterator[Line]:
        store = self._job.store
        ledger = Ledger(store, self._job.cluster)
        memory = ledger.open(self._deadline)
        if ledger.was_unreadable:
            yield "note", f"state: {store.name} is unreadable; the next run starts afresh"
        elif memory.last_run:
            episodes = plural(len(memory.open_episodes()), "open episode")
            yield "ok", f"state: {store.name}, last run {format_time(memory.last_run)}, {episodes}"
        else:
            yield "ok", f"state: {store.name}, no run yet"
        try:
            store.check_writable(ledger.stored, self._deadline)
        except ReporterError as error:
            raise ReporterError(f"cannot be written: {error}") from None
        yield "ok", "state: can be written"

    def _sinks(self, *, send_test: bool) -> Iterator[Line]:
        for sink in self._job.sinks:
            topic = f"sink {sink.name} ({sink.settings.type})"
            try:
                sink.open(self._deadline)
                # Some sinks can judge their URL only once they build a message.
                previews({sink: self._test_outbox(resolve=False)})
            except ReporterError as error:
                yield self._failed(topic, error)
                continue
            yield self._matches(topic, sink.name)
            if send_test:
                outbox = self._test_outbox(resolve=sink.tracks and not sink.repeats)
                if sink.roots_only and not sink.tracks:
                    outbox.cluster = f"TEST from {outbox.cluster}"
                sending = Budget(self._job.settings.deadline, Stop()).sending
                if problem := deliver({sink: outbox}, sending)[0][sink.name].error:
                    yield self._failed(topic, ReporterError(f"the test alert failed: {problem}"))
                else:
                    yield "ok", f"{topic}: took a test alert"

    def _matches(self, topic: str, sink: str) -> Line:
        if self._scan is None:
            return "ok", f"{topic}: configured"
        counts = [result.counts(sink) for result in self._scan.kinds if KINDS[result.kind].command]
        total = sum(sum(one.values()) for one in counts)
        stuck = sum(one[state] for one in counts for state in STUCK)
        words = f"{topic}: matches {plural(total, 'object')}, {stuck} stale or blocked"
        return "ok" if total else "note", words

    def _test_outbox(self, *, resolve: bool) -> Outbox:
        cluster = self._job.settings.cluster or DEFAULT_CLUSTER
        if self._scan is not None:
            cluster = self._job.known_cluster or cluster
        _, blocked, resolved = _test_events(cluster, self._now)
        return Outbox(cluster, self._now, [blocked, resolved] if resolve else [blocked])

    def _heartbeat(self) -> Iterator[Line]:
        Heartbeat(self._job.settings).check(self._deadline)
        if self._job.settings.heartbeat:
            yield "ok", "heartbeat: configured"
        else:
            yield "note", "heartbeat: none, so nobody is told if the runs stop"

    def _digest(self) -> Iterator[Line]:
        policy = self._job.policy
        takers = ", ".join(route.name for route in policy.routes if "digest" in route.events)
        due = policy.digest.first_after(self._now) if policy.digest and takers else None
        if policy.digest and not takers:
            yield "note", "digest: no sink takes it; add digest to a sink's `events`"
        else:
            yield "ok", f"digest: next at {format_time(due)}, to {takers}" if due else "digest: off"


def _test_events(cluster: str, now: int) -> tuple[ObjectEvent, ObjectEvent, ObjectEvent]:
    blocked = ObjectEvent(
        id=event_id(secrets.token_hex()),
        type="blocked",
        time=now,
        origin=cluster,
        key=TEST_KEY,
        state=State.BLOCKED,
        reason="Test",
        detail="a test from drift-reporter check; nothing is wrong",
        opened=now,
        episode=(TEST_KEY, now, 0),
    )
    ended = {"type": "resolved", "state": State.SYNCED, "closed": now, "outcome": "synced"}
    stale = replace(blocked, type="stale", state=State.STALE, episode=(TEST_KEY, now, 1))
    return stale, blocked, replace(blocked, id=event_id(blocked.id), **ended)
