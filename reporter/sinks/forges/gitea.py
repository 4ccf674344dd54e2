"""Gitea, and its fork Forgejo. Their API follows GitHub's."""

from dataclasses import dataclass

from reporter.config.values import Secret
from reporter.errors import TransientError
from reporter.rules.findings import Origin
from reporter.sinks.forges.github import Commit, PullRequest, from_branch, status_body
from reporter.sinks.forges.heads import Head
from reporter.sinks.forges.settings import ForgeSettings
from reporter.sinks.forges.sink import ForgeSink, RefusedError
from reporter.sinks.forges.words import Status
from reporter.transport.deadline import Deadline

# Without these, Gitea works out each commit's diff.
_BRIEF = {"stat": "false", "verification": "false", "files": "false"}


@dataclass(frozen=True, kw_only=True)
class GiteaSettings(ForgeSettings):
    token: Secret


class GiteaSink(ForgeSink):
    settings_type = GiteaSettings
    api_path = "/api/v1"

    def head(self, repository: str, branch: str, deadline: Deadline) -> Head | None:
        query = {"limit": 1, **_BRIEF, **from_branch(branch)}
        reply = self.call("GET", repository, "/commits", deadline, query=query)
        return next((one.head for one in self.decoded(reply, list[Commit])), None)

    def post_status(
        self, repository: str, origin: Origin, status: Status, deadline: Deadline
    ) -> None:
        route = f"/statuses/{origin.commit}"
        try:
            self.call("POST", repository, route, deadline, body=status_body(status))
        except TransientError as error:
            # Gitea answers 500 for a commit that it does not have, and no retry would mend that.
            if error.status == 500:
                self._require_commit(repository, origin.commit, deadline)
            raise

    def merged_request(self, repository: str, commit: str, deadline: Deadline) -> int | None:
        try:
            reply = self.call("GET", repository, f"/commits/{commit}/pull", deadline)
        except RefusedError as refusal:
            if refusal.status != 404:
                raise
            # A commit that was pushed directly gets the same answer as a repository that is gone.
            self._require_commit(repository, commit, deadline)
            return None
        return self.decoded(reply, PullRequest).number

    def _require_commit(self, repository: str, commit: str, deadline: Deadline) -> None:
        self.call("GET", repository, f"/git/commits/{commit}", deadline, query=_BRIEF)
