"""One run's decisions, from a state and a scan that are written out."""

from copy import deepcopy

import pytest
from msgspec.structs import replace

from cron.schedule import Schedule
from reporter.notify.pipeline import decide
from reporter.notify.routes import Policy
from reporter.rules.findings import Extras, Key
from reporter.rules.scans import Incident
from reporter.rules.times import DAY, HOUR, MINUTE
from reporter.state import codec
from reporter.tracking.episodes import Ack, Flaps
from reporter.tracking.stored import Claim, Lost
from tests.support.episodes import RUN, episode, finding, queued, record, route, scan, state, told
from tests.support.objects import NOW
from tests.support.tools import ROOT

REMINDS = route("stale reminder", remind_every=HOUR)
DUE = told("stale", delivered=True, last_told=NOW - HOUR)


def after(last, *findings, to=None, **policy):
    """The next state, from a scan of the same scope as the last."""
    last = replace(last, scope=scan().scope.id)
    return decide(last, scan(*findings), Policy((to or route(),), **policy)).stored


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


@pytest.mark.parametrize("quiet", [{"ignored": True}, {"silenced_until": NOW + 1}])
def test_what_ends_while_it_is_kept_quiet_is_not_told(quiet):
    last = state(episode(stuck=1, told=queued("stale"), **quiet))
    [ended] = after(last, finding("synced")).episodes
    assert not ended.has_queue


def test_neither_a_minute_of_skew_nor_an_unread_scope_is_warned_of():
    last = state(last_run=NOW + MINUTE, scope="another")
    assert decide(last, scan(error="timeout"), Policy()).warnings == []


@pytest.mark.parametrize(
    ("last", "beginnings"),
    [
        (state(), []),
        (state(scope=scan().scope.id), []),
        (state(scope="another"), ["namespaces, selector or"]),
        (state(last_run=NOW + HOUR), ["the clock is 1h behind "]),
    ],
)
def test_warnings(last, beginnings):
    assert [one[:23] for one in decide(last, scan(), Policy()).warnings] == beginnings


def test_what_a_dead_run_had_claimed_may_have_arrived():
    stored = after(state(episode(told=queued("stale")), claim=Claim("x", 1, 1)), finding("stale"))
    assert (stored.claim, stored.episodes[0].told) == (None, {"s": queued("stale", unsure=True)})


@pytest.mark.parametrize(("last_run", "gap"), [(NOW - 7, 7), (0, 0), (NOW + 7, 0)])
def test_the_gap_between_runs(last_run, gap):
    assert after(state(last_run=last_run, gap=1)).gap == gap


def test_a_scan_is_put_on_record():
    stored = after(state(last_scan=1, sinks={}), finding("stale"))
    assert (stored.last_scan, stored.readable) == (NOW, {"Kustomization": [""]})
    assert (list(stored.trend.values()), stored.sinks["s"].added_run) == ([1], RUN + 1)


def test_a_run_that_cannot_see_moves_no_episode_and_begins_a_spell():
    last = state(episode(), last_scan=1, sinks={}, scope=scan().scope.id)
    stored = decide(last, scan(error="timeout"), Policy((route(),))).stored
    assert (stored.episodes, stored.last_scan, stored.sinks["s"].added_run) == ([episode()], 1, 0)
    assert [one.subject for one in stored.spells] == ["cluster"]


def test_what_is_deleted_goes_into_the_history_and_its_old_backlog_expires():
    unsent = episode(name="unsent", closed=NOW - 2 * DAY, told=queued("stale", "resolved"))
    stored = after(state(episode(stuck=1), unsent), history_age=DAY)
    assert [one.outcome for one in stored.history.ended_after(0)] == ["gone"]
    assert stored.sinks["s"].lost == Lost(expired=1)


@pytest.mark.parametrize(("skips", "is_owed"), [(False, True), (True, False)])
def test_a_digest_falls_due(skips, is_owed):
    last = state(sinks={"s": record(digest_checked=NOW - DAY)})
    stored = after(last, to=route("digest", skips_idle_digest=skips), digest=Schedule("@daily"))
    assert bool(stored.sinks["s"].digest_due) is is_owed


