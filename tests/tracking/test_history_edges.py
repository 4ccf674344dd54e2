import pytest
from msgspec.structs import replace

from reporter.rules.findings import Destination, Extras, State
from reporter.rules.times import DAY, HOUR
from reporter.tracking.figures import Period, entries_of, figures
from reporter.tracking.history import BATCH_SIZE, Batch, History, remember
from tests.support.episodes import episode, state
from tests.support.objects import NOW


def ended(ends, history=None, now=NOW):
    """`ends` gives the outcome for each time."""
    before = [episode(name=str(end), stuck=end - HOUR) for end in ends]
    after = [
        episode(name=str(end), stuck=end - HOUR, closed=end, outcome=outcome)
        for end, outcome in ends.items()
    ]
    return remember(history or History(), before, after, now, DAY)


def test_a_period_sees_episodes_as_they_stood_at_its_end():
    start, end = NOW - 9 * HOUR, NOW - 3 * HOUR
    ends = {start: "synced", start + 1: "synced", end: "gone", end + 1: "synced", NOW: "synced"}
    entries = entries_of(state(history=ended(ends)), Period(start, end), "*")
    found = figures(entries)
    assert [found[name] for name in ("episodes", "recovered", "gone", "open")] == [3, 1, 1, 1]


def test_a_record_expires_at_its_age():
    history = ended({}, ended({NOW - 1: "synced", NOW: "synced"}), NOW + DAY - 1)
    assert [one.closed for one in history.ended_after(0)] == [NOW]


def test_the_last_batch_is_filled_before_another_begins():
    history = ended({NOW - n: "synced" for n in range(1, BATCH_SIZE)})
    history = ended({NOW: "synced"}, history)
    assert [one.count for one in history.batches] == [BATCH_SIZE]
    assert ended({NOW + 1: "gone"}, history).batches[0] is history.batches[0]


def test_an_episode_that_is_pending_again_is_recorded_as_it_last_was_stuck():
    blocked, freed = episode("blocked", "Suspended", stuck=1), episode("pending", stuck=1)
    assert remember(History(), [blocked], [blocked], NOW, DAY).recovering == ()
    history = remember(History(), [blocked], [freed], NOW, DAY)
    assert (history.batches, history.records_of([freed])[0].reason) == ((), "Suspended")
    assert history.records_of([episode(stuck=1)])[0].reason == "BuildFailed"
    assert history.records_of([episode("pending")]) == []
    unrecorded = [freed, episode("pending", stuck=1, previous=State.BLOCKED)]
    assert [one.state for one in History().records_of(unrecorded)] == ["stale", "blocked"]


def test_an_episode_that_ends_is_no_longer_recovering():
    freed = episode("pending", stuck=1)
    history = remember(History(), [freed], [freed], NOW, DAY)
    history = remember(history, [freed], [replace(freed, closed=NOW, outcome="gone")], NOW, DAY)
    [record] = history.ended_after(0)
    assert (record.closed, record.outcome, history.recovering) == (NOW, "gone", ())


def test_only_what_ends_in_this_run_is_added():
    history, over = ended({NOW - 1: "synced"}), episode(stuck=1, closed=NOW - 1)
    assert remember(history, [over], [over], NOW, DAY).batches[0] is history.batches[0]
    assert remember(history, [], [], NOW, 0) == History()


def test_a_record_names_the_destination():
    said = replace(episode().description, extras=Extras(destination=Destination("prod")))
    episodes = [episode(description=said, stuck=1)]
    assert [one.destination for one in History().records_of(episodes)] == ["prod"]


@pytest.mark.parametrize(
    ("before", "since"), [(0, NOW), (NOW - 5, NOW - 5), (1, NOW - DAY), (NOW + 5, NOW)]
)
def test_since_when_a_history_is_whole(before, since):
    assert remember(History(before), [], [], NOW, DAY).since == since


@pytest.mark.parametrize(("count", "left"), [(2, [2]), (3, [3]), (6, [4, 5, 6])])
def test_halving_gives_up_the_older_half(count, left):
    history = History(1, tuple(Batch(n, n, 1, b"") for n in range(1, count + 1))).halved()
    assert ([one.last for one in history.batches], history.since) == (left, left[0] - 1)
