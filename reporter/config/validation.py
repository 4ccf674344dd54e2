"""Runs pydantic over a config. What it refuses is noted and left out, so the rest is checked."""

from collections.abc import Callable, Hashable
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, cast, get_args, get_origin

from pydantic import ConfigDict, TypeAdapter, ValidationError

from reporter.config.mistakes import Mistake, fix_for, nearest
from reporter.config.values import UNION_TAGS, Secret, SecretSource
from reporter.documents.yaml_reader import KeyPath

T = TypeVar("T")


@cache
def adapter(section: Any) -> TypeAdapter[Any]:
    # pydantic takes a config for a plain dataclass only from a type around it.
    return TypeAdapter(
        section | None, config=ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    )


def keys_of(section: Any) -> dict[str, Any]:
    return {field.name: field.type for field in fields(section)}


def alternatives(wanted: Any) -> list[Any]:
    """The members of a union, or else the type alone, without their annotations."""
    if get_origin(wanted) is Annotated:
        return alternatives(get_args(wanted)[0])
    if get_origin(wanted) in (Union, UnionType):
        return [one for member in get_args(wanted) for one in alternatives(member)]
    return [wanted]


class Validation:
    def __init__(self, locate: Callable[[KeyPath], str], folder: Path) -> None:
        self.mistakes: list[Mistake] = []
        self.kept_indexes: dict[KeyPath, list[int]] = {}
        self._locate, self._folder = locate, folder
        self._left_out: set[KeyPath] = set()

    def read(self, section: type[T], values: Any, path: KeyPath = ()) -> T | None:
        """None if the section cannot stand without what is wrong in it."""
        validate = adapter(cast(Hashable, section)).validate_python
        self._left_out.discard(path)
        while path not in self._left_out:
            spelled_out = self._spelled_out(section, values, path)
            try:
                valid: T = validate(spelled_out, context=self._folder)
                return valid
            except ValidationError as failure:
                earlier = set(self._left_out)
                # A section's complaint may only be that it lacks a key that we took from it.
                incomplete = {one[:-1] for one in earlier}
                for error in failure.errors():
                    inner = [part for part in error["loc"] if part not in UNION_TAGS]
                    at = self.as_written((*path, *inner))
                    at = at[:-1] if error["type"] == "missing" else at
                    if at not in incomplete:
                        self.mistakes.append(Mistake(at, fix_for(error)))
                    # What comes back after it was left out could come back for ever.
                    self._left_out.add(path if at in earlier else at)
        return None

    def as_written(self, path: KeyPath) -> KeyPath:
        """Leaving an item out of a list has moved the later ones up."""
        written: KeyPath = ()
        for part in path:
            indexes = self.kept_indexes.get(written)
            written += (indexes[part] if indexes and isinstance(part, int) else part,)
        return written

    def _spelled_out(self, wanted: Any, value: Any, path: KeyPath) -> Any:
        """A lone item becomes a list, an empty key goes, and a secret learns where it stands."""
        for option in alternatives(wanted):
            if option is Secret:
                return self._locate(path), self._spelled_out(SecretSource, value, path)
            if get_origin(option) is tuple:
                items = dict(enumerate(value if isinstance(value, list) else [value]))
                kept = self._entries(items, dict.fromkeys(items, get_args(option)[0]), path)
                self.kept_indexes[path] = list(kept)
                return list(kept.values())
            if isinstance(value, dict) and get_origin(option) is dict:
                return self._entries(value, dict.fromkeys(value, get_args(option)[1]), path)
            if isinstance(value, dict) and is_dataclass(option):
                keys = keys_of(option)
                for key in (key for key in value if key not in keys):
                    fix = f"unknown key; {nearest(key, keys)}"
                    self.mistakes.append(Mistake((*path, key), fix))
                given = {key: one for key, one in value.items() if key in keys and one is not None}
                return self._entries(given, keys, path)
        return value

    def _entries(self, values: dict[Any, Any], types: Any, path: KeyPath) -> dict[Any, Any]:
        return {
            key: self._spelled_out(types[key], value, (*path, key))
            for key, value in values.items()
            if (*path, key) not in self._left_out
        }
