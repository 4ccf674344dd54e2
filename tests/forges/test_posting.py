"""Where requests go, what they hold, and what a forge's failures cost."""

import json
import re
import subprocess
import sys

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from reporter.app.wiring import Wiring
from reporter.config.loading import load_settings
from reporter.rules.times import HOUR, MINUTE
from reporter.sinks.forges.repositories import plain_url
from tests.support.commits import BAD, FIX, LATER, SHOP, deployed, failed_sync, unrendered
from tests.support.objects import NOW
from tests.support.receiver import answer, drop

pytestmark = pytest.mark.usefixtures("no_backoff")


def sink_of(monkeypatch, **keys):
    sink = {"token": "x", "repositories": ["acme/*"]} | keys
    monkeypatch.setenv("DRIFT_REPORTER_CONFIG_YAML", json.dumps({"deep": True, "sinks": [sink]}))
    return Wiring(load_settings()).sinks[0]


@pytest.mark.parametrize(
    ("url", "address", "path"),
    [
        ("https://github.com", "https://bot:secret@GitHub.com/Acme/shop.git/", "acme/shop"),
        ("https://github.com", "git@github.com:acme/shop", "acme/shop"),
        ("https://api.github.com", "ssh://git@ssh.github.com:443/acme/shop.git", "acme/shop"),
        ("https://example.com/git/", "https://example.com:443/git/acme/shop", "acme/shop"),
        ("https://example.com/git/api/v3", "ssh://git@example.com:2222/acme/shop", "acme/shop"),
        ("https://github.com", "https://github.com/other/shop", None),
        ("https://github.com", "http://github.com/acme/shop", None),
        ("https://github.com", "git://github.com/acme/shop", None),
        ("https://github.com", "https://github.com:8443/acme/shop", None),
        ("https://github.com", "https://github.com.example.com/acme/shop", None),
        ("https://github.com", "https://github.com@example.com/acme/shop", None),
        ("https://github.com", "https://github.com/acme/..", None),
        ("https://github.com", "https://github.com/acme/shop/../../user", None),
        ("https://github.com", "https://github.com/acme/a%2Fb", None),
    ],
)
def test_only_allowed_repositories_of_the_configured_host_are_taken(
    monkeypatch, url, address, path
):
    sink = sink_of(monkeypatch, type="github", url=url)
    assert sink.blaming.repositories.path_of(plain_url(address)) == path


@pytest.mark.parametrize(
    ("keys", "api"),
    [
        ({"type": "github"}, "https://api.github.com"),
        ({"type": "github", "url": "https://acme.ghe.com"}, "https://api.acme.ghe.com"),
        ({"type": "github", "url": "https://example.com/"}, "https://example.com/api/v3"),
        ({"type": "gitlab"}, "https://gitlab.com/api/v4"),
        ({"type": "gitea", "url": "https://example.com/api/v1"}, "https://example.com/api/v1"),
    ],
)
def test_the_address_of_the_api(monkeypatch, keys, api):
    assert sink_of(monkeypatch, **keys).api_url == api


def test_a_subgroup_and_a_branch_are_sent_as_values(world, gitlab):
    gitlab.merge(LATER, NOW - 50, request=3, repository="acme/eu/shop", branch="a/b&all=1#x")
    world.put(unrendered("web", url=f"{gitlab.origin}/acme/eu/shop", branch="a/b&all=1#x"))
    world.run()
    assert "/projects/acme%2Feu%2Fshop/" in gitlab.requests[0].path
    assert gitlab.statuses[LATER][0]["ref"] == "a/b&all=1#x"


def test_gitlab_gets_only_the_comment_by_default(world, gitlab):
    del world.config["sinks"][0]["status"]
    world.put(failed_sync("web"))
    world.run()
    assert (gitlab.statuses, "argocd/web" in gitlab.comment(7)) == ({}, True)


def test_the_comment_can_be_turned_off(world, github):
    world.config["sinks"][0]["comment"] = False
    world.put(failed_sync("web"))
    world.run()
    assert len(github.requests) == len(github.statuses[BAD]) == 1


