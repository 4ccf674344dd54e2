"""One run's step for an incident and a member. Whole outages are in notify/test_incidents.py."""

import pytest
from msgspec.structs import replace

from reporter.rules.findings import INCIDENT, Description, Extras, Key, State
from reporter.rules.scans import Incident
from reporter.rules.times import HOUR, MINUTE
from reporter.tracking.episodes import Clock, Flaps
from reporter.tracking.incidents import track_incidents
from reporter.tracking.track import Tracked
from tests.support.episodes import episode, finding, key, run, scan
from tests.support.objects import NOW

OURS, OTHER = Key(INCIDENT, "", "ours"), Key(INCIDENT, "", "other")
SHARED = "(shared host)"
BEGAN = NOW - 3 * HOUR
HIDDEN = {"status": "failed", "listed": ()}


def incident(state="stale", reason="SharedHost", **fields):
    said = Description(State(state), reason, root=SHARED)
    young = Clock(NOW - 5 * MINUTE, 1, seen=NOW - 5 * MINUTE)
    usual = {"key": OURS, "description": said, "opened": BEGAN, "peak": 6, "clock": young}
    return episode(**usual | fields)


def member(state="stale", reason="ArtifactFailed", *, said=SHARED, **fields):
    usual = {"incident": OURS, "waits": True, "changed": NOW - 5 * MINUTE, "stuck": NOW - HOUR}
    description = Description(State(state), reason, root=said)
    return episode(**usual | {"description": description} | fields)


def found(count, is_majority=False, key=OURS, **fields):
    seen = Incident(key, "SharedHost", SHARED, "", Extras(), [], count, is_majority, HOUR)
    return replace(seen, **fields)


def step(episodes, *seen, claim=None, **listing):
    """`claim` is the incident in whose way the scan saw the members fail."""
    sightings = {
        one.key: finding(name=one.key.name, incident=claim)
        for one in episodes
        if not one.is_incident
    }
    now = scan(incidents={one.key: one for one in seen}, **listing)
    during = run(now, own_clock=False)
    return {
        one.key: one
        for one in track_incidents(Tracked(episodes, sightings, None, None), during).episodes
    }


INCIDENTS = {
    "more than half still fail": (incident(subsided=5), [found(4)], None, {"subsided": 0}),
    "just half do": (incident(), [found(3)], None, {"subsided": NOW, "peak": 6}),
    "they are still a majority": (incident(), [found(3, True)], None, {"subsided": 0}),
    "it grows": (incident(), [found(9)], None, {"peak": 9}),
    "it subsided earlier": (incident(subsided=NOW - 5), [], None, {"subsided": NOW - 5}),
    "none fails any more": (incident(peak=1), [], None, {"subsided": NOW}),
    "the clock stepped back": (incident(subsided=NOW + 9), [], None, {"subsided": NOW}),
    "one fails for another": (incident(), [found(3)], OTHER, {"subsided": 0}),
    "and nobody has heard of this": (incident("pending"), [found(3)], OTHER, {"subsided": NOW}),
    "a member is not counted twice": (incident(), [found(3)], OURS, {"subsided": NOW}),
    "its own clock always runs": (
        incident("pending", clock=Clock(BEGAN, 3)),
        [found(6)],
        OURS,
        {"state": "stale"},
    ),
    "but not once it has subsided": (
        incident("pending", clock=Clock(BEGAN, 3)),
        [found(1)],
        OURS,
        {"state": "pending"},
    ),
}


