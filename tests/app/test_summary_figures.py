"""The figures of the digest, the fleet and the history, on timelines of real runs."""

import pytest

from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from tests.support.command import in_process
from tests.support.estates import report, unreachable_apps
from tests.support.objects import (
    NOW,
    app,
    failing,
    kustomization,
    merged,
    source,
    suspended,
    waiting,
)
from tests.support.receiver import answer


def digest(world, *flags):
    return world.call("digest", "-o", "json", *flags).json()


def text(world, *flags):
    return world.call("digest", "-o", "text", *flags).out


def history(world, *flags):
    return world.call("history", "-o", "json", *flags).json()


def names(rows):
    return [row["name"] for row in rows]


def fleet(folder, output):
    return in_process(
        "fleet", "--state", folder / "states", "--now", format_time(NOW), "-o", output
    )


def test_days_with_no_run_are_named_and_in_no_figure(world):
    world.put(suspended("spans"), suspended("ends-unseen"), suspended("stays"))
    world.run()
    for _ in range(2):
        world.run(after=DAY)
    world.put(kustomization("ends-unseen"))
    world.run(after=20 * DAY)
    world.put(kustomization("spans"))
    world.run(after=DAY)
    found = history(world, "--since", "23d")
    assert {
        one["name"]: (one["outcome"], one["stuckSeconds"], one["recoverySeconds"])
        for one in found["episodes"]
    } == {
        "spans": ("synced", 3 * DAY, 3 * DAY),
        "ends-unseen": ("synced", 2 * DAY, None),
        "stays": ("open", 3 * DAY, None),
    }
    assert (found["complete"], found["total"]["recovered"]) == (False, 2)
    start, end = format_time(NOW + 2 * DAY), format_time(NOW + 22 * DAY)
    assert found["clusters"][0]["gaps"] == [{"from": start, "to": end, "kind": None}]
    for output in ("text", "markdown", "html"):
        assert f"no scan from {start} to {end}" in world.call("history", "-o", output).out
    assert history(world, "--since", "1d")["complete"]


@pytest.mark.parametrize(
    ("minutes", "gaps"),
    [
        ([5, 5, 60, 5], 0),
        ([5, 5, 65, 5], 1),
        ([240, 240, 480], 0),
        ([1440] * 3, 0),
        ([9000] * 2, 1),
    ],
)
def test_a_slow_schedule_is_no_gap(world, minutes, gaps):
    for after in (0, *minutes):
        world.run(after=after * MINUTE)
    assert len(history(world)["clusters"][0]["gaps"]) == gaps


