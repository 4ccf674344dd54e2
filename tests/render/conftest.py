import pytest
from playwright.sync_api import sync_playwright

from reporter.rules.times import format_time
from tests.support.command import in_process
from tests.support.tools import program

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
