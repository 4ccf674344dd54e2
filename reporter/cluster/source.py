"""What a scan needs from a cluster, or from files that stand in for one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

from reporter.errors import ReporterError
from reporter.rules.allowed import Object, Scalar
from reporter.rules.decoder import Item
from reporter.rules.findings import Absence
from reporter.rules.kinds import GroupKind, Kind
from reporter.tracking.bookmarks import Bookmark
from reporter.transport.deadline import Deadline

T = TypeVar("T")

Items = Iterable[Item]


class Installed(NamedTuple):
    kind: Kind
    """With the plural and the scope that it has here."""
    api_version: str


class Listing(NamedTuple):
    kind: Kind
    api_version: str
    namespace: str
    """Empty for all."""
    selector: str
    fields: type[Object]


def version_number(resource_version: Scalar) -> int | None:
    text = str(resource_version)
    return int(text) if text.isdecimal() and len(text) < 20 else None


class ForbiddenError(ReporterError):
    pass


class Source(Protocol):
    absence: Absence
    doubts: list[str]
    """Why it may lack objects that exist."""
    is_live: bool
    present: set[GroupKind]
    """After discovery: the kinds that are there, wanted or not."""
    bookmarks: dict[str, Bookmark]
    """What the next run needs, so as to read nothing older than this one did."""

    def resume(self, bookmarks: Mapping[str, Bookmark], now: int) -> None:
        """Read nothing older than the run that left these."""

    def discover(self, kinds: Sequence[Kind], deadline: Deadline) -> list[Installed]:
        """Those of the kinds that are installed."""

    def read(self, listing: Listing, reduce: Callable[[Items], T], deadline: Deadline) -> list[T]:
        """One complete list, each page reduced. A page that is read again is reduced again."""
