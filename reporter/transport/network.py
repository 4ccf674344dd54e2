"""What the API client and the sinks share on top of urllib3."""

import contextlib
import socket
import ssl
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import urllib3
from urllib3 import exceptions

from reporter.errors import ReporterError, TransientError
from reporter.transport.deadline import Deadline

T = TypeVar("T")


def origin(url: str) -> str:
    """The part of a URL that may be printed."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


class Wire:
    """Bounds whole exchanges on a pool manager, and words their failures without the URL."""

    def __init__(self, manager: urllib3.PoolManager, peer: str) -> None:
        self._manager = manager
        self._peer = peer
        self._sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()
        self._lock = threading.Lock()
        pools: dict[str, Any] = manager.pool_classes_by_scheme
        manager.pool_classes_by_scheme = {
            scheme: self._tracking(pool) for scheme, pool in pools.items()
        }

    def _tracking(self, pool: Any) -> Any:
        sockets, lock, base = self._sockets, self._lock, pool.ConnectionCls

        def connect(connection: Any) -> None:
            base.connect(connection)
            if isinstance(connection.sock, socket.socket):
                with lock:
                    sockets.add(connection.sock)

        connection_class = type(base.__name__, (base,), {"connect": connect})
        return type(pool.__name__, (pool,), {"ConnectionCls": connection_class})

    def exchange(self, work: Callable[[], T], *, timeout: float, deadline: Deadline) -> T:
        try:
            return deadline.call(work, timeout=timeout, peer=self._peer)
        except (exceptions.HTTPError, OSError) as error:
            raise self._explain(error) from None

    def close(self) -> None:
        """Hang up, which also ends the threads of abandoned exchanges."""
        with self._lock:
            sockets = list(self._sockets)
        for open_socket in sockets:
            with contextlib.suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)
        self._manager.clear()

    def _explain(self, error: Exception) -> ReporterError:
        peer = self._peer
        if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in error.args):
            return ReporterError(f"the TLS certificate of {peer} is not trusted; check the CA")
        if isinstance(error, exceptions.SSLError):
            return TransientError(f"TLS with {peer} failed", may_have_arrived=True)
        if isinstance(error, exceptions.ProxyError) and "failed: 407" in str(error):
            return ReporterError(f"the proxy to {peer} wants a valid user and password (HTTP 407)")
        if isinstance(error, exceptions.ProxyError) or str(error).startswith("SOCKS"):
            return TransientError(f"the proxy did not connect us to {peer}")
        if isinstance(error, exceptions.NameResolutionError):
            return TransientError(f"the name of {peer} does not resolve")
        if isinstance(error, exceptions.ConnectTimeoutError):
            return TransientError(f"cannot connect to {peer}")
        if isinstance(error, exceptions.TimeoutError | TimeoutError):
            return TransientError(f"{peer} did not answer in time", may_have_arrived=True)
        return TransientError(f"{peer} dropped the connection", may_have_arrived=True)
