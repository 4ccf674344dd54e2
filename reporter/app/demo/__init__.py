"""The real pipeline over a sample estate. Only the cluster and the store are stood in for."""

from collections.abc import Iterator
from importlib import resources
from typing import get_args

import msgspec

from reporter.app.wiring import Wiring
from reporter.cluster.file_source import FileSource
from reporter.config.settings import Settings, SinkSettings
from reporter.documents.manifests import Manifests
from reporter.documents.text import Text
from reporter.rules.reading.showing import Shown
from reporter.rules.times import HOUR, MINUTE
from reporter.state.in_memory import InMemoryStore

START = 1_780_315_200  # 2026-06-01T12:00:00Z, the moment that estate.yaml describes.


class Demo:
    def __init__(self) -> None:
        estate = Text("estate.yaml", resources.files(__name__).joinpath("estate.yaml").read_bytes())
        self._objects = {one["metadata"]["name"]: one for one in Manifests(estate)}
        self._store = InMemoryStore()

    def wiring(self) -> Wiring:
        sink = SinkSettings(type="stdout", name="stdout")
        wiring = Wiring(Settings(cluster="demo", deep=True, show=get_args(Shown), sinks=(sink,)))
        wiring.source = FileSource([Text("estate", msgspec.json.encode([*self._objects.values()]))])
        wiring.store = self._store
        return wiring

    def moments(self) -> Iterator[tuple[int, str]]:
        """The time and the title of each run. The estate changes between them."""
        yield START, "First run: what is stuck already is announced"
        self._sync("search")
        yield START + 5 * MINUTE, "A deploy has finished; the rest is no news"
        self._objects["ingress"]["spec"]["suspend"] = True
        yield START + 10 * MINUTE, "Someone suspends a Kustomization: only that is announced"
        self._sync("billing")
        yield START + 15 * MINUTE, "Someone mends billing: a recovery wakes nobody"
        yield START + 21 * HOUR, "The next morning: the digest"

    def _sync(self, name: str) -> None:
        status = self._objects[name]["status"]
        status["sync"]["status"] = "Synced"
        status["operationState"]["phase"] = "Succeeded"
