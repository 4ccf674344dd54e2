"""The stored state, told so that it answers: why did I, or did I not, get an alert?"""

from collections.abc import Container, Iterator

from reporter.notify.quiet import Quiet
from reporter.render.summaries import kind_view, silence_view
from reporter.render.views import NAMES_SHOWN, View, ack_view, described, plural
from reporter.rules.findings import STUCK, WORST_FIRST, Key
from reporter.rules.reading.redact import safe_name
from reporter.rules.times import format_age, format_time
from reporter.tracking.episodes import Episode
from reporter.tracking.silences import Silence, pattern_covers
from reporter.tracking.stored import StoredState

_MEANINGS = {
    "queued": "it goes out when the sink takes it",
    "pending": "not stale or blocked yet",
    "recorded": "it was already so at the sink's silent first run",
    "dropped": "the receiver rejected it, or it expired",
    Quiet.HELD: "it is announced at the next run if it stands",
    Quiet.UNSUBSCRIBED: "the sink's events leave this state out",
    Quiet.IGNORED: "by its drift-reporter/ignore annotation",
    Quiet.FLAPPING: "quiet until it keeps one state for an hour",
    Quiet.DELAYED: "by notify_after",
    Quiet.ACKNOWLEDGED: "someone is on it, so the delayed announcement waits",
    Quiet.GROUPED: "its root cause is announced in its place",
}


def _standing(stored: StoredState, episode: Episode, sink: str, now: int) -> str:
    told = episode.told_to(sink)
    silenced = not episode.closed and stored.silences.until(episode, now)
    if told.queue:
        return "silenced" if silenced else "queued"
    if told.withheld:
        return told.withheld
    if told.delivered:
        return "sent"
    if told.announced:
        return "recorded" if told.silently else "dropped"
    if sink not in episode.audience:
        return "unmatched"
    if episode.closed:
        return "not announced"
    return "held" if episode.held else "silenced" if silenced else "pending"


def _time(time: int) -> str | None:
    return format_time(time) if time else None


def _extras(episode: Episode) -> View:
    said = described(episode.description)
    return {name: said[name] for name in ("diagnosis", "resources", "destination", "version")}


def _takers(stored: StoredState, episode: Episode) -> list[str]:
    """The sinks that asked for it, and so take it away from a fallback."""
    records = {name: stored.sinks.get(name) for name in episode.audience}
    return [name for name, record in records.items() if record and record.role == "owner"]


def silence_line(silence: Silence) -> str:
    words = [silence.pattern, f"until {format_time(silence.until)}", silence.comment]
    return "  ".join(filter(None, [*words, silence.by and f"(by {silence.by})"]))


def status_view(stored: StoredState, store: str, pattern: str | None, now: int) -> View:
    if pattern:
        episodes = [one for one in stored.episodes if pattern_covers(pattern, one.key)]
    else:
        episodes = [one for one in stored.episodes if not one.closed or one.has_queue]
    episodes.sort(key=lambda one: (bool(one.closed), WORST_FIRST.index(one.state), one.key))
    sinks = {name: record for name, record in stored.sinks.items() if not record.absent_since}
    return {
        "cluster": stored.cluster,
        "state": store,
        "lastRun": _time(stored.last_run),
        "lastRunAge": format_age(now - stored.last_run) if stored.last_run else None,
        "lastError": stored.last_error,
        "claimedUntil": _time(stored.claim.until) if stored.claim else None,
        "kinds": [kind_view(one) for one in stored.kinds],
        "sinks": [
            {
                "name": name,
                "queued": sum(len(episode.told_to(name).queue) for episode in stored.episodes),
                "fallback": record.role == "fallback",
                "digestQueued": bool(record.digest_due),
                "failingSince": _time(record.failing_since),
            }
            for name, record in sinks.items()
        ],
        "silences": [silence_view(one) for one in stored.silences.active(now)],
        "episodes": [
            episode.key._asdict()
            | {
                "state": str(episode.state),
                "reason": episode.reason,
                "detail": episode.description.detail,
                "cause": episode.description.cause,
                **{name: one for name, one in _extras(episode).items() if one},
                "firstSeen": format_time(episode.opened),
                "closedAt": _time(episode.closed),
                "outcome": episode.outcome,
                "silencedUntil": _time(stored.silences.until(episode, now)),
                "acknowledged": ack_view(episode.ack_at(now)),
                "takenBy": _takers(stored, episode),
                "sinks": {name: str(_standing(stored, episode, name, now)) for name in sinks},
            }
            for episode in episodes
        ],
    }


