"""Walks a manifest and a live object together. What counts as a difference is up to a subclass."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from reporter.diff.comparing.lists import Pairs, item_key, pair_by_key, pair_by_position
from reporter.diff.ownership import Ownership
from reporter.diff.paths import Path, list_at, value_at
from reporter.diff.results import Cause, Change, Mode, Op, Place


class Walk(ABC):
    def __init__(self, mode: Mode, ownership: Ownership, held: Collection[Path] = ()) -> None:
        """`held` is what the applier owns alone, if ownership comes from managedFields."""
        self._mode, self._ownership, self._held = mode, ownership, held
        self._client_side = mode.is_client_side
        self._left_alone = 0
        self._changes: list[Change] = []

    def run(self, root: Place) -> list[Change]:
        self._compare(root)
        return self._changes

    def _compare(self, place: Place) -> None:
        desired, live = place.desired, place.live
        if desired is None:
            self._undesired(place)
        elif live is None:
            self._not_live(place)
        elif isinstance(desired, dict) and isinstance(live, dict):
            self._mapping(place)
        elif isinstance(desired, list) and isinstance(live, list):
            self._list(place)
        else:
            self._scalar(place)

    @abstractmethod
    def _undesired(self, place: Place) -> None: ...

    @abstractmethod
    def _not_live(self, place: Place) -> None: ...

    @abstractmethod
    def _mapping(self, place: Place) -> None: ...

    @abstractmethod
    def _list(self, place: Place) -> None: ...

    @abstractmethod
    def _scalar(self, place: Place) -> None: ...

    def _record(self, op: Op, place: Place, hint: Cause | None = None) -> None:
        self._changes.append(Change(**vars(place), op=op, hint=hint))

    def _is_ours(self, place: Place) -> bool:
        """Whether an apply that leaves this place out would clear it."""
        if place.exact or place.path in self._held:
            return True
        return self._mode is Mode.THREE_WAY and place.applied is not None

    def _keys(self, place: Place) -> tuple[str, ...]:
        if place.shape.type == "any" and not self._client_side:
            return self._ownership.list_keys.get(place.path, ())
        return place.shape.keys

    def _merges(self, place: Place) -> bool:
        # Client-side apply merges only one set. The others it replaces, order included.
        merged_set = not self._client_side or place.path[-1] == "finalizers"
        return bool(self._keys(place)) or (place.shape.is_set and merged_set)

    def _items(self, place: Place) -> None:
        desired, live, applied = map(list_at, (place.desired, place.live, place.applied))
        pairs, applied_pairs = self._pair(desired, live, place), self._pair(applied, live, place)
        for index, item in enumerate(live):
            child = self._item(place, index, pairs.get(index, index), item)
            child.live, child.applied = item, value_at(applied, applied_pairs.get(index))
            if index in pairs:
                self._paired_item(replace(child, desired=desired[pairs[index]]))
            elif not self._merges(place) or self._is_ours(child):
                self._record(Op.REMOVE, child)
            else:
                self._left_alone += 1
        applied_pairs, paired = self._pair(applied, desired, place), set(pairs.values())
        for index, item in enumerate(desired):
            if index not in paired and item is not None:
                child = self._item(place, index, index, item)
                child.desired, child.applied = item, value_at(applied, applied_pairs.get(index))
                self._record(Op.ADD, child)
        if self._keys(place):
            self._order(place, pairs)

    def _pair(self, wanted: list[Any], live: list[Any], place: Place) -> Pairs:
        if self._merges(place):
            loosely = self._client_side and not place.shape.custom
            return pair_by_key(wanted, live, self._keys(place), place.shape.item, loosely=loosely)
        return pair_by_position(wanted, live, place.shape.item)

    def _item(self, place: Place, index: int, desired_index: int, item: Any) -> Place:
        keys, shape = self._keys(place), place.shape.item
        named = {len(place.path): item_key(item, keys, shape)} if keys else {}
        child = Place(
            shape, item_keys=place.item_keys | named, whole=place.whole, exact=place.exact
        )
        child.path, child.desired_path = (*place.path, index), (*place.desired_path, desired_index)
        return child

    def _paired_item(self, place: Place) -> None:
        if (place.desired is None) != (place.live is None) and (place.desired or place.live):
            self._record(Op.REPLACE, place)
        elif place.desired is not None:
            self._compare(place)

    def _order(self, place: Place, pairs: Pairs) -> None:
        order = sorted(pairs, key=pairs.__getitem__)
        if order == sorted(pairs):
            return

        def names(indexes: list[int]) -> list[str]:
            keys = (item_key(place.live[n], self._keys(place), place.shape.item) for n in indexes)
            return ["/".join(map(str, key.values())) for key in keys]

        shown = replace(place, live=names(sorted(pairs)), desired=names(order), applied=None)
        self._changes.append(Change(**vars(shown), op=Op.REORDER, order=tuple(order)))
