"""`show: file`, and the last good commit of a failure whose own commit is not known."""

import pytest

from reporter.rules.explaining.named_files import named_file
from reporter.rules.findings import File
from reporter.rules.times import DAY
from tests.support.commits import failed_sync, unrendered
from tests.support.diagnoses import ROWS, messages_of
from tests.support.objects import NOW, kustomization


def test_the_files_of_the_real_failures():
    found = {
        row["object"].rpartition("/")[2]: file
        for row in ROWS
        if "RenderFailed" in row["diagnosis"] and (file := named_file(messages_of(row)[0]))
    }
    assert found == {
        "app-07": File("bad.yaml", 3),
        "app-10": File("app-10/0.yaml", 2),
        "app-11": File("app-11/templates/0.yaml", 1),
        "case-15": File("shop/templates/job.yaml", 8),
    }


@pytest.mark.parametrize(
    "path",
    [
        "/etc/a.yaml",
        "../a.yaml",
        "a/../b.yaml",
        "example.com/a.yaml",
        "a?token=b.yaml",
        "a",
        "*a*.yaml",
    ],
)
def test_only_a_plain_relative_path_is_printed(path):
    assert named_file(f'Failed to unmarshal "{path}": x') is None


def test_a_templates_own_words_cannot_name_a_file():
    message = 'execution error at (/a.yaml:1:3): Failed to unmarshal "CANARY.yaml": x'
    assert named_file(message) is None


@pytest.mark.parametrize("show", [[], ["diagnosis"], ["file"]])
def test_it_is_printed_only_if_asked_for(world, slack, hook, show):
    world.config |= {"deep": True, "show": show, "drift_age": 0}
    world.put(unrendered("web"))
    world.run()
    data = hook.take()[0]["data"]
    assert data.get("file") == ({"path": "web.yaml", "line": 3} if "file" in show else None)
    assert ["web.yaml:3" in text for text in (*slack.texts(), data["text"])] == ["file" in show] * 2


@pytest.mark.parametrize(
    ("subject", "last_good"),
    [
        (unrendered("x"), "1111111"),
        (kustomization("x", "False", "ArtifactFailed", at=NOW - DAY), "77ab03f"),
        (failed_sync("x"), ""),
    ],
)
def test_the_last_good_commit_is_given_where_the_failing_one_is_unknown(world, subject, last_good):
    world.put(subject)
    assert world.scan()["x"]["detail"].partition("; the last good commit is ")[2] == last_good
