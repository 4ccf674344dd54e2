"""Runs the command line, as its own process or inside the test's."""

import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass

from reporter.cli import invoke


@dataclass
class Result:
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


def start(*arguments, env=None):
    return subprocess.Popen(
        [sys.executable, "-m", "reporter", *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | (env or {}),
    )


def finish(process, stdin=None):
    try:
        out, err = process.communicate(stdin, timeout=180)
    finally:
        process.kill()
    return Result(process.returncode, out, err)


def in_process(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = invoke([str(argument) for argument in arguments])
    return Result(code, out.getvalue(), err.getvalue())


def as_process(*arguments, env=None, stdin=None):
    return finish(start(*arguments, env=env), stdin)
