"""Decides which item of one list stands for which item of another."""

import json
from collections import defaultdict, deque
from difflib import SequenceMatcher
from typing import Any

from reporter.diff.comparing.scalars import equivalent
from reporter.diff.field_types.shape import Shape
from reporter.diff.paths import Object, mapping_at

Pairs = dict[int, int]
"""From an index in the live list to an index in the other."""

_MAX_ALIGNED_PAIRS = 250_000


def item_key(item: Any, keys: tuple[str, ...], shape: Shape) -> Object:
    fields = mapping_at(item)
    return {key: fields.get(key) or shape.default(key, fields) or fields.get(key) for key in keys}


def pair_by_key(
    wanted: list[Any], live: list[Any], keys: tuple[str, ...], shape: Shape, *, loosely: bool
) -> Pairs:
    """Pair by keys, or by value if there are none. Items with equal keys pair in order.

    `loosely` gives the leftovers a second chance on the first key alone, which is the only
    one that client-side apply knows.
    """
    pairs: Pairs = {}
    for used in (keys, keys[:1]) if loosely and len(keys) > 1 else (keys,):
        taken = set(pairs.values())
        waiting: defaultdict[str, deque[int]] = defaultdict(deque)
        for index, item in enumerate(wanted):
            if index not in taken:
                waiting[_signature(item, used, shape)].append(index)
        for index, item in enumerate(live):
            if index not in pairs and (queue := waiting[_signature(item, used, shape)]):
                pairs[index] = queue.popleft()
    return pairs


def _signature(item: Any, keys: tuple[str, ...], shape: Shape) -> str:
    values = [value or None for value in item_key(item, keys, shape).values()] if keys else item
    return json.dumps(values, sort_keys=True)


def pair_by_position(wanted: list[Any], live: list[Any], shape: Shape) -> Pairs:
    """Line up an unkeyed list, so that one inserted item is one difference."""
    shorter = min(len(wanted), len(live))
    head = next((n for n in range(shorter) if not _fits(wanted[n], live[n], shape)), shorter)
    rest = shorter - head
    tail = next((n for n in range(rest) if not _fits(wanted[~n], live[~n], shape)), rest)
    pairs = {n: n for n in range(head)}
    pairs |= {len(live) - n: len(wanted) - n for n in range(1, tail + 1)}
    middle = _align(wanted[head : len(wanted) - tail], live[head : len(live) - tail], shape)
    return pairs | {head + at: head + other for at, other in middle.items()}


def _align(wanted: list[Any], live: list[Any], shape: Shape) -> Pairs:
    if len(wanted) * len(live) > _MAX_ALIGNED_PAIRS:
        return {n: n for n in range(min(len(wanted), len(live)))}
    twins = [next((n for n, w in enumerate(wanted) if _fits(w, item, shape)), -1) for item in live]
    matcher = SequenceMatcher(None, twins, range(len(wanted)), autojunk=False)
    return {
        at: other
        for _, live_start, live_end, start, end in matcher.get_opcodes()
        for at, other in zip(range(live_start, live_end), range(start, end), strict=False)
    }


def _fits(wanted: Any, live: Any, shape: Shape) -> bool:
    """Whether the live item has all that is wanted. It may have defaults besides."""
    if isinstance(wanted, dict) and isinstance(live, dict):
        return all(
            _fits(value, live[name], shape.field(name)) if name in live else not value
            for name, value in wanted.items()
        )
    if isinstance(wanted, list) and isinstance(live, list):
        return len(wanted) == len(live) and all(
            _fits(one, other, shape.item) for one, other in zip(wanted, live, strict=True)
        )
    return equivalent(wanted, live, shape.typed.type)
