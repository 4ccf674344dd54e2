import pytest

from reporter.cluster.file_source import FileSource
from reporter.errors import ReporterError
from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from tests.support.command import in_process
from tests.support.failures import (
    BAD_YAML,
    NO_BRANCH,
    NO_PATH,
    REPO_SERVER_DOWN,
    UNREACHABLE,
    failed_sync,
    on,
)
from tests.support.objects import NOW, app, blocked_app, project, source
from tests.support.receiver import PagerDuty

NAMES = [f"app-{n}" for n in range(5)]


@pytest.fixture(autouse=True)
def _a_green_hub(world, hook, slack, pager):
    world.config |= {"deep": True, "digest": False, "show": ["destination", "diagnosis"]}
    world.config["destinations"] = {"https://CANARY-edge/": "edge-north"}
    world.put(*(on("edge", name) for name in NAMES), *(on("core", f"core-{n}") for n in range(9)))
    world.run()


def lose(world, names, **options):
    world.put(*(on("edge", name, UNREACHABLE, **{"since": world.now} | options) for name in names))


def recover(world, names):
    world.put(*(on("edge", name) for name in names))


def actions(pager):
    return [(action, name.partition("-")[0]) for action, name in pager.actions()]


def test_a_quarter_of_a_hub_loses_its_cluster(world, hook, slack, pager):
    lost = [f"app-{n}" for n in range(125)]
    world.put(*(on("core", f"core-{n}") for n in range(375)))
    recover(world, lost)
    # They notice one by one, and so the first is stale while the rest are pending.
    for start in range(0, 125, 25):
        lose(world, lost[start : start + 25])
        world.run()
    world.run_for(2 * HOUR)
    [page] = pager.take()
    assert page["payload"]["summary"].startswith(
        "prod-eu: cluster unreachable, 125 apps cannot deploy in edge-north. Incident is stale "
        "(SharedDestination, ClusterUnreachable): failing for 1h. "
        "Look with: argocd app get argocd/app-"
    )
    [text] = slack.texts()
    assert (
        text.count("✗"),
        "105 more. To list them all: `drift-reporter status Incident//SharedD" in text,
        "cannot deploy in edge-north*" in text,
    ) == (1, True, True)
    events = [event["data"] for event in hook.take()]
    assert sorted(one["name"] for one in events) == sorted(lost)
    assert {one["cause"] for one in events} == {"(shared destination)"}
    digest = world.call("digest", "--dry-run").out
    assert ("125 need a person" in digest, digest.count("✗")) == (True, 1)

    recover(world, lost[1:])
    world.run_for(30 * MINUTE)
    assert (pager.take(), len(pager.open)) == ([], 1)
    recover(world, lost)
    world.run()
    assert (actions(pager), pager.open, slack.texts()) == (
        [("resolve", "SharedDestination")],
        {},
        [],
    )


def test_the_page_is_open_until_the_last_member_has_recovered(world, pager):
    lose(world, NAMES, since=NOW - DAY)
    world.run()
    recover(world, NAMES[1:])
    world.run_for(3 * HOUR)
    assert actions(pager) == [("trigger", "SharedDestination")]
    recover(world, NAMES)
    world.run()
    assert actions(pager) == [("resolve", "SharedDestination")]


def test_a_blip_pages_nobody_though_a_member_has_long_been_stuck(world, pager):
    world.put(on("edge", "app-0", NO_PATH, NOW - DAY))
    world.run()
    assert actions(pager) == [("trigger", "app")]
    lose(world, NAMES)
    world.run_for(30 * MINUTE)
    recover(world, NAMES)
    world.put(on("edge", "app-0", NO_PATH, NOW))
    world.run_for(3 * HOUR)
    assert actions(pager) == []


