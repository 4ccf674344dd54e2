"""Acknowledgement by a reaction in Slack. It is looked for only when it would change something."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from reporter.errors import describe
from reporter.logs import log
from reporter.notify.alerts import Alert, Bundle, Told
from reporter.notify.pipeline import Decision
from reporter.notify.routes import Route
from reporter.notify.stored import StoredState
from reporter.rules.findings import Key
from reporter.sinks.base import Sink
from reporter.sinks.slack import SlackSink
from reporter.tracking.silences import Ack
from reporter.transport.deadline import Deadline

READING_SECONDS = 30
THREAD_SECONDS = 5


def acks_by_reaction(
    decision: Decision, routes: Mapping[Sink, Route], deadline: Deadline
) -> dict[str, Ack]:
    """Reads reactions only for the objects of which this run would send a reminder or a delayed
    page."""
    readers = {
        sink.name: sink
        for sink in routes
        if isinstance(sink, SlackSink) and sink.settings.ack_reaction and not sink.is_shadow
    }
    acks: dict[str, Ack] = {}
    deadline = Deadline(min(READING_SECONDS, deadline.remaining()))
    for (name, thread), keys in _threads_to_read(decision, readers).items() if readers else ():
        try:
            own = Deadline(min(THREAD_SECONDS, deadline.remaining()))
            users = readers[name].reactors(thread, own) if own.remaining() else []
        except Exception as error:
            # The next thread may well be readable, so we go on.
            log.warning("sink '%s': a thread's reactions are not read: %s", name, describe(error))
            continue
        until = decision.scan.time + int(readers[name].settings.ack_for)
        for subject in map(str, keys):
            # A reaction has no time and stays on the message, so each counts only once.
            latest = acks.get(subject) or decision.stored.acks.get(subject)
            used = latest.reactions if latest else ()
            if new := tuple(user for user in users if user not in used):
                acks[subject] = Ack(until, f"Slack user {new[0]}", reactions=used + new)
    return acks


def _threads_to_read(
    decision: Decision, readers: Mapping[str, SlackSink]
) -> dict[tuple[str, str], list[Key]]:
    """By sink and thread, the objects that it named and that an acknowledgement would hold back."""
    delaying = {route.name for route in decision.policy.all_routes if route.notify_after}
    alerts, due = list(_open_alerts(decision.stored)), set()
    for sink, told, keys in alerts:
        queued = {one.transition for one in told.queue if one.at == decision.scan.time}
        if "reminder" in queued or (queued and sink in delaying):
            due.update(keys)
    threads: dict[tuple[str, str], list[Key]] = defaultdict(list)
    for sink, told, keys in alerts:
        if sink in readers and not due.isdisjoint(keys):
            for thread in told.threads:
                threads[sink, thread] += keys
    return threads


def _open_alerts(stored: StoredState) -> Iterator[tuple[str, Told, list[Key]]]:
    """Each sink's open alerts, each with the objects that its messages have named or counted."""
    episodes, named = stored.open_episodes().values(), defaultdict(list)
    for episode in episodes:
        for sink, told in episode.told.items():
            if told.named:
                named[sink, told.member_of].append(episode.key)
    alerts: list[Alert] = [*episodes, *(one for one in stored.bundles if not one.closed)]
    for alert in alerts:
        itself = [] if isinstance(alert, Bundle) else [alert.key]
        for sink, told in alert.told.items():
            yield sink, told, [*itself, *named[sink, alert.key]]
