"""The third step: whether one sink needs a notice of one episode, and what it then knows."""

from msgspec.structs import replace

from reporter.notify.quiet import Quiet
from reporter.notify.routes import Route
from reporter.rules.findings import STUCK, State
from reporter.rules.reasons import traits
from reporter.tracking.episodes import Episode, Notice, Told, Transition
from reporter.tracking.stored import SinkRecord


def needs_notice(episode: Episode, route: Route, sink: SinkRecord, now: int) -> Notice | Quiet:
    """For an open episode. `inhibit` may still hold the notice back."""
    told = episode.told_to(route.name)
    transition = _untold_transition(episode, told)
    if transition is None:
        is_due = _needs_reminder(episode, told, route, now)
        return episode.notice("reminder", now) if is_due else Quiet.NOTHING_NEW
    existing = episode.changed_run <= sink.added_run and transition != "failure"
    if existing and sink.silent_start:
        return Quiet.RECORDED
    return episode.notice(transition, now, existing=existing)


def _untold_transition(episode: Episode, told: Told) -> Transition | None:
    if episode.state not in STUCK:
        return None
    is_blocked = episode.state is State.BLOCKED
    state: Transition = "blocked" if is_blocked else "stale"
    if state not in told.transitions:
        return state
    # Someone who heard "suspended" and shrugged must still hear that it has since failed.
    follows_pause = told.was_paused if is_blocked else told.last_was_pause
    is_failure = follows_pause and not traits(episode.reason).pause
    return "failure" if is_failure and "failure" not in told.transitions else None


def _needs_reminder(episode: Episode, told: Told, route: Route, now: int) -> bool:
    if "reminder" not in route.events or episode.state not in STUCK:
        return False
    if told.queue or not (told.delivered or told.silently):
        return False
    last_told = told.last_told or episode.stuck
    return (
        told.delivered and episode.hushed >= last_told
    ) or 0 < route.remind_every <= now - last_told


def told_after(decision: Notice | Quiet, episode: Episode, route: Route) -> Told:
    """The sink's record of an open episode, once the decision about it is carried out."""
    told = episode.told_to(route.name)
    if isinstance(decision, Notice) and decision.transition == "reminder":
        return replace(told, queue=(decision,))
    if isinstance(decision, Notice):
        names_root = route.roots_only and episode.waits
        told = replace(
            told, queue=(*told.unsent, decision), named_root=told.named_root or names_root
        )
        return _dealt_with(told, decision.transition, episode)
    if decision is Quiet.RECORDED:
        state: Transition = "blocked" if episode.state is State.BLOCKED else "stale"
        return _dealt_with(replace(told, silently=True), state, episode)
    if decision is Quiet.ROOT_NAMED:
        # A tracker's alert closes with the object that carried it, so another must then take over.
        return replace(told, withheld=Quiet.GROUPED, named_root=told.named_root or not route.tracks)
    return told if decision is Quiet.NOTHING_NEW else replace(told, withheld=decision)


def _dealt_with(told: Told, transition: Transition, episode: Episode) -> Told:
    is_pause = traits(episode.reason).pause
    return replace(
        told,
        transitions=told.transitions | {transition},
        was_paused=told.was_paused or is_pause,
        last_was_pause=is_pause,
    )


def told_after_closing(episode: Episode, route: Route, *, was_quiet: bool) -> Told:
    """The end is queued for a sink that has heard of the episode, or is about to."""
    told = episode.told_to(route.name)
    # Nothing stays open in a chat, so a message that may have arrived there needs no closing.
    told = replace(told, unsure=False) if route.is_chat else told
    if "resolved" in told.transitions:
        return told
    # What ended while it was kept quiet is not told, unless it may have been already.
    queue = () if was_quiet and not told.unsure else tuple(told.unsent)
    if "resolved" in route.events and (told.delivered or queue):
        queue += (episode.notice("resolved", episode.closed),)
    return replace(told, queue=queue, transitions=told.transitions | {"resolved"})
