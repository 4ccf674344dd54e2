"""GitLab."""

from dataclasses import dataclass
from urllib.parse import quote

from msgspec import Struct

from reporter.config.values import Secret
from reporter.rules.findings import Origin
from reporter.rules.times import parse_time
from reporter.sinks.forges.heads import Head
from reporter.sinks.forges.settings import ForgeSettings, ForgeUrl
from reporter.sinks.forges.sink import ForgeSink
from reporter.sinks.forges.words import Status
from reporter.transport.deadline import Deadline


@dataclass(frozen=True, kw_only=True)
class GitLabSettings(ForgeSettings):
    url: ForgeUrl = "https://gitlab.com"
    token: Secret
    status: bool = False
    """A status is a job of the commit's pipeline, so a failed one turns that pipeline red."""


class _Commit(Struct):
    id: str
    committed_date: str = ""


class _MergeRequest(Struct):
    iid: int
    state: str = ""


class GitLabSink(ForgeSink):
    settings_type = GitLabSettings
    api_path = "/api/v4"
    has_subgroups = True

    def repository_route(self, repository: str) -> str:
        return f"/projects/{quote(repository, safe='')}"

    def comments_route(self, request: int) -> str:
        return f"/merge_requests/{request}/notes"

    def edit_route(self, request: int, comment: int) -> tuple[str, str]:
        return "PUT", f"/merge_requests/{request}/notes/{comment}"

    def head(self, repository: str, branch: str, deadline: Deadline) -> Head | None:
        query = {"per_page": 1, **({} if branch == "HEAD" else {"ref_name": branch})}
        reply = self.call("GET", repository, "/repository/commits", deadline, query=query)
        commits = self.decoded(reply, list[_Commit])
        return next((Head(one.id, parse_time(one.committed_date) or 0) for one in commits), None)

    def post_status(
        self, repository: str, origin: Origin, status: Status, deadline: Deadline
    ) -> None:
        body = {
            "state": "success" if status.is_success else "failed",
            "name": status.context,
            "description": status.description,
            "target_url": status.target,
            # Without this, GitLab picks any branch that has the commit.
            "ref": None if origin.branch == "HEAD" else origin.branch,
        }
        given = {name: value for name, value in body.items() if value}
        self.call("POST", repository, f"/statuses/{origin.commit}", deadline, body=given)

    def merged_request(self, repository: str, commit: str, deadline: Deadline) -> int | None:
        reply = self.call(
            "GET", repository, f"/repository/commits/{commit}/merge_requests", deadline
        )
        requests = self.decoded(reply, list[_MergeRequest])
        return next((one.iid for one in requests if one.state == "merged"), None)
