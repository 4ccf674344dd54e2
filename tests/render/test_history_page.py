"""The history, in a real browser."""

import pytest

from reporter.rules.times import HOUR, MINUTE, format_time
from tests.support.estates import report
from tests.support.objects import NOW, app, blocked_app, kustomization, suspended
from tests.support.pages import column, overflowing


def rankings(page):
    return {
        one.locator("h2").inner_text(): one.locator("td:first-child").all_inner_texts()
        for one in page.locator(".ranking").all()
    }


def notes(page):
    return page.locator(".notes li").all_inner_texts()


def test_history_filters_by_outcome_and_sorts_what_never_recovered_last(world, show):
    def team(name):
        return {"metadata": {"labels": {"team": name}}}

    world.config["show_labels"] = ["team"]
    world.put(*(suspended(name, **team(name)) for name in ("quick", "slow", "never")))
    world.run()
    for name in ("quick", "slow"):
        world.put(kustomization(name, **team(name)))
        world.run()
    page = show("history")
    assert column(page, "State") == ["✗ blocked", "was blocked", "was blocked"]
    page.get_by_label("Outcome").select_option("open")
    assert column(page, "label:team") == ["never"]
    page = show("history", "--by", "label:team")
    for order in (["slow", "quick", "never"], ["quick", "slow", "never"]):
        page.get_by_role("button", name="Median to recover").click()
        assert column(page, "label:team") == order


def test_it_begins_with_what_breaks_most_and_what_is_slowest_to_mend(world, show):
    world.config |= {"show": ["project"], "show_labels": ["team"]}
    for name, minutes in [("cart", 5), ("cart", 5), ("ledger", 50)]:
        owner = {"spec": {"project": f"{name}s"}, "metadata": {"labels": {"team": f"<b>{name}"}}}
        world.put(blocked_app(name, **owner))
        world.run()
        world.put(app(name, at=world.now, **owner))
        world.run(after=minutes * MINUTE)
    page = show("history")
    assert rankings(page) == {
        "Breaks most, by object": ["Application/argocd/cart", "Application/argocd/ledger"],
        "Slowest to mend, by object": ["Application/argocd/ledger", "Application/argocd/cart"],
        "Breaks most, by project": ["carts", "ledgers"],
        "Slowest to mend, by project": ["ledgers", "carts"],
        "Breaks most, by label:team": ["<b>cart", "<b>ledger"],
        "Slowest to mend, by label:team": ["<b>ledger", "<b>cart"],
    }
    first = page.locator(".card h2").first
    assert first.inner_text() == "Breaks most, by object"
    page.get_by_role("searchbox").fill("ledgers")
    assert first.inner_text().strip() == "Episodes 1 of 3"
    assert "not filtered" in page.locator(".ranking").first.inner_text()


def test_clusters_with_the_same_record_share_a_line(world, show, tmp_path):
    flags = ["--state", tmp_path / "states", "--since", "1h"]
    world.source_flags = []
    for n in (10, 2):
        report(tmp_path, f"prod-{n}", app("fine"))
    young = f"complete only since {format_time(NOW - 10 * MINUTE)}"
    assert notes(show("history", *flags)) == [f"Every cluster: {young}"]

    for hours in (1, 2):
        report(tmp_path, f"old-{hours}", app("fine"), since=hours * HOUR)
    assert notes(show("history", *flags)) == [
        f"prod-2, prod-10: {young}",
        "old-1, old-2: complete for the whole period",
    ]

    for minutes in (1, 2, 3):
        report(tmp_path, f"new-{minutes}", app("fine"), since=minutes * MINUTE)
    page = show("history", *flags)
    [note] = notes(page)
    assert note.startswith("The record of 5 clusters is incomplete")
    assert column(page, "Clusters") == [
        "new-1",
        "new-2",
        "new-3",
        "prod-2, prod-10",
        "old-1, old-2",
    ]


@pytest.mark.parametrize("flags", [[], ["--by", "label:app.kubernetes.io/owner0"]])
def test_long_labels_wrap_and_never_widen_the_page(world, show, flags):
    names = [f"app.kubernetes.io/owner{n}" for n in range(5)]
    world.config["show_labels"] = names
    for letter in "ab":
        world.put(suspended(letter, metadata={"labels": dict.fromkeys(names, letter * 63)}))
    world.run()
    page = show("history", *flags)
    assert column(page, f"label:{names[0]}") == ["a" * 63, "b" * 63]
    for width in (360, 768, 1200):
        page.set_viewport_size({"width": width, "height": 800})
        assert overflowing(page) == 0
