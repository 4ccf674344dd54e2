import pytest
from msgspec.structs import replace

from reporter.notify.blindness import lost_sight, note_readable, update_spells
from reporter.notify.outbox import outbox_for
from reporter.notify.routes import Policy
from reporter.rules.kinds import KINDS
from reporter.rules.reasons import FROZEN
from reporter.rules.scans import KindResult
from reporter.rules.times import DAY
from reporter.tracking.stored import Spell
from tests.support.episodes import finding, key, record, route, scan, state
from tests.support.objects import NOW

WATCHES = Policy((route("blind"),))


def spell(subject="cluster", **fields):
    return Spell(subject, NOW - DAY, 1, "", **fields)


@pytest.mark.parametrize(
    ("readable", "refused", "is_lost"),
    [
        ([""], "a", True),
        (["a"], "", True),
        (["a"], "a", True),
        (["a"], "b", False),
        ([], "", False),
    ],
)
def test_only_what_could_be_read_is_lost(readable, refused, is_lost):
    seen = scan(status="forbidden")
    seen.kinds["Kustomization"].refused.add(refused)
    assert bool(lost_sight(state(readable={"Kustomization": readable}), seen)) is is_lost


def test_an_unreadable_cluster_is_a_spell_and_ends_only_those_of_sinks():
    stored = state(spells=[spell("kind/Application"), spell("sink/s", queued=["s"], owed=["s"])])
    update_spells(stored, scan(error="timeout"), WATCHES)
    assert [(one.subject, one.ended) for one in stored.spells] == [
        ("kind/Application", 0),
        ("sink/s", NOW),
        ("cluster", 0),
    ]


def test_when_a_spell_ends_a_tracker_is_owed_its_end_and_a_chat_its_beginning():
    sinks = {"s": record(), "pager": record(tracks=True)}
    stored = state(sinks=sinks, spells=[spell(queued=list(sinks), owed=list(sinks))])
    update_spells(stored, scan(), WATCHES)
    assert [(one.owed, one.owed_end) for one in stored.spells] == [(["s"], ["pager"])]


@pytest.mark.parametrize(("ended", "kept"), [(NOW - DAY, 1), (NOW - DAY - 1, 0)])
def test_an_unsent_spell_expires(ended, kept):
    stored = state(spells=[spell(ended=ended, owed=["s"])])
    update_spells(stored, scan(), WATCHES)
    assert len(stored.spells) == kept


def test_a_sink_is_not_told_that_it_is_failing():
    stored = state(sinks={"s": record(failing_since=NOW - DAY)})
    update_spells(stored, scan(), WATCHES)
    assert [(one.subject, one.owed) for one in stored.spells] == [("sink/s", [])]


CHAT = route("blind stale", roots_only=True)
IN_INCIDENT = finding("unknown", FROZEN, incident=key("incident"))
FREEZES = {
    "the sink gets their incident": (CHAT, [IN_INCIDENT, finding()], []),
    "it takes no incidents": (route("blind", roots_only=True), [IN_INCIDENT], ["s"]),
    "nor does a machine": (route("blind stale"), [IN_INCIDENT], ["s"]),
    "one is outside it": (CHAT, [IN_INCIDENT, finding("unknown", FROZEN)], ["s"]),
    "it takes no spells": (route("stale", roots_only=True), [finding("unknown", FROZEN)], []),
}


@pytest.mark.parametrize(("to", "findings", "owed"), FREEZES.values(), ids=FREEZES)
def test_who_is_told_of_frozen_statuses(to, findings, owed):
    stored = state(spells=[spell("frozen")])
    update_spells(stored, scan(*findings), Policy((to,)))
    assert stored.spells[0].owed == owed


def test_a_chat_is_told_of_other_spells():
    stored = state(spells=[spell()])
    update_spells(stored, scan(error="timeout"), Policy((CHAT,)))
    assert stored.spells[0].owed == ["s"]


def test_a_sink_that_forgets_is_sent_its_ongoing_spells_again():
    ours = spell(queued=["s"])
    stored = state(spells=[ours, replace(ours, subject="over", ended=NOW), spell("untold")])
    firing = outbox_for(stored, scan(), WATCHES, route(repeats=True)).firing
    assert [one.subject for one in firing] == ["cluster"]


@pytest.mark.parametrize(
    ("status", "words"), [("failed", "its list fails"), ("forbidden", "it is forbidden")]
)
def test_an_unread_kind_is_a_spell_and_may_hide_frozen_statuses(status, words):
    stored = state(spells=[spell("frozen"), spell("kind/Application")])
    seen = scan(status=status)
    seen.kinds["Application"] = KindResult(KINDS["Application"], "v1alpha1")
    update_spells(stored, seen, WATCHES)
    assert [(one.subject, one.ended, one.detail) for one in stored.spells] == [
        ("frozen", 0, ""),
        ("kind/Kustomization", 0, f"Kustomization cannot be read: {words}"),
    ]
    update_spells(stored, scan(), WATCHES)
    assert stored.spells == []


def test_a_kind_that_was_unreadable_from_the_first_run_is_remembered():
    stored = state(last_scan=0)
    note_readable(stored, scan(status="forbidden", listed=()))
    assert stored.never_read == ["Kustomization"]
    note_readable(stored, scan(listed="hgfedcba"))
    assert (stored.never_read, stored.readable) == ([], {"Kustomization": list("abcdefgh")})


def test_what_is_still_readable_is_not_lost():
    assert lost_sight(state(readable={"Kustomization": [""]}), scan()) == []


def test_a_kind_that_cannot_freeze_hides_no_frozen_status():
    stored, seen = state(spells=[spell("frozen")]), scan()
    seen.kinds["HelmRelease"] = KindResult(KINDS["HelmRelease"], "v2", "failed")
    update_spells(stored, seen, WATCHES)
    assert [one.subject for one in stored.spells] == ["kind/HelmRelease"]


def test_a_spell_is_queued_once():
    stored = state(spells=[spell()])
    for _ in range(2):
        update_spells(stored, scan(error="timeout"), WATCHES)
    assert stored.spells[0].owed == ["s"]


def test_a_trackers_end_never_expires():
    stored = state(spells=[spell(ended=1, owed_end=["s"])])
    update_spells(stored, scan(), WATCHES)
    assert [one.closed for one in outbox_for(stored, scan(), WATCHES, route()).alerts] == [1]
