"""What the sinks of all forges share. Each forge's module adds the routes of its API."""

import dataclasses
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import ClassVar, TypeVar

import msgspec

from reporter.config.values import Secret
from reporter.errors import RejectedError, ReporterError
from reporter.notify.commits import COMMENT, NO_COMMENT
from reporter.notify.outbox import CommitEvent, Outbox
from reporter.notify.routes import Route
from reporter.notify.stored import StoredState
from reporter.rules.findings import Origin
from reporter.rules.scans import Scan
from reporter.sinks.base import Parcel
from reporter.sinks.forges.blame import Blaming
from reporter.sinks.forges.heads import Head, with_heads
from reporter.sinks.forges.repositories import Repositories, plain_url
from reporter.sinks.forges.settings import ForgeSettings
from reporter.sinks.forges.words import Status, comment_of, marker, status_of
from reporter.sinks.http import Endpoint, HttpSink
from reporter.transport.client import Reply
from reporter.transport.deadline import Deadline

T = TypeVar("T")
_Send = Callable[[Deadline], str | None]

# A page of a hundred comments can be this long.
MAX_REPLY_BYTES = 16 * 1024**2
COMMENTS_A_PAGE = 100
MOST_PAGES = 20
# The repository has moved, is closed to this token, is gone, or is archived.
_OF_ONE_REPOSITORY = (301, 307, 403, 404, 410, 423, 451)


class Comment(msgspec.Struct):
    id: int
    body: str | None = None


class RefusedError(RejectedError):
    def __init__(self, reply: Reply) -> None:
        super().__init__(
            f"{reply}, as the repository or the commit is gone, has moved or is closed to the token"
        )
        self.status = reply.status


