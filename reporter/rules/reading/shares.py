"""What an object has in common with others. These are hashes, to be compared and no more."""

import re
from functools import lru_cache
from typing import Literal

from reporter.rules.reading.redact import fingerprint

Shared = Literal["destination", "repository", "host"]
Share = tuple[Shared, str]

# Also reads Git's scp form, user@host:path. The user and the password are left out.
_ADDRESS = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?([^/:]*(?::[0-9]+(?=/|$))?)[:/]*(.*)")


@lru_cache(maxsize=4096)
def of_app(destination: str, *repositories: str) -> tuple[Share, ...]:
    shares: list[Share] = [("destination", _hash(destination.rstrip("/")))]
    for host, path in map(_split, repositories):
        shares += [("repository", _hash(f"{host}/{path}")), ("host", _hash(host))]
    return tuple(dict.fromkeys(shares))


@lru_cache(maxsize=4096)
def of_source(url: str) -> tuple[Share, ...]:
    return (("host", _hash(_split(url)[0])),) if url else ()


def _split(url: str) -> tuple[str, str]:
    found = _ADDRESS.match(url.strip().lower())
    return (found[1], found[2].rstrip("/").removesuffix(".git")) if found else ("", "")


def _hash(text: str) -> str:
    return fingerprint(text, length=6)
