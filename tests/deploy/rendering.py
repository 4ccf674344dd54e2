"""Renders the chart and the Kustomize base with the real programs."""

import json
import os
import subprocess
import tempfile

import yaml

from tests.support.tools import ROOT, program

CHART = ROOT / "deploy" / "chart"


def helm(*arguments, values=None, check=True):
    command = [program("helm"), *map(str, arguments)]
    if values is not None:
        command.append("--values=-")
    with tempfile.TemporaryDirectory() as home:
        folders = {f"HELM_{kind}_HOME": home for kind in ("CACHE", "CONFIG", "DATA")}
        result = subprocess.run(
            command,
            input=json.dumps(values),
            capture_output=True,
            text=True,
            env=os.environ | folders,
            timeout=120,
        )
    assert not check or result.returncode == 0, result.stderr
    return result


def by_kind_and_name(text):
    documents = filter(None, yaml.safe_load_all(text))
    return {(one["kind"], one["metadata"]["name"]): one for one in documents}


def chart_objects(release="drift-reporter", namespace="drift-reporter", **values):
    arguments = ["template", release, CHART, "--namespace", namespace, "--skip-tests"]
    return by_kind_and_name(helm(*arguments, values={"cluster": "prod-eu"} | values).stdout)


def kustomized(folder):
    command = [program("kubectl"), "kustomize", ROOT / folder]
    return by_kind_and_name(subprocess.check_output(command, text=True))


def pod_spec(cronjob):
    return cronjob["spec"]["jobTemplate"]["spec"]["template"]["spec"]
