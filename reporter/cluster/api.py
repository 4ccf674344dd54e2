"""Raw requests to the Kubernetes API. The client library gives only the credentials."""

import io
import shutil
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple, Self
from urllib.parse import urlencode

import urllib3

from reporter import __version__
from reporter.cluster.target import Access, Target
from reporter.errors import ReporterError, TransientError
from reporter.logs import log
from reporter.transport.connections import PROXY_FORMS, pool_manager
from reporter.transport.deadline import Deadline
from reporter.transport.network import Wire, origin
from reporter.transport.retry import is_transient_status, retry_after_seconds, with_retries

CONNECT_SECONDS = 5
# The API server itself gives up on a request after a minute.
REQUEST_SECONDS = 65
CREDENTIAL_SECONDS = 30
CONNECTIONS = 4


class ApiError(ReporterError):
    """The server refused. `body` can quote objects, so it is never part of the message."""

    def __init__(self, message: str, status: int, body: bytes) -> None:
        super().__init__(message)
        self.status = status
        self.body = body


class _Connection(NamedTuple):
    access: Access
    pools: urllib3.PoolManager
    wire: Wire


class Api:
    """Connects on first use. Build one per run, so that rotated credentials are picked up."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._lock = threading.Lock()
        self._connection: _Connection | None = None
        self._peer = "the API server"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._connection:
            self._connection.wire.close()

    def request(
        self,
        method: str,
        path: str,
        deadline: Deadline,
        *,
        query: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
    ) -> bytes:
        access, pools, wire = self._connect(deadline)
        url = access.url + path + (f"?{urlencode(query)}" if query else "")

        def exchange() -> bytes:
            response = pools.request(
                method,
                url,
                body=body,
                headers=_headers(access, headers or {}, has_body=body is not None),
                retries=False,
                timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=REQUEST_SECONDS),
                redirect=False,
                preload_content=False,
            )
            log.debug("%s %s: HTTP %d", method, path, response.status)
            if response.status >= 300:
                raise self._refusal(response)
            # Inflated in one piece, a page would take twice its size.
            shutil.copyfileobj(response, content := io.BytesIO())
            return content.getvalue()

        return with_retries(
            lambda: wire.exchange(exchange, timeout=REQUEST_SECONDS, deadline=deadline), deadline
        )

    def _connect(self, deadline: Deadline) -> _Connection:
        with self._lock:
            if self._connection is None:
                if not deadline.remaining():
                    raise TransientError("no time was left to reach the API server")
                access = deadline.call(
                    self.target.log_in, timeout=CREDENTIAL_SECONDS, peer="the credential plugin"
                )
                self._peer = f"the API server at {origin(access.url)}"
                options: dict[str, Any] = (
                    {"server_hostname": access.server_name} if access.tls else {}
                )
                if access.tls and (access.proxy or "").startswith("https:"):
                    # As with kubectl, the cluster's CA also vouches for the proxy.
                    options["proxy_ssl_context"] = access.tls
                try:
                    pools = pool_manager(access.proxy, access.tls, maxsize=CONNECTIONS, **options)
                except ValueError:
                    raise ReporterError(
                        f"the kubeconfig's proxy-url, or else HTTPS_PROXY, is not {PROXY_FORMS}"
                    ) from None
                self._connection = _Connection(access, pools, Wire(pools, self._peer))
            return self._connection

    def _refusal(self, response: urllib3.BaseHTTPResponse) -> ReporterError:
        status, body = response.status, response.data
        message = f"{self._peer} answered HTTP {status}"
        if is_transient_status(status):
            wait = retry_after_seconds(response.headers.get("Retry-After"))
            return TransientError(message, status=status, retry_after=wait)
        if status == 401:
            message += ": the credentials are expired or invalid; log in again"
        if status == 403 and b"cannot impersonate" in body:
            return ReporterError(
                f"{message}: the kubeconfig's user may not act `as` that other one"
            )
        return ApiError(message, status, body)


def _headers(access: Access, own: Mapping[str, str], *, has_body: bool) -> urllib3.HTTPHeaderDict:
    # Each impersonated group is a line of its own. Names are UTF-8, and urllib3 writes Latin-1.
    headers = urllib3.HTTPHeaderDict(
        [(name, value.encode().decode("latin-1")) for name, value in access.headers]
    )
    headers["Accept"] = "application/json"
    headers["Accept-Encoding"] = "gzip"
    headers["User-Agent"] = f"drift-reporter/{__version__}"
    if has_body:
        headers["Content-Type"] = "application/json"
    if authorization := access.authorization():
        headers["Authorization"] = authorization
    headers.update(own)
    return headers
