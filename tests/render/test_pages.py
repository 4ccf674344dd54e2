from itertools import pairwise

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect, sync_playwright

from reporter.rules.explaining.advice import next_step
from reporter.rules.times import DAY, HOUR, format_time
from tests.support.command import in_process
from tests.support.estates import report, unreachable_apps
from tests.support.objects import (
    NOW,
    app,
    blocked_app,
    failing,
    kustomization,
    merged,
    source,
    suspended,
    waiting,
)
from tests.support.receiver import answer
from tests.support.tools import program
from tests.support.world import World

HOSTILE = "<img src=x onerror=document.title=1>|[a](b)*c*`d`"
COMMANDS = ["scan", "digest", "fleet", "history"]
# The words of a cell that take more than one line.
BROKEN_WORDS = """cells => cells.flatMap(cell => {
  const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), broken = [];
  for (let node; node = texts.nextNode();) {
    for (const word of node.data.matchAll(/\\w+/g)) {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
})"""
TEXT_BOXES = """labels => labels.map(label => {
  const range = new Range();
  range.selectNodeContents(label);
  return [range.getBoundingClientRect().left, range.getBoundingClientRect().right];
})"""
QUIET_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        nowhere = "--host-resolver-rules=MAP * ~NOTFOUND"
        browser = playwright.chromium.launch(executable_path=path, args=[*QUIET_FLAGS, nowhere])
        yield browser
        browser.close()


@pytest.fixture
def estate(world):
    world.config |= {"deep": True, "link": "https://ui.example.com/{{ cluster }}/{{ name }}"}
    world.put(app("fine"), source(), failing("base"), waiting("web", "base"), suspended(HOSTILE))
    world.run()
    world.put(blocked_app("billing"))
    world.run(after=9 * DAY)
    world.now += 20 * HOUR
    world.put(app("deploying", "OutOfSync", at=world.now))


@pytest.fixture
def render(world):
    def render(command, output, *flags, code=0):
        if command != "fleet":
            return world.call(command, "-o", output, *flags, code=code).out
        config = world.arguments("run")[2]
        return in_process(
            "fleet", "--config", config, "--now", format_time(world.now), "-o", output, *flags
        ).out

    return render


