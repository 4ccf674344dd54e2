"""Keeps secrets out of a result and out of other programs' messages. Names stay."""

import json
import re
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

from reporter.diff.comparing.normalise import normalise
from reporter.diff.comparing.scalars import decoded_text
from reporter.diff.comparing.subject import Subject
from reporter.diff.paths import Path, mapping_at
from reporter.diff.results import Change, Op, Result
from reporter.diff.secret_names import names_a_secret, scalars
from reporter.diff.secret_text import MASK, mask_text, secrets_in

OTHER_MASK = "+" * 12
_PUBLIC_FIELDS = ("apiVersion", "kind", "type", "immutable")
_PUBLIC_METADATA = ("name", "generateName", "namespace", "finalizers", "ownerReferences")
# Some tools keep a copy of a Secret's whole manifest in an annotation of their own.
_SIGNS_OF_A_COPY = ('"data"', '"stringData"', "data:", "stringData:")
_SHORTEST_TRACEABLE_VALUE = 4
# In each pattern below, the first group stays and the rest is masked.
_CREDENTIALS = (r"(://[^\s?]+\?)[^\s\"'`]+", r"(--set(?:-\w+)? [^\s=]+=).*?(?= --|`|$)")
_ABOUT_A_SECRET = re.compile(r'\bSecret\b|\bsecrets "|stringData|\.data\.')
_NAMED = re.compile(
    r"""(?i)(?:\bname\\*["']?[:=][\s\\"']*|\bdata\[|\w\.(?=\w+: Invalid))([\w.-]+)"""
)
# Where the API server, kubectl and webhooks quote a secret, whose new value we may never see.
_QUOTED_VALUES = (
    r"(denied (?:the )?request: ).*",
    r"()\{(?:.*\}|.*)",
    r"(map)\[.*\]",
    r"((?:[Vv]alue:|got) +)(?:\"(?:\\.|[^\"])*\"|\S+)",
)


def mask_message(text: str, values: Collection[str], *, about_a_secret: bool = False) -> str:
    about_a_secret |= bool(_ABOUT_A_SECRET.search(text))
    about_a_secret |= any(map(names_a_secret, _NAMED.findall(text)))
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, MASK).replace(json.dumps(value)[1:-1], MASK)
    for pattern in _CREDENTIALS + (_QUOTED_VALUES if about_a_secret else ()):
        text = re.sub(pattern, rf"\1{MASK}", text, flags=re.DOTALL)
    return " ".join(mask_text(text).split())


class Secrets:
    """The secrets in the versions of one object."""

    def __init__(self, subject: Subject) -> None:
        ref = subject.ref
        self._is_secret = ref.is_secret
        self._annotations = subject.options.settings.masked_annotations
        # After a dry run, what is desired can hold more, such as a webhook's sidecar.
        versions = subject.manifest, subject.stored, subject.copy, subject.desired
        self._versions = [normalise(one, ref) if ref.is_secret else one for one in versions if one]
        data = (mapping_at(one, "data") for one in self._versions if ref.is_secret)
        encoded = [str(value) for entries in data for value in entries.values()]
        self._data = _traceable([*encoded, *map(decoded_text, encoded)])

    @cached_property
    def _named(self) -> set[tuple[Path, str]]:
        """The values named like secrets, by path. List indexes are left out, since items move."""
        found = scalars(self._versions)
        return {(_fields(path), str(value)) for path, value, secret in found if secret}

    def values(self) -> set[str]:
        """What to look for in a message."""
        texts = {value for _, value, _ in scalars(self._versions) if isinstance(value, str)}
        embedded = [secret for text in texts for secret in secrets_in(text)]
        return self._data | _traceable([*embedded, *(value for _, value in self._named)])

    def mask(self, result: Result) -> None:
        result.shown = self._masked(result.shown, (), lambda _: MASK)
        for change in (*result.changes, *result.notes):
            self._mask_change(change)

    def _mask_change(self, change: Change) -> None:
        """A secret that differs gets the longer mask, so that the change still shows."""
        in_live: set[str] = set()

        def remember(secret: str) -> str:
            in_live.add(secret)
            return MASK

        def compare(secret: str) -> str:
            return OTHER_MASK if change.op is Op.REPLACE and secret not in in_live else MASK

        live = self._masked(change.live, change.path, remember)
        desired = self._masked(change.desired, change.path, compare)
        if desired == live:
            desired = self._masked(change.desired, change.path, lambda _: OTHER_MASK)
        change.live, change.desired, change.applied = live, desired, None
        change.default = None if in_live else change.default

    def _masked(self, value: Any, path: Path, mask: Callable[[str], str]) -> Any:
        is_open = isinstance(value, dict) and (len(path) < 2 or path[0] == "metadata")
        if self._is_secret and value is not None and not is_open and self._is_private(value, path):
            return mask(str(value))
        if isinstance(value, dict):
            return {key: self._masked(child, (*path, key), mask) for key, child in value.items()}
        if isinstance(value, list):
            return [self._masked(item, (*path, n), mask) for n, item in enumerate(value)]
        if (_fields(path), str(value)) in self._named:
            return mask(str(value))
        return mask_text(value, mask) if isinstance(value, str) else value

    def _is_private(self, value: Any, path: Path) -> bool:
        """For a Secret. Allow-lists, so that a misspelt or misplaced stringData is covered too."""
        if path[0] != "metadata":
            return path[0] not in _PUBLIC_FIELDS or len(path) > 1
        if path[1] not in ("labels", "annotations"):
            return path[1] not in _PUBLIC_METADATA
        if len(path) != 3 or isinstance(value, list):
            return True
        repeats = any(text in str(value) for text in (*self._data, *_SIGNS_OF_A_COPY))
        return path[1] == "annotations" and (repeats or path[2] in self._annotations)


def _fields(path: Path) -> Path:
    return tuple(step for step in path if isinstance(step, str))


def _traceable(values: list[str]) -> set[str]:
    return {value for value in values if len(value) >= _SHORTEST_TRACEABLE_VALUE}
