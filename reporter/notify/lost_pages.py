"""Resolves the pages of incidents and roots that may have been open when a state was lost.

A first run cannot know which pages are open. So it notes the names under which each failing object
may have been paged, and each name is resolved once its objects have recovered. PagerDuty ignores
a name that it does not know.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from reporter.notify.alerts import Alert, Bundle, Told
from reporter.notify.run import Run
from reporter.notify.stored import PossiblePage, StoredState
from reporter.rules.findings import INCIDENT, Description, Key, State
from reporter.tracking.incidents.failures import Suspect, is_failing
from reporter.tracking.incidents.incident import names_from, possible_names

# Incidents of one name are numbered, and more than this many are seldom open at once.
NUMBERS_TRIED = 3


def resolve_lost_pages(stored: StoredState, run: Run) -> StoredState:
    sinks, bundles, episodes = dict(stored.sinks), list(stored.bundles), stored.open_episodes()
    for route in (one for one in run.policy.all_routes if one.is_pager):
        sink, pages = route.name, sinks[route.name].possible_pages
        if not run.last.last_scan:
            pages = _possible_pages([one for one in episodes.values() if sink in one.audience], run)
        if not pages:
            continue
        remaining = [
            PossiblePage(page.key, tuple(key for key in page.members if key in episodes))
            for page in pages
        ]
        sinks[sink] = replace(sinks[sink], possible_pages=[one for one in remaining if one.members])
        # An alert that is open under the same name is resolved when its own time comes.
        in_use = {one.key for one in stored.alerts if one.told_to(sink).is_open and not one.closed}
        ended = (key for page in remaining if not page.members for key in _numbered(page.key))
        bundles += [_ended(key, sink, stored, run.now) for key in ended if key not in in_use]
    return replace(stored, sinks=sinks, bundles=bundles)


def _possible_pages(episodes: list[Alert], run: Run) -> list[PossiblePage]:
    members, own = defaultdict(list), {one.key for one in episodes}
    for episode in episodes:
        if episode.waits_on and episode.waits_on not in own:
            members[episode.waits_on].append(episode.key)
        fails_itself = is_failing(episode, run.scan) and not (episode.paused or episode.waits_on)
        if episode.failure and fails_itself:
            for name in sorted(
                possible_names(Suspect(run.sightings[episode.key], episode.failure))
            ):
                members[Key(INCIDENT, "", name)].append(episode.key)
        elif episode.incident:
            members[episode.incident].append(episode.key)
    return [PossiblePage(key, tuple(some)) for key, some in members.items()]


def _numbered(key: Key) -> Iterator[Key]:
    return islice(names_from(key.name), NUMBERS_TRIED) if key.kind == INCIDENT else iter([key])


def _ended(key: Key, sink: str, stored: StoredState, now: int) -> Bundle:
    said = Description(State.STALE)
    return Bundle(
        key=key,
        opened=now,
        opened_run=stored.run,
        description=said,
        closed=now,
        outcome="synced",
        told={sink: Told(recorded=said)},
    )
