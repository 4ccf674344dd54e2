"""Keeps ten thousand open episodes small, by making no copy of what is the same."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

H = TypeVar("H", bound=Hashable)
S = TypeVar("S", bound=Struct)


def changed(value: S, **fields: Any) -> S:
    """As `replace`, but the value itself if that would change nothing."""
    copy = replace(value, **fields)
    return value if copy == value else copy


interned: Callable[[H], H] = lru_cache(maxsize=1024, typed=True)(lambda value: value)
"""Returns an equal value that has been seen lately, so that this one can be let go."""
