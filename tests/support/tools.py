"""Finds the real programs and the upstream data that some tests need."""

import os
import shutil
import socket
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def unavailable(what):
    if os.environ.get("DRIFT_REPORTER_REQUIRE_TOOLS"):
        pytest.fail(f"{what} is required here and is missing")
    pytest.skip(f"MISSING TOOL: {what}")


def program(*names):
    search = os.pathsep.join(
        filter(None, [os.environ.get("KUBEBUILDER_ASSETS"), os.environ["PATH"]])
    )
    for name in names:
        if found := shutil.which(name, path=search):
            return found
    return unavailable(names[0])


def upstream_data(folder):
    """A folder of other projects' files, or None where they are not at hand."""
    root = os.environ.get("DRIFT_REPORTER_TEST_DATA")
    return Path(root, folder) if root else None


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, f"still waiting after {seconds}s"
        time.sleep(0.05)
    return result
