"""Reads one JSON document, JSON Lines or concatenated JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from reporter.documents.nesting import JSON_TOKEN, MAX_DEPTH, TOO_DEEP
from reporter.documents.text import Text
from reporter.documents.yaml_reader import quoted_key
from reporter.errors import UsageError

_START = re.compile(rb'\s*(?:\[\s*)*(?:\{\s*["}]|\]|[\[{]\s*\Z)')
_NOT_SPACE = re.compile(r"[^ \t\r\n]")


def looks_like_json(text: Text) -> bool:
    return _START.match(text.utf8) is not None


def json_documents(text: Text) -> Iterator[tuple[int, Any]]:
    """Yield each document and its first line. `items` is an iterator, to keep memory low."""
    for line, raw in list(_checked_documents(text)):
        if _is_array(raw):
            yield line, _each(text, raw)
            continue
        fields = _decode(text, raw, dict[str, msgspec.Raw])
        if "items" in fields and _is_array(fields["items"]):
            rest = {key: _decode(text, part) for key, part in fields.items() if key != "items"}
            yield line, rest | {"items": _each(text, fields["items"])}
        else:
            yield line, _decode(text, raw)


def _is_array(raw: memoryview | msgspec.Raw) -> bool:
    return memoryview(raw)[0] == ord("[")


def _each(text: Text, array: memoryview | msgspec.Raw) -> Iterator[Any]:
    return (_decode(text, item) for item in _decode(text, array, list[msgspec.Raw]))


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
        except KeyError:
            raise _duplicate_key(text) or text.error(line, "duplicate key") from None
        except RecursionError:
            depth = MAX_DEPTH + 1
        if not 0 < depth <= MAX_DEPTH:
            raise text.error(line, TOO_DEEP if depth else "holds JSON that is not an object")
        yield line, memoryview(text.utf8)[start:end]


def _object_depth(pairs: list[tuple[str, Any]]) -> int:
    """Takes the object's place, so that the check keeps nothing in memory."""
    if len(fields := dict(pairs)) < len(pairs):
        raise KeyError
    return 1 + _depth(fields.values())


def _depth(values: Iterable[Any]) -> int:
    deepest = 0
    for value in values:
        if type(value) in (int, list):
            deepest = max(deepest, value if type(value) is int else 1 + _depth(value))
    return deepest


def _duplicate_key(text: Text) -> UsageError | None:
    """Finds its line, which the parser does not tell."""
    open_objects: list[set[bytes]] = []
    for token in JSON_TOKEN.finditer(text.utf8):
        if token[0] == b"{":
            open_objects.append(set())
        elif token[0] == b"}":
            del open_objects[-1:]
        elif token[2] and open_objects:
            if token[1] in open_objects[-1]:
                cause = f"duplicate key {quoted_key(token[1][1:-1].decode())}"
                return text.error(text.line_at(token.start()), cause)
            open_objects[-1].add(token[1])
    return None
