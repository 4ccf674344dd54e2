"""One state, passed back and forth between each release and this code."""

import os
import subprocess
import sys
import sysconfig
from itertools import cycle

import pytest

from reporter.rules.times import DAY, HOUR
from tests.support.command import Result, in_process
from tests.support.objects import failing, kustomization, source, suspended, waiting
from tests.support.receiver import SlackApi, answer
from tests.support.tools import ROOT

RELEASES = ["d9e19d9"]


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    """Runs that commit's command. It borrows its dependencies, so that it needs no network."""
    folder = tmp_path_factory.mktemp("released")
    checkout, target = folder / "checkout", folder / "installed"
    offline = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", target]
    for command in (
        ["git", "clone", "--quiet", "--no-checkout", ROOT, checkout],
        ["git", "-C", checkout, "checkout", "--quiet", request.param],
        [sys.executable, "-m", "pip", "install", *offline, checkout],
    ):
        subprocess.run(command, check=True)
    assert (target / "reporter/core").is_dir()

    def run(*arguments):
        # -S skips the .pth file through which this checkout is installed.
        path = os.pathsep.join([str(target), sysconfig.get_path("purelib")])
        done = subprocess.run(
            [sys.executable, "-S", "-m", "reporter", *map(str, arguments)],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": path},
            capture_output=True,
            text=True,
        )
        return Result(done.returncode, done.stdout, done.stderr)

    return run


@pytest.mark.parametrize("order", [list, reversed], ids=["release first", "this code first"])
def test_taking_turns_repeats_nothing_and_loses_nothing(
    world, hook, pager, serving, released, order
):
    bot = serving(SlackApi())
    slack = {"type": "slack", "api_url": bot.url, "token": bot.TOKEN, "channel": "#a"}
    world.config["sinks"].append(slack)
    world.config |= {"deep": True, "digest": False}
    turns = cycle(order([released, in_process]))

    def run(*objects, **options):
        world.put(*objects)
        result = world.run(runner=next(turns), **options)
        assert "unreadable" not in result.err

    run(source())
    run(failing("base"), waiting("web", "base"), suspended("paused"))
    world.call("silence", "hushed", "--for", "2h", runner=next(turns))
    hook.always = answer(404)
    run(suspended("hushed"), suspended("brief"), code=1)
    run(kustomization("brief"), kustomization("paused"), code=1)
    hook.always = None
    run()
    run()
    assert "hushed" not in str([request.body for request in hook.requests])
    run(after=2 * HOUR)
    run(kustomization("base"), kustomization("web"), kustomization("hushed"))
    run(after=DAY)
    run()

    stories = {}
    for event in hook.take():
        stories.setdefault(event["data"]["name"], []).append(event["type"].removeprefix("drift."))
    stale, blocked = ["stale", "resolved"], ["blocked", "resolved"]
    assert stories == {"base": stale, "web": stale} | dict.fromkeys(
        ["paused", "brief", "hushed"], blocked
    )
    triggered = sorted(name for action, name in pager.actions() if action == "trigger")
    assert (triggered, pager.open) == (["base", "brief", "hushed", "paused"], {})
    in_thread = ["thread_ts" in message for message in bot.take()]
    assert (in_thread.count(False), in_thread.count(True)) == (3, 4)
    assert world.stored().episodes == []
