"""One kept-alive connection to a URL that is a secret."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import urllib3

from reporter.config.settings import SinkSettings
from reporter.config.values import ConfigPath, Secret
from reporter.errors import UsageError
from reporter.plain import shown_path
from reporter.sinks.base import Sink
from reporter.transport import connections
from reporter.transport.client import Client, Reply
from reporter.transport.deadline import Deadline

MAX_REPLY_BYTES = 256 * 1024
_HEADER_VALUE = re.compile(r"[ -~]*")
_HEADER_NAME = re.compile(r"[-A-Za-z0-9_.]+")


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


class Endpoint:
    def __init__(
        self,
        url: Secret,
        deadline: Deadline,
        *,
        timeout: float,
        proxy: Secret | None = None,
        ca_file: Path | None = None,
        max_reply_bytes: int = MAX_REPLY_BYTES,
    ) -> None:
        address = checked_url(url, deadline)
        self._url = urllib3.util.parse_url(address)._replace(auth=None)
        credentials = connections.url_credentials(address)
        self._headers = urllib3.HTTPHeaderDict(
            urllib3.make_headers(basic_auth=credentials, basic_auth_encoding="utf-8")
        )
        try:
            tls = connections.tls_context(ca_file) if ca_file else None
        except OSError:
            raise UsageError(
                f"ca_file: {shown_path(ca_file or '')} is not the path of a PEM certificate"
            ) from None
        via = checked_url(proxy, deadline) if proxy else connections.proxy_from_environment(address)
        try:
            pools = connections.pool_manager(via, tls, timeout=timeout)
        except ValueError:
            raise UsageError(
                f"the proxy variable does not hold {connections.PROXY_FORMS}"
            ) from None
        self._client = Client(connections.origin(address), pools, timeout, max_reply_bytes)

    def add_header(self, name: str, secret: Secret, deadline: Deadline, prefix: str = "") -> None:
        if not _HEADER_NAME.fullmatch(name):
            raise secret.mistake("not a header name; use letters, digits and dashes")
        if not _HEADER_VALUE.fullmatch(value := secret.reveal(deadline)):
            raise secret.mistake("must be one line of ASCII")
        self._headers[name] = prefix + value

    def request(
        self,
        body: bytes | None,
        deadline: Deadline,
        headers: Mapping[str, str] | None = None,
        method: str = "POST",
        path: str = "",
        query: Mapping[str, object] | None = None,
    ) -> Reply:
        """`path` is added to the URL, unless it already ends so."""
        url = self._url
        if path:
            url = url._replace(path=(url.path or "").rstrip("/").removesuffix(path) + path)
        if query:
            url = url._replace(query=urlencode(query))
        sent = urllib3.HTTPHeaderDict(headers)
        sent.update(self._headers)
        return self._client.request(method, url.url, body, sent, deadline)

    def close(self) -> None:
        self._client.pools.clear()


class HttpSink(Sink):
    endpoint: Endpoint

    def connect(self, url: Secret, deadline: Deadline, ca_file: Path | None = None) -> None:
        self.endpoint = Endpoint(
            url, deadline, timeout=self.settings.timeout, proxy=self.proxy, ca_file=ca_file
        )

    def close(self) -> None:
        if hasattr(self, "endpoint"):
            self.endpoint.close()


@dataclass(frozen=True, kw_only=True)
class OwnServerSettings(SinkSettings):
    url: Secret
    headers: dict[str, Secret] = field(default_factory=dict)
    ca_file: ConfigPath | None = None


class OwnServerSink(HttpSink):
    """For a receiver that the user runs, and which may want any header or a private CA."""

    settings: OwnServerSettings

    def prepare(self, deadline: Deadline) -> None:
        self.connect(self.settings.url, deadline, self.settings.ca_file)
        for name, secret in self.settings.headers.items():
            self.endpoint.add_header(name, secret, deadline)
