"""The real pipeline over a sample estate. Only the cluster and the store are stood in for."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import resources
from typing import Any, get_args

import msgspec

from reporter.app.outcome import Outcome
from reporter.app.run import run_once
from reporter.app.wiring import Wiring
from reporter.cluster.file_source import FileSource
from reporter.config.settings import Settings, SinkSettings
from reporter.documents.manifests import Manifests
from reporter.documents.text import Text
from reporter.rules.reading.showing import Shown
from reporter.rules.scans import Scan
from reporter.rules.times import HOUR, MINUTE, format_time
from reporter.state.in_memory import InMemoryStore
from reporter.tracking.track import first_look
from reporter.transport.deadline import Deadline

START = 1_780_315_200  # 2026-06-01T12:00:00Z, the moment that estate.yaml describes.


class Demo:
    def __init__(self) -> None:
        estate = Text("estate.yaml", resources.files(__name__).joinpath("estate.yaml").read_bytes())
        self._objects = {one["metadata"]["name"]: one for one in Manifests(estate)}
        self._store = InMemoryStore()

    def _wiring(self) -> Wiring:
        sink = SinkSettings(type="stdout", name="stdout")
        wiring = Wiring(Settings(cluster="demo", show=get_args(Shown), sinks=(sink,)))
        wiring.source = FileSource([Text("estate", msgspec.json.encode([*self._objects.values()]))])
        wiring.store = self._store
        return wiring

    def scan(self) -> Scan:
        with self._wiring() as wiring:
            return first_look(wiring.scanner().scan(START, Deadline(MINUTE)))

    def _run(self, now: int) -> Outcome:
        with self._wiring() as wiring:
            return run_once(wiring, now=now)

    def moments(self) -> Iterator[tuple[str, Callable[[], Outcome]]]:
        """Each with a title. The estate changes between them."""

        def moment(after: int, title: str) -> tuple[str, Callable[[], Outcome]]:
            return f"{format_time(START + after)}  {title}", partial(self._run, START + after)

        def sync(name: str) -> None:
            status: dict[str, Any] = self._objects[name]["status"]
            status["sync"]["status"] = "Synced"
            status["operationState"]["phase"] = "Succeeded"

        yield moment(0, "First run: what is stuck already is announced")
        sync("search")
        yield moment(5 * MINUTE, "A deploy has finished; the rest is no news")
        self._objects["ingress"]["spec"]["suspend"] = True
        yield moment(10 * MINUTE, "Someone suspends a Kustomization: only that is announced")
        sync("billing")
        yield moment(2 * HOUR, "Someone mends billing: a recovery wakes nobody")
        yield moment(21 * HOUR, "The next morning: the digest")