def test_each_cluster_has_its_own_status_and_comment_even_after_a_lost_state(world, forge):
    forge.comments["acme/shop", 7] = dict.fromkeys(range(1000, 1150), "Looks good")
    world.put(failed_sync("web"))
    for cluster in ("prod-eu", "prod-us", "prod-eu"):
        world.state.unlink(missing_ok=True)
        world.config["cluster"] = cluster
        world.run()
    assert len({one["context"] for one in forge.statuses[BAD]}) == 2
    assert len(forge.comments["acme/shop", 7]) == 152


def test_a_lost_reply_does_not_repeat_the_comment(world, github):
    def lose_the_first(request):
        if request.method == "POST" and "comments" in request.path:
            github.on_request = lambda request: None
            github.accept(request)
            return drop
        return None

    github.on_request = lose_the_first
    world.put(failed_sync("web"))
    world.run()
    assert "argocd/web" in github.comment(7)


@pytest.mark.parametrize("request_number", [None, 7], ids=["pushed directly", "comment deleted"])
def test_where_there_is_no_comment_to_edit_none_is_made(world, github, request_number):
    github.merge(BAD, NOW - 100, request=request_number)
    world.put(failed_sync("web"))
    world.run()
    github.comments.clear()
    world.put(deployed("web", FIX))
    world.run_for(10 * MINUTE)
    assert not any(github.comments.values())


@pytest.mark.parametrize("status", [301, 403, 404])
@pytest.mark.parametrize("broken", [failed_sync, unrendered])
def test_a_repository_that_is_refused_costs_only_itself(world, forge, status, broken):
    forge.refused["acme/gone"] = status
    world.put(broken("a", url=SHOP.replace("shop", "gone")), failed_sync("web"))
    errors = world.run(code=1).err
    assert "Application/argocd/a" in errors and "acme" not in errors
    assert forge.states(BAD) == {"web": "failure"}
    forge.requests.clear()
    world.run()
    assert forge.requests == []


@pytest.mark.parametrize("broken", [failed_sync, unrendered])
@pytest.mark.parametrize(
    "fault",
    [answer(401), answer(503), answer(403, x_ratelimit_remaining=0, x_ratelimit_reset=2**32)],
    ids=["a bad token", "down", "rate limit"],
)
def test_what_a_failing_forge_is_owed_waits_and_chat_is_told(world, github, slack, fault, broken):
    github.always = fault
    world.put(broken("web"))
    for _ in range(15):
        world.run(code=1)
    text = "\n".join(slack.texts())
    assert "argocd/web" in text and "sink 'forge' is failing" in text
    github.always = None
    world.run()
    assert github.states(BAD) == {"web": "failure"}


def test_githubs_limit_on_writing_only_delays(world, github):
    world.config["deadline"] = "30s"
    commits = [f"{n:040x}" for n in range(1, 46)]
    for n, commit in enumerate(commits, start=100):
        github.merge(commit, NOW, request=n)
        world.put(failed_sync(f"app-{n}", commit))
    assert "a rate limit" in world.run(code=1).err
    github.writes.clear()
    world.run()
    assert [len(github.statuses[one]) for one in commits] == [1] * 45
    assert all(map(github.comment, range(100, 145)))


def test_a_github_app_signs_in_with_its_key(world, github):
    key = rsa.generate_private_key(65537, 2048)
    pem = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    path = world.folder / "key.pem"
    world.config["sinks"][0] |= {"token": None, "app_id": 42, "private_key": {"file": path}}
    github.app_key = key.public_key()
    world.put(failed_sync("web"))
    path.write_text("CANARY")
    assert "not an RSA private key" in world.call("check", "--send-test", code=2).out
    path.write_bytes(key.private_bytes(*pem, serialization.NoEncryption()))
    assert "accepts the App's key" in world.call("check", "--send-test").out
    world.run()
    assert github.states(BAD) == {"web": "failure"}
    assert sum(one.path.endswith("access_tokens") for one in github.requests) == 1


