"""State in an S3 object, swapped by a conditional write."""

import contextlib
from typing import Any

from reporter.errors import ReporterError, UsageError
from reporter.state.store import LARGE_STORE_BYTES, SET_ASIDE_SUFFIX, Blob, ConflictError
from reporter.transport.aws import AwsError, Service
from reporter.transport.deadline import Deadline

_CONFLICTS = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")


class S3Store:
    max_bytes = LARGE_STORE_BYTES

    def __init__(self, bucket: str, key: str, service: Service | None = None) -> None:
        if not key or key.endswith("/"):
            raise UsageError("state: this names a folder; write s3://BUCKET/KEY")
        self.name = f"s3://{bucket}/{key}"
        self._bucket = bucket
        self._key = key
        self._s3 = service or Service("s3")

    def load(self, deadline: Deadline) -> Blob:
        def get(client: Any) -> Blob:
            reply = client.get_object(Bucket=self._bucket, Key=self._key)
            return Blob(reply["Body"].read(), reply["ETag"])

        try:
            return self._s3.call(get, deadline)
        except AwsError as error:
            if error.code == "NoSuchKey":
                return Blob(None, None)
            # Without s3:ListBucket, a key that does not exist yet is refused as well.
            raise _explained(error, "s3:GetObject and s3:ListBucket") from None

    def swap(
        self, previous: Blob, data: bytes, deadline: Deadline, *, set_aside: bool = False
    ) -> Blob:
        if set_aside and previous.data:
            with contextlib.suppress(ReporterError):
                self._put(self._key + SET_ASIDE_SUFFIX, previous.data, {}, deadline)
        condition = {"IfMatch": previous.version} if previous.version else {"IfNoneMatch": "*"}
        return Blob(data, self._put(self._key, data, condition, deadline))

    def check_writable(self, current: Blob, deadline: Deadline) -> None:
        # S3 checks permission before the condition, and this condition never holds.
        with contextlib.suppress(ConflictError):
            self._put(self._key, current.data or b"", {"IfMatch": f'"{"0" * 32}"'}, deadline)
            raise ReporterError(
                "this store ignores conditional writes, so overlapping runs would repeat alerts"
            )

    def _put(self, key: str, data: bytes, condition: dict[str, str], deadline: Deadline) -> str:
        def put(client: Any) -> str:
            reply = client.put_object(Bucket=self._bucket, Key=key, Body=data, **condition)
            return str(reply["ETag"])

        try:
            return self._s3.call(put, deadline)
        except AwsError as error:
            if error.code in _CONFLICTS:
                raise ConflictError from None
            raise _explained(error, "s3:PutObject") from None


def _explained(error: AwsError, actions: str) -> ReporterError:
    return ReporterError(f"{error}; grant {actions}") if error.status == 403 else error


def stores_under(bucket: str, prefix: str, deadline: Deadline) -> list[S3Store]:
    s3 = Service("s3")

    def listed(client: Any) -> list[str]:
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return [entry["Key"] for page in pages for entry in page.get("Contents", ())]

    # `prod` means that key, or the folder of that name; never `production`.
    folder = prefix.rstrip("/") + "/" if prefix else ""
    return [
        S3Store(bucket, key, s3)
        for key in s3.call(listed, deadline)
        if (key == prefix or key.startswith(folder)) and not key.endswith(("/", SET_ASIDE_SUFFIX))
    ]