def status_lines(view: View, pattern: str | None, max_rows: int) -> Iterator[str]:
    if not view["lastRun"]:
        yield f"no run has stored a state in {view['state']}"
        return
    yield f"{view['cluster']}: last run {view['lastRun']} ({view['lastRunAge']} ago)"
    yield f"  state: {view['state']}"
    if view["lastError"]:
        yield f"  error: {view['lastError']}"
    if view["claimedUntil"]:
        yield f"  claimed by a run until {view['claimedUntil']}"
    for kind in view["kinds"]:
        yield f"  {kind['kind']}: {kind['summary']}"
    for sink in view["sinks"]:
        failing = f", failing since {sink['failingSince']}" if sink["failingSince"] else ""
        yield f"  sink {sink['name']}: {sink['queued'] + sink['digestQueued']} queued{failing}"
    for silence in view["silences"]:
        by = f"  (by {silence['by']})" if silence.get("by") else ""
        yield "  silence {pattern} until {until}  {comment}".format(**silence).rstrip() + by
    episodes = view["episodes"]
    fallbacks = {sink["name"] for sink in view["sinks"] if sink["fallback"]}
    if pattern and not episodes:
        yield f"\nno episode for {safe_name(pattern)}: it is synced, unknown or outside the scan"
    else:
        yield f"\n{plural(len(episodes), 'episode')}"
    for episode in episodes[: max_rows or None]:
        yield from _episode_lines(episode, fallbacks)
    if max_rows and len(episodes) > max_rows:
        yield f"… +{len(episodes) - max_rows} more; name one, or pass --max-rows 0"


def _episode_lines(episode: View, fallbacks: Container[str]) -> Iterator[str]:
    mark = "✓" if episode["closedAt"] else "✗" if episode["state"] in STUCK else "·"
    ended = ", {outcome} at {closedAt}".format(**episode) if episode["closedAt"] else ""
    path = Key(episode["kind"], episode["namespace"], episode["name"]).path
    reason = ", ".join(filter(None, [episode["reason"], episode.get("diagnosis")]))
    title = f"{episode['kind']} {path}: {episode['state']}, {reason}"
    yield f"{mark} {title}, first seen {episode['firstSeen']}{ended}"
    yield f"    {episode['detail']}" + (f"; cause: {episode['cause']}" if episode["cause"] else "")
    if ack := episode["acknowledged"]:
        yield "    acknowledged by {by} until {until}  {comment}".format(**ack).rstrip()
    unmatched = []
    for sink, standing in episode["sinks"].items():
        meaning = _MEANINGS.get(standing)
        if standing == "silenced" and episode["silencedUntil"]:
            meaning = f"until {episode['silencedUntil']}"
        if standing == "unmatched" and sink in fallbacks and episode["takenBy"]:
            meaning = f"taken by {', '.join(episode['takenBy'])}"
        if standing == "unmatched" and not meaning:
            unmatched.append(sink)
        else:
            yield f"    {sink}: {standing}" + (f" ({meaning})" if meaning else "")
    if unmatched:
        more = f" and {len(unmatched[NAMES_SHOWN:])} more" if unmatched[NAMES_SHOWN:] else ""
        yield f"    {', '.join(unmatched[:NAMES_SHOWN])}{more}: unmatched (routed elsewhere)"
