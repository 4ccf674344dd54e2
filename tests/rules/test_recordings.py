"""What real controllers wrote, replayed at five offsets of the schedule."""

import re
from collections import defaultdict

import msgspec
import pytest

from tests.support.recordings import recording, replay

OFFSETS = range(0, 20, 4)
NAMES = ["argo", "argo-second", "flux", "flux-second"]
PAUSED_AND_BROKEN = ["Application/promote-then-fail", "Kustomization/thrice-paused"]


def stories(world, hook, recorded, offset, **options):
    """By object, its webhook events as `expected.tsv` spells them."""
    for _ in replay(world, recorded, offset, until=recorded.plan["judged"], **options):
        pass
    told = defaultdict(list)
    for event in hook.take():
        data = event["data"]
        is_end = event["type"] == "drift.resolved"
        told["{kind}/{name}".format(**data)].append(
            "resolved" if is_end else "{state}:{reason}".format(**data)
        )
    return defaultdict(lambda: "silent", {name: " ".join(words) for name, words in told.items()})


def wrong_rows(told, rows, mode):
    return {
        row["object"]: told[row["object"]]
        for row in rows
        if row[mode] != "-" and not re.fullmatch(row[mode], told[row["object"]])
    }


@pytest.mark.parametrize("offset", OFFSETS)
@pytest.mark.parametrize("mode", ["default", "deep"])
@pytest.mark.parametrize("name", NAMES)
def test_every_row_holds(world, hook, name, mode, offset):
    world.config["deep"] = mode == "deep"
    recorded = recording(name)
    rows = [row for row in recorded.expected if row["object"] not in PAUSED_AND_BROKEN]
    assert wrong_rows(stories(world, hook, recorded, offset), rows, mode) == {}


@pytest.mark.parametrize("offset", OFFSETS)
def test_health_is_watched_on_request(world, hook, offset):
    world.config["health"] = True
    recorded = recording("argo")
    told = stories(world, hook, recorded, offset)
    silent = [row["object"] for row in recorded.expected if row["default"] == "silent"]
    assert {name: told[name] for name in silent if told[name] != "silent"} == {
        "Application/degraded": "stale:Degraded",
        "Application/progressing": "stale:Progressing",
    }


def without_history(body):
    value = msgspec.json.decode(body)
    if value["kind"] == "Kustomization":
        value.get("status", {}).pop("history", None)
    return msgspec.json.encode(value)


@pytest.mark.parametrize("offset", OFFSETS)
@pytest.mark.parametrize("mode", ["default", "deep"])
def test_healthy_kustomizations_are_silent_on_a_controller_without_history(
    world, hook, mode, offset
):
    world.config["deep"] = mode == "deep"
    recorded = recording("flux")
    told = stories(world, hook, recorded, offset, edit=without_history)
    healthy = [row["object"] for row in recorded.expected if row[mode] == "silent"]
    assert {told[name] for name in healthy if name.startswith("Kustomization/")} == {"silent"}
    assert told["Kustomization/bad-yaml"] == "stale:BuildFailed resolved"


@pytest.mark.parametrize("offset", OFFSETS)
@pytest.mark.parametrize("name", ["argo", "flux"])
def test_an_outage_is_one_page(world, pager, slack, name, offset):
    world.config["deep"] = True
    recorded = recording(name)
    pages, texts = [], []
    for second in replay(world, recorded, offset):
        pages += [(second, key) for action, key in pager.actions() if action == "trigger"]
        texts += [(second, text) for text in slack.texts()]
    for outage in recorded.plan["outages"]:
        paged = [key for second, key in pages if outage["from"] <= second < outage["to"]]
        said = [text for second, text in texts if outage["from"] <= second < outage["to"]]
        assert (len(paged), len(said)) == (outage["pages"], 1), (outage["name"], paged, said)
        assert re.search(outage.get("chat", "One incident"), said[0])
    assert not [key for key in pager.open if "/Incident/" in key]
