import pytest

from reporter.rules.explaining.advice import next_step
from reporter.rules.times import DAY, MINUTE
from tests.support.objects import NEW, NOW, OLD, app, blocked_app, failing, release, suspended


def test_text(world):
    world.put(
        app(
            "search",
            "OutOfSync",
            namespace="shop",
            at=NOW - 4 * MINUTE,
            status={"sync": {"revision": OLD}},
        ),
        blocked_app("billing", namespace="shop", at=NOW - 6 * DAY),
        app("fine"),
        failing(
            "base", namespace="flux-system", at=NOW - 3 * DAY, status={"lastAttemptedRevision": NEW}
        ),
        suspended("dns", namespace="edge"),
        release("cache"),
    )
    assert world.call("scan", "--drift").out.splitlines() == [
        "GITOPS DRIFT  (advisory — reconciler-reported; threshold 1h; no repo URLs)",
        "  Argo CD (argoproj.io/v1alpha1)",
        "    Application     1 synced, 1 pending, 1 blocked",
        "      ✗ shop/billing  OutOfSync 4c1d9e2, last synced 6d ago (auto-sync off)",
        "      · shop/search   OutOfSync 77ab03f, last synced 4m ago",
        "  Flux (kustomize.toolkit.fluxcd.io/v1, helm.toolkit.fluxcd.io/v2)",
        "    Kustomization   1 stale, 1 blocked",
        "      ✗ flux-system/base  attempted 4c1d9e2, applied 77ab03f, not ready 3d: BuildFailed",
        "      ✗ edge/dns          suspended",
        "    HelmRelease     1 synced",
    ]
    assert not world.state.exists()


def test_json(world):
    world.put(blocked_app("billing"), app("fine"))
    report = world.call("scan", "-o", "json", "--drift-age", "90m").json()
    assert report | {"kinds": report["kinds"][0]} == {
        "schema": 1,
        "cluster": "prod-eu",
        "time": "2026-06-01T12:00:00Z",
        "threshold": "1h30m",
        "scope": {
            "namespaces": [],
            "selector": None,
            "kinds": [],
            "narrowed": False,
            "summary": "all namespaces",
        },
        "verdict": "1 needs a person",
        "empty": False,
        "stopped": [],
        "notChecked": [],
        "kinds": {
            "reconciler": "Argo CD",
            "kind": "Application",
            "apiVersion": "argoproj.io/v1alpha1",
            "status": "ok",
            "counts": {"synced": 1, "pending": 0, "stale": 0, "blocked": 1, "unknown": 0},
            "objects": [
                {
                    "namespace": "argocd",
                    "name": "billing",
                    "state": "blocked",
                    "reason": "AutoSyncOff",
                    "revision": "4c1d9e2",
                    "detail": "OutOfSync 4c1d9e2, last synced 1h ago (auto-sync off)",
                    "cause": None,
                    "command": "argocd app get argocd/billing --show-operation",
                    "commit": "4c1d9e2",
                    "nextStep": next_step(
                        None, "AutoSyncOff", "Application", "argocd", "billing"
                    ).replace("`", ""),
                    "link": None,
                    "commitLink": None,
                    "runbook": None,
                }
            ],
        },
    }


def test_the_row_cap_is_for_display_only(world):
    world.put(*(blocked_app(f"app-{n}") for n in range(25)))
    text = world.call("scan").out
    assert (text.count("✗"), "… +5 more" in text, "25 blocked" in text) == (20, True, True)
    assert world.call("scan", "--max-rows", 0).out.count("✗") == 25
    assert len(world.scan()) == 25


def test_drift_fails_the_command_only_on_request(world):
    world.put(blocked_app("x"))
    world.call("scan", "--fail-on", "stale")
    world.call("scan", "--fail-on", "stale,blocked", code=3)
    world.call("scan", "--fail-on", "blocked", "--fail-on", "unknown", code=3)
    assert "--fail-on" in world.call("scan", "--fail-on", "stael", code=2).err


def test_namespaces_and_selectors_narrow_a_file(world):
    labelled = {"labels": {"team": "shop", "tier": "1"}}
    world.put(blocked_app("a", metadata=labelled), blocked_app("b"), suspended("c"))
    assert set(world.scan("-n", "flux", "-n", "other")) == {"c"}
    for selector in ("team=shop", "team", "team in (shop, web),tier==1", "tier>0"):
        assert set(world.scan("-l", selector)) == {"a"}
    for selector in ("team!=shop", "!team", "team notin (shop)"):
        assert set(world.scan("-l", selector)) == {"b", "c"}


@pytest.mark.parametrize("output", ["text", "json", "markdown", "html"])
@pytest.mark.parametrize("command", ["scan", "digest"])
def test_every_format_states_a_narrow_scope_and_when_nothing_matched(world, command, output):
    def report(*flags):
        return world.call(command, "-o", output, *flags).out

    world.put(app("fine"), suspended("dns"))
    world.run()
    assert "nothing matched (only namespace typo)" in report("-n", "typo")
    assert "nothing matched (only selector team=none)" in report("-l", "team=none")
    assert " (only namespaces argocd, web)" in report("-n", "argocd,web")
    assert "nothing matched" not in report("-n", "argocd")
    assert "(only" not in report()
    world.config["kinds"] = ["Kustomization"]
    assert "1 needs a person (only kind Kustomization)" in report()


def test_a_pipeline_can_refuse_a_scan_that_matched_nothing(world):
    world.put(app("fine"))
    world.call("scan", "--fail-on", "empty,blocked")
    world.call("scan", "-n", "typo", "--fail-on", "blocked")
    assert world.call("scan", "-n", "typo", "--fail-on", "empty", "-o", "json", code=3).json()[
        "empty"
    ]
