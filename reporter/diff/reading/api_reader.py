"""The few things that the diff asks of an API server. None of them changes the cluster."""

import json
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any
from urllib.parse import quote

from reporter.cluster.api import Api, ApiError
from reporter.cluster.target import Target, find_target
from reporter.diff.objects import Ref
from reporter.diff.paths import Object, list_at, mapping_at, text_at
from reporter.errors import ReporterError, TransientError
from reporter.transport.deadline import Deadline

REQUEST_SECONDS = 120
PAGE_SIZE = 250
_QUOTED_MANAGER = re.compile(r'conflict with "(.*?)"')
_PLAIN_FIELD = re.compile(r"[\w.\[\]/-]{1,120}")


@dataclass(frozen=True)
class Conflict:
    field: str
    manager: str


class Refused(ReporterError):
    """The server refused one object. Others may still be readable."""


class Cluster(AbstractContextManager["Cluster"]):
    """Reads the kubeconfig on first use, so that a run on files alone needs none."""

    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        self._choice = kubeconfig, context
        self.was_chosen = bool(kubeconfig or context)
        self._plurals = cache(self._discover)

    def __exit__(self, *_: object) -> None:
        if "_api" in vars(self):
            self._api.__exit__()

    @cached_property
    def _api(self) -> Api:
        return Api(find_target(*self._choice))

    @property
    def is_configured(self) -> bool:
        try:
            return bool(self._api)
        except ReporterError:
            return False

    @property
    def target(self) -> Target:
        return self._api.target

    def read(self, path: str, **query: str) -> Object | None:
        try:
            return self._request("GET", path, query=query)
        except ApiError as error:
            if error.status == 404:
                return None
            if error.status == 401:
                raise
            reason = "access is forbidden" if error.status == 403 else str(error)
            raise Refused(f"cannot read {path}: {reason}") from None

    def serves(self, ref: Ref) -> bool:
        return ref.kind in self._plurals(ref.api_version)

    def namespaced(self, ref: Ref) -> bool | None:
        resource = self._plurals(ref.api_version).get(ref.kind)
        return bool(resource["namespaced"]) if resource else None

    def get(self, ref: Ref) -> Object | None:
        return self.read(self._path(ref)) if self.serves(ref) else None

    def each(self, kind: Ref, **selectors: str) -> Iterator[Object]:
        """List a kind in the namespace of `kind`, or in all of them if it has none."""
        query = {"limit": str(PAGE_SIZE)} | selectors
        while self.serves(kind):
            page = self.read(self._path(kind), **query)
            for item in list_at(page, "items"):
                yield item | {"apiVersion": kind.api_version, "kind": kind.kind}
            query["continue"] = text_at(page, "metadata", "continue")
            if not query["continue"]:
                return

    def openapi(self, api_version: str) -> Object | None:
        try:
            return self.read("/openapi/v3" + _root(api_version))
        except Refused:
            return None

    def dry_run(self, ref: Ref, manifest: Object, manager: str) -> tuple[Object, list[Conflict]]:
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
        return self._request(
            "PATCH",
            self._path(ref),
            query={"dryRun": "All", "fieldManager": manager, "force": str(force).lower()},
            headers={"Content-Type": "application/apply-patch+yaml"},
            body=json.dumps(manifest, ensure_ascii=False).encode(),
        )

    def _request(self, method: str, path: str, **options: Any) -> Object:
        reply = _decode(self._api.request(method, path, Deadline(REQUEST_SECONDS), **options))
        if not reply:
            raise ReporterError(f"the reply to {path} is not a Kubernetes object")
        return reply

    def _discover(self, api_version: str) -> dict[str, Object]:
        resources = list_at(self.read(_root(api_version)), "resources")
        return {entry["kind"]: entry for entry in resources if "/" not in entry["name"]}

    def _path(self, ref: Ref) -> str:
        steps = ["namespaces", ref.namespace] if ref.namespace else []
        steps += [self._plurals(ref.api_version)[ref.kind]["name"], ref.name]
        return "/".join([_root(ref.api_version), *(quote(s, safe=":") for s in steps if s)])


def _root(api_version: str) -> str:
    return f"/{'apis' if '/' in api_version else 'api'}/{quote(api_version)}"


def _decode(body: bytes) -> Object:
    try:
        return mapping_at(json.loads(body))
    except ValueError:
        return {}


def _conflicts(error: ApiError) -> list[Conflict]:
    return [
        Conflict(text_at(cause, "field"), found[1])
        for cause in list_at(_decode(error.body), "details", "causes")
        if (found := _QUOTED_MANAGER.match(text_at(cause, "message")))
    ]


def _reason(ref: Ref, error: ApiError) -> str:
    status = _decode(error.body)
    if not ref.is_secret:
        return text_at(status, "message") or str(error)
    # The server and its webhooks quote values, in any encoding. Name the fields and no more.
    fields = [text_at(cause, "field") for cause in list_at(status, "details", "causes")]
    named = ", ".join(sorted(set(filter(_PLAIN_FIELD.fullmatch, fields))))
    about = f" about {named}" if named else ""
    return f"HTTP {error.status}{about} (the message is withheld for a Secret)"
