"""The results of a comparison."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from reporter.diff.field_types.shape import Shape
from reporter.diff.objects import Ref
from reporter.diff.ownership import Manager
from reporter.diff.paths import Object, Path, value_at
from reporter.diff.reading.applications import Application
from reporter.diff.reading.ignore_rules import Rule


class Mode(StrEnum):
    THREE_WAY = "three-way"
    MANAGED_FIELDS = "managed-fields"
    SERVER_SIDE = "server-side"
    TWO_WAY = "two-way"
    OWNERS = "owners"

    @property
    def is_client_side(self) -> bool:
        return self in (Mode.THREE_WAY, Mode.TWO_WAY)


class Status(StrEnum):
    SYNCED = "synced"
    MODIFIED = "modified"
    MISSING = "missing"
    EXTRANEOUS = "extraneous"
    """No longer in Git, and waiting to be pruned."""
    UNKNOWN = "unknown"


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
    TRACKING = "tracking"
    SERVER_METADATA = "server-metadata"
    CHANGED = "changed"


@dataclass(frozen=True)
class Explanation:
    cause: Cause
    text: str
    fix: str
    converges: bool | None = False
    """Whether a sync alone settles it. None if that cannot be told."""
    rule: Object | None = None
    """An ignoreDifferences entry that hides the difference."""
    limits: str | None = None
    """What the rule costs, and what it does not do."""
    alternative: str | None = None


@dataclass(eq=False)
class Place:
    """One position in the three versions of an object. None stands for a value that is absent."""

    shape: Shape
    desired: Any = None
    live: Any = None
    applied: Any = None
    """The value in the last-applied annotation."""
    default: Any = None
    path: Path = ()
    """In the live object. An item that would be added has its index in the manifest."""
    desired_path: Path = ()
    item_keys: dict[int, Object] = field(default_factory=dict)
    """For each position in `path` that indexes a keyed list, the keys of that item."""
    whole: Path | None = None
    """The list around this place that both sides have, and that an apply replaces as one."""
    exact: bool = False
    """An apply would leave here only what is desired, whoever set the rest."""

    def child(self, name: str, beside: Object, *, exact: bool) -> "Place":
        """A default can depend on the fields `beside` it, as those will be after the apply."""
        default = value_at(self.default, name)
        return replace(
            self,
            shape=self.shape.field(name),
            desired=value_at(self.desired, name),
            live=value_at(self.live, name),
            applied=value_at(self.applied, name),
            default=self.shape.default(name, beside) if default is None else default,
            path=(*self.path, name),
            desired_path=(*self.desired_path, name),
            exact=exact,
        )


@dataclass(eq=False, kw_only=True)
class Change(Place):
    op: Op
    order: tuple[int, ...] = ()
    """For a reorder, the live indexes in the order of the manifest."""
    literal: bool = False
    """Found by Argo CD's way of comparing, in which spelling counts, and not by meaning."""
    hint: Cause | None = None
    """A cause that the values alone suggest."""
    owner: Manager | None = None
    on_both_sides: bool = False
    """Argo CD asks who owns a field only if the manifest and the live object both have it."""
    hidden_by: list[Rule] = field(default_factory=list)
    explanation: Explanation = field(init=False, repr=False)

    @property
    def ignored(self) -> bool:
        return bool(self.hidden_by)

    @property
    def adds_item(self) -> bool:
        return self.op is Op.ADD and isinstance(self.path[-1], int)


@dataclass
class Result:
    """The verdict on one object. Its values are masked, and so safe to print."""

    ref: Ref
    status: Status = Status.SYNCED
    mode: Mode | None = None
    """None if nothing was compared."""
    shown: Object = field(default_factory=dict)
    """The live object or, if there is none, the manifest."""
    changes: list[Change] = field(default_factory=list)
    notes: list[Change] = field(default_factory=list)
    """Differences that do not count: those only Argo CD sees, or with an app, those it does not."""
    explanation: Explanation | None = None
    """Why it is not synced, where no change says so."""
    has_manifest: bool = True
    conflicts: list[Object] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    writers: dict[Rule, list[Manager]] = field(default_factory=dict)
    """For each pointer or expression, the other managers of the fields that it covers."""


@dataclass
class Report:
    app: Application | None = None
    results: list[Result] = field(default_factory=list)
    hooks: list[Ref] = field(default_factory=list)
    skipped: dict[Ref, str] = field(default_factory=dict)
    """What Argo CD leaves out of the app's sync status, and why."""
    errors: list[str] = field(default_factory=list)
    rerun: str = ""
    """The command that compares the same app in the same cluster with standard input."""
    secret_values: set[str] = field(default_factory=set, repr=False)
    """What to mask, should Argo CD's messages quote it."""

    @property
    def differs(self) -> bool:
        app_differs = self.app is not None and self.app.sync_status not in ("", "Synced")
        return app_differs or any(result.status is not Status.SYNCED for result in self.results)
