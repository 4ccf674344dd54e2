"""Measures one process from start to exit."""

import json
import statistics
import subprocess
import sys
from typing import NamedTuple

import psutil

# A child's peak memory starts at its parent's, so a small parent does the starting.
_LAUNCHER = """
import json, os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
started = time.monotonic()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
mebibytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
print(json.dumps([time.monotonic() - started, usage.ru_utime + usage.ru_stime, mebibytes]))
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    memory: float
    server_cpu: float


def _cpu_so_far(processes):
    times = [psutil.Process(one.pid).cpu_times() for one in processes]
    return sum(one.user + one.system for one in times)


def measure(command, servers):
    """`server_cpu` is all that the servers spend meanwhile, their idling included."""
    before = _cpu_so_far(servers)
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    result = subprocess.run(launcher, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(f"{command} failed: {result.stderr}")
    return Cost(*json.loads(result.stdout), _cpu_so_far(servers) - before)


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))
