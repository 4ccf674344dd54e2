import time
from urllib.parse import parse_qs, urlsplit

import pytest

from reporter.rules.times import DAY, HOUR, MINUTE
from tests.support.objects import NOW, app, blocked_app, kustomization, project, source, suspended
from tests.support.receiver import answer, drip, drop, hang
from tests.support.tools import wait_until

pytestmark = pytest.mark.usefixtures("no_backoff")

STATUS = '{"kind": "Status", "message": "CANARY-status", "metadata": {"continue": "x"}}'


def lists_apps(request):
    return "/applications?" in request.path


def second_page(request):
    return lists_apps(request) and "continue=" in request.path


@pytest.fixture
def announced(live, cluster, proxy, hook, monkeypatch):
    monkeypatch.setattr("reporter.cluster.api_source.PAGE_SIZE", 2)
    cluster.create(*(blocked_app(f"app-{n}") for n in range(5)), kustomization("web"))
    live.run()
    assert len(hook.take()) == 5
    return live


FAULTS = {
    "500 in the middle of paging": (second_page, answer(500, STATUS)),
    "410 for ever": (second_page, answer(410, STATUS)),
    "401": (lists_apps, answer(401, STATUS)),
    "403": (lists_apps, answer(403, STATUS)),
    "404": (lists_apps, answer(404, STATUS)),
    "an error as 200": (second_page, answer(200, STATUS)),
    "a page as 200": (lists_apps, answer(200, "<html>CANARY")),
    "half a list": (lists_apps, answer(200, '{"items":[{"metadata":{"name":"a"}},')),
    "damaged gzip": (second_page, answer(200, "CANARY", Content_Encoding="gzip")),
    "a dropped connection": (second_page, drop),
    "no answer": (second_page, hang),
    "dripping": (second_page, drip),
}


@pytest.mark.parametrize(("matches", "behaviour"), FAULTS.values(), ids=FAULTS)
def test_a_failed_list_is_no_recovery_and_other_kinds_go_on(
    announced, cluster, proxy, hook, matches, behaviour
):
    cluster.patch("Kustomization", "flux", "web", {"spec": {"suspend": True}})
    proxy.fail(matches, behaviour)
    assert "Application" in announced.run("--deadline", "4s", code=1, after=2 * DAY).err
    assert hook.news() == [("blocked", "web")]
    proxy.heal()
    announced.run()
    assert hook.news() == []


@pytest.mark.parametrize("behaviour", [answer(503), answer(401), answer(200, "{}"), drop, hang])
@pytest.mark.parametrize("path", ["/", "/apis"], ids=["everything", "discovery"])
def test_a_server_that_is_down_changes_nothing(announced, proxy, hook, behaviour, path):
    proxy.fail(lambda request: request.path.startswith(path), behaviour)
    started = time.monotonic()
    assert announced.run("--deadline", "2s", code=1, after=2 * DAY).err.count("\n") == 1
    assert time.monotonic() - started < 3
    proxy.heal()
    announced.run()
    assert hook.news() == []


def test_an_expired_page_restarts_the_list_and_counts_nothing_twice(announced, proxy):
    proxy.requests.clear()
    proxy.fail(second_page, answer(410, STATUS), times=1)
    assert "Application     5 blocked" in announced.call("scan").out
    pages = ["continue=" in request.path for request in proxy.requests if lists_apps(request)]
    assert pages == [False, True, False, True, True]


def test_a_list_asks_for_no_version_and_follows_each_page(announced, proxy):
    proxy.requests.clear()
    assert len(announced.scan("--selector", "!absent")) == 5
    queries = [parse_qs(urlsplit(one.path).query) for one in proxy.requests if lists_apps(one)]
    first = {"limit", "labelSelector"}
    assert list(map(set, queries)) == [first, first | {"continue"}, first | {"continue"}]


def test_429_is_waited_out(announced, proxy):
    proxy.fail(second_page, answer(429, Retry_After=1), times=1)
    started = time.monotonic()
    assert len(announced.scan()) == 5
    assert time.monotonic() - started >= 1


