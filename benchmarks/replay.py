"""A loopback server that lists given objects from ready pages, so that only the client works."""

import gzip
import json
from urllib.parse import parse_qs, urlsplit

import msgspec

from tests.support.api_proxy import ApiProxy
from tests.support.control_plane import RESOURCES
from tests.support.receiver import answer

PAGE = 500
KINDS_BY_PATH = {f"/apis/{group}/{plural}": kind for kind, (group, plural) in RESOURCES.items()}


class Replay(ApiProxy):
    """Discovery and the state go to the real server."""

    def __init__(self, plane, objects, copies=1):
        super().__init__(plane)
        items = {kind: [] for kind in RESOURCES}
        for n, one in enumerate(objects):
            metadata = one["metadata"] | {"uid": f"uid-{n}", "generation": 1}
            items[one["kind"]].append(msgspec.json.encode(one | {"metadata": metadata}))
        self._pages = {path: _pages(items[kind], copies) for path, kind in KINDS_BY_PATH.items()}

    def accept(self, request):
        url = urlsplit(request.path)
        if url.path not in self._pages:
            return super().accept(request)
        [number] = parse_qs(url.query).get("continue", [0])
        return answer(200, self._pages[url.path][int(number)], Content_Encoding="gzip")

    def listed_paths(self):
        paths = {urlsplit(request.path).path for request in self.requests}
        return sorted(paths & self._pages.keys())


def _pages(items, copies):
    bodies = [b",".join(items[at : at + PAGE]) for at in range(0, len(items), PAGE)]
    count = copies * len(bodies)
    return [_page(bodies[n // copies], n % copies, n, count) for n in range(count)] or [
        _page(b"", 0, 0, 1)
    ]


def _page(body, copy, number, count):
    # Each copy has namespaces of its own, so that its objects are other objects.
    if copy:
        body = body.replace(b'"namespace":"team-', b'"namespace":"copy%d-' % copy)
    metadata = json.dumps({"continue": str(number + 1) if number + 1 < count else ""}).encode()
    return gzip.compress(b'{"items":[%s],"metadata":%s}' % (body, metadata), compresslevel=1)
