"""Walks a manifest and a live object together. What counts as a difference is up to a subclass."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from reporter.diff.comparing.lists import Pairs, item_key, pair_by_key, pair_by_position
from reporter.diff.field_types.shape import Shape
from reporter.diff.ownership import Ownership
from reporter.diff.paths import Object, Path, list_at, value_at
from reporter.diff.results import Cause, Change, Mode, Op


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

    def child(self, name: str, beside: Object, *, exact: bool) -> "Place":
        """A default can depend on the fields `beside` it, as those will be after the apply."""
        default = value_at(self.default, name)
        return Place(
            self.shape.field(name),
            value_at(self.desired, name),
            value_at(self.live, name),
            value_at(self.applied, name),
            self.shape.default(name, beside) if default is None else default,
            (*self.path, name),
            (*self.desired_path, name),
            self.item_keys,
            self.whole,
            exact,
        )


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

    def _record(self, op: Op, place: Place, hint: Cause | None = None) -> Change:
        values = place.live, place.desired, place.applied, place.default
        change = Change(op, place.path, place.desired_path, *values)
        change.item_keys, change.whole, change.hint = place.item_keys, place.whole, hint
        self._changes.append(change)
        return change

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
        pairs, applied_pairs = self._pair(desired, place), self._pair(applied, place)
        for index, item in enumerate(live):
            before = applied[applied_pairs[index]] if index in applied_pairs else None
            at = pairs.get(index)
            child = self._item(place, index, index if at is None else at, item)
            child = replace(child, live=item, applied=before)
            if at is not None:
                self._paired_item(replace(child, desired=desired[at]))
            elif not self._merges(place) or self._is_ours(child):
                self._record(Op.REMOVE, child)
            else:
                self._left_alone += 1
        once_applied = self._pair(applied, replace(place, live=desired))
        for at in sorted(set(range(len(desired))) - set(pairs.values())):
            before = applied[once_applied[at]] if at in once_applied else None
            if desired[at] is not None:
                child = self._item(place, at, at, desired[at])
                self._record(Op.ADD, replace(child, desired=desired[at], applied=before))
        if self._keys(place):
            self._order(place, pairs)

    def _pair(self, wanted: list[Any], place: Place) -> Pairs:
        live, item = list_at(place.live), place.shape.item
        if self._merges(place):
            loosely = self._client_side and not place.shape.custom
            return pair_by_key(wanted, live, self._keys(place), item, loosely=loosely)
        return pair_by_position(wanted, live, item)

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
            self._compare(place)

    def _order(self, place: Place, pairs: Pairs) -> None:
        order = sorted(pairs, key=pairs.__getitem__)
        if order == sorted(pairs):
            return

        def names(indexes: list[int]) -> list[str]:
            keys = (item_key(place.live[n], self._keys(place), place.shape.item) for n in indexes)
            return ["/".join(map(str, key.values())) for key in keys]

        shown = replace(place, live=names(sorted(pairs)), desired=names(order), applied=None)
        self._record(Op.REORDER, shown).order = tuple(order)
