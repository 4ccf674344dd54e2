"""What all pages share, in a real browser."""

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect

from reporter.rules.explaining.advice import next_step
from reporter.rules.times import DAY, HOUR, format_time
from tests.support.objects import (
    NOW,
    app,
    blocked_app,
    failing,
    source,
    suspended,
    waiting,
)
from tests.support.pages import column, overflowing, row
from tests.support.receiver import answer

HOSTILE = "<img src=x onerror=document.title=1>|[a](b)*c*`d`"
COMMANDS = ["scan", "digest", "fleet", "history"]
# Finds the matches of a pattern that are drawn on more than one line.
BROKEN_WORDS = """(cells, pattern) => cells.flatMap(cell => {
  const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), broken = [];
  for (let node; node = texts.nextNode();) {
    for (const word of node.data.matchAll(new RegExp(pattern, "g"))) {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
})"""


@pytest.fixture
def estate(world):
    world.config |= {"deep": True, "link": "https://ui.example.com/{{ cluster }}/{{ name }}"}
    world.put(app("fine"), source(), failing("base"), waiting("web", "base"), suspended(HOSTILE))
    world.run()
    world.put(blocked_app("billing"))
    world.run(after=9 * DAY)
    world.now += 20 * HOUR
    world.put(app("deploying", "OutOfSync", at=world.now))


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
        assert overflowing(page) == 0
        assert page.locator(".listing td, h3").evaluate_all(BROKEN_WORDS, r"\w+") == []
        # Each column's values stand under each other, however narrow the screen.
        reasons = page.locator(".listing").first.locator('td[data-column="Reason"]')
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


def test_the_table_sorts_and_searches(estate, show):
    page = show("digest")
    page.get_by_role("button", name="Open").click()
    assert column(page, "Open") == ["9d", "9d", "9d", "20h"]
    page.get_by_role("button", name="Open").click()
    assert column(page, "Open")[0] == "20h"
    page.get_by_role("searchbox").press_sequentially("STALE flux/")
    assert sorted(column(page, "Object")) == ["flux/base", "flux/web"]
    assert page.locator("output").first.inner_text() == "2 of 4"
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


def test_a_command_never_wraps_inside_a_flag(world, show):
    world.put(failing("base"), blocked_app("billing"))
    page = show("scan")
    commands = page.locator("code, .step")
    assert {"-n", "--show-operation"} <= set(" ".join(commands.all_inner_texts()).split())
    for width in range(320, 720, 8):
        page.set_viewport_size({"width": width, "height": 800})
        assert commands.evaluate_all(BROKEN_WORDS, r"(?<!\S)-\S+") == []


@pytest.mark.parametrize("command", COMMANDS)
def test_names_sort_naturally(world, show, command):
    world.put(*(suspended(f"web-{n}", namespace=f"prod-{n}") for n in (10, 2, 1)))
    world.run()
    page, names = show(command), ["prod-1/web-1", "prod-2/web-2", "prod-10/web-10"]
    assert column(page, "Object") == names
    options = page.get_by_label("Namespace").locator("option").all_inner_texts()
    assert options[1:] == ["prod-1", "prod-2", "prod-10"]
    for order in (names, names[::-1]):
        page.get_by_role("button", name="Object").click()
        assert column(page, "Object") == order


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
