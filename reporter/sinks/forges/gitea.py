"""Gitea, and its fork Forgejo. Their API follows GitHub's."""

from dataclasses import dataclass

from reporter.config.values import Secret
from reporter.errors import TransientError
from reporter.rules.findings import Origin
from reporter.sinks.forges.github_style import GitHubStyleSink, PullRequest
from reporter.sinks.forges.settings import ForgeSettings
from reporter.sinks.forges.sink import RefusedError
from reporter.sinks.forges.words import Status
from reporter.transport.deadline import Deadline

# Without these, Gitea works out each commit's diff.
_BRIEF = {"stat": "false", "verification": "false", "files": "false"}


@dataclass(frozen=True, kw_only=True)
class GiteaSettings(ForgeSettings):
    token: Secret


class GiteaSink(GitHubStyleSink):
    settings_type = GiteaSettings
    api_path = "/api/v1"
    newest_commit_query = {"limit": 1, **_BRIEF}

    def post_status(
        self, repository: str, origin: Origin, status: Status, deadline: Deadline
    ) -> None:
        try:
            super().post_status(repository, origin, status, deadline)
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
