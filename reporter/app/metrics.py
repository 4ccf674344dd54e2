"""What a run shows, as Prometheus metrics, and the registry from which `serve` is scraped."""

import re
import time
from collections.abc import Iterable
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Metric, ProcessCollector

from reporter.app.outcome import Outcome
from reporter.config.settings import Settings
from reporter.notify.stored import StoredState
from reporter.tracking.episodes import Episode

NAMESPACE = "drift_reporter"
LAST_SUCCESS = f"{NAMESPACE}_last_success_timestamp_seconds"
MAX_STUCK_SERIES = 1000

_Series = tuple[dict[str, str], float]


class Gauges(dict[str, Metric]):
    """The gauges by name. A run leaves out those of which it knows nothing, so that their last
    values stay."""

    def put(self, name: str, text: str, series: Iterable[_Series] | float) -> None:
        gauge = Metric(f"{NAMESPACE}_{name}", text, "gauge")
        for labels, value in [({}, series)] if isinstance(series, float | int) else series:
            gauge.add_sample(gauge.name, labels, value)
        self[gauge.name] = gauge

    def put_last_success(self, when: float) -> None:
        self.put("last_success_timestamp_seconds", "End of the last good run.", when)

    def collect(self) -> list[Metric]:
        return list(self.values())


def _result(outcome: Outcome | None) -> str:
    return "failed" if not outcome or outcome.failures else "yielded" if outcome.yielded else "ok"


def measure(outcome: Outcome | None, started: float, settings: Settings) -> Gauges:
    """No outcome means that the run failed before it had one."""
    gauges, result, now = Gauges(), _result(outcome), time.time()
    gauges.put("last_run_timestamp_seconds", "End of the last run, good or not.", now)
    gauges.put("last_run_failed", "Whether anything failed in the last run.", result == "failed")
    gauges.put("run_duration_seconds", "How long the last run took.", time.monotonic() - started)
    if result == "ok":
        gauges.put_last_success(now)
    if outcome and outcome.stored:
        _put_scan(gauges, outcome, outcome.stored)
        _put_sinks(gauges, outcome, outcome.stored)
        _put_stuck(gauges, outcome.stored, settings)
    return gauges


def _put_scan(gauges: Gauges, outcome: Outcome, stored: StoredState) -> None:
    # Zeros for a kind that could not be read would look like a recovery.
    read = [one for one in outcome.kinds if one.status == "ok"]
    counts = [
        ({"kind": one.kind, "state": str(state)}, count)
        for one in read
        for state, count in one.counts.items()
    ]
    frozen = [({"kind": one.kind}, one.frozen) for one in read]
    readable = [({"kind": one.kind}, one.status == "ok") for one in outcome.kinds]
    could_read = stored.last_scan == stored.last_run
    gauges.put("objects", "Objects at the last scan.", counts)
    gauges.put("frozen_objects", "Objects whose status is no longer updated.", frozen)
    gauges.put("kind_readable", "Whether the last list succeeded.", readable)
    gauges.put("cluster_readable", "Whether the last run could read the cluster.", could_read)


def _put_sinks(gauges: Gauges, outcome: Outcome, stored: StoredState) -> None:
    queued = [({"sink": name}, one.queued) for name, one in outcome.deliveries.items()]
    failing = [
        ({"sink": name}, bool(record.failing_since))
        for name, record in stored.sinks.items()
        if not record.absent_since
    ]
    gauges.put("queued_events", "Events that the last run left unsent.", queued)
    gauges.put("sink_failing", "Whether it is down, or rejects everything.", failing)


def _put_stuck(gauges: Gauges, stored: StoredState, settings: Settings) -> None:
    stuck = sorted(stored.stuck_objects(), key=lambda one: (bool(one.paused), one.stuck, one.key))
    series = [
        (_labels(one, settings), max(0, stored.last_run - one.stuck))
        for one in stuck[:MAX_STUCK_SERIES]
    ]
    gauges.put("stuck_seconds", "How long an object has been stale or blocked.", series)
    gauges.put(
        "stuck_series_omitted", "Stuck objects beyond the cap on series.", len(stuck) - len(series)
    )


def _labels(episode: Episode, settings: Settings) -> dict[str, str]:
    said = episode.description
    labels = episode.key._asdict() | {"state": str(said.state), "reason": said.reason or ""}
    if "destination" in settings.show and (place := said.extras.destination):
        labels |= {"destination": place.cluster, "destination_namespace": place.namespace or ""}
    shown = {"project": said.extras.project, "diagnosis": said.extras.diagnosis}
    labels |= {word: value for word, value in shown.items() if value and word in settings.show}
    for name in (name for name in settings.show_labels if name in said.labels):
        # Label names are spelt as kube-state-metrics spells them.
        labels.setdefault("label_" + re.sub(r"[^A-Za-z0-9]", "_", name), said.labels[name])
    return labels


class Registry(CollectorRegistry):
    """The latest gauges, and the counters that only a lasting process can keep."""

    def __init__(self) -> None:
        super().__init__()
        self._gauges = Gauges()
        self._gauges.put_last_success(0)
        ProcessCollector(registry=self)
        counter = partial(Counter, namespace=NAMESPACE, registry=self)
        self._runs = counter("runs", "Runs, by how they ended.", ["result"])
        self._deliveries = counter("deliveries", "Events, by how they fared.", ["sink", "result"])

    def collect(self) -> list[Metric]:
        return [*self._gauges.collect(), *super().collect()]

    def observe(self, outcome: Outcome | None, started: float, settings: Settings) -> None:
        self._gauges.update(measure(outcome, started, settings))
        for sink, delivery in outcome.deliveries.items() if outcome else ():
            self._deliveries.labels(sink, "sent").inc(delivery.sent.total())
            self._deliveries.labels(sink, "rejected").inc(delivery.rejected)
            self._deliveries.labels(sink, "failed").inc(delivery.queued)
        self._runs.labels(_result(outcome)).inc()
