"""Schedulers start a job with closed streams, on a full disk, or as a user with no home."""

import subprocess
import sys

import pytest

from tests.support.command import in_process
from tests.support.objects import suspended


def in_shell(world, redirection, *arguments):
    command = [sys.executable, "-m", "reporter", *map(str, world.arguments(*arguments))]
    shell = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
    return subprocess.run(shell + command, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full", "<&- 2>&-"])
def test_alerts_are_sent_without_stderr(world, hook, redirection):
    world.put(suspended("x"))
    # With no name, the run starts with a warning.
    del world.config["cluster"]
    assert in_shell(world, redirection, "run").returncode == 0
    assert hook.news() == [("blocked", "x")]


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_without_stdout_other_sinks_go_on_and_nothing_is_lost(world, hook, redirection):
    world.config["sinks"].append({"type": "stdout"})
    world.put(suspended("x"))
    for command in ("scan", "run"):
        result = in_shell(world, redirection, command)
        assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
        assert "standard output cannot be written" in result.stderr
    assert hook.news() == [("blocked", "x")]
    assert "flux/x is suspended" in world.run().out


@pytest.fixture
def homeless(monkeypatch):
    for name in ("HOME", "XDG_STATE_HOME", "KUBECONFIG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("os.getuid", lambda: 2**31 - 7)


@pytest.mark.usefixtures("homeless")
@pytest.mark.parametrize("config", [{"state": None}, {"state": "~/s"}, {"templates": "~/t"}])
def test_a_missing_home_folder_is_named(world, config):
    world.config |= config
    assert "no home folder" in world.run(code=2).err


@pytest.mark.usefixtures("homeless")
def test_with_no_home_folder_there_is_no_kubeconfig():
    assert "no cluster is configured: ~/.kube/config" in in_process("scan").err
