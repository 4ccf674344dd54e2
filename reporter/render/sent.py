"""The log of what was sent, as JSON and as text."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from reporter.notify.routes import sink_of
from reporter.notify.sent import Sent
from reporter.notify.stored import StoredState
from reporter.render.views import View
from reporter.render.words import joined, plural
from reporter.rules.findings import Key
from reporter.rules.ordering import natural
from reporter.rules.times import format_time
from reporter.tracking.silences import pattern_covers

NOISIEST_SHOWN = 5
# Nobody is disturbed by these, so they make no object noisy.
_QUIET_EVENTS = ("resolved", "digest")


def _is_about(entry: Sent, pattern: str | None) -> bool:
    if pattern is None:
        return True
    parts = entry.subject.split("/", 2)
    return len(parts) == len(Key._fields) and pattern_covers(pattern, Key(*parts))


def _alerts_that_named(stored: StoredState, pattern: str | None) -> dict[tuple[str, str], int]:
    """By route and by root or incident, when its alert first named an object of the pattern."""
    named: dict[tuple[str, str], int] = {}
    for episode in (one for one in stored.episodes if pattern and pattern_covers(pattern, one.key)):
        for route, told in episode.told.items():
            if told.named:
                alert = route, str(told.member_of)
                named[alert] = min(told.named, named.get(alert, told.named))
    return named


def sent_view(
    stored: StoredState, store: str, since: int, sinks: Sequence[str], pattern: str | None
) -> View:
    """`sinks` names sinks, or single channels as SINK#CHANNEL. With none, all are listed."""
    wanted = set(map(sink_of, sinks))
    logs = {name: log for name, log in stored.sent.items() if not sinks or name in wanted}
    named = _alerts_that_named(stored, pattern)

    def is_wanted(sink: str, entry: Sent) -> bool:
        route = joined("#", sink, entry.channel)
        has_named_it = entry.time >= named.get((route, entry.subject), math.inf)
        is_of_sink = not sinks or sink in sinks or route in sinks
        return is_of_sink and entry.time >= since and (has_named_it or _is_about(entry, pattern))

    entries = [
        {
            "time": format_time(one.time),
            "sink": name,
            "channel": one.channel or None,
            "shadow": one.shadow,
            "event": one.event,
            "subject": one.subject,
            "reason": one.reason or None,
            "members": one.members,
        }
        for name, log in logs.items()
        for one in log.entries
        if is_wanted(name, one)
    ]
    entries.sort(key=lambda one: str(one["time"]))
    noisy = Counter(one["subject"] for one in entries if one["event"] not in _QUIET_EVENTS)
    late = {name: format_time(log.since) for name, log in logs.items() if log.since > since}
    idle = [name for name in logs if all(one["sink"] != name for one in entries)]
    return {
        "cluster": stored.cluster,
        "state": store,
        "since": format_time(since),
        "complete": not late,
        "completeSince": late,
        "counts": _counts(entries, {name: _is_shadow(stored, name) for name in idle}),
        "noisiest": [
            {"subject": subject, "count": count}
            for subject, count in noisy.most_common(NOISIEST_SHOWN)
        ],
        "entries": entries,
    }


def _is_shadow(stored: StoredState, sink: str) -> bool:
    return sink in stored.sinks and stored.sinks[sink].shadow


def _counts(entries: Sequence[View], idle: dict[str, bool]) -> list[View]:
    counts: dict[tuple[str, str | None, bool], Counter[str]] = defaultdict(Counter)
    counts |= {(name, None, is_shadow): Counter() for name, is_shadow in idle.items()}
    for one in entries:
        counts[one["sink"], one["channel"], one["shadow"]][one["event"]] += 1
    views = [
        {"sink": sink, "channel": channel, "shadow": shadow, "events": dict(events)}
        for (sink, channel, shadow), events in counts.items()
    ]
    return sorted(views, key=lambda one: natural(_receiver(one)))


def _receiver(view: View) -> str:
    return joined("#", view["sink"], view["channel"]) + (" (shadow)" if view["shadow"] else "")


def sent_lines(view: View, max_rows: int) -> Iterator[str]:
    entries = view["entries"]
    yield f"{view['cluster']}: {plural(len(entries), 'event')} since {view['since']}"
    by_time = defaultdict(list)
    for sink, time in view["completeSince"].items():
        by_time[time].append(sink)
    for time, sinks in by_time.items():
        yield f"  incomplete: the log of {', '.join(sinks)} goes back only to {time}"
    for one in view["counts"]:
        events = ", ".join(f"{count} {event}" for event, count in one["events"].items())
        yield f"  {_receiver(one)}: {events or 'nothing'}"
    if view["noisiest"]:
        yield "\nNoisiest"
    for one in view["noisiest"]:
        yield f"  {one['count']:>3}  {one['subject']}"
    shown = entries[-max_rows:]
    if entries:
        yield ""
    if earlier := len(entries) - len(shown):
        yield f"… {earlier} earlier; pass --max-rows 0 for all"
    width = max((len(_receiver(one)) for one in shown), default=0)
    for one in shown:
        members = plural(one["members"], "member") if one["members"] else None
        about = joined(
            ", ", one["subject"] if one["event"] != "digest" else "", one["reason"], members
        )
        yield f"{one['time']}  {_receiver(one):<{width}}  {one['event']:<8}  {about}".rstrip()
