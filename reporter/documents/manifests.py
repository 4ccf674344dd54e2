"""Flattens lists, arrays and document streams into Kubernetes objects."""

import re
from collections.abc import Iterator
from typing import Any

from reporter.documents.json_reader import json_documents
from reporter.documents.nesting import CUT, TOO_DEEP, cut_json
from reporter.documents.text import Text
from reporter.documents.yaml_reader import AliasBudget, yaml_documents

_TABLE = re.compile(rb"\s*(NAMESPACE[ \t]+)?NAME[ \t]+[A-Z]")
_JSON_START = re.compile(rb'\s*(?:\[\s*)*(?:\{\s*["}]|\]|[\[{]\s*\Z)')
_SEPARATOR = re.compile(rb"^(---|#)", re.MULTILINE)
_GET_DUMP = "use kubectl get -o yaml or -o json"


class Manifests:
    """The objects of one file. The attributes are complete once it has been iterated."""

    def __init__(
        self,
        text: Text,
        *,
        like_kubectl: bool = False,
        aliases: AliasBudget | None = None,
        cut_deep: bool = False,
    ) -> None:
        self._text = text
        self._like_kubectl = like_kubectl
        self._aliases = aliases
        self._cut_deep = cut_deep
        self._is_json = bool(_JSON_START.match(text.utf8)) and not _SEPARATOR.search(text.utf8)
        self.typed_lists: list[tuple[str, str]] = []
        """The apiVersion and item kind of each list such as an ApplicationList."""
        self.ends_in_list = False
        """A list shows where it ends. A stream of single objects can be cut unnoticed."""

    def __iter__(self) -> Iterator[dict[str, Any]]:
        self._text.refuse_pasted_text()
        if _TABLE.match(self._text.utf8):
            raise self._text.error(1, f"this is kubectl's table output; {_GET_DUMP}")
        for line, document in self._documents():
            self.ends_in_list = False
            for manifest in self._flatten(line, document):
                # Only what has a name can be reported in place of the file.
                if self._cut_deep and "metadata" not in manifest and CUT in str(manifest):
                    raise self._text.error(line, TOO_DEEP)
                yield manifest

    def _documents(self) -> Iterator[tuple[int, Any]]:
        text = self._text
        if self._is_json:
            return json_documents(Text(text.name, cut_json(text.utf8)) if self._cut_deep else text)
        return yaml_documents(
            text, like_kubectl=self._like_kubectl, aliases=self._aliases, cut_deep=self._cut_deep
        )

    def _flatten(self, line: int, value: Any) -> Iterator[dict[str, Any]]:
        if isinstance(value, list | Iterator):
            for item in value:
                if item is not None:
                    yield from self._flatten(line, item)
            self.ends_in_list = self._is_json
        elif value == CUT:
            raise self._text.error(line, TOO_DEEP)
        elif not isinstance(value, dict):
            raise self._text.error(line, f"expected Kubernetes objects, found text; {_GET_DUMP}")
        elif "items" in value and str(value.get("kind", "List")).endswith("List"):
            yield from self._list_items(line, value)
        else:
            yield value

    def _list_items(self, line: int, listing: dict[str, Any]) -> Iterator[dict[str, Any]]:
        # kubectl sorts keys, so `kind` follows the items and is the first thing a cut loses.
        if "kind" not in listing and "apiVersion" in listing and not self._is_json:
            raise self._text.error(line, "a list with no `kind: List`, so it may be truncated")
        inherited = {}
        if item_kind := str(listing.get("kind", "")).removesuffix("List"):
            api_version = str(listing.get("apiVersion"))
            inherited = {"apiVersion": api_version, "kind": item_kind}
            self.typed_lists.append((api_version, item_kind))
        for item in self._flatten(line, listing["items"] or []):
            yield item | {key: value for key, value in inherited.items() if not item.get(key)}
        self.ends_in_list = self._is_json or next(reversed(listing)) != "items"
