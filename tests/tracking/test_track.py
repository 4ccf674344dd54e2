"""One object's step, from its last episode and its finding."""

import pytest
from msgspec.structs import replace

from reporter.rules.findings import State
from reporter.rules.times import DAY, HOUR, MINUTE
from reporter.tracking.episodes import Clock
from reporter.tracking.track import track
from tests.support.episodes import LAST_SCAN, RUN, episode, finding, key, run, scan
from tests.support.objects import NOW


def pending(since, sightings=3, reason="BuildFailed", **fields):
    return episode("pending", reason, clock=Clock(NOW - since, sightings), **fields)


def holds(subject, expected):
    assert {name: getattr(subject, name) for name in expected} == expected


FRESH = Clock(NOW, 1, seen=NOW)
ON_SOURCE = episode(reason="SourceFailing")
STEPS = {
    "opens": (
        None,
        finding(uid="1", ignored=True, silenced_until=7),
        {"opened": NOW, "opened_run": RUN, "changed": NOW, "changed_run": RUN, "stuck": 0}
        | {
            "previous": "synced",
            "clock": replace(FRESH, earliest=LAST_SCAN),
            "state": "pending",
            "held": False,
        }
        | {"uid": "1", "ignored": True, "silenced_until": 7},
    ),
    "opens stuck": (None, finding("blocked"), {"state": "blocked", "stuck": NOW}),
    "opens held": (None, finding("blocked", doubtful=True), {"state": "pending", "held": True}),
    "it was synced a moment ago": (
        None,
        finding("stale", doubtful=True),
        {"state": "pending", "held": False},
    ),
    "it was synced a threshold ago": (
        episode("pending", clock=Clock(NOW, earliest=NOW - HOUR - 1)),
        finding("stale", doubtful=True),
        {"state": "pending", "held": True},
    ),
    "an absence is not drift": (
        episode("pending", clock=Clock(NOW - DAY - 5 * MINUTE, 2, seen=NOW - DAY)),
        finding(),
        {"state": "pending", "clock": Clock(NOW - 20 * MINUTE, 3, seen=NOW)},
    ),
    "the applied revision moves": (
        episode(clock=Clock(NOW - DAY, 3, applied="a")),
        finding(applied="b", reason="Reconciling", mid_pass=True),
        {"state": "pending", "reason": "Reconciling", "clock": replace(FRESH, applied="b")},
    ),
    "it is first seen": (episode(), finding(applied="b"), {"state": "stale"}),
    "a fresh operation after a failure": (
        episode("blocked", "SyncFailed"),
        finding(reason="SyncRunning"),
        {"state": "pending", "reason": "SyncRetrying"},
    ),
    "nothing is held at threshold zero": (
        None,
        finding("stale", doubtful=True, threshold=0),
        {"state": "stale"},
    ),
    "a hold is confirmed": (
        pending(5 * MINUTE, 1, held=True),
        finding("stale", doubtful=True),
        {"state": "stale", "held": False, "previous": "synced", "changed": NOW, "changed_run": RUN},
    ),
    "a later hold was a real pending": (
        pending(10 * MINUTE, 2, held=True),
        finding("stale", doubtful=True),
        {"state": "stale", "previous": "pending"},
    ),
    "a short pending was real too": (pending(0, 1), finding("stale"), {"previous": "pending"}),
    "stale is not doubted again": (
        episode(),
        finding("stale", "Other", doubtful=True),
        {"held": False},
    ),
    "even when it stops waiting": (
        episode(reason="DependencyNotReady"),
        finding("stale", doubtful=True),
        {"state": "stale", "held": False},
    ),
    "nor is the same block": (
        episode("blocked"),
        finding("blocked", doubtful=True),
        {"held": False},
    ),
    "another block is": (
        episode("blocked"),
        finding("blocked", "Other", doubtful=True),
        {"held": True},
    ),
    "the own clock ends doubt of stale": (
        pending(2 * HOUR),
        finding("stale", doubtful=True),
        {"state": "stale", "held": False},
    ),
    "but not of blocked": (
        episode(),
        finding("blocked", doubtful=True),
        {"state": "stale", "held": True},
    ),
    "at the threshold": (pending(HOUR), finding(), {"state": "pending", "changed": NOW - DAY}),
    "past it": (pending(HOUR + 1, 2), finding(), {"state": "stale", "stuck": NOW}),
    "too few sightings": (pending(HOUR + 1, 1), finding(), {"state": "pending"}),
    "inside its timeout": (pending(2 * HOUR), finding(patience=2 * HOUR), {"state": "pending"}),
    "the clock pauses": (
        pending(2 * HOUR),
        finding(reason="SyncWindow"),
        {
            "state": "pending",
            "clock": Clock(NOW - 2 * HOUR + 5 * MINUTE, 3, seen=NOW, not_before=NOW),
        },
    ),
    "the wall clock stepped back": (
        episode(clock=Clock(NOW + 1, 3), changed=NOW + 1),
        finding(),
        {"state": "stale", "clock": FRESH, "changed": NOW},
    ),
    "two runs in one second": (pending(0, 1), finding(), {"clock": Clock(NOW, 2, seen=NOW)}),
    "two paused runs in one second": (
        episode("pending", clock=Clock(NOW - 9, 1, seen=NOW)),
        finding(reason="SyncWindow"),
        {"clock": Clock(NOW - 9, 1, seen=NOW, not_before=NOW)},
    ),
    "stale stays stale": (episode(clock=FRESH, stuck=5), finding(), {"state": "stale", "stuck": 5}),
    "a success restarts": (
        episode(),
        finding(deployed=NOW),
        {"state": "pending", "clock": FRESH},
    ),
    "an old success does not": (episode(), finding(deployed=NOW - DAY), {"state": "stale"}),
    "nor one in the future": (episode(), finding(deployed=NOW + 1), {"state": "stale"}),
    "unblocked": (
        episode("blocked"),
        finding("stale"),
        {"state": "pending", "clock": replace(FRESH, not_before=NOW)},
    ),
    "freed": (
        episode(reason="DependencyNotReady"),
        finding(reason="Reconciling", mid_pass=True),
        {"state": "pending", "clock": replace(FRESH, was_freed=True)},
    ),
    "freed only once": (
        episode(reason="DependencyNotReady", clock=Clock(NOW - DAY, 3, was_freed=True)),
        finding(reason="Reconciling", mid_pass=True),
        {"state": "stale", "reason": "Reconciling"},
    ),
    "still waiting, in mid-pass": (
        episode(reason="DependencyNotReady"),
        finding(reason="Reconciling", mid_pass=True, cause=str(key("root"))),
        {"state": "stale", "reason": "DependencyNotReady"},
    ),
    "a retry keeps the failure": (
        episode(),
        finding(reason="Reconciling", mid_pass=True),
        {"reason": "BuildFailed"},
    ),
    "in flight is no failure": (
        episode(reason="Reconciling"),
        finding(reason="RevisionNotApplied", mid_pass=True),
        {"reason": "RevisionNotApplied"},
    ),
    "closes": (
        episode(held=True),
        finding("synced"),
        {"closed": NOW, "outcome": "synced", "held": False},
    ),
    "unknown": (episode(unseen=5), finding("unknown"), {"state": "stale", "unseen": 0}),
    "undecided": (episode(), finding("blocked", undecided=True), {"state": "stale"}),
    "green on a checked source": (
        ON_SOURCE,
        finding("synced", source_was_checked=True),
        {"closed": NOW},
    ),
    "green on an unread source": (
        ON_SOURCE,
        finding("synced", undecided=True),
        {"closed": 0, "unseen": 0},
    ),
    "green on an unlisted source": (ON_SOURCE, finding("synced"), {"closed": 0, "unseen": NOW}),
    "for just the limit": (replace(ON_SOURCE, unseen=NOW - DAY), finding("synced"), {"closed": 0}),
    "for longer": (replace(ON_SOURCE, unseen=NOW - DAY - 1), finding("synced"), {"closed": NOW}),
    "a pass on a failing source": (
        ON_SOURCE,
        finding(mid_pass=True, cause=str(key("root")), source_was_checked=True),
        {"reason": "SourceFailing", "root": None},
    ),
    "a failure of its own": (ON_SOURCE, finding("stale"), {"reason": "BuildFailed"}),
    "still waiting": (
        episode(reason="DependencyNotReady"),
        finding(reason="DependencyNotReady"),
        {"state": "stale"},
    ),
    "a failure of its own beside a failing source": (
        ON_SOURCE,
        finding(cause=str(key("root"))),
        {"reason": "BuildFailed"},
    ),
    "a pass on a source that is well again": (
        ON_SOURCE,
        finding(reason="Reconciling", mid_pass=True, source_was_checked=True),
        {"reason": "Reconciling"},
    ),
    "a pass on an unlisted source": (
        ON_SOURCE,
        finding(mid_pass=True),
        {"reason": "SourceFailing", "unseen": NOW},
    ),
    "opens in mid-pass": (None, finding(mid_pass=True), {"opened": NOW}),
    "a hold after the clock stepped back": (
        episode("pending", clock=Clock(NOW, not_before=NOW + 1)),
        finding("stale"),
        {"state": "stale"},
    ),
    "a hold that did not open the episode": (
        pending(0, 1, held=True, previous=State.BLOCKED),
        finding("stale"),
        {"previous": "pending"},
    ),
    "a stale pass on a failing source": (
        ON_SOURCE,
        finding("stale", mid_pass=True, cause=str(key("root"))),
        {"root": key("root")},
    ),
    "blocked for a reason that is in doubt": (
        episode("blocked"),
        finding("blocked", "Other", doubtful=True),
        {"clock": replace(FRESH, not_before=NOW, held=True)},
    ),
    "still blocked": (
        episode("blocked"),
        finding("blocked"),
        {"clock": Clock(NOW - DAY, 3, seen=NOW)},
    ),
    "the same revision, or none, is no progress": (
        episode(clock=Clock(NOW - DAY, 3, applied="a")),
        finding(),
        {"clock": Clock(NOW - DAY, 3, seen=NOW, applied="a")},
    ),
    "nor is the same one": (
        episode(clock=Clock(NOW - DAY, 3, applied="a")),
        finding(applied="a"),
        {"state": "stale"},
    ),
    "progress does not forget that it was freed": (
        episode(clock=Clock(NOW - DAY, 3, was_freed=True)),
        finding(deployed=NOW),
        {"clock": replace(FRESH, was_freed=True)},
    ),
    "a pass after a block has its own reason": (
        episode("blocked", "Suspended"),
        finding(reason="Reconciling", mid_pass=True),
        {"reason": "Reconciling"},
    ),
    "it fails by itself beside its root": (
        episode(reason="DependencyNotReady"),
        finding(cause=str(key("root"))),
        {"state": "pending", "waits": False},
    ),
    "it waits by its finding": (None, finding(cause=str(key("root")), waits=True), {"waits": True}),
    "but not on nothing": (None, finding(reason="DependencyNotReady"), {"waits": False}),
    "green is green, even if undecided": (
        episode(),
        finding("synced", undecided=True),
        {"closed": NOW},
    ),
    "listed under no selector": (episode(selector="x"), finding("unknown"), {"selector": ""}),
}


