"""When one digest is due and what it holds. Whole days are in test_digest.py."""

import pytest
from msgspec.structs import replace

from cron.schedule import Schedule
from reporter.notify.digest import Day, after_digest, compose, summarize
from reporter.notify.digest_schedule import queue_digests, skip_idle_digests, update_trends
from reporter.notify.routes import Match, Policy, Route
from reporter.notify.rows import rows_of
from reporter.notify.run import Run
from reporter.notify.stored import Habits, Lost
from reporter.render.summaries import digest_view
from reporter.rules.findings import Description, State
from reporter.rules.kinds import KINDS
from reporter.rules.reasons import FROZEN
from reporter.rules.scans import KindResult
from reporter.rules.times import DAY, HOUR, parse_time
from reporter.tracking.silences import Silence
from tests.support.episodes import episode, finding, record, route, scan, state
from tests.support.objects import NOW

EVERYTHING, TEAM = route("digest"), route("digest", match=Match())
UNREAD = KindResult(KINDS["Application"], "v1alpha1", "failed")
FLAPPING = {f"Kustomization/flux/{name}": Habits(flapping=NOW) for name in ("resting", "x")}
NINE = parse_time("2026-06-10T09:00:00Z")


def changes(digest):
    [kind] = digest_view(digest, lambda view: view, grouped=False)["kinds"]
    return kind["changes"]


def after(stage, stored, policy, now):
    return stage(stored, Run(stored, replace(scan(), time=now), {}, policy))


@pytest.mark.parametrize(
    ("stored", "seen"),
    [
        (state(), scan(error="timeout")),
        (state(), scan(status="failed")),
        (state(sinks={"s": record(lost=Lost(expired=1))}), scan()),
        (state(sinks={"s": record(), "machine": record(lost=Lost(expired=1))}), scan()),
        (state(silences=[Silence("x", NOW + 1)]), scan()),
        (state(episode(ignored=True)), scan()),
        (state(episode()), scan()),
        (state(episode(stuck=1, closed=NOW)), scan()),
        (state(), scan(finding("unknown", FROZEN))),
        (state(), replace(scan(), kinds=scan().kinds | {"Unread": UNREAD})),
    ],
)
def test_a_digest_with_nothing_stuck_may_still_have_something_to_say(stored, seen):
    assert compose(state(), scan(), Policy(), route()).is_idle
    assert not compose(stored, seen, Policy(), route()).is_idle


def test_a_digest_takes_no_counts_from_a_failed_list():
    sink = record(digest_counts={"Kustomization": {State.SYNCED: 5}})
    digest = compose(state(sinks={"s": sink}), scan(status="failed"), Policy(), route())
    sink = after_digest(sink, digest)
    assert (changes(digest), sink.digest_counts) == (None, {"Kustomization": {State.SYNCED: 5}})


