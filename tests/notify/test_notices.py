import pytest
from msgspec.structs import replace

from reporter.notify.notices import needs_notice, told_after, told_after_closing
from reporter.notify.quiet import Quiet
from reporter.rules.times import DAY
from reporter.tracking.stored import Lost, SinkRecord
from tests.support.episodes import episode, route, told
from tests.support.objects import NOW

OLD_SINK = SinkRecord(added_run=1, silent_start=True, digest_since=0, lost=Lost())
NEW_SINK = replace(OLD_SINK, added_run=2, silent_start=False)
SILENT_SINK = replace(OLD_SINK, added_run=2)
STALLED, PAUSED = episode("blocked", "RetriesExceeded"), episode("blocked", "Suspended")
AFTER_PAUSE = told("stale", "blocked", was_paused=True, last_was_pause=True)
AFTER_STALE = replace(AFTER_PAUSE, last_was_pause=False)

NEWS = {
    "pending": (episode("pending"), told(), OLD_SINK, "nothing new"),
    "stale": (episode(), told(), OLD_SINK, "stale"),
    "stale again": (episode(), told("stale"), OLD_SINK, "nothing new"),
    "blocked after stale": (STALLED, told("stale"), OLD_SINK, "blocked"),
    "stale after blocked": (episode(), told("blocked"), OLD_SINK, "stale"),
    "blocked again": (STALLED, told("blocked"), OLD_SINK, "nothing new"),
    "still paused": (PAUSED, AFTER_PAUSE, OLD_SINK, "nothing new"),
    "stalled after a pause": (STALLED, AFTER_PAUSE, OLD_SINK, "failure"),
    "stalled after a pause and a stale": (STALLED, AFTER_STALE, OLD_SINK, "failure"),
    "stale after a pause": (episode(), AFTER_PAUSE, OLD_SINK, "failure"),
    "stale that has been told since": (episode(), AFTER_STALE, OLD_SINK, "nothing new"),
    "one failure only": (
        STALLED,
        told("blocked", "failure", was_paused=True),
        OLD_SINK,
        "nothing new",
    ),
    "before the sink": (episode(), told(), NEW_SINK, "stale, existing"),
    "before a silent sink": (episode(), told(), SILENT_SINK, "recorded"),
    "a failure after a recorded pause": (STALLED, AFTER_PAUSE, SILENT_SINK, "failure"),
}


@pytest.mark.parametrize(("subject", "known", "sink", "expected"), NEWS.values(), ids=NEWS)
def test_needs_notice(subject, known, sink, expected):
    decision = needs_notice(subject.with_told({"s": known}), route(), sink, NOW)
    if not isinstance(decision, Quiet):
        assert (decision.at, decision.description) == (NOW, subject.description)
        assert decision.previous == subject.previous
        decision = decision.transition + ", existing" * decision.existing
    assert decision == expected


WAITING = episode(reason="DependencyNotReady", cause="root")
STALE, WAITS = episode().notice("stale", NOW), WAITING.notice("stale", NOW)
BLOCKED = PAUSED.notice("blocked", NOW)
CHAT, PAGER = route(roots_only=True), route(roots_only=True, tracks=True)
RECORDS = {
    "nothing": (Quiet.NOTHING_NEW, episode(), CHAT, told()),
    "withheld": (Quiet.SILENCED, episode(), CHAT, told(withheld="silenced")),
    "queued": (STALE, episode(), CHAT, told("stale", queue=(STALE,))),
    "queued behind another": (
        BLOCKED,
        replace(PAUSED, told={"s": told("stale", queue=(STALE,), named_root=True)}),
        CHAT,
        replace(AFTER_PAUSE, queue=(STALE, BLOCKED), named_root=True),
    ),
    "a pause is remembered": (
        STALE,
        episode(told=told("blocked", was_paused=True, last_was_pause=True)),
        CHAT,
        replace(AFTER_STALE, queue=(STALE,)),
    ),
    "recorded": (Quiet.RECORDED, episode(), CHAT, told("stale", silently=True)),
    "recorded as blocked": (Quiet.RECORDED, STALLED, CHAT, told("blocked", silently=True)),
    "speaks for its root": (WAITS, WAITING, CHAT, told("stale", queue=(WAITS,), named_root=True)),
    "machines have no roots": (WAITS, WAITING, route(), told("stale", queue=(WAITS,))),
    "spoken for": (Quiet.ROOT_NAMED, WAITING, CHAT, told(withheld="grouped", named_root=True)),
    "has named it before": (
        Quiet.ROOT_NAMED,
        WAITING.with_told({"s": told(named_root=True)}),
        PAGER,
        told(withheld="grouped", named_root=True),
    ),
    "may have to take over": (Quiet.ROOT_NAMED, WAITING, PAGER, told(withheld="grouped")),
}


