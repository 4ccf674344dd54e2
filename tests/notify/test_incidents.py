import pytest

from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from tests.support.objects import NOW, app, blocked_app, kustomization, source, suspended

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
