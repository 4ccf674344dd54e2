"""The stored state, told so that it answers: why did I, or did I not, get an alert?"""

from collections import Counter
from collections.abc import Iterator, Mapping

from reporter.notify.alerts import Alert
from reporter.notify.quiet import Quiet, Quieting
from reporter.notify.rows import Row, by_root, incidents_among, rows_of
from reporter.notify.stored import SinkRecord, StoredState
from reporter.render.report import worst_state_first
from reporter.render.summaries import kind_view, silence_view
from reporter.render.views import View, ack_view, described, time_or_none
from reporter.render.words import NAMES_SHOWN, joined, plural
from reporter.rules.findings import STUCK, Key
from reporter.rules.ordering import natural
from reporter.rules.reading.redact import safe_name
from reporter.rules.times import format_age, format_time
from reporter.tracking.silences import pattern_covers

_ALWAYS = ("kind", "namespace", "name", "state", "reason", "detail", "cause")
_IF_SHOWN = ("diagnosis", "resources", "destination", "version", "who", "project", "file")
_OF_AN_INCIDENT = ("state", "reason", "diagnosis", "detail")
_MEANINGS = {
    "queued": "it goes out when the sink takes it",
    "pending": "not stale or blocked yet",
    "recorded": "it was already so at the sink's first run, which announced nothing",
    "dropped": "the receiver rejected it, or it expired",
    Quiet.HELD: "it is announced at the next run if it stands",
    Quiet.UNSUBSCRIBED: "the sink's events leave this state out",
    Quiet.IGNORED: "by its drift-reporter/ignore annotation",
    Quiet.FLAPPING: "quiet until it keeps one state for an hour",
    Quiet.DELAYED: "by notify_after",
    Quiet.ACKNOWLEDGED: "someone is on it, so the delayed announcement waits",
    Quiet.GROUPED: "its root cause or its incident is announced in its place",
    Quiet.BLAMELESS: "it is paused, waits, shares a fault, or fails at a commit that had deployed",
    Quiet.UNCERTAIN: "nothing shows which commit it began to fail at",
    Quiet.NO_COMMIT: "only an Application, or a Kustomization from Git, has one",
    Quiet.ROUTINE: "its last pause was brief, so this one is told once it has lasted a threshold",
}


def _commit_standings(sinks: Mapping[str, SinkRecord]) -> dict[tuple[str, Key, int], str]:
    """By sink and episode, for the episodes whose commit a forge is to be told of."""
    return {
        (sink, blame.key, blame.opened_run): "queued" if posts.owed else "sent"
        for sink, record in sinks.items()
        for blame in record.blames
        if blame.is_due and (posts := record.posts.get(blame.commit_id))
    }


def _standing(episode: Alert, sink: str, quieting: Quieting) -> str:
    told, hold = episode.told_to(sink), quieting.hold(episode, sink)
    quiet = hold.reason if hold and hold.holds_all and not episode.closed else None
    if told.queue:
        return quiet or "queued"
    if told.withheld and not episode.closed:
        return told.withheld
    if told.delivered:
        return "sent"
    if told.announced:
        return "recorded" if told.recorded else "dropped"
    if told.named:
        return Quiet.GROUPED
    if sink not in episode.audience:
        return "unmatched"
    if episode.closed:
        return "not announced"
    return "held" if episode.held else quiet or "pending"


def silence_line(silence: View) -> str:
    times = [f"{word} {silence[word]}" for word in ("from", "until") if silence[word]]
    recurs = silence["schedule"] and f"(in the config, at {silence['schedule']})"
    by = silence["by"] and f"(by {silence['by']})"
    return joined("  ", silence["pattern"], " ".join(times), silence["comment"], by, recurs)


