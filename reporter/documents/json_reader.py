"""Reads one JSON document, JSON Lines or concatenated JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from reporter.documents.nesting import JSON_TOKEN, MAX_DEPTH, TOO_DEEP
from reporter.documents.text import Text
from reporter.documents.yaml_reader import quoted_key
from reporter.errors import UsageError

_START = re.compile(rb'\s*(?:\[\s*)*(?:\{\s*["}]|\]|[\[{]\s*\Z)')
_SPACE = re.compile(r"\s*")
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"{}[]")

_Fields = dict[str, msgspec.Raw]


def looks_like_json(text: Text) -> bool:
    return _START.match(text.utf8) is not None


def json_documents(text: Text) -> Iterator[tuple[int, Any]]:
    """Yield each document and its first line. `items` is an iterator, to keep memory low."""
    for line, raw in _split(text):
        if raw.lstrip()[:1] == b"[":
            yield line, _each(text, raw)
            continue
        try:
            fields = msgspec.json.decode(raw, type=_Fields)
        except msgspec.ValidationError:
            raise text.error(line, "holds a JSON value that is not an object") from None
        items = fields.get("items")
        if items is None or bytes(memoryview(items)[:1]) != b"[":
            yield line, _value(text, raw)
            continue
        if raw.count(b'"items"') > 1 and _has_repeated_top_level_key(raw, fields):
            raise _locate_fault(text) or text.error(line, "duplicate key")
        rest = {key: _value(text, bytes(part)) for key, part in fields.items() if key != "items"}
        yield line, rest | {"items": _each(text, items)}


def _has_repeated_top_level_key(raw: bytes, fields: _Fields) -> bool:
    # A dropped `items` leaves far more unexplained bytes than keys and spacing can.
    explained = sum(len(key) + len(value) + 64 for key, value in fields.items())
    return len(raw.strip()) > explained and _locate_fault(Text("", raw)) is not None


def _split(text: Text) -> Iterator[tuple[int, bytes]]:
    try:
        msgspec.json.decode(text.utf8, type=msgspec.Raw)
    except RecursionError:
        raise _locate_fault(text) or text.error(None, TOO_DEEP) from None
    except msgspec.DecodeError:
        yield from _split_concatenated(text)
    else:
        yield 1, text.utf8


def _split_concatenated(text: Text) -> Iterator[tuple[int, bytes]]:
    source, decoder = text.utf8.decode(), json.JSONDecoder(object_pairs_hook=len)
    line, end = 1, 0
    while (space := _SPACE.match(source, end)) and space.end() < len(source):
        start = space.end()
        line += source.count("\n", end, start)
        try:
            _, end = decoder.raw_decode(source, start)
            raw = source[start:end].encode()
            msgspec.json.decode(raw, type=msgspec.Raw)
        except json.JSONDecodeError as error:
            at_end = "\n" not in source[error.pos :].strip() and source.rstrip()[-1] not in "}]"
            truncated = at_end or not source[error.pos :].strip()
            cause = "it ends early, so it may be truncated" if truncated else "check the syntax"
            raise text.error(error.lineno, f"not valid JSON: {cause}") from None
        except (ValueError, RecursionError):
            raise _locate_fault(text) or text.error(line, "not valid JSON") from None
        yield line, raw
        line += source.count("\n", start, end)


def _each(text: Text, array: bytes | msgspec.Raw) -> Iterator[Any]:
    for item in msgspec.json.decode(array, type=list[msgspec.Raw]):
        yield _value(text, bytes(item))


def _value(text: Text, raw: bytes) -> Any:
    try:
        value = msgspec.json.decode(raw)
    except (msgspec.DecodeError, RecursionError):
        raise _locate_fault(text) or text.error(None, "holds a number out of range") from None
    # Two cheap signs decide whether the slow search for the faulty line is worth making.
    lost_a_key = _key_count(msgspec.json.encode(value)) != _key_count(
        msgspec.json.format(raw, indent=-1)
    )
    if (lost_a_key or _may_be_too_deep(raw)) and _locate_fault(Text("", raw)):
        raise _locate_fault(text) or text.error(None, "not valid JSON")
    return value


def _key_count(compact: bytes) -> int:
    return compact.count(b'":')


def _may_be_too_deep(raw: bytes) -> bool:
    brackets = raw.translate(None, _NOT_BRACKETS)
    for _ in range(MAX_DEPTH // 4):
        shorter = brackets.replace(b"{}", b"").replace(b"[]", b"")
        if len(shorter) == len(brackets):
            break
        brackets = shorter
    return bool(brackets)


def _locate_fault(text: Text) -> UsageError | None:
    """Find the first duplicate key, or the place where the nesting passes its limit."""
    open_scopes: list[set[bytes]] = []
    for token in JSON_TOKEN.finditer(text.utf8):
        cause = None
        if token[0] in (b"{", b"["):
            open_scopes.append(set())
            if len(open_scopes) > MAX_DEPTH:
                cause = TOO_DEEP
        elif token[0] in (b"}", b"]"):
            del open_scopes[-1:]
        elif token[2] and open_scopes:
            if token[1] in open_scopes[-1]:
                cause = f"duplicate key {quoted_key(token[1][1:-1].decode())}"
            open_scopes[-1].add(token[1])
        if cause:
            return text.error(text.line_at(token.start()), cause)
    return None
