"""Paged lists from the API server."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import msgspec

from reporter.cluster.api import Api, ApiError
from reporter.cluster.discovery import discover
from reporter.cluster.list_body import Page
from reporter.cluster.source import ForbiddenError, Items, Listing
from reporter.errors import ReporterError, TransientError
from reporter.rules.findings import Absence
from reporter.rules.kinds import Kind
from reporter.transport.deadline import Deadline

T = TypeVar("T")

PAGE_SIZE = 500
RESTARTS = 3


class ApiSource:
    absence: Absence = "certain"
    is_live = True

    def __init__(self, api: Api, *, cached: bool = False) -> None:
        self.doubts: list[str] = []
        self._api = api
        self._cached = cached

    def discover(self, kinds: Sequence[Kind], deadline: Deadline) -> dict[str, str]:
        return discover(self._api, kinds, deadline)

    def read(self, listing: Listing, reduce: Callable[[Items], T], deadline: Deadline) -> list[T]:
        for _ in range(1 + RESTARTS):
            try:
                return list(self._pages(listing, reduce, deadline))
            except ApiError as error:
                if error.status == 403:
                    raise ForbiddenError(str(error)) from None
                # The snapshot has expired. Only starting again gives a consistent list.
                if error.status != 410:
                    raise
        raise ReporterError("the list kept expiring before its last page (HTTP 410)")

    def _pages(
        self, listing: Listing, reduce: Callable[[Items], T], deadline: Deadline
    ) -> Iterator[T]:
        def consume(chunks: Iterator[bytes]) -> tuple[T, str]:
            page = Page(chunks, listing.fields)
            try:
                return reduce(page), page.token
            except (msgspec.DecodeError, RecursionError):
                raise TransientError("the answer is not a complete list") from None

        within = f"/namespaces/{listing.namespace}" if listing.namespace else ""
        path = f"/apis/{listing.api_version}{within}/{listing.kind.plural}"
        query = {"limit": str(PAGE_SIZE)}
        if listing.selector:
            query["labelSelector"] = listing.selector
        position = {"resourceVersion": "0"} if self._cached else {}
        while True:
            reduced, token = self._api.stream(
                "GET", path, deadline, consume, query=query | position
            )
            yield reduced
            if not token:
                return
            position = {"continue": token}
