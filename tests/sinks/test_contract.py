"""What every sink must do. A new sink fails here until it has a line in DESTINATIONS."""

import time
from dataclasses import dataclass, field
from urllib.parse import unquote_plus

import pytest

from reporter.sinks import SINK_TYPES
from reporter.transport.retry import ATTEMPTS
from tests.support.objects import suspended
from tests.support.receiver import (
    PagerDuty,
    Receiver,
    SlackApi,
    SlackWebhook,
    answer,
    drip,
    drop,
    hang,
)
from tests.support.tools import free_port

pytestmark = pytest.mark.usefixtures("no_backoff")


class Sns(Receiver):
    def accept(self, request):
        super().accept(request)
        return answer(200, "<PublishResponse><PublishResult/></PublishResponse>")


@dataclass
class Destination:
    receiver: type
    settings: object
    is_chat: bool = False
    max_bytes: int = 20_000
    cannot: set = field(default_factory=set)


DESTINATIONS = {
    "webhook": Destination(Receiver, lambda r: {"url": r.url, "headers": {"X-Key": "CANARY"}}),
    "slack": Destination(SlackWebhook, lambda r: {"url": r.url}, True, 40_000),
    "slack bot": Destination(
        SlackApi, lambda r: {"api_url": r.url, "token": r.TOKEN, "channel": "#x"}, True, 40_000
    ),
    "alertmanager": Destination(
        Receiver, lambda r: {"url": r.url.replace("//", "//me:CANARY@")}, max_bytes=512_000
    ),
    "pagerduty": Destination(PagerDuty, lambda r: {"url": r.url, "routing_key": r.ROUTING_KEY}),
    "apprise": Destination(
        Receiver,
        lambda r: {"url": f"json://127.0.0.1:{r.port}/CANARY"},
        True,
        cannot={"Retry-After"},
    ),
    "sns": Destination(Sns, lambda r: {"topic_arn": "arn:aws:sns:us-east-1:123456789012:t"}),
    "sqs": Destination(Receiver, lambda r: {"queue_url": f"{r.origin}/123456789012/q"}),
}


def test_every_sink_is_covered():
    tested_apart = {"stdout", "github", "gitlab", "gitea"}
    assert {name.split()[0] for name in DESTINATIONS} | tested_apart == set(SINK_TYPES)


@pytest.fixture(params=DESTINATIONS)
def destination(request):
    return request.param.split()[0], DESTINATIONS[request.param]


@pytest.fixture
def receiver(destination, world, serving, monkeypatch):
    sink_type, wanted = destination
    receiver = serving(wanted.receiver())
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "CANARY-aws")
    monkeypatch.setenv("AWS_ENDPOINT_URL", receiver.origin)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    sink = {"type": sink_type, "name": "it", "first_run": "announce"}
    world.config["sinks"] = [sink | wanted.settings(receiver)]
    world.put(suspended("x"))
    # Pauses never make an incident, so each is an event of its own.
    world.config["notify_after"] = {"Suspended": 0}
    return receiver


def run(world, code=0):
    """`World.call` refuses any CANARY, which every secret and reply here holds."""
    return world.run("--log-level", "debug", code=code)


@pytest.mark.parametrize(
    "passing", [answer(500, "CANARY"), answer(503, "<html>CANARY"), answer(429), drop]
)
def test_a_transient_failure_is_retried_in_the_same_run(world, receiver, passing):
    receiver.script = [passing]
    run(world)
    assert (len(receiver.requests), len(receiver.accepted)) == (2, 1)


@pytest.mark.parametrize(
    ("status", "attempts"),
    [(503, ATTEMPTS), (401, 1), (403, 1), (404, 1), (410, 1), (302, 1), (307, 1)],
)
def test_a_lasting_failure_is_bounded_and_keeps_the_alert(world, receiver, status, attempts):
    receiver.always = answer(status, "CANARY", Location=f"{receiver.origin}/moved")
    assert "sink 'it'" in run(world, code=1).err
    assert [request.method for request in receiver.requests] == ["POST"] * attempts
    assert not any("moved" in request.path for request in receiver.requests)
    receiver.always = None
    run(world)
    assert world.standing("x") == {"it": "sent"}
    assert len(receiver.accepted) == 1


def test_retry_after_is_honoured_but_never_past_the_deadline(world, receiver, destination):
    if "Retry-After" in destination[1].cannot:
        pytest.skip("the library does not pass the header on")
    times = []
    receiver.on_request = lambda request: times.append(time.monotonic())
    receiver.script = [answer(429, Retry_After=1), answer(429, Retry_After=3600.0)]
    run(world, code=1)
    assert len(times) == 2
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize("slow", [hang, drip])
def test_each_attempt_has_a_time_limit(world, receiver, slow):
    world.config["sinks"][0]["timeout"] = "500ms"
    receiver.script = [slow]
    run(world)
    assert len(receiver.accepted) >= 1
    assert len(receiver.requests) >= 2


def test_nobody_listening(world, receiver, destination, monkeypatch):
    port = free_port()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
    sink = world.config["sinks"][0]
    sink |= {k: v.replace(str(receiver.port), str(port)) for k, v in sink.items() if "url" in k}
    run(world, code=1)
    assert world.standing("x") == {"it": "queued"}


def test_size_limits(world, receiver, destination):
    world.config["cluster"] = "c" * 100
    world.put(*(suspended(f"{n:03}" + "&" * 250, namespace="n" * 63) for n in range(100)))
    run(world)
    assert max(len(request.body) for request in receiver.requests) <= destination[1].max_bytes
    assert len(receiver.requests) == len(receiver.accepted)
    if destination[1].is_chat:
        assert len(receiver.requests) == 1
        assert b" more" in receiver.requests[0].body


def test_names_stay_text(world, receiver, destination):
    world.objects.clear()
    world.put(suspended('x"\\ <!channel> @everyone [a](b) \x1b[31m\nend'))
    run(world)
    [request] = receiver.accepted
    sent = unquote_plus(request.body.decode()) if destination[0] == "sns" else str(request.json())
    assert "[31m?end" in sent
    assert "x1b" not in sent
    if destination[1].is_chat:
        assert "<!channel>" not in sent
    if destination[0] == "apprise":
        assert "@everyone" not in sent
        assert "](" not in sent


def test_a_preview_shows_the_alert_and_no_secret(world, receiver):
    assert "flux" in world.run("--dry-run").out
    assert receiver.requests == []
