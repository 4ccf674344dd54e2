"""The verdicts that Argo CD's own tests assert for its own fixtures."""

import csv
import json

import pytest

from tests.support.command import in_process
from tests.support.tools import upstream_data

FOLDER = upstream_data("argo-diff")
ROWS = (
    list(csv.DictReader((FOLDER / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    if FOLDER
    else [pytest.param(None, marks=pytest.mark.skip("DRIFT_REPORTER_TEST_DATA is not set"))]
)
PATHS = {
    "smd-service-config.yaml": ["/spec/ports/1/targetPort"],
    "smd-service-config-2-ports.yaml": ["/spec/ports/2"],
    "desired_deployment.yaml": ["/spec/revisionHistoryLimit"],
    "aggr-clusterrole-config.json": ["/rules"],
}


@pytest.mark.parametrize("explicit", [True, False], ids=["explicit", "auto"])
@pytest.mark.parametrize("row", ROWS)
def test_verdict(row, explicit, save):
    options = json.loads(row["options"])
    flags = ["--ignore", save(options.get("ignoreDifferences", []))]
    flags += ["--ignore-aggregated-roles"] if options.get("ignoreAggregatedRoles") else []
    if explicit:
        flags += ["--mode", row["mode"]]
        flags += ["--manager", options["manager"]] if "manager" in options else []
    files = [FOLDER / row["config"], "--live", FOLDER / row["live"]]
    result = in_process("diff", *files, "-o", "json", *flags)

    (found,) = result.json()["objects"]
    modified = row["modified"] == "true"
    assert (result.code, found["mode"]) == (int(modified), row["mode"])
    expected = PATHS[row["config"]] if modified else []
    if "some-other-manager" in row["options"]:
        expected = ["/spec/replicas", *expected]
    assert [change["path"] for change in found["changes"]] == expected
