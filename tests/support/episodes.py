"""Hand-built values, for table tests of the digest, the fleet view and the history."""

from msgspec.structs import replace

from reporter.notify.alerts import Alert
from reporter.notify.routes import Route
from reporter.notify.stored import SinkRecord, StoredState
from reporter.rules.findings import (
    Description,
    Finding,
    Key,
    State,
    Verdict,
)
from reporter.rules.kinds import KINDS
from reporter.rules.reasons import traits
from reporter.rules.scans import KindResult, Scope
from reporter.rules.times import DAY, HOUR
from reporter.tracking.tracked import TrackedScan
from tests.support.objects import NOW

RUN = 9


def key(name="x"):
    return Key("Kustomization", "flux", name)


def episode(state="stale", reason="BuildFailed", *, name="x", cause=None, **fields):
    """Opened a day ago, unless `fields` say otherwise."""
    old = Alert(
        key=key(name),
        opened=NOW - DAY,
        opened_run=2,
        description=Description(State(state), reason, root=key(cause) if cause else None),
        previous=State.SYNCED,
        changed=NOW - DAY,
        changed_run=2,
        audience=("s",),
        waits_on=key(cause) if cause and traits(reason).wait else None,
    )
    return replace(old, **fields)


def finding(state="pending", reason="BuildFailed", *, name="x", threshold=HOUR, **fields):
    """`fields` are those of the verdict or of the finding."""
    hints = {one: fields.pop(one) for one in fields.keys() & set(Verdict.__struct_fields__)}
    if state == "stale":
        hints.setdefault("since", NOW - 2 * DAY)
    verdict = Verdict(State(state), None if state == "synced" else reason, **hints)
    return replace(Finding(key(name), "", verdict, threshold), **fields)


def scan(*findings, status="ok", listed=("",), selector="", **fields):
    result = KindResult(KINDS["Kustomization"], "v1", status, None, list(findings))
    kinds = {"Kustomization": replace(result, listed=set(listed))}
    return TrackedScan(NOW, HOUR, Scope(selector=selector), kinds, **fields)


def route(events="stale blocked resolved", **fields):
    return Route("s", frozenset(events.split()), **fields)


def record(**fields):
    return replace(SinkRecord(1, digest_since=NOW - DAY), **fields)


def state(*episodes, **fields):
    """As the last run left it, for the sink `s`."""
    usual = {"cluster": "c", "run": RUN, "last_scan": NOW, "sinks": {"s": record()}}
    return StoredState(episodes=list(episodes), **usual | fields)
