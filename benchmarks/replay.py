"""A loopback server that replays the real server's pages, as many times over as is asked."""

import gzip
import json
from urllib.parse import parse_qs, urlsplit

import msgspec

from tests.support.api_proxy import ApiProxy
from tests.support.control_plane import RESOURCES
from tests.support.receiver import answer

KINDS = ("Application", "Kustomization", "HelmRelease")


class Replay(ApiProxy):
    """Discovery and the state go to the real server. With no list version, every run is paged."""

    def __init__(self, plane, copies):
        super().__init__(plane)
        self._pages = {}
        for api_version, plural in map(RESOURCES.get, KINDS):
            path = f"/apis/{api_version}/{plural}"
            items = msgspec.json.decode(
                plane.request("GET", path).data, type=dict[str, msgspec.Raw]
            )["items"]
            items = [bytes(one) for one in msgspec.json.decode(items, type=list[msgspec.Raw])]
            pages = [b",".join(items[at : at + 500]) for at in range(0, len(items), 500)]
            count = copies * len(pages)
            self._pages[path] = [_page(pages[n % len(pages)], n, count) for n in range(count)]

    def accept(self, request):
        url = urlsplit(request.path)
        if url.path not in self._pages:
            return super().accept(request)
        [number] = parse_qs(url.query).get("continue", [0])
        return answer(200, self._pages[url.path][int(number)], Content_Encoding="gzip")


def _page(items, number, count):
    # Each copy has namespaces of its own, so that its objects are other objects.
    items = items.replace(b'"namespace":"team-', b'"namespace":"p%d-' % number)
    metadata = json.dumps({"continue": str(number + 1) if number + 1 < count else ""}).encode()
    return gzip.compress(b'{"items":[%s],"metadata":%s}' % (items, metadata), compresslevel=1)
