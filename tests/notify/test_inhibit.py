import pytest
from msgspec.structs import replace

from reporter.notify.inhibit import Situation, inhibit
from reporter.rules.findings import Key
from reporter.rules.times import DAY, HOUR, MAX_DURATION
from reporter.tracking.episodes import Ack, Flaps
from reporter.tracking.silences import Silence, Silences
from tests.support.episodes import episode, route, told
from tests.support.objects import NOW

CHAT = route(roots_only=True)
SILENCES = Silences([Silence("hushed", NOW + 1), Silence("hushed", NOW - 1), Silence("x", NOW)])


def reasons(news, to, *others):
    everything = {one.key: one for one in (*others, *news)}
    found = inhibit(news, to, Situation(everything, SILENCES, NOW, HOUR))
    return [found.get(one.key) for one in news]


SAYS_FLAPPING = Flaps(announced=NOW, muted=True)
OWN = {
    "nothing": (episode(), CHAT, None),
    "another state": (episode(), route("blocked"), "unsubscribed"),
    "ignored": (episode(ignored=True), CHAT, "ignored"),
    "a silence": (episode(name="hushed"), CHAT, "silenced"),
    "an annotation": (episode(silenced_until=NOW + 1), CHAT, "silenced"),
    "an annotation that has ended": (episode(silenced_until=NOW), CHAT, None),
    "held": (episode(held=True), CHAT, "held"),
    "muted from the start": (episode(flaps=Flaps(muted=True)), CHAT, "flapping"),
    "has yet to hear that it flaps": (episode(flaps=SAYS_FLAPPING), CHAT, None),
    "has heard that it flaps": (
        episode(flaps=SAYS_FLAPPING, told=told("blocked")),
        CHAT,
        "flapping",
    ),
    "delayed by state": (episode(), route(notify_after={"stale": DAY + 1}), "delayed"),
    "the delay is over": (episode(), route(notify_after={"stale": DAY}), None),
    "acknowledged, but silenced as well": (
        episode(name="hushed", ack=Ack(NOW + 1, "me")),
        route(notify_after={"stale": 1}),
        "silenced",
    ),
    "an acknowledgement holds back no prompt alert": (episode(ack=Ack(NOW + 1, "me")), CHAT, None),
    "no delay": (episode(changed=NOW), CHAT, None),
    "the reason's delay wins": (
        episode(),
        route(notify_after={"stale": DAY + 1, "BuildFailed": 0}),
        None,
    ),
}


@pytest.mark.parametrize(("subject", "to", "expected"), OWN.values(), ids=OWN)
def test_an_episodes_own_reasons(subject, to, expected):
    assert reasons([subject], to) == [expected]


def waiting(name="x", cause="root", **fields):
    return episode(reason="DependencyNotReady", name=name, cause=cause, **fields)


def root(state="stale", reason="BuildFailed", name="root", **fields):
    return episode(state, reason, name=name, **fields)


UNDER_STUCK_ROOT, YOUNG = waiting(root_stuck=NOW), waiting(changed=NOW - HOUR + 1)
ONLY_STALE = route("stale", roots_only=True)
ROOTS = {
    "the root is announced": (UNDER_STUCK_ROOT, root(), CHAT, "grouped"),
    "machines get all": (UNDER_STUCK_ROOT, root(), route(), None),
    "its own failure": (episode(cause="root", root_recovered=NOW), root(), CHAT, None),
    "a retry is no wait": (episode(reason="Reconciling", cause="root"), root(), CHAT, None),
    "the root goes elsewhere": (UNDER_STUCK_ROOT, root(audience=()), CHAT, None),
    "the root is ignored": (UNDER_STUCK_ROOT, root(ignored=True), CHAT, None),
    "the root is silenced": (
        waiting(cause="hushed"),
        root(name="hushed", audience=()),
        CHAT,
        "grouped",
    ),
    "the root is delayed, and goes elsewhere": (
        UNDER_STUCK_ROOT,
        root("blocked", "Suspended", audience=()),
        route(roots_only=True, notify_after={"Suspended": 2 * DAY}),
        "grouped",
    ),
    "the root is muted": (
        UNDER_STUCK_ROOT,
        root(flaps=Flaps(muted=True), audience=()),
        CHAT,
        "grouped",
    ),
    "the root is being called flapping": (
        UNDER_STUCK_ROOT,
        root(flaps=Flaps(muted=True, flapping=True), audience=()),
        CHAT,
        None,
    ),
    "the root is held": (UNDER_STUCK_ROOT, root("pending", held=True), CHAT, "grouped"),
    "the root's state is not taken": (
        waiting(root_stuck=NOW, changed=NOW),
        root("blocked"),
        ONLY_STALE,
        None,
    ),
    "ahead of a pending root": (YOUNG, root("pending"), CHAT, "grouped"),
    "a threshold ahead of it": (waiting(changed=NOW - HOUR), root("pending"), CHAT, None),
    "ahead of it at first sight": (
        waiting(changed=NOW, changed_run=0),
        root("pending"),
        CHAT,
        None,
    ),
    "the root has just recovered": (
        waiting(cause=None, root_recovered=NOW),
        root(),
        CHAT,
        "grouped",
    ),
    "rolling out after it": (
        episode(reason="Reconciling", root_recovered=NOW - HOUR + 1),
        root(),
        CHAT,
        "grouped",
    ),
    "it recovered a threshold ago": (
        waiting(cause=None, root_recovered=NOW - HOUR),
        root(),
        CHAT,
        None,
    ),
}


