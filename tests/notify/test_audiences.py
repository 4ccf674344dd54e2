"""Which routes take an object or an incident, and which channels have a route."""

from collections import Counter

import pytest
from msgspec.structs import replace

from reporter.notify.audiences import audiences_of, with_channels
from reporter.notify.routes import Match, Policy, Route
from reporter.rules.findings import Description, Destination, Extras, Key, State, Verdict
from reporter.rules.kinds import KINDS
from reporter.rules.scans import Incident, KindResult
from reporter.rules.times import HOUR
from tests.support.episodes import episode, finding, key, record, route, scan, state, told
from tests.support.objects import NOW

CHAT = route(channels=("*",), own_channel="home", roots_only=True)
MACHINE = Route("machine", frozenset(["stale"]))
POLICY = Policy((CHAT, MACHINE))
FAILS, ELSEWHERE = Match(reasons=("BuildFailed",)), Match(names=("other",))
DIAGNOSED = Match(diagnoses=("SourceAuth",))
SYNCED = finding(verdict=Verdict(State.SYNCED, "Succeeded"))

TAKEN = {
    "trouble cannot rule out what is synced": (route(match=FAILS), SYNCED, True),
    "nor exclude it": (route(exclude=FAILS), SYNCED, True),
    "its name can": (route(exclude=Match(names=("x",))), SYNCED, False),
    "trouble excludes what has it": (route(exclude=FAILS), finding(), False),
    "a diagnosis cannot rule out what is synced": (route(match=DIAGNOSED), SYNCED, True),
    "or exclude it": (route(exclude=DIAGNOSED), SYNCED, True),
    "another reason": (route(match=FAILS), finding(reason="Other"), False),
}


@pytest.mark.parametrize(("to", "found", "is_taken"), TAKEN.values(), ids=TAKEN)
def test_what_a_route_takes(to, found, is_taken):
    assert Policy((to,)).audience(found) == ("s",) * is_taken


@pytest.mark.parametrize(
    ("team", "found", "audience"),
    [
        (route(match=FAILS), finding(), ("s",)),
        (route(match=FAILS), SYNCED, ("s", "rest")),
        (route(match=FAILS, fallback=True), finding(), ("s", "rest")),
        (route(match=ELSEWHERE), finding(), ("rest",)),
        (route(match=Match()), SYNCED, ("s",)),
        (route("blocked", match=Match()), finding("stale"), ("s", "rest")),
    ],
)
def test_a_fallback_yields_only_to_an_owner(team, found, audience):
    policy = Policy((team, Route("rest", frozenset(["stale"]), fallback=True)))
    assert policy.audience(found) == audience


CRITERIA = {
    "namespaces": "flux",
    "names": "x",
    "kinds": "Kustomization",
    "reasons": "BuildFailed",
    "projects": "shop",
    "destinations": "prod",
    "destination_namespaces": "pay",
    "diagnoses": "SourceAuth",
}


@pytest.mark.parametrize(("criterion", "value"), [*CRITERIA.items(), ("labels", "a")])
def test_each_criterion_holds_by_any_of_its_values(criterion, value):
    extras = Extras("SourceAuth", destination=Destination("prod", "pay"))
    found = finding(labels={"team": "a"}, project="shop", extras=extras)

    def audience(*values):
        match = Match(**{criterion: {"team": values} if criterion == "labels" else values})
        return Policy((route(match=match),)).audience(found)

    assert (audience("other", value), audience("other")) == (("s",), ())


def test_what_an_object_lacks_matches_no_glob():
    assert Policy((route(match=Match(projects=("*",))),)).audience(finding()) == ()


def test_a_route_that_excludes_something_does_not_take_all():
    assert (route().takes_all, route(exclude=ELSEWHERE).takes_all) == (True, False)


@pytest.mark.parametrize(
    ("criteria", "needed"),
    [
        (Match(destinations=("a",)), True),
        (Match(destination_namespaces=("a",)), True),
        (FAILS, False),
    ],
)
def test_destinations_are_read_if_any_route_goes_by_them(criteria, needed):
    assert Policy((MACHINE, route(match=FAILS, exclude=criteria))).needs_destinations is needed