def test_only_what_is_open_and_silenced_or_acknowledged_is_hushed():
    last = state(
        episode(name="silenced", opened=1, stuck=1, closed=NOW - 1),
        episode(name="silenced"),
        episode(name="acknowledged", ack=Ack(NOW + 1, "me")),
        episode(name="neither"),
    )
    seen = [finding(name=name) for name in ("acknowledged", "neither")]
    stored = after(last, finding(name="silenced", silenced_until=NOW + 1), *seen)
    assert [one.hushed for one in stored.episodes] == [0, NOW, NOW, 0]


@pytest.mark.parametrize(("other_until", "hushed"), [(NOW + 1, NOW), (0, 0)])
def test_an_incident_is_hushed_when_all_its_members_are(other_until, hushed):
    outage = Incident(Key("Incident", "", "i"), "SharedHost", "", "", Extras(), [], 2, True, HOUR)
    members = [
        finding(name=name, incident=outage.key, silenced_until=until)
        for name, until in [("a", NOW + 1), ("b", other_until)]
    ]
    stored = decide(state(), scan(*members, incidents={outage.key: outage}), Policy()).stored
    assert stored.open_episodes()[outage.key].hushed == hushed


@pytest.mark.parametrize(
    ("withheld", "found", "lost"),
    [
        ("flapping", "synced", 1),
        ("flapping", "blocked", 1),
        ("flapping", "stale", 0),
        ("silenced", "synced", 0),
    ],
)
def test_news_is_lost_when_a_flapping_object_leaves_the_state_untold(withheld, found, lost):
    last = state(episode(told=told(withheld=withheld)))
    assert after(last, finding(found)).sinks["s"].lost.flapping == lost


def test_news_that_is_inhibited_is_withheld_with_its_reason():
    stored = after(state(), finding("stale", ignored=True))
    assert stored.episodes[0].told == {"s": told(withheld="ignored")}
    assert after(stored, finding("stale")).episodes[0].told_to("s").withheld is None


@pytest.mark.parametrize(
    ("ages", "ack", "reminded"),
    [
        ([HOUR, HOUR // 2, HOUR // 2 - 1], None, [True, True, False]),
        ([HOUR - 1, HOUR // 2], None, [False, False]),
        ([HOUR, HOUR // 2], Ack(NOW + 1, "me"), [False, False]),
    ],
)
def test_in_a_chat_a_due_reminder_takes_along_those_that_are_half_due(ages, ack, reminded):
    first, *rest = (episode(name=str(n), told=replace(DUE, last_told=NOW - n)) for n in ages)
    last, seen = state(replace(first, ack=ack), *rest), (finding(name=str(n)) for n in ages)
    chat = route("stale reminder", remind_every=HOUR, batches_reminders=True)
    assert [one.has_queue for one in after(last, *seen, to=chat).episodes] == reminded


def test_a_reminder_that_is_inhibited_is_neither_queued_nor_withheld():
    last = state(episode(told=DUE, ack=Ack(NOW + 1, "me")))
    assert after(last, finding("stale"), to=REMINDS).episodes[0].told == {"s": DUE}


def test_only_an_objects_own_announcement_counts_towards_flapping():
    waits = finding("stale", "DependencyNotReady", name="waits", cause="Kustomization/flux/root")
    seen = finding("stale", name="reminded"), finding("stale"), waits
    episodes = after(state(episode(name="reminded", told=DUE)), *seen, to=REMINDS).episodes
    assert all(one.has_queue for one in episodes)
    assert [one.flaps for one in episodes] == [Flaps(), Flaps(announced=NOW), Flaps()]


def test_a_sink_that_never_heard_of_an_episode_gets_no_record_of_its_end():
    [ended] = after(state(episode(stuck=1)), finding("synced")).episodes
    assert (ended.closed, ended.told) == (NOW, {})
