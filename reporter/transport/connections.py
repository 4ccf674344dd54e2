"""Proxies and TLS, set up in the same way for the API server and for the sinks."""

import ssl
import urllib.request
from pathlib import Path
from ssl import SSLContext
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3
from urllib3.contrib.socks import SOCKSProxyManager

from reporter.transport.no_proxy import is_exempt

PROXY_FORMS = "an http://, https:// or socks5:// URL"


def tls_context(
    ca_file: str | Path | None = None, ca_data: str | None = None, *, verify: bool = True
) -> SSLContext:
    """Trusts the given authority, or else the system's. Raises OSError if it is not PEM."""
    context = ssl.create_default_context(cafile=ca_file or None, cadata=ca_data or None)
    # As in Go: the chain and the name are verified, but an older CA may lack key identifiers,
    # which Python demands from 3.13 on, and a trusted certificate need not be a root.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def origin(url: str) -> str:
    """The part of a URL that may be printed."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def url_credentials(url: str) -> str | None:
    parts = urlsplit(url)
    return f"{unquote(parts.username)}:{unquote(parts.password or '')}" if parts.username else None


def proxy_from_environment(url: str, *, but_loopback: bool = False) -> str | None:
    proxy = urllib.request.getproxies_environment().get(urlsplit(url).scheme)
    if not proxy or is_exempt(url, with_loopback=but_loopback):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def pool_manager(
    proxy: str | None, tls: SSLContext | None, proxy_tls: SSLContext | None = None, **options: Any
) -> urllib3.PoolManager:
    """Raises ValueError if the proxy is not one of PROXY_FORMS."""
    # Without cert_reqs, urllib3 would set the context's mode back to its own default.
    options |= {"ssl_context": tls, "cert_reqs": tls and tls.verify_mode, "retries": False}
    if proxy is None:
        return urllib3.PoolManager(**options)
    parts = urlsplit(proxy)
    if not parts.hostname:
        raise ValueError
    if parts.scheme in ("socks5", "socks5h", "socks4", "socks4a"):
        # As with kubectl, the proxy resolves the name: often only it can.
        address = origin(proxy).replace("socks5://", "socks5h://")
        username, password = (one and unquote(one) for one in (parts.username, parts.password))
        return SOCKSProxyManager(address, username, password, **options)
    headers = urllib3.make_headers(
        proxy_basic_auth=url_credentials(proxy), proxy_basic_auth_encoding="utf-8"
    )
    options["proxy_ssl_context"] = proxy_tls
    return urllib3.ProxyManager(origin(proxy), proxy_headers=headers, **options)
