"""Finds what an apply would really change. Spelling, defaults and empty values do not count."""

from dataclasses import replace
from typing import Any

from reporter.diff.comparing.scalars import equivalent, is_respelled, is_zero
from reporter.diff.comparing.walk import Walk
from reporter.diff.field_types.defaults import ASSIGNED
from reporter.diff.field_types.shape import Shape
from reporter.diff.paths import mapping_at
from reporter.diff.results import Cause, Mode, Op, Place


class ByMeaning(Walk):
    def _scalar(self, place: Place) -> None:
        if not equivalent(place.desired, place.live, place.shape.typed.type):
            respelled = place.shape.custom and is_respelled(place.desired, place.live)
            self._record(Op.REPLACE, place, Cause.NUMBER_FORMAT if respelled else None)

    def _is_default(self, value: Any, place: Place) -> bool:
        # A dry run comes back with its defaults already filled in.
        if place.default is None or self._mode is Mode.SERVER_SIDE:
            return False
        return place.default is ASSIGNED or equivalent(value, place.default, place.shape.typed.type)

    def _not_live(self, place: Place) -> None:
        if _is_blank(place.desired, place.shape):
            return
        if place.desired == {}:
            self._record(Op.ADD, place)
        elif place.default is not ASSIGNED and self._is_default(place.desired, place):
            return
        elif isinstance(place.desired, dict) and (
            place.shape.type == "map" or place.default is not None
        ):
            self._mapping(place)
        else:
            dropped = place.shape.custom and is_zero(place.desired)
            self._record(Op.ADD, place, Cause.DEFAULT if dropped else None)

    def _undesired(self, place: Place) -> None:
        live = place.live
        if _is_blank(live, place.shape) or self._is_default(live, place):
            return
        if isinstance(live, dict) or (isinstance(live, list) and self._merges(place)):
            self._undesired_collection(place)
        elif self._is_ours(place):
            self._record(Op.REMOVE, place)
        else:
            self._left_alone += 1

    def _undesired_collection(self, place: Place) -> None:
        """Remove what is ours in it. If nothing else would remain, that is one removal."""
        found, left_alone = len(self._changes), self._left_alone
        if isinstance(place.live, dict):
            self._mapping(place)
        else:
            self._list(place)
        if self._left_alone > left_alone or place.shape.type == "map" or place.default is not None:
            return
        emptied = len(self._changes) > found
        if emptied or (place.shape.is_meaningful_when_empty and self._is_ours(place)):
            del self._changes[found:]
            self._record(Op.REMOVE, place)

    def _mapping(self, place: Place) -> None:
        desired, live, shape = mapping_at(place.desired), mapping_at(place.live), place.shape
        if self._client_side:
            replaced = shape.patch == "replace" and bool(desired)
        else:
            replaced = shape.atomic and (place.desired is not None or place.path in self._held)
        exact = place.exact or replaced
        retains_keys = self._client_side and shape.patch == "retainKeys" and bool(desired)
        beside = desired if exact or retains_keys else live | desired
        for name in desired | live:
            child = place.child(name, beside, exact=exact or (retains_keys and name not in desired))
            if name in desired:
                self._stated(child, shape, name)
            elif not (is_zero(child.live) and shape.drops_zero(name)):
                self._undesired(child)

    def _stated(self, place: Place, parent: Shape, name: str) -> None:
        """Compare a field that the manifest names, perhaps only to say that it is empty."""
        if place.desired is None:
            self._null(place, parent)
        elif is_zero(place.desired) and parent.drops_zero(name):
            if place.live is not None and not self._is_default(place.live, place):
                self._compare(place)
        elif place.desired == [] and place.default is not None:
            self._undesired(replace(place, desired=None, exact=True))
        elif place.live is None and parent.rejects(name) and place.default is None:
            self._record(Op.ADD, place, Cause.UNKNOWN_FIELD)
        else:
            self._compare(place)

    def _null(self, place: Place, parent: Shape) -> None:
        built_in = not place.shape.custom or place.path[0] == "metadata"
        is_entry = built_in and parent.type == "map"
        # A null entry of a built-in map is either dropped or stored as the zero value.
        if is_entry and place.live == place.shape.zero:
            return
        # In any other field of a built-in kind, a null is at most an empty list.
        is_list = isinstance(place.live, list) and not self._merges(place)
        clears = is_list or is_entry or not built_in
        found = len(self._changes)
        self._undesired(replace(place, exact=place.exact or clears))
        for change in self._changes[found:]:
            if change.applied is None and clears:
                change.hint = Cause.NULL

    def _list(self, place: Place) -> None:
        if self._merges(place):
            self._items(place)
        elif bool(place.desired) != bool(place.live):
            sides = replace(place, desired=place.desired or None, live=place.live or None)
            self._record(Op.ADD if place.desired else Op.REMOVE, sides)
        else:
            exact = place.exact or self._replaces_items(place)
            self._items(replace(place, whole=place.whole or place.path, exact=exact))

    def _replaces_items(self, place: Place) -> bool:
        """Whether extra fields in the items of an unkeyed list count."""
        if not place.shape.custom or not self._client_side:
            return True
        # In a custom resource they may be a webhook's defaults, unless someone took the list.
        return self._ownership.is_foreign(place.path)


def _is_blank(value: Any, shape: Shape) -> bool:
    """Null, an empty collection, or a mapping of nothing but those."""
    if isinstance(value, dict):
        return not shape.is_meaningful_when_empty and all(
            _is_blank(child, shape.field(name)) for name, child in value.items()
        )
    return value is None or value == []
