"""Sinks that are added, renamed, given another key or removed."""

import pytest

from reporter.notify.routes import Match, Policy
from reporter.notify.sink_records import note_receiver, update_sink_records
from reporter.rules.times import DAY
from reporter.tracking.stored import Lost, Spell
from tests.support.episodes import RUN, episode, queued, record, route, state, told
from tests.support.objects import NOW


@pytest.mark.parametrize(
    ("before", "counted", "is_told_afresh"),
    [
        (episode(told=told("stale", delivered=True)), 1, True),
        (episode(told=told("stale")), 0, False),
        (episode(told=queued("stale", delivered=True)), 1, False),
        (episode(told=told("stale", delivered=True), closed=NOW), 0, False),
        (episode(told=queued("resolved", delivered=True), closed=NOW), 1, False),
    ],
)
def test_under_another_key(before, counted, is_told_afresh):
    stored = state(before, sinks={"s": record(receiver="old")})
    assert note_receiver(stored, "s", "new") == counted
    assert (stored.episodes != [before]) is is_told_afresh


def test_a_rename_carries_everything_over_but_replaces_no_sink():
    renamed = Policy((route(renamed_from="old"),))
    stored = state(
        sinks={"old": record(digest_lost={"old": Lost(1)})},
        spells=[Spell("cluster", 1, 1, "", owed_end=["old"])],
    )
    update_sink_records(stored, renamed, NOW, can_see=True)
    assert (stored.sinks["s"].digest_lost, stored.spells[0].owed_end) == ({"s": Lost(1)}, ["s"])
    stored.sinks["old"] = record(added_run=5)
    update_sink_records(stored, renamed, NOW, can_see=True)
    assert stored.sinks["s"].added_run == 1


def test_a_sinks_first_run_is_one_that_can_see_and_a_removed_one_is_kept_for_a_while():
    absent = {"kept": record(absent_since=NOW - DAY), "lost": record(absent_since=NOW - DAY - 1)}
    stored = state(sinks=absent)
    update_sink_records(stored, Policy((route(),)), NOW, can_see=False)
    assert {name: one.added_run for name, one in stored.sinks.items()} == {"kept": 1, "s": 0}


def updated(stored, policy):
    update_sink_records(stored, policy, NOW, can_see=True)
    return stored


@pytest.mark.parametrize("after_loss", [False, True])
def test_a_new_sink_starts_in_this_run_and_never_silently_after_a_loss(after_loss):
    stored = updated(state(sinks={}, after_loss=after_loss), Policy((route(silent_start=True),)))
    assert (stored.sinks["s"].added_run, stored.sinks["s"].silent_start) == (RUN, not after_loss)
    assert not stored.after_loss


def test_a_new_channel_starts_as_its_sink_did():
    policy = Policy((route(channels=("*",), silent_start=True),)).with_channels(["s#team"])
    channel = updated(state(), policy).sinks["s#team"]
    assert (channel.added_run, channel.silent_start) == (1, False)


@pytest.mark.parametrize(
    ("sink", "role"),
    [
        (route(), ""),
        (route(match=Match()), "owner"),
        (route("digest", match=Match()), ""),
        (route(match=Match(), fallback=True), "fallback"),
    ],
)
def test_a_sinks_role(sink, role):
    assert updated(state(), Policy((sink,))).sinks["s"].role == role


def test_a_forgotten_sink_leaves_no_trace():
    sinks = {"s": record(digest_lost={"gone": Lost(1)}), "gone": record(absent_since=1)}
    heard = episode(audience=("gone", "s")).with_told({"gone": told("stale")})
    assert updated(state(heard, sinks=sinks), Policy((route(),))) == state(episode())


def test_a_sink_starts_silently_only_if_it_asks_to():
    assert not updated(state(sinks={}), Policy((route(),))).sinks["s"].silent_start


def test_the_time_that_a_sink_was_first_missed_is_noted():
    assert updated(state(), Policy()).sinks["s"].absent_since == NOW


@pytest.mark.parametrize(("sink", "former"), [("s", ""), ("s", "key"), ("removed", "old")])
def test_a_first_key_or_the_same_one_reopens_nothing(sink, former):
    stored = state(
        episode(told=told("stale", delivered=True)), sinks={"s": record(receiver=former)}
    )
    assert note_receiver(stored, sink, "key") == 0
