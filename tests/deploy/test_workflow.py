import subprocess
import tomllib
from itertools import chain

import pytest
import yaml

from reporter import __version__
from tests.support.tools import ROOT, program

WORKFLOW = ROOT / ".github" / "workflows" / "ci.yaml"
JOBS = yaml.safe_load(WORKFLOW.read_text())["jobs"]


def check_release(tmp_path, tag, registry):
    (step,) = (one for one in JOBS["publish"]["steps"] if "GITHUB_ENV" in one.get("run", ""))
    variables = {"GITHUB_REF_NAME": tag, "REGISTRY": registry, "GITHUB_ENV": tmp_path / "env"}
    command = ["env", *(f"{name}={value}" for name, value in variables.items())]
    command += ["bash", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_actionlint_accepts_the_workflow():
    result = subprocess.run([program("actionlint"), WORKFLOW], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


def test_nothing_is_published_unless_the_checks_pass():
    assert "checks" in JOBS["publish"]["needs"]
    assert JOBS["checks"]["steps"][-1]["run"] == "make ${{ matrix.targets }}"
    rows = JOBS["checks"]["strategy"]["matrix"]["include"]
    targets = {target for row in rows for target in row["targets"].split()}
    assert targets == {"lint", "test", "test-slow", "test-lowest", "test-newest"}
    dry_run = subprocess.run(["make", "--dry-run", *targets], cwd=ROOT, capture_output=True)
    assert dry_run.returncode == 0, dry_run.stderr


def test_every_dependency_has_a_lowest_version_to_test():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [one for name, one in project["optional-dependencies"].items() if name != "dev"]
    assert [one for one in chain(project["dependencies"], *extras) if ">=" not in one] == []


def test_the_tag_of_this_version_names_the_image(tmp_path):
    assert check_release(tmp_path, f"v{__version__}", "registry.example.com/Shop").returncode == 0
    variables = (tmp_path / "env").read_text().splitlines()
    assert "IMAGE=registry.example.com/shop/drift-reporter" in variables
    assert f"VERSION={__version__}" in variables


@pytest.mark.parametrize(
    ("tag", "registry", "cause"),
    [("v0.0.0", "registry.example.com", "v0.0.0"), (f"v{__version__}", "", "REGISTRY")],
)
def test_a_release_that_cannot_work_stops_early(tmp_path, tag, registry, cause):
    result = check_release(tmp_path, tag, registry)
    assert result.returncode == 1
    assert cause in result.stdout
