"""Logging to stderr. Only our own records pass: libraries log URLs, tokens and bodies."""

import contextlib
import json
import logging
import sys
from datetime import UTC, datetime

log = logging.getLogger("reporter")


class _StderrHandler(logging.Handler):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def emit(self, record: logging.LogRecord) -> None:
        level, message = record.levelname.lower(), record.getMessage()
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            line = json.dumps({"time": time, "level": level, "message": message})
        else:
            line = f"{level}: " + "".join(c if c.isprintable() else "?" for c in message)
        # A log that cannot be written must not keep an alert from being sent.
        with contextlib.suppress(OSError):
            sys.stderr.write(line + "\n")


def configure(level: str = "info", log_format: str = "text") -> None:
    # With no handler at all, the root logger would fall back to stderr.
    logging.getLogger().handlers = [logging.NullHandler()]
    logging.captureWarnings(True)
    log.handlers = [_StderrHandler(as_json=log_format == "json")]
    log.propagate = False
    log.setLevel(level.upper())