@pytest.mark.parametrize(("subject", "upstream", "to", "expected"), ROOTS.values(), ids=ROOTS)
def test_a_root_speaks_for_what_waits_on_it(subject, upstream, to, expected):
    assert reasons([subject], to, upstream) == [expected]


def test_one_dependant_speaks_for_a_root_that_the_sink_does_not_get():
    news = [waiting("hushed"), waiting("a"), waiting("b"), waiting("c", "another")]
    assert reasons(news, CHAT) == ["silenced", None, "root named", None]
    assert reasons(news, route()) == ["silenced", None, None, None]


def test_a_root_that_was_named_in_an_earlier_run_is_not_named_again():
    speaker = waiting("a", told=told("stale", named_root=True))
    worse = waiting("c", told=told("blocked"))
    assert reasons([waiting("b"), worse], CHAT, speaker) == ["root named", None]


@pytest.mark.parametrize(("known", "expected"), [(told("stale"), "root named"), (told(), None)])
def test_reminders_of_a_root_need_a_dependant_that_was_announced(known, expected):
    earlier = waiting("a", told=replace(known, named_root=True))
    assert reasons([waiting("b")], route(roots_only=True, remind_every=DAY), earlier) == [expected]


def test_without_reminders_a_root_stays_named_by_any_dependant():
    assert reasons([waiting("b")], CHAT, waiting("a", told=told(named_root=True))) == ["root named"]


def test_no_threshold_is_so_long_that_a_root_seems_to_have_just_recovered():
    blocked = episode("blocked", "ArtifactFailed")
    assert inhibit([blocked], CHAT, Situation({}, SILENCES, NOW, MAX_DURATION)) == {}


def test_objects_with_no_root_do_not_speak_for_each_other():
    assert reasons([episode(name="a"), episode(name="b")], CHAT) == [None, None]


def test_a_dependant_that_now_fails_by_itself_no_longer_speaks_for_the_root():
    former = episode(name="a", cause="root", told=told("stale", named_root=True))
    assert reasons([waiting("b")], CHAT, former) == [None]


INCIDENT = Key("Incident", "", "i")
ON_IT = Ack(NOW + 1, "me")
LATE = route(roots_only=True, notify_after={"stale": 1})


def member(name, **fields):
    return episode(name=name, incident=INCIDENT, waits=True, **fields)


INCIDENTS = {
    "a member is only held": (episode(key=INCIDENT), [member("a", held=True)], CHAT, None),
    "or flapping": (episode(key=INCIDENT), [member("a", flaps=Flaps(muted=True))], CHAT, None),
    "only one is ignored": (
        episode(key=INCIDENT),
        [member("a", ignored=True), member("b")],
        CHAT,
        None,
    ),
    "the rest are another sink's, or not stuck": (
        episode(key=INCIDENT),
        [member("c", state="pending"), member("a", ignored=True), member("b", audience=())],
        CHAT,
        "ignored",
    ),
    "each was announced": (
        episode(key=INCIDENT),
        [member("a", told=told(delivered=True))],
        CHAT,
        "grouped",
    ),
    "but so was the incident": (
        episode(key=INCIDENT, told=told("stale")),
        [member("a", told=told(delivered=True))],
        CHAT,
        None,
    ),
    "someone is on each": (episode(key=INCIDENT), [member("a", ack=ON_IT)], LATE, "acknowledged"),
    "or only on one": (episode(key=INCIDENT), [member("a", ack=ON_IT), member("b")], LATE, None),
    "someone is on the root": (waiting(), [root(ack=ON_IT, audience=())], LATE, "acknowledged"),
    "which it does not wait for": (episode(cause="root"), [root(ack=ON_IT)], LATE, None),
    "nobody is on the root": (waiting(), [root(audience=())], LATE, None),
    "no member is stuck": (episode(key=INCIDENT), [], CHAT, None),
    "it has yet to be told": (member("a"), [episode("pending", key=INCIDENT)], CHAT, "grouped"),
    "it was only recorded": (
        member("a"),
        [episode(key=INCIDENT, told=told(silently=True))],
        CHAT,
        None,
    ),
    "it was recorded and then told": (
        member("a"),
        [episode(key=INCIDENT, told=told(silently=True, delivered=True))],
        CHAT,
        "grouped",
    ),
    "the sink takes no incidents": (
        member("a", state="blocked"),
        [episode(key=INCIDENT)],
        route("blocked", roots_only=True),
        None,
    ),
}


@pytest.mark.parametrize(("subject", "others", "to", "expected"), INCIDENTS.values(), ids=INCIDENTS)
def test_incidents_and_acknowledgements(subject, others, to, expected):
    assert reasons([subject], to, *others) == [expected]
