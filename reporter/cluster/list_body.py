"""Splits a list reply into its items while it arrives, so that its size does not matter."""

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

import msgspec

from reporter.rules.allowed import Object

T = TypeVar("T")

BATCH_BYTES = 128 * 1024
_ITEMS = b'"items":['
_NEXT_ITEM = b',{"apiVersion":'
_CUTS_TRIED = 3


class _ListMetadata(msgspec.Struct):
    token: str | None = msgspec.field(default=None, name="continue")


class _List(msgspec.Struct, Generic[T]):
    # No default: an error body must not read as an empty list, which is a mass recovery.
    items: list[T] | None
    metadata: _ListMetadata | None = None


_decode_raw = msgspec.json.Decoder(_List[msgspec.Raw]).decode


class Page:
    """Iterate over it for the items; `token` then says where the next page starts."""

    def __init__(self, chunks: Iterable[bytes], fields: type[Object]) -> None:
        self._chunks = chunks
        self._decode_shaped = msgspec.json.Decoder(_List[fields]).decode  # type: ignore[valid-type]
        self.token = ""

    def __iter__(self) -> Iterator[Object | msgspec.Raw]:
        buffer, next_try = bytearray(), BATCH_BYTES
        for chunk in self._chunks:
            buffer += chunk
            if len(buffer) >= next_try:
                yield from self._take_whole_items(buffer)
                next_try = max(BATCH_BYTES, 2 * len(buffer))
        rest = self._decode(buffer)
        self.token = (rest.metadata and rest.metadata.token) or ""
        yield from rest.items or ()

    def _decode(self, listing: bytearray) -> _List[Object] | _List[msgspec.Raw]:
        """Where one item is malformed, its batch stays raw, for each to be decoded alone."""
        try:
            return self._decode_shaped(listing)
        except (msgspec.ValidationError, UnicodeDecodeError):
            return _decode_raw(listing)

    def _take_whole_items(self, buffer: bytearray) -> Iterable[Object | msgspec.Raw]:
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
            except msgspec.DecodeError:
                continue
            del buffer[start : cut + 1]
            return items or []
        return []
