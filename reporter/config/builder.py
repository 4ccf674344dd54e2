"""Turns plain values into settings structs. Errors name the key and the fix, never the value."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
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
K = TypeVar("K", str, int)
T = TypeVar("T")

SECRET_SOURCES = ("env", "file", "aws_secret")
BOOLEANS = {"true": True, "1": True, "yes": True, "on": True}
BOOLEANS |= {"false": False, "0": False, "no": False, "off": False}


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


class ConfigError(UsageError):
    """Reads as its first mistake, and holds them all."""

    def __init__(self, mistakes: Sequence[str]) -> None:
        more = f" ({len(mistakes) - 1} more: see `check --offline`)" if mistakes[1:] else ""
        super().__init__(mistakes[0] + more)
        self.mistakes = mistakes


class _LeftOutError(Exception):
    """A value is wrong, and its mistake has been noted."""


class Builder:
    """Notes each mistake and goes on without the value, so that one pass finds them all."""

    def __init__(
        self,
        locate: Callable[[KeyPath], str],
        folder: Path,
        sink_types: Mapping[str, type[SinkSettings]],
    ) -> None:
        self._locate = locate
        self._folder = folder
        self._sink_types = sink_types
        self._mistakes: list[Mistake] = []
        self._written_indexes: dict[KeyPath, list[int]] = {}

    def build(
        self, struct: type[S], values: Any, cross_check: Callable[[S], Iterable[Mistake]]
    ) -> S:
        with suppress(_LeftOutError):
            built = self._struct(struct, values, ())
            self._mistakes += [Mistake(self._as_written(at), fix) for at, fix in cross_check(built)]
        if mistakes := dict.fromkeys(self._mistakes):
            raise ConfigError([f"{self._locate(path)}: {fix}" for path, fix in mistakes])
        return built

    def _as_written(self, path: KeyPath) -> KeyPath:
        """Leaving an item out of a list has moved the later ones up."""
        written: KeyPath = ()
        for part in path:
            indexes = self._written_indexes.get(written)
            written += (indexes[part] if indexes and isinstance(part, int) else part,)
        return written

    def _mistake(self, path: KeyPath, fix: str) -> _LeftOutError:
        self._mistakes.append(Mistake(path, fix))
        return _LeftOutError()

    def _choice(self, value: str, choices: Iterable[str], path: KeyPath) -> str:
        if value not in choices:
            raise self._mistake(path, unknown_value(value, choices))
        return value

    def _valid(self, entries: Iterable[tuple[K, Any, Any]], path: KeyPath) -> dict[K, Any]:
        """Takes each entry's key, type and value."""
        built = {}
        for key, wanted, value in entries:
            with suppress(_LeftOutError):
                built[key] = self._value(wanted, value, (*path, key))
        return built

    def _struct(self, struct: type[S], value: Any, path: KeyPath) -> S:
        fields = {field.name: field for field in msgspec.structs.fields(struct)}
        written = self._mapping(value, path)
        for key in (key for key in written if key not in fields):
            self._mistake((*path, key), f"unknown key; {nearest(key, fields)}")
        given = {key: item for key, item in written.items() if key in fields and item is not None}
        required = [name for name, field in fields.items() if field.required]
        for name in (name for name in required if name not in given):
            self._mistake(path, f"the key '{name}' is missing; add it")
        built = self._valid(((key, fields[key].type, item) for key, item in given.items()), path)
        if all(name in built for name in required):
            try:
                return struct(**built)
            except ValueError as error:
                # With a key left out, the struct's complaint may only be that it lacks it.
                if len(built) == len(given):
                    self._mistake(path, str(error))
        raise _LeftOutError

    def _value(self, wanted: Any, value: Any, path: KeyPath) -> Any:
        origin, arguments = get_origin(wanted), get_args(wanted)
        if origin in (Union, UnionType):
            options = alternatives(wanted)
            is_switch = bool in options and isinstance(value, bool)
            # A name, or a mapping in its place.
            chosen = options[-1] if isinstance(value, dict) and bool not in options else options[0]
            return value if is_switch else self._value(chosen, value, path)
        if origin is Annotated:
            return self._parsed(arguments[1], value, path)
        if origin is Literal:
            return self._choice(self._text(value, path), arguments, path)
        if origin is tuple:
            items = enumerate(value if isinstance(value, list) else [value])
            built = self._valid(((index, arguments[0], item) for index, item in items), path)
            self._written_indexes[path] = list(built)
            return tuple(built.values())
        if origin is dict:
            pairs = self._mapping(value, path).items()
            return self._valid(((key, arguments[1], item) for key, item in pairs), path)
        return self._plain(wanted, value, path)

    def _plain(self, wanted: Any, value: Any, path: KeyPath) -> Any:
        if wanted is str:
            return self._text(value, path)
        if wanted is Path:
            return self._folder / self._parsed(expand_home, value, path)
        if wanted is bool:
            if (switch := BOOLEANS.get(str(value).lower())) is None:
                raise self._mistake(path, "expected true or false")
            return switch
        if wanted is Secret:
            return self._secret(value, path)
        if wanted is SinkSettings:
            return self._sink(self._mapping(value, path), path)
        return self._struct(wanted, value, path)

    def _sink(self, value: dict[str, Any], path: KeyPath) -> SinkSettings:
        if (sink_type := value.get("type")) is None:
            types = ", ".join(self._sink_types)
            raise self._mistake(path, f"the key 'type' is missing; add one of {types}")
        chosen = self._choice(str(sink_type), self._sink_types, (*path, "type"))
        try:
            return self._struct(self._sink_types[chosen], value, path)
        except _LeftOutError:
            # The keys that every sink takes can still be checked against the rest.
            common = {key: value.get(key) for key in SinkSettings.__struct_fields__}
            return self._struct(SinkSettings, common, path)

    def _parsed(self, parse: Callable[[str], T], value: Any, path: KeyPath) -> T:
        try:
            return parse(self._text(value, path))
        except ValueError as error:
            raise self._mistake(path, str(error)) from None

    def _mapping(self, value: Any, path: KeyPath) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise self._mistake(path, "expected a mapping, written as `key: value` lines")
        return value

    def _text(self, value: Any, path: KeyPath) -> str:
        if isinstance(value, bool):
            raise self._mistake(
                path, "expected text, but YAML reads this as true or false; quote it"
            )
        if not isinstance(value, str | int | float):
            raise self._mistake(path, "expected a single piece of text")
        return str(value)

    def _secret(self, value: Any, path: KeyPath) -> Secret:
        where = self._locate(path)
        if not isinstance(value, dict):
            return Secret(where, "plain", self._text(value, path))
        for key in value:
            if key not in (*SECRET_SOURCES, "key"):
                raise self._mistake((*path, key), f"unknown key; {nearest(key, SECRET_SOURCES)}")
        sources: list[Any] = [source for source in SECRET_SOURCES if source in value]
        if len(sources) != 1 or ("key" in value and sources != ["aws_secret"]):
            raise self._mistake(path, "write one of {env: NAME}, {file: PATH} or {aws_secret: ID}")
        wanted = Path if sources == ["file"] else str
        reference = str(self._plain(wanted, value[sources[0]], (*path, sources[0])))
        json_key = self._text(value["key"], (*path, "key")) if "key" in value else None
        return Secret(where, sources[0], reference, json_key)
