"""What the commands share beyond flags: building the job, signals and output."""

import json
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from reporter.app.wiring import Wiring
from reporter.config.loading import load_settings
from reporter.logs import log
from reporter.transport.deadline import Stop


def wire(flags: dict[str, Any]) -> Wiring:
    flags = dict(flags)
    config, files = flags.pop("config", None), flags.pop("files", ())
    return Wiring(load_settings(config, flags), files)


@contextmanager
def stop_on_signals() -> Iterator[Stop]:
    stop = Stop()
    numbers = (signal.SIGTERM, signal.SIGINT)
    previous = {number: signal.signal(number, lambda *_: stop.request()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def echo_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def echo_previews(previews: Iterable[tuple[str, str]]) -> None:
    for sink, text in previews:
        click.echo(f"--- to {sink} ---\n{text}\n")


def exit_code_for(errors: list[str]) -> int:
    for error in errors:
        log.error("%s", error)
    return int(bool(errors))
