"""Many clusters' states, put together. The command is in app/test_fleet.py."""

import pytest
from msgspec.structs import replace

from reporter.notify.fleet import Cluster, cluster_of, narrowed, survey
from reporter.notify.routes import Match, Policy
from reporter.notify.rows import by_root
from reporter.notify.stored import KindSummary
from reporter.render.summaries import fleet_view
from reporter.rules.findings import State
from reporter.rules.kinds import KINDS
from reporter.rules.times import DAY, MINUTE, parse_time
from tests.support.episodes import episode, record, route, state
from tests.support.objects import NOW


def cluster(*episodes, name="c", **fields):
    return cluster_of(state(*episodes, cluster=name, last_run=NOW, **fields), NOW, MINUTE)


def is_empty(cluster):
    return fleet_view(survey([cluster], [], NOW), KINDS)["clusters"][0]["empty"]


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"last_error": "timeout"}, "timeout"),
        ({"kinds": [KindSummary("K", "forbidden", {})]}, "K is forbidden"),
        ({"kinds": [KindSummary("K", "ok", {}, 2)]}, "2 frozen K status(es)"),
        ({"sinks": {"s": record(failing_since=1)}}, "sink 's' is failing"),
        (
            {"kinds": [KindSummary(kind, "forbidden", {}) for kind in "ABCD"]},
            "A is forbidden, B is forbidden, C is forbidden",
        ),
        ({"sinks": {"s": record(failing_since=1, absent_since=1)}}, None),
    ],
)
def test_what_makes_a_cluster_blind_to_the_fleet(fields, problem):
    cluster = cluster_of(state(last_run=NOW - MINUTE, **fields), NOW, MINUTE)
    assert (cluster.problem, is_empty(cluster)) == (problem, not problem)
    assert cluster.standing == ("blind" if problem else "reporting")


def test_a_root_is_what_another_waits_on():
    found = cluster(
        episode("pending", name="root"),
        episode(reason="DependencyNotReady", name="waits", cause="root"),
        episode(name="broken by itself", cause="waits"),
    )
    assert [root.name for root in by_root(found.rows)] == ["root"]


def shared(**fields):
    kinds = [KindSummary("K", "ok", {State.STALE: 2, State.SYNCED: 7})]
    theirs = episode(name="theirs", audience=("other",))
    return cluster(episode(), theirs, kinds=kinds, trend={"2026-06-10": 2}, **fields)


def share_of(whole, team):
    return narrowed(whole, team, Policy((team,)))


def test_a_teams_share_has_no_figure_of_the_whole_cluster():
    share = share_of(shared(), route(match=Match(labels={"team": ("a",)})))
    assert [one.key.name for one in share.stuck] == ["x"]
    assert (sum(share.counts.values()), share.trend) == (1, {})


@pytest.mark.parametrize(
    "team",
    [
        route(match=Match(projects=("a",))),
        route(match=Match(names=("x",)), exclude=Match(labels={"team": ("b",)})),
    ],
)
def test_without_the_teams_sink_labels_and_projects_cannot_be_told(team):
    share = share_of(shared(sinks={}), team)
    assert (share.standing, "no sink named 's'" in share.problem) == ("blind", True)
    assert (share.stuck, share.counts, share.trend) == ([], {}, {})
    assert share_of(cluster(sinks={}), team).standing == "reporting"


def test_names_need_no_sink_to_be_told():
    share = share_of(shared(sinks={}), route(match=Match(names=("theirs",))))
    assert (is_empty(share), [one.key.name for one in share.stuck]) == (False, ["theirs"])


def test_clusters_are_ordered_by_standing_then_by_how_much_is_stuck_and_blocked():
    clusters = [
        cluster(name="a"),
        cluster(episode(), name="b"),
        cluster(episode("blocked"), name="c"),
        cluster(episode(), episode(name="y"), name="d"),
        cluster(name="e", last_error="timeout"),
    ]
    assert [one.name for one in survey(clusters, ["f"], NOW).clusters] == list("fedcba")


def test_an_unreadable_state_answers_for_the_cluster_in_its_path():
    found = [Cluster("eu/prod.gz", "unreadable"), cluster(name="us/test")]
    clusters = survey(found, ["eu", "prod", "us"], NOW).clusters
    assert [one.name for one in clusters if one.standing == "never reported"] == ["us"]


def test_on_a_day_without_a_scan_a_cluster_counts_as_it_was_last_seen():
    days = [f"2026-06-{day}" for day in range(10, 16)]
    steady = replace(cluster(), trend=dict.fromkeys(days, 0))
    patchy = replace(cluster(episode()), trend={days[1]: 3, days[2]: 4, days[4]: 5})
    fleet = survey([steady, patchy], [], parse_time("2026-06-10T09:00:00Z") + 5 * DAY)
    assert [day.count for day in fleet.trend[-7:]] == [None, 0, 3, 4, 4, 5, 1]
    assert [day.carried for day in fleet.trend[-6:]] == [0, 0, 0, 4, 0, 1]
