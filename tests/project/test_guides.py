"""Follows each guide from top to bottom, in an empty folder and against stand-ins on loopback.

A `yaml` block that begins with a file's name is saved. The commands of a `console` block are run,
and must print what the guide shows, where `…` stands for any text. With UPDATE_GUIDES=1, a sample
that differs is replaced in the guide by what was printed.
"""

import contextlib
import io
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from reporter.cli import invoke
from tests.conftest import TEST_SETTINGS
from tests.deploy.rendering import by_kind_and_name, chart_objects, helm
from tests.support.command import in_process
from tests.support.receiver import PagerDuty, SlackWebhook
from tests.support.tools import ROOT

GUIDES = ROOT / "docs" / "guides"
EXAMPLES = ROOT / "examples"
FOLLOWED = [
    "first-alert",
    "shadow-trial",
    "hub",
    "migrating",
    "ci",
    "many-clusters",
    "commit-status",
]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND_AND_SAMPLE = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def blocks(guide, language):
    found = BLOCK.findall((GUIDES / f"{guide}.md").read_text())
    return [body for its_language, body in found if its_language == language]


def fits(sample, printed):
    """A line of `…` alone stands for any lines, and elsewhere it stands for part of one line."""
    lines = [
        r"(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + "\n"
        for line in sample.splitlines()
    ]
    return re.fullmatch("".join(lines), printed) is not None


class Reader:
    """Someone at a terminal in a copy of the source folder."""

    def __init__(self, monkeypatch, slack, pager):
        self.monkeypatch, self.slack, self.pager = monkeypatch, slack, pager
        self.code, self.commands = 0, 0

    def follow(self, guide):
        # `check` would remark on the tests' own variables.
        for name in TEST_SETTINGS:
            self.monkeypatch.delenv(name, raising=False)
        path = GUIDES / f"{guide}.md"
        text = path.read_text()
        if (updated := BLOCK.sub(self._block, text)) != text:
            path.write_text(updated)

    def _block(self, block):
        language, body = block.groups()
        if language == "console":
            return f"```console\n{COMMAND_AND_SAMPLE.sub(self._compare, body)}```"
        if language == "yaml":
            self.save(body)
        if body.startswith("export SLACK_WEBHOOK_URL="):
            self.monkeypatch.setenv("SLACK_WEBHOOK_URL", self.slack.url)
        return block[0]

    def save(self, block):
        if not (named := re.match(r"# (\S+\.yaml)\n", block)):
            return
        # A live pager would otherwise send to PagerDuty itself.
        live = r"^( +)routing_key: .*\n"
        block = re.sub(live, rf"\g<0>\1url: {self.pager.url}\n", block, flags=re.MULTILINE)
        for sink in yaml.safe_load(block).get("sinks", ()):
            url = sink.get("url")
            assert sink.get("shadow") or url in (self.pager.url, {"env": "SLACK_WEBHOOK_URL"})
        Path(named[1]).write_text(block)

    def _compare(self, found):
        command, sample = found.groups()
        printed = self._run(shlex.split(command)).replace(str(Path.cwd()), "/…")
        self.commands += 1
        if os.environ.get("UPDATE_GUIDES") and not fits(sample, printed):
            sample = printed
        assert fits(sample, printed), f"$ {command}\n{printed}"
        return f"$ {command}\n{sample}"

    def _run(self, words):
        match words:
            case ["drift-reporter", *arguments]:
                terminal = io.StringIO()
                with contextlib.redirect_stdout(terminal), contextlib.redirect_stderr(terminal):
                    self.code = invoke(arguments)
                # A sample of `…` must not let a broken command pass.
                may_fail = {"--fail-on", "--offline"}.intersection(arguments)
                assert self.code == 0 or may_fail, terminal.getvalue()
                return terminal.getvalue()
            case ["echo", "$?"]:
                return f"{self.code}\n"
            case ["mkdir", name]:
                Path(name).mkdir()
            case ["export", *assignments]:
                for assignment in assignments:
                    self.monkeypatch.setenv(*assignment.split("=", 1))
            case _:
                pytest.fail(f"{words[0]} cannot be run here; put it in an `sh` block")
        return ""


