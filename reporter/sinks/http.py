"""One kept-alive connection to one URL. It follows no redirect and quotes no reply."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit, urlunsplit

import urllib3

from reporter import __version__
from reporter.config.values import Secret
from reporter.errors import ReporterError, TransientError, UsageError
from reporter.plain import shown_path
from reporter.sinks.base import RejectedError, Sink
from reporter.transport.connections import (
    PROXY_FORMS,
    pool_manager,
    proxy_from_environment,
    tls_context,
    url_credentials,
)
from reporter.transport.deadline import Deadline
from reporter.transport.network import Wire, origin
from reporter.transport.retry import is_transient_status, retry_after_seconds

MAX_REPLY_BYTES = 256 * 1024
REJECTING_STATUSES = (400, 409, 413, 422)
_HEADER_VALUE = re.compile(r"[ -~]*")
_HEADER_NAME = re.compile(r"[-A-Za-z0-9_.]+")


@dataclass(frozen=True)
class Reply:
    peer: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    def check(self, token: str = "") -> None:
        """Raise unless it is a 2xx. `token` is a known error word, the only text that is echoed."""
        message = f"{self.peer} answered HTTP {self.status}" + (f" ({token})" if token else "")
        if is_transient_status(self.status):
            raise TransientError(
                message,
                status=self.status,
                retry_after=retry_after_seconds(self.headers.get("Retry-After")),
                may_have_arrived=self.status in (502, 504),
            )
        if self.status in REJECTING_STATUSES:
            raise RejectedError(message)
        if 300 <= self.status < 400:
            raise ReporterError(f"{message}, a redirect, which is not followed; use the final URL")
        if not 200 <= self.status < 300:
            raise ReporterError(f"{message}; check the URL and the credentials")

    def check_from(self, service: str) -> None:
        """For an API that never answers with a page, as a login in front of it would."""
        self.check()
        if self.body.lstrip().startswith(b"<"):
            raise ReporterError(f"{self.peer} answered with a web page, not as {service} does")


def checked_url(secret: Secret, deadline: Deadline) -> str:
    url = secret.reveal(deadline)
    try:
        parts = urlsplit(url)
        urllib3.util.parse_url(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"[\s\\]", url) or not url.isprintable():
        raise secret.mistake("not a URL; it must start with https:// or http:// and name a host")
    return url


def checked_headers(headers: Mapping[str, Secret], deadline: Deadline) -> dict[str, str]:
    for name, secret in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise secret.mistake("not a header name; use letters, digits and dashes")
    return {name: header_value(secret, deadline) for name, secret in headers.items()}


def header_value(secret: Secret, deadline: Deadline) -> str:
    if not _HEADER_VALUE.fullmatch(value := secret.reveal(deadline)):
        raise secret.mistake("must be one line of ASCII")
    return value


class Endpoint:
    def __init__(
        self,
        url: Secret,
        deadline: Deadline,
        *,
        timeout: float,
        proxy: Secret | None = None,
        ca_file: Path | None = None,
        headers: Mapping[str, str] | None = None,
        path: str = "",
    ) -> None:
        """`path` is added to the URL, unless it already ends so."""
        address = checked_url(url, deadline)
        parts = urlsplit(address)
        full_path = parts.path.rstrip("/").removesuffix(path) + path if path else parts.path
        self._url = urlunsplit(
            parts._replace(netloc=parts.netloc.rpartition("@")[2], path=full_path)
        )
        self._peer = origin(address)
        self._timeout = timeout
        self._headers = urllib3.HTTPHeaderDict(
            urllib3.make_headers(
                user_agent=f"drift-reporter/{__version__}",
                basic_auth=url_credentials(address),
                basic_auth_encoding="utf-8",
            )
        )
        self._headers.update(headers or {})
        try:
            context = tls_context(ca_file) if ca_file else None
        except OSError:
            raise UsageError(
                f"ca_file: {shown_path(ca_file or '')} is not the path of a PEM certificate"
            ) from None
        via = checked_url(proxy, deadline) if proxy else proxy_from_environment(address)
        try:
            self._manager = pool_manager(via, context)
        except ValueError:
            raise UsageError(f"the proxy variable does not hold {PROXY_FORMS}") from None
        self._wire = Wire(self._manager, self._peer)

    def request(
        self,
        body: bytes | None,
        deadline: Deadline,
        headers: Mapping[str, str] | None = None,
        method: str = "POST",
    ) -> Reply:
        sent = urllib3.HTTPHeaderDict({"Content-Type": "application/json"} if body else {})
        sent.update(headers or {})
        sent.update(self._headers)

        def exchange() -> Reply:
            response = self._manager.urlopen(
                method,
                self._url,
                body=body,
                headers=sent,
                timeout=self._timeout,
                retries=False,
                redirect=False,
                preload_content=False,
                decode_content=False,
            )
            data = response.read(MAX_REPLY_BYTES)
            if len(data) == MAX_REPLY_BYTES:
                response.close()
            response.release_conn()
            return Reply(self._peer, response.status, response.headers, data)

        return self._wire.exchange(exchange, timeout=self._timeout, deadline=deadline)

    def close(self) -> None:
        self._wire.close()


class HttpSink(Sink):
    endpoint: Endpoint

    def connect(
        self,
        url: Secret,
        deadline: Deadline,
        *,
        ca_file: Path | None = None,
        headers: Mapping[str, str] | None = None,
        path: str = "",
    ) -> None:
        self.endpoint = Endpoint(
            url,
            deadline,
            timeout=self.settings.timeout,
            proxy=self.proxy,
            ca_file=ca_file,
            headers=headers,
            path=path,
        )

    def close(self) -> None:
        if hasattr(self, "endpoint"):
            self.endpoint.close()
