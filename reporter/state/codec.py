"""The stored state as bytes: compressed JSON."""

import gzip
import lzma
import zlib

import msgspec
from msgspec.structs import asdict, replace

from reporter.errors import ReporterError
from reporter.state.episode_rows import pack, unpack
from reporter.tracking.silences import Silence, Silences
from reporter.tracking.stored import FORMAT, StoredState

MAX_JSON_BYTES = 512 * 1024**2
_GZIP_MAGIC = b"\x1f\x8b"
_XZ_MAGIC = b"\xfd7zXZ\0"
_XZ_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": 1024**2, "pb": 0}]


class UnreadableError(ReporterError):
    def __init__(self) -> None:
        super().__init__("it is empty, truncated or not a drift-reporter state")


class _Header(msgspec.Struct):
    format: int


class _Packed(StoredState, kw_only=True):
    silences: list[Silence] = []  # type: ignore[assignment]
    episodes: list[msgspec.Raw] = []  # type: ignore[assignment]


def encode(stored: StoredState, room: int) -> bytes:
    """gzip is quick. xz is smaller, and is used only where that decides whether it fits."""
    plain = msgspec.json.encode(replace(stored, episodes=list(map(pack, stored.episodes))))
    packed = gzip.compress(plain, compresslevel=6, mtime=0)
    return packed if len(packed) <= room else lzma.compress(plain, filters=_XZ_FILTERS)


def decode(data: bytes) -> StoredState:
    try:
        plain = _decompressed(data)
        found = msgspec.json.decode(plain, type=_Header).format
        if found > FORMAT:
            raise ReporterError(
                f"it has format {found}, and this release reads up to {FORMAT}; "
                "upgrade drift-reporter, or discard it with `state reset --force`"
            )
        packed = msgspec.json.decode(plain, type=_Packed)
        episodes, silences = list(map(unpack, packed.episodes)), Silences(packed.silences)
        return replace(StoredState(**asdict(packed)), episodes=episodes, silences=silences)
    except (ValueError, RecursionError, zlib.error, lzma.LZMAError):
        raise UnreadableError from None


def _decompressed(data: bytes) -> bytes:
    if not data.startswith((_GZIP_MAGIC, _XZ_MAGIC)):
        return data
    is_gzip = data.startswith(_GZIP_MAGIC)
    stream = zlib.decompressobj(wbits=31) if is_gzip else lzma.LZMADecompressor()
    plain = stream.decompress(data, MAX_JSON_BYTES)
    if not stream.eof:
        raise UnreadableError
    return plain
