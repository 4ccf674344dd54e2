"""What each sink is handed: its outbox, built from what the state says it is owed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.alerts import Alert, BlindSpot, Bundle, Notice
from reporter.notify.commits import COMMENT, REST, Blame, Posts, due_by_commit
from reporter.notify.digest import Digest, compose
from reporter.notify.fleet import Fleet
from reporter.notify.members import members_by_alert
from reporter.notify.quiet import Hold, Quiet, Quieting
from reporter.notify.routes import Policy, Route
from reporter.notify.stored import SinkRecord, StoredState
from reporter.rules.findings import STUCK, Description, Key, State
from reporter.rules.reading.redact import fingerprint
from reporter.rules.reasons import traits
from reporter.tracking.episodes import EpisodeId
from reporter.tracking.tracked import TrackedScan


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
    alert: EpisodeId | None = None
    transition: str = ""

    @property
    def is_announcement(self) -> bool:
        return self.type in STUCK and self.transition != "joined"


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
    """The objects that wait on this root, or are members of this incident."""
    joined: list[Key] = []
    """Those of them that this event is about, if it only says who has joined."""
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


class CommitEvent(Struct, kw_only=True):
    """A status or a comment that a commit is owed."""

    type: str
    """`failure` or `success` for a status, and `comment` or `edit` for the comment."""
    commit_id: str
    post: str
    posts: Posts
    blames: list[Blame]
    """All that are due at this commit."""

    @property
    def subject(self) -> str:
        return str(self.blames[0].key) if self.post in (COMMENT, REST) else self.post


Event = ObjectEvent | BlindEvent | DigestEvent | CommitEvent


class Outbox(Struct):
    cluster: str
    now: int
    alerts: list[ObjectEvent | BlindEvent] = []
    digest: DigestEvent | None = None
    firing: list[ObjectEvent | BlindEvent] = []
    """Sent before and still open, for a sink that needs to hear so again."""
    gap: int = 0
    """Seconds since the previous run."""
    commits: list[CommitEvent] = []

    def events(self) -> list[ObjectEvent | BlindEvent | DigestEvent]:
        """All but those for a forge."""
        return [*self.alerts, *filter(None, [self.digest])]

    def __bool__(self) -> bool:
        return bool(self.alerts or self.digest or self.firing or self.commits)


def event_id(*parts: object) -> str:
    return "evt_" + fingerprint(*parts, length=24)


def outboxes(stored: StoredState, scan: TrackedScan, policy: Policy) -> dict[str, Outbox]:
    """By the name of the route."""
    routes = {route.name: route for route in policy.all_routes}
    boxes = {name: Outbox(stored.cluster, scan.time, gap=stored.gap) for name in routes}
    quieting = Quieting(stored, scan.time)
    members = members_by_alert(stored.open_episodes().values())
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
            others = members.get((sink, alert.key), [])
            due = [one for one in told.queue if _is_due(one, alert, route, hold)]
            boxes[sink].alerts += [_event(stored, alert, one, route, others) for one in due]
            lapses = hold and hold.reason is Quiet.SILENCED and hold.is_one_off
            if route.repeats and told.delivered and not (alert.closed or due or lapses):
                current = Notice("stale", scan.time, previous=alert.previous)
                boxes[sink].firing.append(_event(stored, alert, current, route, others))
    for sink, route in routes.items():
        boxes[sink].commits = list(_commit_events(stored.sinks[sink]))
        if (scheduled := stored.sinks[sink].digest_due) and not quieting.off_hours(sink):
            digest = compose(stored, scan, policy, route)
            identifier = event_id(stored.cluster, sink, scheduled)
            boxes[sink].digest = DigestEvent(id=identifier, time=scan.time, digest=digest)
    return boxes


def _commit_events(record: SinkRecord) -> Iterator[CommitEvent]:
    blames = due_by_commit(record.blames)
    for commit_id, posts in record.posts.items():
        for post in posts.owed:
            if post == COMMENT:
                what = "edit" if COMMENT in posts.posted else "comment"
            else:
                what = "success" if posts.wanted[post] == "success" else "failure"
            yield CommitEvent(
                type=what, commit_id=commit_id, post=post, posts=posts, blames=blames[commit_id]
            )


def _is_due(notice: Notice, alert: Alert, route: Route, hold: Hold | None) -> bool:
    if alert.closed:
        return not (route.is_chat and hold)
    if notice.transition == "reminder":
        return hold is None and alert.state in STUCK
    return not (hold and hold.holds_all)


def _event(
    stored: StoredState, alert: Alert, notice: Notice, route: Route, members: Sequence[Alert]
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
    if isinstance(alert, BlindSpot):
        subject = str(alert.key) if alert.key.kind else alert.key.name
        identifier = event_id(origin, subject, alert.opened)
        return BlindEvent(id=identifier, subject=subject, detail=alert.description.detail, **shared)
    said = route.shown(notice.description or alert.description)
    event_type, previous = str(said.state), notice.previous
    identity: tuple[object, ...] = (*alert.id, notice.transition)
    if notice.transition == "resolved":
        event_type, previous = "resolved", said.state
        said = replace(said, state=State.SYNCED if alert.outcome == "synced" else State.UNKNOWN)
    if notice.transition in ("reminder", "joined"):
        identity = (*identity, notice.at)
    if notice.transition == "reminder":
        event_type = "reminder"
    is_joining = notice.transition == "joined"
    joined = [one for one in members if is_joining and one.told_to(route.name).named >= notice.at]
    if is_joining and not joined:
        # They have recovered while the sink was down, so the message says who is left.
        joined = list(members)
    bundle = alert if isinstance(alert, Bundle) else None
    return ObjectEvent(
        id=event_id(origin, *identity),
        type=event_type,
        subject=(bundle and bundle.subject) or str(alert.key),
        key=alert.key,
        description=said,
        previous=previous,
        outcome=alert.outcome if alert.closed else None,
        existing=notice.existing,
        flapping=alert.flapping,
        stands_for_root=bool(bundle and bundle.stands_for_root),
        waiting=[] if alert.closed else [one.key for one in members],
        joined=[one.key for one in joined],
        may_be_open=bool(told.delivered or told.recorded),
        thread=told.threads[0] if told.threads else None,
        alert_labels=told.labels,
        **shared,
    )
