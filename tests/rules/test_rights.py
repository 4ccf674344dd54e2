"""What the default lists, on a real API server, with and without the right to."""

import pytest

from reporter.rules.times import DAY, HOUR
from tests.support.objects import NOW, app, blocked_app, kustomization, source

OWNER = {"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "name": "s", "uid": "1"}


@pytest.fixture
def estate(live, cluster, account, hook):
    live.config["sinks"][0]["events"] = ["stale", "blocked", "resolved", "blind"]
    cluster.create(
        source(failing_since=NOW - DAY),
        kustomization("green", spec={"interval": "24h"}),
        app("fine"),
    )
    yield live
    account.revoke("sources")


def test_a_dead_source_is_found_with_no_option(estate, account, hook):
    account.grant("sources")
    estate.run()
    assert hook.news() == [("stale", "repo")]


def test_three_kinds_are_enough_and_the_headline_says_what_was_not_checked(estate, cluster, hook):
    cluster.create(blocked_app("owned", metadata={"ownerReferences": [OWNER]}))
    result = estate.call("scan")
    assert "1 needs a person; not checked" in result.out.splitlines()[1]
    assert "GitRepository" in result.out.splitlines()[1]
    for result in (estate.run(), estate.run(after=2 * HOUR), estate.call("scan")):
        assert "forbidden" not in result.out + result.err
    assert hook.news() == [("blocked", "owned")]
    estate.call("check")


def test_a_right_that_is_taken_away_is_an_error_and_no_recovery(estate, account, hook):
    account.grant("sources")
    estate.run()
    account.revoke("sources")
    assert "GitRepository is forbidden" in estate.run(code=1).err
    assert hook.news() == [("stale", "repo")]
