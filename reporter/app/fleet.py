"""Reads many clusters' stored states. It writes none."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from reporter.app.wiring import plain_name
from reporter.cluster.api import Api
from reporter.cluster.target import find_target
from reporter.config.settings import Settings
from reporter.documents.text import files_below
from reporter.errors import ReporterError, UsageError
from reporter.notify.fleet import Cluster
from reporter.notify.stored import StoredState
from reporter.plain import shown_path
from reporter.rules.reading.redact import safe_name
from reporter.state import Location, codec, parse_location
from reporter.state.configmap import ConfigMapStore
from reporter.state.deployed import USUAL, find_deployed
from reporter.state.file import DRAFT_SUFFIX, LOCK_SUFFIX, FileStore
from reporter.state.s3 import stores_under
from reporter.state.store import SET_ASIDE_SUFFIX, Blob
from reporter.transport.deadline import Deadline

READS_AT_ONCE = 8

T = TypeVar("T")
_Place = tuple[str, Callable[[Deadline], Blob]]


def read_states(
    settings: Settings,
    urls: Sequence[str],
    contexts: Sequence[str],
    deadline: Deadline,
    reduce: Callable[[StoredState], T],
) -> list[T | Cluster]:
    """For each state, returns what `reduce` keeps of it, or a Cluster that says why it cannot be
    read."""
    try:
        locations = [parse_location(url) for url in urls or filter(None, [settings.state])]
    except ValueError as error:
        raise UsageError(f"--state: {error}") from None
    if contexts and not any(location.scheme == "configmap" for location in locations):
        locations = [*locations, USUAL] if urls else [USUAL]
    if not locations:
        raise UsageError("name the states: --state s3://BUCKET/PREFIX/, a directory, or --context")
    places = [
        place
        for location in dict.fromkeys(locations)
        for place in _places(location, settings, contexts, deadline)
    ]
    if not (places or settings.expected_clusters):
        raise ReporterError("no state was found there; check --state")

    def read(place: _Place) -> T | Cluster:
        label, load = safe_name(place[0]), place[1]
        try:
            data = load(deadline).data
            stored = None if data is None else codec.decode(data)
        except ReporterError as error:
            return Cluster(label, "unreadable", problem=str(error))
        if stored is None or not stored.last_run:
            return Cluster((stored and stored.cluster) or label, "never reported")
        return reduce(stored)

    with ThreadPoolExecutor(READS_AT_ONCE) as pool:
        return list(pool.map(read, places))


def _places(
    location: Location, settings: Settings, contexts: Sequence[str], deadline: Deadline
) -> Iterator[_Place]:
    if location.scheme == "s3":
        folder = f"s3://{location.container}/{location.name[: location.name.rfind('/') + 1]}"
        for store in stores_under(location.container, location.name, deadline):
            yield store.name.removeprefix(folder), store.load
    elif location.scheme == "configmap":
        for number, context in enumerate(list(dict.fromkeys(contexts)) or [settings.context], 1):
            load = partial(_load_configmap, location, settings.kubeconfig, context)
            yield plain_name(context) or f"context {number}", load
    else:
        yield from _files(Path(location.name))


def _load_configmap(
    location: Location, kubeconfig: str | None, context: str | None, deadline: Deadline
) -> Blob:
    with Api(find_target(kubeconfig, context)) as api:
        # USUAL itself stands for a state that nobody has named.
        location = find_deployed(api, deadline) if location is USUAL else location
        return ConfigMapStore(api, location.container, location.name).load(deadline)


def _files(root: Path) -> Iterator[_Place]:
    if not root.exists():
        raise UsageError(f"--state: {shown_path(root)} does not exist")
    if not root.is_dir():
        yield root.name, FileStore(root).load
    for path in files_below(root):
        if path.is_file() and path.suffix not in (LOCK_SUFFIX, DRAFT_SUFFIX, SET_ASIDE_SUFFIX):
            yield path.relative_to(root).as_posix(), FileStore(path).load
