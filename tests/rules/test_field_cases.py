import csv

import pytest

from tests.support.command import in_process
from tests.support.tools import ROOT

CASES = ROOT / "tests/data/field-cases"
ROWS = list(csv.DictReader((CASES / "expected.tsv").read_text().splitlines(), delimiter="\t"))


def look_up(row, path, *flags):
    result = in_process(
        "scan", "--from-file", path, "--now", "2026-06-01T12:00:00Z", "-ojson", *flags
    )
    assert result.code == 0
    assert "CANARY" not in result.out + result.err
    kind, namespace, name = row["object"].split("/")
    listed = next((one for one in result.json()["kinds"] if one["kind"] == kind), None)
    if listed is None:
        return {"state": "-"}
    for found in listed["objects"]:
        if (found["namespace"], found["name"]) == (namespace, name):
            return found
    assert listed["counts"]["synced"]
    return {"state": "synced"}


@pytest.mark.parametrize("together", [False, True], ids=["alone", "with the others"])
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["object"])
def test_each_case_gets_its_verdict(row, together):
    path = CASES if together else CASES / row["file"]
    plain, deep = look_up(row, path), look_up(row, path, "--deep")
    assert (plain["state"], plain.get("reason", "")) == (row["state"], row["reason"])
    assert plain.get("cause") is None
    assert (deep["state"], deep.get("cause") or "") == (row["deep_state"], row["deep_cause"])
