from copy import deepcopy

import pytest

from reporter.notify.digest import compose, note_digest
from reporter.notify.fleet import cluster_of
from reporter.notify.pipeline import decide
from reporter.notify.routes import Policy, Route
from reporter.rules.findings import Description, Key, State
from reporter.rules.times import DAY, MINUTE
from reporter.state import codec
from reporter.tracking.episodes import Flaps
from reporter.tracking.silences import Silence, Silences
from reporter.tracking.stored import KindSummary, Lost
from tests.support.episodes import episode, finding, queued, record, route, scan, state, told
from tests.support.objects import NOW
from tests.support.tools import ROOT


def test_deciding_changes_neither_the_last_state_nor_the_scan():
    data = (ROOT / "tests/data/state-format-1.gz").read_bytes()
    last = codec.decode(data)
    seen = scan(finding(name="base"), finding("blocked", name="new"), finding("synced", name="web"))
    copy = deepcopy(seen)
    decision = decide(last, seen, Policy((route(),)))
    assert (last, seen) == (codec.decode(data), copy)
    assert [one.verdict.state for one in decision.scan.findings()] == ["stale", "blocked", "synced"]
    assert decision.stored.run == last.run + 1


def test_an_alerts_labels_are_fixed_when_it_is_first_queued():
    policy = Policy((route(alert_labels=lambda one, _: {"state": one.state}),))
    first = decide(state(), scan(finding("stale")), policy).stored
    delivered = state(episode(told=told("stale", delivered=True, labels={"state": "stale"})))
    for last in (first, delivered):
        [worse] = decide(last, scan(finding("blocked")), policy).stored.episodes
        assert (worse.state, worse.told_to("s").labels) == ("blocked", {"state": "stale"})


def test_what_ends_while_it_is_ignored_is_not_told():
    last = state(episode(ignored=True, stuck=1, told=queued("stale")), scope=scan().scope.id)
    [ended] = decide(last, scan(finding("synced")), Policy((route(),))).stored.episodes
    assert not ended.has_queue


def test_neither_a_minute_of_skew_nor_an_unread_scope_is_warned_of():
    last = state(last_run=NOW + MINUTE, scope="another")
    assert decide(last, scan(error="timeout"), Policy()).warnings == []


@pytest.mark.parametrize(
    ("stored", "seen"),
    [
        (state(), scan(error="timeout")),
        (state(), scan(status="failed")),
        (state(sinks={"s": record(lost=Lost(expired=1))}), scan()),
        (state(silences=Silences([Silence("x", NOW + 1)])), scan()),
    ],
)
def test_a_digest_with_nothing_stuck_may_still_have_something_to_say(stored, seen):
    assert compose(state(), scan(), Policy(), route()).all_well
    assert not compose(stored, seen, Policy(), route()).all_well


def test_a_digest_lists_open_incidents_apart_and_only_recoveries_that_are_new():
    outage = Key("Incident", "", "i")
    stored = state(
        episode(key=outage, stuck=1, closed=NOW),
        episode(key=outage),
        episode(name="listed before", stuck=1, closed=NOW - DAY),
        episode(name="never stuck", closed=NOW),
    )
    digest = compose(stored, scan(), Policy(), route())
    assert [one.closed for one in digest.incidents] == [0]
    assert digest.attention + digest.recovered == []


def test_a_digest_takes_no_counts_from_a_failed_list():
    sink = record(digest_counts={"Kustomization": {State.SYNCED: 5}})
    digest = compose(state(sinks={"s": sink}), scan(status="failed"), Policy(), route())
    note_digest(sink, digest)
    assert (digest.changes, sink.digest_counts) == ({}, {"Kustomization": {State.SYNCED: 5}})


@pytest.mark.parametrize(
    ("reader", "others", "reported"),
    [
        (route("digest"), [], ["s", "machine"]),
        (route("digest", fallback=True), [], ["s", "machine"]),
        (route("digest", fallback=True), [Route("all", frozenset(["digest"]))], ["s"]),
        (Route("s#team", frozenset(["digest"]), is_split=True), [], ["s#team"]),
    ],
)
def test_one_digest_reports_the_losses_of_sinks_that_get_none(reader, others, reported):
    policy = Policy((reader, *others, Route("machine", frozenset(["stale"]))))
    stored = state(sinks={one.name: record() for one in policy.routes})
    assert list(compose(stored, scan(), policy, reader).lost) == reported


def test_a_digests_rows_are_in_order_and_show_only_its_own_labels():
    labelled = Description(State.STALE, "BuildFailed", labels={"secret": "x"})
    stored = state(
        episode(name="a", description=labelled),
        episode("blocked", name="b"),
        episode("pending", name="c"),
        episode(name="resting", stuck=1, closed=NOW, flaps=Flaps(muted=True)),
        episode(name="long", stuck=1, opened=1, closed=NOW - 1),
        sinks={"s": record(digest_counts={"Kustomization": {State.STALE: 3}})},
    )
    digest = compose(stored, scan(finding("stale")), Policy(), route())
    assert [(one.key.name, one.description.labels) for one in digest.attention] == [
        ("b", {}),
        ("a", {}),
    ]
    assert [(one.key.name, one.state) for one in digest.quiet] == [("resting", "synced")]
    assert [one.key.name for one in digest.recovered] == ["long", "resting"]
    assert digest.changes["Kustomization"][State.STALE] == -2


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"last_error": "timeout"}, "timeout"),
        ({"kinds": [KindSummary("K", "forbidden", {})]}, "K is forbidden"),
        ({"kinds": [KindSummary("K", "ok", {}, 2)]}, "2 frozen K status(es)"),
        ({"sinks": {"s": record(failing_since=1)}}, "sink 's' is failing"),
        ({"sinks": {"s": record(failing_since=1, absent_since=1)}}, None),
    ],
)
def test_what_makes_a_cluster_blind_to_the_fleet(fields, problem):
    cluster = cluster_of(state(last_run=NOW - MINUTE, **fields), NOW, MINUTE)
    assert (cluster.problem, cluster.is_empty) == (problem, not problem)
    assert cluster.standing == ("blind" if problem else "reporting")
