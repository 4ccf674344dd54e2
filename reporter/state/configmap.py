"""State in a ConfigMap, swapped on its resourceVersion."""

import contextlib
from typing import Any

import msgspec

from reporter.cluster.api import Api, ApiError
from reporter.errors import ReporterError
from reporter.state.store import SET_ASIDE_SUFFIX, Blob, ConflictError
from reporter.transport.deadline import Deadline

CONFIGMAP_BYTES = 1024**2
KEY = "state"
SET_ASIDE_KEY = KEY + SET_ASIDE_SUFFIX


class _ConfigMap(msgspec.Struct, rename="camel"):
    metadata: dict[str, Any]
    api_version: str = "v1"
    kind: str = "ConfigMap"
    data: dict[str, str] = {}
    binary_data: dict[str, bytes] = {}


class ConfigMapStore:
    max_bytes = CONFIGMAP_BYTES

    def __init__(self, api: Api, namespace: str, name: str) -> None:
        self.name = f"configmap://{namespace}/{name}"
        self._api = api
        self._namespace = namespace
        self._object_name = name
        self._new = _ConfigMap({"name": name})
        self._collection = f"/api/v1/namespaces/{namespace}/configmaps"

    def load(self, deadline: Deadline) -> Blob:
        try:
            body = self._api.request("GET", f"{self._collection}/{self._object_name}", deadline)
        except ApiError as error:
            if error.status == 404:
                return Blob(None, None)
            raise _explained(error, "get") from None
        return _stored(body)

    def swap(
        self, previous: Blob, data: bytes, deadline: Deadline, *, set_aside: bool = False
    ) -> Blob:
        current = previous.version or self._new
        text = {key: value for key, value in current.data.items() if key != KEY}
        binary = current.binary_data | {KEY: data}
        if set_aside and previous.data:
            binary[SET_ASIDE_KEY] = previous.data
        used = sum(map(len, binary.values())) + sum(len(value.encode()) for value in text.values())
        if used > CONFIGMAP_BYTES:
            binary.pop(SET_ASIDE_KEY, None)
        changed = msgspec.structs.replace(current, data=text, binary_data=binary)
        return _stored(self._write(previous, changed, deadline, {}))

    def check_writable(self, current: Blob, deadline: Deadline) -> None:
        with contextlib.suppress(ConflictError):
            self._write(current, current.version or self._new, deadline, {"dryRun": "All"})

    def _write(
        self, previous: Blob, wanted: _ConfigMap, deadline: Deadline, query: dict[str, str]
    ) -> bytes:
        exists = previous.version is not None
        method = "PUT" if exists else "POST"
        path = f"{self._collection}/{self._object_name}" if exists else self._collection
        query = query | {"fieldManager": "drift-reporter"}
        try:
            body = msgspec.json.encode(wanted)
            return self._api.request(method, path, deadline, query=query, body=body)
        except ApiError as error:
            if error.status == 409 or (exists and error.status == 404):
                raise ConflictError from None
            if not exists and error.status in (403, 404):
                raise ReporterError(
                    "the ConfigMap does not exist and cannot be created; run kubectl create "
                    f"configmap {self._object_name} -n {self._namespace}"
                ) from None
            raise _explained(error, "update") from None


def _explained(error: ApiError, verb: str) -> ReporterError:
    fix = f"grant {verb} on that ConfigMap (deploy/rbac-state.yaml)"
    return ReporterError(f"forbidden; {fix}") if error.status == 403 else error


def _stored(body: bytes) -> Blob:
    try:
        configmap = msgspec.json.decode(body, type=_ConfigMap)
    except msgspec.DecodeError:
        raise ReporterError("the API server's answer is not a ConfigMap") from None
    # Someone who edits it by hand is likely to use `data`.
    by_hand = configmap.data[KEY].encode() if KEY in configmap.data else None
    return Blob(configmap.binary_data.get(KEY, by_hand), configmap)
