"""Keeps ten thousand open episodes small, by making no copy of what is the same."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

H = TypeVar("H", bound=Hashable)
S = TypeVar("S", bound=Struct)


def changed(value: S, **fields: Any) -> S:
    """As `replace`, but the value itself if that would change nothing."""
    copy = replace(value, **fields)
    return value if copy == value else copy


@lru_cache(maxsize=1024, typed=True)
def _first_copy(value: Hashable) -> Hashable:
    return value


def interned(value: H) -> H:
    """An equal value that has been seen lately, so that this one can be let go."""
    return cast(H, _first_copy(value))
