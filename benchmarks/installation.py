"""One configured reporter, driven only through its command line."""

import json
import sys
from pathlib import Path

from benchmarks.estate import timestamp
from tests.support.command import in_process

REPORTER = Path(sys.executable).with_name("drift-reporter")


class Installation:
    def __init__(self, folder, kubeconfig, **config):
        self.state = folder / "state"
        self._config = folder / "config.yaml"
        usual = {"cluster": "prod-eu", "kubeconfig": str(kubeconfig), "state": str(self.state)}
        self._config.write_text(json.dumps(usual | config))

    def _arguments(self, arguments, minute):
        return [*arguments, "--config", self._config, "--now", timestamp(minute)]

    def command(self, *arguments, minute=5):
        """To be measured. By default it is the run that follows the first."""
        return [REPORTER, *self._arguments(arguments, minute)]

    def call(self, *arguments):
        """To prepare. In this process, since hundreds of start-ups would take minutes."""
        return succeed(*self._arguments(arguments, 0))


def succeed(*arguments):
    result = in_process(*arguments)
    if result.code:
        raise SystemExit(f"{arguments} failed: {result.out}{result.err}")
    return result
