"""Objects in the shapes of public bug reports. The expectations are model-labelled."""

import csv
from functools import cache

import pytest

from reporter.rules.times import MINUTE, parse_time
from tests.support.command import in_process
from tests.support.tools import ROOT

CASES = ROOT / "tests/data/field-cases"


def table(name):
    return list(csv.DictReader((CASES / name).read_text().splitlines(), delimiter="\t"))


ROWS = table("expected.tsv")
ACCEPTED = [row for row in ROWS if row["state"] != "-"]


def scan(file, *flags):
    now = "2026-06-01T12:00:00Z"
    result = in_process("scan", "--from-file", CASES / file, "--now", now, "-ojson", *flags)
    assert "CANARY" not in result.out + result.err
    return result


@cache
def report(file, *flags):
    result = scan(file, *flags)
    assert result.code == 0
    return result.json()


def look_up(row, *flags):
    kind, namespace, name = row["object"].split("/")
    [listed] = [one for one in report(row["file"], *flags)["kinds"] if one["kind"] == kind]
    for found in listed["objects"]:
        if (found["namespace"], found["name"]) == (namespace, name):
            return found
    assert listed["counts"]["synced"]
    return {"state": "synced"}


def named(row):
    return f"{row['file']}:{row['object']}"


@pytest.mark.parametrize("row", ACCEPTED, ids=named)
def test_each_case_gets_its_verdict(row):
    plain, deep = look_up(row), look_up(row, "--deep")
    assert (plain["state"], plain.get("reason", "")) == (row["state"], row["reason"])
    assert deep["state"] == row["deep_state"]
    if not row["deep_cause"].startswith("(shared"):
        assert (deep.get("cause") or "") == row["deep_cause"]
        # By default a release's chart is known, but not the repository behind that.
        is_chart = str(plain.get("cause")).startswith("HelmChart/") and deep.get("cause")
        assert is_chart or plain.get("cause") in (None, deep.get("cause"))


@pytest.mark.parametrize(
    "row", [r for r in ROWS if r["deep_cause"].startswith("(shared")], ids=named
)
def test_what_fails_alike_shares_a_cause(row):
    assert look_up(row, "--deep")["cause"] == row["deep_cause"]


@pytest.mark.parametrize("row", [row for row in ROWS if row["state"] == "-"], ids=named)
def test_a_broken_export_is_refused(row):
    assert scan(row["file"]).code == 2


@pytest.mark.parametrize("flags", [[], ["--deep"]])
@pytest.mark.parametrize("row", table("details.tsv"), ids=named)
def test_details(row, flags):
    detail = look_up(row, *flags)["detail"]
    assert row["detail_has"] in detail
    assert not row["detail_lacks"] or row["detail_lacks"] not in detail


@pytest.mark.parametrize("row", table("advice.tsv"), ids=named)
def test_advice(row):
    found = look_up(row, "--deep", "--show", "all")
    assert (found["diagnosis"] or "") == row["diagnosis"] or row["diagnosis"] == "*"
    assert row["resource"] in ["", *("{kind}/{name}".format(**one) for one in found["resources"])]
    assert row["step_has"] in found["nextStep"]
    assert not row["step_lacks"] or row["step_lacks"] not in found["nextStep"]


def test_status_alone_names_a_releases_chart_as_its_cause():
    row = {"file": "helm-chart-ahead-of-index.yaml", "object": "HelmRelease/shop/proxy"}
    assert look_up(row)["cause"] == "HelmChart/shop/shop-proxy"


@pytest.mark.parametrize("deep", [False, True])
def test_a_self_heal_loop_with_no_counter_is_announced_once(world, hook, deep):
    world.config["deep"] = deep
    world.now = parse_time("2026-06-01T10:30:00Z")
    for file in sorted((CASES / "selfheal-runs").iterdir()):
        world.source_flags = ["--from-file", file]
        world.run(after=15 * MINUTE)
    assert [event["data"]["reason"] for event in hook.take()] == ["SelfHealLoop"]
