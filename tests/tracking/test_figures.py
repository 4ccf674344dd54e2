"""What the episodes of a period add up to. The command is in app/test_history.py."""

import pytest
from msgspec.structs import replace

from reporter.tracking.figures import (
    Period,
    entries_of,
    figures,
    figures_by,
    most_episodes,
    slowest_to_recover,
)
from reporter.tracking.history import History, remember
from tests.support.episodes import episode, state
from tests.support.objects import NOW


def entries(*episodes, period=(0, NOW), pattern="*", last_scan=NOW):
    before = [replace(one, closed=0) for one in episodes]
    history = remember(History(), before, episodes, NOW, NOW)
    return entries_of(
        state(*episodes, history=history, last_scan=last_scan), Period(*period), pattern
    )


@pytest.mark.parametrize(
    ("stuck", "closed", "last_scan", "seconds"),
    [
        (120, 150, 300, [30]),
        (50, 250, 300, [100]),
        (120, 0, 170, [50]),
        (50, 0, 70, [0]),
        (200, 0, 300, [0]),
        (201, 0, 300, []),
    ],
)
def test_only_time_within_the_period_and_up_to_the_last_scan_counts(
    stuck, closed, last_scan, seconds
):
    found = entries(episode(stuck=stuck, closed=closed), period=(100, 200), last_scan=last_scan)
    assert [one.stuck_seconds for one in found] == seconds


def test_a_pattern_picks_objects():
    found = entries(*(episode(name=name, stuck=1) for name in "ab"), pattern="b")
    assert [one.record.key.name for one in found] == ["b"]


@pytest.mark.parametrize(
    ("times", "median", "p90"),
    [([], None, None), ([-5], 0, 0), (range(9, 0, -1), 5, 9), (range(200, 0, -10), 105, 180)],
)
def test_times_to_recover(times, median, p90):
    ended = [
        episode(name=str(n), opened=NOW - n, stuck=1, closed=NOW, outcome="synced") for n in times
    ]
    found = figures(entries(*ended))
    assert (found["median_recovery_seconds"], found["p90_recovery_seconds"]) == (median, p90)


def test_grouping_by_a_label():
    labelled = replace(episode().description, labels={"team": "a"})
    assert list(figures_by(entries(episode(description=labelled, stuck=1)), "label:team")) == ["a"]


def test_groups_that_tie_are_in_order_of_name_and_an_empty_name_is_none():
    episodes = [episode(reason=reason, name=str(reason), stuck=1) for reason in ("B", "", "A")]
    groups = figures_by(entries(*episodes), "reason")
    assert [(name, one["episodes"]) for name, one in groups.items()] == [
        (None, 1),
        ("A", 1),
        ("B", 1),
    ]


def test_the_group_that_was_stuck_longest_comes_first():
    found = entries(episode(name="a", stuck=2), episode(name="b", stuck=1))
    assert list(figures_by(found, "object")) == ["Kustomization/flux/b", "Kustomization/flux/a"]


def test_a_ranking_has_five_named_groups_and_breaks_ties_in_natural_order():
    reasons = ["", "", "", "R12", *(f"R{n}" for n in range(12, 6, -1))]
    episodes = [episode(reason=one, name=str(n), stuck=1) for n, one in enumerate(reasons)]
    groups = figures_by(entries(*episodes), "reason")
    assert list(most_episodes(groups)) == ["R12", "R7", "R8", "R9", "R10"]
    assert slowest_to_recover(groups) == {}
