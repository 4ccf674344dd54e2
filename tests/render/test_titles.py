"""The first line of an alert, which is all that a phone shows, and the words under it."""

import re

import pytest

from reporter.rules.explaining.advice import advice
from reporter.rules.times import DAY, HOUR
from tests.support.failures import REPO_SERVER_DOWN, TOKEN_EXPIRED, failed_release, failed_sync, on
from tests.support.objects import NOW, failing, kustomization, merged, source, suspended, waiting


def apps(count, message):
    return [on("core", f"app-{n}", message, NOW - DAY) for n in range(count)]


IN_PROD = merged(failed_sync("billing"), {"spec": {"destination": {"name": "prod-eu"}}})
TITLES = {
    "argocd/billing failed to sync in prod-eu": (["destination"], [IN_PROD]),
    "repository credentials rejected, 400 apps cannot deploy": (
        ["diagnosis"],
        apps(400, TOKEN_EXPIRED),
    ),
    "4 apps from one repository are stuck": ([], apps(4, TOKEN_EXPIRED)),
    "3 apps cannot deploy, as the repo-server is down": ([], apps(3, REPO_SERVER_DOWN)),
    "3 Helm releases failed to upgrade": ([], [failed_release(n, NOW - DAY) for n in "abc"]),
    "flux/repo cannot fetch from Git, holding up 2 Kustomizations": (
        [],
        [source(failing_since=NOW - DAY), kustomization("a"), kustomization("b")],
    ),
    "flux/a has a source that does not exist": (
        [],
        [source("other"), kustomization("a", "False", "ArtifactFailed", at=NOW - DAY)],
    ),
    "flux/a is waiting for a dependency that does not exist": ([], [source(), waiting("a", "b")]),
}


@pytest.mark.parametrize("title", TITLES)
def test_it_says_what_broke_where_and_how_much(world, slack, pager, title):
    show, objects = TITLES[title]
    world.config |= {"cluster": "hub", "deep": True, "show": show}
    world.config["sinks"][1]["first_run"] = "announce"
    world.put(*objects)
    world.run()
    assert slack.texts()[0].startswith(f"hub: {title} (already there)\n")
    assert pager.take()[0]["payload"]["summary"].startswith(f"hub: {title}. ")


def test_the_failure_that_holds_up_the_most_gives_the_title(world):
    world.config["deep"] = True
    world.put(suspended("paused"), failed_sync("preview"), *apps(9, TOKEN_EXPIRED))
    assert world.run().out.startswith("prod-eu: 9 apps from one repository are stuck; and 2 more")


def test_a_cycle_is_called_one(world):
    world.config["deep"] = True
    world.put(source(), waiting("a", "b"), waiting("b", "a"))
    text = world.run().out
    assert "is in a dependency cycle" in text and "→ Remove one dependsOn entry" in text


def test_a_command_that_mends_is_code_in_chat_and_plain_in_json(world, slack, hook):
    world.put(failed_sync("x"))
    world.run()
    assert "run `argocd app sync argocd/x` to" in slack.texts()[0]
    assert "run argocd app sync argocd/x to" in hook.take()[0]["data"]["nextStep"]


def test_an_incidents_page_lists_its_members(world, pager):
    world.config["sinks"][0]["first_run"] = "announce"
    world.put(*apps(25, TOKEN_EXPIRED))
    world.run()
    details = pager.take()[0]["payload"]["custom_details"]
    assert details["members"] == [f"argocd/app-{n}" for n in range(20)]
    listed = world.call(*details["membersCommand"].split()[1:]).out
    assert (details["waiting"], "argocd/app-24" in listed) == (25, True)


def test_what_a_roots_alert_has_named_does_not_join_it_later(world, slack):
    world.config |= {"deep": True, "digest": False}
    world.put(source(), failing("base"), waiting("web", "base", at=NOW))
    world.run_for(2 * HOUR)
    assert ["1 waiting on it: flux/web" in text for text in slack.texts()] == [True]


@pytest.mark.parametrize(
    ("settings", "hints"),
    [({}, ["deep", "show"]), ({"deep": True}, ["show"]), ({"deep": True, "show": "all"}, [])],
)
def test_the_first_run_and_check_say_what_deep_and_show_would_add(world, settings, hints):
    def hinted(result):
        return re.findall(r"`(deep|show): \w+` would", result.out)

    world.config |= settings
    world.put(kustomization("x"))
    assert hinted(world.call("check")) == hinted(world.run()) == hints
    assert hinted(world.run()) == []


def test_no_phrase_is_long_or_holds_a_controllers_word():
    phrases = [one.phrase for one in advice().values()]
    assert [one for one in phrases if len(one) > 50 or re.search("[a-z][A-Z]", one)] == []
