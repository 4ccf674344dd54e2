"""Frozen states of each format. Never regenerate them."""

import gzip
import json

import msgspec
import pytest

from reporter.state import codec
from tests.support.tools import ROOT

DATA = ROOT / "tests/data"


def as_json(stored):
    plain = msgspec.json.decode(msgspec.json.encode(stored, order="deterministic"))
    return {name: value for name, value in plain.items() if value}


@pytest.mark.parametrize("room", [2**20, 0], ids=["gzip", "xz"])
def test_format_1_migrates_to_this(room):
    opened = codec.decode((DATA / "state-format-1-every-field.gz").read_bytes())
    expected = json.loads((DATA / "state-format-1-every-field.json").read_text())
    assert as_json(codec.decode(codec.encode(opened, room))) == expected


def holds(whole, part):
    """A later release may add fields. A set is stored in any order."""
    if type(whole) is not type(part):
        return False
    if isinstance(part, dict):
        return all(holds(whole.get(name), value) for name, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(any(holds(w, p) for w in whole) for p in part)
    return whole == part


def without(value, names):
    if isinstance(value, dict):
        return {name: without(one, names) for name, one in value.items() if name not in names}
    return [without(one, names) for one in value] if isinstance(value, list) else value


def before_and_after(name):
    sample = (DATA / name).read_bytes()
    written = codec.encode(codec.decode(sample), 2**20)
    return [json.loads(gzip.decompress(one), parse_int=float) for one in (sample, written)]


def test_format_2_opens_whole():
    before, after = before_and_after("state-format-2.gz")
    renamed = {"format", "group", "waits", "bundle", "withheld", "diagnosis"}
    # These served rules for the clock, for incidents and for controllers that no longer exist.
    unused = {"sightings", "earliest", "wording", "place", "reconciler", "count", "peak", "way"}
    unused |= {"pulses"}
    assert holds(after, without(before, renamed | unused))
    for old, new in zip(before["episodes"], after["episodes"], strict=True):
        assert old.get("group") == (new.get("incident") or new.get("waits_on"))
        assert (old["failure"].get("diagnosis") or None) == new["failure"].get("diagnosis")
        for sink, told in old["told"].items():
            is_member = told.get("withheld") in ("bundled", "grouped")
            assert new["told"][sink].get("member_of") == (old["group"] if is_member else None)


def test_format_3_opens_whole():
    """Real runs wrote this sample, with incidents, a forge and a sink in shadow."""
    before, after = before_and_after("state-format-3.gz")
    assert before["sinks"]["forge"]["blames"] and before["memory"]["incidents"]
    assert holds(after, without(before, {"format"}))