def test_a_kind_that_cannot_be_read_has_a_gap_of_its_own(live, cluster, proxy, no_backoff):
    cluster.create(suspended("dns"))
    live.run()
    for runs in (1, 3):
        proxy.fail(lambda request: "kustomizations" in request.path, answer(500))
        for _ in range(runs):
            live.run(after=HOUR // 2, code=1)
        proxy.heal()
        live.run(after=HOUR // 2)
    found = live.call("history", "-o", "json").json()
    [gap] = found["clusters"][0]["gaps"]
    assert (gap["kind"], gap["to"]) == ("Kustomization", format_time(live.now))
    assert found["total"]["stuckSeconds"] == 90 * MINUTE


def test_nothing_is_well_while_an_object_is_unknown_and_it_is_named(world, tmp_path):
    estate = app("fine"), app("mystery", "Unknown")
    world.put(*estate)
    world.run()
    found = digest(world)
    assert (found["verdict"], found["allWell"]) == ("1 with no usable status", False)
    assert names(found["unknown"]) == ["mystery"]
    assert "? Application argocd/mystery: no usable status" in text(world)
    world.config["link"] = "https://ui.example.com/{{ cluster }}"
    assert "ui.example.com/prod-eu" in world.call("digest", "-o", "markdown").out
    report(tmp_path, "eu", *estate)
    assert fleet(tmp_path, "json").json()["allWell"] is False
    lines = fleet(tmp_path, "text").out.splitlines()
    assert lines[0] == "Fleet digest: 1 cluster, 1 with objects unknown"
    assert "! eu: 1 synced, 1 unknown; unknown: argocd/mystery" in lines


def test_nothing_is_well_while_an_incident_has_only_pending_members_left(world):
    world.config["deep"] = True
    first, *others = unreachable_apps(4)
    patient = {"metadata": {"annotations": {"drift-reporter/drift-age": "9d"}}}
    world.put(first, *(merged(one, patient) for one in others))
    world.run()
    world.remove(first["metadata"]["name"])
    world.run()
    found = digest(world)
    assert (found["verdict"], found["allWell"]) == ("1 incident", False)
    assert f"(stale: {found['incidents'][0]})" in text(world)
    now = format_time(world.now)
    found = in_process("fleet", "--state", world.state, "--now", now, "-o", "json").json()
    assert (found["verdict"], found["allWell"]) == ("1 cluster, 1 in an incident", False)


def test_nothing_is_well_while_a_kind_is_not_checked(live, cluster, account):
    account.revoke("sources")
    cluster.create(app("fine"))
    live.run()
    found = digest(live)
    assert found["verdict"].startswith("nothing stuck, 1 synced; not checked, for lack of")
    assert (found["allWell"], "GitRepository" in found["notChecked"]) == (False, True)
    found = in_process("fleet", *live.arguments("fleet")[1:], "-o", "json").json()
    assert (found["verdict"], found["allWell"]) == ("1 cluster, 1 not fully checked", False)


def test_a_stopped_controller_is_in_the_headline_and_its_objects_are_named(world):
    world.put(*(app(f"a{n}", status={"reconciledAt": format_time(NOW - DAY)}) for n in range(9)))
    world.run_for(2 * HOUR)
    found = digest(world)
    assert found["verdict"].endswith("seems to have stopped, 9 frozen")
    assert (found["allWell"], names(found["unknown"])[0]) == (False, "a0")


def test_failures_come_before_older_and_more_widespread_pauses(world, tmp_path):
    pauses = [suspended(f"a{n}") for n in range(24)]
    world.put(*pauses)
    world.run()
    world.put(failing("zebra"))
    world.run_for(15 * MINUTE)
    assert names(digest(world)["attention"])[0] == "zebra"
    assert "flux/zebra" in text(world, "--max-rows", "1")
    assert "flux/zebra" in world.call("scan", "-o", "markdown", "--max-rows", "1").out
    report(tmp_path, "eu", *pauses)
    report(tmp_path, "us", *pauses[:2], failing("zebra"))
    found = fleet(tmp_path, "json").json()
    assert (names(found["objects"])[0], names(found["clusters"])) == ("zebra", ["us", "eu"])


def test_an_object_in_many_clusters_says_how_it_is_in_each(tmp_path):
    report(tmp_path, "eu", suspended("dns"), since=3 * DAY)
    report(tmp_path, "us", failing("dns"))
    [row] = fleet(tmp_path, "json").json()["objects"]
    assert [(one["cluster"], one["state"], one["age"]) for one in row["byCluster"]] == [
        ("us", "stale", "10m"),
        ("eu", "blocked", "3d"),
    ]
    assert (
        "stale in 1, blocked in 1 (BuildFailed, Suspended), open up to 3d"
        in fleet(tmp_path, "text").out
    )


def test_shards_are_one_cluster(tmp_path):
    report(tmp_path, "eu", suspended("a"), app("fine"), state="one")
    report(tmp_path, "eu", suspended("b"), state="two")
    found = fleet(tmp_path, "json").json()
    assert found["verdict"] == "1 cluster, 1 with objects stuck"
    assert found["clusters"][0]["summary"] == "1 synced, 2 blocked; 2 shards"
    assert (found["trend"][-1]["count"], found["stuckNow"]) == (2, 2)


def test_an_object_that_two_shards_see_is_listed_once(tmp_path):
    report(tmp_path, "eu", suspended("a"), state="one")
    report(tmp_path, "eu", suspended("a"), state="two")
    [row] = fleet(tmp_path, "json").json()["objects"]
    assert row["clusters"] == ["eu"]


def test_a_root_in_many_clusters_is_one(tmp_path):
    for n in range(4):
        report(tmp_path, f"c{n}", source(), failing("base"), waiting("web", "base"), deep=True)
    page = fleet(tmp_path, "markdown").out
    assert page.count("Kustomization flux/base") == 1
    assert "| 4 clusters: c0, c1, c2, … | 4 waiting | flux/web" in page


def test_a_root_counts_all_that_wait_on_it(world):
    world.config["deep"] = True
    world.put(source(), failing("base"), *(waiting(f"w{n}", "base") for n in range(5)))
    world.run_for(15 * MINUTE)
    world.put(waiting("late", "base", at=world.now))
    world.run()
    world.call("silence", "w0", "--for", "1h")
    assert "; 6 waiting on it" in text(world)
    assert "6 waiting" in world.call("scan", "-o", "markdown").out
    page = world.call("digest", "-o", "markdown").out
    assert ("6 waiting" in page, "; 1 not stuck yet; 1 kept quiet" in page) == (True, True)


@pytest.mark.parametrize("flags", [["-n", "shop"], ["-l", "team=shop"]])
def test_a_digest_of_a_part_holds_nothing_of_the_rest(world, flags):
    ours = {"namespace": "shop", "metadata": {"labels": {"team": "shop"}}}
    world.put(suspended("cart", **ours), suspended("dns"), suspended("mended"))
    world.run()
    world.put(kustomization("mended"))
    world.run()
    found = digest(world, *flags)
    assert found["verdict"].startswith("1 needs a person (only ")
    assert (names(found["attention"]), found["recovered"]) == (["cart"], [])
    assert (found["stuckNow"], found["peak"]) == (1, 0)
    assert "last 14 days" not in text(world, *flags)
    assert "shards" not in world.call("digest", "-o", "text", *flags).err


def test_a_digest_says_when_runs_have_stopped_or_never_were(world):
    world.put(app("fine"))
    assert "no run is on record in the state" in world.call("digest", "-o", "text", code=1).err
    world.run()
    assert digest(world)["allWell"]
    world.now += 3 * DAY
    assert (digest(world)["verdict"], digest(world)["allWell"]) == ("no run for 3d", False)
    del world.config["state"]
    assert digest(world)["verdict"] == "no run is on record"


@pytest.mark.parametrize("flags", [[], ["--since", "1d"]])
def test_only_what_is_well_again_has_recovered(world, flags):
    world.put(*map(suspended, ["mended", "deleted", "again"]))
    world.run()
    world.put(kustomization("mended"), kustomization("again"))
    world.remove("deleted")
    world.run()
    world.put(suspended("again"))
    world.run()
    found = digest(world, *flags)
    assert (names(found["recovered"]), names(found["gone"])) == (["mended"], ["deleted"])
    assert [(row["name"], row["again"]) for row in found["attention"]] == [("again", True)]
    assert "(peak 3, now 1)" in text(world, *flags)


def test_a_digest_of_a_part_counts_its_own_members_and_lists_no_other_silence(world, slack):
    world.put(*(failing(name, namespace="pay") for name in "abcd"), failing("s", namespace="shop"))
    world.run()
    world.call("silence", "pay/*", "--for", "1h")
    text = world.call("digest", "-o", "text", "-n", "shop").out
    assert "Incident: 1 Kustomization failed" in text
    assert "pay" not in text
