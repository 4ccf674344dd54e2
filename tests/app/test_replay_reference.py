"""Every message that the recordings give, held still while the code moves."""

import hashlib
import json
import os

import pytest

from tests.support.recordings import recording, replay
from tests.support.tools import ROOT


@pytest.mark.parametrize("offset", range(0, 20, 4))
@pytest.mark.parametrize("mode", ["default", "deep"])
@pytest.mark.parametrize("name", ["argo", "flux"])
def test_the_same_messages(world, hook, slack, pager, name, mode, offset):
    world.config["deep"] = mode == "deep"
    pager.EVENTS_A_MINUTE = 10**6
    lines = []
    for second in replay(world, recording(name), offset):
        for sink, receiver in {"hook": hook, "slack": slack, "pager": pager}.items():
            if bodies := receiver.take():
                digest = hashlib.sha256(json.dumps(bodies, sort_keys=True).encode()).hexdigest()
                lines.append(f"{second} {sink} {len(bodies)} {digest[:12]}")
    reference = ROOT / f"tests/data/recordings/{name}/reference/{mode}-{offset}.txt"
    if os.environ.get("WRITE_REFERENCE"):
        reference.parent.mkdir(exist_ok=True)
        reference.write_text("\n".join(lines) + "\n")
    assert lines == reference.read_text().splitlines()
