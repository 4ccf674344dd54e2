"""An estate in a file, a config and a clock, for tests that are timelines of real runs."""

import json

from reporter.rules.times import MINUTE, format_time
from reporter.state import codec
from tests.support import command
from tests.support.control_plane import RESOURCES
from tests.support.objects import NOW, condition, kustomization, merged


class World:
    def __init__(self, folder):
        self.folder = folder
        self.now = NOW
        self.has_run = False
        self.objects = {}
        self.dump = folder / "dump.json"
        self.state = folder / "state"
        self.config = {"cluster": "prod-eu", "state": f"file://{self.state}", "sinks": []}
        self.source_flags = ["--from-file", self.dump]

    def sink(self, receiver, type="webhook", **settings):
        self.config["sinks"].append({"type": type, "url": receiver.url} | settings)
        return receiver

    def put(self, *objects):
        self.objects |= {(one["kind"], one["metadata"]["name"]): one for one in objects}

    def remove(self, name):
        self.objects = {key: one for key, one in self.objects.items() if key[1] != name}

    def arguments(self, *arguments):
        # Typed lists say that each kind is installed, even when it has no objects.
        lists = [
            {"apiVersion": RESOURCES[kind][0], "kind": f"{kind}List", "items": []}
            for kind in ("Application", "Kustomization", "HelmRelease")
        ]
        self.dump.write_text(json.dumps([*lists, *map(self._renewed, self.objects.values())]))
        config = self.folder / "config.yaml"
        config.write_text(json.dumps(self.config, indent=1, default=str))
        takes_now = arguments[0] not in ("state", "serve")
        now = ["--now", format_time(self.now)] if takes_now else []
        return [*arguments, "--config", config, *self.source_flags, *now]

    def _renewed(self, subject):
        """As kustomize-controller does at every pass, for one that was made with the defaults."""
        green = kustomization("")["status"]["conditions"]
        is_green = (
            isinstance(subject.get("status"), dict) and subject["status"].get("conditions") == green
        )
        if subject.get("kind") == "Kustomization" and is_green:
            return merged(
                subject, {"status": {"conditions": [condition("Ready", "True", at=self.now)]}}
            )
        return subject

    def call(self, *arguments, code=0, runner=command.in_process):
        result = runner(*self.arguments(*arguments))
        assert result.code == code, result
        assert "CANARY" not in result.out + result.err
        return result

    def run(self, *flags, after=5 * MINUTE, **options):
        """The first run is at NOW; each later one comes `after` the one before."""
        self.now += after if self.has_run else 0
        self.has_run = True
        return self.call("run", *flags, **options)

    def run_for(self, seconds, before_each=lambda: None):
        for _ in range(seconds // (5 * MINUTE)):
            before_each()
            self.run()

    def scan(self, *flags):
        """By name, each object that is not synced."""
        kinds = self.call("scan", "-o", "json", *flags).json()["kinds"]
        return {row["name"]: row for kind in kinds for row in kind["objects"]}

    def stored(self):
        return codec.decode(self.state.read_bytes())

    def standing(self, name):
        return self.call("status", name, "-o", "json").json()["episodes"][0]["sinks"]
