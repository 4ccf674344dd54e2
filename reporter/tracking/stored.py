"""What one run leaves for the next.

Apart from episodes, which `state/episode_rows.py` packs, these structs are the stored format. A
field may be added, with a default: older releases skip it. Anything else needs a new format number
and a migration.
"""

from collections.abc import Mapping
from copy import deepcopy
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.findings import STUCK, Counts, Key, ListStatus
from reporter.tracking.episodes import Ack, Episode, EpisodeId
from reporter.tracking.history import History
from reporter.tracking.silences import Silences
from reporter.tracking.track import Memory

FORMAT = 1

Trend = dict[str, int]
"""By local date, the most objects that needed a person at once."""


class Spell(Struct):
    """A stretch of time in which the reporter cannot see, or cannot tell."""

    subject: str
    """What is at fault: `cluster`, `frozen`, `kind/NAME` or `sink/NAME`."""
    since: int
    opened_run: int
    detail: str
    ended: int = 0
    queued: list[str] = []
    """The sinks for which its beginning has ever been queued."""
    owed: list[str] = []
    """Those of them to which that has yet to be sent."""
    owed_end: list[str] = []
    """The trackers to which its end has yet to be sent."""


class Lost(Struct):
    """The exceptions to at-least-once delivery, counted since the sink was added."""

    flapping: int = 0
    rejected: int = 0
    expired: int = 0


class SinkRecord(Struct):
    added_run: int
    """The first run with this sink that could read the cluster."""
    silent_start: bool
    """What was stuck by that run is recorded and not announced."""
    digest_since: int
    """The time of its last digest, or of its first run."""
    lost: Lost
    tracks: bool = False
    """It keeps alerts open until they are resolved."""
    absent_since: int = 0
    """Since when the config has lacked it."""
    failing_since: int = 0
    rejected_in_a_row: int = 0
    """Events that it has refused since it last took one."""
    digest_checked: int = 0
    """Up to when the digest's schedule has been looked at. Zero unless it takes the digest."""
    digest_made_up: str = ""
    """The date on which it got a digest that was due on an earlier one."""
    digest_lost: dict[str, Lost] = {}
    """By sink, the losses that its last digest had counted."""
    digest_due: int = 0
    """The scheduled time of the digest that it is owed, if any."""
    digest_counts: dict[str, Counts] | None = None
    """By kind, the counts in its last digest, against which the next shows changes."""
    trend: Trend = {}
    """Of its own objects, if it does not take all."""
    role: Literal["", "owner", "fallback"] = ""
    """An owner has a `match` and alerts, and so takes objects away from a fallback."""
    receiver: str = ""
    """A hash of the key under which its alerts are open, where another cannot close them."""


class KindSummary(Struct):
    kind: str
    status: ListStatus
    counts: Counts
    frozen: int = 0
    grant: str = ""
    """If it is forbidden, where the permission to list it is to be found."""
    unknown: tuple[str, ...] = ()
    """The first few objects whose state is unknown, as NAMESPACE/NAME."""

    @property
    def is_unread(self) -> bool:
        return self.status != "ok" and not any(self.counts.values())


class Claim(Struct, frozen=True):
    """A run that is sending holds this, so that no other sends the same."""

    holder: str
    """A random name for that run."""
    until: int
    until_wall: float
    """The same end on the real clock, which differs under `--now`."""


class StoredState(Struct, kw_only=True):
    format: int = FORMAT
    cluster: str
    former_names: list[tuple[str, int]] = []
    """The cluster's, each with the last run that was made under it."""
    write: str = ""
    """Random for each write, so that a writer can recognise its own."""
    run: int = 0
    """How many runs have been recorded."""
    last_run: int = 0
    gap: int = 0
    """Seconds between the last two runs."""
    last_scan: int = 0
    """The time of the last run that could read the cluster."""
    last_error: str | None = None
    after_loss: bool = False
    """An unreadable state came before this one, so no sink may start silently."""
    claim: Claim | None = None
    scope: str = ""
    """A hash of the last scan's namespaces, selector and kinds."""
    readable: dict[str, list[str]] = {}
    """By kind, the namespaces in which some run could list it."""
    never_read: list[str] = []
    """Kinds that have been installed, and unreadable, since the first run."""
    kinds: list[KindSummary] = []
    """The last scan's counts."""
    unchecked: tuple[str, ...] = ()
    """The kinds that it left out, since no run has had the right to list them."""
    trend: Trend = {}
    sinks: dict[str, SinkRecord] = {}
    silences: Silences = Silences()
    spells: list[Spell] = []
    episodes: list[Episode] = []
    """Oldest first, which is what keeps each object's events in order."""
    memory: Memory = Memory()
    history: History = History()
    """The episodes that were stale or blocked and have ended, for `history_age`."""

    def copy(self) -> "StoredState":
        """One that can be changed without changing this. Episodes never change, and are shared."""
        return replace(deepcopy(replace(self, episodes=[])), episodes=list(self.episodes))

    def open_episodes(self) -> dict[Key, Episode]:
        return {episode.key: episode for episode in self.episodes if not episode.closed}

    def stuck_objects(self) -> list[Episode]:
        """The open episodes that are stale or blocked. An incident is not an object."""
        open_ones = (one for one in self.episodes if not (one.closed or one.is_incident))
        return [episode for episode in open_ones if episode.state in STUCK]

    def acknowledge(self, acks: Mapping[EpisodeId, Ack], now: int) -> None:
        for index, episode in enumerate(self.episodes):
            if (ack := acks.get(episode.id)) and not episode.closed:
                used = ack.reactions or (episode.ack.reactions if episode.ack else ())
                self.episodes[index] = replace(
                    episode, ack=replace(ack, reactions=used), hushed=now
                )

    def name_at(self, run: int) -> str:
        """What is open at a receiver under a former name must be closed under that name."""
        return next((name for name, last in self.former_names if run <= last), self.cluster)
