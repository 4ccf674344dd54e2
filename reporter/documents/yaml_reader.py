"""Builds JSON-like values from PyYAML's parser events.

PyYAML's own loader accepts duplicate keys, expands aliases without limit, overflows the C stack
on deep nesting, turns dates into objects and quotes the input in its errors.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from reporter.documents.nesting import CUT, MAX_CUT_DEPTH, MAX_DEPTH, TOO_DEEP
from reporter.documents.text import Text
from reporter.errors import UsageError
from reporter.plain import is_plain_name

MAX_ALIAS_BYTES = 64 * 1024**2
_NODE_BYTES = 16

KeyPath = tuple[str | int, ...]

_Parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {
    spelling: value
    for value, words in ((None, "null ~"), (True, "true yes on"), (False, "false no off"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_DECIMAL = re.compile(r"[-+]?(0|[1-9][0-9]{0,63})")
_FLOAT = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_KUBECTL_WORDS = _WORDS | {"y": True, "Y": True, "n": False, "N": False}
_OCTAL = re.compile(r"[-+]?0[0-7]{1,22}")
_PREFIXED = re.compile(r"[-+]?0(x[0-9a-fA-F]{1,16}|o[0-7]{1,22}|b[01]{1,64})")
_KUBECTL_FLOAT = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_CORE_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", _CORE_TAG + "str", _CORE_TAG + "binary", _CORE_TAG + "timestamp"}


def quoted_key(key: str) -> str:
    """Name a key in an error, unless it looks like a value that slipped to the wrong side."""
    return f"'{key}'" if is_plain_name(key) else "(name withheld)"


@dataclass
class AliasBudget:
    """How much aliases have expanded to. The files of one input share it."""

    spent: int = 0


def yaml_documents(
    text: Text,
    *,
    like_kubectl: bool = False,
    lines: dict[KeyPath, int] | None = None,
    aliases: AliasBudget | None = None,
    cut_deep: bool = False,
) -> Iterator[tuple[int, Any]]:
    """Yield the first line and the value of each document that is not empty.

    `like_kubectl` reads 0644, 1e3 and y as kubectl does; otherwise they stay text, as a revision
    must. `lines`, if given, is filled with the line of every key and item. `cut_deep` puts CUT in
    place of what is nested too deeply.
    """
    builder = _Builder(text, like_kubectl, lines, aliases or AliasBudget(), cut_deep)
    try:
        yield from builder.documents()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise text.error(line, _syntax_cause(text, line, error)) from None
    except yaml.YAMLError as error:
        line = text.line_at(getattr(error, "position", 0))
        raise text.error(line, "holds a control character, which YAML forbids") from None


def _syntax_cause(text: Text, line: int | None, error: yaml.MarkedYAMLError) -> str:
    if "depth" in (error.problem or ""):
        return TOO_DEEP
    if "end of stream" in (error.problem or ""):
        return "not valid YAML: it ends inside a quoted string, so it may be truncated"
    rows = text.utf8.split(b"\n", line or 0)
    if line and line <= len(rows) and re.match(rb" *\t", rows[line - 1]):
        return "not valid YAML: indented with a tab; use spaces"
    return "not valid YAML; check the indentation, quotes and brackets here or just above"


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


@dataclass
class _Builder:
    text: Text
    like_kubectl: bool
    lines: dict[KeyPath, int] | None
    aliases: AliasBudget
    cut_deep: bool

    def __post_init__(self) -> None:
        text, cut_deep = self.text, self.cut_deep
        # The parser in C may give up at 1,000 levels. The other is slow, most of all on brackets.
        if cut_deep and b"[" * MAX_CUT_DEPTH in text.utf8:
            raise text.error(text.line_at(text.utf8.index(b"[" * MAX_CUT_DEPTH)), TOO_DEEP)
        parser: Any = (yaml.SafeLoader if cut_deep else _Parser)(text.utf8)
        self._next = parser.get_event
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size = 0
        self._deepest = 0

    def documents(self) -> Iterator[tuple[int, Any]]:
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                first = self._next()
                if (value := self._value(first, ())) is not None:
                    yield _line(first), value

    def _error(self, event: Any, cause: str) -> UsageError:
        return self.text.error(_line(event), cause)

    def _may_reach(self, event: Any, depth: int) -> bool:
        if depth > MAX_DEPTH and not self.cut_deep:
            raise self._error(event, TOO_DEEP)
        self._deepest = max(self._deepest, depth)
        return depth <= MAX_DEPTH

    def _skip_collection(self) -> str:
        depth = 1
        while depth:
            event = self._next()
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_CUT_DEPTH:
                raise self._error(event, TOO_DEEP)
            if getattr(event, "anchor", None) and not isinstance(event, yaml.AliasEvent):
                self._anchors[event.anchor] = (CUT, len(CUT), 0)
        return CUT

    def _value(self, event: Any, path: KeyPath) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, path)
        if event.tag and event.tag != "!" and not event.tag.startswith(_CORE_TAG):
            raise self._error(event, "holds a custom YAML tag; quote a value that starts with !")
        if not event.anchor:
            return self._node(event, path)
        size_before, deepest_before, self._deepest = self._size, self._deepest, len(path)
        value = self._node(event, path)
        self._anchors[event.anchor] = (value, self._size - size_before, self._deepest - len(path))
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _node(self, event: Any, path: KeyPath) -> Any:
        self._size += _NODE_BYTES
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            return self._scalar(event)
        if not self._may_reach(event, len(path) + 1):
            return self._skip_collection()
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(path)
        items: list[Any] = []
        while not isinstance(item := self._next(), yaml.SequenceEndEvent):
            if self.lines is not None:
                self.lines[*path, len(items)] = _line(item)
            items.append(self._value(item, (*path, len(items))))
        return items

    def _alias(self, event: Any, path: KeyPath) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, "an alias with no anchor; quote a value that starts with *")
        value, size, height = self._anchors[event.anchor]
        if not self._may_reach(event, len(path) + height):
            return CUT
        self._size += size
        self.aliases.spent += size
        if self.aliases.spent > MAX_ALIAS_BYTES:
            limit = MAX_ALIAS_BYTES // 1024**2
            raise self._error(event, f"YAML aliases expand past the limit of {limit} MiB in all")
        return value

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, "a key is not plain text; quote a value with {{ }} in it")
            key = event.value
            if self.like_kubectl and isinstance(switch := self._scalar(event), bool):
                key = str(switch).lower()
            self._size += len(key)
            if key in own:
                hint = "; separate documents with ---" if key in ("apiVersion", "kind") else ""
                raise self._error(event, f"duplicate key {quoted_key(key)}{hint}")
            if self.lines is not None:
                self.lines[*path, key] = _line(event)
            value = self._value(self._next(), (*path, key))
            if key != "<<" or event.style:
                own[key] = value
                continue
            for part in value if isinstance(value, list) else [value]:
                if not isinstance(part, dict):
                    raise self._error(event, "<< can merge only mappings")
                merged = part | merged
        return merged | own if merged else own

    def _scalar(self, event: Any) -> Any:
        value: str = event.value
        if event.tag in _TEXT_TAGS or (event.style and not event.tag):
            return value
        if value in (words := _KUBECTL_WORDS if self.like_kubectl else _WORDS):
            return words[value]
        if value[0] not in "+-.0123456789":
            return value
        digits = value.replace("_", "") if self.like_kubectl else value
        if _DECIMAL.fullmatch(digits):
            return int(digits)
        if self.like_kubectl and _OCTAL.fullmatch(digits):
            return int(digits, 8)
        if self.like_kubectl and _PREFIXED.fullmatch(digits):
            return int(digits, 0)
        if (_KUBECTL_FLOAT if self.like_kubectl else _FLOAT).fullmatch(digits):
            return number if math.isfinite(number := float(digits)) else value
        return value
