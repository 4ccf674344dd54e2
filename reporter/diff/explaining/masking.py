"""Keeps a Secret's values out of a result and out of Argo CD's messages. Key names stay."""

import re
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
# In each pattern below, the first group stays and the rest is masked.
_CREDENTIALS = (
    r"(://)(?:[^\s/]+|[^\s/:]+:\S+)(?=@(?!sha256:))",
    r"(://[^\s?]+\?)[^\s\"'`]+",
    r"(--set(?:-\w+)? [^\s=]+=).*?(?= --|`|$)",
)
_ABOUT_A_SECRET = re.compile(r'\bSecret\b|\bsecrets "|stringData|\.data\.')
# Where the API server, kubectl and webhooks quote a Secret, whose new values we may never see.
_QUOTED_VALUES = (
    r"(denied (?:the )?request: ).*",
    r"()\{(?:.*\}|.*)",
    r"(map)\[.*\]",
    r"((?:value:|got) )(?:\"(?:\\.|[^\"])*\"|\S+)",
)


def secret_values(versions: list[Object]) -> set[str]:
    """Each value of a Secret's versions, in base64 and in plain text."""
    encoded = [str(v) for version in versions for v in mapping_at(version, "data").values()]
    plain = [(decoded(text) or b"").decode(errors="replace").strip() for text in encoded]
    return {text for text in encoded + plain if len(text) >= _SHORTEST_TRACEABLE_VALUE}


def mask_message(text: str, values: Collection[str], *, about_a_secret: bool) -> str:
    quoted = _QUOTED_VALUES if about_a_secret or _ABOUT_A_SECRET.search(text) else ()
    for pattern in (*_CREDENTIALS, *quoted):
        text = re.sub(pattern, rf"\1{MASK}", text, flags=re.DOTALL)
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, MASK)
    return " ".join(text.split())


def mask_secret(result: Result, values: set[str], annotations: Collection[str]) -> None:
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
    for change in (*result.changes, *result.notes):
        mask = OTHER_MASK if change.op is Op.REPLACE else MASK
        change.live = masked(change.live, change.path)
        change.desired = masked(change.desired, change.path, mask)
        change.applied = masked(change.applied, change.path)
