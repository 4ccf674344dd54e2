"""Acknowledgement by a reaction in Slack. It is looked for only when it would change something."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from reporter.errors import describe
from reporter.logs import log
from reporter.notify.pipeline import Decision
from reporter.notify.routes import Route
from reporter.sinks.base import Sink
from reporter.sinks.slack import SlackSink
from reporter.tracking.episodes import Ack, Episode, EpisodeId
from reporter.transport.deadline import Deadline

READING_SECONDS = 30


def acks_by_reaction(
    decision: Decision, routes: Mapping[Sink, Route], deadline: Deadline
) -> dict[EpisodeId, Ack]:
    """For the episodes of which this run would remind, or make a delayed announcement."""
    readers = {
        sink.name: sink
        for sink in routes
        if isinstance(sink, SlackSink) and sink.settings.ack_reaction
    }
    alerts: dict[tuple[str, str], list[Episode]] = defaultdict(list)
    for episode in _due(decision) if readers else ():
        for name, told in episode.told.items():
            for thread in filter(None, [told.thread, told.later_thread] if name in readers else ()):
                alerts[name, thread].append(episode)

    acks: dict[EpisodeId, Ack] = {}
    deadline = Deadline(min(READING_SECONDS, deadline.remaining()))
    for (name, thread), episodes in alerts.items():
        try:
            users = readers[name].reactors(thread, deadline)
        except Exception as error:
            log.warning(
                "sink '%s': reactions are not read, so it reminds: %s", name, describe(error)
            )
            break
        until = decision.scan.time + int(readers[name].settings.ack_for)
        for episode in episodes:
            # A reaction has no time and stays on the message, so each counts only once.
            latest = acks.get(episode.id) or episode.ack
            used = latest.reactions if latest else ()
            if new := tuple(user for user in users if user not in used):
                acks[episode.id] = Ack(until, f"Slack user {new[0]}", reactions=used + new)
    return acks


def _due(decision: Decision) -> Iterator[Episode]:
    routes = {route.name: route for route in decision.policy.all_routes}
    for episode in decision.stored.open_episodes().values():
        if any(
            notice.at == decision.scan.time
            and (notice.transition == "reminder" or routes[name].delay(episode))
            for name, told in episode.told.items()
            if name in routes
            for notice in told.queue
        ):
            yield episode
