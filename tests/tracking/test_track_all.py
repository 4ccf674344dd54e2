"""What only a whole scan shows: objects that are absent or replaced, and their roots."""

import pytest
from msgspec.structs import replace

from reporter.rules.findings import Key
from reporter.rules.times import DAY
from reporter.tracking.track import track_absence, track_all
from tests.support.episodes import episode, finding, key, run, scan
from tests.support.objects import NOW

DOUBTFUL, FOR_TEAM = scan(absence="unconfirmed"), run(scan(selector="team"))
ABSENCES = {
    "a complete list": (episode(), run(), True, "gone"),
    "a failed list": (episode(unseen=1), run(scan(status="failed", listed=())), False, None),
    "a kind that is not read": (episode(), run(replace(scan(), kinds={})), False, None),
    "a cut file": (episode(unseen=1), run(scan(absence="meaningless")), False, None),
    "one from a file": (episode(), run(DOUBTFUL), False, "gone"),
    "several from a file": (episode(), run(DOUBTFUL), True, None),
    "several, a second time": (episode(unseen=NOW - 1), run(DOUBTFUL), True, "gone"),
    "another namespace": (episode(unseen=NOW - DAY), run(scan(listed=["a"])), False, None),
    "for too long": (episode(unseen=NOW - DAY - 1), run(scan(listed=["a"])), False, "gone"),
    "another selector": (episode(), FOR_TEAM, False, None),
    "the same selector": (episode(selector=FOR_TEAM.selector), FOR_TEAM, False, "gone"),
    "no selector now": (episode(selector=FOR_TEAM.selector), run(), False, "gone"),
}


@pytest.mark.parametrize(("before", "during", "many", "outcome"), ABSENCES.values(), ids=ABSENCES)
def test_absence(before, during, many, outcome):
    assert track_absence(before, during, with_others=many).outcome == outcome


def test_all_at_once():
    before = [
        episode(name="remade", uid="1"),
        episode(name="deleted"),
        episode(name="same", uid="1"),
    ]
    seen = scan(
        finding(name="remade", uid="2"),
        finding(name="same"),
        finding("blocked", name="doubted", tentative=True),
        *(
            finding(reason="DependencyNotReady", name=f"on-{n}", cause=str(key(n)))
            for n in ("same", "doubted", "remade", "deleted")
        ),
    )
    episodes, sightings = track_all(before, run(seen))
    assert [(one.key.name, one.uid, one.outcome, one.root_stuck) for one in episodes] == [
        ("remade", "1", "gone", 0),
        ("deleted", "", "gone", 0),
        ("same", "1", None, 0),
        ("remade", "2", None, 0),
        ("doubted", "", None, 0),
        ("on-same", "", None, NOW),
        ("on-doubted", "", None, NOW),
        ("on-remade", "", None, 0),
        ("on-deleted", "", None, 0),
    ]
    assert len(sightings) == 7
    assert not track_all(before, run(seen, same_scope=False)).episodes[1].closed


def test_one_object_that_vanishes_from_a_file_is_gone_and_an_incident_never_is():
    before = [episode(), episode(key=Key("Incident", "", "i"), unseen=1)]
    assert [one.outcome for one in track_all(before, run(DOUBTFUL)).episodes] == ["gone", None]


def test_two_that_vanish_from_a_file_get_a_second_look():
    episodes, _ = track_all([episode(), episode(name="y")], run(DOUBTFUL))
    assert [one.outcome for one in episodes] == [None, None]


def test_the_same_object_keeps_its_episode():
    assert len(track_all([episode(uid="1")], run(scan(finding(uid="1")))).episodes) == 1


def test_an_episode_that_has_ended_is_not_ended_again_by_a_new_object():
    ended = episode(uid="1", closed=NOW - 1, outcome="synced")
    assert track_all([ended], run(scan(finding(uid="2")))).episodes[0] == ended


BESIDE_ROOT = {
    "it waits": ("stale", finding(reason="DependencyNotReady"), (NOW, 0)),
    "it is in flight": ("stale", finding(reason="Reconciling"), (NOW, 0)),
    "it fails by itself": ("stale", finding(), (1, 2)),
    "it says nothing": ("stale", finding("unknown"), (1, 2)),
    "the root is well": ("synced", finding(reason="DependencyNotReady"), (1, 2)),
}


@pytest.mark.parametrize(("root", "found", "expected"), BESIDE_ROOT.values(), ids=BESIDE_ROOT)
def test_a_root_that_had_recovered(root, found, expected):
    before = episode(reason="DependencyNotReady", cause="root", root_stuck=1, root_recovered=2)
    seen = scan(replace(found, cause=str(key("root"))), finding(root, name="root"))
    after = track_all([before], run(seen)).episodes[0]
    assert (after.root_stuck, after.root_recovered) == expected


def test_a_roots_recovery_is_noted_only_on_an_open_episode_that_it_had_held_up():
    before = [episode(root_stuck=1, closed=2, opened=1), episode(root_stuck=1), episode(name="y")]
    after = track_all(before, run(scan(finding(), finding(name="y")))).episodes
    assert [one.root_recovered for one in after] == [0, NOW, 0]
