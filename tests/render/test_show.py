import html
import re
import shlex

import pytest

from reporter.rules.explaining.advice import next_step
from reporter.rules.times import DAY, HOUR
from tests.support.command import in_process
from tests.support.diagnoses import ROWS, right_words
from tests.support.objects import NOW, app, blocked_app, condition, failing, release
from tests.support.tools import ROOT

FOLDER = ROOT / "tests/data/diagnoses"
EVERYTHING = "diagnosis,resources,destination,versions"
FIELDS = {"diagnosis", "resources", "resourceCount", "destination", "version"}


@pytest.mark.parametrize("file", sorted({row["file"] for row in ROWS}))
def test_every_real_failure_gets_its_diagnosis_and_resource(file):
    flags = ["--deep", "--drift-age", "0", "--show", EVERYTHING, "-ojson"]
    result = in_process("scan", "--from-file", FOLDER / file, *flags)
    assert not re.search(r"CANARY|example\.com|192\.0\.2|/srv/|://", result.out + result.err)
    kinds = result.json()["kinds"]
    found = {
        f"{kind['kind']}/{one['namespace']}/{one['name']}": (
            one["diagnosis"],
            "".join("{kind}/{name}".format(**first) for first in one["resources"][:1]),
        )
        for kind in kinds
        for one in kind["objects"]
    }
    for row in (row for row in ROWS if row["file"] == file):
        right = [(word, row["resource"]) for word in right_words(row)]
        assert found[row["object"]] in right, row["object"]


@pytest.mark.parametrize(
    ("word", "fields"),
    [
        ("diagnosis", {"diagnosis"}),
        ("resources", {"resources", "resourceCount"}),
        ("destination", {"destination"}),
        ("versions", {"version"}),
    ],
)
def test_each_word_adds_only_its_own_fields(world, hook, word, fields):
    world.put(blocked_app("x"))
    world.run("--deep", "--show", word)
    digest = world.call("digest", "-o", "json", "--show", word).json()
    for row in (hook.take()[0]["data"], world.scan("--show", word)["x"], digest["attention"][0]):
        assert FIELDS & row.keys() == fields


@pytest.mark.parametrize(
    ("given", "cluster"),
    [
        ({"name": "prod-eu"}, "prod-eu"),
        ({"server": "https://kubernetes.default.svc/"}, "in-cluster"),
        ({"server": "https://CANARY.example.com/"}, "named"),
        ({"name": "https://CANARY.example.com"}, "named"),
        ({"server": "https://CANARY.example.org"}, "cluster-"),
        ({"name": "arn:aws:eks:eu-west-1:CANARY:cluster/a"}, "cluster-"),
        ({"server": "CANARY.example.org"}, "cluster-"),
    ],
)
def test_a_destination_is_never_an_address(world, given, cluster):
    world.config |= {"show": "destination", "destinations": {"https://CANARY.example.com": "named"}}
    world.put(blocked_app("x", spec={"destination": {"name": None, "namespace": "shop"} | given}))
    found = world.scan()["x"]["destination"]
    assert (found["cluster"][: len(cluster)], found["namespace"]) == (cluster, "shop")


def test_failures_come_first_among_five_valid_resources(world):
    differing = [{"kind": "ConfigMap", "name": f"c{n}", "status": "OutOfSync"} for n in range(7)]
    differing += [{"kind": "Secret", "name": "https://CANARY", "status": "OutOfSync"}]
    failed = {"resources": [differing[6] | {"status": "SyncFailed", "message": "CANARY"}]}
    status = {"resources": differing, "operationState": {"syncResult": failed}}
    world.put(app("x", "OutOfSync", phase="Failed", status=status))
    found = world.scan("--show", "resources")["x"]
    assert [one["name"] for one in found["resources"]] == ["c6", "c0", "c1", "c2", "c3"]
    assert (found["resourceCount"], "+2 more" in world.run("--show", "resources").out) == (7, True)


def test_versions_are_shown_if_they_look_like_versions(world):
    history = [{"version": 2, "status": "failed", "chartVersion": "19.6.4"}]
    history += [{"version": 1, "status": "deployed", "chartVersion": "19.5.0"}]
    chart = {"sync": {"revision": "2.0.0-rc.1"}, "history": [{"revision": "1.9.0+CANARY"}]}
    world.put(
        release(
            "a",
            condition("Ready", "False"),
            status={"lastAttemptedRevision": "19.6.4", "history": history},
        ),
        blocked_app("b", status=chart),
        failing("c", status={"lastAttemptedRevision": "v3.1.0@sha1:" + "0" * 40}),
        blocked_app("d"),
    )
    assert {name: one["version"] for name, one in world.scan("--show", "versions").items()} == {
        "a": {"wanted": "19.6.4", "running": "19.5.0"},
        "b": {"wanted": "2.0.0-rc.1", "running": "1.9.0"},
        "c": {"wanted": "v3.1.0", "running": None},
        "d": None,
    }


