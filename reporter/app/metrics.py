"""Prometheus metrics for `serve`. No label holds an object's name."""

import threading

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector, generate_latest

from reporter.app.outcome import Outcome


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._lock = threading.Lock()
        ProcessCollector(registry=registry)

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(name, text, labels, namespace="drift_reporter", registry=registry)

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(name, text, labels, namespace="drift_reporter", registry=registry)

        self._objects = gauge("objects", "Objects at the last scan.", "kind", "state")
        self._readable = gauge("kind_readable", "Whether the last list succeeded.", "kind")
        self._last_success = gauge("last_success_timestamp_seconds", "End of the last good run.")
        self._duration = gauge("run_duration_seconds", "How long the last run took.")
        self._queued = gauge("queued_events", "Events that the last run left unsent.", "sink")
        self._runs = counter("runs", "Runs, by how they ended.", "result")
        self._deliveries = counter("deliveries", "Events, by how they fared.", "sink", "result")

    def text(self) -> bytes:
        with self._lock:
            return generate_latest(self._registry)

    def observe(self, outcome: Outcome | None, seconds: float) -> None:
        """No outcome means that the run failed before it had one."""
        failed = outcome is None or outcome.failures
        result = "failed" if failed else "yielded" if outcome and outcome.yielded else "ok"
        with self._lock:
            self._runs.labels(result).inc()
            self._duration.set(seconds)
            if result == "ok":
                self._last_success.set_to_current_time()
            if outcome:
                self._observe_outcome(outcome)

    def _observe_outcome(self, outcome: Outcome) -> None:
        for gauge in (self._objects, self._readable, self._queued):
            gauge.clear()
        for summary in outcome.kinds:
            self._readable.labels(summary.kind).set(summary.status == "ok")
            # Zeros for a kind that could not be read would look like a recovery.
            for state, count in summary.counts.items() if summary.status == "ok" else ():
                self._objects.labels(summary.kind, state).set(count)
        for sink, delivery in outcome.deliveries.items():
            self._queued.labels(sink).set(delivery.queued)
            self._deliveries.labels(sink, "sent").inc(delivery.sent.total())
            self._deliveries.labels(sink, "rejected").inc(delivery.rejected)
            self._deliveries.labels(sink, "failed").inc(delivery.queued)
