import pytest

from reporter.rules.times import DAY
from reporter.tracking.episodes import Flaps
from reporter.tracking.flapping import FLAP_WINDOW, announced
from reporter.tracking.retention import retained
from tests.support.episodes import episode, queued, record, state, told
from tests.support.objects import NOW

RECENT, PAST, MUTED = NOW - FLAP_WINDOW, NOW - FLAP_WINDOW - 1, Flaps(muted=True)
OLD = NOW - 40 * DAY
KEPT = {
    "open": (episode(), True),
    "its end is yet to be queued": (episode(closed=OLD, told=told("stale")), True),
    "or to be sent": (episode(closed=OLD, told=queued("resolved")), True),
    "or to be sent to one of two": (
        episode(closed=OLD).with_told({"a": told("resolved"), "b": queued("resolved")}),
        True,
    ),
    "all have heard": (episode(closed=OLD, stuck=1, told=told("resolved")), False),
    "it may yet count as flapping": (episode(closed=RECENT, stuck=1), True),
    "no longer": (episode(closed=PAST, stuck=1), False),
    "it was never stuck": (episode(closed=NOW), False),
    "but it is muted": (episode(closed=RECENT, flaps=MUTED), True),
    "and that was long ago": (episode(closed=PAST, flaps=MUTED), False),
}


@pytest.mark.parametrize(("subject", "is_kept"), KEPT.values(), ids=KEPT)
def test_what_is_kept(subject, is_kept):
    assert retained(state(subject), NOW) == [subject] * is_kept


def test_only_an_objects_newest_muted_episode_is_kept():
    older, newer = (episode(closed=NOW - n, flaps=MUTED) for n in (2, 1))
    assert retained(state(older, newer), NOW) == [newer]


@pytest.mark.parametrize(
    ("closed", "digested", "is_kept"),
    [(PAST, PAST - 1, True), (PAST, PAST, False), (OLD, OLD - 1, False)],
)
def test_a_recovery_waits_for_the_slowest_digest_but_not_for_ever(closed, digested, is_kept):
    slow, prompt = (record(digest_checked=1, digest_since=since) for since in (digested, NOW))
    stored = state(episode(closed=closed, stuck=1), sinks={"slow": slow, "prompt": prompt})
    assert bool(retained(stored, NOW)) is is_kept


def test_an_episode_counts_towards_flapping_once_and_for_the_whole_window():
    assert announced(Flaps(before=(RECENT, NOW)), NOW) == Flaps(NOW, (RECENT, NOW), True, True)
    assert not announced(Flaps(before=(PAST, NOW)), NOW).flapping
    assert announced(Flaps(announced=5), NOW) == Flaps(announced=5)
