"""What a sink is handed: its outbox, built from what the memory says it is owed."""

from collections import defaultdict

from msgspec import Struct

from reporter.notify.digest import Digest, compose
from reporter.notify.fleet import Fleet
from reporter.notify.notices import Withheld, waits_on_root
from reporter.notify.routes import Policy, Route
from reporter.rules.findings import STUCK, Key, Scan, State
from reporter.rules.redact import fingerprint
from reporter.tracking.stored import Episode, EpisodeId, Notice, Spell, StoredState, Told


class ObjectEvent(Struct, kw_only=True):
    id: str
    type: str
    time: int
    origin: str
    """The cluster's name when the episode opened."""
    key: Key
    state: State
    previous: State | None = None
    reason: str | None = None
    revision: str | None = None
    detail: str = ""
    cause: str | None = None
    labels: dict[str, str] = {}
    opened: int
    closed: int = 0
    outcome: str | None = None
    existing: bool = False
    flapping: bool = False
    waits: bool = False
    """It is stuck only because its `cause` is."""
    waiting: list[Key] = []
    """What waits on it, or with it on its root."""
    episode: EpisodeId | None = None
    transition: str = ""
    announced: bool = False
    """The sink got an announcement of this episode in an earlier run."""
    thread: str | None = None

    @property
    def subject(self) -> str:
        return str(self.key)


class BlindEvent(Struct, kw_only=True):
    id: str
    type: str = "blind"
    time: int
    origin: str
    subject: str
    detail: str
    opened: int
    closed: int = 0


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


def outbox_for(stored: StoredState, scan: Scan, policy: Policy, route: Route) -> Outbox:
    sink, now = route.name, scan.time
    outbox = Outbox(stored.cluster, now, gap=stored.gap)
    waiting: dict[str | None, list[Key]] = defaultdict(list)
    for episode in stored.open_episodes().values():
        if episode.state in STUCK and sink in episode.audience and waits_on_root(episode):
            withheld = episode.withheld.get(sink)
            if withheld not in (Withheld.IGNORED, Withheld.SILENCED):
                waiting[episode.cause].append(episode.key)

    for spell in stored.spells:
        if sink in spell.owed or sink in spell.owed_end:
            outbox.alerts.append(_blind_event(stored, spell, now))
        elif route.repeats and sink in spell.queued and not spell.ended:
            outbox.firing.append(_blind_event(stored, spell, now))
    for episode in stored.episodes:
        owed = episode.owed_to(sink)
        if owed and not episode.closed and (episode.ignored or stored.silenced_until(episode, now)):
            owed = []
        outbox.alerts += [_object_event(stored, episode, one, route, waiting) for one in owed]
        is_open_there = not episode.closed and episode.told_to(sink) & Told.DELIVERED
        if route.repeats and is_open_there and not owed:
            current = episode.notice(str(episode.state), episode.changed)
            outbox.firing.append(_object_event(stored, episode, current, route, waiting))
    if due := stored.sinks[sink].digest_due:
        digest = compose(stored, scan, policy, route)
        outbox.digest = DigestEvent(id=event_id(stored.cluster, sink, due), time=now, digest=digest)
    return outbox


def _blind_event(stored: StoredState, spell: Spell, now: int) -> BlindEvent:
    return BlindEvent(
        id=event_id(stored.name_at(spell.opened_run), spell.subject, spell.since),
        origin=stored.name_at(spell.opened_run),
        time=now,
        subject=spell.subject,
        detail=spell.detail,
        opened=spell.since,
        closed=spell.ended,
    )


def _object_event(
    stored: StoredState,
    episode: Episode,
    notice: Notice,
    route: Route,
    waiting: dict[str | None, list[Key]],
) -> ObjectEvent:
    resolved = notice.transition == "resolved"
    waits = not resolved and not episode.closed and waits_on_root(episode)
    waits = waits and notice.cause == episode.cause
    ended_as = State.SYNCED if episode.outcome == "synced" else State.UNKNOWN
    return ObjectEvent(
        id=event_id(stored.name_at(episode.opened_run), *episode.id, notice.transition),
        origin=stored.name_at(episode.opened_run),
        type="resolved" if resolved else str(notice.state),
        time=notice.at,
        key=episode.key,
        state=ended_as if resolved else notice.state,
        previous=notice.state if resolved else notice.previous,
        reason=notice.reason,
        revision=notice.revision,
        detail=notice.detail,
        cause=notice.cause,
        labels={key: value for key, value in episode.labels.items() if key in route.show_labels},
        opened=episode.opened,
        closed=episode.closed,
        outcome=episode.outcome,
        existing=notice.existing,
        flapping=episode.flapping,
        waits=waits,
        waiting=[] if episode.closed else waiting[notice.cause if waits else str(episode.key)],
        episode=episode.id,
        transition=notice.transition,
        announced=bool(episode.told_to(route.name) & Told.DELIVERED),
        thread=episode.threads.get(route.name),
    )
