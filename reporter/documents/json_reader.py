"""Reads one JSON document, JSON Lines or concatenated JSON."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from reporter.documents.nesting import MAX_DEPTH, TOO_DEEP
from reporter.documents.text import Text
from reporter.documents.yaml_reader import quoted_key

_NOT_SPACE = re.compile(r"[^ \t\r\n]")


def json_documents(text: Text) -> Iterator[tuple[int, Any]]:
    """Yield each document and its first line. `items` is an iterator, to keep memory low."""
    for line, raw in list(_checked_documents(text)):
        outline = _decode(text, raw, list[msgspec.Raw] | dict[str, msgspec.Raw])
        if isinstance(outline, list):
            yield line, (_decode(text, item) for item in outline)
        else:
            yield line, {key: _field(text, key, value) for key, value in outline.items()}


def _field(text: Text, key: str, raw: msgspec.Raw) -> Any:
    if key == "items" and memoryview(raw)[0] == ord("["):
        return (_decode(text, item) for item in _decode(text, raw, list[msgspec.Raw]))
    return _decode(text, raw)


def _decode(text: Text, raw: memoryview | msgspec.Raw, shape: Any = Any) -> Any:
    try:
        return msgspec.json.decode(raw, type=shape)
    except msgspec.DecodeError:
        raise text.error(None, "not valid JSON: check its numbers and its \\u escapes") from None


def _checked_documents(text: Text) -> Iterator[tuple[int, memoryview]]:
    """msgspec sees neither a duplicate key nor a document's end, so the json module goes first."""
    decoder = json.JSONDecoder(object_pairs_hook=_object_depth, parse_int=str)
    # As Latin-1, a character's offset is a byte's.
    source, line, start, end = text.utf8.decode("latin-1"), 1, 0, 0
    while found := _NOT_SPACE.search(source, end):
        line, start = line + source.count("\n", start, found.start()), found.start()
        try:
            outline, end = decoder.raw_decode(source, start)
            depth = _depth([outline])
        except json.JSONDecodeError as error:
            rest = source[error.pos :].strip()
            is_cut = not rest or ("\n" not in rest and rest[-1] not in "}]")
            cause = "it ends early, so it may be truncated" if is_cut else "check the syntax"
            raise text.error(error.lineno, f"not valid JSON: {cause}") from None
        except KeyError as error:
            key = quoted_key(error.args[0])
            raise text.error(line, f"duplicate key {key} in the JSON that begins here") from None
        except RecursionError:
            depth = MAX_DEPTH + 1
        if not 0 < depth <= MAX_DEPTH:
            raise text.error(line, TOO_DEEP if depth else "holds JSON that is not an object")
        yield line, memoryview(text.utf8)[start:end]


def _object_depth(pairs: list[tuple[str, Any]]) -> int:
    """Takes the object's place, so that the check keeps nothing in memory."""
    if len(fields := dict(pairs)) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return 1 + _depth(fields.values())


def _depth(values: Iterable[Any]) -> int:
    deepest = 0
    for value in values:
        if type(value) in (int, list):
            deepest = max(deepest, value if type(value) is int else 1 + _depth(value))
    return deepest
