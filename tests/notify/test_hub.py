"""A hub with teams: Argo CD's subscriptions, ApplicationSets, shared outages and thresholds."""

from collections import defaultdict

import pytest

from reporter.rules.times import DAY, HOUR, MINUTE
from tests.support.failures import BAD_YAML, NO_PATH, TOKEN_EXPIRED, failed_sync, on
from tests.support.objects import (
    NOW,
    condition,
    failing,
    kustomization,
    merged,
    picking,
    project,
    source,
)
from tests.support.receiver import slack_text

SUBSCRIBE = "notifications.argoproj.io/subscribe."
OURS = "drift-reporter/slack-channel"


@pytest.fixture(autouse=True)
def _teams(world, bot):
    world.config |= {"deep": True, "digest": False}
    world.config["sinks"][0]["channels"] = ["team-*"]


def annotated(subject, annotations):
    return merged(subject, {"metadata": {"annotations": annotations}})


def by_channel(bot):
    texts = defaultdict(list)
    for message in bot.take():
        texts[message["channel"]].append(slack_text(message))
    return texts


SUBSCRIPTIONS = {
    "a trigger": ({SUBSCRIBE + "on-sync-failed.slack": "team-a"}, {}, "team-a"),
    "the default triggers": ({SUBSCRIBE + "slack": "team-a"}, {}, "team-a"),
    "a trigger of one's own": (
        {SUBSCRIBE + "on-oops.slack": " #team-a ;; team-b"},
        {},
        "team-a team-b",
    ),
    "good news": ({SUBSCRIBE + "on-deployed.slack": "team-a"}, {}, "alerts"),
    "another service": ({SUBSCRIBE + "on-sync-failed.email": "CANARY@team-a"}, {}, "alerts"),
    "a trigger called slack": ({SUBSCRIBE + "slack.teams": "team-a"}, {}, "alerts"),
    "not allowed": ({SUBSCRIBE + "slack": "general"}, {}, "alerts"),
    "partly allowed": ({SUBSCRIBE + "slack": "general;team-a;<!here>"}, {}, "team-a"),
    "the default channel too": ({SUBSCRIBE + "slack": "alerts;team-a"}, {}, "alerts team-a"),
    "app and project": (
        {SUBSCRIBE + "slack": "team-a"},
        {SUBSCRIBE + "slack": "team-b"},
        "team-a team-b",
    ),
    "ours on the app": (
        {SUBSCRIBE + "slack": "team-a", OURS: "team-b;team-c"},
        {},
        "team-b team-c",
    ),
    "ours on the project": ({SUBSCRIBE + "slack": "team-a"}, {OURS: "team-b"}, "team-b"),
}


@pytest.mark.parametrize(
    ("own", "inherited", "channels"), SUBSCRIPTIONS.values(), ids=SUBSCRIPTIONS
)
def test_channels_come_from_argo_cds_subscriptions(world, bot, own, inherited, channels):
    world.put(annotated(failed_sync("x"), own), annotated(project(), inherited))
    world.run_for(10 * MINUTE)
    assert sorted(one["channel"][1:] for one in bot.take()) == channels.split()


def test_other_annotations_still_hold_where_subscriptions_are_read(world, bot):
    ignored = annotated(failed_sync("x"), {"drift-reporter/ignore": "true"})
    bare = failed_sync("bare")
    bare["metadata"]["annotations"] = None
    world.put(ignored, bare)
    world.run()
    assert ["argocd/bare" in text and "argocd/x" not in text for text in bot.texts()] == [True]


def test_check_counts_the_subscribers_and_names_what_is_refused(world):
    for name, channels in {"a": "team-a", "b": "team-a;team-b", "c": "general"}.items():
        world.put(annotated(on("core", name), {SUBSCRIBE + "slack": channels}))
    lines = [line.partition(": ")[2] for line in world.call("check").out.splitlines()]
    assert "#team-a gets 2 objects" in lines and "#team-b gets 1 object" in lines
    assert "`channels` refuses #general, which is asked for by 1 object" in lines


def broken_set(template):
    error = condition("ErrorOccurred", "True", "ApplicationGenerationFromParamsError", NOW - DAY)
    spec = {"template": template}
    return project(name="set") | {
        "kind": "ApplicationSet",
        "spec": spec,
        "status": {"conditions": [error]},
    }


