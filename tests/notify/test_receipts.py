"""What is marked once a sink has answered."""

import pytest
from msgspec.structs import replace

from reporter.notify.fleet import survey
from reporter.notify.outbox import DigestEvent
from reporter.notify.receipts import Receipt, doubt_everything_queued, settle
from reporter.rules.times import DAY
from reporter.tracking.stored import Spell
from tests.support.episodes import episode, outbox, queued, record, state, told
from tests.support.objects import NOW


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


def settled(known, result, thread=None):
    """The sink's record once it has answered the first notice in its queue."""
    stored = state(episode(told=known), last_run=NOW)
    first = outbox(stored, events="stale reminder").alerts[0]
    settle(stored, [Receipt("s", [first], result, thread)])
    return stored.episodes[0].told_to("s")


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("delivered", told("stale", delivered=True, last_told=NOW)),
        ("rejected", told("stale", unsure=True, last_told=NOW)),
        ("unsure", queued("stale", unsure=True)),
    ],
)
def test_an_answer_to_a_notice_that_may_have_arrived_before(result, expected):
    assert settled(queued("stale", unsure=True), result) == expected


def test_a_lost_reply_casts_doubt():
    assert settled(queued("stale"), "unsure").unsure


def test_a_rejection_counts_once_whatever_receipts_come_before_it():
    stored = state(episode(told=queued("stale")), sinks={"s": record(digest_due=NOW)})
    events = outbox(stored).events()[::-1]
    others = [Receipt("removed", events, "rejected"), Receipt("s", events, "unsure")]
    settle(stored, others)
    assert stored.episodes[0].told_to("s").unsure
    settle(stored, [Receipt("s", events[1:], "rejected")] * 2)
    assert stored.sinks["s"].lost.rejected == 1


def test_a_receipt_leaves_the_rest_of_the_queue():
    assert settled(queued("stale", "blocked"), "delivered").queue == queued("blocked").queue


@pytest.mark.parametrize(
    ("known", "threads"),
    [
        (queued("stale"), ("new", None)),
        (queued("blocked", thread="old"), ("old", "new")),
        (queued("reminder", thread="old"), ("old", None)),
    ],
)
def test_replies_stay_in_the_first_thread_and_reactions_follow_announcements(known, threads):
    after = settled(known, "delivered", "new")
    assert (after.thread, after.later_thread) == threads


@pytest.mark.parametrize(("result", "rejected"), [("delivered", 0), ("rejected", 1)])
def test_a_receipt_for_a_spells_beginning_leaves_its_end_owed(result, rejected):
    stored = state(spells=[Spell("cluster", 1, 1, "", owed=["s"])])
    beginning = outbox(stored).alerts
    stored.spells[0].owed_end.append("s")
    settle(stored, [Receipt("s", beginning, result)] * 2)
    assert (stored.spells[0].owed, stored.spells[0].owed_end) == ([], ["s"])
    assert stored.sinks["s"].lost.rejected == rejected


def test_a_receipt_for_a_spells_end_marks_that():
    stored = state(spells=[Spell("cluster", 1, 1, "", ended=2, owed_end=["s"])])
    settle(stored, [Receipt("s", outbox(stored).alerts, "delivered")])
    assert not outbox(stored)


def test_a_fleets_digest_does_not_stand_for_the_clusters_own():
    stored = state(sinks={"s": record(digest_due=NOW)})
    event = DigestEvent(id="", time=NOW, digest=survey([], [], NOW))
    settle(stored, [Receipt("s", [event], "delivered")])
    assert stored.sinks["s"].digest_due == NOW


def test_a_dead_run_casts_doubt_only_on_what_it_was_to_send():
    stored = state(episode(told=queued("stale")).with_told({"done": told("stale")}))
    doubt_everything_queued(stored)
    assert stored.episodes[0].told == {"s": queued("stale", unsure=True), "done": told("stale")}
