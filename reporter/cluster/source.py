"""What a scan needs from a cluster, or from files that stand in for one."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import msgspec

from reporter.documents.nesting import CUT_JSON
from reporter.errors import ReporterError
from reporter.rules.findings import Absence
from reporter.rules.kinds import GroupKind, Kind
from reporter.rules.reading.allowed import TooDeep
from reporter.rules.reading.decoder import Item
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


class ForbiddenError(ReporterError):
    pass


class Source(Protocol):
    absence: Absence
    doubts: list[str]
    """Why it may lack objects that exist."""
    is_live: bool
    present: set[GroupKind]
    """After discovery: the kinds that are there, wanted or not."""

    def discover(self, kinds: Sequence[Kind], deadline: Deadline) -> list[Installed]:
        """Those of the kinds that are installed, or may be. Reading one of the latter fails."""

    def read(self, listing: Listing, reduce: Callable[[Items], T], deadline: Deadline) -> list[T]:
        """One complete list, each page reduced. A page that is read again is reduced again."""


def stand_in_if_cut(json: bytes) -> Item:
    """Only the identity is kept of an object whose deepest parts were cut off."""
    try:
        return msgspec.json.decode(json, type=TooDeep) if CUT_JSON in json else json
    except ValueError:
        # Its metadata is malformed as well, which makes it unknown anyway.
        return json
