"""Splits a list reply into its items while it arrives, so that its size does not matter."""

from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

import msgspec

from reporter.cluster.source import version_number
from reporter.cluster.too_deep import stand_in_if_cut
from reporter.documents.nesting import cut_json
from reporter.rules.allowed import Allowed, Object, Scalar
from reporter.rules.decoder import Item

T = TypeVar("T")

BATCH_BYTES = 128 * 1024
_ITEMS = b'"items":['
_NEXT_ITEM = b',{"apiVersion":'
_CUTS_TRIED = 3


class _Version(Allowed, frozen=True):
    resource_version: Scalar = None


class _Versioned(Allowed, frozen=True):
    metadata: _Version


class _ListMetadata(_Version, frozen=True):
    token: str | None = msgspec.field(default=None, name="continue")


class _List(msgspec.Struct, Generic[T]):
    # No default: an error body must not read as an empty list, which is a mass recovery.
    items: list[T] | None
    metadata: _ListMetadata | None = None


_decode_raw = msgspec.json.Decoder(_List[msgspec.Raw]).decode


class Page:
    """Iterate over it for the items. Its attributes are complete after that."""

    def __init__(self, chunks: Iterable[bytes], fields: type[Object]) -> None:
        self._chunks = chunks
        self._decode_shaped = msgspec.json.Decoder(_List[fields]).decode  # type: ignore[valid-type]
        self.token = ""
        """Where the next page starts."""
        self.version: int | None = None
        self.count = 0
        self.newest = 0
        self.has_versions = True

    def __iter__(self) -> Iterator[Item]:
        for item in self._items():
            version = _version_of(item)
            self.count += 1
            if version is None:
                self.has_versions = False
            elif version > self.newest:
                self.newest = version
            yield item

    def _items(self) -> Iterator[Item]:
        buffer, next_try = bytearray(), BATCH_BYTES
        for chunk in self._chunks:
            buffer += chunk
            if len(buffer) >= next_try:
                yield from self._take_whole_items(buffer)
                next_try = max(BATCH_BYTES, 2 * len(buffer))
        rest = self._decode(buffer)
        if rest.metadata:
            self.token = rest.metadata.token or ""
            self.version = version_number(rest.metadata.resource_version)
        yield from rest.items or ()

    def _decode(self, listing: bytearray) -> _List[Any]:
        """Where one item is malformed, its batch stays raw, for each to be decoded alone."""
        try:
            try:
                return self._decode_shaped(listing)
            except (msgspec.ValidationError, UnicodeDecodeError):
                return _decode_raw(listing)
        except RecursionError:
            cut = _decode_raw(cut_json(bytes(listing)))
            return _List([stand_in_if_cut(bytes(one)) for one in cut.items or ()], cut.metadata)

    def _take_whole_items(self, buffer: bytearray) -> Iterable[Item]:
        """Remove the leading items. A cut that parses as a whole list is a true item boundary."""
        items_at = buffer.find(_ITEMS)
        start, cut = items_at + len(_ITEMS), len(buffer)
        # Entries of managedFields begin like items, but go on differently.
        boundary = bytes(buffer[start : buffer.find(b'"kind":', start, start + 200) + 7])
        boundary = b"," + boundary if boundary.startswith(_NEXT_ITEM[1:]) else _NEXT_ITEM
        for _ in range(_CUTS_TRIED if items_at >= 0 else 0):
            if (cut := buffer.rfind(boundary, start, cut)) < 0:
                break
            try:
                items = self._decode(buffer[:cut] + b"]}").items
            except (msgspec.DecodeError, RecursionError):
                continue
            del buffer[start : cut + 1]
            return items or []
        return []


def _version_of(item: Item) -> int | None:
    try:
        decoded = item if isinstance(item, Object) else msgspec.json.decode(item, type=_Versioned)
    except (ValueError, RecursionError):
        return None
    return version_number(decoded.metadata.resource_version)