@pytest.fixture
def reader(tmp_path, monkeypatch, serving):
    for folder in ("examples", "deploy"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PAGERDUTY_ROUTING_KEY", PagerDuty.ROUTING_KEY)
    return Reader(monkeypatch, serving(SlackWebhook()), serving(PagerDuty()))


RECEIVED = {
    # The test alert, and one message for the two apps.
    "first-alert": (2, []),
    "shadow-trial": (0, ["SharedRepository", "ingress"]),
}
"""How many messages Slack has got by the end of a guide, and which pages are open."""


@pytest.mark.parametrize("guide", FOLLOWED)
def test_its_commands_print_what_it_shows(guide, reader):
    reader.follow(guide)
    assert reader.commands == "".join(blocks(guide, "console")).count("$ ") > 0
    pages = sorted(re.split("[/-]", key.rpartition("/")[2])[0] for key in reader.pager.open)
    assert (len(reader.slack.take()), pages) == RECEIVED.get(guide, (0, []))


def test_a_sample_fits_only_what_it_shows():
    assert fits("a\n…\nd: …\n", "a\nb\nc\nd: e\n")
    assert not fits("a\nc\n", "a\nb\nc\n")
    assert not fits("a: …\n", "a: b\nc\n")
    assert not fits("", "a\n")


def configs_in(objects):
    maps = (one.get("data", {}) for (kind, _), one in objects.items() if kind == "ConfigMap")
    return [text for data in maps for name, text in data.items() if name.endswith(".yaml")]


@pytest.mark.parametrize("guide", ["first-alert", "hub", "many-clusters"])
def test_its_helm_install_renders_configs_that_are_valid(guide, reader, monkeypatch):
    for block in blocks(guide, "yaml"):
        reader.save(block)
    script = "".join(blocks(guide, "sh")).replace("\\\n", "")
    [arguments] = re.findall(r"^helm install (.*)", script, re.MULTILINE)
    arguments = arguments.replace("$SLACK_WEBHOOK_URL", reader.slack.url)
    rendered = by_kind_and_name(helm("template", *shlex.split(arguments)).stdout)
    configs = configs_in(rendered)
    assert len(configs) == (2 if guide == "many-clusters" else 1)
    for config in configs:
        monkeypatch.setenv("DRIFT_REPORTER_CONFIG_YAML", config)
        result = in_process("check", "--offline")
        assert result.code == 0, result


@pytest.mark.parametrize("guide", ["shadow-trial", "migrating"])
def test_the_chart_takes_its_sinks(guide):
    configs = list(map(yaml.safe_load, blocks(guide, "yaml")))
    assert configs
    for config in configs:
        top = {key: config.pop(key) for key in ("cluster", "deep")}
        del config["state"]
        objects = chart_objects(**top, existingSecret="secrets", config=config)
        [rendered] = configs_in(objects)
        assert yaml.safe_load(rendered)["sinks"] == config["sinks"]


def test_the_chart_takes_a_forge(monkeypatch):
    values = yaml.safe_load(blocks("commit-status", "yaml")[1])
    [config] = configs_in(chart_objects(**values))
    monkeypatch.setenv("DRIFT_REPORTER_CONFIG_YAML", config)
    assert "✓ sink github" in in_process("check", "--offline").out


def test_the_hub_guide_quotes_the_values_file():
    values, quotes = (EXAMPLES / "hub-values.yaml").read_text(), blocks("hub", "yaml")
    assert quotes
    assert [quote for quote in quotes if quote not in values] == []


def test_the_hubs_trial_is_its_values_in_shadow():
    values = yaml.safe_load((EXAMPLES / "hub-values.yaml").read_text())
    sinks = [
        {key: value for key, value in sink.items() if key != "token"} | {"shadow": True}
        for sink in values["config"]["sinks"]
    ]
    top = {"cluster": values["cluster"], "deep": values["deep"], "sinks": sinks}
    assert yaml.safe_load((EXAMPLES / "hub-trial.yaml").read_text()) == values["config"] | top


@pytest.mark.parametrize(
    ("exports", "code"), [(["unrendered", "well"], 0), (["unrendered", "absent"], 2)]
)
def test_the_ci_script_tries_again_only_while_something_differs(exports, code, tmp_path):
    """Each scan reads the next export, and `sleep` only moves on to that."""
    paths = shlex.join(str(EXAMPLES / "exports" / f"{name}.yaml") for name in exports)
    stand_ins = f"""
        exports=({paths}) turn=0
        drift-reporter() {{
            {shlex.quote(sys.executable)} -m reporter "$@" --from-file "${{exports[turn]}}"
        }}
        sleep() {{ turn=$((turn + 1)); echo slept; }}
    """
    [script] = blocks("ci", "bash")
    summary = tmp_path / "summary.md"
    result = subprocess.run(
        ["bash", "-ec", stand_ins + script],
        cwd=tmp_path,
        env=os.environ | {"GITHUB_STEP_SUMMARY": str(summary)},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (result.returncode, result.stdout) == (code, "slept\n"), result.stderr
    assert ("3 synced" in summary.read_text()) == (code == 0)
