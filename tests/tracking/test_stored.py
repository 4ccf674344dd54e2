"""What can be asked of a state, its silences and its episodes."""

import pytest

from reporter.rules.findings import Key
from reporter.tracking.episodes import Ack
from reporter.tracking.silences import Silence, Silences, pattern_covers
from tests.support.episodes import episode, key, state, told
from tests.support.objects import NOW


def test_an_acknowledgement_remembers_the_reactions_that_have_counted():
    ongoing, over = episode(ack=Ack(1, "U1", reactions=("U1",))), episode(name="y", closed=NOW)
    stored = state(ongoing, over)
    stored.acknowledge({one.id: Ack(NOW + 1, "me") for one in (ongoing, over)}, NOW)
    acknowledged, untouched = stored.episodes
    assert (acknowledged.ack_at(NOW), acknowledged.hushed) == (Ack(NOW + 1, "me", "", ("U1",)), NOW)
    assert (acknowledged.ack_at(NOW + 1), untouched) == (None, over)
    assert episode(closed=NOW, ack=Ack(NOW + 1, "me")).ack_at(NOW) is None


def test_a_run_keeps_the_name_that_the_cluster_had_then():
    stored = state(former_names=[("old", 4)])
    assert (stored.name_at(4), stored.name_at(5)) == ("old", "c")


def test_a_first_acknowledgement_brings_its_own_reactions():
    for reactions in [(), ("U2",)]:
        stored, ack = state(episode()), Ack(NOW + 1, "me", reactions=reactions)
        stored.acknowledge({episode().id: ack}, NOW)
        assert stored.episodes[0].ack == ack


def test_what_is_open_and_what_is_a_stuck_object():
    stuck, young = episode(), episode("pending", name="young")
    outage = episode(key=Key("Incident", "", "i"))
    stored = state(stuck, young, outage, episode(name="over", closed=NOW))
    assert list(stored.open_episodes().values()) == [stuck, young, outage]
    assert stored.stuck_objects() == [stuck]


def test_one_sinks_record_changes_while_anothers_stays_and_an_empty_one_goes():
    before = episode().with_told({"same": told("stale"), "emptied": told(withheld="held")})
    after = before.with_told({"same": told("stale"), "emptied": told()})
    assert after.told == {"same": told("stale")}


@pytest.mark.parametrize(
    ("pattern", "covers"),
    [("X/Y", False), ("flux/*", True), ("kustomization/flux/x/y", True), ("other/x*", False)],
)
def test_a_pattern_is_read_from_the_right(pattern, covers):
    assert pattern_covers(pattern, key("x/y")) is covers


def test_a_silence_ends_at_its_time():
    silences = Silences([Silence("a", NOW), Silence("b", NOW + 1)])
    assert silences.active(NOW) == (Silence("b", NOW + 1),)
