"""Reduces the few strings that are read from an object to what may be printed."""

import hashlib
import re

REASON_WITHHELD = "(reason withheld)"
REVISION_WITHHELD = "(revision withheld)"
MAX_NAME_CHARS = 253

_REASON = re.compile(r"[A-Za-z][A-Za-z0-9]{0,63}")
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
_COMMIT = re.compile(r"[0-9a-f]{7,40}")
# Before Flux 2.0: a branch or a tag, a slash, and the whole hash.
_LEGACY = re.compile(r".+/(?:([0-9a-f]{40})|([0-9a-f]{64}))")


class ShortDigest(str):
    """It looks like a short commit id, and must not be linked to as one."""


def safe_reason(reason: str | None) -> str:
    return reason if reason and _REASON.fullmatch(reason) else REASON_WITHHELD


def safe_revision(*candidates: str | int | None) -> str | None:
    """The first candidate that is a commit id or a digest, shortened. None if there is none."""
    present = [str(candidate) for candidate in candidates if candidate not in (None, "")]
    for revision in present:
        tail = revision.rpartition("@")[2].rpartition(":")[2]
        if legacy := _LEGACY.fullmatch(tail):
            return legacy[1][:7] if legacy[1] else ShortDigest(legacy[2][:7])
        if _COMMIT.fullmatch(tail):
            return tail[:7]
        if _DIGEST.fullmatch(revision.rpartition("@")[2]):
            return ShortDigest(tail[:7])
    return REVISION_WITHHELD if present else None


def is_commit(shown: str | None) -> bool:
    return shown not in (None, REVISION_WITHHELD) and not isinstance(shown, ShortDigest)


def with_last_good(detail: str, *deployed: str | int | None) -> str:
    """For a failure whose own commit is not known, this says where to start looking."""
    shown = safe_revision(*deployed)
    return f"{detail}; the last good commit is {shown}" if is_commit(shown) else detail


def safe_name(name: object) -> str:
    """The API server validates names. A file can hold anything, terminal escapes included."""
    text = str(name)[:MAX_NAME_CHARS]
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def fingerprint(*parts: object, length: int) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:length]