class ForgeSink(HttpSink):
    settings: ForgeSettings
    default_events = ()
    needs_deep = True
    has_subgroups = False
    api_path: ClassVar[str]

    @abstractmethod
    def head(self, repository: str, branch: str, deadline: Deadline) -> Head | None:
        """`HEAD` stands for the default branch."""

    @abstractmethod
    def post_status(
        self, repository: str, origin: Origin, status: Status, deadline: Deadline
    ) -> None: ...

    @abstractmethod
    def merged_request(self, repository: str, commit: str, deadline: Deadline) -> int | None:
        """The number of the pull request that brought the commit in, if one did."""

    @abstractmethod
    def repository_route(self, repository: str) -> str: ...

    @abstractmethod
    def comments_route(self, request: int) -> str: ...

    @abstractmethod
    def edit_route(self, request: int, comment: int) -> tuple[str, str]:
        """The method and the route."""

    def credentials(self, repository: str, deadline: Deadline) -> dict[str, str]:
        """The headers for a request about this repository, if one token does not serve for all."""
        return {}

    @property
    def web_url(self) -> str:
        """People give the address of the API as often as that of the site."""
        return self.settings.url.removesuffix(self.api_path)

    @property
    def api_url(self) -> str:
        return self.web_url + self.api_path

    @cached_property
    def blaming(self) -> Blaming:
        settings = self.settings
        allowed = Repositories(plain_url(self.web_url), settings.repositories, self.has_subgroups)
        return Blaming(allowed, settings.status, settings.comment)

    def route(self) -> Route:
        return dataclasses.replace(super().route(), forge=self.blaming)

    def prepare(self, deadline: Deadline) -> None:
        self.endpoint = Endpoint(
            Secret("url", "plain", self.api_url),
            deadline,
            timeout=self.settings.timeout,
            proxy=self.proxy,
            ca_file=self.settings.ca_file,
            max_reply_bytes=MAX_REPLY_BYTES,
        )
        if self.settings.token:
            self.endpoint.add_header("Authorization", self.settings.token, deadline, "Bearer ")

    def call(
        self,
        method: str,
        repository: str,
        route: str,
        deadline: Deadline,
        *,
        body: Mapping[str, object] | None = None,
        query: Mapping[str, object] | None = None,
    ) -> Reply:
        """One request about a repository."""
        encoded = msgspec.json.encode(body) if body else None
        headers, path = self.credentials(repository, deadline), self.repository_route(repository)
        return self.checked(
            self.endpoint.request(encoded, deadline, headers, method, path + route, query)
        )

    def checked(self, reply: Reply) -> Reply:
        if reply.status in _OF_ONE_REPOSITORY:
            raise RefusedError(reply)
        reply.check_from(self.settings.type)
        return reply

    def decoded(self, reply: Reply, wanted: type[T]) -> T:
        try:
            return msgspec.json.decode(reply.body, type=wanted)
        except ValueError:
            raise ReporterError(f"{reply}, but not as {self.settings.type} does") from None

    def test_access(self, deadline: Deadline) -> str:
        reply = self.endpoint.request(None, deadline, method="GET", path="/user")
        # A token with the least rights may not read its own user, but a bad one gets 401.
        if reply.status != 403:
            reply.check_from(self.settings.type)
        return "accepts the token; nothing was posted, as that needs a commit"

    def completed(
        self, scan: Scan, stored: StoredState, deadline: Deadline
    ) -> tuple[Scan, ReporterError | None]:
        if self.is_shadow:
            return scan, None
        record = stored.sinks.get(self.name) or stored.sinks.get(self.settings.renamed_from or "")
        blames = record.blames if record else []
        return with_heads(scan, self.name, blames, self.blaming, self._head, deadline)

    def _head(self, repository: str, branch: str, deadline: Deadline) -> Head | None:
        self.open(deadline)
        return self.head(repository, branch, deadline)

    def parcels(self, outbox: Outbox) -> Iterator[Parcel]:
        for event in outbox.commits:
            origin = event.blames[0].origin
            repository = str(self.blaming.repositories.path_of(origin.url))
            if event.post == COMMENT:
                preview = comment_of(event, self.guides)
                send: _Send = partial(self._comment, repository, event, preview)
            else:
                status = status_of(event, self.guides)
                preview = (
                    f"{event.type} at {origin.commit[:7]}: {status.context}: {status.description}"
                )
                send = partial(self.post_status, repository, origin, status)
            yield Parcel([event], preview, partial(_naming_the_object, event.subject, send))

    def _comment(self, repository: str, event: CommitEvent, text: str, deadline: Deadline) -> str:
        """Writes or edits the comment, and returns what it is known by."""
        comment: int | None
        if event.posts.comment:
            request, comment = map(int, event.posts.comment.split("/"))
        elif found := self.merged_request(repository, event.blames[0].origin.commit, deadline):
            request = found
            comment = self._own_comment(repository, request, marker(event.posts.cluster), deadline)
        else:
            return NO_COMMENT
        method, route = (
            self.edit_route(request, comment) if comment else ("POST", self.comments_route(request))
        )
        try:
            reply = self.call(method, repository, route, deadline, body={"body": text})
        except RefusedError as refusal:
            # Someone who has deleted the comment does not want it back.
            if comment and refusal.status == 404:
                return NO_COMMENT
            raise
        return f"{request}/{self.decoded(reply, Comment).id}"

    def _own_comment(
        self, repository: str, request: int, mark: str, deadline: Deadline
    ) -> int | None:
        route, seen = self.comments_route(request), set[int]()
        for page in range(1, MOST_PAGES + 1):
            query = {"per_page": COMMENTS_A_PAGE, "page": page}
            reply = self.call("GET", repository, route, deadline, query=query)
            # Gitea has no pages here, and gives the same list each time.
            comments = [one for one in self.decoded(reply, list[Comment]) if one.id not in seen]
            ours = next((one.id for one in comments if (one.body or "").startswith(mark)), None)
            if ours or len(comments) < COMMENTS_A_PAGE:
                return ours
            seen.update(one.id for one in comments)
        return None


def _naming_the_object(subject: str, send: _Send, deadline: Deadline) -> str | None:
    """No log may name a repository, so an error names an object that deploys from it."""
    try:
        return send(deadline)
    except RejectedError as error:
        raise RejectedError(f"{subject}: {error}") from None
