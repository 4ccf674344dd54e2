import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from reporter.rules.times import DAY
from tests.support.command import in_process
from tests.support.objects import NOW, app, blocked_app, failing, suspended, waiting
from tests.support.tools import program

HOSTILE = "<img src=x onerror=document.title=1>|[a](b)*c*`d`"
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
def render(world):
    world.config["deep"] = True
    world.put(app("fine"), failing("base"), waiting("web", "base"), suspended(HOSTILE))
    world.run()
    world.put(blocked_app("billing"), app("deploying", "OutOfSync", at=NOW + 9 * DAY))
    world.run(after=9 * DAY)
    world.now += 20 * 3600

    def render(command, output):
        if command == "fleet":
            return in_process("fleet", "--state", world.state, "-o", output).out
        return world.call(command, "-o", output).out

    return render


@pytest.fixture
def show(browser, render, tmp_path):
    def show(command, **options):
        path = tmp_path / "page.html"
        path.write_text(render(command, "html"))
        page = browser.new_page(**options)
        page.on("request", lambda request: show.requests.append(request.url))
        page.on("pageerror", lambda error: show.errors.append(error))
        page.goto(path.as_uri())
        return page

    show.requests, show.errors = [], []
    return show


def column(page, name):
    return page.locator(f'tr:visible td[data-column="{name}"]').all_inner_texts()


@pytest.mark.parametrize("command", ["scan", "digest", "fleet"])
def test_html_is_one_file_that_fits_a_phone_and_keeps_names_as_text(show, command):
    page = show(command, viewport={"width": 360, "height": 740})
    assert (len(show.requests), show.errors) == (1, [])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert f"flux/{HOSTILE}" in column(page, "Object")
    assert page.locator("img").count() == 0
    assert {"✗ blocked", "▲ stale"} <= set(column(page, "State"))
    assert page.locator("#roots li").all_inner_texts() == ["Kustomization/flux/web"]
    assert page.locator("#trend li").count() == (0 if command == "scan" else 14)


def test_the_table_sorts_and_filters(show):
    page = show("digest")
    page.get_by_role("button", name="Open").click()
    assert column(page, "Open") == ["20h", "9d", "9d", "9d"]
    page.get_by_role("button", name="Open").click()
    assert column(page, "Open")[0] == "9d"
    page.get_by_role("searchbox").fill("STALE flux/")
    assert sorted(column(page, "Object")) == ["flux/base", "flux/web"]
    assert page.locator("output").inner_text() == "2 of 4"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast_in_both_schemes(show, scheme):
    def luminance(colour):
        channels = [int(part) / 255 for part in colour[4:-1].split(",")]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.05 + sum(w * c for w, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    page = show("scan", color_scheme=scheme)
    card = luminance(
        page.locator(".card").first.evaluate("e => getComputedStyle(e).backgroundColor")
    )
    assert (card < 0.2) == (scheme == "dark")
    colours = page.locator(".state, .muted, td").evaluate_all(
        "all => all.map(e => getComputedStyle(e).color)"
    )
    assert min(max(card / luminance(c), luminance(c) / card) for c in colours) >= 4.5


@pytest.mark.parametrize("command", ["scan", "digest", "fleet"])
def test_markdown_is_tables_and_keeps_names_as_text(render, command):
    html = MarkdownIt("commonmark").enable("table").render(render(command, "markdown"))
    assert "<td>flux/&lt;img src=x onerror=document.title=1&gt;|[a](b)*c*`d`</td>" in html
    assert "<td>✗ blocked</td>" in html
    assert "Kustomization/flux/base: 1 waiting" in html
