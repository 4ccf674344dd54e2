from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from cron.schedule import Schedule
from reporter.app.run import run_once
from reporter.app.wiring import Wiring
from reporter.config.loading import load_settings
from reporter.rules.times import DAY, HOUR, MINUTE
from reporter.state.in_memory import InMemoryStore
from tests.support.objects import app, blocked_app, kustomization, suspended
from tests.support.receiver import answer

BERLIN = ZoneInfo("Europe/Berlin")


def at(day, hour=0, minute=0, month=10):
    return int(datetime(2026, month, day, hour, minute, tzinfo=BERLIN).timestamp())


def test_a_fortnight_with_a_clock_change_and_an_outage(world, hook):
    """Clocks go back on Sunday 25 October. Nothing runs from Tuesday 08:00 to Thursday 08:00."""
    world.config["digest"] = {"schedule": "0 9 * * 1-5", "timezone": "Europe/Berlin"}
    world.config["sinks"][0]["events"] = ["digest"]
    world.put(app("a"), app("b"), kustomization("k"))
    changes = {
        at(20, 10): blocked_app("a"),
        at(21, 15): suspended("k"),
        at(22, 13): app("a"),
        at(24, 12): blocked_app("b"),
        at(29, 20): kustomization("k", at=at(29, 20), spec={"interval": "999h"}),
    }
    store = InMemoryStore()
    settings = load_settings(str(world.arguments("run")[2]))
    for now in range(at(19, 9, 30), at(2, 9, 30, month=11), 5 * MINUTE):
        if now in changes:
            world.put(changes[now])
            world.arguments("run")
        if not at(27, 8) <= now < at(29, 8):
            with Wiring(settings, [str(world.dump)]) as job:
                job.store = store
                assert run_once(job, now=now).failures == []

    def figures(event):
        data = event["data"]
        apps = data["kinds"][0]
        return (
            f"{datetime.fromisoformat(event['timestamp']).astimezone(BERLIN):%a %d %H:%M}",
            [f"{row['name']} {row['age']}{' new' * row['new']}" for row in data["attention"]],
            [f"{row['name']} {row['age']}" for row in data["recovered"]],
            (apps["counts"]["blocked"], apps["changes"] and apps["changes"]["blocked"]),
        )

    digests = hook.take()
    assert list(map(figures, digests)) == [
        ("Tue 20 09:00", [], [], (0, None)),
        ("Wed 21 09:00", ["a 23h new"], [], (1, 1)),
        ("Thu 22 09:00", ["a 1d", "k 18h new"], [], (1, 0)),
        ("Fri 23 09:00", ["k 1d"], ["a 2d"], (0, -1)),
        ("Mon 26 09:00", ["k 4d", "b 1d new"], [], (1, 1)),
        ("Thu 29 08:00", ["k 7d", "b 4d"], [], (1, 0)),
        # The two days without a run are no part of the time that k took to recover.
        ("Fri 30 09:00", ["b 5d"], ["k 6d"], (1, 0)),
        ("Mon 02 09:00", ["b 8d"], [], (1, 0)),
    ]
    trend = [day["count"] for day in digests[-1]["data"]["trend"]]
    assert trend == [1, 2, 2, 1, 2, 2, 2, 2, None, 2, 1, 1, 1, 1]


@pytest.mark.parametrize("month_and_day", [(3, 28), (10, 24)], ids=["spring", "autumn"])
@pytest.mark.parametrize("expression", ["30 2 * * *", "0 2 * * *", "0 3 * * *", "@daily"])
def test_a_clock_change_gives_neither_two_firings_nor_none(expression, month_and_day):
    schedule = Schedule(expression, "Europe/Berlin")
    start = datetime(2026, *month_and_day, 12, tzinfo=UTC)
    runs = [(start + timedelta(minutes=5 * n)).timestamp() for n in range(3 * 288)]
    due = [now for last, now in pairwise(runs) if schedule.due(last, now)]
    days = [datetime.fromtimestamp(now, BERLIN).day for now in due]
    assert days == [month_and_day[1] + n for n in (1, 2, 3)]


def test_all_is_well_in_one_line_and_once_after_any_gap(world, slack):
    world.put(app("a"), app("by-hand", spec={"syncPolicy": None}), kustomization("k"))
    world.run()
    assert slack.texts() == []
    world.run(after=5 * DAY)
    world.run()
    assert slack.texts() == ["prod-eu digest: all well, 3 synced (1 with auto-sync off)"]


def test_after_a_gap_the_late_digest_is_not_followed_by_another_that_morning(world, slack):
    world.run()
    world.run(after=2 * DAY + 20 * HOUR)
    world.run_for(2 * HOUR)
    assert len(slack.texts()) == 1


def test_runs_that_always_come_just_before_the_digest_still_get_one_a_day(world, slack):
    world.config["digest"] = {"schedule": "0 13 * * *"}
    for _ in range(4):
        world.run(after=DAY)
    assert len(slack.texts()) == 3


def test_nothing_is_hidden_for_ever(world, slack):
    world.call("silence", "quiet", "--for", "3d", "--comment", "see <!channel>")
    ignored = {"annotations": {"drift-reporter/ignore": "true"}}
    world.put(suspended("quiet"), suspended("ignored", metadata=ignored))
    world.run()
    world.run(after=DAY)
    [text] = slack.texts()
    assert text.startswith("prod-eu digest: 2 kept quiet")
    assert "flux/quiet, silenced until 2026-06-04T12:00:00Z" in text
    assert "flux/ignored, ignored" in text
    assert "see &lt;!channel&gt;" in text


def test_a_missed_digest_is_made_up_once_and_only_for_that_sink(world, slack, hook):
    world.config["sinks"][1]["events"] = ["digest"]
    world.run()
    slack.always = answer(404, "no_service")
    world.run(after=DAY, code=1)
    world.run(after=DAY, code=1)
    slack.always = None
    world.run()
    world.run()
    assert (len(slack.take()), len(hook.take())) == (1, 2)


def test_a_digest_on_request_changes_no_state_and_digest_false_stops_the_daily_one(world, slack):
    world.config["digest"] = False
    world.put(suspended("x"))
    world.run()
    world.run(after=2 * DAY)
    assert len(slack.take()) == 1
    before = world.state.read_bytes()
    world.call("digest")
    assert slack.texts()[0].startswith("prod-eu digest: 1 needs a person")
    assert world.state.read_bytes() == before
    assert world.call("digest", "-o", "json").json()["attention"][0]["age"] == "2d"
    assert (
        "flux/x is suspended (blocked: Suspended), open 2d"
        in world.call("digest", "-o", "text").out
    )
    assert slack.take() == []


def test_it_fits_slack_at_any_size(world, slack):
    world.put(*(suspended(f"{n}-" + "x" * 240) for n in range(2000)))
    world.call("silence", "1*", "--for", "9d")
    world.run()
    world.put(*(kustomization(f"{n}-" + "x" * 240) for n in range(200, 500)))
    world.run(after=DAY)
    text = slack.texts()[1]
    assert "Kustomization*: 300 synced, 1700 blocked" in text
    assert text.count("more") == 3
    assert all("blocks" in request.json() for request in slack.requests)