@pytest.mark.parametrize(
    ("reader", "others", "reported"),
    [
        (route("digest"), [], ["s", "machine"]),
        (route("digest"), [Route("all", frozenset(["digest"]))], ["s", "machine"]),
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
        episode(name="resting", stuck=1, closed=NOW),
        episode(name="long", stuck=1, opened=1, closed=NOW - 1),
        sinks={"s": record(digest_counts={"Kustomization": {State.STALE: 3}})},
        habits=FLAPPING,
    )
    digest = compose(stored, scan(finding("stale")), Policy(), route())
    assert [(one.key.name, one.description.labels) for one in digest.attention] == [
        ("b", {}),
        ("a", {}),
    ]
    assert [(one.key.name, one.state) for one in digest.quiet] == [("resting", "synced")]
    assert [one.key.name for one in digest.recovered] == ["long", "resting"]
    assert changes(digest) == dict.fromkeys(State, 0) | {State.STALE: -2}


def test_the_longest_episode_leads_the_recoveries_even_if_it_began_later():
    brief = episode(name="brief", stuck=1, opened=NOW - 9, closed=NOW - 8)
    long = episode(name="long", stuck=1, opened=NOW - 7, closed=NOW)
    digest = compose(state(brief, long), scan(), Policy(), route())
    assert [one.key.name for one in digest.recovered] == ["long", "brief"]


def test_a_flapping_object_is_listed_once():
    ended = episode(stuck=1, closed=NOW)
    [resting] = compose(state(ended, habits=FLAPPING), scan(), Policy(), route()).quiet
    [broken] = compose(
        state(ended, replace(ended, closed=0), habits=FLAPPING), scan(), Policy(), route()
    ).quiet
    assert (resting.description.detail, broken.state) == ("between episodes", "stale")


@pytest.mark.parametrize(
    ("reason", "closed", "waits"),
    [
        ("DependencyNotReady", 0, True),
        ("DependencyNotReady", NOW, False),
        ("BuildFailed", 0, False),
    ],
)
def test_a_row_waits_only_while_its_episode_does(reason, closed, waits):
    [row] = rows_of(state(), [episode(reason=reason, cause="root", closed=closed)], NOW)
    assert bool(row.root) is waits


def test_a_team_sees_its_own_rows_with_what_is_new_and_what_is_kept_quiet():
    stored = state(
        episode(name="known", stuck=NOW - DAY),
        episode(name="new", stuck=NOW - DAY + 1),
        episode(name="theirs", audience=()),
        episode(name="a", ignored=True, silenced_until=NOW + 1),
        episode(name="b", silenced_until=NOW + 1),
    )
    digest = compose(stored, scan(), Policy(), TEAM)
    assert {one.key.name: one.new for one in digest.attention} == {"known": False, "new": True}
    assert ([one.quiet.reason for one in digest.quiet], digest.incidents) == (
        ["ignored", "silenced"],
        [],
    )


@pytest.mark.parametrize(("reader", "silences", "today"), [(EVERYTHING, 1, 5), (TEAM, 0, 2)])
def test_a_team_gets_its_own_trend_and_no_list_of_silences(reader, silences, today):
    stored = state(
        sinks={"s": record(trend={"2026-06-10": 2})},
        trend={"2026-06-10": 5},
        silences=[Silence("x", NINE + 1)],
    )
    digest = compose(stored, replace(scan(), time=NINE), Policy(), reader)
    assert (len(digest.silences), digest.trend[-1]) == (silences, Day("2026-06-10", today))


@pytest.mark.parametrize(
    ("sink", "since"), [(EVERYTHING, NOW - HOUR), (TEAM, NOW - DAY), (route(), NOW - DAY)]
)
def test_a_printed_digest_follows_one_that_takes_all_and_has_every_sinks_losses(sink, since):
    stored = state(sinks={"s": record(digest_since=NOW - HOUR)})
    digest = compose(stored, scan(), Policy((sink,)), Route("", frozenset()))
    assert (digest.since, list(digest.lost)) == (since, ["s"])


def test_a_digests_counts_are_kept_for_the_next():
    sink = after_digest(record(), compose(state(), scan(finding("stale")), Policy(), route()))
    assert sink.digest_counts["Kustomization"][State.STALE] == 1


@pytest.mark.parametrize(
    ("status", "listed"),
    [("ok", []), ("failed", [(0, "")]), ("forbidden", [(0, "deploy/rbac-deep.yaml")])],
)
def test_a_kind_that_only_explains_others_is_listed_only_if_unread(status, listed):
    projects = KindResult(KINDS["AppProject"], "v1", status, findings=[finding("synced")])
    kinds = summarize(replace(scan(), kinds={"AppProject": projects}))
    assert [(sum(one.counts.values()), one.grant) for one in kinds] == listed


def test_a_trend_keeps_each_local_days_worst_for_a_fortnight():
    in_samoa = Policy(digest=Schedule("@daily", "Pacific/Pago_Pago"))
    stored = state(episode(), trend={"2026-05-26": 9, "2026-05-27": 8, "2026-06-09": 2})
    stored = after(update_trends, stored, in_samoa, NINE)
    assert stored.trend == {"2026-05-27": 8, "2026-06-09": 2}
    stored = after(update_trends, stored, in_samoa, NINE + DAY)
    assert stored.trend == {"2026-06-09": 2, "2026-06-10": 1}


@pytest.mark.parametrize(
    ("sink", "trend"), [(TEAM, {"2026-06-10": 1}), (EVERYTHING, {}), (route(match=Match()), {})]
)
def test_only_a_teams_digest_needs_a_trend_of_its_own(sink, trend):
    stored = state(episode(), episode(name="theirs", audience=()))
    stored = after(update_trends, stored, Policy((sink,)), NINE)
    assert stored.sinks["s"].trend == trend


TIMES = {
    "a first run": (0, NINE, (0, NINE, "")),
    "on time": (NINE - 1, NINE, (NINE, NINE, "")),
    "made up the next day": (NINE - 1, NINE + DAY - 1, (NINE, NINE + DAY - 1, "2026-06-11")),
    "the clock stepped back": (NINE + 2 * DAY, NINE, (0, NINE + 2 * DAY, "")),
    "it had been wildly ahead": (NINE + 2 * DAY + 1, NINE, (0, NINE, "")),
}


@pytest.mark.parametrize(("checked", "now", "expected"), TIMES.values(), ids=TIMES)
def test_what_is_due(checked, now, expected):
    sink = record(digest_checked=checked)
    policy = Policy((EVERYTHING,), digest=Schedule("0 9 * * *"))
    sink = after(queue_digests, state(sinks={"s": sink}), policy, now).sinks["s"]
    assert (sink.digest_due, sink.digest_checked, sink.digest_made_up) == expected


@pytest.mark.parametrize(("events", "schedule"), [("stale", Schedule("@daily")), ("digest", None)])
def test_sinks_that_stop_getting_the_digest_are_owed_none(events, schedule):
    stored = state(sinks={name: record(digest_due=NOW, digest_checked=NOW) for name in "ab"})
    routes = tuple(Route(name, frozenset([events])) for name in "ab")
    stored = after(queue_digests, stored, Policy(routes, digest=schedule), NOW)
    assert stored.sinks == {"a": record(), "b": record()}


def test_a_day_with_nothing_stuck_counts_none():
    stored = state()
    stored = after(update_trends, stored, Policy(), NINE)
    assert stored.trend == {"2026-06-10": 0}


@pytest.mark.parametrize(("due", "since"), [(NOW, NOW), (0, NOW - DAY)])
def test_an_idle_digest_is_skipped_only_when_it_is_due(due, since):
    stored = state(sinks={"s": record(digest_due=due)})
    stored = after(
        skip_idle_digests, stored, Policy((route("digest", skips_idle_digest=True),)), NOW
    )
    assert (stored.sinks["s"].digest_due, stored.sinks["s"].digest_since) == (0, since)