@pytest.mark.parametrize(("decision", "subject", "to", "expected"), RECORDS.values(), ids=RECORDS)
def test_what_the_sink_then_knows(decision, subject, to, expected):
    assert told_after(decision, subject, to) == expected


QUEUED = told("stale", queue=(STALE,))
CLOSINGS = {
    "delivered": (told("stale", delivered=True), route(), False, "resolved"),
    "delivered, then silenced": (told("stale", delivered=True), route(), True, "resolved"),
    "takes no recoveries": (told("stale", delivered=True), route("stale"), False, ""),
    "only recorded": (told("stale", silently=True), route(), False, ""),
    "still queued": (QUEUED, route(), False, "stale resolved"),
    "queued, then silenced": (QUEUED, route(), True, ""),
    "may have arrived, then silenced": (
        replace(QUEUED, unsure=True),
        route(),
        True,
        "stale resolved",
    ),
    "a chat needs no closing of that": (replace(QUEUED, unsure=True), CHAT, True, ""),
    "a pager does": (replace(QUEUED, unsure=True), PAGER, True, "stale resolved"),
    "closed already": (told("stale", "resolved", delivered=True), route(), False, ""),
}


@pytest.mark.parametrize(("known", "to", "quiet", "queued"), CLOSINGS.values(), ids=CLOSINGS)
def test_closing(known, to, quiet, queued):
    after = told_after_closing(episode(told=known, closed=NOW), to, was_quiet=quiet)
    assert [(one.transition, one.at) for one in after.queue] == [(t, NOW) for t in queued.split()]
    assert after.transitions == {"stale", "resolved"}


DAILY = route("stale reminder", remind_every=DAY)
SENT = told("stale", delivered=True, last_told=NOW - DAY)
REMINDERS = {
    "due": (episode(told=SENT), DAILY, True),
    "a second early": (episode(told=replace(SENT, last_told=NOW - DAY + 1)), DAILY, False),
    "counted from when it got stuck": (
        episode(told=replace(SENT, last_told=0), stuck=NOW - 1),
        DAILY,
        False,
    ),
    "only recorded": (episode(told=told("stale", silently=True)), DAILY, True),
    "every second": (episode(told=SENT), route("stale reminder", remind_every=1), True),
    "never delivered": (episode(told=replace(SENT, delivered=False)), DAILY, False),
    "something is queued": (episode(told=replace(SENT, queue=(STALE,))), DAILY, False),
    "pending again": (episode("pending", told=SENT), DAILY, False),
    "not periodic": (episode(told=SENT), route("stale reminder"), False),
    "hushed since": (episode(told=SENT, hushed=NOW - DAY), route("stale reminder"), True),
    "hushed before": (episode(told=SENT, hushed=NOW - DAY - 1), route("stale reminder"), False),
    "hushed, but only ever recorded": (
        episode(told=told("stale", silently=True), hushed=NOW),
        route("stale reminder"),
        False,
    ),
    "hushed, but takes none": (episode(told=SENT, hushed=NOW), route(), False),
}


@pytest.mark.parametrize(("subject", "to", "is_due"), REMINDERS.values(), ids=REMINDERS)
def test_reminders(subject, to, is_due):
    expected = subject.notice("reminder", NOW) if is_due else Quiet.NOTHING_NEW
    assert needs_notice(subject, to, OLD_SINK, NOW) == expected


def test_an_announcement_takes_the_place_of_a_reminder():
    reminder = episode().notice("reminder", NOW)
    queued = told_after(reminder, episode(told=SENT), DAILY)
    assert queued == replace(SENT, queue=(reminder,))
    assert told_after(BLOCKED, PAUSED.with_told({"s": queued}), DAILY).queue == (BLOCKED,)
