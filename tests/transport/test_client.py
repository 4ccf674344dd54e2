import threading

import pytest

from reporter.errors import TransientError
from reporter.transport.client import Client
from reporter.transport.connections import pool_manager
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
