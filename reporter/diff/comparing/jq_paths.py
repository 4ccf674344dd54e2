"""The paths that a jq expression selects, within a time limit."""

import contextlib
import importlib.util
import json
import pathlib
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from reporter.diff.paths import Object, Path, list_at
from reporter.errors import ReporterError, missing_extra

LIMIT_SECONDS = 1
_WORKER = pathlib.Path(__file__).with_name("jq_worker.py")


class JqFailed(ReporterError):
    """The expression failed on this object."""


class Jq(contextlib.AbstractContextManager["Jq"]):
    def __init__(self) -> None:
        self._worker: subprocess.Popen[str] | None = None
        self.runaways: set[str] = set()
        """These are not tried again, or each object would cost the time limit."""

    def __exit__(self, *_: object) -> None:
        if self._worker:
            self._worker.kill()
            self._worker.communicate()
            self._worker = None

    def compiles(self, expression: str) -> bool:
        try:
            self._ask(expression, [])
        except JqFailed:
            return False
        return True

    def paths(self, expression: str, document: Object) -> set[Path]:
        (found,) = self._ask(expression, [document])
        return {path for steps in list_at(found) for path in _existing(document, list_at(steps))}

    def _ask(self, expression: str, documents: list[Object]) -> list[Any]:
        if expression not in self.runaways:
            worker = self._worker = self._worker or _start()
            assert worker.stdin and worker.stdout
            print(json.dumps([LIMIT_SECONDS, expression, documents]), file=worker.stdin, flush=True)
            if line := worker.stdout.readline():
                if isinstance(reply := json.loads(line), list):
                    return reply
                raise JqFailed("it fails on this object")
            self.__exit__()
            self.runaways.add(expression)
        raise JqFailed(f"it passed the limit of {LIMIT_SECONDS}s or ran out of memory")


def _start() -> "subprocess.Popen[str]":
    if importlib.util.find_spec("jq") is None:
        raise missing_extra("a jqPathExpressions rule", "diff")
    return subprocess.Popen(
        [sys.executable, "-P", _WORKER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )


def _existing(value: Any, steps: list[Any], path: Path = ()) -> Iterator[Path]:
    """jq also gives paths that are not there, negative indexes and slices."""
    if not steps:
        yield path
        return
    step, rest = steps[0], steps[1:]
    found: list[Any] = []
    if isinstance(value, dict) and isinstance(step, str) and step in value:
        found = [step]
    elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
        found = [step % len(value)]
    elif isinstance(value, list) and isinstance(step, dict):
        start, end = (None if step.get(key) is None else int(step[key]) for key in ("start", "end"))
        indexes = list(range(len(value))[start:end])
        if rest and isinstance(rest[0], int):
            indexes, rest = indexes[rest[0] :][:1], rest[1:]
        found = indexes
    for key in found:
        yield from _existing(value[key], rest, (*path, key))
