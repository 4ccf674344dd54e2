"""Plays what real controllers wrote through the real run, on the recording's own clock."""

import lzma
from bisect import bisect_right
from collections import defaultdict
from csv import DictReader
from datetime import datetime
from functools import cache, partial

import msgspec

from reporter.app.run import run_once
from reporter.app.wiring import Wiring
from reporter.config.loading import load_settings
from reporter.state.in_memory import InMemoryStore
from tests.support.tools import ROOT


class _Change(msgspec.Struct):
    time: datetime
    type: str
    object: msgspec.Raw


class _Identity(msgspec.Struct):
    kind: str
    apiVersion: str
    metadata: dict


class Recording:
    def __init__(self, name):
        folder = ROOT / "tests/data/recordings" / name
        self.plan = msgspec.json.decode((folder / "recording.json").read_bytes())
        self.start = int(datetime.fromisoformat(self.plan["start"]).timestamp())
        table = (folder / "expected.tsv").read_text().splitlines()
        self.expected = list(DictReader(table, delimiter="\t"))
        self.versions = {}
        self._changes = defaultdict(lambda: defaultdict(list))
        for line in lzma.decompress((folder / "timeline.jsonl.xz").read_bytes()).splitlines():
            change = msgspec.json.decode(line, type=_Change)
            found = msgspec.json.decode(change.object, type=_Identity)
            self.versions[found.kind] = found.apiVersion
            body = None if change.type == "DELETED" else bytes(change.object)
            name = found.metadata["namespace"], found.metadata["name"]
            self._changes[found.kind][name].append((change.time.timestamp(), body))

    def objects(self, kind, time, edit):
        for _, changes in sorted(self._changes[kind].items()):
            index = bisect_right(changes, time, key=lambda change: change[0])
            if index and (body := changes[index - 1][1]):
                yield edit(body)


recording = cache(Recording)


class StandInCluster:
    """Lists that are as complete as an API server's. `objects` gives one kind's, as JSON."""

    is_live = True
    absence = "certain"
    doubts = ()

    def __init__(self, versions, objects):
        self._versions, self._objects = versions, objects

    def discover(self, kinds, deadline):
        versions = self._versions
        return [(kind, versions[kind.name]) for kind in kinds if kind.name in versions]

    def read(self, listing, reduce, deadline):
        return [reduce(self._objects(listing.kind.name))]


def replay(world, recorded, offset=0, *, until=None, edit=lambda body: body):
    """One run every so often, with the world's config and sinks. Yields the second of each."""
    world.config |= recorded.plan["config"] | {"digest": False}
    arguments = world.arguments("run")
    settings = load_settings(str(arguments[arguments.index("--config") + 1]))
    world.store = InMemoryStore()
    for second in range(offset, until or recorded.plan["seconds"], recorded.plan["every"]):
        now = recorded.start + second
        with Wiring(settings) as wiring:
            wiring.source = StandInCluster(
                recorded.versions, partial(recorded.objects, time=now, edit=edit)
            )
            wiring.store = world.store
            assert run_once(wiring, now=now).failures == []
        yield second
