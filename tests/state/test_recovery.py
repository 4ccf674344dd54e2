import base64
import gzip
import json
import random
import resource
import subprocess
import sys
import uuid

import pytest

from reporter.rules.times import DAY, HOUR, MINUTE
from reporter.state import codec
from reporter.state.file import FileStore
from tests.support.objects import NOW, app, blocked_app, kustomization, stalled, suspended
from tests.support.receiver import answer
from tests.support.reporter_account import STATE_PATH


@pytest.fixture
def announced(world, hook):
    world.put(stalled("x"))
    world.run()
    assert hook.news() == [("blocked", "x")]
    return world


def rewrite(world, **changes):
    stored = json.loads(gzip.decompress(world.state.read_bytes()))
    world.state.write_bytes(gzip.compress(json.dumps(stored | changes).encode()))


DAMAGE = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[:-3],
    "a flipped bit": lambda data: data[:40] + bytes([data[40] ^ 1]) + data[41:],
    "something else": lambda data: b"CANARY: text",
    "mistyped": lambda data: b'{"format": 1, "cluster": "prod-eu", "episodes": "CANARY"}',
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_unreadable_state_is_set_aside_and_even_silent_sinks_are_told(
    announced, hook, pager, damage
):
    damaged = damage(announced.state.read_bytes())
    announced.state.write_bytes(damaged)
    assert "unreadable" in announced.call("status", code=1).err
    assert "warning: the state" in announced.run().err
    announced.run()
    assert (hook.news(), pager.actions()) == ([("blocked", "x")], [("trigger", "x")])
    if damaged:
        assert announced.state.with_name("state.unreadable").read_bytes() == damaged


def test_an_unreadable_configmap_keeps_its_copy(live, cluster):
    change = {"data": {"state": "edited by hand"}}
    cluster.call("PATCH", STATE_PATH, change, content_type="application/merge-patch+json")
    assert "unreadable" in live.run().err
    live.run()
    kept = cluster.call("GET", STATE_PATH)["binaryData"]["state.unreadable"]
    assert base64.b64decode(kept) == b"edited by hand"


def test_deleted_state_is_a_first_run(announced, hook):
    announced.state.unlink()
    assert "(first run)" in announced.run().out
    assert [event["data"]["existing"] for event in hook.take()] == [True]


@pytest.mark.parametrize(
    ("change", "words"),
    [({"format": 4, "episodes": 5}, "format 4"), ({"cluster": "other"}, "state rename")],
)
def test_a_newer_or_foreign_state_is_refused_untouched(announced, hook, change, words):
    rewrite(announced, **change)
    before = announced.state.read_bytes()
    announced.put(suspended("y"))
    assert words in announced.run(code=1).err
    announced.call("silence", "x", "--for", "1h", code=1)
    assert (announced.state.read_bytes(), hook.news()) == (before, [])


def test_rename_keeps_the_episodes_and_reset_forgets_them(announced, hook):
    announced.config["cluster"] = "europe"
    assert "1 open episode" in announced.call("state", "rename").out
    announced.run()
    assert hook.news() == []
    rewrite(announced, format=4)
    announced.call("state", "reset", code=1)
    announced.call("state", "reset", "--force")
    assert "no run has stored" in announced.call("status").out
    announced.run()
    assert [event["data"]["cluster"] for event in hook.take()] == ["europe"]


def test_a_disk_that_takes_no_more_sends_nothing_and_spoils_nothing(announced, hook):
    """A file size limit makes the kernel refuse the write half-way, as a full disk does."""
    before = announced.state.read_bytes()
    announced.put(suspended("y"))
    result = subprocess.run(
        [sys.executable, "-B", "-m", "reporter", *map(str, announced.arguments("run"))],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, "cannot write the state" in result.stderr) == (1, True)
    assert (announced.state.read_bytes(), hook.news()) == (before, [])
    assert not announced.state.with_name("state.tmp").exists()
    announced.run()
    assert hook.news() == [("blocked", "y")]


@pytest.mark.slow
def test_twenty_thousand_open_episodes_fit_a_configmap(live, slack):
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(2000)]
    live.source_flags += ["--from-file", live.dump]
    for n in range(20_000):
        made = blocked_app(
            "-".join([*chance.sample(words, 2), f"{n:x}"]),
            namespace=chance.choice(words),
            at=NOW - chance.randrange(90 * DAY),
            metadata={"uid": str(uuid.UUID(int=chance.getrandbits(128)))},
            status={"sync": {"revision": f"{chance.getrandbits(160):040x}"}},
        )
        live.put(made)
    slack.script = [answer(404)]
    live.run(code=1)
    assert live.call("status", "-o", "json").json()["sinks"][0]["queued"] == 20_000


