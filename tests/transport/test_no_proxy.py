import socket

import pytest

from reporter.transport.aws import Service
from reporter.transport.connections import proxy_from_environment
from tests.support.objects import suspended
from tests.support.receiver import Receiver

PROXY = "http://127.0.0.1:1"
# NO_PROXY, the hosts that it exempts, and those that it does not.
CASES = [
    ("*.corp.invalid", "a.corp.invalid a.b.corp.invalid:6443", "corp.invalid notcorp.invalid"),
    (".corp.invalid", "a.corp.invalid", "corp.invalid notcorp.invalid"),
    ("corp.invalid", "corp.invalid A.Corp.invalid", "notcorp.invalid corp.invalid.example"),
    (" a.invalid , *.B.invalid,", "a.invalid x.b.invalid", "c.invalid"),
    ("a.invalid,*", "b.invalid 192.0.2.7", ""),
    ("*corp.invalid", "", "corp.invalid a.corp.invalid"),
    ("a.invalid:8443", "me:secret@a.invalid:8443 b.a.invalid:8443", "a.invalid a.invalid:443"),
    ("*.a.invalid:443", "b.a.invalid b.a.invalid:443", "b.a.invalid:8443"),
    ("192.0.2.9/24", "192.0.2.7 [::ffff:192.0.2.7]", "198.51.100.7 a.invalid [2001:db8::7]"),
    ("192.0.2.7:6443,.100.7", "192.0.2.7:6443", "192.0.2.7 198.51.100.7"),
    ("2001:db8::/64", "[2001:db8::7]:6443", "[2001:db8:1::7]"),
    ("2001:db8::7,[2001:db8::8]:443", "[2001:db8:0::7] [2001:db8::8]", "[2001:db8::8]:6443"),
    ("*.b\u00fccher.invalid", "a.xn--bcher-kva.invalid", "a.bucher.invalid"),
    (":443,.,a/b,[]:,..", "localhost 127.0.0.2 [::1]:6443", "a.invalid a.invalid. 192.0.2.7"),
]


@pytest.mark.parametrize("variable", ["NO_PROXY", "no_proxy"])
@pytest.mark.parametrize(("value", "direct", "proxied"), CASES)
def test_it_is_matched_as_go_does(monkeypatch, variable, value, direct, proxied):
    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:1")
    monkeypatch.setenv(variable, value)
    wanted = dict.fromkeys(direct.split()) | dict.fromkeys(proxied.split(), PROXY)
    found = {one: proxy_from_environment(f"https://{one}/x", but_loopback=True) for one in wanted}
    assert found == wanted


def test_the_variable_in_capitals_wins(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", PROXY)
    monkeypatch.setenv("NO_PROXY", "a.invalid")
    monkeypatch.setenv("no_proxy", "b.invalid")
    assert [proxy_from_environment(f"https://{one}.invalid") for one in "ab"] == [None, PROXY]


@pytest.fixture
def proxy_for_all_but_corp(monkeypatch, serving):
    """Every name under corp.invalid is loopback, and no other name resolves."""
    look_up, proxy = socket.getaddrinfo, serving(Receiver())

    def to_loopback(host, *rest, **options):
        assert host == "127.0.0.1" or host.endswith(".corp.invalid")
        return look_up("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", to_loopback)
    monkeypatch.setenv("HTTP_PROXY", proxy.origin)
    monkeypatch.setenv("NO_PROXY", "*.corp.invalid")
    monkeypatch.setenv("no_proxy", "")
    return proxy


@pytest.mark.parametrize(("sink", "scheme"), [("webhook", "http"), ("apprise", "json")])
def test_sinks_honour_a_wildcard(world, serving, proxy_for_all_but_corp, sink, scheme):
    target = serving(Receiver())
    world.config["sinks"] = [{"type": sink, "url": f"{scheme}://a.corp.invalid:{target.port}/x"}]
    world.put(suspended("x"))
    world.run()
    assert (len(target.requests), proxy_for_all_but_corp.requests) == (1, [])


def test_the_aws_sdk_honours_a_wildcard(monkeypatch, serving, proxy_for_all_but_corp):
    target = serving(Receiver())
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://sqs.corp.invalid:{target.port}")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "test")
    Service("sqs", region="eu-west-1").client.list_queues()
    assert (len(target.requests), proxy_for_all_but_corp.requests) == (1, [])
