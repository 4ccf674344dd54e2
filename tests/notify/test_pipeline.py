from copy import deepcopy

from reporter.notify.pipeline import decide
from reporter.notify.routes import Policy
from reporter.state import codec
from tests.support.episodes import finding, route, scan
from tests.support.tools import ROOT


def test_deciding_changes_neither_the_last_state_nor_the_scan():
    data = (ROOT / "tests/data/state-format-1.gz").read_bytes()
    last = codec.decode(data)
    seen = scan(finding(name="base"), finding("blocked", name="new"), finding("synced", name="web"))
    copy = deepcopy(seen)
    decision = decide(last, seen, Policy((route(),)))
    assert (last, seen) == (codec.decode(data), copy)
    assert [one.verdict.state for one in decision.scan.findings()] == ["stale", "blocked", "synced"]
    assert decision.stored.run == last.run + 1
