"""Values for the table tests of the three steps."""

from msgspec.structs import replace

from reporter.notify.outbox import outbox_for
from reporter.notify.routes import Policy, Route
from reporter.rules.findings import (
    Description,
    Finding,
    Key,
    State,
    Verdict,
    stored_root,
)
from reporter.rules.kinds import KINDS
from reporter.rules.reasons import traits
from reporter.rules.scans import KindResult, Scan, Scope
from reporter.rules.times import DAY, HOUR, MINUTE
from reporter.tracking.episodes import Clock, Episode, Told
from reporter.tracking.stored import Lost, SinkRecord, StoredState
from reporter.tracking.track import Run
from tests.support.objects import NOW

RUN = 9
LAST_SCAN = NOW - 5 * MINUTE


def key(name="x"):
    return Key("Kustomization", "flux", name)


def episode(state="stale", reason="BuildFailed", *, name="x", cause=None, told=None, **fields):
    """Opened a day ago, unless `fields` say otherwise. `told` is what the sink `s` knows."""
    held = fields.pop("held", False)
    old = Episode(
        key=key(name),
        opened=NOW - DAY,
        opened_run=2,
        description=Description(State(state), reason, root=key(cause) if cause else None),
        previous=State.SYNCED,
        changed=NOW - DAY,
        changed_run=2,
        clock=Clock(NOW - DAY, 3),
        audience=("s",),
        waits=bool(cause) and traits(reason).wait,
        told={"s": told} if told else {},
    )
    made = replace(old, **fields)
    return replace(made, clock=replace(made.clock, held=True)) if held else made


def told(*transitions, **fields):
    return Told(frozenset(transitions), **fields)


def finding(state="pending", reason="BuildFailed", *, name="x", threshold=HOUR, **fields):
    """`fields` are those of the verdict or of the finding."""
    hints = {one: fields.pop(one) for one in fields.keys() & set(Verdict.__struct_fields__)}
    if state == "stale":
        hints.setdefault("since", NOW - 2 * DAY)
    if "cause" in fields:
        fields["root"] = stored_root(fields.pop("cause"))
    verdict = Verdict(State(state), None if state == "synced" else reason, **hints)
    return replace(Finding(key(name), "", verdict, threshold), **fields)


def scan(*findings, status="ok", listed=("",), selector="", **fields):
    result = KindResult(KINDS["Kustomization"], "v1", status, None, list(findings))
    kinds = {"Kustomization": replace(result, listed=set(listed))}
    return Scan(NOW, HOUR, Scope(selector=selector), kinds, **fields)


def run(seen=None, **fields):
    return replace(Run(scan=seen or scan(), number=RUN, last_scan=LAST_SCAN), **fields)


def route(events="stale blocked resolved", **fields):
    return Route("s", frozenset(events.split()), **fields)


def record(**fields):
    return replace(SinkRecord(1, False, NOW - DAY, Lost()), **fields)


def state(*episodes, **fields):
    """As the last run left it, for the sink `s`."""
    usual = {"cluster": "c", "run": RUN, "last_scan": NOW, "sinks": {"s": record()}}
    return StoredState(episodes=list(episodes), **usual | fields)


def queued(*transitions, **fields):
    """These are dealt with, and still to be sent."""
    queue = tuple(episode().notice(one, NOW) for one in transitions)
    return told(*transitions, queue=queue, **fields)


def outbox(stored, **fields):
    """That of the sink `s`, whose route has these fields."""
    return outbox_for(stored, scan(), Policy(), route(**fields))
