"""Splits a list reply into its items while it arrives, so that its size does not matter."""

from collections.abc import Iterable, Iterator

import msgspec

BATCH_BYTES = 512 * 1024
_ITEMS = b'"items":['
_NEXT_ITEM = b',{"apiVersion":'
_CUTS_TRIED = 3


class _ListMetadata(msgspec.Struct):
    token: str | None = msgspec.field(default=None, name="continue")


class _List(msgspec.Struct):
    # No default: an error body must not read as an empty list, which is a mass recovery.
    items: list[msgspec.Raw] | None
    metadata: _ListMetadata | None = None


_decode_list = msgspec.json.Decoder(_List).decode


class Page:
    """Iterate over it for the items; `token` then says where the next page starts."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = chunks
        self.token = ""

    def __iter__(self) -> Iterator[msgspec.Raw]:
        buffer, next_try = bytearray(), BATCH_BYTES
        for chunk in self._chunks:
            buffer += chunk
            if len(buffer) >= next_try:
                yield from _take_whole_items(buffer)
                next_try = max(BATCH_BYTES, 2 * len(buffer))
        rest = _decode_list(buffer)
        self.token = (rest.metadata and rest.metadata.token) or ""
        yield from rest.items or ()


def _take_whole_items(buffer: bytearray) -> list[msgspec.Raw]:
    """Remove the leading items. A cut that parses as a whole list is a true item boundary."""
    start = buffer.find(_ITEMS) + len(_ITEMS)
    cut = len(buffer)
    for _ in range(_CUTS_TRIED):
        cut = buffer.rfind(_NEXT_ITEM, start, cut)
        if cut < 0 or start < len(_ITEMS):
            break
        candidate = buffer[:cut]
        candidate += b"]}"
        try:
            items = _decode_list(candidate).items
        except msgspec.DecodeError:
            continue
        del buffer[start : cut + 1]
        return items or []
    return []
