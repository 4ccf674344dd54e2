import threading

import pytest

from reporter.errors import TransientError
from reporter.transport.client import Client
from reporter.transport.connections import pool_manager, proxy_from_environment
from reporter.transport.deadline import Deadline
from tests.support.receiver import Receiver, answer, drip
from tests.support.tools import wait_until


def get(receiver, **limits):
    with pool_manager(None, None) as pools:
        client = Client("it", pools, **limits)
        return client.request("GET", receiver.url, None, {}, Deadline(20))


def test_an_abandoned_exchange_leaves_no_thread_behind(serving):
    receiver = serving(Receiver())
    receiver.always = drip
    before = set(threading.enumerate())
    with pytest.raises(TransientError, match="no complete answer"):
        get(receiver, timeout=0.5)
    wait_until(lambda: set(threading.enumerate()) <= before)


def test_a_long_reply_is_not_read_to_its_end(serving):
    receiver = serving(Receiver())
    receiver.always = answer(200, "x" * 10**7)
    assert len(get(receiver, timeout=10, max_reply_bytes=1000).body) < 10**5


@pytest.mark.parametrize(
    ("host", "is_direct"),
    [
        ("a.corp.invalid", True),
        ("me:secret@port.invalid:8443", True),
        ("192.0.2.7", True),
        ("localhost", True),
        ("[::1]:6443", True),
        ("notcorp.invalid", False),
        ("port.invalid:443", False),
        ("198.51.100.7", False),
    ],
)
def test_no_proxy_takes_names_ports_and_networks(monkeypatch, host, is_direct):
    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", ".corp.invalid, port.invalid:8443,192.0.2.0/24")
    proxy = proxy_from_environment(f"https://{host}/x", but_loopback=True)
    assert proxy == (None if is_direct else "http://127.0.0.1:1")
