"""What only a whole scan shows: objects that are absent or replaced, and their roots."""

import pytest
from msgspec.structs import replace

from reporter.rules.findings import Key
from reporter.rules.times import DAY
from reporter.tracking.track import track_absence, track_all
from tests.support.episodes import episode, finding, run, scan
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
        finding("blocked", name="doubted", doubtful=True),
    )
    tracked = track_all(before, run(seen))
    assert [(one.key.name, one.uid, one.outcome) for one in tracked.episodes] == [
        ("remade", "1", "gone"),
        ("deleted", "", "gone"),
        ("same", "1", None),
        ("remade", "2", None),
        ("doubted", "", None),
    ]
    assert len(tracked.sightings) == 3
    assert not track_all(before, run(seen, same_scope=False)).episodes[1].closed


def test_one_object_that_vanishes_from_a_file_is_gone_and_an_incident_never_is():
    before = [episode(), episode(key=Key("Incident", "", "i"), unseen=1)]
    assert [one.outcome for one in track_all(before, run(DOUBTFUL)).episodes] == ["gone", None]


def test_two_that_vanish_from_a_file_get_a_second_look():
    episodes = track_all([episode(), episode(name="y")], run(DOUBTFUL)).episodes
    assert [one.outcome for one in episodes] == [None, None]


def test_the_same_object_keeps_its_episode():
    assert len(track_all([episode(uid="1")], run(scan(finding(uid="1")))).episodes) == 1


def test_an_episode_that_has_ended_is_not_ended_again_by_a_new_object():
    ended = episode(uid="1", closed=NOW - 1, outcome="synced")
    assert track_all([ended], run(scan(finding(uid="2")))).episodes[0] == ended