@pytest.mark.parametrize(("before", "seen", "claim", "expected"), INCIDENTS.values(), ids=INCIDENTS)
def test_the_incident(before, seen, claim, expected):
    after = step([before, member("pending")], *seen, claim=claim)[OURS]
    assert {name: getattr(after, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("stuck", "state"),
    [
        ([BEGAN, BEGAN, None], "stale"),
        ([BEGAN, None], "pending"),
        ([BEGAN, BEGAN - 1, None], "pending"),
    ],
)
def test_it_is_stale_once_most_members_have_turned_so(stuck, state):
    members = [
        member("stale" if since else "pending", name=str(n), stuck=since or NOW)
        for n, since in enumerate(stuck)
    ]
    assert step([incident("pending"), *members], found(6), claim=OURS)[OURS].state == state


def test_a_new_one_is_not_aged_by_what_was_stuck_before_it():
    after = step([member(incident=None)], found(3, True), claim=OURS)
    assert (after[OURS].state, after[OURS].peak, after[key()].incident) == ("pending", 3, OURS)


def test_an_incident_is_sighted_like_an_object():
    during = run(scan(incidents={OURS: found(3, True)}), last_scan=NOW - 1)
    assert list(track_incidents(Tracked([], {}, None, None), during).sightings) == [OURS]


def test_a_failed_list_of_other_objects_does_not_keep_it_open():
    assert step([incident()], **HIDDEN)[OURS].closed


def test_a_new_one_takes_over_the_flapping_of_the_last():
    last = incident(closed=NOW - 1, flaps=Flaps(muted=True))
    assert step([last], found(3, True))[OURS].flaps.muted


def test_a_member_of_one_that_is_no_more_is_let_go():
    after = step([member(said=None)], found(3, True, OTHER), **HIDDEN)[key()]
    assert (after.incident, after.waits) == (None, False)


def test_the_first_member_has_no_cause_to_take_over():
    after = step([member(said=None, incident=None)], found(3, True), claim=OURS)[key()]
    assert (after.incident, after.description.cause) == (OURS, None)


def test_it_closes_with_its_last_member_whatever_others_have_closed():
    earlier = incident(key=OTHER, closed=5)
    after = step([earlier, incident(), member(closed=NOW)])
    assert (after[OURS].closed, after[OTHER]) == (NOW, earlier)
    assert after[key()] == member(closed=NOW)


def test_a_failed_list_changes_neither_it_nor_its_members():
    waiting = member(subsided=BEGAN)
    after = step([incident(), waiting], **HIDDEN)
    assert (after[OURS].subsided, after[OURS].state, after[key()]) == (0, "stale", waiting)
    frozen = incident(reason="KustomizeControllerDown")
    assert not step([frozen], **HIDDEN)[OURS].closed
    assert step([frozen])[OURS].closed


STAYS = {"incident": OURS, "waits": True, "cause": SHARED}
LEAVES = {"incident": None, "waits": False, "cause": None, "subsided": 0}
LATELY, LONG_AGO = NOW - HOUR + 1, NOW - HOUR
MEMBERS = {
    "joins": (
        incident(),
        member(said=None, incident=None, waits=False, root_stuck=1, root_recovered=2),
        OURS,
        STAYS | {"root_stuck": 0, "root_recovered": 0},
    ),
    "keeps a cause of its own": (incident(), member(said="a/b/c"), OURS, {"cause": "a/b/c"}),
    "fails alike again": (incident(), member(subsided=LONG_AGO), OURS, STAYS | {"subsided": 0}),
    "fails in another way": (incident(), member(), None, STAYS | {"subsided": NOW}),
    "has lately": (incident(), member(subsided=LATELY), None, STAYS | {"subsided": LATELY}),
    "has for a threshold": (incident(), member(subsided=LONG_AGO), None, LEAVES),
    "leaves, and waits on a root": (
        incident(),
        member(said="a/b/c", subsided=LONG_AGO),
        None,
        LEAVES | {"waits": True, "cause": "a/b/c"},
    ),
    "leaves, and fails by itself beside a root": (
        incident(),
        member(said="a/b/c", subsided=LONG_AGO, waits=False),
        None,
        LEAVES | {"cause": "a/b/c"},
    ),
    "is blocked by itself": (incident(), member("blocked"), None, LEAVES),
    "is blocked by the incident": (incident(), member("blocked"), OURS, STAYS),
    "was broken before": (incident(), member(reason="BuildFailed", stuck=BEGAN - 1), None, LEAVES),
    "broke with it": (incident(), member(reason="BuildFailed", stuck=BEGAN), None, STAYS),
    "is not stuck yet": (incident(), member("pending", "BuildFailed", stuck=0), None, STAYS),
    "showed a symptom before": (incident(), member(stuck=BEGAN - 1), None, STAYS),
    "stays with what people know": (incident(), member(), OTHER, STAYS),
    "moves on from what they do not": (incident("pending"), member(), OTHER, {"incident": OTHER}),
    "is long stale in one that is young": (
        incident("pending"),
        member(changed=BEGAN),
        OURS,
        STAYS,
    ),
    "has nowhere to move": (incident("pending"), member(), None, STAYS),
}


def holds(episode, expected):
    actual = {name: getattr(episode, name, None) for name in expected}
    assert actual | {"cause": episode.description.cause} == {"cause": SHARED} | expected


@pytest.mark.parametrize(("ours", "before", "claim", "expected"), MEMBERS.values(), ids=MEMBERS)
def test_a_member_at_the_height(ours, before, claim, expected):
    holds(step([ours, before], found(6), claim=claim)[key()], expected)


STRAGGLERS = {
    "has time to follow": (incident(subsided=LATELY), member(changed=LONG_AGO), STAYS),
    "has had it": (incident(subsided=LONG_AGO), member(), LEAVES),
    "was never announced": (incident("pending"), member(changed=LONG_AGO), LEAVES),
    "is newly stale": (incident("pending"), member(changed=LATELY), STAYS),
    "is not stale": (incident("pending"), member("pending", changed=LONG_AGO), STAYS),
    "is in a young incident": (incident("pending", opened=LATELY), member(changed=BEGAN), STAYS),
}


@pytest.mark.parametrize(("ours", "before", "expected"), STRAGGLERS.values(), ids=STRAGGLERS)
def test_a_member_that_still_fails_when_most_have_recovered(ours, before, expected):
    holds(step([ours, before], found(1), claim=OURS)[key()], expected)
