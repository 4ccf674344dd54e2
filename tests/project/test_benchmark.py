import re
import subprocess
import sys

import pytest

from tests.support.tools import ROOT, program

HEADING = re.compile(r"^(\|.*\|)\n\|---", re.MULTILINE)


@pytest.mark.slow
def test_the_benchmark_runs_and_prints_its_tables():
    program("kube-apiserver")
    command = [sys.executable, "-m", "benchmarks", "--size=100", "--rounds=1"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert len(HEADING.findall(result.stdout)) == 5
    assert "Every object blocks: 100 webhook events" in result.stdout
