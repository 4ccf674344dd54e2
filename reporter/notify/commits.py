"""What is stored for a sink that posts to a Git forge: whom it blames, and what it has posted.

Such a sink is not sent events. Each run works out what every commit should show, and the sink is
owed whatever differs from what it last posted. The rules are in `reporter.sinks.forges`.
"""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from reporter.rules.findings import Description, Key, Origin
from reporter.tracking.episodes import Failure, Stored

COMMENT, REST = "comment", "rest"
"""A commit's posts are its comment, a status that counts the rest, and those named by object."""
NO_COMMENT = "none"
"""In place of a comment's id: there is no merged pull request, or someone deleted the comment."""


class Blame(Stored, frozen=True):
    """An object that fails, and the commit at which we first saw it fail."""

    key: Key
    opened_run: int
    """The run that opened the object's episode."""
    failure: Failure
    origin: Origin
    is_due: bool = False
    """The commit is to be told. Until then it is only remembered, as later ones may be innocent."""
    description: Description | None = None
    """Only the objects that a comment has room to name have one."""
    ended: int = 0
    outcome: str = ""
    """`synced` or `gone`, once it has ended."""
    mended_by: str = ""

    @property
    def commit_id(self) -> str:
        return f"{self.origin.url}@{self.origin.commit}"


def due_by_commit(blames: Iterable[Blame]) -> defaultdict[str, list[Blame]]:
    by_commit = defaultdict(list)
    for blame in (one for one in blames if one.is_due):
        by_commit[blame.commit_id].append(blame)
    return by_commit


class Posts(Stored, frozen=True):
    """The statuses and the comment of one commit. A value changes whenever its post must."""

    cluster: str
    """The cluster's name at the first post. A status is replaced only under the same name."""
    wanted: dict[str, str] = {}
    posted: dict[str, str] = {}
    comment: str = ""
    """What the forge knows the comment by, once it has been written."""

    @property
    def owed(self) -> list[str]:
        return [name for name, value in self.wanted.items() if self.posted.get(name) != value]

    def marked(self, name: str, value: str, comment: str | None) -> "Posts":
        return replace(self, posted=self.posted | {name: value}, comment=comment or self.comment)