def test_a_latecomer_joins_and_chat_is_told_in_the_thread(world, pager, bot):
    world.config["sinks"][3]["name"] = "bot"
    lose(world, NAMES[:3], since=NOW - DAY)
    world.run()
    lose(world, NAMES[3:])
    world.run_for(2 * HOUR)
    assert actions(pager) == [("trigger", "SharedDestination")]
    first, joined = bot.take()
    assert ("thread_ts" in first, joined["thread_ts"]) == (False, bot.timestamps[0])
    assert "argocd/app-3, argocd/app-4" in joined["text"] and "app-0" not in joined["text"]


@pytest.mark.parametrize(
    ("messages", "causes"),
    [
        ([UNREACHABLE] * 2, {None}),
        ([UNREACHABLE] * 3, {"(shared destination)"}),
        (["CANARY"] * 3, {"(shared destination)"}),
        ([NO_PATH, NO_BRANCH, BAD_YAML, NO_PATH], {None}),
        ([NO_PATH] * 3, {None}),
        ([NO_PATH] * 8, {"(shared repository)"}),
        ([NO_PATH, NO_BRANCH, BAD_YAML] * 3, {None}),
    ],
)
def test_what_is_one_incident(world, messages, causes):
    names = [*NAMES, *(f"core-{n}" for n in range(9))]
    world.put(
        *(
            on("edge", name, message, NOW - DAY)
            for name, message in zip(names, messages, strict=False)
        )
    )
    assert {one["cause"] for one in world.scan().values()} == causes


def test_a_member_that_someone_pauses_is_news(world, slack):
    lose(world, NAMES, since=NOW - DAY)
    world.run()
    slack.take()
    world.put(blocked_app("app-0"))
    world.run()
    assert "*argocd/app-0* is waiting for a manual sync" in slack.texts()[0]


@pytest.mark.parametrize("pattern", ["app-*", "Incident/*/*"])
def test_silencing_the_incident_or_all_its_members_quiets_it(world, pager, pattern):
    world.call("silence", pattern, "--for", "1h")
    lose(world, NAMES, since=NOW - DAY)
    world.run()
    assert actions(pager) == []
    world.run(after=HOUR)
    assert actions(pager) == [("trigger", "SharedDestination")]


def test_only_the_sinks_of_its_members_hear_of_it(world, slack, pager):
    world.config["sinks"][1]["match"] = {"names": ["core-*"]}
    world.config["sinks"][2]["match"] = {"names": ["app-1"]}
    lose(world, NAMES, since=NOW - DAY)
    world.run()
    assert (slack.texts(), actions(pager)) == ([], [("trigger", "SharedDestination")])


def test_a_flapping_member_is_still_told_when_it_fails_in_a_new_way(world, pager):
    for step in (lambda *both: lose(*both, since=NOW - DAY), recover) * 3:
        step(world, NAMES)
        world.run()
    pager.take()
    world.put(app("app-0", "OutOfSync", phase="Failed"))
    world.run()
    assert actions(pager) == [("trigger", "app")]


def test_the_host_is_compared_without_its_credentials_and_never_printed(world, slack):
    urls = [
        "https://a:CANARY@canary.example/a",
        "ssh://git@canary.example/b",
        "git@CANARY.example:c",
    ]
    for n, url in enumerate(urls):
        world.put(source(f"repo-{n}", failing_since=NOW - DAY, spec={"url": url}))
    world.put(source("elsewhere", spec={"url": "https://other.example/a"}))
    world.run()
    [text] = slack.texts()
    assert "SharedHost" in text and "3 GitRepositories from one" in text
    assert "canary" not in text.lower()


CORE = [f"core-{n}" for n in range(9)]


@pytest.fixture
def paged(world, slack, pager):
    lose(world, NAMES, since=NOW - DAY)
    world.run()
    assert (actions(pager), len(slack.take())) == ([("trigger", "SharedDestination")], 1)


def refuse_list(monkeypatch, kind, error):
    read = FileSource.read

    def refusing(source, listing, *rest):
        if listing.kind.name == kind:
            raise error
        return read(source, listing, *rest)

    monkeypatch.setattr(FileSource, "read", refusing)