def test_a_retry_in_flight_keeps_the_diagnosis(world, hook):
    message = "kustomization path not found: stat /CANARY: no such file or directory"
    failed = condition("Ready", "False", "BuildFailed", message=message)
    world.config["show"] = "diagnosis"
    world.put(failing("x", status={"conditions": [failed]}))
    world.run()

    def retrying():
        return failing("x", status={"conditions": [condition("Ready", "Unknown", at=world.now)]})

    world.run_for(2 * HOUR, lambda: world.put(retrying()))
    [data] = [event["data"] for event in hook.take()]
    assert (data["diagnosis"], data["nextStep"]) == (
        "PathNotFound",
        next_step("PathNotFound", "BuildFailed", "Kustomization", "flux", "x").replace("`", ""),
    )


def test_a_link_may_use_the_time_in_a_scan_too(world):
    world.config["link"] = "https://graphs.example.com/?from={{ first_seen[:10] }}"
    world.put(failing("dns"))
    assert world.scan()["dns"]["link"] == "https://graphs.example.com/?from=2026-06-01"
    assert "?from=2026-06-01" in world.call("scan", "-o", "markdown").out


def test_runbooks_and_commit_links(world, slack, pager):
    world.config["runbooks"] = {"BuildFailed": "https://wiki.example.com/build?for={{ name }}"}
    world.config["commit_link"] = "https://git.example.com/commit/{{ commit }}"
    world.run()
    digest = dict.fromkeys(["lastAttemptedRevision", "lastAppliedRevision"], "sha256:" + "a" * 64)
    world.put(failing("git"), failing("oci", status=digest))
    world.run()
    [text] = slack.texts()
    assert (
        "<https://wiki.example.com/build?for=git|Runbook> · <https://git.example.com/commit/77ab03f|Commit>"
        in text
    )
    git, oci = pager.take()
    assert [one["text"] for one in git["links"] + oci["links"]] == ["Runbook", "Commit", "Runbook"]
    details = oci["payload"]["custom_details"]
    assert (details["revision"], details["commit"]) == ("aaaaaaa", None)


def test_each_thing_is_said_once_and_an_episode_has_an_age(world, hook, slack):
    world.put(app("x", "Unknown", status={"conditions": [{"type": "ComparisonError"}]}))
    world.put(
        app("y", "Unknown", status={"conditions": [condition("ComparisonError", "", at=NOW - DAY)]})
    )
    world.run_for(2 * HOUR)
    for text in [*slack.texts(), *(event["data"]["text"] for event in hook.take())]:
        assert (text.count("Error"), "age unknown" in text) == (1, False), text


def test_mention_on(world, slack):
    world.config["sinks"][0] |= {"mention": "<!here>", "mention_on": ["stale"]}
    for step in (blocked_app("x"), failing("y")):
        world.put(step)
        world.run()
    assert ["<!here>" in text for text in slack.texts()] == [False, True]


@pytest.mark.parametrize(("show", "expected"), [([], "None"), (["destination"], "prod-us")])
def test_in_an_event_template_destination_is_the_objects(world, hook, show, expected):
    (world.folder / "event.j2").write_text("{{ medium }} {{ destination }}")
    world.config |= {"templates": world.folder, "show": show}
    world.put(blocked_app("x", spec={"destination": {"name": "prod-us"}}))
    world.run()
    medium, destination = hook.take()[0]["data"]["text"].split(" ", 1)
    assert (medium, expected in destination) == ("text", True)


@pytest.mark.parametrize("name", ["a`b", "a`; reboot; `", "a'`$(reboot)`'", "a`&&b>c"])
def test_a_command_copied_from_slack_has_the_name_as_one_word(world, slack, name):
    world.config["drift_age"] = 0
    world.put(failing(name))
    world.run()
    [message] = slack.texts()
    [line] = {one.strip() for one in message.splitlines() if "flux get" in one}
    assert re.fullmatch(r"`[^`]+`", line)
    words = shlex.shlex(html.unescape(line[1:-1]), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    *command, _name, flag, namespace = words
    assert (command, flag, namespace) == (["flux", "get", "kustomizations"], "-n", "flux")
    assert message.count("`") == 6  # The next step has two more commands.
