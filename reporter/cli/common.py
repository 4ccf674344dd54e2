"""What the commands share beyond flags: building the job, signals, progress and output."""

import json
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner

from reporter.app.wiring import Wiring
from reporter.config.loading import load_settings
from reporter.logs import log
from reporter.transport.deadline import Stop

PROGRESS_DELAY_SECONDS = 1.0
PROGRESS_STEP_SECONDS = 0.2


def wire(flags: dict[str, Any]) -> Wiring:
    flags = dict(flags)
    config, files = flags.pop("config", None), flags.pop("files", ())
    return Wiring(load_settings(config, flags), files)


@contextmanager
def stop_on_signals() -> Iterator[Stop]:
    stop = Stop()
    previous = {
        number: signal.signal(number, lambda *_: stop.request())
        for number in (signal.SIGTERM, signal.SIGINT)
    }
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def progress(wiring: Wiring) -> Iterator[None]:
    """On a terminal, count the objects of a scan that takes more than a moment."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    done = threading.Event()

    def show() -> None:
        if done.wait(PROGRESS_DELAY_SECONDS):
            return
        spinner = Spinner("dots", "Scanning")
        with Live(spinner, console=Console(stderr=True), transient=True, redirect_stdout=False):
            while not (done.wait(PROGRESS_STEP_SECONDS) or wiring.progress.finished):
                spinner.update(text=f"Scanning: {wiring.progress.objects:,} objects")

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def echo_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def echo_previews(previews: Iterable[tuple[str, str]]) -> None:
    for sink, text in previews:
        click.echo(f"--- to {sink} ---\n{text}\n")


def exit_code_for(errors: list[str]) -> int:
    for error in errors:
        log.error("%s", error)
    return int(bool(errors))
