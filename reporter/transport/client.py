"""HTTP for the API server and the sinks. It follows no redirect, and quotes no URL or reply."""

import contextlib
import io
import math
import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import urllib3
from urllib3 import exceptions

from reporter import __version__
from reporter.errors import RejectedError, ReporterError, TransientError
from reporter.transport.deadline import Deadline
from reporter.transport.retry import raise_if_transient

REJECTING_STATUSES = (400, 409, 413, 422)


@dataclass(frozen=True)
class Reply:
    peer: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    def __str__(self) -> str:
        return f"{self.peer} answered HTTP {self.status}"

    def check(self) -> None:
        """Raise unless it is a 2xx."""
        raise_if_transient(str(self), self.status, self.headers)
        if self.status in REJECTING_STATUSES:
            raise RejectedError(str(self))
        if 300 <= self.status < 400:
            raise ReporterError(f"{self}, a redirect, which is not followed; use the final URL")
        if not 200 <= self.status < 300:
            raise ReporterError(f"{self}; check the URL and the credentials")

    def check_from(self, service: str) -> None:
        """For an API that never answers with a page, as a login in front of it would."""
        self.check()
        if self.body.lstrip().startswith(b"<"):
            raise ReporterError(f"{self.peer} answered with a web page, not as {service} does")


@dataclass(frozen=True)
class Client:
    peer: str
    pools: urllib3.PoolManager
    timeout: float
    """For a whole exchange. urllib3's own limits are for each read."""
    max_reply_bytes: float = math.inf
    authorization: Callable[[], str | None] = lambda: None

    def request(
        self, method: str, url: str, body: bytes | None, headers: Mapping[str, str], until: Deadline
    ) -> Reply:
        sent = urllib3.HTTPHeaderDict(headers)
        sent.setdefault("User-Agent", f"drift-reporter/{__version__}")
        if body:
            sent.setdefault("Content-Type", "application/json")
        cleanup = contextlib.ExitStack()

        def exchange() -> Reply:
            if authorization := self.authorization():
                sent["Authorization"] = authorization
            response = self.pools.request(
                method, url, body, headers=sent, redirect=False, preload_content=False
            )
            cleanup.callback(_hang_up, response)
            # Inflated in one piece, a page would take twice its size.
            content = io.BytesIO()
            try:
                for chunk in response.stream(decode_content="Accept-Encoding" in sent):
                    content.write(chunk)
                    if content.tell() >= self.max_reply_bytes:
                        response.close()
                        break
            except exceptions.ProtocolError:
                # A sink needs no whole reply, and would send again what its status has taken.
                if self.max_reply_bytes == math.inf:
                    raise
            return Reply(self.peer, response.status, response.headers, content.getvalue())

        try:
            with cleanup:
                return until.call(exchange, timeout=self.timeout, peer=self.peer)
        except (exceptions.HTTPError, OSError) as error:
            raise _explain(error, self.peer) from None


def _hang_up(response: urllib3.BaseHTTPResponse) -> None:
    """Ends the thread of an abandoned exchange. urllib3 refuses if the reply is complete."""
    with contextlib.suppress(OSError, RuntimeError, ValueError):
        response.shutdown()


def _explain(error: Exception, peer: str) -> ReporterError:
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
