"""What becomes of closed alerts: the end is queued, the backlog expires, and they are let go."""

from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from reporter.notify.alerts import Alert
from reporter.notify.notices import told_after_closing
from reporter.notify.quiet import Quieting
from reporter.notify.run import Run
from reporter.notify.sent import halved
from reporter.notify.stored import StoredState
from reporter.rules.findings import Key
from reporter.rules.times import DAY, HOUR
from reporter.tracking.episodes import EpisodeId

# So that `status` can still say what became of an episode.
MIN_KEPT = 6 * HOUR
# Long enough for a monthly digest to list a recovery.
MAX_KEPT_FOR_DIGEST = 35 * DAY


def queue_ends(stored: StoredState, run: Run) -> StoredState:
    routes = {route.name: route for route in run.policy.all_routes}
    quieting = Quieting(stored, run.now)

    def closed(alert: Alert) -> Alert:
        if not alert.closed:
            return alert
        changes = {}
        for sink in alert.told.keys() & routes.keys():
            route, hold = routes[sink], quieting.hold(alert, sink)
            # A chat is not told that we can see again, but a tracker's alert must be closed.
            takes_end = "resolved" in route.events if alert.outcome else route.tracks
            is_quiet = bool(hold and hold.holds_all)
            changes[sink] = told_after_closing(
                alert.told[sink], route, alert.closed, takes_end=takes_end, is_quiet=is_quiet
            )
        return replace(alert, closed=min(alert.closed, run.now)).with_told(changes)

    return stored.with_alerts(closed)


def expire_backlog(stored: StoredState, run: Run) -> StoredState:
    """Of what is over, a sink is owed one announcement for each object, and only for a while."""
    newest: dict[tuple[Key, str], EpisodeId] = {
        (alert.key, sink): alert.id
        for alert in stored.alerts
        if alert.closed
        for sink, told in alert.told.items()
        if told.unsent
    }

    def keep(alert: Alert, sink: str) -> int:
        is_recent = run.now - alert.closed <= run.policy.backlog_age
        return 1 if is_recent and newest[alert.key, sink] == alert.id else 0

    return _expired(stored, keep) if newest else stored


def let_go(stored: StoredState, run: Run) -> StoredState:
    """A finished episode stays while a digest has yet to list it."""
    since = [record.digest_since for record in stored.sinks.values() if record.digest_checked]
    undigested = max(min(since, default=run.now), run.now - MAX_KEPT_FOR_DIGEST)
    cutoff = min(undigested, run.now - MIN_KEPT)
    recent = {one.key: one.id for one in stored.episodes if one.stuck and one.closed > cutoff}
    return replace(
        stored,
        episodes=[e for e in stored.episodes if not e.is_finished or recent.get(e.key) == e.id],
        bundles=[one for one in stored.bundles if not one.is_finished],
        blind_spots=[one for one in stored.blind_spots if not one.is_finished],
        silences=[one for one in stored.silences if not one.is_over(run.now)],
    )


def shed(stored: StoredState) -> StoredState:
    """Makes room by giving up the older half of what can go. The same state if nothing can."""
    if (logs := halved(stored.sent)) != stored.sent:
        return replace(stored, sent=logs)
    if stored.habits:
        return replace(stored, habits={})
    if any(record.synced_at for record in stored.sinks.values()):
        sinks = {name: replace(record, synced_at={}) for name, record in stored.sinks.items()}
        return replace(stored, sinks=sinks)
    if (history := stored.history.halved()) != stored.history:
        return replace(stored, history=history)
    closed = sorted((one for one in stored.episodes if one.closed), key=lambda one: one.closed)
    spare = [one for one in closed if one.is_finished] or [
        one for one in closed if any(told.unsent and not told.unsure for told in one.told.values())
    ]
    victims = {episode.id for episode in spare[: (len(spare) + 1) // 2]}
    stored = _expired(
        stored, lambda alert, sink: 0 if alert.id in victims else len(alert.told[sink].queue)
    )
    kept = (one for one in stored.episodes if not (one.id in victims and one.is_finished))
    # What has recovered must take less room than it did, or a full state would stay full.
    episodes = [one.reduced() if one.closed and not victims else one for one in kept]
    return replace(stored, episodes=episodes)


def _expired(stored: StoredState, keep: Callable[[Alert, str], int]) -> StoredState:
    """Drops all but the newest few announcements of each closed alert, and counts them."""
    lost = Counter[str]()

    def expired(alert: Alert) -> Alert:
        for sink, told in alert.told.items() if alert.closed else ():
            if not told.unsent:
                continue
            # The alert may be open at the receiver, and an end is sent only after an announcement.
            may_be_open = told.unsure and not told.delivered and len(told.queue) > len(told.unsent)
            kept = max(keep(alert, sink), 1 if may_be_open else 0)
            dropped = told.unsent[: max(0, len(told.unsent) - kept)]
            lost[sink] += len(dropped)
            alert = alert.with_told({sink: told.without(dropped)})
        return alert

    return stored.with_alerts(expired).with_losses("expired", lost)