def test_a_route_shows_only_its_own_labels():
    said = Description(State.STALE, labels={"team": "a", "secret": "b"})
    assert route(show_labels=("team",)).shown(said).labels == {"team": "a"}


@pytest.mark.parametrize(("channel", "name"), [("team", "s#team"), ("home", "s"), (None, "s")])
def test_a_sinks_own_channel_needs_no_route_of_its_own(channel, name):
    assert Policy((CHAT,)).audience(finding(channel=channel)) == (name,)


def test_a_channel_that_is_not_allowed_is_not_picked():
    assert Policy((route(channels=("team-*",)),)).audience(finding(channel="general")) == ("s",)


def channels(stored, seen, picked=None):
    return [one.name for one in with_channels(POLICY, stored, seen, picked or {}).channel_routes]


def test_a_channel_has_a_route_if_it_is_picked_or_has_heard_of_an_episode():
    heard = state(episode().with_told({name: told("stale") for name in ("s#c", "s#d", "s#e")}))
    seen = scan(finding(audience=("s#b",)))
    assert channels(heard, seen, {key(): ("s#a",)}) == [f"s#{one}" for one in "abcde"]


def test_a_renamed_sinks_channels_are_renamed_with_it():
    policy = Policy((route(channels=("*",), renamed_from="old"),))
    heard = state(episode().with_told({"old#sales": told("stale")}))
    [channel] = with_channels(policy, heard, scan(), {}).channel_routes
    assert (channel.name, channel.renamed_from) == ("s#sales", "old#sales")


def test_a_channel_whose_objects_are_all_synced_has_a_route():
    seen = scan()
    seen.kinds["Kustomization"].tally.update(Counter({(("s#team", "machine"), False): 3}))
    assert channels(state(), seen) == ["s#team"]


@pytest.mark.parametrize(("status", "kept"), [("ok", []), ("failed", ["s#team"])])
def test_a_channel_keeps_its_route_while_its_objects_cannot_be_seen(status, kept):
    stored = state(sinks={"s": record(), "s#team": record(), "s#home": record()})
    assert channels(stored, scan(status=status)) == kept


TEAMS, DEFAULT = ("s#team", "machine"), ("s", "machine")
PROJECTS = {
    "it keeps its project's channel": ("failed", TEAMS, None, TEAMS),
    "its own annotation wins": ("failed", TEAMS, "own", ("s#own", "machine")),
    "it had no channel": ("failed", ("removed",), None, DEFAULT),
    "the project picks none any more": ("ok", TEAMS, None, DEFAULT),
}


@pytest.mark.parametrize(("status", "before", "channel", "now"), PROJECTS.values(), ids=PROJECTS)
def test_when_projects_cannot_be_listed(status, before, channel, now):
    seen = replace(scan(), kinds={"AppProject": KindResult(KINDS["AppProject"], "v1", status)})
    stored = state(episode(audience=before), episode(name="unseen", audience=TEAMS))
    assert audiences_of({key(): finding(channel=channel)}, stored, seen, POLICY) == {key(): now}


OUTAGE = Key("Incident", "", "i")


def test_an_incident_goes_to_the_people_whose_objects_it_has_broken():
    def member(name, **fields):
        return finding(
            name=name, audience=(f"s#{name}", "machine"), **{"incident": OUTAGE} | fields
        )

    failing = [
        member("failing"),
        member("ignored", ignored=True),
        member("silenced", silenced_until=NOW + 1),
        *map(member, "abc"),
        member("of-another", incident=Key("Incident", "", "over")),
    ]
    keys = [one.key for one in failing]
    outage = Incident(OUTAGE, "SharedHost", "", "", Extras(), keys, 3, True, HOUR)
    seen = scan(*failing, member("deploying"), incidents={OUTAGE: outage})
    stored = state(episode(name="stuck", incident=OUTAGE, audience=("s#stuck",)), episode())
    audiences = audiences_of({OUTAGE: finding(key=OUTAGE)}, stored, seen, POLICY)
    assert audiences == {OUTAGE: ("s#a", "s#b", "s#c", "s#failing", "s#stuck")}