@pytest.fixture
def show(browser, render, tmp_path):
    def show(command, *flags, width=1280, code=0, **options):
        path = tmp_path / "page.html"
        path.write_text(render(command, "html", *flags, code=code))
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        page.on("request", lambda request: show.requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(path.as_uri())
        return page

    show.requests, errors = [], []
    yield show
    for context in browser.contexts:
        context.close()
    assert errors == []


def column(page, name):
    return page.locator(f'tr:visible td[data-column="{name}"] > .text').all_inner_texts()


def row(page, name, title=None):
    table = page.locator(f'[data-name="{title}"]') if title else page
    return table.locator("tr", has=page.locator('[data-column="Object"] > .text', has_text=name))


@pytest.mark.parametrize("command", COMMANDS)
def test_html_is_one_file_that_fits_any_screen_and_keeps_names_as_text(
    world, estate, show, command
):
    world.put(suspended("reconciliation-observability-exporter", namespace="infrastructure"))
    world.run(after=0)
    page = show(command)
    assert len(show.requests) == 1
    assert f"flux/{HOSTILE}" in column(page, "Object")
    assert page.locator("img").count() == 0
    assert {"✗ blocked", "▲ stale"} <= set(column(page, "State"))
    assert page.locator("#trend li").count() == (15 if command in ("digest", "fleet") else 0)
    for width in (360, 768, 1200):
        page.set_viewport_size({"width": width, "height": 800})
        overflowing = "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
        assert page.locator("html, .card").evaluate_all(overflowing) == 0
        assert page.locator("td, h3").evaluate_all(BROKEN_WORDS) == []
        # Each column's values stand under each other, however narrow the screen.
        reasons = page.locator("#filters + .listing").locator('td[data-column="Reason"]')
        assert (
            len(set(reasons.evaluate_all("all => all.map(e => e.getBoundingClientRect().x)"))) == 1
        )


@pytest.mark.parametrize("command", ["scan", "digest", "fleet"])
def test_a_row_has_its_cause_next_step_command_and_link(estate, show, render, command):
    web = row(show(command), "flux/web")
    assert "cause: Kustomization/flux/base" in web.inner_text()
    assert web.locator(".step").inner_text() == next_step(None, "DependencyNotReady")
    assert web.locator("code").inner_text() == "flux get kustomizations web -n flux"
    assert (
        web.get_by_role("link", name="flux/web").get_attribute("href")
        == "https://ui.example.com/prod-eu/web"
    )

    html = MarkdownIt("commonmark").enable("table").render(render(command, "markdown"))
    assert ">flux/&lt;img src=x onerror=document.title=1&gt;|[a](b)*c*`d`</a>" in html
    assert "<img" not in html
    assert "<td>✗ blocked</td>" in html
    assert '<a href="https://ui.example.com/prod-eu/web">flux/web</a>' in html
    assert "<code>flux get kustomizations web -n flux</code>" in html
    place = "prod-eu (not reporting)" if command == "fleet" else "prod-eu"
    assert f"<td>BuildFailed</td>\n<td>{place}</td>\n<td>1 waiting</td>" in html


@pytest.mark.parametrize("command", ["scan", "digest", "fleet"])
def test_roots_count_as_messages_do_and_lead_to_their_rows(world, show, command):
    depends = {"spec": {"dependsOn": [{"name": "base"}]}}
    world.config |= {"deep": True, "show": ["destination"]}
    world.put(source(), failing("base"), *(waiting(f"w{n}", "base") for n in range(11)))
    world.put(suspended("paused", **depends), merged(failing("own"), depends), *unreachable_apps(4))
    messages = world.run().out + world.run().out + world.run().out
    assert ("11 waiting on it" in messages, "4 apps affected" in messages) == (True, True)
    assert "11 waiting on it" in world.call("digest", "-o", "text").out

    page = show(command)
    assert column(page, "Root") == ["Kustomization flux/base", "Incident SharedDestination"]
    assert column(page, "Where") == ["prod-eu", "edge, from prod-eu"]
    assert page.locator("h1").inner_text().startswith(("18 need", "1 cluster"))
    page.get_by_role("link", name="11 waiting").click()
    expect(page.locator("output").nth(1)).to_have_text("11 of 18")
    assert sorted(column(page, "Object")) == sorted(f"flux/w{n}" for n in range(11))
    page.get_by_role("link", name="4 affected").click()
    expect(page.locator("output").nth(1)).to_have_text("4 of 18")
    assert column(page, "Object") == [f"argocd/edge-{n}" for n in range(4)]
    assert page.locator("#applied").inner_text().endswith("under Incident SharedDestination")


def test_the_table_sorts_and_searches(estate, show):
    page = show("digest")
    page.get_by_role("button", name="Open").click()
    assert column(page, "Open") == ["9d", "9d", "9d", "20h"]
    page.get_by_role("button", name="Open").click()
    assert column(page, "Open")[0] == "20h"
    page.get_by_role("searchbox").press_sequentially("STALE flux/")
    assert sorted(column(page, "Object")) == ["flux/base", "flux/web"]
    assert page.locator("output").last.inner_text() == "2 of 4"
    page.go_back()
    expect(page.locator("output").last).to_have_text("4")


def test_filters_are_exact_and_kept_in_the_url(world, show, browser):
    world.config["show"] = ["destination"]
    world.put(suspended("newsletter", namespace="shop"), failing("tools", namespace="workshop"))
    world.run_for(HOUR)
    world.put(blocked_app("cart", namespace="shop", spec={"destination": {"name": "edge"}}))
    world.run()
    page = show("digest", "--since", "30m")
    for label, value, names in [
        ("State", "stale", ["workshop/tools"]),
        ("Kind", "Application", ["shop/cart"]),
        ("Cluster", "edge", ["shop/cart"]),
    ]:
        page.get_by_label(label, exact=True).select_option(value)
        assert column(page, "Object") == names
        page.get_by_role("button", name="Clear").click()
    page.get_by_label("Namespace").select_option("shop")
    assert column(page, "Object") == ["shop/newsletter", "shop/cart"]
    page.get_by_label("Only new").check()
    assert column(page, "Object") == ["shop/cart"]

    shared = browser.new_page()
    shared.goto(page.url)
    assert column(shared, "Object") == ["shop/cart"]
    assert shared.get_by_label("Namespace").input_value() == "shop"
    shared.goto(page.url.replace("shop", "gone"))
    expect(shared.get_by_text("No row matches")).to_be_visible()
    assert shared.get_by_label("Namespace").input_value() == "gone"
    page.go_back()
    expect(page.get_by_label("Only new")).not_to_be_checked()
    assert column(page, "Object") == ["shop/newsletter", "shop/cart"]


def test_only_a_whole_and_judged_scan_is_an_all_clear(world, show):
    def headline(*flags):
        return show("scan", *flags).locator("h1").inner_text()

    world.put(app("a"), app("b"))
    assert headline() == "nothing is stale or blocked"
    assert headline("-n", "argocd") == "nothing is stale or blocked (only namespace argocd)"
    assert headline("-n", "typo") == "nothing matched (only namespace typo)"
    world.put(*(app(name, status={"reconciledAt": format_time(NOW - DAY)}) for name in "ab"))
    assert headline().endswith("seems to have stopped, 2 frozen")
    world.put(app("a", "Unknown"), app("b", "Unknown"))
    assert headline() == "2 with no usable status"


def test_a_failed_and_a_forbidden_list_are_in_the_headline(
    live, cluster, account, proxy, show, no_backoff
):
    cluster.create(app("fine"))
    proxy.fail(lambda request: "kustomizations" in request.path, answer(500))
    live.run(code=1)
    for command in ("scan", "digest"):
        page = show(command, code=1)
        assert page.locator("h1").inner_text().startswith("1 kind cannot be read")
        assert "its list failed" in page.locator(".kinds").inner_text()
        assert "Kustomization not read" in page.locator(".kinds").inner_text()
    page = show("fleet", *live.source_flags)
    assert page.locator("h1").inner_text().startswith("1 cluster, 1 reporting a fault")
    assert "not read in 1 cluster" in page.locator(".kinds").inner_text()
    proxy.heal()
    account.revoke("gitops")
    # A digest also compares with the state, which could read these once.
    for command, code in [("scan", 0), ("digest", 1)]:
        page = show(command, code=code)
        assert page.locator("h1").inner_text().startswith("3 kinds cannot be read")
        assert page.locator(".kinds").inner_text().count("forbidden") == 3
    live.call("scan", "--fail-on", "empty", code=3)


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


def test_ten_thousand_rows_filter_and_sort_within_a_second(world, show):
    world.put(*(suspended(f"k{n * 7919 % 10_000}", namespace=f"ns{n % 50}") for n in range(10_000)))
    page = show("scan")
    timed = """async ([selector, value]) => {
      const control = document.querySelector(selector), started = performance.now();
      if (value === null) control.click();
      else Object.assign(control, { value }).dispatchEvent(new Event("input", { bubbles: true }));
      await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
      return performance.now() - started;
    }"""
    by_name = "th:nth-child(3) button"
    for step, count, first in [
        ([by_name, None], "10000", "ns0/k0"),
        ([by_name, None], "10000", "ns49/k9981"),
        (["[name=q]", "ns1"], "2200 of 10000", "ns19/k9961"),
        (["[name=namespace]", "ns1"], "200 of 10000", "ns1/k9969"),
        (["[type=reset]", None], "10000", "ns49/k9981"),
    ]:
        assert page.evaluate(timed, step) < 1000
        assert (page.locator("output").inner_text(), column(page, "Object")[0]) == (count, first)
    page.get_by_role("button", name="Show 50 more of 9950").click()
    assert page.locator("tbody tr").count() == 100
    expect(page.locator("tbody tr").nth(50)).to_be_focused()


def test_a_command_is_copied_and_filters_are_cleared_by_keyboard(estate, show):
    page = show("digest")
    row(page, "flux/web").get_by_role("link").focus()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert page.locator(".copy.done").count() == 1
    page.get_by_role("searchbox").press("Control+v")
    assert page.get_by_role("searchbox").input_value() == "flux get kustomizations web -n flux"
    page.get_by_role("button", name="Clear").press("Enter")
    expect(page.get_by_role("button", name="Clear")).to_be_focused()
    assert page.locator("output").last.inner_text() == "4"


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
    assert seen == [["✗ blocked"], ["Suspended"], ["3d"], ["eu"]]
    assert "flux resume kustomization dns" in page.locator(".step").inner_text()
    for figure in ("h1", ".kinds", "#trend"):
        assert "not filtered" in page.locator(figure).inner_text()
    page.get_by_label("State", exact=True).select_option("blocked")
    assert page.get_by_text("not filtered by state").count() == 2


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


def test_a_phones_controls_can_be_tapped(estate, show):
    controls = show("digest", width=360).locator(":is(button, select, a, label, [name=q]):visible")
    sizes = controls.evaluate_all("all => all.map(e => Math.min(e.offsetWidth, e.offsetHeight))")
    assert (len(sizes) > 15, min(sizes)) == (True, 44)


def test_print_has_every_row_as_a_table_and_the_charts(world, show):
    world.put(*(suspended(f"k{n}") for n in range(250)))
    world.run()
    page = show("digest", width=700)
    page.evaluate(
        "addEventListener('beforeprint', () => rows = document.querySelector('tbody').rows.length)"
    )
    assert page.pdf().startswith(b"%PDF")
    assert (page.evaluate("rows"), page.locator("tbody tr").count()) == (250, 50)
    page.emulate_media(media="print")
    expect(page.locator("td").first).to_have_css("display", "table-cell")
    expect(page.locator("#trend i").last).to_have_css("print-color-adjust", "exact")


def test_without_scripts_every_row_is_shown(estate, show):
    page = show("scan", java_script_enabled=False)
    assert (len(column(page, "Object")), page.locator("form:visible").count()) == (5, 0)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast_in_both_schemes(show, estate, scheme):
    def luminance(colour):
        channels = [int(part) / 255 for part in colour[4:-1].split(",")]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.05 + sum(w * c for w, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    page = show("scan", color_scheme=scheme)
    card = luminance(
        page.locator(".card").first.evaluate("e => getComputedStyle(e).backgroundColor")
    )
    assert (card < 0.2) == (scheme == "dark")
    colours = page.locator(".state, .muted, td, a, small").evaluate_all(
        "all => all.map(e => getComputedStyle(e).color)"
    )
    assert min(max(card / luminance(c), luminance(c) / card) for c in colours) >= 4.5
