"""The stored state as bytes: compressed JSON."""

import lzma
import zlib

import msgspec
from msgspec.structs import asdict, replace

from reporter.errors import ReporterError
from reporter.state.episode_rows import pack, unpack
from reporter.tracking.episodes import Episode
from reporter.tracking.silences import Silence, Silences
from reporter.tracking.stored import FORMAT, StoredState

MAX_JSON_BYTES = 512 * 1024**2
_ROWS_AT_ONCE = 200
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_WINDOW = 31
_XZ_MAGIC = b"\xfd7zXZ\0"
_XZ_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": 1024**2, "pb": 0}]


class UnreadableError(ReporterError):
    def __init__(self) -> None:
        super().__init__("it is empty, truncated or not a drift-reporter state")


class _Header(msgspec.Struct):
    format: int


class _Packed(StoredState, kw_only=True):
    format: int
    silences: list[Silence] = []  # type: ignore[assignment]
    episodes: list[msgspec.Raw] = []  # type: ignore[assignment]


class Encoder:
    """A run that is sending writes every few seconds, so what has not changed is packed once."""

    def __init__(self) -> None:
        # Each episode is kept beside its row, so that no other object can be given its id.
        self._rows: dict[int, tuple[Episode, bytes]] = {}

    def encode(self, stored: StoredState, room: int) -> bytes:
        """gzip is quick. xz is smaller, and is used only where that decides whether it fits."""
        for replaced in self._rows.keys() - map(id, stored.episodes):
            del self._rows[replaced]
        packed = self._compressed(stored, zlib.compressobj(6, wbits=_GZIP_WINDOW))
        if len(packed) > room:
            return self._compressed(stored, lzma.LZMACompressor(filters=_XZ_FILTERS))
        return packed

    def _compressed(
        self, stored: StoredState, stream: "zlib._Compress | lzma.LZMACompressor"
    ) -> bytes:
        """In batches, so that the JSON is not in memory twice."""
        rest = msgspec.json.encode({k: v for k, v in asdict(stored).items() if k != "episodes"})
        parts = [stream.compress(rest[:-1] + b',"episodes":[')]
        for start in range(0, len(stored.episodes), _ROWS_AT_ONCE):
            rows = map(self._row, stored.episodes[start : start + _ROWS_AT_ONCE])
            parts.append(stream.compress(b"," * bool(start) + b",".join(rows)))
        return b"".join([*parts, stream.compress(b"]}"), stream.flush()])

    def _row(self, episode: Episode) -> bytes:
        if id(episode) not in self._rows:
            self._rows[id(episode)] = episode, pack(episode)
        return self._rows[id(episode)][1]


def encode(stored: StoredState, room: int) -> bytes:
    return Encoder().encode(stored, room)


def decode(data: bytes) -> StoredState:
    try:
        plain = _decompressed(data)
        packed = _parsed(plain)
        episodes, silences = list(map(unpack, packed.episodes)), Silences(packed.silences)
        return replace(StoredState(**asdict(packed)), episodes=episodes, silences=silences)
    except (ValueError, RecursionError, zlib.error, lzma.LZMAError):
        raise UnreadableError from None


def _parsed(plain: bytes) -> _Packed:
    try:
        packed = msgspec.json.decode(plain, type=_Packed)
    except msgspec.ValidationError:
        # A later format may have any shape, and must not be set aside as unreadable.
        _refuse_later(msgspec.json.decode(plain, type=_Header).format)
        raise
    _refuse_later(packed.format)
    return packed


def _refuse_later(found: int) -> None:
    if found > FORMAT:
        raise ReporterError(
            f"it has format {found}, and this release reads up to {FORMAT}; "
            "upgrade drift-reporter, or discard it with `state reset --force`"
        )


def _decompressed(data: bytes) -> bytes:
    if not data.startswith((_GZIP_MAGIC, _XZ_MAGIC)):
        return data
    is_gzip = data.startswith(_GZIP_MAGIC)
    stream = zlib.decompressobj(wbits=_GZIP_WINDOW) if is_gzip else lzma.LZMADecompressor()
    plain = stream.decompress(data, MAX_JSON_BYTES)
    if not stream.eof:
        raise UnreadableError
    return plain
