"""Acknowledgement by a reaction in Slack. It is looked for only when it would change something."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from reporter.errors import describe
from reporter.logs import log
from reporter.notify.pipeline import Decision
from reporter.notify.routes import Route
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
    """For the objects and incidents of which this run would remind, or make a delayed page."""
    readers = {
        sink.name: sink
        for sink in routes
        if isinstance(sink, SlackSink) and sink.settings.ack_reaction
    }
    due = set(_due(decision)) if readers else set()
    threads: dict[tuple[str, str], list[str]] = defaultdict(list)
    for alert in (one for one in decision.stored.alerts if one.key in due and not one.closed):
        for name in alert.told.keys() & readers.keys():
            for thread in alert.told[name].threads:
                threads[name, thread].append(str(alert.key))

    acks: dict[str, Ack] = {}
    deadline = Deadline(min(READING_SECONDS, deadline.remaining()))
    for (name, thread), subjects in threads.items():
        try:
            own = Deadline(min(THREAD_SECONDS, deadline.remaining()))
            users = readers[name].reactors(thread, own) if own.remaining() else []
        except Exception as error:
            # One thread that cannot be read says little of the next.
            log.warning("sink '%s': a thread's reactions are not read: %s", name, describe(error))
            continue
        until = decision.scan.time + int(readers[name].settings.ack_for)
        for subject in subjects:
            # A reaction has no time and stays on the message, so each counts only once.
            latest = acks.get(subject) or decision.stored.acks.get(subject)
            used = latest.reactions if latest else ()
            if new := tuple(user for user in users if user not in used):
                acks[subject] = Ack(until, f"Slack user {new[0]}", reactions=used + new)
    return acks


def _due(decision: Decision) -> Iterator[Key]:
    """All whose acknowledgement could hold back a notice that this run has queued."""
    delaying = {route.name for route in decision.policy.all_routes if route.notify_after}
    episodes = decision.stored.open_episodes()
    related: dict[Key, list[Key]] = defaultdict(list)
    for episode in episodes.values():
        for root in episode.roots:
            related[root] += [episode.key, *episode.roots]
            related[episode.key].append(root)
    for alert in decision.stored.alerts:
        if any(
            notice.at == decision.scan.time
            and (notice.transition == "reminder" or name in delaying)
            for name, told in alert.told.items()
            for notice in told.queue
        ):
            yield from (alert.key, *related[alert.key])
