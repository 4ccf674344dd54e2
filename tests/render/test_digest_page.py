"""The digest, in a real browser."""

import pytest

from reporter.rules.times import HOUR, MINUTE, format_time
from tests.support.objects import (
    kustomization,
    suspended,
)
from tests.support.pages import column, row


def test_what_broke_again_or_is_acknowledged_says_so(world, show):
    for make in (suspended, kustomization, suspended):
        world.put(make("dns"))
        world.run()
    world.call("ack", "dns", "--for", "1h", "--by", "kim", "--comment", "on it")
    page = show("digest")
    assert "recovered, then broke again" in row(page, "dns", "needs-a-person").inner_text()
    assert "Acknowledged by kim until" in row(page, "dns", "needs-a-person").inner_text()
    assert page.locator('[data-name="recovered"]').count() == 0
    for words, count in [("kim on it", 1), ("flux get kustomizations dns", 1), ("copy", 0)]:
        page.get_by_role("searchbox").fill(words)
        assert len(column(page, "Object")) == count


def test_the_header_counts_what_is_new_and_what_recovered(world, show, render):
    world.put(*map(suspended, ["old", "mended", "deleted"]))
    world.run()
    world.run_for(HOUR)
    world.put(suspended("new-1"), suspended("new-2"), kustomization("mended"))
    world.remove("deleted")
    world.run()
    page = show("digest", "--since", "30m")
    since = format_time(world.now - 30 * MINUTE)
    counts = "2 new, 1 recovered, 1 deleted while stuck"
    assert page.locator("header .highlight").inner_text() == f"{counts} since {since}"
    assert counts in render("digest", "markdown", "--since", "30m")
    page.get_by_label("Only new").check()
    assert column(page, "Object") == ["flux/new-1", "flux/new-2"]


@pytest.mark.parametrize("flags", [[], ["--since", "1d"]])
def test_took_leaves_out_a_gap_in_the_runs_as_the_history_does(world, show, render, flags):
    def took(page):
        return dict(zip(column(page, "Object"), column(page, "Took"), strict=True))

    world.config["digest"] = False
    world.put(suspended("spans"), suspended("unseen"))
    world.run()
    world.run_for(HOUR)
    world.put(kustomization("unseen"))
    world.run(after=10 * HOUR)
    world.run_for(25 * MINUTE)
    world.put(kustomization("spans"))
    world.run()

    page = show("digest", *flags)
    assert took(page) == {"flux/spans": "1h30m", "flux/unseen": "unknown"}
    assert "ended during a gap" in row(page, "unseen").inner_text()
    history = show("history")
    assert column(history, "Object") == ["flux/spans", "flux/unseen"]
    assert history.locator('td[data-column="Took"]').all_inner_texts() == ["1h30m", ""]
    text = render("digest", "text", *flags)
    assert "flux/spans, synced after 1h" in text
    assert "flux/unseen, synced after an unknown time" in text
