"""What every store must do."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from reporter.cluster.api import Api
from reporter.cluster.target import find_target
from reporter.state import open_store, parse_location
from reporter.state.store import ConflictError
from reporter.transport.deadline import Deadline
from tests.support.objects import suspended
from tests.support.receiver import Receiver, answer
from tests.support.reporter_account import STATE_PATH, STATE_URL


@pytest.fixture
def soon():
    return Deadline(60)


@pytest.fixture(params=["file", "configmap", "new configmap", "s3"])
def store(request, tmp_path, serving):
    url, api = f"file://{tmp_path}/new/folder/state", None
    if request.param == "s3":
        request.getfixturevalue("aws")("s3").create_bucket(Bucket="drift")
        url = "s3://drift/clusters/prod"
    elif request.param != "file":
        url, kubeconfig = STATE_URL, request.getfixturevalue("live").source_flags[1]
        if request.param == "new configmap":
            plane = request.getfixturevalue("cluster")
            plane.call("DELETE", STATE_PATH)
            kubeconfig = plane.kubeconfig
        api = serving(Api(find_target(str(kubeconfig))))
    return open_store(parse_location(url), lambda: api)


def test_what_is_swapped_in_is_loaded(store, soon):
    stored = store.load(soon)
    assert stored.data is None
    for data in (b"\0\xff first", os.urandom(1024**2)):
        stored = store.swap(stored, data, soon)
        assert store.load(soon).data == stored.data == data


def test_a_swap_over_an_old_version_is_refused(store, soon):
    empty = store.load(soon)
    first = store.swap(empty, b"first", soon)
    store.swap(first, b"second", soon)
    for outdated in (empty, first):
        with pytest.raises(ConflictError):
            store.swap(outdated, b"late", soon)
    assert store.load(soon).data == b"second"


def test_of_many_writers_one_wins(store, soon):
    if store.name.startswith("s3"):
        pytest.skip("moto does not make a conditional write atomic")
    start = store.swap(store.load(soon), b"start", soon)
    with ThreadPoolExecutor(8) as pool:
        writes = [pool.submit(store.swap, start, bytes([n]), soon) for n in range(8)]
    [winner] = [
        write.result() for write in writes if not isinstance(write.exception(), ConflictError)
    ]
    assert store.load(soon).data == winner.data


def test_checking_changes_nothing(store, soon):
    store.check_writable(store.load(soon), soon)
    assert store.load(soon).data is None
    stored = store.swap(store.load(soon), b"kept", soon)
    store.check_writable(stored, soon)
    assert store.swap(stored, b"next", soon).data == b"next"


def test_setting_aside_never_costs_the_write(store, soon):
    broken = store.swap(store.load(soon), os.urandom(700_000), soon)
    fresh = os.urandom(700_000)
    store.swap(broken, fresh, soon, set_aside=True)
    assert store.load(soon).data == fresh


def test_a_reconciler_that_labels_the_configmap_mid_run_costs_no_run(live, cluster, proxy, hook):
    def label(request):
        if request.path == "/apis":
            change = {"metadata": {"labels": {"owner": "flux"}}, "data": {"note": "mine"}}
            cluster.call("PATCH", STATE_PATH, change, content_type="application/merge-patch+json")

    cluster.create(suspended("x"))
    proxy.on_request = label
    live.run()
    assert hook.news() == [("blocked", "x")]
    stored = cluster.call("GET", STATE_PATH)
    assert (stored["metadata"]["labels"], stored["data"]) == ({"owner": "flux"}, {"note": "mine"})


def test_a_missing_configmap_names_the_fix(live, cluster):
    cluster.call("DELETE", STATE_PATH)
    assert "kubectl create configmap drift-reporter-state" in live.run(code=1).err


def test_an_s3_409_is_read_again_and_retried(world, hook, aws, moto_url, serving, monkeypatch):
    """moto never gives this answer, so a proxy in front of it does."""

    def forward(request):
        headers = {name: value for name, value in request.headers.items() if name != "expect"}
        reply = urllib3.request(
            request.method, moto_url + request.path, body=request.body, headers=headers
        )
        return answer(reply.status, reply.data, ETag=reply.headers.get("ETag", ""))

    aws("s3").create_bucket(Bucket="drift")
    proxy = serving(Receiver())
    proxy.accept = forward
    proxy.script = [None, answer(409, "<Error><Code>ConditionalRequestConflict</Code></Error>")]
    monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.origin)
    world.config["state"] = "s3://drift/prod"
    world.put(suspended("x"))
    world.run()
    assert [request.method for request in proxy.requests] == ["GET", "PUT", "GET", "PUT", "PUT"]
    world.run()
    assert hook.news() == [("blocked", "x")]
