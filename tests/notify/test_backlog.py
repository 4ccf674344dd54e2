"""What is given up when a sink stays down, or the state is full."""

import pytest

from reporter.notify import backlog
from reporter.rules.times import DAY
from reporter.tracking.history import History, remember
from tests.support.episodes import episode, queued, state, told
from tests.support.objects import NOW


@pytest.mark.parametrize(
    ("owed", "left"),
    [
        (queued("stale", "resolved", unsure=True), ["stale", "resolved"]),
        (queued("stale", "resolved", unsure=True, delivered=True), ["resolved"]),
        (queued("stale", "blocked", "resolved", unsure=True), ["blocked", "resolved"]),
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


@pytest.mark.parametrize(("age", "lost"), [(DAY, 0), (DAY + 1, 1)])
def test_an_announcement_is_kept_for_just_its_time(age, lost):
    stored = state(episode(closed=NOW - age, told=queued("stale", "resolved")))
    backlog.expire(stored, DAY, NOW)
    assert (stored.sinks["s"].lost.expired, stored.episodes[0].has_queue) == (lost, not lost)


def test_an_end_in_the_future_does_not_keep_an_episode_for_ever():
    stored = state(episode(closed=NOW + 9 * DAY))
    backlog.expire(stored, DAY, NOW)
    assert stored.episodes[0].closed == NOW


def test_a_later_episode_with_nothing_to_send_does_not_displace_an_announcement():
    unsent = episode(closed=NOW - 1, told=queued("stale", "resolved"))
    stored = state(unsent, episode(opened=NOW - 1, closed=NOW, told=told("resolved")))
    backlog.expire(stored, DAY, NOW)
    assert stored.episodes[0] == unsent


def test_history_is_shed_first_then_what_is_finished_and_then_what_is_unsent():
    unsent = episode(name="unsent", closed=1, told=queued("stale", "resolved"))
    older, newer = episode(name="older", closed=2), episode(name="newer", closed=3)
    history = remember(History(), [episode(stuck=1)], [episode(stuck=1, closed=NOW)], NOW, DAY)
    stored, left = state(newer, unsent, older, history=history), []
    for _ in range(5):
        could = backlog.shed(stored)
        left.append((could, len(stored.history.batches), [one.key.name for one in stored.episodes]))
    assert left == [
        (True, 0, ["newer", "unsent", "older"]),
        (True, 0, ["newer", "unsent"]),
        (True, 0, ["unsent"]),
        (True, 0, []),
        (False, 0, []),
    ]


def test_of_what_is_over_an_object_keeps_only_its_latest_announcement():
    earlier = episode(closed=NOW - 1, told=queued("stale", "resolved"))
    later = episode(opened=NOW - 1, closed=NOW, told=queued("stale", "blocked", "resolved"))
    ongoing = episode(opened=NOW, told=queued("stale", "blocked"))
    stored = state(earlier, later, ongoing)
    backlog.expire(stored, DAY, NOW)
    queues = [[one.transition for one in e.told_to("s").queue] for e in stored.episodes]
    assert queues == [[], ["blocked", "resolved"], ["stale", "blocked"]]


def test_nothing_of_an_open_episode_is_shed():
    assert not backlog.shed(state(episode(told=queued("stale"))))