@pytest.mark.usefixtures("paged")
@pytest.mark.parametrize(("message", "after"), [(None, 0), (NO_PATH, HOUR + 5 * MINUTE)])
def test_a_members_own_failure_is_not_hidden_while_it_lasts(world, pager, message, after):
    failed = on("edge", "app-0", sync="OutOfSync", phase="Failed")
    world.put(on("edge", "app-0", message) if message else failed)
    world.run_for(after)
    assert actions(pager) == []
    world.run()
    assert actions(pager) == [("trigger", "app")]


@pytest.mark.usefixtures("paged")
@pytest.mark.parametrize(("kind", "still_open"), [("HelmRelease", 0), ("Application", 1)])
def test_only_a_failed_list_of_its_members_keeps_it_open(
    world, pager, monkeypatch, kind, still_open
):
    refuse_list(monkeypatch, kind, ReporterError("down"))
    recover(world, NAMES)
    for _ in range(3):
        world.run(after=HOUR, code=1)
    assert len(pager.open) == still_open


@pytest.mark.usefixtures("paged")
def test_members_move_to_a_second_outage_that_comes_on_top(world, pager):
    world.put(*(on("edge", name, REPO_SERVER_DOWN, world.now) for name in NAMES))
    world.put(*(on("core", name, REPO_SERVER_DOWN, world.now) for name in CORE))
    world.run_for(75 * MINUTE)
    assert actions(pager) == [("trigger", "RepoServerDown"), ("resolve", "SharedDestination")]
    world.put(*(on("core", name) for name in CORE))
    lose(world, NAMES)
    world.run_for(75 * MINUTE)
    assert actions(pager) == [("trigger", "SharedDestination"), ("resolve", "RepoServerDown")]


def test_an_incident_that_comes_and_goes_hides_nothing(world, pager):
    lose(world, NAMES[:1])
    for n in range(26):
        (recover if n % 10 else lose)(world, NAMES[1:])
        world.run()
    assert actions(pager) == [("trigger", "app")]


@pytest.mark.usefixtures("paged")
@pytest.mark.parametrize("verb", ["silence", "ack"])
def test_it_is_told_again_when_its_members_quiet_time_ends(world, slack, verb):
    world.call(verb, "argocd/app-*", "--for", "1h")
    world.run_for(55 * MINUTE)
    assert slack.texts() == []
    world.run_for(20 * MINUTE)
    assert ["still stuck" in text for text in slack.texts()] == [True]


def test_a_healthy_deploy_during_an_incident_pages_no_team(world, pager):
    world.config["sinks"][2]["match"] = {"names": ["app-4"]}
    lose(world, NAMES[:4], since=NOW - DAY)
    world.put(on("edge", "app-4", sync="OutOfSync", phase="Running"))
    world.run()
    assert actions(pager) == []


@pytest.mark.parametrize(
    ("annotation", "pages"), [("drift-age: 24h", 0), ("drift-age: 5m", 1), ("ignore: true", 0)]
)
def test_its_members_annotations_hold_for_it(world, pager, annotation, pages):
    name, value = annotation.split(": ")
    lose(world, NAMES, metadata={"annotations": {f"drift-reporter/{name}": value}})
    world.run_for(30 * MINUTE if pages else 90 * MINUTE)
    assert len(pager.take()) == pages


@pytest.mark.usefixtures("paged")
def test_members_that_come_back_behind_a_sync_window_are_not_stale(world, pager):
    deny = {"kind": "deny", "schedule": "0 0 * * *", "duration": "23h", "applications": ["*"]}
    world.put(project(deny), *(on("edge", name, sync="OutOfSync", at=NOW - DAY) for name in NAMES))
    world.run_for(2 * HOUR)
    assert actions(pager) == [("resolve", "SharedDestination")]


