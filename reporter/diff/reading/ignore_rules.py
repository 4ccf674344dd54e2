"""Ignore rules, in the form of an Application's spec.ignoreDifferences."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from reporter.config.mistakes import nearest
from reporter.diff.objects import Ref
from reporter.diff.paths import value_at
from reporter.diff.secret_text import mask_text
from reporter.documents.text import read_text
from reporter.documents.yaml_reader import quoted_key, yaml_documents
from reporter.errors import UsageError

POINTERS = "jsonPointers"
JQ = "jqPathExpressions"
MANAGERS = "managedFieldsManagers"
_SELECTORS = ("group", "kind", "name", "namespace")
_METHODS = (POINTERS, JQ, MANAGERS)


@dataclass(frozen=True, eq=False)
class Rule:
    """One pointer, jq expression or manager of an entry, with the objects that it applies to."""

    source: str
    method: str
    text: str
    group: str = ""
    kind: str = ""
    name: str = ""
    namespace: str = ""

    def selects(self, ref: Ref) -> bool:
        return (
            fnmatchcase(ref.group, self.group)
            and fnmatchcase(ref.kind, self.kind)
            and self.name in ("", ref.name)
            and self.namespace in ("", ref.namespace)
        )

    @property
    def scope(self) -> str:
        kind = f"{self.group}/{self.kind}".lstrip("/")
        name = f" {self.name}" if self.name else ""
        return kind + name + (f" in {self.namespace}" if self.namespace else "")

    @property
    def shown(self) -> str:
        """An expression can select by a secret's value."""
        return mask_text(self.text)

    def __str__(self) -> str:
        return f"{self.method} {self.shown} ({self.source})"


def parse_entry(entry: Any, source: str, where: str) -> list[Rule]:
    if not isinstance(entry, dict):
        raise UsageError(f"{where}: must be a mapping with kind and {', '.join(_METHODS)}")
    for key, value in entry.items():
        if key not in (*_SELECTORS, *_METHODS):
            fix = nearest(key, (*_SELECTORS, *_METHODS))
            raise UsageError(f"{where}: unknown key {quoted_key(key)}; {fix}")
        if key in _SELECTORS and not isinstance(value, str | None):
            raise UsageError(f"{where}: {key} must be text")
        is_text_list = isinstance(value, list) and all(isinstance(text, str) for text in value)
        if key in _METHODS and value is not None and not is_text_list:
            raise UsageError(f"{where}: {key} must be a list of strings")
    if entry.get("kind") is None:
        raise UsageError(f"{where}: has no kind; write '*' for every kind")
    selectors = [entry.get(key) or "" for key in _SELECTORS]
    return [
        Rule(source, key, text, *selectors) for key in _METHODS for text in entry.get(key) or []
    ]


def parse_rules(entries: Any, source: str) -> list[Rule]:
    if not isinstance(entries, list | None):
        raise UsageError(f"{source}: must hold a list of rules, like spec.ignoreDifferences")
    rules = []
    for number, entry in enumerate(entries or [], 1):
        rules += parse_entry(entry, source, f"{source}: rule {number}")
    return rules


def read_rules(paths: tuple[str, ...]) -> list[Rule]:
    """Read a bare list, or one that still has the keys above it."""
    rules = []
    for text in map(read_text, paths):
        for _, document in yaml_documents(text):
            nested = value_at(document, "spec") or document
            has_key = isinstance(nested, dict) and "ignoreDifferences" in nested
            rules += parse_rules(nested["ignoreDifferences"] if has_key else document, text.name)
    return rules
