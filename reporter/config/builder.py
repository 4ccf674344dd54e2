"""Turns plain values into settings structs. Errors name the key and the fix, never the value."""

from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

import msgspec

from reporter.config.settings import SinkSettings
from reporter.config.values import Secret
from reporter.documents.text import expand_home
from reporter.documents.yaml_reader import KeyPath, quoted_key
from reporter.errors import UsageError

S = TypeVar("S", bound=msgspec.Struct)

_SECRET_SOURCES = ("env", "file", "aws_secret")
_BOOLEANS = {"true": True, "1": True, "yes": True, "on": True}
_BOOLEANS |= {"false": False, "0": False, "no": False, "off": False}


def nearest(word: str, choices: Iterable[str]) -> str:
    by_lowercase = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word.lower()[:100], by_lowercase, n=1):
        return f"did you mean '{by_lowercase[close[0]]}'?"
    return "use one of " + ", ".join(by_lowercase.values())


def unknown_value(value: str, choices: Iterable[str]) -> str:
    return f"unknown value {quoted_key(value)}; {nearest(value, choices)}"


def alternatives(wanted: Any) -> list[Any]:
    """The members of a union, None aside, or else the type alone."""
    is_union = get_origin(wanted) in (Union, UnionType)
    return [one for one in get_args(wanted) if one is not NoneType] if is_union else [wanted]


class Mistake(NamedTuple):
    path: KeyPath
    fix: str


class Builder:
    def __init__(
        self,
        locate: Callable[[KeyPath], str],
        folder: Path,
        sink_types: Mapping[str, type[SinkSettings]],
    ) -> None:
        self._locate = locate
        self._folder = folder
        self._sink_types = sink_types

    def mistake(self, path: KeyPath, fix: str) -> UsageError:
        return UsageError(f"{self._locate(path)}: {fix}")

    def choice(self, value: str, choices: Iterable[str], path: KeyPath) -> str:
        if value not in choices:
            raise self.mistake(path, unknown_value(value, choices))
        return value

    def struct(self, struct: type[S], value: Any, path: KeyPath = ()) -> S:
        fields = {field.name: field for field in msgspec.structs.fields(struct)}
        given = self._mapping(value, path)
        for key in given:
            if key not in fields:
                raise self.mistake((*path, key), f"unknown key; {nearest(key, fields)}")
        for name, field in fields.items():
            if field.required and given.get(name) is None:
                raise self.mistake(path, f"the key '{name}' is missing; add it")
        built = {
            key: self._value(fields[key].type, item, (*path, key))
            for key, item in given.items()
            if item is not None
        }
        try:
            return struct(**built)
        except ValueError as error:
            raise self.mistake(path, str(error)) from None

    def _value(self, wanted: Any, value: Any, path: KeyPath) -> Any:
        origin, arguments = get_origin(wanted), get_args(wanted)
        if origin in (Union, UnionType):
            options = alternatives(wanted)
            is_switch = bool in options and isinstance(value, bool)
            return value if is_switch else self._value(options[0], value, path)
        if origin is Annotated:
            try:
                return arguments[1](self._text(value, path))
            except ValueError as error:
                raise self.mistake(path, str(error)) from None
        if origin is Literal:
            return self.choice(self._text(value, path), arguments, path)
        if origin is tuple:
            items = enumerate(value if isinstance(value, list) else [value])
            return tuple(self._value(arguments[0], item, (*path, index)) for index, item in items)
        if origin is dict:
            pairs = self._mapping(value, path).items()
            return {key: self._value(arguments[1], item, (*path, key)) for key, item in pairs}
        return self._plain(wanted, value, path)

    def _plain(self, wanted: Any, value: Any, path: KeyPath) -> Any:
        if wanted is str:
            return self._text(value, path)
        if wanted is Path:
            try:
                return self._folder / expand_home(self._text(value, path))
            except ValueError as error:
                raise self.mistake(path, str(error)) from None
        if wanted is bool:
            if (switch := _BOOLEANS.get(str(value).lower())) is None:
                raise self.mistake(path, "expected true or false")
            return switch
        if wanted is Secret:
            return self._secret(value, path)
        if wanted is SinkSettings:
            if (sink_type := self._mapping(value, path).get("type")) is None:
                types = ", ".join(self._sink_types)
                raise self.mistake(path, f"the key 'type' is missing; add one of {types}")
            chosen = self.choice(str(sink_type), self._sink_types, (*path, "type"))
            wanted = self._sink_types[chosen]
        return self.struct(wanted, value, path)

    def _mapping(self, value: Any, path: KeyPath) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise self.mistake(path, "expected a mapping, written as `key: value` lines")
        return value

    def _text(self, value: Any, path: KeyPath) -> str:
        if isinstance(value, bool):
            raise self.mistake(
                path, "expected text, but YAML reads this as true or false; quote it"
            )
        if not isinstance(value, str | int | float):
            raise self.mistake(path, "expected a single piece of text")
        return str(value)

    def _secret(self, value: Any, path: KeyPath) -> Secret:
        where = self._locate(path)
        if not isinstance(value, dict):
            return Secret(where, "plain", self._text(value, path))
        for key in value:
            if key not in (*_SECRET_SOURCES, "key"):
                raise self.mistake((*path, key), f"unknown key; {nearest(key, _SECRET_SOURCES)}")
        sources: list[Any] = [source for source in _SECRET_SOURCES if source in value]
        if len(sources) != 1 or ("key" in value and sources != ["aws_secret"]):
            raise self.mistake(path, "write one of {env: NAME}, {file: PATH} or {aws_secret: ID}")
        wanted = Path if sources == ["file"] else str
        reference = str(self._plain(wanted, value[sources[0]], (*path, sources[0])))
        json_key = self._text(value["key"], (*path, "key")) if "key" in value else None
        return Secret(where, sources[0], reference, json_key)