def test_members_that_were_each_announced_make_no_page_on_top(world, pager):
    for name in NAMES:
        world.put(on("edge", name, "CANARY", NOW - DAY))
        world.run_for(2 * HOUR)
    lose(world, NAMES)
    world.run_for(2 * HOUR)
    assert actions(pager) == [("trigger", "app")] * 5


def test_what_joins_an_incident_that_was_only_recorded_is_one_page(world, serving):
    lose(world, NAMES[:3], since=NOW - DAY)
    late = world.sink(
        serving(PagerDuty()), "pagerduty", name="late", routing_key=PagerDuty.ROUTING_KEY
    )
    world.run()
    lose(world, NAMES[3:], since=NOW - DAY)
    world.run()
    assert actions(late) == [("trigger", "SharedDestination")]


@pytest.mark.parametrize("deep", [False, True])
def test_a_minority_that_fails_in_a_way_with_no_name_is_one_incident(world, slack, pager, deep):
    world.config["deep"] = deep
    world.put(
        *(on("core", f"fine-{n}") for n in range(40)), *(failed_sync(f"new-{n}") for n in range(12))
    )
    world.run()
    [text] = slack.texts()
    assert ("12 apps failed to sync" in text, text.count("✗")) == (True, 1)
    assert actions(pager) == [("trigger", "SyncFailed")]


@pytest.mark.parametrize("deep", [False, True])
def test_failures_that_trickle_in_become_an_incident_at_the_third(world, pager, deep):
    world.put(*(on("core", f"fine-{n}") for n in range(40)))
    world.config["deep"] = deep
    for n in range(7):
        world.put(failed_sync(f"new-{n}", world.now))
        world.run()
    assert actions(pager) == [("trigger", "new"), ("trigger", "new"), ("trigger", "SyncFailed")]


def test_what_fails_alike_much_later_is_news_of_its_own(world, pager):
    world.config["deep"] = False
    world.put(*(failed_sync(f"first-{n}") for n in range(3)))
    world.run_for(2 * HOUR)
    world.put(failed_sync("lone"))
    world.run_for(2 * HOUR)
    world.put(*(failed_sync(f"second-{n}") for n in range(3)))
    world.run()
    assert [name for _, name in pager.actions()] == ["SyncFailed", "lone", "SyncFailed-2"]


def test_unrelated_failures_during_an_outage_get_their_own_pages(world, pager):
    lose(world, NAMES, since=NOW - DAY)
    world.put(on("core", "path", NO_PATH, NOW - DAY), on("core", "odd", "CANARY", NOW - DAY))
    world.put(on("far", "far", UNREACHABLE, NOW - DAY), failed_sync("sync"))
    world.run()
    names = sorted(name for _, name in actions(pager))
    assert names == ["SharedDestination", "far", "odd", "path", "sync"]


def test_many_lost_clusters_are_one_incident(world, pager):
    world.put(*(on(f"far-{n % 6}", f"far-{n}", UNREACHABLE, NOW - DAY) for n in range(18)))
    world.run()
    assert actions(pager) == [("trigger", "ComparisonError")]


@pytest.mark.usefixtures("paged")
@pytest.mark.parametrize("silenced", [False, True])
def test_no_report_says_all_well_during_an_incident(world, silenced):
    if silenced:
        world.call("silence", "Incident/*/*", "--for", "1h")
    world.run()
    config = world.folder / "config.yaml"
    fleet = in_process("fleet", "--config", config, "--now", format_time(world.now), "-o", "text")
    for text in (world.call("digest", "-o", "text").out, fleet.out):
        assert ("all well" in text, "incident" in text.lower()) == (False, True)


@pytest.mark.usefixtures("paged")
def test_it_does_not_resolve_while_its_members_are_unknown(world, pager):
    world.put(*(on("edge", name, sync="Odd") for name in NAMES))
    world.run_for(3 * HOUR)
    assert (actions(pager), len(pager.open)) == ([], 1)


