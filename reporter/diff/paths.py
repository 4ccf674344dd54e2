"""Places inside a JSON value, and their spelling as RFC 6901 pointers."""

from collections.abc import Collection, Iterator
from typing import Any

Path = tuple[str | int, ...]
Object = dict[str, Any]


def pointer(path: Path) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def pointer_steps(text: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in text.split("/")[1:]]


def value_at(value: Any, *path: str | int | None) -> Any:
    """The value at a path, or None if it is not there."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def has(value: Any, *path: str | int) -> bool:
    """Whether a field is there, even as a null."""
    return path[-1] in mapping_at(value, *path[:-1])


def mapping_at(value: Any, *path: str | int) -> Object:
    found = value_at(value, *path)
    return found if isinstance(found, dict) else {}


def list_at(value: Any, *path: str | int) -> list[Any]:
    found = value_at(value, *path)
    return found if isinstance(found, list) else []


def text_at(value: Any, *path: str | int) -> str:
    found = value_at(value, *path)
    return found if isinstance(found, str) else ""


def is_within(path: Path, roots: Collection[Path]) -> bool:
    return any(path[:length] in roots for length in range(len(path) + 1))


def leaves(value: Any, path: Path = ()) -> Iterator[Path]:
    """The path of every scalar and of every empty collection."""
    if not value or not isinstance(value, dict | list):
        yield path
        return
    for step, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield from leaves(child, (*path, step))
