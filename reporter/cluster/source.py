"""What a scan needs from a cluster, or from files that stand in for one."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from reporter.errors import ReporterError
from reporter.rules.allowed import Object
from reporter.rules.decoder import Item
from reporter.rules.findings import Absence
from reporter.rules.kinds import Kind
from reporter.transport.deadline import Deadline

T = TypeVar("T")

Items = Iterable[Item]


class Listing(NamedTuple):
    kind: Kind
    api_version: str
    namespace: str
    """Empty for all."""
    selector: str
    fields: type[Object]


class ForbiddenError(ReporterError):
    pass


class Source(Protocol):
    absence: Absence
    doubts: list[str]
    """Why it may lack objects that exist."""
    is_live: bool

    def discover(self, kinds: Sequence[Kind], deadline: Deadline) -> dict[str, str]:
        """The API version of each kind that is installed."""

    def read(self, listing: Listing, reduce: Callable[[Items], T], deadline: Deadline) -> list[T]:
        """One complete list, each page reduced. A page that is read again is reduced again."""
