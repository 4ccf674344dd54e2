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

_NOUNS = {"Application": "app", "Kustomization": "Kustomization", "HelmRelease": "Helm release"}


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


def count_in_words(keys: Sequence[Key]) -> str:
    """As in `400 apps`."""
    kinds = {key.kind for key in keys}
    noun = _NOUNS.get(kinds.pop(), "object") if len(kinds) == 1 else "object"
    return f"{len(keys)} {noun}{'' if len(keys) == 1 else 's'}"


def described(incident: Description, members: Sequence[Episode], now: int) -> Description:
    """The incident, with the state, the number and the age of these members."""
    is_blocked = any(one.state is State.BLOCKED and not one.paused for one in members)
    age = format_age(max(now - one.clock.since for one in members))
    detail = f"{count_in_words([one.key for one in members])} affected for {age}"
    return replace(incident, state=State.BLOCKED if is_blocked else State.STALE, detail=detail)
