import csv
import io
import math
import random
import statistics
import uuid
from collections import defaultdict

import pytest
from msgspec.structs import replace

from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from reporter.state import codec
from reporter.state.file import FileStore
from reporter.tracking.history import Batch
from tests.support.command import in_process
from tests.support.estates import unreachable_apps
from tests.support.objects import NOW, app, blocked_app, condition, kustomization, suspended
from tests.support.world import World

STEP = 4 * HOUR


def history(world, *flags):
    return world.call("history", *flags, "-o", "json").json()


def fail_and_recover(world, *names, lasting=HOUR, **change):
    world.put(*(suspended(name, **change) for name in names))
    world.run()
    world.put(*(kustomization(name, **change) for name in names))
    world.run(after=lasting)


def stalled(name, **change):
    conditions = [condition("Ready", "False", "Broken"), condition("Stalled", "True", "Broken")]
    return kustomization(name, status={"conditions": conditions}, **change)


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    """A month of real runs, and a ledger of what was done to the estate, kept apart from them."""
    world, dice, ledger, broken = World(tmp_path_factory.mktemp("month")), random.Random(17), [], {}
    world.config |= {"show_labels": ["team"], "digest": False}
    for step in range(30 * DAY // STEP + 1):
        now = NOW + step * STEP
        for number in range(12):
            name, namespace, team = f"k{number}", f"ns{number % 3}", f"team{number % 2}"
            where = {"namespace": namespace, "metadata": {"labels": {"team": team}}}
            if name in broken and dice.random() < 0.3:
                is_deleted = dice.random() < 0.15
                broken.pop(name).update(end=now, recovered=not is_deleted)
                world.remove(name) if is_deleted else world.put(kustomization(name, **where))
            elif name not in broken and dice.random() < 0.12:
                reason, make = dice.choice([("Suspended", suspended), ("Broken", stalled)])
                world.put(make(name, **where))
                broken[name] = {"object": f"Kustomization/{namespace}/{name}", "reason": reason}
                broken[name] |= {"namespace": namespace, "label:team": team, "start": now}
                ledger.append(broken[name])
        world.put(app("steady"))
        world.run(after=STEP)
    return world, ledger


@pytest.mark.parametrize("days", [30, 7])
@pytest.mark.parametrize("by", ["object", "namespace", "reason", "label:team"])
def test_a_months_figures_agree_with_an_independent_count(month, by, days):
    world, ledger = month
    start, groups, expected = world.now - days * DAY, defaultdict(list), {}
    for one in ledger:
        if one.get("end", math.inf) > start:
            groups[one[by]].append(one)
    for value, some in groups.items():
        times = sorted(one["end"] - one["start"] for one in some if one.get("recovered"))
        expected[value] = {
            "episodes": len(some),
            "objects": len({one["object"] for one in some}),
            "open": sum("end" not in one for one in some),
            "recovered": len(times),
            "gone": sum(one.get("recovered") is False for one in some),
            "stuckSeconds": sum(o.get("end", world.now) - max(o["start"], start) for o in some),
            "medianRecoverySeconds": statistics.median(times) if times else None,
            "p90RecoverySeconds": next(
                (t for t in times if sum(u <= t for u in times) >= 0.9 * len(times)), None
            ),
        }
    report = history(world, "--by", by, "--since", f"{days}d")
    assert {group.pop("value"): group for group in report["groups"]} == expected
    assert report["complete"] and len(ledger) > 150


def test_csv_has_one_row_for_each_episode(month):
    world, ledger = month
    rows = list(csv.DictReader(io.StringIO(world.call("history", "-o", "csv").out)))
    assert sorted(
        (f"{r['kind']}/{r['namespace']}/{r['name']}", r["stuck_at"]) for r in rows
    ) == sorted((one["object"], format_time(one["start"])) for one in ledger)
    assert {row["outcome"] for row in rows} == {"open", "synced", "gone"}
    assert {one["name"] for one in history(world, "ns1/k1*")["episodes"]} == {"k1", "k10"}


def test_text(world):
    fail_and_recover(world, "dns", lasting=90 * MINUTE)
    world.put(suspended("dns"))
    world.run(after=3 * HOUR)
    for hours in (8, 17):
        world.run(after=hours * HOUR)
    assert world.call("history", "--by", "namespace").out.splitlines() == [
        "GitOps history: prod-eu: 2 episodes of 1 object, 1 still open; the record is incomplete",
        "  all objects · 2026-05-03T17:30:00Z to 2026-06-02T17:30:00Z",
        "  prod-eu: complete only since 2026-06-01T12:00:00Z",
        "  Time stuck within the period: 1d2h30m",
        "  Time to recover: median 1h30m, 90th percentile 1h30m",
        "",
        "NAMESPACE  EPISODES  OBJECTS  OPEN  STUCK IN PERIOD  MEDIAN TO RECOVER  P90",
        "flux       2         1        1     1d2h30m          1h30m              1h30m",
    ]
    assert "nothing matched" in world.call("history", "typo").out


def test_the_rankings_come_before_the_episodes_in_text_markdown_and_json(world):
    fail_and_recover(world, "slow")
    for _ in range(2):
        fail_and_recover(world, "often", lasting=10 * MINUTE)
    assert world.call("history").out.split("\n\n")[1:3] == [
        "Breaks most, by object\n"
        "OBJECT                    EPISODES  STUCK IN PERIOD\n"
        "Kustomization/flux/often  2         20m\n"
        "Kustomization/flux/slow   1         1h",
        "Slowest to mend, by object\n"
        "OBJECT                    EPISODES  MEDIAN TO RECOVER\n"
        "Kustomization/flux/slow   1         1h\n"
        "Kustomization/flux/often  2         10m",
    ]
    markdown = world.call("history", "-o", "markdown").out
    assert markdown.index("### Slowest to mend") < markdown.index("### Episodes")
    [ranking] = history(world)["rankings"]
    assert ranking["mostEpisodes"][0]["value"] == "Kustomization/flux/often"
    assert ranking["slowestToRecover"][0]["medianRecoverySeconds"] == HOUR
    assert history(world, "slow")["rankings"] == []


def test_a_project_is_given_only_if_it_is_under_show(world):
    world.put(blocked_app("web", spec={"project": "shop"}))
    for show, project in [([], None), (["project"], "shop")]:
        world.config["show"] = show
        world.run()
        assert history(world)["episodes"][0]["project"] == project


def test_a_cell_stays_text_in_a_spreadsheet(world):
    world.config["show_labels"] = ["version"]
    names = ['=HYPERLINK("x")', "+1", "-1", "@a", "007", "1e5"]
    fail_and_recover(world, *names, "web", metadata={"labels": {"version": "1.10"}})
    rows = list(csv.DictReader(io.StringIO(world.call("history", "-o", "csv").out)))
    assert {row["name"] for row in rows} == {"web", *(f"'{name}" for name in names)}
    assert (rows[0]["label:version"], rows[0]["stuck_seconds"]) == ("'1.10", "3600")


def test_an_episode_keeps_the_reason_for_which_it_was_stuck(world):
    world.put(blocked_app("web"), app("deploying", "OutOfSync"))
    world.run()
    world.put(app("web", "OutOfSync", at=world.now), app("deploying"))
    for _ in range(2):
        world.run()
    assert [one.state for one in world.stored().open_episodes().values()] == ["pending"]
    for outcome in ("open", "synced"):
        [one] = history(world)["episodes"]
        assert (one["state"], one["reason"], one["outcome"]) == ("blocked", "AutoSyncOff", outcome)
        world.put(app("web"))
        world.run()


def test_by_diagnosis_and_destination_and_an_incident_is_no_object(world):
    world.config |= {"deep": True, "show": ["diagnosis", "destination"]}
    world.put(*unreachable_apps(4))
    world.run_for(15 * MINUTE)
    assert "1 incident" in world.call("digest", "-o", "text").out
    world.put(*(app(f"edge-{n}") for n in range(4)))
    world.run()
    for by, value in [("diagnosis", "ClusterUnreachable"), ("destination", "edge")]:
        [group] = history(world, "--by", by)["groups"]
        assert (group["value"], group["episodes"]) == (value, 4)
    assert "`show_labels`" in world.call("history", "--by", "label:team").err


def test_records_expire_and_zero_keeps_none(world):
    world.config["history_age"] = "2d"
    fail_and_recover(world, "old", lasting=DAY)
    world.put(suspended("recent"))
    world.run(after=DAY)
    world.put(kustomization("recent"))
    world.run(after=DAY)
    world.run(after=DAY + HOUR)
    report = history(world)
    assert [one["name"] for one in report["episodes"]] == ["recent"]
    assert report["clusters"][0]["completeSince"] == format_time(world.now - 2 * DAY)
    assert (report["complete"], history(world, "--since", "2d")["complete"]) == (False, True)
    world.config["history_age"] = 0
    world.put(suspended("open"))
    world.run()
    assert [one["name"] for one in history(world)["episodes"]] == ["open"]
    assert "no history is kept" in world.call("history", "-o", "csv").err


def test_a_quiet_run_unpacks_nothing_and_a_repeated_one_records_once(world, monkeypatch):
    fail_and_recover(world, "dns")
    with monkeypatch.context() as patch:
        patch.setattr(Batch, "records", lambda batch: pytest.fail("unpacked"))
        world.run(after=0)
        world.run()
    assert len(history(world)["episodes"]) == 1


def test_history_is_shed_first_and_says_how_far_back_it_goes(world, hook, monkeypatch):
    def names(prefix, count):
        return [str(uuid.uuid5(uuid.NAMESPACE_DNS, f"{prefix}{n}")) for n in range(count)]

    world.config["digest"] = False
    world.config["sinks"][0]["match"] = {"namespaces": "told"}
    fail_and_recover(world, *names("older", 500))
    shed_until = world.now
    fail_and_recover(world, *names("newer", 500))
    world.run(after=36 * DAY)
    world.run()
    monkeypatch.setattr(FileStore, "max_bytes", len(codec.encode(world.stored(), room=0)))
    world.put(*(suspended(name, namespace="told") for name in names("open", 20)))
    assert "the state is full" in world.run().err
    assert len(hook.news()) == 20
    report = history(world, "--since", "40d")
    assert {one["name"] for one in report["episodes"]} == {*names("newer", 500), *names("open", 20)}
    assert report["clusters"][0]["completeSince"] == format_time(shed_until)


def test_several_states_and_what_is_missing_from_them(tmp_path):
    for name, back in [("eu", 0), ("dead", 2 * DAY)]:
        world = World(tmp_path)
        world.config |= {"cluster": name, "state": f"file://{tmp_path}/states/{name}"}
        world.put(suspended("dns"))
        for world.now in range(NOW - 3 * DAY, NOW - back + 1, DAY):
            world.call("run")
    (tmp_path / "states/broken").write_text("CANARY")
    flags = ["--now", format_time(NOW), "--since", "3d", "-o", "json"]
    report = in_process("history", "--state", tmp_path / "states", *flags).json()
    assert {one["cluster"]: one["stuckSeconds"] for one in report["episodes"]} == {
        "eu": 3 * DAY,
        "dead": DAY,
    }
    gaps = {one["name"]: one["gap"] for one in report["clusters"]}
    assert (gaps["eu"], gaps["dead"]) == (None, "not scanned since 2026-05-30T12:00:00Z")
    assert gaps["broken"].startswith("unreadable")
    assert in_process("history", "--state", tmp_path / "states/broken").code == 1


def test_a_damaged_batch_does_not_stop_the_runs(world):
    fail_and_recover(world, "lost")
    stored = world.stored()
    stored = replace(
        stored, history=replace(stored.history, batches=(Batch(NOW, NOW, 1, b"junk"),))
    )
    world.state.write_bytes(codec.encode(stored, room=10**6))
    fail_and_recover(world, "kept")
    assert [one["name"] for one in history(world)["episodes"]] == ["kept"]


def test_it_finds_the_default_state_and_explains_bad_input(world):
    del world.config["state"]
    assert "no run is on record" in world.call("history", code=1).err
    fail_and_recover(world, "dns")
    assert len(history(world)["episodes"]) == 1
    for flags in (["--by", "team"], ["--by", "label:"], ["--since", "30"], ["--since", "0"]):
        assert f"{flags[0]}: " in world.call("history", *flags, code=2).err


def test_a_digest_can_look_back_past_the_last_one(world, slack):
    world.config["sinks"][0]["match"] = {"namespaces": "flux"}
    world.put(suspended("old"))
    world.run()
    world.now += 2 * DAY
    fail_and_recover(world, "mended", "twice")
    fail_and_recover(world, "theirs", namespace="other")
    world.put(suspended("twice"))
    world.run()
    world.run(after=19 * HOUR)
    world.run()
    assert "digest" in slack.texts()[-1]
    assert not [one for one in world.stored().episodes if one.closed]

    def changes(*flags):
        view = world.call("digest", "-o", "json", *flags).json()
        new = {row["name"] for row in view["attention"] if row["new"]}
        return new, {row["name"] for row in view["recovered"]}

    before = world.state.read_bytes()
    assert changes("--since", "1h") == (set(), set())
    assert changes("--since", "24h") == (
        {"twice"},
        {"mended", "theirs"},
    )
    own = world.call("digest", "--since", "24h", "--dry-run").out
    assert ("flux/mended, synced after 1h" in own, "theirs" in own) == (True, False)
    assert "; recovered, then broke again" in own
    assert "complete only since" in world.call("digest", "--since", "9d", "-o", "text").err
    assert world.state.read_bytes() == before
