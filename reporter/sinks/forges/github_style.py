"""The part of GitHub's API that Gitea has too."""

from collections.abc import Mapping
from typing import ClassVar

from msgspec import Struct

from reporter.rules.findings import Origin
from reporter.rules.times import parse_time
from reporter.sinks.forges.heads import Head
from reporter.sinks.forges.sink import ForgeSink
from reporter.sinks.forges.words import Status
from reporter.transport.deadline import Deadline


class _Signature(Struct):
    date: str = ""


class _GitCommit(Struct):
    committer: _Signature | None = None


class _Commit(Struct):
    sha: str
    commit: _GitCommit

    @property
    def head(self) -> Head:
        committer = self.commit.committer or _Signature()
        return Head(self.sha, parse_time(committer.date) or 0)


class PullRequest(Struct):
    number: int
    merged_at: str | None = None


class GitHubStyleSink(ForgeSink):
    newest_commit_query: ClassVar[Mapping[str, object]]
    """Asks for no more of a list of commits than its first."""

    def repository_route(self, repository: str) -> str:
        return f"/repos/{repository}"

    def comments_route(self, request: int) -> str:
        return f"/issues/{request}/comments"

    def edit_route(self, request: int, comment: int) -> tuple[str, str]:
        return "PATCH", f"/issues/comments/{comment}"

    def head(self, repository: str, branch: str, deadline: Deadline) -> Head | None:
        query = {**self.newest_commit_query, **({} if branch == "HEAD" else {"sha": branch})}
        reply = self.call("GET", repository, "/commits", deadline, query=query)
        return next((one.head for one in self.decoded(reply, list[_Commit])), None)

    def post_status(
        self, repository: str, origin: Origin, status: Status, deadline: Deadline
    ) -> None:
        body = {
            "state": "success" if status.is_success else "failure",
            "context": status.context,
            "description": status.description,
        }
        if status.target:
            body["target_url"] = status.target
        self.call("POST", repository, f"/statuses/{origin.commit}", deadline, body=body)
