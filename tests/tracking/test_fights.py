import pytest

from reporter.rules.times import HOUR
from reporter.tracking.fights import Fight, follow_fights
from tests.support.episodes import finding, key, scan
from tests.support.objects import NOW

FIRST, UNTIL = NOW - HOUR - 1, NOW + HOUR
FIGHTS = {
    "begins": (None, 2, Fight(2, NOW, 2, UNTIL)),
    "is a loop": (Fight(2, FIRST, 4, NOW), 5, Fight(2, FIRST, 5, UNTIL, True)),
    "stays one between heals": (Fight(2, FIRST, 5, NOW), 5, Fight(2, FIRST, 5, UNTIL, True)),
    "has too few heals": (Fight(2, FIRST, 3, NOW), 4, Fight(2, FIRST, 4, UNTIL)),
    "is too young": (Fight(2, FIRST + 1, 4, NOW), 9, Fight(2, FIRST + 1, 9, UNTIL)),
    "begins again at a new revision": (Fight(2, FIRST, 9, NOW, True), 6, Fight(6, NOW, 6, UNTIL)),
    "or after a quiet threshold": (Fight(2, FIRST, 4, NOW - 1), 5, Fight(5, NOW, 5, UNTIL)),
}


@pytest.mark.parametrize(("before", "heals", "after"), FIGHTS.values(), ids=FIGHTS)
def test_a_fight(before, heals, after):
    known = {str(key()): before} if before else {}
    fights, looping = follow_fights(known, scan(finding("synced", heals=heals, last_heal=NOW)))
    assert fights == {str(key()): after}
    verdicts = [
        (one.verdict.state, one.verdict.reason, one.verdict.detail) for one in looping.values()
    ]
    loop = ("stale", "SelfHealLoop", "Synced for the moment, but self-healed 5 times")
    assert verdicts == [loop] * after.is_loop


@pytest.mark.parametrize("half", [{"heals": 3}, {"heals": 0, "last_heal": NOW}])
def test_it_takes_both_a_count_and_a_time(half):
    assert follow_fights({}, scan(finding("synced", **half))) == ({}, {})


def test_an_app_at_peace_does_not_hide_the_next():
    seen = scan(finding("synced", name="calm"), finding("synced", heals=1, last_heal=NOW))
    assert list(follow_fights({}, seen)[0]) == [str(key())]
