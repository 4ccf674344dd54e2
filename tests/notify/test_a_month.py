"""1,500 apps of 25 teams for a month, through one bot token, against an oracle of its own."""

import random
import re
from collections import Counter

import msgspec
import pytest

from reporter.app.run import run_once
from reporter.app.wiring import Wiring
from reporter.config.loading import load_settings
from reporter.rules.times import DAY, HOUR
from reporter.state.in_memory import InMemoryStore
from tests.support.objects import NOW, app, blocked_app, project
from tests.support.receiver import slack_text
from tests.support.recordings import StandInCluster

STEP, REMIND_EVERY = 3 * HOUR, DAY
TIMES = range(NOW, NOW + 30 * DAY, STEP)
TEAMS = [f"team-{n}" for n in range(25)]
# Every tenth app picks its own channel, one in a hundred has no team, and the rest go by project.
OWNER = {f"app-{n}": "alerts" if n % 100 == 99 else TEAMS[n % 25] for n in range(1500)}


def made(name, make):
    channel, by_itself = OWNER[name], name.endswith("0")
    annotations = {"drift-reporter/slack-channel": f"#{channel}"} if by_itself else {}
    spec = {"project": TEAMS[1] if by_itself else channel}
    return msgspec.json.encode(make(name, spec=spec, metadata={"annotations": annotations}))


def outages():
    """For some apps, one or two stretches of being blocked, a day or more apart."""
    chance = random.Random(16)
    for name in chance.sample(sorted(OWNER), 250):
        start = NOW + STEP * chance.randrange(1, len(TIMES) // 2)
        for _ in range(chance.choice([1, 2])):
            end = start + STEP * chance.choice([1, 2, 5, 8, 9, 30, 300])
            yield name, start, end
            start = end + DAY + STEP * chance.randrange(30)


def oracle(stretches):
    """What each channel must get, worked out from the stretches alone."""
    wanted = Counter()
    mornings = [time for time in TIMES if time % DAY == 9 * HOUR]
    for name, start, end in stretches:
        told = [(start, "alert"), (end, "recovery")]
        told += [(time, "reminder") for time in range(start + REMIND_EVERY, end, REMIND_EVERY)]
        told += [(time, "digest row") for time in mornings if start <= time < end]
        wanted.update((time, OWNER[name], what, name) for time, what in told if time in TIMES)
    wanted.update(
        (time, channel, "digest", "") for time in mornings for channel in {*OWNER.values()}
    )
    return wanted


PATTERNS = {
    "alert": r"\*argocd/(\S+)\* is waiting .*\)(?!, and is still)(?:\n| \()",
    "reminder": r"\*argocd/(\S+)\* is waiting .* is still stuck",
    "recovery": r"\*argocd/(\S+)\* is synced",
    "digest row": r"✗ Application argocd/([\w-]+)",
    "digest": r"^prod-eu digest:()",
}


@pytest.mark.slow
def test_each_team_gets_exactly_its_own(world, bot, monkeypatch):
    monkeypatch.setattr("reporter.sinks.slack.SECONDS_APART", 0)
    world.config["deep"] = True
    world.config["sinks"][0] |= {"channels": ["team-*"], "remind_every": "24h"}
    settings, store = load_settings(str(world.arguments("run")[2])), InMemoryStore()
    projects = [project(name=team) for team in TEAMS]
    for one in projects:
        one["metadata"]["annotations"] = {"drift-reporter/slack-channel": one["metadata"]["name"]}
    green, blocked = ({name: made(name, make) for name in OWNER} for make in (app, blocked_app))
    stretches, got, thread_of = list(outages()), Counter(), {}

    for now in TIMES:
        broken = {name: blocked[name] for name, start, end in stretches if start <= now < end}
        objects = {"Application": (green | broken).values()}
        objects["AppProject"] = list(map(msgspec.json.encode, projects))
        with Wiring(settings) as wiring:
            wiring.source = StandInCluster(
                dict.fromkeys(objects, "argoproj.io/v1alpha1"), objects.get
            )
            wiring.store = store
            assert run_once(wiring, now=now).failures == []
        names = {identifier: name for name, identifier in bot.channel_ids.items()}
        messages = bot.take()
        for message, timestamp in zip(
            messages, bot.timestamps[len(bot.timestamps) - len(messages) :], strict=True
        ):
            channel = names.get(message["channel"], message["channel"]).removeprefix("#")
            for what, pattern in PATTERNS.items():
                for name in re.findall(pattern, slack_text(message)):
                    got[now, channel, what, name] += 1
                    if what == "alert":
                        thread_of[name] = timestamp
                    elif what in ("reminder", "recovery"):
                        assert message["thread_ts"] == thread_of[name]

    wanted = oracle(stretches)
    assert min(Counter(what for _, _, what, _ in wanted).values()) > 200
    assert (got - wanted, wanted - got) == (Counter(), Counter())
