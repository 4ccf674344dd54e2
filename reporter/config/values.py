"""The kinds of value that settings take. A parser raises ValueError with the fix."""

import os
import re
from dataclasses import dataclass, field
from typing import Annotated, Literal

from cron.schedule import Schedule, zone_named
from reporter.documents.text import read_text
from reporter.errors import UsageError
from reporter.plain import is_plain_path, is_plain_variable
from reporter.rules.selectors import parse_selector
from reporter.rules.times import parse_duration
from reporter.transport.deadline import Deadline

MAX_SECRET_BYTES = 64 * 1024
_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_SINK_NAME = re.compile(r"[A-Za-z0-9][-A-Za-z0-9_.]{0,62}")


def duration(text: str) -> float:
    seconds = parse_duration(text)
    if seconds is not None:
        return seconds
    if re.fullmatch(r"[0-9.]{1,9}", text):
        raise ValueError(f"{text} has no unit; write {text}s, {text}m, {text}h or {text}d")
    raise ValueError("not a duration; write one such as 30m, 1h30m or 2d")


def positive_duration(text: str) -> float:
    if not (seconds := duration(text)):
        raise ValueError("must be longer than zero")
    return seconds


def cluster_name(text: str) -> str:
    if not (0 < len(text) <= 100 and text.isprintable() and text == text.strip()):
        raise ValueError("must be 1 to 100 printable characters, such as prod-eu")
    return text


def _namespace(text: str) -> str:
    if not _NAMESPACE.fullmatch(text):
        raise ValueError("not a namespace name; give each exact name on its own, without globs")
    return text


def _sink_name(text: str) -> str:
    if not _SINK_NAME.fullmatch(text):
        raise ValueError("use up to 63 letters, digits, dots, dashes and underscores")
    return text


def _selector(text: str) -> str:
    try:
        parse_selector(text)
    except ValueError:
        raise ValueError("not a label selector; write one such as team=shop,tier!=dev") from None
    return text.strip()


def _cron(text: str) -> str:
    Schedule(text)
    return text


def _zone(text: str) -> str:
    zone_named(text)
    return text


Duration = Annotated[float, duration]
PositiveDuration = Annotated[float, positive_duration]
ClusterName = Annotated[str, cluster_name]
Namespace = Annotated[str, _namespace]
SinkName = Annotated[str, _sink_name]
Selector = Annotated[str, _selector]
Cron = Annotated[str, _cron]
Zone = Annotated[str, _zone]


@dataclass(frozen=True)
class Secret:
    """Says where a secret is. It is read at each run, so a rotated one is picked up."""

    setting: str
    source: Literal["plain", "env", "file", "aws_secret"]
    reference: str = field(repr=False)
    json_key: str | None = None

    def mistake(self, fix: str) -> UsageError:
        return UsageError(f"{self.setting}: {fix}")

    def reveal(self, deadline: Deadline) -> str:
        if not (value := self._read(deadline).strip()):
            raise self.mistake("the secret is empty")
        return value

    def _read(self, deadline: Deadline) -> str:
        if self.source == "env":
            if self.reference not in os.environ:
                name = self.reference if is_plain_variable(self.reference) else "that it names"
                raise self.mistake(f"the variable {name} is not set; set it")
            return os.environ[self.reference]
        if self.source == "file":
            return self._read_file()
        if self.source == "aws_secret":
            from reporter.transport.aws import read_secret

            return read_secret(self.reference, self.json_key, deadline)
        return self.reference

    def _read_file(self) -> str:
        try:
            return read_text(self.reference, max_bytes=MAX_SECRET_BYTES).utf8.decode()
        except UsageError:
            cause = (
                "is not a short text file" if os.path.lexists(self.reference) else "does not exist"
            )
            name = self.reference if is_plain_path(self.reference) else "that it names"
            raise self.mistake(f"the file {name} {cause}, or cannot be read") from None
