"""The fleet, in a real browser."""

from itertools import pairwise

from playwright.sync_api import expect

from reporter.rules.times import DAY, HOUR, format_time
from tests.support.estates import report
from tests.support.objects import (
    NOW,
    app,
    failing,
    source,
    suspended,
    waiting,
)
from tests.support.pages import column, row
from tests.support.world import World

TEXT_BOXES = """labels => labels.map(label => {
  const range = new Range();
  range.selectNodeContents(label);
  return [range.getBoundingClientRect().left, range.getBoundingClientRect().right];
})"""


def test_the_fleet_marks_what_it_does_not_know(world, show, tmp_path):
    for name, days in [("dead", [-2]), ("live", [-2, -1, 0])]:
        other = World(tmp_path)
        other.config |= {"cluster": name, "state": f"file://{tmp_path}/states/{name}"}
        other.put(*(suspended(f"k{n}") for n in range(1000 if name == "dead" else 1)))
        for day in days:
            other.now = NOW + day * DAY
            other.call("run")
    other.call("silence", "k0", "--for", "1h")
    page = show("fleet", "--state", tmp_path / "states", "--expect", "absent", width=360)
    assert column(page, "Standing") == ["✗ never reported", "✗ not reporting", "reporting"]
    assert column(page, "Stuck") == ["unknown", "1000", "1"]
    assert "quiet" not in page.locator('[data-name="clusters-that-need-a-look"]').inner_text()
    shared = page.locator('[data-name="stuck-objects"] tbody tr').first
    assert shared.locator(".tag").all_inner_texts() == [
        "dead (not reporting): blocked 2d",
        "live: blocked 2d, kept quiet",
    ]
    assert page.locator("#trend li span").all_inner_texts()[-4:] == ["1001"] * 4
    assert page.locator("#trend .carried").count() == 2
    for labels in ("#trend li span", "#trend b"):
        boxes = page.locator(labels).evaluate_all(TEXT_BOXES)
        assert all(left[1] <= right[0] for left, right in pairwise(boxes))
    page.get_by_label("Cluster", exact=True).select_option("live")
    assert (column(page, "Cluster"), column(page, "Object")) == (["live"], ["flux/k0"])


def test_a_filtered_fleet_shows_that_clusters_own_row_and_marks_what_is_not_filtered(
    show, tmp_path
):
    report(tmp_path, "eu", suspended("dns"), since=3 * DAY)
    report(tmp_path, "us", failing("dns"))
    for n in range(30):
        report(tmp_path, f"calm-{n}", app("fine"))
    page = show("fleet", "--state", tmp_path / "states", "--now", format_time(NOW), width=360)
    assert row(page, "flux/dns").bounding_box()["y"] < 800
    assert (column(page, "Clusters"), page.locator(".whole:visible").count()) == (["2 clusters"], 0)
    page.get_by_label("Cluster", exact=True).select_option("eu")
    seen = [column(page, name) for name in ("State", "Reason", "Open", "Clusters")]
    assert seen == [["✗ blocked"], ["Suspended"], ["3d"], ["1 of 2 clusters"]]
    assert "flux resume kustomization dns" in page.locator(".step").inner_text()
    for figure in ("h1", ".kinds", "#trend"):
        assert "not filtered" in page.locator(figure).inner_text()
    page.get_by_label("State", exact=True).select_option("blocked")
    assert page.get_by_text("not filtered by state").count() == 2


def test_the_header_names_each_cluster_that_is_not_reporting_and_for_how_long(show, tmp_path):
    for name, silent_for in [("live", 0), ("edge-2", 3 * HOUR), ("edge-10", 2 * DAY)]:
        other = World(tmp_path)
        other.config |= {"cluster": name, "state": f"file://{tmp_path}/states/{name}"}
        other.now -= silent_for
        other.put(*(suspended(f"k{n}") for n in range(20)))
        other.run()
    (tmp_path / "states/broken").write_text("CANARY")
    expected = ",".join(f"new-{n}" for n in range(1, 13))
    page = show("fleet", "--state", tmp_path / "states", "--expect", expected, width=360)
    first_ten = ", ".join(f"new-{n}" for n in range(1, 11))
    assert page.locator("header .highlight").all_inner_texts() == [
        "✗ Not reporting: edge-10 for 2d, edge-2 for 3h. Objects there are shown as last seen.",
        f"✗ Never reported: {first_ten} and 2 more. Objects there are not counted.",
        "✗ Unreadable: broken. Objects there are not counted.",
    ]
    expect(page.locator("header")).to_be_in_viewport(ratio=1)


def test_pauses_sort_last_and_a_filtered_row_keeps_its_count_of_clusters(show, tmp_path):
    report(tmp_path, "prod-1", suspended("dns"), suspended("paused"), since=DAY)
    for name in ("prod-10", "prod-2"):
        report(tmp_path, name, failing("dns"), suspended("paused"))
    page = show("fleet", "--state", tmp_path / "states")
    assert column(page, "Object") == ["flux/dns", "flux/paused"]
    expect(page.get_by_text("pauses (such as a suspend) come last")).to_be_visible()
    assert column(page, "Cluster") == ["prod-2", "prod-10", "prod-1"]
    page.get_by_label("State", exact=True).select_option("stale")
    assert column(page, "Clusters") == ["2 of 3 clusters"]
    assert page.locator(".tag").all_inner_texts() == ["prod-2: stale 10m", "prod-10: stale 10m"]
    page.get_by_label("State", exact=True).select_option("blocked")
    assert column(page, "Clusters") == ["1 of 3 clusters", "3 clusters"]
    page.get_by_role("searchbox").fill("prod-10")
    assert (column(page, "Object"), column(page, "Clusters")) == (
        ["flux/paused"],
        ["1 of 3 clusters"],
    )


def test_a_root_is_kept_only_for_the_clusters_where_something_waits_on_it(show, tmp_path):
    report(tmp_path, "eu", source(), failing("base"), waiting("web", "base"), deep=True)
    report(tmp_path, "us", suspended("dns"))
    page = show("fleet", "--state", tmp_path / "states")
    for cluster, roots in [("us", []), ("eu", ["Kustomization flux/base"])]:
        page.get_by_label("Cluster", exact=True).select_option(cluster)
        assert column(page, "Root") == roots