def test_blindness_is_told_once_and_ends_when_the_kind_is_left_out(announced, proxy, hook):
    announced.config["sinks"][0]["events"] += ["blind", "digest"]
    # No controller renews the statuses here.
    announced.config["frozen_after"] = 0
    proxy.fail(lists_apps, answer(403))
    announced.run(code=1)
    assert hook.news() == []
    announced.run(code=1, after=2 * HOUR)
    assert [event["data"]["subject"] for event in hook.take()] == ["kind/Application"]
    announced.run(code=1, after=20 * HOUR)
    assert (
        "Application: forbidden, see deploy/rbac-gitops.yaml" in hook.take().pop()["data"]["text"]
    )
    announced.config["kinds"] = ["Kustomization"]
    announced.run()
    assert hook.news() == []


def test_with_state_elsewhere_an_unreachable_cluster_is_a_blind_event(live, proxy, hook):
    live.config["state"] = str(live.state)
    live.config["sinks"][0]["events"] = ["blind"]
    proxy.always = answer(503)
    for _ in range(3):
        live.run(code=1, after=2 * HOUR)
    assert [event["data"]["subject"] for event in hook.take()] == ["cluster"]


def test_the_episodes_of_a_removed_crd_close_only_after_backlog_age(announced, cluster, hook):
    try:
        cluster.kubectl("delete", "crd", "applications.argoproj.io")
        wait_until(
            lambda: (
                "Argo" not in announced.call("scan").out
                if not cluster.serves("Application")
                else False
            )
        )
        announced.run()
        announced.run(after=DAY)
        assert hook.news() == []
        announced.run()
        assert [event["data"]["outcome"] for event in hook.take()] == ["gone"] * 5
    finally:
        cluster.install_crds(["Application"])


@pytest.mark.parametrize("status", [403, 500])
def test_an_unread_list_closes_nothing_that_rests_on_it_and_a_failed_one_holds_back_news(
    live, cluster, account, proxy, hook, status
):
    account.grant("deep")
    live.config["deep"] = True
    cluster.create(
        source(failing_since=NOW - DAY), kustomization("web"), suspended("own"), project()
    )
    live.run()
    assert len(hook.take()) == 3
    cluster.create(app("maybe-in-a-window", "OutOfSync", at=NOW - DAY))
    cluster.patch("Kustomization", "flux", "own", {"spec": {"suspend": False}})
    proxy.fail(lambda r: "/gitrepositories" in r.path or "/appprojects" in r.path, answer(status))
    report = live.call("scan", code=int(status == 500)).out
    assert "AppProject" in report
    assert ("not fully checked" in report) == (status == 500)
    # An old last sync counts only a threshold after the app is first seen to differ.
    for _ in range(3):
        live.run(code=1, after=35 * MINUTE)
    # A refusal may last for ever, so the app is then judged without its project.
    news = hook.news()
    assert news == ([("stale", "maybe-in-a-window")] if status == 403 else [])
    proxy.heal()
    live.run()
    live.run(after=HOUR)
    live.run()
    assert sorted(news + hook.news()) == [("stale", "maybe-in-a-window"), ("stale", "own")]


@pytest.mark.parametrize("which", [1, 2], ids=["the record", "the mark"])
@pytest.mark.parametrize("times", [1, 9], ids=["once", "at every attempt"])
def test_a_state_write_whose_reply_is_lost(live, cluster, proxy, hook, which, times):
    cluster.create(blocked_app("billing"))
    bodies, lost = [], []

    def lose_reply(request):
        if request.method == "PUT":
            bodies.extend([request.body] * (request.body not in bodies))
            if len(bodies) == which and len(lost) < times:
                lost.append(proxy.accept(request))
                return drop
        return None

    proxy.on_request = lose_reply
    assert "sent 1 blocked" in live.run().out
    assert lost
    live.run()
    assert hook.news() == [("blocked", "billing")]


def test_if_the_state_cannot_be_written_nothing_is_sent(live, cluster, proxy, hook):
    cluster.create(blocked_app("billing"))
    proxy.fail(lambda request: request.method == "PUT", answer(403))
    assert "deploy/rbac-state.yaml" in live.run(code=1).err
    assert hook.requests == []
