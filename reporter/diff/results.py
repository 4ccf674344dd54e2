"""The results of a comparison."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from reporter.diff.comparing.ownership import Manager
from reporter.diff.objects import Ref
from reporter.diff.paths import Object, Path
from reporter.diff.reading.ignore_rules import Matcher


class Mode(StrEnum):
    THREE_WAY = "three-way"
    MANAGED_FIELDS = "managed-fields"
    SERVER_SIDE = "server-side"
    TWO_WAY = "two-way"
    OWNERS = "owners"


class Op(StrEnum):
    """What an apply would do to the live object."""

    ADD = "add"
    REMOVE = "remove"
    REPLACE = "replace"
    REORDER = "reorder"
    OWNED = "owned"
    """There is no manifest to compare with, but someone else has set this field."""


class Cause(StrEnum):
    CONTROLLER = "controller"
    DEFAULT = "default"
    NULL = "null"
    NUMBER_FORMAT = "number-format"
    WEBHOOK = "webhook"
    UNKNOWN_FIELD = "unknown-field"
    FOREIGN_ITEM = "foreign-item"
    CHANGED = "changed"


@dataclass(frozen=True)
class Explanation:
    cause: Cause
    text: str
    fix: str
    rule: Object | None = None
    """An ignoreDifferences entry that hides the difference."""


@dataclass
class Change:
    """One difference. None stands for a value that is not there."""

    op: Op
    path: Path
    """In the live object. An item that would be added has its index in the manifest."""
    desired_path: Path
    live: Any = None
    desired: Any = None
    applied: Any = None
    """The value in the last-applied annotation."""
    default: Any = None
    item_keys: dict[int, Object] = field(default_factory=dict)
    """For each position in `path` that indexes a keyed list, the keys of that item."""
    whole: Path | None = None
    """The list around this place that both sides have, and that an apply replaces as one."""
    order: tuple[int, ...] = ()
    """For a reorder, the live indexes in the order of the manifest."""
    hint: Cause | None = None
    """A cause that the values alone suggest."""
    owner: Manager | None = None
    hidden_by: list[Matcher] = field(default_factory=list)
    explanation: Explanation | None = None

    @property
    def ignored(self) -> bool:
        return bool(self.hidden_by)


@dataclass(frozen=True)
class Note:
    """A difference that is not drift, but that Argo CD may flag."""

    path: Path
    cause: Cause
    likely: bool
    """False if Argo CD normally absorbs it too."""


@dataclass(frozen=True)
class Conflict:
    field: str
    manager: str


@dataclass
class Result:
    """The verdict on one object. Its values are masked, and so safe to print."""

    ref: Ref
    mode: Mode | None = None
    """None if the object is missing."""
    shown: Object = field(default_factory=dict)
    """The live object or, if there is none, the manifest."""
    changes: list[Change] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    writers: dict[Matcher, list[Manager]] = field(default_factory=dict)
    """For each pointer or expression, the other managers of the fields that it covers."""

    @property
    def status(self) -> str:
        if self.mode is None:
            return "missing"
        return "synced" if all(change.ignored for change in self.changes) else "modified"


@dataclass
class Report:
    results: list[Result] = field(default_factory=list)
    hooks: list[Ref] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
