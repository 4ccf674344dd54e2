"""Finds what Argo CD finds: it predicts an apply without the API server, then compares as text.

The prediction knows fewer defaults than the server, and none of a custom resource. Whatever the
server does besides is a difference that no sync removes. Those changes get a hint.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from reporter.diff.comparing.scalars import equivalent, identical, is_respelled, same_notation
from reporter.diff.comparing.walk import Walk
from reporter.diff.field_types.defaults import ASSIGNED, SET_OUTSIDE_DEFAULTING
from reporter.diff.field_types.shape import Shape
from reporter.diff.ownership import Ownership
from reporter.diff.paths import Object, Path, has, mapping_at, value_at
from reporter.diff.results import Cause, Mode, Op, Place

_ZEROS: tuple[Any, ...] = ({}, "", 0, "0")


def through_go(value: Any, shape: Shape) -> Any:
    """A value after a trip through its Go type, wherever Argo CD has one. No field is added."""
    if isinstance(value, list):
        return [through_go(item, shape.item) for item in value]
    if not isinstance(value, dict):
        return value
    if not shape.has_go_type:
        return {name: through_go(child, shape.field(name)) for name, child in value.items()}
    return {
        name: shape.field(name).zero if child is None else through_go(child, shape.field(name))
        for name, child in value.items()
        if not shape.omits(name, child)
    }


class Literally(Walk):
    def __init__(
        self, mode: Mode, ownership: Ownership, held: Collection[Path], manifest: Object
    ) -> None:
        """`manifest` still has the nulls and empty values that decoding took out."""
        super().__init__(mode, ownership, held)
        self._manifest = manifest
        self._defaults_filled = 0

    def _record(self, op: Op, place: Place, hint: Cause | None = None) -> None:
        if op is Op.REMOVE and hint is None and isinstance(place.path[-1], int) and place.whole:
            hint = Cause.FOREIGN_ITEM if place.applied is None else None
        super()._record(op, place, hint)

    def _scalar(self, place: Place) -> None:
        if not _same_scalar(place.desired, place.live, place.shape):
            respelled = is_respelled(place.desired, place.live)
            self._record(Op.REPLACE, place, Cause.NUMBER_FORMAT if respelled else None)

    def _not_live(self, place: Place) -> None:
        if self._client_side and not place.shape.is_native and _only_nulls(place.desired):
            return
        # Decoding made an empty string of this null, but to kubectl it is a deletion.
        is_deleted = self._client_side and value_at(self._manifest, *place.desired_path) is None
        self._record(Op.ADD, place, Cause.NULL if is_deleted else None)

    def _mapping(self, place: Place) -> None:
        desired, live, shape = mapping_at(place.desired), mapping_at(place.live), place.shape
        patch = shape.patch if self._client_side and shape.is_native and desired else ""
        is_atomic = shape.atomic and not self._client_side and place.desired is not None
        exact = place.exact or is_atomic or patch == "replace"
        beside = desired if exact or patch else live | desired
        for name in sorted(desired | live):
            dropped = name not in desired and (bool(patch) or has(place.applied, name))
            child = place.child(name, beside, exact=exact or dropped)
            if name not in desired and (child.exact or child.path in self._held):
                self._cleared(child, shape, is_replaced=exact)
            elif name not in desired:
                self._undesired(child)
            elif child.desired is None:
                self._null(child, place)
            elif child.live is None and not shape.custom and shape.omits(name, child.desired):
                self._record(Op.ADD, child, Cause.NULL)
            else:
                self._compare(child)

    def _undesired(self, place: Place) -> None:
        if self._client_side:
            return
        if isinstance(place.live, dict):
            self._mapping(place)
        elif isinstance(place.live, list) and self._merges(place):
            self._items(place)

    def _cleared(self, place: Place, parent: Shape, *, is_replaced: bool) -> None:
        """The apply takes this field away. Then Argo CD fills in the defaults that it knows."""
        default = _known_default(place, parent)
        if place.live is None:
            return
        if isinstance(default, dict) and isinstance(place.live, dict):
            self._mapping(replace(place, desired=default, exact=True))
        elif default is ASSIGNED or _same_scalar(default, place.live, place.shape):
            self._defaults_filled += 1
        elif has(self._manifest, *place.desired_path):
            self._record(Op.REMOVE, place, Cause.NULL)
        else:
            self._record(Op.REMOVE, place, Cause.DEFAULT if is_replaced else None)

    def _null(self, place: Place, parent: Place) -> None:
        """A null that no Go type took out."""
        name = place.path[-1]
        if place.live is None:
            is_predicted = not self._client_side and not place.shape.is_native
            if is_predicted and not has(parent.live, name):
                self._record(Op.ADD, place, Cause.NULL)
        elif self._client_side:
            # A JSON merge patch holds a deletion only when the null is new.
            is_old = place.applied is None and has(parent.applied, name)
            if place.exact or place.shape.is_native or not is_old:
                self._record(Op.REMOVE, place, Cause.NULL)
        elif place.exact or not (place.live and self._is_granular(place)):
            self._record(Op.REMOVE, place, Cause.NULL)
        else:
            self._undesired(place)

    def _is_granular(self, place: Place) -> bool:
        if isinstance(place.live, dict):
            return not place.shape.atomic
        return isinstance(place.live, list) and self._merges(place)

    def _keys(self, place: Place) -> tuple[str, ...]:
        return super()._keys(place) if place.shape.is_native or not self._client_side else ()

    def _merges(self, place: Place) -> bool:
        return (place.shape.is_native or not self._client_side) and super()._merges(place)

    def _list(self, place: Place) -> None:
        if self._merges(place):
            self._items(place)
            return
        trims = (
            self._client_side
            and not place.exact
            and (not place.shape.is_native or place.path == ("spec", "volumeClaimTemplates"))
        )
        applied = place.applied if self._mode is Mode.THREE_WAY else place.desired
        if trims and _equals_trimmed(place.desired, place.live, applied, place.shape):
            return
        found, filled = len(self._changes), self._defaults_filled
        self._items(replace(place, whole=place.whole or place.path, exact=True))
        inside = self._changes[found:]
        if self._defaults_filled > filled:
            # One default makes Argo CD write the whole list anew, with Go's zero values in it.
            inside = [c for c in inside if c.op is not Op.REMOVE or c.live not in _ZEROS]
        for change in inside if trims else []:
            # After a sync the list is as last applied, and its defaults are trimmed away again.
            change.hint = None if change.hint is Cause.DEFAULT else change.hint
        self._changes[found:] = inside


def _known_default(place: Place, parent: Shape) -> Any:
    name = str(place.path[-1])
    if not parent.is_native or (parent.name, name) in SET_OUTSIDE_DEFAULTING:
        return None
    if place.default is ASSIGNED:
        return ASSIGNED if name == "status" else None
    # OpenAPI calls it a default when Go merely writes a zero value.
    return None if place.shape.is_always_written and place.default in _ZEROS else place.default


def _same_scalar(desired: Any, live: Any, shape: Shape) -> bool:
    if not shape.has_go_type:
        return identical(desired, live)
    kind = shape.typed.type
    if kind == "quantity" and not identical(desired, live) and not same_notation(desired, live):
        return False
    return equivalent(desired, live, kind)


def _only_nulls(value: Any) -> bool:
    if isinstance(value, dict) and value:
        return all(map(_only_nulls, value.values()))
    return value is None


def _equals_trimmed(desired: Any, live: Any, applied: Any, shape: Shape) -> bool:
    """Whether the live value is as desired, once cut down to the fields that were last applied."""
    if isinstance(desired, dict) and isinstance(live, dict):
        kept = live.keys() & applied.keys() if isinstance(applied, dict) else live.keys()
        return desired.keys() == kept and all(
            _equals_trimmed(desired[name], live[name], value_at(applied, name), shape.field(name))
            for name in kept
        )
    if isinstance(desired, list) and isinstance(live, list):
        return len(desired) == len(live) and all(
            _equals_trimmed(item, live[index], value_at(applied, index), shape.item)
            for index, item in enumerate(desired)
        )
    return _same_scalar(desired, live, shape)
