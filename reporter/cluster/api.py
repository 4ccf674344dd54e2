"""Raw requests to the Kubernetes API. The client library gives only the credentials."""

import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager
from urllib.parse import urlencode

import urllib3

from reporter.cluster.target import Access, Target
from reporter.errors import ReporterError, TransientError
from reporter.logs import log
from reporter.transport.client import Client, Reply
from reporter.transport.connections import PROXY_FORMS, origin, pool_manager
from reporter.transport.deadline import Deadline
from reporter.transport.retry import raise_if_transient, with_retries

CONNECT_SECONDS = 5
# The API server itself gives up on a request after a minute.
REQUEST_SECONDS = 65
CREDENTIAL_SECONDS = 30
CONNECTIONS = 4


class ApiError(ReporterError):
    """The server refused. `body` can quote objects, so it is never part of the message."""

    def __init__(self, reply: Reply) -> None:
        advice = ": the credentials are expired or invalid; log in again"
        super().__init__(f"{reply}{advice if reply.status == 401 else ''}")
        self.status = reply.status
        self.body = reply.body


class Api(AbstractContextManager["Api"]):
    """Connects on first use. Build one per run, so that rotated credentials are picked up."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._lock = threading.Lock()
        self._connection: tuple[Access, Client] | None = None

    def __exit__(self, *exception: object) -> None:
        if self._connection:
            _, client = self._connection
            client.pools.clear()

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
        with self._lock:
            access, client = self._connection = self._connection or self._connect(deadline)
        url = access.url + path + (f"?{urlencode(query)}" if query else "")
        # Each impersonated group is a line of its own. Names are UTF-8, and urllib3 writes Latin-1.
        sent = urllib3.HTTPHeaderDict(
            [(name, value.encode().decode("latin-1")) for name, value in access.headers]
        )
        sent.update({"Accept": "application/json", "Accept-Encoding": "gzip", **(headers or {})})

        def attempt() -> bytes:
            reply = client.request(method, url, body, sent, deadline)
            log.debug("%s %s: HTTP %d", method, path, reply.status)
            raise_if_transient(str(reply), reply.status, reply.headers)
            if reply.status == 403 and b"cannot impersonate" in reply.body:
                raise ReporterError(
                    f"{reply}: the kubeconfig's user may not act `as` that other one"
                )
            if reply.status >= 300:
                raise ApiError(reply)
            return reply.body

        return with_retries(attempt, deadline)

    def _connect(self, deadline: Deadline) -> tuple[Access, Client]:
        if not deadline.remaining():
            raise TransientError("no time was left to reach the API server")
        access = deadline.call(
            self.target.log_in, timeout=CREDENTIAL_SECONDS, peer="the credential plugin"
        )
        try:
            pools = pool_manager(
                access.proxy,
                access.tls,
                # As with kubectl, the cluster's CA also vouches for the proxy.
                proxy_tls=access.tls,
                server_hostname=access.server_name,
                timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=REQUEST_SECONDS),
                maxsize=CONNECTIONS,
            )
        except ValueError:
            raise ReporterError(
                f"the kubeconfig's proxy-url, or else HTTPS_PROXY, is not {PROXY_FORMS}"
            ) from None
        peer = f"the API server at {origin(access.url)}"
        return access, Client(peer, pools, REQUEST_SECONDS, authorization=access.authorization)
