"""NO_PROXY as Go reads it, so that a value that works for kubectl works here.

Python's libraries each know only some of its forms, and none knows `*.example.com`.
"""

import contextlib
import os
import re
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

_VARIABLES = ("NO_PROXY", "no_proxy")
_LOOPBACK = ("localhost", "127.0.0.0/8", "::1")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_WITH_PORT = re.compile(r"(?:\[(.*)\]|([^:]*)):(\d*)")


def is_exempt(url: str, *, with_loopback: bool = False) -> bool:
    parts = urlsplit(url)
    host, port = parts.hostname or "", str(parts.port or _DEFAULT_PORTS.get(parts.scheme))
    entries = [*_entries(), *(_LOOPBACK if with_loopback else ())]
    return any(_matches(entry, host, port) for entry in entries)


def respell_for_libraries() -> None:
    """boto3 and Apprise read the variables themselves, so these get the forms that they know."""
    if entries := _entries():
        os.environ.update(dict.fromkeys(_VARIABLES, "*" if "*" in entries else ",".join(entries)))


def _entries() -> list[str]:
    value = next(filter(None, map(os.environ.get, _VARIABLES)), "")
    entries = filter(None, map(str.strip, value.lower().split(",")))
    return [entry[1:] if entry.startswith("*.") else entry for entry in entries]


def _matches(entry: str, host: str, port: str) -> bool:
    if entry == "*":
        return True
    if found := _WITH_PORT.fullmatch(entry):
        if found[3] not in ("", port):
            return False
        entry = found[1] or found[2] or ""
    if address := _address(host):
        return _is_within(address, entry)
    name, domain = _in_ascii(host), _in_ascii(entry.removeprefix("."))
    # With a leading dot, an entry stands for the subdomains alone.
    is_itself = name == domain and not entry.startswith(".")
    return bool(domain) and (is_itself or name.endswith(f".{domain}"))


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address


def _is_within(address: IPv4Address | IPv6Address, network: str) -> bool:
    try:
        return address in ip_network(network, strict=False)
    except ValueError:
        return False


def _in_ascii(name: str) -> str:
    with contextlib.suppress(UnicodeError):
        return name.encode("idna").decode()
    return name
