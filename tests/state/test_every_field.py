"""Frozen states that use all that their format has. Never regenerate them."""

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


def test_format_2_opens_whole():
    sample = (DATA / "state-format-2.gz").read_bytes()
    written = codec.encode(codec.decode(sample), 2**20)
    assert holds(*(json.loads(gzip.decompress(one), parse_int=float) for one in (written, sample)))