def test_a_full_state_can_record_that_everything_has_recovered(world, hook, slack, monkeypatch):
    names = [str(uuid.uuid5(uuid.NAMESPACE_DNS, str(n)))[:18] for n in range(400)]
    world.put(*(suspended(name, metadata={"uid": name}) for name in names))
    world.run()
    world.run()
    hook.take()
    monkeypatch.setattr(FileStore, "max_bytes", len(codec.encode(world.stored(), room=0)) + 60)
    world.put(*(kustomization(name, metadata={"uid": name}) for name in names))
    world.run()
    assert sorted(hook.news()) == [("resolved", name) for name in sorted(names)]
    world.put(stalled("next"))
    world.run()
    assert hook.news() == [("blocked", "next")]


def test_a_full_state_drops_old_backlog_first_and_then_fails_before_sending(
    world, hook, monkeypatch
):
    def batch(prefix, make, size=100):
        return [
            make(f"{prefix}-{uuid.uuid5(uuid.NAMESPACE_DNS, f'{prefix}{n}')}") for n in range(size)
        ]

    world.config |= {"history_age": 0, "drift_age": "1m"}
    hook.always = answer(404)
    for prefix in ("older", "newer"):
        for make in (suspended, kustomization):
            world.put(*batch(prefix, make))
            world.run(code=1)
    monkeypatch.setattr(FileStore, "max_bytes", len(codec.encode(world.stored(), room=0)))
    hook.always = None
    world.put(*batch("open", suspended, 60))
    assert "the state is full" in world.run().err
    assert {name.split("-")[0] for _, name in hook.news()} == {"newer", "open"}
    assert world.stored().sinks["hook"].lost.expired == 100

    before = world.state.read_bytes()
    world.put(*batch("many", suspended, 500))
    error = world.run(code=1).err
    assert ("S3" in error, "shard" in error) == (True, True)
    assert (world.state.read_bytes(), hook.news()) == (before, [])


@pytest.mark.parametrize(
    "shards", [(["-n", "flux"], ["-n", "argocd"]), (["-l", "!team"], ["-l", "team"])]
)
def test_a_narrowed_scope_or_shards_sharing_a_state_recover_nothing(announced, hook, shards):
    announced.put(blocked_app("y", metadata={"labels": {"team": "a"}}))
    announced.run()
    hook.take()
    first, second = shards
    assert "give each its own" in announced.run(*first).err
    for flags in (first, second, second, first, second, []):
        announced.run(*flags)
    assert hook.news() == []
    for _ in range(3):
        announced.run(*first, after=DAY + HOUR)
    assert [(e["data"]["name"], e["data"]["outcome"]) for e in hook.take()] == [("y", "gone")]


def test_a_clock_that_steps_back_repeats_nothing_and_loses_nothing(world, hook):
    world.config["sinks"][0]["events"].append("digest")
    world.put(suspended("x"))
    world.run()
    world.put(app("loop", "OutOfSync", status={"operationState": None}))
    world.run(after=21 * HOUR + 30 * MINUTE)
    assert [kind for kind, _ in hook.news()] == ["blocked", "digest"]
    world.put(suspended("y"))
    assert "clock is 2h behind" in world.run(after=-2 * HOUR).err
    world.run_for(3 * HOUR)
    assert hook.news() == [("blocked", "y"), ("stale", "loop")]


def test_digests_resume_after_a_wild_jump_forward(world, slack):
    world.run()
    world.run(after=900 * DAY)
    world.run(after=-900 * DAY)
    slack.take()
    world.run(after=DAY)
    assert len(slack.take()) == 1


def test_status_says_why(announced, hook):
    announced.put(app("deploying", "OutOfSync"))
    announced.run()
    lines = announced.call("status").out.splitlines()
    assert lines[0] == "prod-eu: last run 2026-06-01T12:05:00Z (0s ago)"
    assert lines[-6:] == [
        "✗ Kustomization flux/x: blocked, AccessDenied, first seen 2026-06-01T12:00:00Z",
        "    stalled 1d: AccessDenied",
        "    hook: sent",
        "· Application argocd/deploying: pending, OutOfSync, first seen 2026-06-01T12:05:00Z",
        "    OutOfSync 4c1d9e2, last synced 5m ago",
        "    hook: pending (not stale or blocked yet)",
    ]
    assert "no episode for other" in announced.call("status", "other").out
