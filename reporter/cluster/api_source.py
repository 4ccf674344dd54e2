"""Lists from the API server, in pages."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import msgspec

from reporter.cluster.api import Api, ApiError
from reporter.cluster.discovery import Discovery
from reporter.cluster.source import ForbiddenError, Installed, Items, Listing, stand_in_if_cut
from reporter.documents.nesting import cut_json
from reporter.errors import ReporterError
from reporter.rules.findings import Absence
from reporter.rules.kinds import GroupKind, Kind
from reporter.transport.deadline import Deadline, in_background

T = TypeVar("T")

PAGE_SIZE = 500
RESTARTS = 3


class _Position(msgspec.Struct):
    token: str | None = msgspec.field(default=None, name="continue")


class _Page(msgspec.Struct, Generic[T]):
    # No default: an error body must not read as an empty list, which is a mass recovery.
    items: list[T] | None
    metadata: _Position | None = None


class ApiSource:
    absence: Absence = "certain"
    is_live = True

    def __init__(self, api: Api) -> None:
        self.doubts: list[str] = []
        self.present: set[GroupKind] = set()
        self._api = api
        self._unavailable: set[GroupKind] = set()

    def discover(self, kinds: Sequence[Kind], deadline: Deadline) -> list[Installed]:
        found = Discovery(self._api, {kind.group for kind in kinds}, deadline)
        installed = [one for kind in kinds if (one := found.installed(kind))]
        self.present = set(found.served)
        self._unavailable = {one.kind.group_kind for one in installed} - self.present
        return installed

    def read(self, listing: Listing, reduce: Callable[[Items], T], deadline: Deadline) -> list[T]:
        if listing.kind.group_kind in self._unavailable:
            raise ReporterError(
                f"the API {listing.api_version} is unavailable; see kubectl get apiservices"
            )
        for _ in range(1 + RESTARTS):
            try:
                return self._all_pages(listing, reduce, deadline)
            except ApiError as error:
                if error.status == 403:
                    raise ForbiddenError(str(error)) from None
                # With 410 the snapshot has expired. Only starting again gives a consistent list.
                if error.status != 410:
                    raise
        raise ReporterError("the list kept expiring before its last page (HTTP 410)")

    def _all_pages(
        self, listing: Listing, reduce: Callable[[Items], T], deadline: Deadline
    ) -> list[T]:
        within = f"/namespaces/{listing.namespace}" if listing.namespace else ""
        path = f"/apis/{listing.api_version}{within}/{listing.kind.plural}"
        query = {"limit": str(PAGE_SIZE)}
        if listing.selector:
            query["labelSelector"] = listing.selector
        request, reduced = partial(self._api.request, "GET", path, deadline), []
        reply = in_background(partial(request, query=query))
        while True:
            try:
                page = _decode(reply.result(), listing)
            except (msgspec.DecodeError, RecursionError):
                raise ReporterError("the answer is not a complete list") from None
            # The server writes the next page while this one is judged.
            if token := page.metadata and page.metadata.token:
                reply = in_background(partial(request, query=query | {"continue": token}))
            reduced.append(reduce(page.items or ()))
            if not token:
                return reduced
            # Its items point into the reply, which would stay in memory beside the next one.
            del page


def _decode(body: bytes, listing: Listing) -> _Page[Any]:
    """If one item is malformed or too deep, all stay JSON, for each to be decoded alone."""
    try:
        try:
            return msgspec.json.decode(body, type=_Page[listing.kind.fields])  # type: ignore[name-defined]
        except (msgspec.ValidationError, UnicodeDecodeError):
            return msgspec.json.decode(body, type=_Page[msgspec.Raw])
    except RecursionError:
        cut = msgspec.json.decode(cut_json(body), type=_Page[msgspec.Raw])
        return _Page([stand_in_if_cut(bytes(one)) for one in cut.items or ()], cut.metadata)
