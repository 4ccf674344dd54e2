import contextlib
import gc
import os
import sys
import threading
import time
from pathlib import Path

import pytest
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from cron.loop import Every, Loop
from reporter import logs
from reporter.app.serve import serve
from reporter.cli.common import wire
from reporter.transport.deadline import Stop
from tests.support.command import finish, start
from tests.support.objects import app, blocked_app, suspended
from tests.support.receiver import Receiver, answer, hang
from tests.support.tools import free_port, wait_until


class Server:
    def __init__(self, world, *flags):
        self.port = free_port()
        self.process = start(
            *world.arguments("serve", "--listen", f"127.0.0.1:{self.port}", *flags)
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def get(self, path):
        with contextlib.suppress(urllib3.exceptions.HTTPError):
            return urllib3.request("GET", f"http://127.0.0.1:{self.port}{path}", retries=False)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(
            wait_until(lambda: self.get("/metrics")).data.decode()
        )
        samples = (sample for family in families for sample in family.samples)
        return next(
            (s.value for s in samples if (s.name, s.labels) == (f"drift_reporter_{name}", labels)),
            0,
        )

    def stop(self):
        self.process.terminate()
        return finish(self.process)


def test_it_runs_at_once_reports_metrics_and_stops_cleanly(world, hook, serving):
    world.put(app("fine"), suspended("x"))
    server = serving(Server(world, "--schedule", "0 0 1 1 *"))
    wait_until(lambda: server.metric("runs_total", result="ok"))
    assert hook.news() == [("blocked", "x")]
    assert server.metric("objects", kind="Kustomization", state="blocked") == 1
    assert server.metric("deliveries_total", sink="hook", result="sent") == 1
    assert abs(server.metric("last_success_timestamp_seconds") - time.time()) < 30
    assert server.metric("run_duration_seconds") > 0
    stuck = 'kind="Kustomization",name="x",namespace="flux",reason="Suspended",state="blocked"'
    assert f"drift_reporter_stuck_seconds{{{stuck}}} 0.0" in server.get("/metrics").data.decode()
    assert [server.get(path).status for path in ("/healthz", "/other")] == [200, 404]
    assert server.stop().code == 0


def test_it_survives_failed_runs_and_picks_up_a_rotated_token_and_secret(
    live, cluster, account, serving
):
    old, new = serving(Receiver()), serving(Receiver())
    old.always = answer(404)
    url, token = live.folder / "url", live.folder / "token"
    url.write_text(old.url)
    token.write_text("CANARY-expired")
    live.source_flags = [
        "--kubeconfig",
        cluster.write_kubeconfig("file", "", user={"tokenFile": str(token)}),
    ]
    live.config["sinks"] = [{"type": "webhook", "url": {"file": url}}]
    cluster.create(blocked_app("x"))
    server = serving(Server(live, "--interval", "200ms"))
    wait_until(lambda: server.metric("runs_total", result="failed") >= 2)
    assert server.get("/healthz").status == 200
    token.write_text(account.token + "\n")
    wait_until(lambda: old.requests)
    url.write_text(new.url)
    wait_until(lambda: server.metric("runs_total", result="ok"))
    result = server.stop()
    assert (result.code, "CANARY" in result.err, len(new.requests)) == (0, False, 1)


def test_sigterm_during_a_hanging_send_releases_the_claim(world, hook, serving):
    world.put(suspended("x"))
    hook.always = hang
    server = serving(Server(world))
    wait_until(lambda: hook.requests)
    started = time.monotonic()
    assert server.stop().code == 0
    assert time.monotonic() - started < 10
    assert world.stored().claim is None


def test_healthz_fails_when_runs_have_stopped(world, serving):
    world.config["deadline"] = "1s"
    server = serving(Server(world, "--interval", "200ms"))
    wait_until(lambda: server.metric("runs_total", result="ok"))
    assert server.get("/healthz").status == 200
    # Opening a pipe that nobody writes to blocks, as a dead network mount would.
    os.mkfifo(world.folder / "pipe")
    (world.folder / "pipe").replace(world.dump)
    wait_until(lambda: server.get("/healthz").status == 503, 20)


def test_two_replicas_do_not_double_post(live, cluster, hook, serving):
    servers = [serving(Server(live, "--interval", "50ms")) for _ in range(2)]
    wait_until(lambda: all(server.metric("runs_total", result="ok") for server in servers))
    for n in range(10):
        cluster.create(blocked_app(f"app-{n}"))
        wait_until(lambda n=n: len(hook.requests) > n)
    wait_until(lambda: sum(server.metric("runs_total", result="yielded") for server in servers))
    assert [server.stop().code for server in servers] == [0, 0]
    assert hook.news() == [("blocked", f"app-{n}") for n in range(10)]


def test_runs_never_overlap():
    running, seen = [], []

    def slow():
        running.append(1)
        time.sleep(0.05)
        seen.append(len(running))
        running.pop()

    with Loop(slow, Every(0.01)):
        wait_until(lambda: len(seen) >= 5)
    assert set(seen) == {1}


def empty_bounded_caches():
    """They fill with the times of runs, but only up to their size."""
    ours = [module for name, module in sys.modules.copy().items() if name.startswith("reporter.")]
    for value in (value for module in ours for value in vars(module).values()):
        if hasattr(value, "cache_parameters") and value.cache_parameters()["maxsize"]:
            value.cache_clear()


@pytest.mark.slow
def test_memory_is_flat_over_a_thousand_runs(live, cluster, hook):
    """Each run opens the real API server and a sink, and one in ten sends an alert."""
    cluster.create(suspended("x"))
    live.config["kinds"] = ["Kustomization"]
    flags = {"config": str(live.arguments("serve")[2]), "kubeconfig": str(live.source_flags[1])}
    stop, runs, held = Stop(), [0], {}

    def new_job():
        runs[0] += 1
        if runs[0] % 10 == 0:
            cluster.call("DELETE", cluster.path_of("Kustomization", "flux", "x"))
            cluster.create(suspended("x"))
            live.call("state", "reset")
            hook.requests.clear()
            hook.accepted.clear()
        if runs[0] in (100, 1000):
            empty_bounded_caches()
            gc.collect()
            held[runs[0]] = (
                sys.getallocatedblocks(),
                threading.active_count(),
                len(list(Path("/dev/fd").iterdir())),
            )
        if runs[0] == 1000:
            stop.request()
        return wire(flags)

    # As the command does. pytest would keep the scheduler's records, which looks like a leak.
    logs.configure()
    serve(new_job, Every(0.01), ("127.0.0.1", 0), 60, stop)
    blocks, threads, files = (
        late - early for early, late in zip(held[100], held[1000], strict=True)
    )
    assert blocks < 900 * 3
    assert max(threads, files) <= 3


@pytest.mark.parametrize(
    "flags",
    [
        ["--schedule", "often"],
        ["--interval", "5"],
        ["--listen", "here"],
        ["--interval", "1m", "--schedule", "@daily"],
    ],
)
def test_a_mistake_ends_it_before_it_starts(world, flags):
    assert flags[0] in world.call("serve", *flags, code=2).err
