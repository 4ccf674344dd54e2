"""The table of root causes, in a real browser."""

import pytest
from playwright.sync_api import expect

from reporter.rules.times import MINUTE
from tests.support.estates import unreachable_apps
from tests.support.objects import failing, merged, source, suspended, waiting
from tests.support.pages import column, row, titles

COMMANDS = ["scan", "digest", "fleet"]


@pytest.fixture
def two_roots(world):
    def in_namespace(namespace, name, root):
        spec = {"dependsOn": [{"name": root, "namespace": "flux"}]}
        return merged(waiting(name, namespace=namespace), {"spec": spec})

    world.config["deep"] = True
    world.put(source(), failing("base"), failing("network"))
    world.put(*(in_namespace("shop", f"web-{n}", "base") for n in (1, 2, 3, 10)))
    world.put(in_namespace("tools", "wiki", "base"), in_namespace("pay", "ledger", "network"))
    world.run_for(15 * MINUTE)


@pytest.mark.parametrize("command", COMMANDS)
def test_roots_count_as_messages_do_and_lead_to_their_rows(world, show, command):
    depends = {"spec": {"dependsOn": [{"name": "base"}]}}
    world.config |= {"deep": True, "show": ["destination"]}
    world.put(source(), failing("base"), *(waiting(f"w{n}", "base") for n in range(11)))
    world.put(suspended("paused", **depends), merged(failing("own"), depends), *unreachable_apps(4))
    messages = world.run().out + world.run().out + world.run().out
    assert ("11 waiting on it" in messages, "4 apps with the same destination" in messages) == (
        True,
        True,
    )
    assert "11 waiting on it" in world.call("digest", "-o", "text").out

    page = show(command)
    assert column(page, "Root") == ["Kustomization flux/base", "Incident SharedDestination"]
    assert column(page, "Where") == ["prod-eu", "edge, from prod-eu"]
    assert page.locator("h1").inner_text().startswith(("18 need", "1 cluster"))
    page.get_by_role("link", name="11 waiting").click()
    expect(page.locator("output").first).to_have_text("11 of 18")
    assert sorted(column(page, "Object")) == sorted(f"flux/w{n}" for n in range(11))
    page.go_back()
    page.get_by_role("link", name="4 affected").click()
    expect(page.locator("output").first).to_have_text("4 of 18")
    assert column(page, "Object") == [f"argocd/edge-{n}" for n in range(4)]
    assert page.locator("#applied").inner_text().endswith("under Incident SharedDestination")


@pytest.mark.parametrize("command", COMMANDS)
def test_only_roots_with_a_matching_member_are_kept(two_roots, show, command):
    page, base, network = show(command), "Kustomization flux/base", "Kustomization flux/network"
    assert column(page, "Detail")[0] == "shop/web-1, shop/web-2, shop/web-3, …"
    for words, roots in [("WIKI", [base]), ("network", [network]), ("wiki ledger", [])]:
        page.get_by_role("searchbox").fill(words)
        assert column(page, "Root") == roots
    page.get_by_role("button", name="Clear").click()
    page.get_by_label("Namespace").select_option("pay")
    assert column(page, "Root") == [network]
    page.get_by_label("Namespace").select_option("shop")
    assert page.locator('td[data-column="Waiting"]').inner_text() == "5 waiting\n4 of them match"
    # One member must pass all the filters. It is not enough that each filter finds some member.
    page.get_by_role("searchbox").fill("wiki")
    assert column(page, "Root") == []
    page.get_by_role("button", name="Clear").click()
    assert column(page, "Root") == [base, network]
    assert page.get_by_text("of them match").count() == 0


@pytest.mark.parametrize("command", COMMANDS)
def test_under_a_filter_the_roots_follow_the_rows(two_roots, show, command):
    page = show(command, width=360)
    usual = titles(page)
    assert usual[0] == "root-causes"
    page.get_by_role("searchbox").press_sequentially("wiki")
    assert titles(page) == [usual[1], "root-causes"]
    expect(row(page, "tools/wiki")).to_be_in_viewport()
    page.get_by_role("button", name="Clear").click()
    assert titles(page) == usual


@pytest.mark.parametrize("command", COMMANDS)
def test_focus_lands_on_the_rows_that_wait(two_roots, show, command):
    page = show(command, width=360)
    page.get_by_label("Namespace").select_option("tools")
    # The second time, the link leads to where the page already is.
    for _ in range(2):
        page.get_by_role("link", name="5 waiting").press("Enter")
        assert len(column(page, "Object")) == 5
        expect(row(page, "shop/web-1").first).to_be_focused()
        expect(row(page, "shop/web-1").first).to_be_in_viewport()


@pytest.mark.parametrize("command", ["digest", "fleet"])
def test_a_member_that_has_no_row_yet_still_finds_its_root(world, show, command):
    world.config["deep"] = True
    world.put(source(), failing("base"))
    world.run_for(15 * MINUTE)
    world.put(*(waiting(f"late-{n}", "base", at=world.now) for n in range(5)))
    world.run()
    page = show(command)
    page.get_by_role("searchbox").fill("late-4")
    assert (column(page, "Root"), column(page, "Object")) == (["Kustomization flux/base"], [])
    page.get_by_role("link", name="5 waiting").click()
    expect(page.locator('[data-name="root-causes"] tbody tr')).to_be_focused()


def test_a_members_name_stays_text(world, show):
    name = "'><img src=x>&quot;"
    world.config["deep"] = True
    world.put(source(), failing("base"), waiting(name, "base"))
    page = show("scan")
    page.get_by_role("searchbox").fill(name)
    assert (column(page, "Root"), page.locator("img").count()) == (["Kustomization flux/base"], 0)
