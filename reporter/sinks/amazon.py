"""SNS topics and SQS queues, FIFO or not. The body is the webhook's."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from typing import Any

import msgspec

from reporter.config.settings import SinkSettings
from reporter.errors import RejectedError, missing_extra
from reporter.notify.outbox import Outbox
from reporter.rules.reading.redact import fingerprint
from reporter.sinks.base import Parcel, Sink
from reporter.transport import aws
from reporter.transport.deadline import Deadline

MESSAGE_BYTES = 256 * 1024 - 1024
SUBJECT_CHARS = 99


@dataclass(frozen=True, kw_only=True)
class SnsSettings(SinkSettings):
    topic_arn: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"arn:[^:]+:sns:[^:]+:[^:]+:[^:]+", self.topic_arn):
            raise ValueError("write `topic_arn` as arn:aws:sns:REGION:ACCOUNT:TOPIC")


@dataclass(frozen=True, kw_only=True)
class SqsSettings(SinkSettings):
    queue_url: str
    region: str | None = None

    def __post_init__(self) -> None:
        if not self.queue_url.startswith(("https://", "http://")):
            raise ValueError("write `queue_url` as https://sqs.REGION.amazonaws.com/ACCOUNT/QUEUE")


class _AmazonSink(Sink):
    @abstractmethod
    def _destination(self) -> tuple[str, str | None]:
        """The topic or queue, and its region."""

    @abstractmethod
    def _put(self, body: str, text: str, extras: dict[str, Any], client: Any) -> None: ...

    def prepare(self, deadline: Deadline) -> None:
        if find_spec("boto3") is None:
            raise missing_extra(f"sink '{self.name}'", "aws")

    @cached_property
    def _service(self) -> aws.Service:
        settings = self.settings
        return aws.Service(settings.type, region=self._destination()[1], timeout=settings.timeout)

    def parcels(self, outbox: Outbox) -> Iterator[Parcel]:
        for event in outbox.events():
            envelope = self.messages.envelope(event, outbox)
            body = msgspec.json.encode(envelope).decode()
            attributes = {"type": envelope["type"], "cluster": outbox.cluster}
            extras: dict[str, Any] = {
                "MessageAttributes": {
                    name: {"DataType": "String", "StringValue": value}
                    for name, value in attributes.items()
                }
            }
            if self._destination()[0].endswith(".fifo"):
                extras["MessageDeduplicationId"] = event.id
                extras["MessageGroupId"] = fingerprint(outbox.cluster, event.subject, length=32)
            put = partial(self._put, body, envelope["data"]["text"], extras)
            yield Parcel([event], body, partial(self._send, put, len(body.encode())))

    def _send(self, put: Any, size: int, deadline: Deadline) -> None:
        if size > MESSAGE_BYTES:
            raise RejectedError("the event is larger than 256 KiB")
        try:
            self._service.attempt(put, deadline)
        except aws.AwsError as error:
            if error.code == "InvalidMessageContents":
                raise RejectedError(str(error)) from None
            raise


class SnsSink(_AmazonSink):
    settings_type = SnsSettings
    settings: SnsSettings

    def _destination(self) -> tuple[str, str | None]:
        return self.settings.topic_arn, aws.region_in(self.settings.topic_arn)

    def _put(self, body: str, text: str, extras: dict[str, Any], client: Any) -> None:
        subject = re.sub(r"[^!-~]+", " ", text).strip()[:SUBJECT_CHARS] or "drift-reporter"
        client.publish(TopicArn=self.settings.topic_arn, Message=body, Subject=subject, **extras)


class SqsSink(_AmazonSink):
    settings_type = SqsSettings
    settings: SqsSettings

    def _destination(self) -> tuple[str, str | None]:
        in_url = re.match(r"https://sqs\.([a-z0-9-]+)\.", self.settings.queue_url)
        return self.settings.queue_url, self.settings.region or (in_url[1] if in_url else None)

    def _put(self, body: str, text: str, extras: dict[str, Any], client: Any) -> None:
        client.send_message(QueueUrl=self.settings.queue_url, MessageBody=body, **extras)
