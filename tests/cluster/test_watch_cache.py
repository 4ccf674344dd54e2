"""A run lists from the watch cache, and never sees an older picture than the run before."""

import shutil
from urllib.parse import parse_qs, urlsplit

import pytest

from reporter.rules.times import DAY, MINUTE
from tests.support.api_proxy import ApiProxy
from tests.support.control_plane import ControlPlane
from tests.support.objects import blocked_app, kustomization, suspended
from tests.support.receiver import answer, drop
from tests.support.tools import wait_until

pytestmark = pytest.mark.usefixtures("no_backoff")

PATH = "/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations"


def origin_of(request):
    """Where a list of Kustomizations is answered from."""
    url = urlsplit(request.path)
    query = parse_qs(url.query)
    if url.path != PATH or query.get("limit") == ["1"]:
        return None
    return "cache" if "resourceVersion" in query else "etcd"


def lists(world, proxy, *flags, **options):
    proxy.requests.clear()
    world.run(*flags, **options)
    return list(filter(None, map(origin_of, proxy.requests)))


def cached_names(plane):
    items = plane.call("GET", f"{PATH}?resourceVersion=0")["items"]
    return [item["metadata"]["name"] for item in items]


def freeze_cache(cluster, proxy):
    """From now on the cache's answers are those of a server that has stopped following etcd."""
    frozen = cluster.request("GET", PATH).data
    proxy.fail(lambda request: origin_of(request) == "cache", answer(200, frozen))


def test_runs_use_the_cache_of_an_idle_kind_and_etcd_hourly(live, cluster, proxy, hook):
    cluster.create(suspended("web"))
    # Writes to another kind take etcd's revision past anything that this cache will reach.
    cluster.create(blocked_app("billing"))
    assert lists(live, proxy) == ["etcd"]
    hour = [lists(live, proxy) for _ in range(12)]
    assert hour == [["cache"]] * 10 + [["etcd"], ["cache"]]
    assert len(hook.news()) == 2


def test_changes_and_deletions_arrive_through_the_cache(live, cluster, proxy, hook):
    cluster.create(suspended("old"))
    live.run()
    hook.take()
    cluster.create(suspended("new"))
    cluster.call("DELETE", cluster.path_of("Kustomization", "flux", "old"))
    wait_until(lambda: cached_names(cluster) == ["new"])
    assert lists(live, proxy) == ["cache"]
    assert sorted(hook.news()) == [("blocked", "new"), ("resolved", "old")]


@pytest.mark.parametrize(
    ("config", "flags", "origin"),
    [
        ({"consistent": True}, [], "etcd"),
        ({"cached": False}, [], "etcd"),
        ({}, ["--consistent"], "etcd"),
        ({}, ["--no-cached"], "etcd"),
        ({"cached": True}, [], "cache"),
        ({}, ["--cached"], "cache"),
    ],
)
def test_the_origin_can_be_fixed(live, proxy, config, flags, origin):
    live.config |= config
    assert [lists(live, proxy, *flags) for _ in range(2)] == [[origin]] * 2


@pytest.mark.parametrize("change", ["a change", "a creation", "a deletion"])
def test_a_lagging_server_undoes_nothing(live, cluster, proxy, hook, change):
    cluster.create(suspended("doomed"), kustomization("web"))
    live.run()
    freeze_cache(cluster, proxy)
    if change == "a change":
        cluster.patch("Kustomization", "flux", "web", {"spec": {"suspend": True}})
    elif change == "a creation":
        cluster.create(suspended("new"))
    else:
        cluster.call("DELETE", cluster.path_of("Kustomization", "flux", "doomed"))
    hook.take()
    assert lists(live, proxy, after=55 * MINUTE) == ["etcd"]
    assert len(hook.news()) == 1
    assert lists(live, proxy) == ["cache", "etcd"]
    assert hook.news() == []
    proxy.heal()
    assert lists(live, proxy) == ["cache"]
    assert hook.news() == []


@pytest.mark.parametrize(
    "behaviour",
    [
        answer(504, Retry_After=1),
        answer(410),
        answer(429),
        drop,
        answer(200, '{"items": []}'),
        answer(200, '{"items": [], "metadata": {"resourceVersion": "opaque"}}'),
        answer(200, '{"items": [{"metadata": {"name": "web"}},'),
    ],
)
def test_any_doubt_about_the_cache_falls_back_at_once(live, cluster, proxy, hook, behaviour):
    cluster.create(suspended("web"))
    live.run()
    proxy.fail(lambda request: origin_of(request) == "cache", behaviour)
    assert lists(live, proxy) == ["cache", "etcd"]
    assert hook.news() == [("blocked", "web")]


def test_a_wider_selector_does_not_inherit_a_bookmark(live, proxy):
    live.run("-l", "team=shop")
    assert [lists(live, proxy) for _ in range(2)] == [["etcd"], ["cache"]]


def test_an_etcd_that_is_restored_to_an_earlier_revision(world, hook, serving, tmp_path):
    (tmp_path / "plane").mkdir()
    plane = serving(ControlPlane(tmp_path / "plane"))
    plane.install_crds(["Kustomization"])
    proxy = serving(ApiProxy(plane))
    kubeconfig = plane.write_kubeconfig("proxied", plane.admin_token, server=proxy.origin)
    world.source_flags = ["--kubeconfig", kubeconfig]
    data, backup = plane.folder / "etcd", tmp_path / "backup"

    def restore():
        shutil.rmtree(data)
        shutil.copytree(backup, data)

    def lose_an_object(name):
        plane.create(*(kustomization(f"{name}-{n}") for n in range(50)), suspended(name))
        wait_until(lambda: name in cached_names(plane))
        world.run()
        assert lists(world, proxy) == ["cache"]
        assert hook.news() == [("blocked", name)]
        plane.restart("etcd", meanwhile=restore)

    plane.create(kustomization("web"))
    plane.restart("etcd", meanwhile=lambda: shutil.copytree(data, backup))

    # As Kubernetes asks, the API server is restarted too. It then lacks the bookmark's version.
    lose_an_object("first")
    plane.restart("kube-apiserver")
    wait_until(lambda: plane.serves("Kustomization"))
    assert lists(world, proxy) == ["cache", "etcd"]
    assert hook.news() == [("resolved", "first")]

    # Without a restart, its cache goes on showing what etcd no longer holds.
    lose_an_object("second")
    assert "second" in cached_names(plane)
    assert "restart the API servers" in world.run().err
    assert hook.news() == [("resolved", "second")]
    assert lists(world, proxy) == ["etcd"]
    assert hook.news() == []
    world.run(after=DAY)
    assert lists(world, proxy)[-1] == "etcd"
    assert hook.news() == []
