"""The members of a root's or an incident's alert, as messages and reports count them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from reporter.notify.alerts import Alert, Told
from reporter.notify.quiet import Quiet
from reporter.rules.findings import Description, Key, State
from reporter.rules.ordering import natural
from reporter.rules.times import format_age
from reporter.tracking.episodes import Episode
from reporter.tracking.incidents.incident import Incident


def is_counted(episode: Episode, sink: str, told: Told) -> bool:
    """Whether the sink's messages about the object's root or incident count the object."""
    if episode.ignored or told.withheld == Quiet.SILENCED:
        return False
    return bool(told.member_of) or (sink in episode.audience and not episode.strayed)


def members_by_alert(episodes: Iterable[Alert]) -> dict[tuple[str, Key], list[Alert]]:
    """By sink and by root or incident. What fails itself comes before what only waits."""
    members = defaultdict(list)
    grouped = (one for one in episodes if one.group)
    for episode in sorted(grouped, key=lambda one: (one.waits_on is not None, natural(one.key))):
        for sink in {*episode.audience, *episode.told}:
            if is_counted(episode, sink, episode.told_to(sink)):
                for key in episode.groups:
                    members[sink, key].append(episode)
    return members


def described(incident: Incident, members: Sequence[Episode]) -> Description:
    """The incident, with the state and the age of these members."""
    is_blocked = any(one.state is State.BLOCKED and not one.paused for one in members)
    # A member may have been failing in another way before the incident began.
    since = max(incident.began, min(one.clock.since for one in members))
    age = max(one.clock.seen for one in members) - since
    state = State.BLOCKED if is_blocked else State.STALE
    return replace(incident.description, state=state, detail=f"failing for {format_age(age)}")
