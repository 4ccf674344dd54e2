"""GitHub, with a token or as an App."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec

from msgspec import Struct

from reporter.config.values import Secret
from reporter.errors import TransientError, missing_extra
from reporter.rules.times import MINUTE
from reporter.sinks.forges.github_style import GitHubStyleSink, PullRequest
from reporter.sinks.forges.settings import ForgeSettings, ForgeUrl
from reporter.transport.client import Reply
from reporter.transport.deadline import Deadline
from reporter.transport.retry import retry_after_seconds

# These serve the API from a host of its own. Enterprise Server has it under a path.
_HOSTED = re.compile(r"https://(?:api\.|www\.)?(github\.com|[-\w]+\.ghe\.com)", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class GitHubSettings(ForgeSettings):
    url: ForgeUrl = "https://github.com"
    token: Secret | None = None
    app_id: str = ""
    private_key: Secret | None = None

    @classmethod
    def secrets_needed(cls, written: Mapping[str, object]) -> list[str]:
        return ["private_key" if written.get("app_id") else "token"]

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.token) == bool(self.app_id) or bool(self.app_id) != bool(self.private_key):
            raise ValueError("give either `token`, or both `app_id` and `private_key`")


class _Installation(Struct):
    id: int


class _AccessToken(Struct):
    token: str


class GitHubSink(GitHubStyleSink):
    settings_type = GitHubSettings
    settings: GitHubSettings
    api_path = "/api/v3"
    newest_commit_query = {"per_page": 1}

    @property
    def web_url(self) -> str:
        hosted = _HOSTED.fullmatch(self.settings.url)
        return f"https://{hosted[1]}" if hosted else super().web_url

    @property
    def api_url(self) -> str:
        hosted = _HOSTED.fullmatch(self.settings.url)
        return f"https://api.{hosted[1]}" if hosted else super().api_url

    def prepare(self, deadline: Deadline) -> None:
        super().prepare(deadline)
        # By owner. Each lasts an hour, which is longer than a run.
        self._installation_tokens: dict[str, str] = {}
        if self.settings.private_key and find_spec("jwt") is None:
            raise missing_extra(f"sink '{self.name}'", "github")
        if key := self.settings.private_key:
            self._private_key = key.reveal(deadline)

    def checked(self, reply: Reply) -> Reply:
        """GitHub's rate limits can answer 403, which otherwise means that a right is missing."""
        headers, wait = reply.headers, retry_after_seconds(reply.headers)
        is_used_up = headers.get("x-ratelimit-remaining") == "0"
        is_limited = wait is not None or is_used_up or b"rate limit" in reply.body.lower()
        if reply.status not in (403, 429) or not is_limited:
            return super().checked(reply)
        reset = headers.get("x-ratelimit-reset", "")
        if wait is None:
            wait = int(reset) - time.time() if is_used_up and reset.isdecimal() else MINUTE
        raise TransientError(f"{reply}, a rate limit", status=reply.status, retry_after=wait)

    def credentials(self, repository: str, deadline: Deadline) -> dict[str, str]:
        if self.settings.token:
            return {}
        owner = repository.partition("/")[0]
        if owner not in self._installation_tokens:
            reply = self._as_the_app("GET", f"/repos/{repository}/installation", deadline)
            route = f"/app/installations/{self.decoded(reply, _Installation).id}/access_tokens"
            reply = self._as_the_app("POST", route, deadline)
            self._installation_tokens[owner] = self.decoded(reply, _AccessToken).token
        return {"Authorization": f"Bearer {self._installation_tokens[owner]}"}

    def _as_the_app(self, method: str, route: str, deadline: Deadline) -> Reply:
        import jwt  # An optional extra.

        # GitHub takes ten minutes at most, and its clock may differ from ours.
        now = int(time.time())
        claims = {"iss": self.settings.app_id, "iat": now - MINUTE, "exp": now + 8 * MINUTE}
        try:
            signed = jwt.encode(claims, self._private_key, algorithm="RS256")
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            assert self.settings.private_key
            raise self.settings.private_key.mistake("not an RSA private key in PEM") from None
        headers = {"Authorization": f"Bearer {signed}"}
        return self.checked(self.endpoint.request(None, deadline, headers, method, route))

    def test_access(self, deadline: Deadline) -> str:
        if self.settings.token:
            return super().test_access(deadline)
        self._as_the_app("GET", "/app", deadline)
        return "accepts the App's key; nothing was posted, as that needs a commit"

    def merged_request(self, repository: str, commit: str, deadline: Deadline) -> int | None:
        reply = self.call("GET", repository, f"/commits/{commit}/pulls", deadline)
        return next(
            (one.number for one in self.decoded(reply, list[PullRequest]) if one.merged_at), None
        )
