"""A secret in the wrong place is not repeated."""

import base64
import json
import re

import click
import pytest

from reporter.cli import cli
from reporter.config.settings import Settings
from reporter.plain import is_plain_name, is_plain_path, is_plain_variable
from tests.support.command import in_process
from tests.support.objects import suspended

MARK = "9fK2mQ7xLp4Z"
TEXT = f"apiVersion: v1\nusers:\n- user:\n    token: {MARK}\n"
SECRETS = {
    "a URL": f"http://127.0.0.1:1/services/T0/{MARK}?a=b",
    "a token": f"xoxb-12-{MARK}",
    "a key": f"R{MARK}",
    "a file's text": TEXT,
    "long PEM": f"-----BEGIN PRIVATE KEY-----\n{MARK * 500}\n-----END PRIVATE KEY-----",
    "base64": MARK + base64.b64encode(TEXT.encode() * 20).decode(),
}
# These exist to be printed, or name what is then created.
PRINTED = {"cluster", "contexts", "state", "eks_cluster"}


@pytest.fixture(params=SECRETS.values(), ids=SECRETS)
def refused(request, tmp_path, monkeypatch):
    """Runs a command with the secret for SECRET, checks its output and returns its exit code."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dump.json").write_text(json.dumps(suspended("x")))

    def run(*arguments, config=None, variable=None):
        with monkeypatch.context() as patch:
            if variable:
                patch.setenv(variable, request.param)
            if config:
                text = json.dumps(config).replace('"SECRET"', json.dumps(request.param))
                patch.setenv("DRIFT_REPORTER_CONFIG_YAML", text)
            result = in_process(*(word.replace("SECRET", request.param) for word in arguments))
        said = result.out + result.err
        assert MARK.lower() not in said.lower(), (arguments, config, variable)
        assert not re.search(r"unexpected \w+ at", said), (arguments, config, variable)
        return result.code

    return run


@pytest.mark.parametrize(
    "name", ["scan", "run", "check", "digest", "status", "fleet", "diff", "audit"]
)
def test_in_any_flag(refused, name):
    for option in cli.get_command(click.Context(cli), name).params:
        if isinstance(option, click.Option) and option.name not in PRINTED:
            refused(name, f"{option.opts[-1]}=SECRET")


def test_as_a_stray_argument(refused):
    for arguments in (["SECRET"], ["run", "SECRET"], ["run", "--SECRET"], ["state", "SECRET"]):
        assert refused(*arguments) == 2


def test_in_any_variable(refused):
    keys = {*vars(Settings()), "config", "config_yaml", "log_level"} - PRINTED
    for name in ["KUBECONFIG", *(f"DRIFT_REPORTER_{key.upper()}" for key in keys)]:
        assert refused("check", variable=name)


@pytest.mark.parametrize(
    "keys",
    [
        {"ca_file": "SECRET"},
        {"url": {"env": "SECRET"}},
        {"url": {"file": "SECRET"}},
        {"type": "SECRET"},
        {"events": ["SECRET"]},
        {"SECRET": "a"},
    ],
)
def test_in_a_sink(refused, keys):
    sink = {"type": "webhook", "url": "http://127.0.0.1:1"} | keys
    assert refused("run", "--from-file", "dump.json", config={"sinks": [sink]}) == 2


def test_ordinary_values_are_still_repeated(tmp_path):
    assert all(map(is_plain_name, ["drift_agee", "OCIRepository", "prod-eu-1", "AutoSyncOff"]))
    assert all(map(is_plain_variable, ["SLACK_WEBHOOK_URL", "PAGERDUTY_KEY_2"]))
    (tmp_path / MARK).mkdir()
    assert all(map(is_plain_path, ["~/.kube/config", "my dumps/a.json", tmp_path / MARK / "b"]))
    assert not is_plain_name("3f2b8c1e-9d4a-4e6f-8a7b-5c1d2e3f4a5b")
    assert not is_plain_variable("hunter2")