@pytest.mark.parametrize(("before", "found", "expected"), STEPS.values(), ids=STEPS)
def test_track(before, found, expected):
    holds(track(before, found, run()).episode, expected)


@pytest.mark.parametrize("found", [finding("synced"), finding("unknown"), finding(undecided=True)])
@pytest.mark.parametrize("before", [None, episode(closed=NOW - 1)])
def test_nothing_opens(before, found):
    assert track(before, found, run()) == (before, None)


@pytest.mark.parametrize("first", [run(last_scan=0), run(never_read=["Kustomization"])])
def test_what_is_there_at_first_sight_is_not_held_and_has_no_past(first):
    step = track(None, finding("stale", doubtful=True), first)
    holds(step.episode, {"state": "stale", "previous": None, "changed_run": 0})


def test_the_sighting_carries_the_verdict_that_counts():
    found = finding(detail="not ready 1m", labels={"team": "a\n", "secret": "b"})
    step = track(pending(2 * HOUR), found, run(shown_labels=["team"]))
    assert step.sighting.verdict.state is State.STALE
    assert step.episode.description.detail == "not ready 1m; seen differing for 2h"
    assert step.episode.description.labels == {"team": "a?"}
    assert track(pending(2 * HOUR), found, run(own_clock=False)).episode.state is State.PENDING


def test_a_later_sighting_is_no_first_look_even_at_a_kind_that_was_never_read():
    doubtful = finding("blocked", doubtful=True)
    assert track(pending(0), doubtful, run(never_read=["Kustomization"])).episode.held


def test_a_root_that_cannot_be_listed_stays_the_cause():
    hidden = run(scan(status="failed", listed=()))
    assert track(episode(cause="root"), finding(), hidden).episode.root == key("root")


@pytest.mark.parametrize(("gap", "counted"), [(3 * HOUR, 2 * HOUR), (HOUR, HOUR)])
def test_a_gap_counts_up_to_twice_the_last_interval(gap, counted):
    before = episode("pending", clock=Clock(NOW - gap - 9, 1, seen=NOW - gap))
    assert track(before, finding(), run(interval=HOUR)).episode.clock.since == NOW - counted - 9
