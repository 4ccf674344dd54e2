"""What real controllers wrote, replayed on a schedule of one run every 20 seconds."""

import re
from collections import Counter, defaultdict

import msgspec
import pytest

from tests.support.recordings import recording, replay

OFFSETS = (3, 7, 13)
EVERY_OFFSET = [n if n in OFFSETS else pytest.param(n, marks=pytest.mark.slow) for n in range(20)]
NAMES = ["argo", "argo-second", "argo-third", "flux", "flux-second", "flux-third"]


class Posted(list):
    def take(self):
        events, self[:] = list(self), []
        return events


@pytest.fixture
def hook(world, monkeypatch):
    """A webhook's bodies without the socket, which would be a fifth of the cost of these tests."""
    posted = Posted()

    def post(sink, event_id, body, deadline):
        posted.append(msgspec.json.decode(body))

    monkeypatch.setattr("reporter.sinks.webhook.WebhookSink._post", post)
    events = ["stale", "blocked", "resolved"]
    sink = {"type": "webhook", "name": "hook", "url": "http://127.0.0.1:9/", "events": events}
    world.config["sinks"].append(sink)
    return posted


def stories(world, hook, recorded, offset, **options):
    for _ in replay(world, recorded, offset, until=recorded.plan["judged"], **options):
        pass
    return stories_in(hook.take())


def stories_in(events):
    """By object, its webhook events as `expected.tsv` spells them."""
    told = defaultdict(list)
    for event in (one for one in events if "kind" in one["data"]):
        data = event["data"]
        is_end = event["type"] == "drift.resolved"
        told["{kind}/{name}".format(**data)].append(
            "resolved" if is_end else "{state}:{reason}".format(**data)
        )
    return defaultdict(lambda: "silent", {name: " ".join(words) for name, words in told.items()})


def wrong_rows(told, rows, mode):
    return {
        row["object"]: told[row["object"]]
        for row in rows
        if row[mode] != "-" and not re.fullmatch(row[mode], told[row["object"]])
    }


@pytest.mark.parametrize("offset", EVERY_OFFSET)
@pytest.mark.parametrize("mode", ["default", "deep"])
@pytest.mark.parametrize("name", NAMES)
def test_every_row_page_and_outage_holds(world, hook, pager, slack, name, mode, offset):
    world.config["deep"] = mode == "deep"
    recorded, events, pages, texts = recording(name), [], [], []
    plan, rows = recorded.plan, recorded.expected
    for second in replay(world, recorded, offset):
        events += hook.take() if second < plan["judged"] else []
        triggers = [one for one in pager.take() if one["event_action"] == "trigger"]
        pages += [(second, "/".join(one["dedup_key"].split("/")[2::2])) for one in triggers]
        texts += [(second, text) for text in slack.texts()]
    assert wrong_rows(stories_in(events), rows, mode) == {}

    counts = Counter(key for second, key in pages if second < plan["judged"])
    paged = {row["object"]: int(row["pages"]) for row in rows if row.get("pages", "-") != "-"}
    if mode == "deep":
        assert {key: counts[key] for key in paged} == paged
    if plan.get("named"):
        named = set(re.findall(r"[\w-]+/([\w-]+)", "\n".join(text for _, text in texts)))
        assert [key for key in paged if paged[key] and key.split("/")[1] not in named] == []
    for outage in plan["outages"]:
        during, said = (
            [what for second, what in some if outage["from"] <= second < outage["to"]]
            for some in (pages, texts)
        )
        most = outage["pages"] if mode == "deep" else outage.get("default_pages", 3)
        assert 1 <= len(during) <= most, (outage["name"], during)
        assert any(re.search(outage.get("chat", ""), text) for text in said), outage["name"]


@pytest.mark.parametrize("offset", OFFSETS)
def test_health_is_watched_on_request(world, hook, offset):
    world.config["health"] = True
    recorded = recording("argo")
    told = stories(world, hook, recorded, offset)
    silent = [row["object"] for row in recorded.expected if row["default"] == "silent"]
    assert {name: told[name] for name in silent if told[name] != "silent"} == {
        "Application/degraded": "stale:Degraded",
        "Application/progressing": "stale:Progressing",
    }


def without_history(body):
    value = msgspec.json.decode(body)
    if value["kind"] == "Kustomization":
        value.get("status", {}).pop("history", None)
    return msgspec.json.encode(value)


@pytest.mark.parametrize("offset", OFFSETS)
@pytest.mark.parametrize("mode", ["default", "deep"])
def test_healthy_kustomizations_are_silent_on_a_controller_without_history(
    world, hook, mode, offset
):
    world.config["deep"] = mode == "deep"
    recorded = recording("flux")
    told = stories(world, hook, recorded, offset, edit=without_history)
    healthy = [row["object"] for row in recorded.expected if row[mode] == "silent"]
    assert {told[name] for name in healthy if name.startswith("Kustomization/")} == {"silent"}
    assert told["Kustomization/bad-yaml"] == "stale:BuildFailed resolved"


STOPS = {
    "argo": ("argocd-application-controller", 910, 1150),
    "argo-second": (None, 0, 0),
    "argo-third": (None, 0, 0),
    "flux-third": (None, 0, 0),
    "flux": ("kustomize-controller", 1200, 1440),
    "flux-second": ("kustomize-controller", 1040, 1240),
}


@pytest.mark.parametrize("mode", ["default", "deep"])
@pytest.mark.parametrize("name", NAMES)
def test_a_stopped_controller_is_one_blind_event_and_nothing_else_is(world, hook, name, mode):
    world.config["deep"] = mode == "deep"
    world.config["sinks"][0]["events"] = ["stale", "blocked", "blind"]
    controller, stop, restart = STOPS[name]
    events = [(second, one) for second in replay(world, recording(name), 7) for one in hook.take()]
    blind = [(second, one["data"]["detail"]) for second, one in events if "blind" in one["type"]]
    assert [(stop < second < restart, words.split()[0]) for second, words in blind] == [
        (True, controller)
    ] * bool(controller)
    after = [one["data"].get("name") for second, one in events if blind and second > blind[0][0]]
    assert after == []
