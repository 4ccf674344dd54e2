"""Walks a manifest and a live object together, and finds what an apply would change."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from reporter.diff.comparing.lists import Pairs, item_key, pair_by_key, pair_by_position
from reporter.diff.comparing.ownership import Ownership
from reporter.diff.comparing.scalars import equivalent, identical, is_zero, same_notation
from reporter.diff.field_types.defaults import ASSIGNED
from reporter.diff.field_types.shape import Shape
from reporter.diff.paths import Object, Path, list_at, mapping_at, value_at
from reporter.diff.results import Cause, Change, Mode, Note, Op


@dataclass(frozen=True)
class Place:
    """One position in the three versions of an object."""

    shape: Shape
    desired: Any
    live: Any
    applied: Any = None
    default: Any = None
    path: Path = ()
    desired_path: Path = ()
    item_keys: dict[int, Object] = field(default_factory=dict)
    whole: Path | None = None
    exact: bool = False
    """An apply would leave here only what is desired, whoever set the rest."""


class Walk:
    def __init__(self, mode: Mode, ownership: Ownership, held: Collection[Path] = ()) -> None:
        """`held` is what the applier owns alone, if ownership comes from managedFields."""
        self._mode, self._ownership, self._held = mode, ownership, held
        self._client_side = mode in (Mode.THREE_WAY, Mode.TWO_WAY)
        self._left_alone = 0
        self.changes: list[Change] = []
        self.notes: list[Note] = []

    def compare(self, place: Place) -> None:
        desired, live = place.desired, place.live
        if desired is None:
            self._undesired(place)
        elif live is None:
            self._not_live(place)
        elif isinstance(desired, dict) and isinstance(live, dict):
            self._mapping(place)
        elif isinstance(desired, list) and isinstance(live, list):
            self._list(place)
        elif not equivalent(desired, live, place.shape.scalar_type):
            respelled = place.shape.custom and any(
                equivalent(desired, live, kind) for kind in ("quantity", "duration")
            )
            self._record(Op.REPLACE, place, Cause.NUMBER_FORMAT if respelled else None)
        elif not identical(desired, live) and place.shape.scalar_type != "bytes":
            mixed = place.shape.scalar_type == "quantity" and not same_notation(desired, live)
            self.notes.append(
                Note(place.path, Cause.NUMBER_FORMAT, place.shape.is_opaque_to_argo or mixed)
            )

    def _record(self, op: Op, place: Place, hint: Cause | None = None) -> Change:
        values = place.live, place.desired, place.applied, place.default
        self.changes.append(Change(op, place.path, place.desired_path, *values))
        change = self.changes[-1]
        change.item_keys, change.whole, change.hint = place.item_keys, place.whole, hint
        return change

    def _note(self, place: Place, cause: Cause) -> None:
        self.notes.append(Note(place.path, cause, place.shape.is_opaque_to_argo))

    def _is_ours(self, place: Place) -> bool:
        """Whether an apply that leaves this place out would clear it."""
        if place.exact or place.path in self._held:
            return True
        return self._mode is Mode.THREE_WAY and place.applied is not None

    def _is_default(self, value: Any, place: Place) -> bool:
        # A dry run comes back with its defaults already filled in.
        if place.default is None or self._mode is Mode.SERVER_SIDE:
            return False
        return place.default is ASSIGNED or equivalent(
            value, place.default, place.shape.scalar_type
        )

    def _not_live(self, place: Place) -> None:
        if _is_blank(place.desired, place.shape):
            self._note(place, Cause.NULL)
        elif place.desired == {}:
            self._record(Op.ADD, place)
        elif place.default is not ASSIGNED and self._is_default(place.desired, place):
            self._note(place, Cause.DEFAULT)
        elif isinstance(place.desired, dict) and (
            place.shape.type == "map" or place.default is not None
        ):
            self._mapping(place)
        else:
            dropped = place.shape.custom and is_zero(place.desired)
            self._record(Op.ADD, place, Cause.DEFAULT if dropped else None)

    def _undesired(self, place: Place) -> None:
        live, shape = place.live, place.shape
        if _is_blank(live, shape):
            return
        if self._is_default(live, place):
            if shape.custom and place.whole:
                self._note(place, Cause.DEFAULT)
        elif isinstance(live, dict) or (isinstance(live, list) and self._merges(place)):
            self._undesired_collection(place)
        elif self._is_ours(place):
            self._record(Op.REMOVE, place)
        else:
            self._left_alone += 1

    def _undesired_collection(self, place: Place) -> None:
        """Remove what is ours in it. If nothing else would remain, that is one removal."""
        found, left_alone = len(self.changes), self._left_alone
        if isinstance(place.live, dict):
            self._mapping(place)
        else:
            self._list(place)
        if self._left_alone > left_alone or place.shape.type == "map" or place.default is not None:
            return
        emptied = len(self.changes) > found
        if emptied or (place.shape.is_meaningful_when_empty and self._is_ours(place)):
            del self.changes[found:]
            self._record(Op.REMOVE, place)

    def _mapping(self, place: Place) -> None:
        desired, live, shape = mapping_at(place.desired), mapping_at(place.live), place.shape
        if self._client_side:
            replaced = shape.patch == "replace" and bool(desired)
        else:
            replaced = shape.atomic and (place.desired is not None or place.path in self._held)
        exact = place.exact or replaced
        retains_keys = self._client_side and shape.patch == "retainKeys" and bool(desired)
        # Defaults depend on the fields beside them, as those will be after the apply.
        beside = desired if exact or retains_keys else live | desired
        for name in desired | live:
            default = value_at(place.default, name)
            child = Place(
                shape.field(name),
                desired.get(name),
                live.get(name),
                value_at(place.applied, name),
                shape.default(name, beside) if default is None else default,
                (*place.path, name),
                (*place.desired_path, name),
                place.item_keys,
                place.whole,
                exact or (retains_keys and name not in desired),
            )
            if name in desired:
                self._stated(child, shape, name)
            elif not (is_zero(child.live) and shape.drops_zero(name)):
                self._undesired(child)

    def _stated(self, place: Place, parent: Shape, name: str) -> None:
        """Compare a field that the manifest names, perhaps only to say that it is empty."""
        if place.desired is None:
            built_in = not place.shape.custom or place.path[0] == "metadata"
            is_entry = built_in and parent.type == "map"
            # A null entry of a built-in map is either dropped or stored as the zero value.
            zero = "0" if place.shape.type == "quantity" else ""
            if place.live is None or (is_entry and place.live == zero):
                self._note(place, Cause.NULL)
                return
            # In any other field of a built-in kind, a null is at most an empty list.
            is_list = isinstance(place.live, list) and not self._merges(place)
            clears = is_list or is_entry or not built_in
            found = len(self.changes)
            self._undesired(replace(place, exact=place.exact or clears))
            for change in self.changes[found:]:
                if change.applied is None and clears:
                    change.hint = Cause.NULL
        elif is_zero(place.desired) and parent.drops_zero(name):
            if place.live is None or self._is_default(place.live, place):
                if not identical(place.desired, place.live):
                    self._note(place, Cause.DEFAULT)
            else:
                self.compare(place)
        elif place.desired == [] and place.default is not None:
            self._undesired(replace(place, desired=None, exact=True))
        elif place.live is None and parent.rejects(name) and place.default is None:
            self._record(Op.ADD, place, Cause.UNKNOWN_FIELD)
        else:
            self.compare(place)

    def _keys(self, place: Place) -> tuple[str, ...]:
        if place.shape.type == "any" and not self._client_side:
            return self._ownership.list_keys.get(place.path, ())
        return place.shape.keys

    def _merges(self, place: Place) -> bool:
        # Client-side apply merges only one set. The others it replaces, order included.
        merged_set = not self._client_side or place.path[-1] == "finalizers"
        return bool(self._keys(place)) or (place.shape.is_set and merged_set)

    def _pair(self, wanted: list[Any], place: Place) -> Pairs:
        live, item = list_at(place.live), place.shape.item
        if self._merges(place):
            loosely = self._client_side and not place.shape.custom
            return pair_by_key(wanted, live, self._keys(place), item, loosely=loosely)
        return pair_by_position(wanted, live, item)

    def _list(self, place: Place) -> None:
        desired, live, applied = map(list_at, (place.desired, place.live, place.applied))
        merges = self._merges(place)
        if not merges and bool(desired) != bool(live):
            sides = replace(place, desired=desired or None, live=live or None)
            self._record(Op.ADD if desired else Op.REMOVE, sides)
            return
        if not merges:
            exact = place.exact or self._replaces_items(place)
            place = replace(place, whole=place.whole or place.path, exact=exact)
        pairs, applied_pairs = self._pair(desired, place), self._pair(applied, place)
        for index, item in enumerate(live):
            before = applied[applied_pairs[index]] if index in applied_pairs else None
            at = pairs.get(index)
            child = self._item(place, index, index if at is None else at, item)
            child = replace(child, live=item, applied=before)
            if at is not None:
                self._paired_item(replace(child, desired=desired[at]))
            elif not merges or self._is_ours(child):
                self._record(Op.REMOVE, child)
            else:
                self._foreign_item(child)
        once_applied = self._pair(applied, replace(place, live=desired))
        for at in sorted(set(range(len(desired))) - set(pairs.values())):
            before = applied[once_applied[at]] if at in once_applied else None
            if desired[at] is not None:
                child = self._item(place, at, at, desired[at])
                self._record(Op.ADD, replace(child, desired=desired[at], applied=before))
        if self._keys(place):
            self._order(place, pairs)

    def _replaces_items(self, place: Place) -> bool:
        """Whether extra fields in the items of an unkeyed list count."""
        if not place.shape.custom or not self._client_side:
            return True
        # In a custom resource they may be a webhook's defaults, unless someone took the list.
        return self._ownership.is_foreign(place.path)

    def _item(self, place: Place, index: int, desired_index: int, item: Any) -> Place:
        keys, shape = self._keys(place), place.shape.item
        named = {len(place.path): item_key(item, keys, shape)} if keys else {}
        return Place(
            shape,
            None,
            None,
            path=(*place.path, index),
            desired_path=(*place.desired_path, desired_index),
            item_keys=place.item_keys | named,
            whole=place.whole,
            exact=place.exact,
        )

    def _paired_item(self, place: Place) -> None:
        if (place.desired is None) != (place.live is None) and (place.desired or place.live):
            self._record(Op.REPLACE, place)
        elif place.desired is not None:
            self.compare(place)

    def _foreign_item(self, place: Place) -> None:
        self._left_alone += 1
        if place.path[0] == "metadata":
            return
        if place.shape.custom and self._client_side:
            self.notes.append(Note(place.path, Cause.FOREIGN_ITEM, likely=True))
        elif self._ownership.managers and not self._ownership.owners(place.path):
            self.notes.append(Note(place.path, Cause.WEBHOOK, likely=False))

    def _order(self, place: Place, pairs: Pairs) -> None:
        order = sorted(pairs, key=pairs.__getitem__)
        if order == sorted(pairs):
            return

        def names(indexes: list[int]) -> list[str]:
            keys = (item_key(place.live[n], self._keys(place), place.shape.item) for n in indexes)
            return ["/".join(map(str, key.values())) for key in keys]

        shown = replace(place, live=names(sorted(pairs)), desired=names(order), applied=None)
        self._record(Op.REORDER, shown).order = tuple(order)


def _is_blank(value: Any, shape: Shape) -> bool:
    """Null, an empty collection, or a mapping of nothing but those."""
    if isinstance(value, dict):
        return not shape.is_meaningful_when_empty and all(
            _is_blank(child, shape.field(name)) for name, child in value.items()
        )
    return value is None or value == []
