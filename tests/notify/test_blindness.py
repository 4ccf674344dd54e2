"""What the reporter says when it cannot see, or cannot tell."""

import pytest

from reporter.cluster.file_source import FileSource
from reporter.cluster.source import ForbiddenError
from reporter.errors import ReporterError
from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from tests.support.objects import NOW, app, kustomization, picking, source
from tests.support.receiver import answer


@pytest.fixture(autouse=True)
def _no_digest(world):
    world.config["digest"] = False


@pytest.fixture
def refused(monkeypatch):
    """By kind, the error that its list gives."""
    errors, read = {}, FileSource.read

    def refusing(self, listing, *rest):
        if listing.kind.name in errors:
            raise errors[listing.kind.name]
        return read(self, listing, *rest)

    monkeypatch.setattr(FileSource, "read", refusing)
    return errors


@pytest.mark.parametrize(
    ("error", "words"),
    [(ForbiddenError("no"), "it is forbidden"), (ReporterError("down"), "its list fails")],
)
def test_chat_hears_once_of_a_kind_that_is_lost(world, slack, pager, hook, refused, error, words):
    world.run()
    for _ in range(2):
        refused["HelmRelease"] = error
        world.run(code=1)
        world.run(after=HOUR, code=1)
        assert slack.texts() == []
        for _ in range(3):
            world.run(after=HOUR, code=1)
        [text] = slack.texts()
        assert f"HelmRelease cannot be read: {words}" in text
        refused.clear()
        world.run()
    assert (slack.texts(), pager.requests, hook.requests) == ([], [], [])


def test_sources_that_were_never_granted_are_no_blindness(world, slack, refused):
    refused["GitRepository"] = ForbiddenError("no")
    world.put(source(), kustomization("x"))
    for _ in range(3):
        world.run(after=HOUR)
    assert slack.texts() == []


def test_an_unreadable_cluster_does_not_end_the_blindness_to_a_kind(world, pager, refused):
    world.config["sinks"][0]["events"] = ["blind"]
    refused["HelmRelease"] = ReporterError("down")
    for _ in range(2):
        world.run(after=2 * HOUR, code=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FileSource, "discover", lambda *_: (_ for _ in ()).throw(ReporterError("x")))
        for _ in range(2):
            world.run(after=2 * HOUR, code=1)
    assert pager.actions() == [("trigger", "HelmRelease"), ("trigger", "cluster")]
    refused.clear()
    pager.script = [answer(403)]
    world.run(code=1)
    world.run(after=9 * DAY)
    assert pager.open == {}


@pytest.mark.parametrize(("after", "messages"), [(HOUR, 1), (2 * DAY, 0)])
def test_blindness_that_a_chat_missed_is_told_only_for_a_while(
    world, slack, refused, after, messages
):
    refused["HelmRelease"], slack.always = ReporterError("down"), answer(404)
    for _ in range(2):
        world.run(after=2 * HOUR, code=1)
    refused.clear()
    world.run(code=1)
    slack.always = None
    world.run(after=after)
    assert ["already over" in text for text in slack.texts()] == [True] * messages


def compared(world, **metadata):
    status = {"reconciledAt": format_time(world.now)}
    world.put(*(app(f"app-{n}", status=status, metadata=metadata) for n in range(5)))


def test_a_stopped_controller_is_one_page_and_reaches_the_default_channel(world, bot, pager):
    world.config["sinks"][0]["channels"] = ["team-*"]
    picked = picking("team-a")
    world.run_for(30 * MINUTE, lambda: compared(world, **picked))
    world.run_for(30 * MINUTE)
    assert [(one["channel"], "stopped" in one["text"]) for one in bot.take()] == [("#alerts", True)]
    assert pager.actions() == [("trigger", "argocd-application-controller")]
    world.run_for(3 * HOUR)
    world.run_for(15 * MINUTE, lambda: compared(world, **picked))
    assert (bot.take(), pager.actions()) == ([], [("resolve", "argocd-application-controller")])


def test_a_stopped_controller_pages_no_team_that_has_none_of_its_objects(world, pager):
    world.config["sinks"][0]["match"] = {"kinds": ["Kustomization"]}
    world.run_for(15 * MINUTE, lambda: compared(world))
    world.run_for(HOUR)
    assert pager.actions() == []


@pytest.mark.parametrize("pattern", ["*", "argocd/*", "Incident/*/*"])
def test_a_controller_can_be_stopped_under_a_silence(world, slack, pager, pattern):
    world.call("silence", pattern, "--for", "2h")
    world.run_for(15 * MINUTE, lambda: compared(world))
    world.run_for(105 * MINUTE)
    assert (world.now - NOW, slack.texts(), pager.actions()) == (115 * MINUTE, [], [])
    world.run()
    assert (len(slack.texts()), len(pager.open)) == (1, 1)