def test_check_counts_the_objects_and_tries_the_token_without_posting(world, forge):
    world.put(deployed("web"), deployed("other", url="https://example.com/acme/shop"))
    assert "matches 1 object," in world.call("check").out
    assert forge.requests == []
    assert "accepts the token" in world.call("check", "--send-test").out
    world.config["sinks"][0]["token"] = "wrong"
    assert "HTTP 401" in world.call("check", "--send-test", code=1).out
    assert {one.method for one in forge.requests} == {"GET"}


def test_in_shadow_it_needs_no_token_and_asks_nothing(world, github):
    world.config["sinks"][0] |= {"shadow": True, "token": None}
    world.put(unrendered("web"))
    world.run_for(10 * MINUTE)
    entries = world.call("sent", "-o", "json").json()["entries"]
    assert ([one["event"] for one in entries], github.requests) == (["failure", "comment"], [])


def test_a_name_cannot_mention_anyone_or_become_markup(world, github):
    world.config["cluster"] = "`@all [x](//y) <b>"
    world.put(failed_sync("a` @team #1 " + "x" * 240))
    world.run()
    outside_code = re.sub(r"`[^`\n]*`", "", github.comment(7).partition("\n")[2])
    assert not re.search(r"[@<\[`]|#1", outside_code)
    assert len(github.statuses[BAD]) == 1


def test_a_comment_holds_only_what_show_allows(world, github):
    world.config["show"] = []
    world.put(unrendered("web"))
    world.run()
    posted = github.comment(7) + github.statuses[BAD][0]["description"]
    assert not re.search(r"web\.yaml|RenderFailed|do not render", posted)


def test_the_repository_and_the_whole_commit_reach_nothing_else(world, github, slack, hook):
    world.put(failed_sync("web"))
    texts = [world.run("--dry-run").out, world.run("--log-level", "debug").err]
    for command in ("status", "sent", "scan", "history"):
        texts.append(world.call(command, "-o", "json").out)
    texts += [one.body.decode() for one in slack.requests + hook.requests]
    assert github.states(BAD) and not re.search(f"acme|{BAD}", "".join(texts))

    world.config["sinks"][0]["url"] = "https://127.0.0.2:1"
    world.run()
    assert "acme" not in str(world.stored())


def test_without_such_a_sink_none_of_it_is_loaded_or_kept(world, slack):
    world.config["deep"] = True
    world.put(failed_sync("web"))
    arguments = list(map(str, world.arguments("run")))
    command = [sys.executable, "-v", "-m", "reporter", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "'reporter.sinks.slack'" in imports and "reporter.sinks.forges" not in imports
    assert not re.search(f"acme|{BAD}", str(world.stored()))


def test_what_is_over_expires_if_the_forge_stays_down(world, github):
    github.always = answer(503)
    world.put(failed_sync("web"))
    world.run(code=1)
    world.put(deployed("web", FIX))
    world.run(code=1)
    world.run(after=25 * HOUR)
    assert world.stored().sinks["forge"].lost.expired == 2


@pytest.mark.parametrize(
    ("keys", "fix"),
    [
        ({"repositories": []}, "`repositories` is empty"),
        ({"repositories": ["https://github.com/acme/shop"]}, "without the host"),
        ({"repositories": ["acme"]}, "such as acme/shop"),
        ({"url": "git.example.com"}, "such as https://"),
        ({"url": "https://me:CANARY@git.example.com"}, "such as https://"),
        ({"token": None}, "give either `token`"),
        ({"status": False, "comment": False}, "would post nothing"),
        ({"events": ["digest"]}, "takes no `events`"),
    ],
)
def test_a_mistake_in_its_config_is_named(world, github, keys, fix):
    world.config["sinks"][0] |= keys
    assert fix in world.run(code=2).err


def test_it_needs_deep(world, github):
    world.config["deep"] = False
    assert "github needs deep: true" in world.run(code=2).err