def sink_line(sink: View) -> str:
    failing = f", failing since {sink['failingSince']}" if sink["failingSince"] else ""
    hours = f", active from {' and '.join(sink['activeDuring'])}" * bool(sink["activeDuring"])
    waits = f"; its news waits until {sink['offHoursUntil']}" * bool(sink["offHoursUntil"])
    queued = sink["queued"] + sink["digestQueued"]
    shadow = " (shadow)" if sink["shadow"] else ""
    return f"sink {sink['name']}{shadow}: {queued} queued{failing}{hours}{waits}"


def _is_listed(episode: Alert, pattern: str | None) -> bool:
    """A pattern that names a root or an incident also lists its members."""
    if pattern:
        groups = () if episode.closed else episode.groups
        is_named = pattern_covers(pattern, episode.key, episode.description.extras.destination)
        return is_named or any(pattern_covers(pattern, key) for key in groups)
    return not episode.closed or any(told.queue for told in episode.told.values())


def _episode_view(
    row: Row,
    sinks: Mapping[str, SinkRecord],
    quieting: Quieting,
    of_commits: Mapping[tuple[str, Key, int], str],
) -> View:
    said = described(row)
    return {
        **{name: said[name] for name in _ALWAYS},
        **{name: said[name] for name in _IF_SHOWN if said[name]},
        "firstSeen": format_time(row.opened),
        "closedAt": time_or_none(row.closed),
        "outcome": row.outcome,
        "silencedUntil": row.quiet and time_or_none(row.quiet.until),
        "acknowledged": ack_view(row.ack),
        # These asked for it, and so take it away from a fallback.
        "takenBy": [name for name in row.audience if name in sinks and sinks[name].role == "owner"],
        "sinks": {
            name: of_commits.get((name, row.key, row.opened_run))
            or str(_standing(row, name, quieting))
            for name in sinks
        },
    }


def _present_sinks(stored: StoredState) -> dict[str, SinkRecord]:
    return {name: record for name, record in stored.sinks.items() if not record.absent_since}


def sink_views(stored: StoredState, now: int) -> list[View]:
    quieting = Quieting(stored, now)
    queued = Counter(s for one in stored.alerts for s, told in one.told.items() for _ in told.queue)
    return [
        {
            "name": name,
            "shadow": record.shadow,
            "queued": queued[name] + sum(len(one.owed) for one in record.posts.values()),
            "fallback": record.role == "fallback",
            "digestQueued": bool(record.digest_due),
            "failingSince": time_or_none(record.failing_since),
            "activeDuring": list(map(str, record.active_during)),
            "offHoursUntil": (off := quieting.off_hours(name)) and time_or_none(off.until),
        }
        for name, record in _present_sinks(stored).items()
    ]


def silence_views(stored: StoredState, now: int) -> list[View]:
    return [silence_view(one, now) for one in stored.silences if not one.is_over(now)]


def _listing_order(row: Row) -> tuple[object, ...]:
    return bool(row.closed), row.waits_on is not None, worst_state_first(row), natural(row.key)


def _incident_views(stored: StoredState, pattern: str | None, now: int) -> list[View]:
    rows = list(
        rows_of(stored, (one for one in stored.open_episodes().values() if one.incident), now)
    )
    members = by_root(rows)
    return [
        {
            "name": one.key.name,
            **{name: value for name, value in described(one).items() if name in _OF_AN_INCIDENT},
            "firstSeen": format_time(one.opened),
            "members": sorted((str(member.key) for member in members[one.key]), key=natural),
        }
        for one in incidents_among(rows, stored, now)
        if not pattern or pattern_covers(pattern, one.key)
    ]


def _incident_lines(incident: View, most: int | None) -> Iterator[str]:
    reason = joined(", ", incident["reason"], incident["diagnosis"])
    yield f"✗ Incident {incident['name']}: {reason}, first seen {incident['firstSeen']}"
    yield f"    {plural(len(incident['members']), 'member')}, {incident['detail']}"
    yield from (f"      {member}" for member in incident["members"][:most])
    if most is not None and (more := len(incident["members"][most:])):
        yield f"      … +{more} more; `status 'Incident/*/*'` lists them all"


