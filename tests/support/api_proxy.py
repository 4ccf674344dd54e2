"""Stands between the reporter and the real API server, to watch requests and inject faults."""

import urllib3

from tests.support.receiver import Receiver, answer

_FORWARDED = ("authorization", "accept", "content-type")


class ApiProxy(Receiver):
    def __init__(self, plane, tls=None):
        super().__init__(tls)
        self._plane = plane

    def fail(self, matches, behaviour, times=float("inf")):
        """Give the behaviour to requests that match, or to as many as `times`."""
        left = [times]

        def intercept(request):
            if left[0] and matches(request):
                left[0] -= 1
                return behaviour
            return None

        self.on_request = intercept

    def heal(self):
        self.on_request = lambda request: None

    def accept(self, request):
        reply = self._plane.http.request(
            request.method,
            self._plane.url + request.path,
            body=request.body or None,
            headers={name: request.headers[name] for name in _FORWARDED if name in request.headers},
            timeout=urllib3.Timeout(60),
        )
        return answer(reply.status, reply.data, Content_Type="application/json")
