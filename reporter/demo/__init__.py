"""The real pipeline over a sample estate. Only the cluster and the store are stood in for."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import resources
from typing import Any

import msgspec

from reporter.cluster.files import FileSource
from reporter.core.model import Scan
from reporter.core.times import HOUR, MINUTE, format_time
from reporter.deadline import Deadline
from reporter.documents.manifests import Manifests
from reporter.documents.text import Text
from reporter.job import Job
from reporter.outcome import Outcome
from reporter.run import run_once
from reporter.schema.settings import Settings, SinkSettings
from reporter.state.in_memory import InMemoryStore

START = 1_780_315_200  # 2026-06-01T12:00:00Z, the moment that estate.yaml describes.


class Demo:
    def __init__(self) -> None:
        estate = Text("estate.yaml", resources.files(__name__).joinpath("estate.yaml").read_bytes())
        self._objects = {one["metadata"]["name"]: one for one in Manifests(estate)}
        self._store = InMemoryStore()

    def _job(self) -> Job:
        sink = SinkSettings(type="stdout", name="stdout")
        job = Job(Settings(cluster="demo", sinks=(sink,)))
        job.source = FileSource([Text("estate", msgspec.json.encode([*self._objects.values()]))])
        job.store = self._store
        return job

    def scan(self) -> Scan:
        with self._job() as job:
            return job.scanner().scan(START, Deadline(MINUTE))

    def _run(self, now: int) -> Outcome:
        with self._job() as job:
            return run_once(job, now=now)

    def moments(self) -> Iterator[tuple[str, Callable[[], Outcome]]]:
        """Each with a title. The estate changes between them."""

        def moment(after: int, title: str) -> tuple[str, Callable[[], Outcome]]:
            return f"{format_time(START + after)}  {title}", partial(self._run, START + after)

        def sync(name: str) -> None:
            status: dict[str, Any] = self._objects[name]["status"]
            status["sync"]["status"] = "Synced"

        yield moment(0, "First run: what is stuck already is announced")
        sync("search")
        yield moment(5 * MINUTE, "A deploy has finished; the rest is no news")
        self._objects["ingress"]["spec"]["suspend"] = True
        yield moment(10 * MINUTE, "Someone suspends a Kustomization: only that is announced")
        sync("billing")
        yield moment(2 * HOUR, "Someone syncs billing: a recovery wakes nobody")
        yield moment(21 * HOUR, "The next morning: the digest")
