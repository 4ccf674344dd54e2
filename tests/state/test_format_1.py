"""A frozen state of format 1, which every release must open whole. Never regenerate it."""

import gzip
import json

import pytest

from reporter.rules.times import HOUR
from reporter.state import codec
from tests.support.objects import NOW, app, blocked_app, failing, kustomization, suspended, waiting
from tests.support.receiver import SlackApi
from tests.support.tools import ROOT

SAMPLE = (ROOT / "tests/data/state-format-1.gz").read_bytes()


def as_json(data):
    return json.loads(gzip.decompress(data))


def holds(whole, part):
    """Later releases may add keys, and fields at the end of an array."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) >= len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("room", [2**20, 0], ids=["gzip", "xz"])
def test_nothing_is_lost_by_opening_and_storing_it(room):
    stored_again = codec.decode(codec.encode(codec.decode(SAMPLE), room))
    assert holds(as_json(codec.encode(stored_again, 2**20)), as_json(SAMPLE))


def test_a_run_carries_on_from_it(world, hook, serving):
    bot = serving(SlackApi())
    world.config["deep"] = True
    world.config["sinks"].append(
        {"type": "slack", "api_url": bot.url, "token": bot.TOKEN, "channel": "#a"}
    )
    world.state.write_bytes(SAMPLE)
    world.now = NOW + 25 * HOUR
    world.put(blocked_app("told", metadata={"uid": "1"}), failing("base"), waiting("web", "base"))
    world.put(kustomization("recovered"), suspended("queued"), suspended("quiet"))
    world.run()
    assert [(event["type"], event["data"]["name"], event["id"]) for event in hook.take()] == [
        ("drift.resolved", "recovered", "evt_36fe29babb69591804eeb2f2"),
        ("drift.blocked", "queued", "evt_235626ad42e6448470fd4990"),
    ]
    assert bot.requests == []
    assert world.standing("quiet") == {"hook": "silenced", "slack": "silenced"}
    world.put(app("told", metadata={"uid": "1"}))
    world.run()
    assert bot.requests[0].json()["thread_ts"] == "1780315200.000010"
