import signal
import threading
import time

import pytest

from reporter.rules.times import DAY, MINUTE
from tests.support.command import as_process, finish, start
from tests.support.objects import blocked_app, kustomization, picking, stalled, suspended
from tests.support.receiver import answer, hang
from tests.support.tools import wait_until

# Where the run is signalled: at which request, and whether that request takes effect first.
MOMENTS = {
    "before the record": ("PUT", 1, False),
    "after the record": ("PUT", 1, True),
    "during the first send": ("POST", 1, False),
    "after the first send": ("POST", 1, True),
    "before the mark": ("PUT", 2, False),
    "after the mark": ("PUT", 2, True),
}


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=["SIGKILL", "SIGTERM"])
def test_a_signal_loses_nothing(live, cluster, proxy, hook, number, moment):
    method, ordinal, lands = MOMENTS[moment]
    receiver = proxy if method == "PUT" else hook
    cluster.create(blocked_app("a"), blocked_app("b"))

    def strike(request):
        if (
            sum(one.method == method for one in receiver.requests) != ordinal
            or request.method != method
        ):
            return None
        reply = receiver.accept(request) if lands else None
        process.send_signal(number)
        time.sleep(0.2)
        return reply or (answer(503) if number == signal.SIGKILL else None)

    receiver.on_request = strike
    process = start(*live.arguments("run"))
    result = finish(process)
    assert (result.code == -signal.SIGKILL) == (number == signal.SIGKILL)
    assert "Traceback" not in result.err
    receiver.on_request = lambda request: None
    live.has_run = True

    is_claimed = number == signal.SIGKILL and moment not in ("before the record", "after the mark")
    assert ("another run holds the state" in live.run(after=MINUTE).out) == is_claimed
    live.run()
    live.run()
    events = hook.take()
    assert sorted({(event["data"]["name"], event["id"]) for event in events}) == [
        (name, next(e["id"] for e in events if e["data"]["name"] == name)) for name in "ab"
    ]
    repeats = {"after the first send": 1, "before the mark": 2}.get(moment, 0)
    assert len(events) == 2 + (repeats if number == signal.SIGKILL else 0)


def test_sigterm_during_the_scan_ends_the_run_at_once(live, proxy, hook):
    proxy.fail(lambda request: "/applications" in request.path, hang)
    process = start(*live.arguments("run"))
    wait_until(lambda: any("/applications" in request.path for request in proxy.requests))
    process.terminate()
    started = time.monotonic()
    result = finish(process)
    assert time.monotonic() - started < 3
    assert (result.code, result.err) == (1, "error: stopped before anything was recorded or sent\n")
    assert not any(request.method == "PUT" for request in proxy.requests)


def test_a_hanging_sink_does_not_keep_the_others_from_being_marked(world, hook, slack):
    world.put(suspended("x"))
    hook.always = hang
    process = start(*world.arguments("run"))
    wait_until(lambda: world.state.exists() and world.standing("x")["slack"] == "sent")
    process.kill()
    finish(process)
    hook.always, world.has_run = None, True
    world.run()
    assert (len(slack.take()), len(hook.take())) == (1, 1)


@pytest.mark.parametrize("store", ["configmap", "file"])
def test_eight_runs_at_once_send_everything_once(live, cluster, proxy, hook, slack, store):
    if store == "file":
        live.config["state"] = str(live.state)
    cluster.create(*(blocked_app(f"app-{n}") for n in range(10)))
    # Discovery comes after the state is read, so all eight hold the same version.
    all_have_read = threading.Barrier(8, timeout=90)
    proxy.on_request = lambda request: (
        all_have_read.wait() and None if request.path == "/apis" else None
    )
    arguments = live.arguments("run")
    results = list(map(finish, [start(*arguments) for _ in range(8)]))
    assert [result.code for result in results] == [0] * 8
    assert sum("this scan is discarded" in result.out for result in results) == 7
    assert (len(hook.requests), len(slack.requests)) == (10, 1)


def test_a_silence_added_while_a_run_is_sending_survives_and_so_do_the_marks(world, hook):
    world.put(suspended("x"))
    hook.on_request = lambda _: as_process(*silence).code and None
    silence = world.arguments("silence", "other", "--for", "1h")
    world.run()
    world.run()
    assert len(hook.requests) == 1
    assert [one.pattern for one in world.stored().silences] == ["other"]


def test_a_claim_from_a_wrong_clock_is_void(world, hook):
    world.put(suspended("x"))
    hook.always = hang
    process = start(*world.arguments("run"))
    wait_until(lambda: hook.requests)
    process.kill()
    finish(process)
    hook.always, world.has_run = None, True
    assert "sent 1 blocked" in world.run(after=-DAY).out


def test_a_page_that_was_sent_and_never_marked_is_closed_after_days_of_outage(world, pager):
    world.run()
    world.put(stalled("x"))
    pager.on_request = lambda request: pager.accept(request) and hang
    process = start(*world.arguments("run"))
    wait_until(lambda: pager.open)
    process.kill()
    finish(process)
    pager.on_request = lambda request: answer(403)
    world.put(kustomization("x"))
    world.run(code=1)
    world.run(code=1, after=3 * DAY)
    pager.on_request = lambda request: None
    world.run()
    assert pager.open == {}


@pytest.fixture
def many_channels(world, bot):
    world.config["sinks"][0]["channels"] = ["team-*"]
    for n in range(100):
        picked = picking(f"team-{n}")
        world.put(suspended(f"k{n}", metadata=picked))
    return bot


def test_sigterm_repeats_nothing_in_any_of_many_channels(world, many_channels, monkeypatch):
    process = start(*world.arguments("run"))
    wait_until(lambda: len(many_channels.requests) > 45)
    process.terminate()
    finish(process)
    assert len(many_channels.requests) < 55
    monkeypatch.setattr("reporter.sinks.slack.SECONDS_APART", 0)
    world.run()
    assert (
        len({one["channel"] for one in many_channels.take()}) == len(many_channels.requests) == 100
    )


def test_sending_stops_once_the_state_cannot_be_written(world, many_channels):
    def spoil(request):
        world.state.with_name("state.tmp").mkdir(exist_ok=True)

    many_channels.on_request = spoil
    assert "sending stops" in world.run(code=1, runner=as_process).err
    # The burst of 40, and four a second until the first checkpoint.
    assert len(many_channels.requests) < 60
