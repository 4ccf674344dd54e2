"""Standard streams that are closed or full, as under some schedulers."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from reporter.errors import ReporterError


@contextmanager
def _worded() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        # The reader has gone, as with `| head`, and click ends quietly on that.
        raise
    except OSError as error:
        raise ReporterError(f"standard output cannot be written: {error.strerror}") from None


class _Stdout(io.TextIOWrapper):
    def write(self, text: str) -> int:
        with _worded():
            return super().write(text)

    def flush(self) -> None:
        with _worded():
            super().flush()


def prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            # This takes the closed stream's number, which the state file might get otherwise.
            # It is read-only, so that a message written there does not count as delivered.
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDONLY), mode))
    if isinstance(stdout := sys.stdout, io.TextIOWrapper):
        encoding, is_terminal = stdout.encoding, stdout.line_buffering
        sys.stdout = _Stdout(stdout.detach(), encoding, "replace", line_buffering=is_terminal)


def finish_streams() -> None:
    """Drop what could not be written. Python would try again at exit, and change the exit code."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (OSError, ReporterError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
