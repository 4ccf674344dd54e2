"""Whether one sink needs a notice of one alert, and what it knows afterwards."""

from msgspec.structs import replace

from reporter.notify.alerts import Alert, Notice, Told, Transition
from reporter.notify.quiet import Quiet
from reporter.notify.routes import Route
from reporter.notify.stored import SinkRecord
from reporter.rules.findings import STUCK, Description, State
from reporter.rules.reasons import traits


def needs_notice(alert: Alert, route: Route, sink: SinkRecord, now: int) -> Notice | Quiet:
    """Decides for an open alert. `inhibit` may still hold the notice back."""
    told = alert.told_to(route.name)
    if transition := _untold_transition(alert.description, told):
        existing = alert.changed_run <= sink.added_run and not told.announced
        if existing and sink.silent_start and not told.went_elsewhere:
            return Quiet.RECORDED
        existing = existing or told.went_elsewhere
        return Notice(transition, now, alert.description, alert.previous, existing)
    if alert.state in STUCK and is_reminder_due(told, route, now):
        return Notice("reminder", now, alert.description, alert.previous)
    return Quiet.NOTHING_NEW


def is_reminder_due(told: Told, route: Route, now: int) -> bool:
    has_heard = told.delivered or (told.recorded and told.announced)
    if not has_heard or told.queue or "reminder" not in route.events:
        return False
    return told.is_owed_reminder or 0 < route.remind_every <= now - told.last_told


def _untold_transition(said: Description, told: Told) -> Transition | None:
    if said.state not in STUCK:
        return None
    if _state(said) not in told.transitions:
        return _state(said)
    if traits(said.reason).pause or "failure" in told.transitions:
        return None
    # Someone who heard "suspended" and shrugged must still hear that it has since failed.
    follows_pause = told.was_paused if said.state is State.BLOCKED else told.last_was_pause
    return "failure" if follows_pause or _fails_anew(told.recorded, said) else None


def _fails_anew(found: Description | None, said: Description) -> bool:
    """Whether it fails in another way than the sink's first run recorded, and at another
    revision."""
    if found is None or (found.revision and found.revision == said.revision):
        return False
    diagnoses = {found.extras.diagnosis, said.extras.diagnosis} - {None}
    return found.reason != said.reason or len(diagnoses) > 1


def _state(said: Description) -> Transition:
    return "blocked" if said.state is State.BLOCKED else "stale"


def told_after(decision: Notice | Quiet, alert: Alert, told: Told, route: Route, now: int) -> Told:
    said = alert.description
    if isinstance(decision, Notice) and decision.transition == "reminder":
        return replace(told, queue=(decision,))
    if isinstance(decision, Notice):
        queue = _queue_with(decision, told, route)
        told = replace(told, queue=queue, recorded=None, went_elsewhere=False)
        return _dealt_with(told, decision.transition, said)
    if decision is Quiet.RECORDED:
        return _dealt_with(replace(told, recorded=said, last_told=now), _state(said), said)
    return told if decision is Quiet.NOTHING_NEW else replace(told, withheld=decision)


def _queue_with(announcement: Notice, told: Told, route: Route) -> tuple[Notice, ...]:
    if not (route.is_pager and told.is_open):
        return (*told.unsent, announcement)
    if not told.is_only_a_pause:
        return told.queue
    # A second trigger would not raise the urgency of a pause's page, so the failure gets a new one.
    may_be_open = told.delivered or told.unsure
    return (Notice("resolved", announcement.at), announcement) if may_be_open else (announcement,)


def _dealt_with(told: Told, transition: Transition, said: Description) -> Told:
    is_pause = traits(said.reason).pause
    return replace(
        told,
        transitions=told.transitions | {transition},
        was_paused=told.was_paused or is_pause,
        last_was_pause=is_pause,
    )


def told_after_closing(
    told: Told, route: Route, at: int, *, takes_end: bool, is_quiet: bool
) -> Told:
    """The end is queued for a sink that has heard of the alert, or is about to."""
    # Nothing stays open in a chat, so a message that may have arrived there needs no closing.
    told = replace(told, unsure=False) if route.is_chat else told
    if "resolved" in told.transitions:
        return told
    # What ended while it was kept quiet is not told, unless it may have been already.
    queue = () if is_quiet and not told.unsure else tuple(told.unsent)
    # A silent first run may follow a lost state, and then what it found is open at the receiver.
    if takes_end and (told.delivered or queue or (route.tracks and told.recorded)):
        queue += (Notice("resolved", at),)
    return replace(told, queue=queue, transitions=told.transitions | {"resolved"})
