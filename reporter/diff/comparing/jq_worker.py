"""Evaluates jq in a process of its own, because a running jq program cannot be interrupted.

Each request and reply is one line of JSON. jq's own messages quote values, so none is passed on.
"""

import contextlib
import faulthandler
import json
import resource
import sys
from functools import cache

import jq

MEMORY_BYTES = 1024**3


def main() -> None:
    # macOS refuses this limit.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    compiled = cache(jq.compile)
    for line in sys.stdin:
        seconds, expression, documents = json.loads(line)
        # This watchdog is a C thread, so it fires even while jq holds the interpreter lock.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            program = compiled(f"[path({expression}\n)]")
            reply = [program.input_value(document).first() for document in documents]
        except (ValueError, StopIteration):
            reply = None
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