@pytest.mark.parametrize(
    ("match", "template", "is_paged"),
    [
        ({"projects": ["shop"]}, {"spec": {"project": "shop"}}, True),
        ({"projects": ["*"]}, {"spec": {"project": "{{ .team }}"}}, False),
        ({"destinations": ["prod-*"]}, {"spec": {"destination": {"name": "prod-eu"}}}, True),
        ({"destinations": ["prod-*"]}, {"spec": {"destination": {"name": "{{name}}"}}}, False),
        (
            {"destination_namespaces": ["shop"]},
            {"spec": {"destination": {"server": "{{server}}", "namespace": "shop"}}},
            True,
        ),
        ({"labels": {"env": "prod"}}, {"metadata": {"labels": {"env": "prod"}}}, True),
        ({"labels": {"env": "*"}}, {"metadata": {"labels": {"env": "{{env}}"}}}, False),
    ],
)
def test_a_set_is_paged_as_its_apps_would_be(world, pager, match, template, is_paged):
    world.config["show"] = ["destination"]
    world.config["sinks"][1] |= {"match": match, "first_run": "announce"}
    world.put(broken_set(template))
    world.run()
    assert pager.actions() == ([("trigger", "set")] if is_paged else [])


@pytest.mark.parametrize(
    ("template", "channel"),
    [
        ({"metadata": picking("team-a")}, "#team-a"),
        ({"metadata": {"annotations": {SUBSCRIBE + "on-sync-failed.slack": "team-a"}}}, "#team-a"),
        ({"metadata": picking("team-{{name}}")}, "#alerts"),
        ({"spec": {"project": "shop"}}, "#team-shop"),
    ],
)
def test_a_set_goes_to_the_channel_of_its_apps(world, bot, template, channel):
    world.put(broken_set(template), annotated(project(name="shop"), {OURS: "team-shop"}))
    assert world.run().err == ""
    assert list(by_channel(bot)) == [channel]


def outage(world, message, teams="abcd"):
    for team in teams:
        for n in range(3):
            broken = on("core", f"{team}-{n}", message, NOW - DAY)
            world.put(merged(broken, {"metadata": picking(f"team-{team}")}))


@pytest.mark.parametrize("show", [[], ["diagnosis"]])
def test_a_shared_fault_goes_to_the_platform_and_teams_hear_that_it_is_shared(world, bot, show):
    world.config["show"] = show
    outage(world, TOKEN_EXPIRED)
    world.run_for(3 * HOUR)
    texts = by_channel(bot)
    [platform], [team] = texts["#alerts"], texts["#team-a"]
    assert "12 apps" in platform and ("token" in platform or "credentials" in platform)
    assert "argocd/a-0, argocd/a-1, argocd/a-2" in team and "argocd/b-0" not in team
    assert "shared with 9 more" in team and "nothing to fix in your apps" in team
    assert "Check" not in team


def test_without_deep_the_platform_hears_of_an_incident_of_several_teams(world, bot):
    world.config["deep"] = False
    outage(world, TOKEN_EXPIRED)
    world.run()
    assert ["12 apps" in text for text in by_channel(bot)["#alerts"]] == [True]


def test_a_team_that_is_alone_with_its_fault_keeps_the_advice(world, bot):
    outage(world, TOKEN_EXPIRED, teams="a")
    world.run()
    assert {channel: "Check" in text for channel, [text] in by_channel(bot).items()} == {
        "#alerts": True,
        "#team-a": True,
    }


def test_faults_of_the_teams_own_do_not_reach_the_platform(world, bot):
    outage(world, BAD_YAML)
    world.run()
    assert sorted(by_channel(bot)) == [f"#team-{team}" for team in "abcd"]


def test_a_fallback_chat_hears_of_a_shared_fault_that_others_own(world, bot, slack):
    world.config["sinks"][0] |= {"name": "teams", "match": {"names": ["a-*", "b-*"]}}
    world.config["sinks"][1]["fallback"] = True
    outage(world, TOKEN_EXPIRED, teams="ab")
    world.run()
    assert ["6 apps" in text for text in slack.texts()] == [True]


