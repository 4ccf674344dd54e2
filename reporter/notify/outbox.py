"""What a sink is handed: its outbox, built from what the state says it is owed."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from reporter.notify.digest import Digest, compose
from reporter.notify.fleet import Fleet
from reporter.notify.quiet import Quiet
from reporter.notify.routes import Policy, Route
from reporter.rules.findings import STUCK, Description, Key, State
from reporter.rules.reading.redact import fingerprint
from reporter.rules.scans import Scan
from reporter.tracking.episodes import Episode, EpisodeId, Notice
from reporter.tracking.stored import Spell, StoredState


class ObjectEvent(Struct, kw_only=True):
    id: str
    type: str
    time: int
    origin: str
    """The cluster's name when the episode opened."""
    key: Key
    description: Description
    previous: State | None = None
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
    alert_labels: Mapping[str, str] | None = None
    sent_at: int = 0
    """For a sink that takes reminders, the time from which the next one is counted."""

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
    waiting: dict[Key | None, list[Key]] = defaultdict(list)
    for episode in stored.episodes:
        if (
            episode.waits
            and not episode.closed
            and sink in episode.audience
            and (episode.incident or episode.state in STUCK)
        ):
            withheld = episode.told_to(sink).withheld
            if withheld not in (Quiet.IGNORED, Quiet.SILENCED):
                waiting[episode.root].append(episode.key)

    for spell in stored.spells:
        if sink in spell.owed or sink in spell.owed_end:
            outbox.alerts.append(_blind_event(stored, spell, now))
        elif route.repeats and sink in spell.queued and not spell.ended:
            outbox.firing.append(_blind_event(stored, spell, now))
    for episode in stored.episodes:
        told = episode.told_to(sink)
        due = told.queue
        is_silenced = (due or told.delivered) and stored.silences.until(episode, now)
        is_reminder = due and due[0].transition == "reminder"
        is_moot = is_reminder and (episode.ack_at(now) or episode.state not in STUCK)
        if not episode.closed and (episode.ignored or is_silenced or is_moot):
            due = ()
        outbox.alerts += [_object_event(stored, episode, one, route, waiting) for one in due]
        if route.repeats and told.delivered and not (episode.closed or due or is_silenced):
            current = episode.notice("stale", episode.changed)
            outbox.firing.append(_object_event(stored, episode, current, route, waiting))
    if scheduled := stored.sinks[sink].digest_due:
        digest = compose(stored, scan, policy, route)
        identifier = event_id(stored.cluster, sink, scheduled)
        outbox.digest = DigestEvent(id=identifier, time=now, digest=digest)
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
    waiting: dict[Key | None, list[Key]],
) -> ObjectEvent:
    told, origin = episode.told_to(route.name), stored.name_at(episode.opened_run)
    # Labels are the object's latest, since a notice does not store its own.
    said = route.shown(replace(notice.description, labels=episode.description.labels))
    event_type, previous = str(said.state), notice.previous
    if notice.transition == "resolved":
        event_type, previous = "resolved", said.state
        said = replace(said, state=State.SYNCED if episode.outcome == "synced" else State.UNKNOWN)
    identity: tuple[object, ...] = (*episode.id, notice.transition)
    if notice.transition == "reminder":
        event_type, identity = "reminder", (*identity, notice.at)
    waits = not episode.closed and episode.waits and said.cause == episode.description.cause
    return ObjectEvent(
        id=event_id(origin, *identity),
        origin=origin,
        type=event_type,
        time=notice.at,
        key=episode.key,
        description=said,
        previous=previous,
        opened=episode.opened,
        closed=episode.closed,
        outcome=episode.outcome,
        existing=notice.existing,
        flapping=episode.flaps.flapping,
        waits=waits,
        waiting=[] if episode.closed else waiting.get(episode.root if waits else episode.key, []),
        episode=episode.id,
        transition=notice.transition,
        announced=told.delivered,
        thread=told.thread,
        alert_labels=told.labels,
        sent_at=stored.last_run if "reminder" in route.events else 0,
    )
