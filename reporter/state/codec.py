"""The stored state as bytes: compressed JSON."""

import gzip
import lzma
import zlib
from collections.abc import Callable
from io import BytesIO
from typing import Any

import msgspec

from reporter.errors import ReporterError
from reporter.notify.stored import FORMAT, StoredState
from reporter.state import format_1, format_2

MAX_JSON_BYTES = 512 * 1024**2
_READERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7": lzma.open}
_XZ_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": 1024**2, "pb": 0}]
_MIGRATIONS = {1: format_1.migrated, 2: format_2.migrated}
_DAMAGE = ValueError, LookupError, TypeError, RecursionError, OSError, EOFError


class UnreadableError(ReporterError):
    def __init__(self) -> None:
        super().__init__("it is empty, truncated or not a drift-reporter state")


class _Header(msgspec.Struct):
    format: int


def encode(stored: StoredState, room: int) -> bytes:
    """gzip is quick. xz is smaller, and is used only where that decides whether it fits."""
    plain = msgspec.json.encode(stored)
    packed = gzip.compress(plain, 6, mtime=0)
    return packed if len(packed) <= room else lzma.compress(plain, filters=_XZ_FILTERS)


def decode(data: bytes) -> StoredState:
    try:
        plain = data
        if reader := _READERS.get(data[:2]):
            plain = reader(BytesIO(data)).read(MAX_JSON_BYTES)
        # A later format may have any shape, and must not be set aside as unreadable.
        found = msgspec.json.decode(plain, type=_Header).format
        if found > FORMAT:
            raise ReporterError(
                f"it has format {found}, and this release reads up to {FORMAT}; "
                "upgrade drift-reporter, or discard it with `state reset --force`"
            )
        if found == FORMAT:
            return msgspec.json.decode(plain, type=StoredState)
        older = msgspec.json.decode(plain)
        while older["format"] < FORMAT:
            older = _MIGRATIONS[older["format"]](older)
        return msgspec.convert(older, StoredState)
    except (*_DAMAGE, zlib.error, lzma.LZMAError):
        raise UnreadableError from None