@pytest.mark.parametrize(
    ("match", "names"),
    [
        ({"kinds": ["Incident"]}, ["SharedRepository"]),
        ({"reasons": ["Shared*"]}, ["SharedRepository"]),
        ({"reasons": ["SharedDestination"]}, []),
        ({"reasons": ["SyncFailed"]}, ["alone"]),
    ],
)
def test_a_sink_can_ask_for_incidents(world, pager, match, names):
    world.config["sinks"][1] |= {"match": match, "first_run": "announce"}
    outage(world, TOKEN_EXPIRED)
    world.put(failed_sync("alone"))
    world.run()
    assert [name.partition("-")[0] for _, name in pager.actions()] == names


def test_status_shows_each_incident_with_all_its_members(world):
    outage(world, TOKEN_EXPIRED, teams="abcdefghij")
    world.put(*(failed_sync(f"sync-{n}") for n in range(3)), failing("alone"), source())
    world.run()
    found = world.call("status", "Incident/*/*", "-o", "json").json()
    assert sorted(len(one["members"]) for one in found["incidents"]) == [3, 30]
    text = world.call("status", "Incident/*/*").out
    assert ("2 incidents" in text, "Application/argocd/j-2" in text, "alone" in text) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("message", "annotation", "minutes"),
    [(BAD_YAML, None, 5), (NO_PATH, None, 20), (BAD_YAML, "30m", 35)],
    ids=["the diagnosis", "the reason", "the annotation"],
)
def test_drift_age_for_gives_a_fault_its_own_threshold(world, bot, message, annotation, minutes):
    world.config["drift_age_for"] = {"RenderFailed": "2m", "ComparisonError": "15m"}
    world.put(annotated(on("core", "x", message), {"drift-reporter/drift-age": annotation}))
    while not bot.take() and world.now < NOW + HOUR:
        world.run()
    assert world.now - NOW == minutes * MINUTE


def test_a_longer_threshold_holds_during_retries_and_for_what_waits(world, bot):
    world.config["drift_age_for"] = {"BuildFailed": "3h", "GitOperationFailed": "3h"}
    world.put(source(), source("other", failing_since=NOW), kustomization("green", source="other"))
    for step in range(36):
        world.put(
            kustomization("x", "Unknown", at=world.now) if step % 2 else failing("x", at=world.now)
        )
        world.run()
    assert bot.take() == []
    world.run_for(15 * MINUTE)
    text = "\n".join(bot.texts())
    assert "flux/x" in text and "flux/other" in text


@pytest.mark.parametrize(
    ("thresholds", "fix"),
    [
        ({"RenderFailed": "2m"}, "only with deep"),
        ({"SyncFaild": "2m"}, "did you mean 'SyncFailed'"),
        ({"stale": "2m"}, "that is a state"),
    ],
)
def test_a_threshold_that_could_never_apply_is_refused(world, thresholds, fix):
    world.config |= {"deep": False, "drift_age_for": thresholds}
    assert fix in world.run(code=2).err


@pytest.mark.parametrize("key", ["stale", "ComparisonError", "SourceAuth"])
def test_notify_after_counts_from_when_we_first_saw_the_failure(world, pager, key):
    world.config["sinks"][1]["notify_after"] = {key: "4h"}
    world.run()
    world.put(on("core", "x", TOKEN_EXPIRED, world.now + MINUTE))
    world.run_for(4 * HOUR)
    assert pager.actions() == []
    world.run()
    assert pager.actions() == [("trigger", "x")]


@pytest.mark.parametrize("show", [[], ["project", "diagnosis"]])
def test_figures_by_project_and_diagnosis_need_show(world, show):
    metrics = world.folder / "metrics.prom"
    world.config |= {"show": show, "metrics": {"textfile": metrics}}
    world.put(merged(on("core", "x", BAD_YAML, NOW - DAY), {"spec": {"project": "shop"}}))
    world.run()
    for by, value in {"project": "shop", "diagnosis": "RenderFailed"}.items():
        [group] = world.call("history", "--by", by, "-o", "json").json()["groups"]
        assert group["value"] == (value if show else None)
        assert (f'{by}="{value}"' in metrics.read_text()) == bool(show)
