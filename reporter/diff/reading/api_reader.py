"""The few things that the diff asks of an API server. None of them changes the cluster."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import quote

from reporter.cluster.api import Api, ApiError
from reporter.cluster.target import find_target
from reporter.diff.objects import Ref
from reporter.diff.paths import Object, list_at, mapping_at, text_at
from reporter.errors import ReporterError, TransientError
from reporter.transport.deadline import Deadline

REQUEST_SECONDS = 120
PAGE_SIZE = 250
_QUOTED_MANAGER = re.compile(r'conflict with "(.*?)"')


class Refused(ReporterError):
    """The server refused one object. Others may still be readable."""


class Cluster(Api):
    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        super().__init__(find_target(kubeconfig, context))
        self.was_chosen = bool(kubeconfig or context)
        self._resources = cache(self._discover)
        self.schemas = cache(self._fetch_schemas)

    def read(self, path: str, **query: str) -> Object | None:
        try:
            return self._object("GET", path, query=query)
        except ApiError as error:
            if error.status == 404:
                return None
            if error.status == 401:
                raise
            reason = "access is forbidden" if error.status == 403 else str(error)
            raise Refused(f"cannot read {path}: {reason}") from None

    def resource(self, ref: Ref) -> Object | None:
        """What discovery says about a kind, or None if it is not served."""
        return self._resources(ref.api_version).get(ref.kind)

    def get(self, ref: Ref) -> Object | None:
        return self.read(self._path(ref)) if self.resource(ref) else None

    def each(self, kind: Ref, **selectors: str) -> Iterator[Object]:
        """List a kind in the namespace of `kind`, or in all of them if it has none."""
        query = {"limit": str(PAGE_SIZE)} | selectors
        while self.resource(kind):
            page = self.read(self._path(kind), **query)
            for item in list_at(page, "items"):
                yield item | {"apiVersion": kind.api_version, "kind": kind.kind}
            query["continue"] = text_at(page, "metadata", "continue")
            if not query["continue"]:
                return

    def dry_run(self, ref: Ref, manifest: Object, manager: str) -> tuple[Object, list[Object]]:
        """The object as a forced server-side apply would leave it, and what it would take over."""
        try:
            try:
                return self._apply(ref, manifest, manager, force=False), []
            except ApiError as error:
                if error.status != 409:
                    raise
                return self._apply(ref, manifest, manager, force=True), _conflicts(error)
        except ApiError as error:
            raise Refused(f"the dry run was refused: {_reason(ref, error)}") from None
        except TransientError as error:
            if error.status != 500:
                raise
            raise Refused(
                "the dry run failed with HTTP 500, as it does for an unknown or mistyped field "
                "or a failing webhook; --mode three-way --explain shows unknown fields"
            ) from None

    def _apply(self, ref: Ref, manifest: Object, manager: str, *, force: bool) -> Object:
        return self._object(
            "PATCH",
            self._path(ref),
            query={"dryRun": "All", "fieldManager": manager, "force": str(force).lower()},
            headers={"Content-Type": "application/apply-patch+yaml"},
            body=json.dumps(manifest, ensure_ascii=False).encode(),
        )

    def _object(self, method: str, path: str, **options: Any) -> Object:
        reply = _decode(self.request(method, path, Deadline(REQUEST_SECONDS), **options))
        if not reply:
            raise ReporterError(f"the reply to {path} is not a Kubernetes object")
        return reply

    def _discover(self, api_version: str) -> dict[str, Object]:
        resources = list_at(self.read(_root(api_version)), "resources")
        return {entry["kind"]: entry for entry in resources if "/" not in entry["name"]}

    def _fetch_schemas(self, api_version: str) -> Object:
        try:
            document = self.read("/openapi/v3" + _root(api_version))
        except Refused:
            return {}
        return mapping_at(document, "components", "schemas")

    def _path(self, ref: Ref) -> str:
        steps = ["namespaces", ref.namespace] if ref.namespace else []
        steps += [self._resources(ref.api_version)[ref.kind]["name"], ref.name]
        return "/".join([_root(ref.api_version), *(quote(s, safe=":") for s in steps if s)])


def _root(api_version: str) -> str:
    return f"/{'apis' if '/' in api_version else 'api'}/{quote(api_version)}"


def _decode(body: bytes) -> Object:
    try:
        return mapping_at(json.loads(body))
    except ValueError:
        return {}


def _conflicts(error: ApiError) -> list[Object]:
    return [
        {"field": text_at(cause, "field"), "manager": found[1]}
        for cause in list_at(_decode(error.body), "details", "causes")
        if (found := _QUOTED_MANAGER.match(text_at(cause, "message")))
    ]


def _reason(ref: Ref, error: ApiError) -> str:
    if ref.is_secret:
        # The server and its webhooks quote values, in any encoding.
        return f"HTTP {error.status} (the message is withheld for a Secret)"
    return text_at(_decode(error.body), "message") or str(error)
