"""Lists from the API server: from its watch cache where that is safe, else in pages from etcd."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from reporter.cluster.api import Api, ApiError
from reporter.cluster.discovery import discover
from reporter.cluster.list_body import Page
from reporter.cluster.source import ForbiddenError, Installed, Items, Listing
from reporter.errors import ReporterError, TransientError
from reporter.logs import log
from reporter.rules.findings import Absence
from reporter.rules.kinds import GroupKind, Kind
from reporter.rules.redact import fingerprint
from reporter.tracking.bookmarks import DISTRUST_SECONDS, Bookmark, Extent
from reporter.transport.deadline import Deadline

T = TypeVar("T")

PAGE_SIZE = 500
RESTARTS = 3


class ApiSource:
    absence: Absence = "certain"
    is_live = True

    def __init__(self, api: Api, *, cached: bool | None = None, consistent: bool = False) -> None:
        """`cached` is whether to always or never use the cache. Unset, bookmarks decide."""
        self.doubts: list[str] = []
        self.present: set[GroupKind] = set()
        self.bookmarks: dict[str, Bookmark] = {}
        self._api = api
        self._cached = False if consistent else cached
        self._now = 0
        self._revision = 0
        self._revision_lock = threading.Lock()

    def resume(self, bookmarks: Mapping[str, Bookmark], now: int) -> None:
        self._now = now
        # A list of any version may get ahead of the bookmarks, which then promise nothing.
        if not self._cached:
            self.bookmarks = {key: one for key, one in bookmarks.items() if one.is_needed(now)}

    def discover(self, kinds: Sequence[Kind], deadline: Deadline) -> list[Installed]:
        installed, self.present = discover(self._api, kinds, deadline)
        return installed

    def read(self, listing: Listing, reduce: Callable[[Items], T], deadline: Deadline) -> list[T]:
        key = fingerprint(_path(listing), listing.selector, length=12)
        bookmark = self.bookmarks.get(key)
        if self._cached is None and bookmark and bookmark.allows_cache(self._now):
            try:
                return self._from_cache(key, listing, reduce, deadline)
            except ReporterError as doubt:
                log.debug("listing %s from etcd after all: %s", listing.kind.name, doubt)
                if isinstance(doubt, TransientError) and doubt.status == 429:
                    deadline.sleep(doubt.retry_after or 0)
        reduced, extent = self._whole_list(listing, reduce, deadline)
        earlier = self.bookmarks.pop(key, None)
        if extent and not self._cached:
            distrusted_until = earlier.distrusted_until if earlier else 0
            self.bookmarks[key] = Bookmark(extent, self._now, distrusted_until)
        return reduced

    def _from_cache(
        self, key: str, listing: Listing, reduce: Callable[[Items], T], deadline: Deadline
    ) -> list[T]:
        """Raises on any doubt. There is no second attempt, since etcd is the fallback."""
        bookmark = self.bookmarks[key]
        # The newest object is a version that every cache reaches; the list's own may not be.
        # There is no limit, because some servers send a paged list to etcd.
        query = {
            "resourceVersion": str(bookmark.extent.newest),
            "resourceVersionMatch": "NotOlderThan",
        }
        reduced, page = self._page(listing, query, reduce, deadline, retry=False)
        extent = _extent([page])
        if extent is None or page.token:
            raise ReporterError("the answer is not one whole list with a version")
        if extent.is_older_than(bookmark.extent):
            raise ReporterError("the cache is behind the previous run")
        moved = bookmark.moved_to(extent)
        revision = self._etcd_revision(listing, moved.extent.version, deadline)
        if revision < extent.version:
            self.bookmarks[key] = replace(bookmark, distrusted_until=self._now + DISTRUST_SECONDS)
            log.warning(
                "the API server's cache of %s is ahead of etcd, and is avoided for a day; "
                "if etcd was restored, restart the API servers",
                listing.kind.name,
            )
        if revision < moved.extent.version:
            raise ReporterError("etcd has gone back to an earlier revision")
        self.bookmarks[key] = moved
        return [reduced]

    def _etcd_revision(self, listing: Listing, expected: int, deadline: Deadline) -> int:
        """A consistent list of one object gives it. One answer usually serves the whole run."""
        with self._revision_lock:
            if self._revision < expected:
                everything = listing._replace(selector="")
                _, page = self._page(everything, {"limit": "1"}, list, deadline, retry=False)
                if page.version is None:
                    raise ReporterError("the answer has no version")
                self._revision = page.version
            return self._revision

    def _whole_list(
        self, listing: Listing, reduce: Callable[[Items], T], deadline: Deadline
    ) -> tuple[list[T], Extent | None]:
        for _ in range(1 + RESTARTS):
            try:
                pages = list(self._pages(listing, reduce, deadline))
            except ApiError as error:
                if error.status == 403:
                    raise ForbiddenError(str(error)) from None
                # The snapshot has expired. Only starting again gives a consistent list.
                if error.status != 410:
                    raise
            else:
                return [reduced for reduced, _ in pages], _extent([page for _, page in pages])
        raise ReporterError("the list kept expiring before its last page (HTTP 410)")

    def _pages(
        self, listing: Listing, reduce: Callable[[Items], T], deadline: Deadline
    ) -> Iterator[tuple[T, Page]]:
        position = {"resourceVersion": "0"} if self._cached else {}
        while True:
            query = {"limit": str(PAGE_SIZE)} | position
            reduced, page = self._page(listing, query, reduce, deadline)
            yield reduced, page
            if not page.token:
                return
            position = {"continue": page.token}

    def _page(
        self,
        listing: Listing,
        query: dict[str, str],
        reduce: Callable[[Items], T],
        deadline: Deadline,
        *,
        retry: bool = True,
    ) -> tuple[T, Page]:
        def consume(chunks: Iterator[bytes]) -> tuple[T, Page]:
            page = Page(chunks, listing.fields)
            try:
                return reduce(page), page
            except (msgspec.DecodeError, RecursionError):
                raise TransientError("the answer is not a complete list") from None

        if listing.selector:
            query = query | {"labelSelector": listing.selector}
        return self._api.stream("GET", _path(listing), deadline, consume, query=query, retry=retry)


def _path(listing: Listing) -> str:
    within = f"/namespaces/{listing.namespace}" if listing.namespace else ""
    return f"/apis/{listing.api_version}{within}/{listing.kind.plural}"


def _extent(pages: Sequence[Page]) -> Extent | None:
    """None where versions are not numbers, so that they cannot be compared."""
    version = pages[0].version
    if version is None or not all(page.has_versions for page in pages):
        return None
    return Extent(version, max(page.newest for page in pages), sum(page.count for page in pages))
