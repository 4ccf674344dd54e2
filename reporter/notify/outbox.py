"""What each sink is handed: its outbox, built from what the state says it is owed."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.digest import Digest, compose
from reporter.notify.fleet import Fleet
from reporter.notify.quiet import Hold, Quiet, Quieting
from reporter.notify.routes import Policy, Route
from reporter.rules.findings import INCIDENT, STUCK, Description, Key, State
from reporter.rules.reading.redact import fingerprint
from reporter.rules.reasons import traits
from reporter.rules.scans import Scan
from reporter.tracking.alerts import Alert, AlertId, Notice
from reporter.tracking.episodes import Episode
from reporter.tracking.stored import StoredState


class AlertEvent(Struct, kw_only=True):
    id: str
    type: str
    time: int
    origin: str
    """The cluster's name when the alert opened."""
    subject: str
    """What a receiver that keeps alerts open knows it by."""
    opened: int
    closed: int = 0
    alert: AlertId | None = None
    transition: str = ""


class BlindEvent(AlertEvent, kw_only=True):
    type: str = "blind"
    detail: str


class ObjectEvent(AlertEvent, kw_only=True):
    key: Key
    description: Description
    previous: State | None = None
    outcome: str | None = None
    existing: bool = False
    flapping: bool = False
    stands_for_root: bool = False
    """The sink does not get this object, but gets some that wait on it."""
    waiting: list[Key] = []
    may_be_open: bool = False
    """The receiver may know of this alert from an earlier run."""
    thread: str | None = None
    alert_labels: Mapping[str, str] | None = None


class DigestEvent(Struct, kw_only=True):
    id: str
    type: str = "digest"
    time: int
    digest: Digest | Fleet
    subject: str = "digest"


Event = ObjectEvent | BlindEvent | DigestEvent


class Outbox(Struct):
    cluster: str
    now: int
    alerts: list[ObjectEvent | BlindEvent] = []
    digest: DigestEvent | None = None
    firing: list[ObjectEvent | BlindEvent] = []
    """Sent before and still open, for a sink that needs to hear so again."""
    gap: int = 0
    """Seconds since the previous run."""

    def events(self) -> list[Event]:
        return [*self.alerts, *filter(None, [self.digest])]

    def __bool__(self) -> bool:
        return bool(self.alerts or self.digest or self.firing)


def event_id(*parts: object) -> str:
    return "evt_" + fingerprint(*parts, length=24)


def outboxes(stored: StoredState, scan: Scan, policy: Policy) -> dict[str, Outbox]:
    """By the name of the route."""
    routes = {route.name: route for route in policy.all_routes}
    boxes = {name: Outbox(stored.cluster, scan.time, gap=stored.gap) for name in routes}
    quieting, waiting = Quieting(stored, scan.time), _waiting(stored)
    # A sink may take only so many in one run, so what is failing now goes first. Sorting by object
    # keeps each one's events in order.
    ranks = {one.key: (traits(one.reason).pause, bool(one.closed)) for one in stored.alerts}
    for alert in sorted(stored.alerts, key=lambda one: ranks[one.key]):
        for sink, told in alert.told.items():
            route = routes.get(sink)
            if route is None or not (told.queue or (route.repeats and not alert.closed)):
                continue
            # A recovery is never silenced, but in a chat it can wait for the morning.
            hold = quieting.off_hours(sink) if alert.closed else quieting.hold(alert, sink)
            others = waiting.get((sink, alert.key), [])
            due = [one for one in told.queue if _is_due(one, alert, route, hold)]
            boxes[sink].alerts += [_event(stored, alert, one, route, others) for one in due]
            lapses = hold and hold.reason is Quiet.SILENCED and hold.is_one_off
            if route.repeats and told.delivered and not (alert.closed or due or lapses):
                current = Notice("stale", scan.time, previous=getattr(alert, "previous", None))
                boxes[sink].firing.append(_event(stored, alert, current, route, others))
    for sink, route in routes.items():
        if (scheduled := stored.sinks[sink].digest_due) and not quieting.off_hours(sink):
            digest = compose(stored, scan, policy, route)
            identifier = event_id(stored.cluster, sink, scheduled)
            boxes[sink].digest = DigestEvent(id=identifier, time=scan.time, digest=digest)
    return boxes


def _is_due(notice: Notice, alert: Alert, route: Route, hold: Hold | None) -> bool:
    if alert.closed:
        return not (route.is_chat and hold)
    if notice.transition == "reminder":
        return hold is None and alert.state in STUCK
    return not (hold and hold.holds_all)


def _waiting(stored: StoredState) -> dict[tuple[str, Key], list[Key]]:
    """By sink and root, the sink's objects that wait on it or are members of it."""
    waiting = defaultdict(list)
    for episode in stored.open_episodes().values():
        for sink in episode.audience if episode.group and not episode.lapsed else ():
            told = episode.told_to(sink)
            if told.withheld not in (Quiet.IGNORED, Quiet.SILENCED):
                for root in filter(None, {*episode.roots, told.bundle}):
                    waiting[sink, root].append(episode.key)
    return waiting


def _event(
    stored: StoredState, alert: Alert, notice: Notice, route: Route, waiting: list[Key]
) -> ObjectEvent | BlindEvent:
    told, origin = alert.told_to(route.name), stored.name_at(alert.opened_run)
    shared: dict[str, Any] = {
        "time": notice.at,
        "origin": origin,
        "opened": alert.opened,
        "closed": alert.closed,
        "alert": alert.id,
        "transition": notice.transition,
    }
    if alert.state is State.UNKNOWN:
        subject = str(alert.key) if alert.key.kind else alert.key.name
        identifier = event_id(origin, subject, alert.opened)
        return BlindEvent(id=identifier, subject=subject, detail=alert.description.detail, **shared)
    said = route.shown(notice.description or alert.description)
    event_type, previous = str(said.state), notice.previous
    identity: tuple[object, ...] = (*alert.id, notice.transition)
    if notice.transition == "resolved":
        event_type, previous = "resolved", said.state
        said = replace(said, state=State.SYNCED if alert.outcome == "synced" else State.UNKNOWN)
    if notice.transition == "reminder":
        event_type, identity = "reminder", (*identity, notice.at)
    stands_for_root = not isinstance(alert, Episode) and alert.key.kind != INCIDENT
    return ObjectEvent(
        id=event_id(origin, *identity),
        type=event_type,
        # The root may get an alert of its own later, which this one's end must not close.
        subject=f"waiting/{alert.key}" if stands_for_root else str(alert.key),
        key=alert.key,
        description=said,
        previous=previous,
        outcome=alert.outcome,
        existing=notice.existing,
        flapping=isinstance(alert, Episode) and alert.flapping,
        stands_for_root=stands_for_root,
        waiting=[] if alert.closed else waiting,
        may_be_open=bool(told.delivered or told.recorded),
        thread=told.threads[0] if told.threads else None,
        alert_labels=told.labels,
        **shared,
    )
