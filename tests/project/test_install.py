import json
import os
import pty
import shutil
import subprocess
import sys
import sysconfig
import time

import pytest

from tests.support.command import in_process
from tests.support.objects import suspended
from tests.support.tools import ROOT


def call(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_demo_tells_its_story():
    result = in_process("demo")
    _, scan, first, quiet, suspension, recovery, morning = result.out.split("━━")
    assert "✗ shop/billing" in scan
    assert (first.count("✗"), "GitRepository" in first) == (4, True)
    assert "nothing new to send" in quiet
    assert (suspension.count("✗"), "flux-system/ingress" in suspension) == (1, True)
    assert "nothing new to send" in recovery
    assert "shop/billing, synced after 15m" in morning
    assert "not-a-real-token" not in result.out + result.err


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_outside_the_checkout(tmp_path, origin):
    """Dependencies are borrowed from this environment, so that the test needs no network."""
    copy, target = tmp_path / "source", tmp_path / "installed"
    for name in ("reporter", "cron", "templates"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    if origin == "wheel":
        call(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, copy)
        [package] = tmp_path.glob("*.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for words in (["init"], ["add", "."], [*identity, "commit", "-m", "test"]):
            call("git", "-C", copy, *words)
        package = f"git+{copy.as_uri()}"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--target", target]
    call(sys.executable, "-m", "pip", "install", *offline, package)
    shutil.rmtree(copy)
    (tmp_path / "dump.json").write_text(json.dumps(suspended("x")))

    # -S skips the .pth file through which the checkout is installed here.
    path = os.pathsep.join([str(target), sysconfig.get_path("purelib")])
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": path}}
    program = [sys.executable, "-S", target / "bin/drift-reporter"]
    assert call(*program, "demo", **options) == in_process("demo").out
    assert "flux/x is suspended" in call(*program, "run", "--from-file", "dump.json", **options)
    assert "nothing new" in call(*program, "run", "--from-file", "dump.json", **options)
    assert "</script>" in call(*program, "scan", "--from-file", "dump.json", "-ohtml", **options)
    assert not (target / "templates").exists()


def imported(*arguments):
    program = (
        "import sys; from reporter.cli import invoke; invoke(sys.argv[1:]); print(*sys.modules)"
    )
    return set(call(sys.executable, "-c", program, *arguments).splitlines()[-1].split())


def test_a_run_loads_no_optional_extra(live, cluster, slack):
    assert imported(*live.arguments("run")).isdisjoint({"boto3", "apprise", "jq"})


def test_a_long_scan_shows_progress_on_a_terminal_and_only_there(live, proxy):
    proxy.on_request = lambda request: time.sleep(1.6 * ("/applications" in request.path))
    command = [sys.executable, "-m", "reporter", *map(str, live.arguments("scan"))]
    assert subprocess.run(command, capture_output=True).stderr == b""
    ours, theirs = pty.openpty()
    subprocess.run(
        command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )
    assert b"Scanning" in os.read(ours, 65536)
