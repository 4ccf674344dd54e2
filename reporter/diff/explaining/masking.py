"""Keeps a Secret's values out of a result. Key names stay."""

from collections.abc import Collection
from typing import Any

from reporter.diff.comparing.scalars import decoded
from reporter.diff.paths import Object, Path, mapping_at
from reporter.diff.results import Op, Result

MASK = "+" * 8
OTHER_MASK = "+" * 12
_PUBLIC_FIELDS = ("apiVersion", "kind", "type", "immutable")
_PUBLIC_METADATA = ("name", "generateName", "namespace", "finalizers", "ownerReferences")
_SHORTEST_TRACEABLE_VALUE = 4


def mask_secret(result: Result, versions: list[Object], annotations: Collection[str]) -> None:
    """`versions` are the Secret as desired, live and last applied."""
    encoded = [str(v) for version in versions for v in mapping_at(version, "data").values()]
    plain = [(decoded(text) or b"").decode(errors="replace").strip() for text in encoded]
    values = {text for text in encoded + plain if len(text) >= _SHORTEST_TRACEABLE_VALUE}
    # Some tools keep a copy of the whole manifest in an annotation of their own.
    telltales = values | {'"data"', '"stringData"', "data:", "stringData:"}

    def is_private(value: Any, path: Path) -> bool:
        # Allow-lists, so that a misspelt or wrongly indented stringData is covered too.
        if path[0] != "metadata":
            return path[0] not in _PUBLIC_FIELDS or len(path) > 1
        if path[1] not in ("labels", "annotations"):
            return path[1] not in _PUBLIC_METADATA
        if len(path) != 3 or isinstance(value, list):
            return True
        if path[1] == "labels":
            return False
        return path[2] in annotations or any(text in str(value) for text in telltales)

    def masked(value: Any, path: Path, mask: str = MASK) -> Any:
        if isinstance(value, dict) and (len(path) < 2 or path[0] == "metadata"):
            return {key: masked(child, (*path, key), mask) for key, child in value.items()}
        return mask if value is not None and is_private(value, path) else value

    result.shown = masked(result.shown, ())
    for change in result.changes:
        mask = OTHER_MASK if change.op is Op.REPLACE else MASK
        change.live = masked(change.live, change.path)
        change.desired = masked(change.desired, change.path, mask)
        change.applied = masked(change.applied, change.path)
