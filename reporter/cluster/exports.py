"""Tells an export from a file that only lies beside it, and a whole one from a cut one."""

import re
from collections.abc import Iterable
from typing import Any

from reporter.documents.text import Text

_FROM_A_CLUSTER = re.compile(
    rb"""(Timestamp|Time|At)"?: *["']?\d{4}-|resourceVersion"?: *["']?\d{4}"""
    rb"|last-applied-configuration"
)
# A word with a colon and a sentence after it is no key, but a program's error.
_TOP_LEVEL_KEY = re.compile(rb'^(?:- )?([\w.-]+):(?! +\S+ +[^#\s])|\A[\s\[{]*"([^"]*)"', re.M)
_KIND = re.compile(rb"^kind: *(\w+)\r?\n", re.M)
# What an export begins with, or the JSON error that Argo CD gives in its place.
_EXPORT_KEY = re.compile(rb"apiVersion|kind|items|metadata|spec|status|error|code|level|time")
_JSON_START = re.compile(rb"\s*(?:[\[{]|/[/*])")
_STRING_OR_COMMENT = re.compile(rb'"(?:[^"\\]|\\.)*+"?|(?<![^\s,\[{])(/[/*])')
_WITHOUT_STATUS = ("AppProject", "ApplicationSet", "HelmRepository")


def is_foreign(text: Text, groups: Iterable[str]) -> bool:
    """Whether it surely is no export of those API groups. To skip one would read as a recovery."""
    if _FROM_A_CLUSTER.search(text.utf8):
        return False
    if b"{{" in text.utf8:
        return True
    ours = rf"""apiVersion"?: *["']?({"|".join(map(re.escape, groups))})/"""
    if re.search(ours.encode(), text.utf8):
        return False
    if _is_json_with_comments(text):
        return True
    if kind := _KIND.search(text.utf8):
        return not kind[1].endswith((b"List", b"Status"))
    keys = (b"".join(found) for found in _TOP_LEVEL_KEY.findall(text.utf8))
    return not all(map(_EXPORT_KEY.fullmatch, keys))


def _is_json_with_comments(text: Text) -> bool:
    """Editors' and compilers' settings have them. No program writes one into an export."""
    tokens = _STRING_OR_COMMENT.finditer(text.utf8)
    return bool(_JSON_START.match(text.utf8)) and any(token[1] for token in tokens)


def looks_cut(text: Text, last: dict[str, Any], *, is_ours: bool) -> bool:
    """YAML can be cut almost anywhere and still parse. These are the signs that it was."""
    if text.utf8[-64:].rstrip().endswith(b"}") and last.get("kind") not in (None, "Status"):
        return False
    lacks_status = is_ours and not last.get("status") and last["kind"] not in _WITHOUT_STATUS
    is_headless = not (last.get("kind") and last.get("metadata"))
    return not text.utf8.endswith(b"\n") or is_headless or lacks_status
