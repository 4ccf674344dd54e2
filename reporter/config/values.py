"""The kinds of value that settings take. A parser raises ValueError with the fix."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    GetCoreSchemaHandler,
    Tag,
    ValidationInfo,
    WithJsonSchema,
)
from pydantic_core import CoreSchema, core_schema

from cron.schedule import Schedule, zone_named
from reporter.documents.text import expand_home, read_text
from reporter.errors import UsageError
from reporter.plain import is_plain_path, is_plain_variable
from reporter.rules.kinds.declarations import shaped
from reporter.rules.selectors import parse_selector
from reporter.rules.times import parse_duration
from reporter.transport.aws import read_secret
from reporter.transport.deadline import Deadline

Plain = TypeVar("Plain")
Section = TypeVar("Section")

MAX_SECRET_BYTES = 64 * 1024
UNION_TAGS = ("<plain>", "<mapping>")
_NAMESPACE_FIX = "not a namespace name; give each exact name on its own, without globs"
_NAME_FIX = "use up to 63 letters, digits, dots, dashes and underscores"


def duration(written: object) -> float:
    text = str(written)
    seconds = parse_duration(text)
    if seconds is not None:
        return seconds
    if re.fullmatch(r"[0-9.]{1,9}", text):
        raise ValueError(f"{text} has no unit; write {text}s, {text}m, {text}h or {text}d")
    raise ValueError("not a duration; write one such as 30m, 1h30m or 2d")


def positive_duration(written: object) -> float:
    if not (seconds := duration(written)):
        raise ValueError("must be longer than zero")
    return seconds


def cluster_name(text: str) -> str:
    if not (0 < len(text) <= 100 and text.isprintable() and text == text.strip()):
        raise ValueError("must be 1 to 100 printable characters, such as prod-eu")
    return text


def _selector(text: str) -> str:
    try:
        parse_selector(text)
    except ValueError:
        raise ValueError("not a label selector; write one such as team=shop,tier!=dev") from None
    return text.strip()


def _accepted_by(parse: Callable[[str], object]) -> AfterValidator:
    def check(text: str) -> str:
        parse(text)
        return text

    return AfterValidator(check)


def silence_pattern(text: str) -> str:
    parts = text.split("/")
    # An object outside any namespace is KIND//NAME.
    if len(parts) > 3 or not (parts[0] and parts[-1] and text.isprintable()):
        raise ValueError("write NAME, NAMESPACE/NAME or KIND/NAMESPACE/NAME; * is any")
    return text


def _beside_the_config(text: object, info: ValidationInfo[Path]) -> Path:
    if isinstance(text, bool) or not isinstance(text, str | int | float):
        raise ValueError("expected a path")
    return info.context / expand_home(str(text))


_DURATION_SCHEMA = WithJsonSchema(
    {
        "if": {"const": 0},
        "else": {
            "type": "string",
            "pattern": r"^\s*[-+]?(0|([0-9.]+([mMuUµμnN]?[sS]|[dDhHmM]) ?)+)\s*$",
        },
        "description": "A duration with its unit, such as 30m, 1h30m or 2d.",
    }
)
Duration = Annotated[float, BeforeValidator(duration), _DURATION_SCHEMA]
PositiveDuration = Annotated[float, BeforeValidator(positive_duration), _DURATION_SCHEMA]
ClusterName = Annotated[str, AfterValidator(cluster_name)]
Namespace = Annotated[str, shaped(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", _NAMESPACE_FIX)]
PlainName = Annotated[str, shaped(r"[A-Za-z0-9][-A-Za-z0-9_.]{0,62}", _NAME_FIX)]
Selector = Annotated[str, AfterValidator(_selector)]
Cron = Annotated[str, _accepted_by(Schedule)]
Zone = Annotated[str, _accepted_by(zone_named)]
SilencePattern = Annotated[str, AfterValidator(silence_pattern)]
ConfigPath = Annotated[Path, BeforeValidator(_beside_the_config, json_schema_input_type=str)]
# The shape picks the member, so that a mistake is not reported once for each.
PlainOrMapping = Annotated[
    Annotated[Plain, Tag(UNION_TAGS[0])] | Annotated[Section, Tag(UNION_TAGS[1])],
    Discriminator(lambda value: UNION_TAGS[isinstance(value, dict)]),
]


@dataclass(frozen=True)
class SecretSource:
    """{env: NAME}, {file: PATH} or {aws_secret: ID, key: KEY}."""

    env: str | None = None
    file: ConfigPath | None = None
    aws_secret: str | None = None
    key: str | None = None

    def __post_init__(self) -> None:
        if len(self.given()) != 1 or (self.key is not None and self.aws_secret is None):
            raise ValueError("write one of {env: NAME}, {file: PATH} or {aws_secret: ID}")

    def given(self) -> list[tuple[Any, str]]:
        sources = {"env": self.env, "file": self.file, "aws_secret": self.aws_secret}
        return [(name, str(one)) for name, one in sources.items() if one is not None]


_WrittenSecret = PlainOrMapping[str, SecretSource]


@dataclass(frozen=True)
class Secret:
    """Says where a secret is. It is read at each run, so a rotated one is picked up."""

    setting: str
    source: Literal["plain", "env", "file", "aws_secret"]
    reference: str = field(repr=False)
    json_key: str | None = None

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        def of(placed: tuple[str, Any], validate: Any) -> Secret:
            setting, written = placed[0], validate(placed[1])
            if isinstance(written, str):
                return cls(setting, "plain", written)
            [(source, reference)] = written.given()
            return cls(setting, source, reference, written.key)

        written = handler.generate_schema(_WrittenSecret)
        return core_schema.no_info_wrap_validator_function(of, written)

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
            return read_secret(self.reference, self.json_key, deadline)
        return self.reference

    def _read_file(self) -> str:
        try:
            return read_text(self.reference, max_bytes=MAX_SECRET_BYTES).utf8.decode()
        except UsageError:
            exists = os.path.lexists(self.reference)
            cause = "is not a short text file" if exists else "does not exist"
            name = self.reference if is_plain_path(self.reference) else "that it names"
            raise self.mistake(f"the file {name} {cause}, or cannot be read") from None