def test_another_teams_members_do_not_hold_a_sinks_alert_open(world, pager):
    world.config["sinks"][2]["match"] = {"names": ["app-0"]}
    lose(world, NAMES, since=NOW - DAY)
    for step in (lambda: None, lambda: recover(world, NAMES[:1]), lambda: lose(world, NAMES[:1])):
        step()
        world.run_for(75 * MINUTE)
    assert [action for action, _ in actions(pager)] == ["trigger", "resolve", "trigger"]


@pytest.mark.usefixtures("paged")
def test_members_that_pass_to_the_next_incident_do_not_page_one_by_one(world, pager):
    for name in NAMES:
        world.put(on("edge", name, REPO_SERVER_DOWN, world.now))
        world.run()
    world.run_for(3 * HOUR)
    assert actions(pager) == [("trigger", "RepoServerDown"), ("resolve", "SharedDestination")]
    recover(world, NAMES)
    world.run()
    assert pager.open == {}


def test_a_team_that_heard_of_its_app_before_the_incident_is_reminded(world, slack):
    world.config["sinks"][1] |= {"match": {"names": ["app-0"]}, "remind_every": "2h"}
    world.put(on("edge", "app-0", NO_PATH, NOW - DAY))
    world.run()
    lose(world, NAMES, since=NOW - DAY)
    world.run_for(5 * HOUR)
    assert ["argocd/app-0* " in text and "still stuck" in text for text in slack.texts()] == [
        False,
        True,
        True,
    ]


def test_a_team_whose_silence_ends_is_told_again(world, slack):
    world.config["sinks"][1]["match"] = {"names": ["app-0"]}
    lose(world, NAMES, since=NOW - DAY)
    world.run()
    world.call("silence", "app-0", "--for", "1h")
    world.run_for(2 * HOUR)
    assert ["still stuck" in text for text in slack.texts()] == [False, True]


@pytest.mark.parametrize("pattern", ["*server*", "*/*server*", "*/*/*server*"])
def test_a_silence_that_is_meant_for_apps_does_not_catch_an_incident(world, pager, pattern):
    world.call("silence", pattern, "--for", "1d")
    world.put(*(on("core", name, REPO_SERVER_DOWN, NOW - DAY) for name in CORE))
    world.run()
    assert actions(pager) == [("trigger", "RepoServerDown")]


@pytest.mark.parametrize("how", ["Incident/*/*", "argocd/app-*", "reaction"])
def test_whoever_is_on_it_holds_back_the_delayed_page(world, bot, pager, how):
    world.config["sinks"][2]["notify_after"] = {"stale": "2h"}
    world.config["sinks"][3] |= {"name": "bot", "ack_reaction": "eyes", "ack_for": "2h"}
    lose(world, NAMES, since=NOW - DAY)
    world.run()
    if how == "reaction":
        bot.reactions[bot.timestamps[0]] = {"eyes": ["U0AAA"]}
    else:
        world.call("ack", how, "--for", "4h")
    world.run_for(235 * MINUTE)
    assert actions(pager) == []
    world.run()
    assert actions(pager) == [("trigger", "SharedDestination")]


@pytest.mark.usefixtures("paged")
def test_its_page_is_resolved_though_the_state_was_lost(world, pager):
    world.state.unlink()
    world.run()
    assert (actions(pager), len(pager.open)) == ([], 1)
    recover(world, NAMES)
    world.run()
    assert pager.open == {}


def test_a_new_outage_is_told_though_an_older_page_has_its_name(world, pager):
    world.config["deep"] = False
    for word in ("first", "second"):
        world.put(*(on("edge", f"{word}-{n}", "CANARY", world.now) for n in range(3)))
        world.run_for(2 * HOUR)
    assert pager.actions() == [("trigger", "ComparisonError"), ("trigger", "ComparisonError-2")]
