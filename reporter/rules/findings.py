"""What the rules find out about one object."""

import sys
from collections.abc import Container
from enum import StrEnum
from typing import Literal, NamedTuple
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.reading.allowed import Word, as_text
from reporter.rules.reading.redact import ShortDigest, safe_name
from reporter.rules.reading.shares import Share
from reporter.rules.sync_windows import Window


class State(StrEnum):
    SYNCED = "synced"
    PENDING = "pending"
    STALE = "stale"
    BLOCKED = "blocked"
    UNKNOWN = "unknown"


STUCK = (State.STALE, State.BLOCKED)
WORST_FIRST = (State.BLOCKED, State.STALE, State.PENDING, State.UNKNOWN, State.SYNCED)
INCIDENT = "Incident"
"""The kind in the key of an incident."""

Counts = dict[State, int]
ListStatus = Literal["ok", "forbidden", "failed"]
Absence = Literal["certain", "unconfirmed", "meaningless"]
"""What it means that an object is not there. Only a file, which may be cut, leaves a doubt."""


class Key(NamedTuple):
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return "/".join(self)

    @property
    def path(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


def key_of(kind: str, namespace: Word, name: Word) -> Key:
    """From names as an object has them."""
    where = sys.intern(safe_name(as_text(namespace)))
    return Key(kind, where, safe_name(as_text(name)) or "(unnamed)")


class Cause(StrEnum):
    """A root that is no object."""

    CYCLE = "(dependency cycle)"
    MISSING_SOURCE = "(missing source)"
    MISSING_DEPENDENCY = "(missing dependency)"
    SHARED_DESTINATION = "(shared destination)"
    SHARED_REPOSITORY = "(shared repository)"
    SHARED_HOST = "(shared host)"
    SHARED_OUTAGE = "(shared outage)"
    SHARED_FAILURE = "(shared failure)"


Root = Key | Cause


class Resource(Struct, frozen=True, gc=False):
    kind: str
    namespace: str
    name: str


class Destination(Struct, frozen=True, gc=False):
    cluster: str
    """A name or a hash. Never a URL."""
    namespace: str | None = None


class Version(Struct, frozen=True, gc=False):
    wanted: str | None
    running: str | None


class File(Struct, frozen=True, gc=False):
    path: str
    """Relative, and inside the repository."""
    line: int | None = None


class Extras(Struct, frozen=True, omit_defaults=True, gc=False):
    """What the operator has chosen to `show`. It is stored as it is, without a codec."""

    diagnosis: str | None = None
    resources: tuple[Resource, ...] = ()
    resource_count: int = 0
    destination: Destination | None = None
    version: Version | None = None
    is_digest: bool = False
    """The revision is that of an artifact, and not a commit."""
    who: str | None = None
    project: str | None = None
    file: File | None = None


NO_EXTRAS = Extras()


class Description(Struct, frozen=True, omit_defaults=True, gc=False):
    """All that a message may say about an object. It is carried whole to the template."""

    state: State
    reason: str | None = None
    revision: str | None = None
    detail: str = ""
    root: Root | None = None
    labels: dict[str, str] = {}
    """Only those under `show_labels`."""
    extras: Extras = NO_EXTRAS
    advice: str | None = None
    """The word by which the next step is looked up, where that of the reason would mislead."""

    @property
    def cause(self) -> str | None:
        return str(self.root) if self.root else None


class Correction(Struct, frozen=True, gc=False):
    """The latest time that the controller undid a change made in the cluster."""

    at: int
    loop_reason: str
    """The reason to give if that goes on and on."""
    deployed: int
    """The last deploy. Corrections before it were of other manifests."""
    counter: int = 0
    """The controller's own count of them, if it keeps one."""


class Age(NamedTuple):
    """The part of a detail that gives an age, so that tracking can put the clock's in its place."""

    by_status: str
    wording: str
    """The same for the clock, with `{}` for its age."""


class Verdict(Struct, frozen=True, gc=False):
    """What one sighting shows. Tracking weighs in the earlier ones."""

    state: State
    reason: str | None = None
    detail: str = ""
    revision: str | None = None
    since: int | None = None
    """Since when it has differed, as far as the status tells."""
    age: Age | None = None
    inherited: bool = False
    """It has the state of its source, which has had its threshold already."""
    patience: float = 0
    """It may take this long, whatever the threshold."""
    doubtful: bool = False
    """`since` may be from before the trouble began, or the status may be about to change."""
    mid_pass: bool = False
    """Flux is trying just now, which hides why the last attempt failed."""
    deployed: int = 0
    """When a deploy last brought it into line."""
    applied: str = ""
    """A hash of the revision that it last applied, for a controller that keeps no history."""
    correction: Correction | None = None
    undecided: bool = False
    """A list that could change it has failed."""
    unready: bool = False
    """It is suspended before it became Ready, so its owner's health check cannot pass."""
    advice: str | None = None
    """The word by which the next step is looked up, where that of the reason would mislead."""
    manual: bool = False
    """Synced, but with auto-sync off."""


SYNCED = Verdict(State.SYNCED)
UNREPORTED = Verdict(State.UNKNOWN, "Unreported", "no usable status")


class Heartbeat(Struct, frozen=True, gc=False):
    """When the controller last wrote the status, and when it should again with nothing new.

    Argo CD states no interval, so for an app `due` is the time of the last comparison.
    """

    last: int
    due: int = 0
    """Zero if that cannot be told."""
    worked_on: tuple[object, ...] = ()
    """The revisions and the last sync, which tell a renewal by the timer from one by a commit."""

    @property
    def work(self) -> str:
        """Only this hash of `worked_on` is stored."""
        return f"{crc32(repr(self.worked_on).encode()):x}"

    @property
    def renewed(self) -> int:
        """When the controller last went through the object, and did not merely note something."""
        return min(self.last, self.due or self.last)

    def is_due_before(self, time: float) -> bool:
        return 0 < self.due < time


class Links(Struct, frozen=True, gc=False):
    """What ties an object to others, and what it tells of them. Never printed."""

    heartbeat: Heartbeat | None = None
    sources: tuple[Key, ...] = ()
    """Nearest first: a release's generated chart, then the repository behind it."""
    dependencies: tuple[Key, ...] = ()
    awaited: tuple[Key, ...] = ()
    """What the controller says that a sync or a health check is waiting for."""
    offered: str = ""
    """The revision that a source has for its consumers."""
    offered_at: int | None = None
    taken: str = ""
    """The revision that it has taken from its nearest source."""
    windows: tuple[Window, ...] = ()
    rollout_moved: int | None = None
    """Of a set with a rolling sync: when any of its apps last took a step, or else zero."""
    project: str | None = None
    shares: tuple[Share, ...] = ()


NO_LINKS = Links()


class Origin(Struct, frozen=True, omit_defaults=True, gc=False):
    """One source of an object's manifests. It is read only for a sink that posts to a forge."""

    url: str = ""
    """Without credentials, as in `ssh://host/path`. Empty for a source that is not in Git."""
    commit: str = ""
    """The whole id of the commit that the object is at. Empty if the status does not give it."""
    last_good: str = ""
    """The last commit that deployed."""
    branch: str = ""
    committed: int = 0
    """When the commit came, where that is known."""
    tried: int = 0
    """When the controller last tried the source, if it may not have seen the commit by then."""
    is_asked: bool = False
    """The forge has been asked for the head of the branch."""

    @property
    def has_moved_on(self) -> bool:
        return self.commit not in ("", self.last_good)


class Finding(Struct, frozen=True, gc=False):
    key: Key
    uid: str
    verdict: Verdict
    threshold: float
    labels: dict[str, str] = {}
    """All of them, for routing. Only those under `show_labels` go any further."""
    template_labels: dict[str, str] = {}
    """The labels that an ApplicationSet gives all its apps. It is routed as they would be."""
    has_own_threshold: bool = False
    ignored: bool = False
    silenced_until: int = 0
    bad_annotations: tuple[str, ...] = ()
    links: Links = NO_LINKS
    source_was_checked: bool = False
    project: str | None = None
    channels: tuple[str, ...] = ()
    """The Slack channels that our annotation asks for, on the object or else on its project."""
    subscribed: tuple[str, ...] = ()
    """Those that Argo CD's notifications are subscribed to, on the object and on its project."""
    root: Root | None = None
    waits: bool = False
    """It is stuck only because its root is, which is then an object."""
    extras: Extras = NO_EXTRAS
    diagnosis: str | None = None
    """With `deep` it is found for grouping, even where it is not shown. It is empty if the
    messages name no cause that we know, and None if there were none to read."""
    shares: tuple[Share, ...] = ()
    origins: tuple[Origin, ...] = ()
    audience: tuple[str, ...] = ()
    """The names of the sinks whose routes take it."""

    @property
    def routing_labels(self) -> dict[str, str]:
        return self.labels | self.template_labels if self.template_labels else self.labels

    @property
    def wanted_channels(self) -> tuple[str, ...]:
        return self.channels or self.subscribed

    def describe(self, shown_labels: Container[str]) -> Description:
        verdict = self.verdict
        shown = (one for one in self.routing_labels.items() if one[0] in shown_labels)
        labels = {name: safe_name(value) for name, value in shown}
        # An episode has an age of its own.
        detail = verdict.detail.replace(", age unknown", "")
        revision, extras = verdict.revision, self.extras
        if isinstance(revision, ShortDigest):
            revision, extras = str(revision), replace(extras, is_digest=True)
        return Description(
            verdict.state,
            verdict.reason,
            revision,
            detail,
            self.root,
            labels,
            extras,
            verdict.advice,
        )
