import pytest

from reporter.cluster.file_source import FileSource
from reporter.cluster.source import ForbiddenError
from reporter.errors import ReporterError
from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from tests.support.objects import NOW, app, blocked_app, kustomization, project, source, suspended
from tests.support.receiver import PagerDuty

UNREACHABLE = (
    'Failed to load live state: failed to get cluster info for "https://CANARY": error '
    'synchronizing cache state : failed to get server version: Get "https://CANARY/version": '
    "dial tcp 10.0.0.1:443: connect: connection refused"
)
GENERATING = (
    "Failed to load target state: failed to generate manifest for source 1 of 1: rpc error: "
)
NO_PATH = GENERATING + "code = Unknown desc = CANARY: app path does not exist"
NO_BRANCH = GENERATING + "code = Unknown desc = unable to resolve 'CANARY' to a commit SHA"
BAD_YAML = GENERATING + 'code = FailedPrecondition desc = Failed to unmarshal "CANARY.yaml": x'
NAMES = [f"app-{n}" for n in range(5)]


def on(cluster, name, message=None, since=NOW, **change):
    spec = {"destination": {"name": None, "server": f"https://CANARY-{cluster}", "namespace": "a"}}
    if message is None:
        return app(name, spec=spec, **change)
    error = {
        "type": "ComparisonError",
        "message": message,
        "lastTransitionTime": format_time(since),
    }
    return app(name, "Unknown", spec=spec, status={"conditions": [error]}, **change)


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
        "prod-eu: one incident in edge-north (SharedDestination, ClusterUnreachable): "
        "125 of the 125 apps of one destination fail alike. Look with: argocd app get argocd/app-"
    )
    [text] = slack.texts()
    assert (text.count("✗"), "125 affected" in text, "in *edge-north*" in text) == (1, True, True)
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


def test_a_member_that_does_not_follow_leaves_and_is_announced_for_itself(world, pager):
    lose(world, NAMES, since=NOW - DAY)
    world.run()
    recover(world, NAMES[1:])
    world.run_for(HOUR)
    assert actions(pager) == [("trigger", "SharedDestination")]
    world.run()
    assert sorted(actions(pager)) == [("resolve", "SharedDestination"), ("trigger", "app")]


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


def test_late_members_and_those_only_seen_retrying_make_no_page(world, pager):
    lose(world, NAMES[:3], since=NOW - DAY)
    world.run()
    lose(world, NAMES[3:4], since=NOW - DAY)
    world.put(on("edge", NAMES[4], phase="Running", at=NOW - DAY))
    world.run_for(2 * HOUR)
    assert actions(pager) == [("trigger", "SharedDestination")]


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
    world.put(*(on("edge", name, message) for name, message in zip(names, messages, strict=False)))
    assert {one["cause"] for one in world.scan().values()} == causes


def test_a_member_that_someone_pauses_is_news(world, pager):
    lose(world, NAMES, since=NOW - DAY)
    world.run()
    pager.take()
    world.put(blocked_app("app-0"))
    world.run()
    assert actions(pager) == [("trigger", "app")]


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


def test_a_failure_after_two_outages_is_not_flapping(world, slack):
    for step in (lambda *both: lose(*both, since=NOW - DAY), recover) * 2:
        step(world, NAMES)
        world.run()
    for step in (blocked_app("app-0"), app("app-0"), blocked_app("app-0")):
        world.put(step)
        world.run()
    assert ["flapping" in text for text in slack.texts()] == [False] * 4


def test_a_stopped_kustomize_controller_is_one_page_long_before_statuses_freeze(world, pager):
    moved_on = {"artifact": {"revision": "sha1:" + "1" * 40, "lastUpdateTime": format_time(NOW)}}
    world.put(source(status=moved_on), suspended("paused", source="other"))
    world.put(*(kustomization(f"k{n}", at=NOW - 1) for n in range(5)))
    world.run_for(8 * HOUR)
    assert actions(pager) == [("trigger", "paused"), ("trigger", "KustomizeControllerDown")]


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
    assert "3 of the 3 sources on one host cannot fetch" in text
    assert "canary" not in text.lower()


REPO_SERVER_DOWN = GENERATING + (
    'code = Unavailable desc = connection error: desc = "transport: Error while dialing: '
    'dial tcp 10.0.0.2:8081: connect: connection refused"'
)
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


def test_falling_just_short_of_a_majority_is_no_recovery(world, pager):
    names = [f"app-{n}" for n in range(12)]
    recover(world, names)
    lose(world, names[:7], since=NOW - DAY)
    world.run()
    recover(world, names[:3])
    world.run_for(75 * MINUTE)
    assert actions(pager) == [("trigger", "SharedDestination")]
    recover(world, names[:4])
    world.run_for(75 * MINUTE)
    assert sorted(actions(pager)) == [("resolve", "SharedDestination"), *[("trigger", "app")] * 3]


@pytest.mark.usefixtures("paged")
@pytest.mark.parametrize(("message", "after"), [(None, 0), (NO_PATH, HOUR)])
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
def test_a_second_outage_on_top_does_not_close_the_first(world, pager):
    world.put(*(on("edge", name, REPO_SERVER_DOWN, world.now) for name in NAMES))
    world.put(*(on("core", name, REPO_SERVER_DOWN, world.now) for name in CORE))
    world.run_for(75 * MINUTE)
    assert actions(pager) == [("trigger", "RepoServerDown")]
    world.put(*(on("core", name) for name in CORE))
    lose(world, NAMES)
    world.run_for(75 * MINUTE)
    assert actions(pager) == [("resolve", "RepoServerDown")]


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
    assert ["Still open" in text for text in slack.texts()] == [True]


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


def test_a_stopped_controller_needs_no_commit_to_be_noticed(world, pager, monkeypatch):
    world.put(source(), *(kustomization(f"k{n}", at=NOW - 1) for n in range(5)))
    world.call("silence", "flux/*", "--for", "150m")
    for expected in ([], [], [("trigger", "KustomizeControllerDown")]):
        world.run(after=HOUR)
        assert actions(pager) == expected
    refuse_list(monkeypatch, "Kustomization", ForbiddenError("no"))
    world.run(code=1)
    assert actions(pager) == []


def test_members_that_were_each_announced_make_no_incident_on_top(world, pager):
    lose(world, NAMES, since=NOW - DAY)
    world.run("--no-deep")
    world.run_for(75 * MINUTE)
    assert actions(pager) == [("trigger", "app")] * 5


def test_what_joins_an_incident_that_was_only_recorded_is_one_page(world, serving):
    lose(world, NAMES[:3], since=NOW - DAY)
    late = world.sink(
        serving(PagerDuty()), "pagerduty", name="late", routing_key=PagerDuty.ROUTING_KEY
    )
    world.run()
    lose(world, NAMES[3:], since=NOW - DAY)
    world.run()
    assert actions(late) == [("trigger", "app")]
