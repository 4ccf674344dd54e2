"""From a merged pull request to its status and comment, with a real Gitea and a real Argo CD."""

import time

import pytest

from tests.support.argo_cd import ArgoCd
from tests.support.commits import BAD, failed_sync
from tests.support.control_plane import ControlPlane
from tests.support.gitea import Gitea

MANIFEST = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {version: '%d'}\n"
BROKEN = "apiVersion: v1\nkind: ConfigMap\nmetadata: [CANARY\n"


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with Gitea(tmp_path_factory.mktemp("gitea")) as gitea:
        # These are the least rights that the manual gives.
        gitea.reporters_token = gitea.token("write:repository,write:issue")
        yield gitea


@pytest.fixture(autouse=True)
def _sink(world, gitea):
    world.config |= {"deep": True, "digest": False, "show": ["diagnosis", "file"]}
    world.sink(gitea, "gitea", token=gitea.reporters_token, repositories=["acme/*"])


def test_a_pull_request_that_does_not_render_and_its_fix(world, gitea, tmp_path_factory):
    folder = tmp_path_factory.mktemp
    good = gitea.push("web/all.yaml", MANIFEST % 1)
    with ControlPlane(folder("plane")) as plane, ArgoCd(plane, folder("argo")) as argo:
        world.source_flags = ["--kubeconfig", plane.kubeconfig]

        def run_when(condition):
            argo.refresh("web")
            argo.wait_for("web", condition)
            world.now = int(time.time())
            world.call("run")

        def has_deployed(commit):
            return lambda app: (
                app["status"]["history"][-1]["revision"] == commit
                and app["status"]["sync"]["status"] == "Synced"
                and "operation" not in app
            )

        source = {"repoURL": f"{gitea.url}/acme/shop.git", "path": "web", "targetRevision": "main"}
        argo.create_app("web", source=source, syncPolicy={"automated": {}})
        run_when(has_deployed(good))
        assert "accepts the token" in world.call("check", "--send-test").out

        request, bad = gitea.merge("web/all.yaml", BROKEN)
        run_when(lambda app: app["status"]["conditions"])
        [status], [comment] = gitea.statuses(bad), gitea.comments(request)
        assert (status["status"], status["context"]) == (
            "failure",
            "drift-reporter/prod-eu/Application/argocd/web",
        )
        assert "manifests do not render" in status["description"]
        for words in ("does not deploy at this commit", "`all.yaml:3`", f"deploy is {good[:7]}"):
            assert words in comment
        assert "CANARY" not in comment

        _, fix = gitea.merge("web/all.yaml", MANIFEST % 2)
        run_when(has_deployed(fix))
        [comment] = gitea.comments(request)
        assert f"was mended by {fix[:7]}" in comment
        assert (gitea.statuses(bad), gitea.statuses(fix)) == ([status], [])


@pytest.mark.usefixtures("no_backoff")
def test_a_commit_that_gitea_lacks_is_given_up_and_holds_up_nothing(world, gitea):
    pushed, url = gitea.push("direct.txt", "x"), f"{gitea.url}/acme/shop"
    world.put(failed_sync("a", BAD, url=url), failed_sync("b", pushed, url=url))
    assert "2 rejected" in world.run(code=1).out
    assert [one["status"] for one in gitea.statuses(pushed)] == ["failure"]
    assert "nothing new to send" in world.run().out


def test_the_comment_alone_needs_no_right_to_push(world, gitea):
    request, commit = gitea.merge("other.txt", "x")
    token = gitea.token("read:repository,write:issue")
    world.config["sinks"][0] |= {"token": token, "status": False}
    world.put(failed_sync("web", commit, url=f"{gitea.url}/acme/shop"))
    world.run()
    assert ["argocd/web" in one for one in gitea.comments(request)] == [True]
