"""Runs without files or sockets, for timelines of thousands of them. All that is owed arrives."""

import msgspec

from reporter.app.scan import Scanner
from reporter.app.wiring import Wiring
from reporter.config.settings import Settings
from reporter.notify.outbox import outboxes
from reporter.notify.pipeline import decide
from reporter.notify.receipts import Receipt, settle
from reporter.notify.routes import Policy, Route
from reporter.notify.stored import StoredState
from reporter.state import codec
from tests.support.recordings import StandInCluster

EVENTS = frozenset(["stale", "blocked", "resolved"])
POLICY = Policy(
    (
        Route("pager", EVENTS, for_people=True, tracks=True),
        Route("chat", EVENTS | {"blind"}, for_people=True),
    )
)


class Pipeline:
    def __init__(self, kinds, **settings):
        self.stored = StoredState(cluster="c")
        self._wiring = Wiring(Settings(**settings))
        self._wiring.source = StandInCluster(dict.fromkeys(kinds, "v1"), self._listed)

    def _listed(self, kind):
        return [msgspec.json.encode(one) for one in self._objects if one["kind"] == kind]

    def run(self, now, objects):
        """Returns the events of the pager and of chat."""
        self._objects = list(objects)
        remembered = {key: one.state for key, one in self.stored.open_episodes().items()}
        scan = Scanner(self._wiring, POLICY, remembered).scan(now, self._wiring.deadline)
        decision = decide(self.stored, scan, POLICY)
        boxes = outboxes(decision.stored, decision.scan, POLICY)
        receipts = [Receipt(sink, box.alerts, "delivered") for sink, box in boxes.items()]
        self.stored = codec.decode(codec.encode(settle(decision.stored, receipts), 2**20))
        return boxes["pager"].alerts, boxes["chat"].alerts
