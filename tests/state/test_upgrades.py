"""Frozen states of older formats, which every release must open whole. Never regenerate them."""

import pytest

from reporter.rules.times import DAY, HOUR, format_time
from tests.support import upgrade
from tests.support.objects import (
    NOW,
    app,
    attempt,
    blocked_app,
    failing,
    kustomization,
    source,
    suspended,
    waiting,
)
from tests.support.receiver import PagerDuty, Receiver, SlackApi
from tests.support.tools import ROOT

SAMPLE = (ROOT / "tests/data/state-format-1.gz").read_bytes()


def test_a_run_carries_on_from_it(world, hook, serving):
    bot = serving(SlackApi())
    world.config["deep"] = True
    world.config["sinks"].append(
        {"type": "slack", "api_url": bot.url, "token": bot.TOKEN, "channel": "#a"}
    )
    world.state.write_bytes(SAMPLE)
    world.now = NOW + 25 * HOUR
    world.put(blocked_app("told", metadata={"uid": "1"}), failing("base"), waiting("web", "base"))
    world.put(kustomization("recovered"), suspended("queued"), suspended("quiet"))
    world.run()
    assert [(event["type"], event["data"]["name"], event["id"]) for event in hook.take()] == [
        ("drift.blocked", "queued", "evt_235626ad42e6448470fd4990"),
        ("drift.resolved", "recovered", "evt_36fe29babb69591804eeb2f2"),
    ]
    assert bot.requests == []
    assert world.standing("quiet") == {"hook": "silenced", "slack": "silenced"}
    world.put(app("told", metadata={"uid": "1"}))
    world.run()
    assert bot.requests[0].json()["thread_ts"] == "1780315200.000010"


@pytest.fixture
def sinks(world, serving):
    hook, bot, pager = serving(Receiver()), serving(SlackApi()), serving(PagerDuty())
    upgrade.connect(world, hook, bot, pager)
    bot.timestamps += [f"1780315200.0000{n}0" for n in (1, 2, 3)]
    return hook, bot, pager


def open_sample(world, pager, name, hours):
    world.state.write_bytes((ROOT / f"tests/data/state-of-{name}.gz").read_bytes())
    pager.open = dict.fromkeys((ROOT / f"tests/data/state-of-{name}.pages").read_text().split())
    world.now = NOW + int(hours * HOUR)


@pytest.mark.parametrize("release", ["d9e19d9", "ed5c4a6", "1c3bbe7"])
def test_an_upgrade_repeats_nothing_and_resolves_what_a_release_paged(world, sinks, release):
    hook, bot, pager = sinks
    open_sample(world, pager, release, 2.2)
    world.put(*upgrade.green(), *upgrade.broken(), kustomization("mended"))
    status = world.call("status").out
    assert "silence silenced  until 2026-07-01" in status
    assert ("acknowledged by ops" in status) == (release != "d9e19d9")
    assert status.count("acknowledged by lead") == (5 if release == "1c3bbe7" else 0)
    world.run_for(3 * HOUR)
    assert (hook.requests, bot.requests, pager.requests) == ([], [], [])
    # The first release knew no incidents, and paged each app.
    assert ("SharedDestination" in world.call("digest", "-o", "text").out) == (release != "d9e19d9")

    world.put(*upgrade.green())
    world.run()
    # The newest sample was given its silence only after the alert.
    told = 11 if release == "1c3bbe7" else 10
    assert (pager.open, [kind for kind, _ in hook.news()]) == ({}, ["resolved"] * told)
    assert all("thread_ts" in message for message in bot.take()) and bot.requests
    history = world.call("history", "-o", "json").out
    assert ("mended" in history) == (release != "d9e19d9")


def test_a_dependants_page_that_stood_in_for_its_root_outlasts_that_dependant(world, sinks):
    _, _, pager = sinks
    world.config["sinks"][3]["match"] = {"names": ["web", "api"]}
    open_sample(world, pager, "ed5c4a6-stand-in", 2.2)
    world.put(*upgrade.green(), *upgrade.broken(), kustomization("mended"))
    world.run()
    world.remove("web")
    world.run_for(2 * HOUR)
    assert (pager.actions(), len(pager.open)) == ([], 1)
    world.put(*upgrade.green())
    world.run()
    assert (pager.actions(), pager.open) == ([("resolve", "web")], {})


def test_a_stopped_controller_that_a_release_paged_is_not_told_again(world, sinks):
    _, bot, pager = sinks
    open_sample(world, pager, "ed5c4a6-stopped", 9.1)

    def renew(at):
        status = {"reconciledAt": format_time(at)}
        world.put(source(), *(app(f"a{n}", status=status) for n in range(5)))
        world.put(
            *(kustomization(f"k{n}", at=at - 1, status={"history": passes(at)}) for n in range(5))
        )

    def passes(at):
        ten_minutes_apart = {"firstReconciled": format_time(at - 6000), "totalReconciliations": 11}
        return [attempt("ReconciliationSucceeded", at) | ten_minutes_apart]

    renew(NOW)
    world.run_for(HOUR)
    assert (bot.take(), pager.actions(), len(pager.open)) == ([], [], 1)
    world.run_for(HOUR, lambda: renew(world.now))
    assert pager.open == {}


def test_failures_that_began_days_apart_do_not_become_an_incident(world, pager):
    def failed(name, at):
        return app(name, "OutOfSync", phase="Failed", at=at)

    world.config["digest"] = False
    open_sample(world, pager, "ed5c4a6-unrelated", 97)
    world.put(*(failed(f"app-{n}", NOW + (n + 1) * DAY) for n in range(3)))
    world.run()
    world.put(failed("new", world.now))
    world.run()
    assert pager.actions() == [("trigger", "new")]
