"""What a sink is handed, given what the state says it is owed."""

import re

import pytest
from msgspec.structs import replace

from reporter.rules.findings import Key
from reporter.tracking.episodes import Ack
from reporter.tracking.stored import Spell
from tests.support.episodes import episode, outbox, queued, record, state, told
from tests.support.objects import NOW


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
        (episode(told=queued("reminder"), ack=Ack(NOW + 1, "me")), False),
        (episode(told=queued("stale"), ignored=True), False),
        (episode(told=queued("resolved"), ignored=True, closed=NOW), True),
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


def test_only_a_sink_that_forgets_is_told_again():
    spell = Spell("cluster", 1, 1, "", queued=["s"])
    stored = state(episode(told=told("stale", delivered=True)), spells=[spell])
    assert not outbox(stored)
    assert outbox(stored, repeats=True)


def test_a_silenced_alert_is_left_to_lapse():
    hushed = episode(told=told("stale", delivered=True), silenced_until=NOW + 1)
    assert outbox(state(hushed), repeats=True).firing == []


def test_an_incident_lists_members_that_are_still_pending():
    outage = Key("Incident", "", "i")
    member = episode("pending", incident=outage, waits=True)
    [event] = outbox(state(episode(key=outage, told=queued("stale")), member)).alerts
    assert event.waiting == [member.key]


def test_what_has_ended_neither_waits_nor_is_waited_on():
    ended = episode(reason="DependencyNotReady", cause="root", closed=NOW)
    ended = ended.with_told({"s": told(queue=(ended.notice("resolved", NOW),))})
    on_its_successor = episode(reason="DependencyNotReady", name="next", cause="x")
    [event] = outbox(state(ended, on_its_successor)).alerts
    assert (event.waits, event.waiting) == (False, [])


@pytest.mark.parametrize(("events", "sent_at"), [("stale reminder", NOW), ("stale", 0)])
def test_the_time_of_sending_is_kept_only_for_reminders(events, sent_at):
    [event] = outbox(state(episode(told=queued("stale")), last_run=NOW), events=events).alerts
    assert event.sent_at == sent_at


def test_a_digest_alone_is_something_to_send():
    assert outbox(state(sinks={"s": record(digest_due=NOW)}))


def test_a_dependant_that_speaks_for_its_root_lists_all_that_wait_on_it():
    speaker, other = (episode(reason="DependencyNotReady", name=n, cause="root") for n in "ab")
    speaker = speaker.with_told({"s": told(queue=(speaker.notice("stale", NOW),))})
    assert outbox(state(speaker, other)).alerts[0].waiting == [speaker.key, other.key]


def test_an_events_id_is_24_hex_digits():
    assert re.fullmatch(
        "evt_[0-9a-f]{24}", outbox(state(episode(told=queued("stale")))).alerts[0].id
    )
