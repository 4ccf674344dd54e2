"""What is queued, marked, given up and carried over for a sink."""

import pytest
from msgspec.structs import replace

from reporter.notify import backlog
from reporter.notify.outbox import outbox_for
from reporter.notify.receipts import Receipt, settle
from reporter.notify.routes import Policy
from reporter.notify.sink_records import note_receiver, update_sink_records
from reporter.rules.times import DAY
from reporter.tracking.stored import Lost, Spell
from tests.support.episodes import episode, queued, record, route, scan, state, told
from tests.support.objects import NOW


def outbox(stored, **fields):
    return outbox_for(stored, scan(), Policy(), route(**fields))


def test_only_what_was_delivered_and_is_open_is_sent_again():
    stored = state(
        episode(name="firing", told=told("stale", delivered=True)),
        episode(name="recorded", told=told("stale")),
        episode(name="over", told=told("stale", delivered=True), closed=NOW),
        episode(name="due", told=queued("blocked", delivered=True)),
    )
    assert [one.key.name for one in outbox(stored, repeats=True).firing] == ["firing"]


def test_a_late_event_has_the_latest_labels_and_does_not_wait_on_a_later_root():
    late = episode(reason="DependencyNotReady", cause="root", told=queued("stale"))
    late = replace(late, description=replace(late.description, labels={"team": "a"}))
    [event] = outbox(state(late), show_labels=("team",)).alerts
    assert (event.description.labels, event.waits) == ({"team": "a"}, False)


def test_a_receipt_marks_nothing_but_its_own_notice():
    stored = state(episode(told=queued("reminder")))
    [event] = outbox(stored).alerts
    earlier = replace(event, time=NOW - DAY)
    settle(stored, [Receipt("s", [earlier], "delivered"), Receipt("gone", [event], "rejected")])
    assert stored == state(episode(told=queued("reminder")))


@pytest.mark.parametrize(
    ("result", "due", "since", "rejected"),
    [("delivered", 0, NOW, 0), ("rejected", 0, NOW - DAY, 1), ("unsure", NOW, NOW - DAY, 0)],
)
def test_a_digests_receipt_counts_once(result, due, since, rejected):
    stored = state(sinks={"s": record(digest_due=NOW)})
    settle(stored, [Receipt("s", [outbox(stored).digest], result)] * 2)
    sink = stored.sinks["s"]
    assert (sink.digest_due, sink.digest_since, sink.lost.rejected) == (due, since, rejected)


@pytest.mark.parametrize(
    ("owed", "left"),
    [
        (queued("stale", "resolved", unsure=True), ["stale", "resolved"]),
        (queued("stale", "resolved", unsure=True, delivered=True), ["resolved"]),
        (queued("stale", unsure=True), []),
    ],
)
def test_an_announcement_outlives_its_time_only_to_let_an_end_follow(owed, left):
    stored = state(episode(closed=NOW - 2 * DAY, told=owed))
    backlog.expire(stored, DAY, NOW)
    assert [one.transition for one in stored.episodes[0].told_to("s").queue] == left


def test_shedding_gives_up_announcements_and_never_an_end():
    end = queued("resolved", delivered=True)
    assert not backlog.shed(state(episode(closed=1, told=end)))
    assert not backlog.shed(state(episode(closed=1, told=queued("stale", unsure=True))))
    stored = state(episode(closed=1, told=queued("stale", "resolved")).with_told({"pager": end}))
    assert backlog.shed(stored)
    assert stored.episodes[0].told == {"s": told("stale", "resolved"), "pager": end}
    assert stored.episodes[0].has_queue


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


@pytest.mark.parametrize(("outcome", "said"), [("synced", "synced"), ("gone", "unknown")])
def test_an_end_says_synced_only_if_it_is(outcome, said):
    [event] = outbox(state(episode(closed=NOW, outcome=outcome, told=queued("resolved")))).alerts
    assert (event.description.state, event.previous) == (said, "stale")


@pytest.mark.parametrize(
    ("subject", "is_sent"),
    [
        (episode(told=queued("reminder")), True),
        (episode("pending", told=queued("reminder")), False),
        (episode("pending", told=queued("stale")), True),
        (episode(told=queued("stale"), ignored=True), False),
        (episode(told=queued("stale"), silenced_until=NOW + 1), False),
    ],
)
def test_what_is_queued_may_still_be_held_back(subject, is_sent):
    assert bool(outbox(state(subject))) is is_sent


def test_a_root_lists_only_this_sinks_stuck_dependants():
    def on_root(name, state="stale", reason="DependencyNotReady", **fields):
        return episode(state, reason, name=name, cause="x", **fields)

    stored = state(
        episode(told=queued("stale")),
        on_root("listed"),
        on_root("over", closed=NOW),
        on_root("young", "pending"),
        on_root("broken", reason="BuildFailed"),
        on_root("theirs", audience=()),
    )
    assert [one.name for one in outbox(stored).alerts[0].waiting] == ["listed"]
