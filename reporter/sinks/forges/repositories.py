"""Git addresses, and which of them belong to a forge."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import urlsplit

_SCP_FORM = re.compile(r"(?:[^@/:]+@)?([^@/:]+):(?!//)/?(.*)")
_SEGMENT = re.compile(r"(?!\.+$)[-\w.]{1,255}", re.ASCII)
_PORTS = {"https": 443, "http": 80}
# These serve SSH on port 443, for networks that block port 22.
_SSH_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}


@lru_cache(maxsize=4096)
def plain_url(address: str) -> str:
    """One spelling of an address, without credentials. Empty unless it is HTTP, HTTPS or SSH."""
    address = address.strip()
    if scp := _SCP_FORM.fullmatch(address):
        address = f"ssh://{scp[1]}/{scp[2]}"
    try:
        parts = urlsplit(address)
        host, port = parts.hostname, parts.port
    except ValueError:
        return ""
    path = parts.path.rstrip("/").removesuffix(".git").lower()
    if host and parts.scheme == "ssh":
        return f"ssh://{_SSH_HOSTS.get(host, host)}{path}"
    if host and parts.scheme in _PORTS:
        return f"{parts.scheme}://{host}:{port or _PORTS[parts.scheme]}{path}"
    return ""


@dataclass(frozen=True)
class Repositories:
    """Those that one sink may post to."""

    forge: str
    """The forge's own address, as `plain_url` spells it."""
    globs: Sequence[str]
    has_subgroups: bool = False

    @property
    def _over_ssh(self) -> str:
        host = self.forge.split("/")[2].rpartition(":")[0]
        return f"ssh://{host}"

    def path_of(self, url: str) -> str | None:
        """As in `acme/shop`. None for a repository that is elsewhere, or is not allowed."""
        home = next((one for one in (self.forge, self._over_ssh) if url.startswith(f"{one}/")), "")
        path = url.removeprefix(f"{home}/")
        segments = path.split("/")
        has_depth = len(segments) == 2 or (self.has_subgroups and len(segments) > 2)
        if not (home and has_depth and all(map(_SEGMENT.fullmatch, segments))):
            return None
        return path if any(fnmatchcase(path, glob.lower()) for glob in self.globs) else None

    def canonical(self, url: str) -> str:
        """The same repository has one name, whether an object reads it over HTTPS or SSH."""
        path = self.path_of(url)
        return f"{self.forge}/{path}" if path else url
