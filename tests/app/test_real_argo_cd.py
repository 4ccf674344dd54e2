"""From a Git commit to an alert and a recovery, with a real Argo CD writing the status."""

import time

from tests.support.argo_cd import ArgoCd
from tests.support.control_plane import ControlPlane
from tests.support.tools import wait_until

THRESHOLD_SECONDS = 8
HEALING = {"automated": {"prune": True, "selfHeal": True}}
POLICIES = {
    "fine": HEALING,
    "bad-yaml": HEALING,
    "invalid": HEALING | {"retry": {"limit": 1, "backoff": {"duration": "1s"}}},
    "leftover": {"automated": {"selfHeal": True}},
}


def config_map(name="settings", **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def test_commits_that_break_three_apps_and_then_mend_them(world, hook, pager, tmp_path_factory):
    folder = tmp_path_factory.mktemp
    with ControlPlane(folder("plane")) as plane, ArgoCd(plane, folder("argo")) as argo:
        world.source_flags = ["--kubeconfig", plane.kubeconfig]
        world.config |= {
            "deep": True,
            "digest": False,
            "show": ["diagnosis", "resources", "destination"],
        }
        world.config["destinations"] = {plane.url: "lab"}
        # Waiting is by conditions, so only what is meant to be stale may have a short threshold.
        impatient = {"drift-reporter/drift-age": f"{THRESHOLD_SECONDS}s"}
        good = {f"{name}/all.yaml": [config_map()] for name in POLICIES}
        good["leftover/extra.yaml"] = [config_map("extra")]
        argo.commit(good)
        for name, policy in POLICIES.items():
            argo.create_app(name, syncPolicy=policy)
        for name in POLICIES:
            argo.wait_for(
                name,
                lambda app: app["status"]["sync"]["status"] == "Synced" and "operation" not in app,
            )
        for name in ("bad-yaml", "leftover"):
            argo.patch_app(name, {"metadata": {"annotations": impatient}})
        told = []

        def run_until(count):
            def has_told_enough():
                time.sleep(1)
                world.now = int(time.time())
                world.call("run")
                told.extend(event["data"] | {"type": event["type"][6:]} for event in hook.take())
                return len(told) >= count

            wait_until(has_told_enough, 240)

        run_until(0)
        argo.commit(
            {
                "fine/all.yaml": [config_map(changed="yes")],
                "bad-yaml/all.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: [CANARY\n",
                "invalid/all.yaml": [config_map(**{"CANARY key": "x"})],
                "leftover/extra.yaml": None,
            }
        )
        run_until(3)
        assert {one["name"]: (one["type"], one["reason"], one["diagnosis"]) for one in told} == {
            "bad-yaml": ("stale", "ComparisonError", "RenderFailed"),
            "invalid": ("blocked", "SyncFailed", "InvalidManifest"),
            "leftover": ("blocked", "NeedsPruning", None),
        }
        assert {one["name"]: [it["name"] for it in one["resources"]] for one in told} == {
            "bad-yaml": [],
            "invalid": ["settings"],
            "leftover": ["extra"],
        }
        assert ({one["destination"]["cluster"] for one in told}, len(pager.open)) == ({"lab"}, 3)

        argo.commit(good)
        run_until(6)
        assert [(one["type"], one["outcome"]) for one in told[3:]] == [("resolved", "synced")] * 3
        assert pager.open == {}
        assert b"CANARY" not in b"".join(request.body for request in hook.requests)