def status_view(stored: StoredState, store: str, pattern: str | None, now: int) -> View:
    listed = rows_of(stored, (one for one in stored.episodes if _is_listed(one, pattern)), now)
    rows = sorted(listed, key=_listing_order)
    sinks, quieting = _present_sinks(stored), Quieting(stored, now)
    of_commits = _commit_standings(sinks)
    return {
        "cluster": stored.cluster,
        "state": store,
        "lastRun": time_or_none(stored.last_run),
        "lastRunAge": format_age(now - stored.last_run) if stored.last_run else None,
        "lastError": stored.last_error,
        "claimedUntil": time_or_none(stored.claim.until) if stored.claim else None,
        "kinds": [kind_view(one) for one in stored.kinds],
        "sinks": sink_views(stored, now),
        "silences": silence_views(stored, now),
        "incidents": _incident_views(stored, pattern, now),
        "episodes": [_episode_view(row, sinks, quieting, of_commits) for row in rows],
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
        yield f"  {sink_line(sink)}"
    for silence in view["silences"]:
        yield f"  silence {silence_line(silence)}"
    if view["incidents"]:
        yield f"\n{plural(len(view['incidents']), 'incident')}"
    for incident in view["incidents"]:
        yield from _incident_lines(incident, None if pattern else NAMES_SHOWN)
    episodes = view["episodes"]
    sinks = {sink["name"]: sink for sink in view["sinks"]}
    if pattern and not episodes:
        yield f"\nno episode for {safe_name(pattern)}: it is synced, unknown or outside the scan"
    else:
        yield f"\n{plural(len(episodes), 'episode')}"
    for episode in episodes[: max_rows or None]:
        yield from _episode_lines(episode, sinks)
    if max_rows and len(episodes) > max_rows:
        yield f"… +{len(episodes) - max_rows} more; name one, or pass --max-rows 0"


def _episode_lines(episode: View, sinks: Mapping[str, View]) -> Iterator[str]:
    mark = "✓" if episode["closedAt"] else "✗" if episode["state"] in STUCK else "·"
    ended = ", {outcome} at {closedAt}".format(**episode) if episode["closedAt"] else ""
    path = Key(episode["kind"], episode["namespace"], episode["name"]).path
    reason = joined(", ", episode["reason"], episode.get("diagnosis"))
    title = f"{episode['kind']} {path}: {episode['state']}, {reason}"
    yield f"{mark} {title}, first seen {episode['firstSeen']}{ended}"
    yield f"    {episode['detail']}" + (f"; cause: {episode['cause']}" if episode["cause"] else "")
    if ack := episode["acknowledged"]:
        yield "    acknowledged by {by} until {until}  {comment}".format(**ack).rstrip()
    unmatched = []
    for sink, standing in episode["sinks"].items():
        meaning = _MEANINGS.get(standing)
        if standing == "sent" and sinks[sink]["shadow"]:
            meaning = "only to the log, as the sink is in shadow"
        if standing == "silenced" and episode["silencedUntil"]:
            meaning = f"until {episode['silencedUntil']}"
        if standing == Quiet.OFF_HOURS and sinks[sink]["offHoursUntil"]:
            meaning = f"until {sinks[sink]['offHoursUntil']}"
        if standing == "unmatched" and sinks[sink]["fallback"] and episode["takenBy"]:
            meaning = f"taken by {', '.join(episode['takenBy'])}"
        if standing == "unmatched" and not meaning:
            unmatched.append(sink)
        else:
            yield f"    {sink}: {standing}" + (f" ({meaning})" if meaning else "")
    if unmatched:
        more = f" and {len(unmatched[NAMES_SHOWN:])} more" if unmatched[NAMES_SHOWN:] else ""
        names = ", ".join(unmatched[:NAMES_SHOWN])
        yield f"    {names}{more}: unmatched (not among the sink's objects)"
