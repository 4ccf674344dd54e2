"""State stores: where the state is kept between runs."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from reporter.cluster.api import Api
from reporter.documents.text import expand_home
from reporter.state.configmap import ConfigMapStore
from reporter.state.file import FileStore
from reporter.state.s3 import S3Store
from reporter.state.store import StateStore

_CONFIGMAP = re.compile(r"([a-z0-9][-a-z0-9]*)/([a-z0-9][-a-z0-9.]*)")
_S3 = re.compile(r"([a-z0-9][-a-z0-9.]*)/?(.*)")
_MAX_NAME = 255
_FORMS = "write configmap://NAMESPACE/NAME, file:///PATH or s3://BUCKET/KEY"


class Location(NamedTuple):
    scheme: str
    container: str
    name: str


def parse_location(url: str) -> Location:
    """A bare path is a file. Raises ValueError with the fix."""
    scheme, separator, rest = url.partition("://")
    if not separator:
        if url.startswith(("configmap:", "s3:", "file:")):
            raise ValueError(_FORMS)
        scheme, rest = "file", url
    # If someone gives a file's text or a key in place of a path, every error would repeat it.
    is_path = rest.isprintable() and all(len(part) <= _MAX_NAME for part in rest.split("/"))
    if scheme == "file" and rest and is_path:
        return Location(scheme, "", str(expand_home(rest).absolute()))
    pattern = {"configmap": _CONFIGMAP, "s3": _S3}.get(scheme)
    if not (pattern and (found := pattern.fullmatch(rest))):
        raise ValueError(_FORMS)
    return Location(scheme, *found.groups())


def open_store(location: Location, connect: Callable[[], Api]) -> StateStore:
    if location.scheme == "configmap":
        return ConfigMapStore(connect(), location.container, location.name)
    if location.scheme == "s3":
        return S3Store(location.container, location.name)
    return FileStore(Path(location.name))
