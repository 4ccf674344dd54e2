"""On a terminal, a count of the objects of a scan that takes more than a moment."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

DELAY_SECONDS = 1.0
STEP_SECONDS = 0.2
_ERASE_LINE = "\x1b[K"


@contextmanager
def showing_progress(objects: Callable[[], int]) -> Iterator[None]:
    done = threading.Event()

    def show() -> None:
        if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb" or done.wait(DELAY_SECONDS):
            return
        while not done.wait(STEP_SECONDS):
            print(f"Scanning: {objects():,} objects", end="\r", file=sys.stderr, flush=True)
        print(_ERASE_LINE, end="", file=sys.stderr, flush=True)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
