"""From paths to UTF-8 text."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from reporter.documents.nesting import TOO_DEEP, NestingError
from reporter.errors import UsageError
from reporter.plain import is_plain_path

MAX_FILE_BYTES = 1024**3
_CHUNK_BYTES = 1024**2
_SUFFIXES = {".yaml", ".yml", ".json", ".jsonl", ".ndjson"}
_PASTED = [
    (re.compile(rb"\s*```"), "starts with a Markdown code fence; remove the ``` lines"),
    (
        re.compile(rb"\s*(Warning: |error: |Error from server|[EW][0-9]{4} )"),
        "starts with one of kubectl's messages; export again, without 2>&1",
    ),
]


@dataclass(frozen=True)
class Text:
    name: str
    utf8: bytes

    def error(self, line: int | None, cause: str) -> UsageError:
        # It is invisible, and a parser trips over it only a line or two later.
        start = max(0, (line or 0) - 3)
        for number, row in enumerate(
            self.utf8.split(b"\n", line or 0)[start : line or 0], start + 1
        ):
            if re.match(rb"[- ]*(?:[\w./-]+:)?\xc2\xa0", row):
                line, cause = number, "has a non-breaking space where a plain one is needed"
        message = f"{self.name}:{line}: {cause}" if line else f"{self.name}: {cause}"
        return NestingError(message) if cause == TOO_DEEP else UsageError(message)

    def refuse_pasted_text(self) -> None:
        """Name what a terminal or a web page leaves behind, where a parser would only say no."""
        for pattern, cause in _PASTED:
            if found := pattern.match(self.utf8):
                raise self.error(self.line_at(found.end() - 1), cause)

    def line_at(self, offset: int) -> int:
        return self.utf8.count(b"\n", 0, offset) + 1


def expand_home(path: str) -> Path:
    """Raises ValueError with the fix."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise ValueError(
            "there is no home folder for ~ to stand for; write the whole path"
        ) from None


def expand(paths: Iterable[str]) -> Iterator[str]:
    """Replace each directory by the YAML and JSON files below it, hidden ones aside."""
    for path in paths:
        root = Path(path)
        if not path:
            raise UsageError("a path is empty; is a variable not set?")
        if path == "-" or not os.path.isdir(path):  # noqa: PTH112 - Path's raises on long text
            yield path
            continue
        yield from (str(one) for one in files_below(root) if one.suffix.lower() in _SUFFIXES)


def files_below(root: Path) -> Iterator[Path]:
    """In order, leaving out what is hidden."""
    for child in sorted(root.rglob("*")):
        hidden = any(part.startswith(".") for part in child.relative_to(root).parts)
        if not hidden and not child.is_dir():
            yield child


def read_text(
    path: str,
    *,
    max_bytes: int = MAX_FILE_BYTES,
    given_as: str = "an input",
    errors: str = "strict",
) -> Text:
    """Read a file, or standard input for `-`. `given_as` stands for a path that may be a secret."""
    name = "standard input" if path == "-" else path
    too_large = UsageError(f"{name}: larger than the limit of {max_bytes // 1024**2} MiB")
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
            if path != "-" and Path(path).stat().st_size > max_bytes:
                raise too_large
            # A pipe has no size, and may have no end.
            chunks = iter(lambda: file.read(_CHUNK_BYTES), b"")
            data = b"".join(islice(chunks, max_bytes // _CHUNK_BYTES + 1))
    except OSError as error:
        if path != "-" and not is_plain_path(path):
            raise UsageError(f"{given_as}: expected the path of a file, and this is none") from None
        raise UsageError(f"{name}: cannot be read: {error.strerror}") from None
    if len(data) > max_bytes:
        raise too_large
    if data.startswith(b"\x1f\x8b"):
        raise UsageError(f"{name}: is gzip-compressed; unpack it first")
    try:
        # YAML tells its encodings apart as JSON does.
        content = data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name}:{line}: not UTF-8 or UTF-16 text; save it as UTF-8") from None
    del data
    # Files joined with cat keep a byte order mark at the start of each part.
    return Text(name, content.replace("\n\ufeff", "\n").encode())
