"""Stand-ins for GitHub and GitLab, which enforce the limits that those services document."""

import json
import re
import time
from collections import defaultdict
from itertools import count
from urllib.parse import parse_qsl, unquote, urlsplit

import jwt

from reporter.rules.times import format_time
from tests.support.receiver import Receiver, answer


def reply(status, body=None, **headers):
    return answer(status, json.dumps({"message": "CANARY"} if body is None else body), **headers)


class Forge(Receiver):
    TOKEN = "CANARY-forge-token"

    def __init__(self):
        super().__init__()
        self.url = self.origin
        self.commits = defaultdict(dict)
        """By repository and commit, when it was committed."""
        self.heads, self.merged, self.refused = {}, {}, {}
        self.statuses = defaultdict(list)
        self.comments = defaultdict(dict)
        """By repository and pull request, then by id."""
        self._ids = count(100)

    def merge(self, commit, at, *, request=None, repository="acme/shop", branch="main"):
        self.commits[repository][commit] = at
        self.heads[repository, branch] = commit
        self.merged[repository, commit] = request

    def states(self, commit):
        """The newest state of each context, by the end of its name."""
        return {one["context"].rpartition("/")[2]: one["state"] for one in self.statuses[commit]}

    def comment(self, request, repository="acme/shop"):
        [text] = self.comments[repository, request].values()
        return text

    def accept(self, request):
        url = urlsplit(request.path)
        query, body = dict(parse_qsl(url.query)), request.json() if request.body else {}
        if not self.is_authorised(request, url.path):
            return reply(401)
        if url.path == f"{self.API}/user":
            return reply(200, {})
        found = re.fullmatch(self.API + self.REPOSITORY + "(/.*)", url.path)
        repository = unquote(found[1]) if found else None
        if repository not in self.commits or repository in self.refused:
            return reply(self.refused.get(repository, 404))
        for (method, route), serve in self.routes().items():
            if method == request.method and (parts := re.fullmatch(route, found[2])):
                return serve(repository, query | body, *parts.groups())
        return reply(404)

    def is_authorised(self, request, path):
        return request.headers.get("authorization") == f"Bearer {self.TOKEN}"

    def list_comments(self, repository, given, request):
        size, page = min(int(given.get("per_page", 20)), 100), int(given.get("page", 1))
        every = [
            {"id": n, "body": text} for n, text in self.comments[repository, int(request)].items()
        ]
        return reply(200, every[(page - 1) * size : page * size])

    def add_comment(self, repository, given, request):
        if not 0 < len(given["body"]) <= self.COMMENT_CHARS:
            return reply(self.INVALID)
        self.comments[repository, int(request)][number := next(self._ids)] = given["body"]
        return reply(201, {"id": number})

    def edit_comment(self, repository, given, number):
        if not 0 < len(given["body"]) <= self.COMMENT_CHARS:
            return reply(self.INVALID)
        for (name, _), comments in self.comments.items():
            if name == repository and int(number) in comments:
                comments[int(number)] = given["body"]
                return reply(200, {"id": int(number)})
        return reply(404)


class GitHub(Forge):
    API, REPOSITORY = "/api/v3", "/repos/([^/]+/[^/]+)"
    COMMENT_CHARS, INVALID, WRITES_A_MINUTE = 65_536, 422, 80

    def __init__(self):
        super().__init__()
        self.app_key = None
        self.writes = []

    def routes(self):
        return {
            ("GET", "/commits"): self.list_commits,
            ("POST", r"/statuses/(\w+)"): self.add_status,
            ("GET", r"/commits/(\w+)/pulls"): self.list_pulls,
            ("GET", r"/issues/(\d+)/comments"): self.list_comments,
            ("POST", r"/issues/(\d+)/comments"): self.add_comment,
            ("PATCH", r"/issues/comments/(\d+)"): self.edit_comment,
        }

    def accept(self, request):
        if re.search(r"/installation$|/access_tokens$|/app$", request.path):
            return self.serve_the_app(request)
        if request.method != "GET":
            self.writes = [then for then in self.writes if time.monotonic() - then < 60]
            if len(self.writes) >= self.WRITES_A_MINUTE:
                limited = {"message": "You have exceeded a secondary rate limit."}
                return reply(403, limited, Retry_After=60)
            self.writes.append(time.monotonic())
        return super().accept(request)

    def serve_the_app(self, request):
        signed = request.headers["authorization"].removeprefix("Bearer ")
        try:
            claims = jwt.decode(signed, self.app_key, algorithms=["RS256"], issuer="42")
        except jwt.PyJWTError:
            return reply(401)
        if claims["exp"] - time.time() > 600:
            return reply(401)
        return (
            reply(201, {"token": self.TOKEN}) if request.method == "POST" else reply(200, {"id": 7})
        )

    def list_commits(self, repository, given):
        if not (head := self.heads.get((repository, given.get("sha", "main")))):
            return reply(404)
        date = format_time(self.commits[repository][head])
        return reply(200, [{"sha": head, "commit": {"committer": {"date": date}}}])

    def add_status(self, repository, given, commit):
        same = [one for one in self.statuses[commit] if one["context"] == given["context"]]
        is_valid = given["state"] in ("pending", "success", "failure", "error")
        is_valid &= len(given["description"]) <= 140 and len(given["context"]) <= 255
        if not is_valid or len(same) >= 1000 or commit not in self.commits[repository]:
            return reply(422)
        self.statuses[commit].append(given)
        return reply(201, {})

    def list_pulls(self, repository, given, commit):
        if commit not in self.commits[repository]:
            return reply(422)
        merged = [
            {"number": n, "merged_at": "then"} for n in [self.merged[repository, commit]] if n
        ]
        return reply(200, [{"number": 99, "merged_at": None}, *merged])


class GitLab(Forge):
    API, REPOSITORY = "/api/v4", "/projects/([^/]+)"
    COMMENT_CHARS, INVALID = 1_000_000, 400

    def routes(self):
        return {
            ("GET", "/repository/commits"): self.list_commits,
            ("POST", r"/statuses/(\w+)"): self.add_status,
            ("GET", r"/repository/commits/(\w+)/merge_requests"): self.list_requests,
            ("GET", r"/merge_requests/(\d+)/notes"): self.list_comments,
            ("POST", r"/merge_requests/(\d+)/notes"): self.add_comment,
            ("PUT", r"/merge_requests/\d+/notes/(\d+)"): self.edit_comment,
        }

    def list_commits(self, repository, given):
        if not (head := self.heads.get((repository, given.get("ref_name", "main")))):
            return reply(200, [])
        date = format_time(self.commits[repository][head])
        return reply(200, [{"id": head, "committed_date": date}])

    def add_status(self, repository, given, commit):
        if commit not in self.commits[repository]:
            return reply(404)
        is_known = given["state"] in ("pending", "running", "success", "failed", "canceled")
        if not is_known or any(len(value) > 255 for value in given.values()):
            return reply(400)
        state = given["state"].replace("failed", "failure")
        self.statuses[commit].append(given | {"context": given["name"], "state": state})
        return reply(201, {})

    def list_requests(self, repository, given, commit):
        if commit not in self.commits[repository]:
            return reply(404)
        merged = [{"iid": n, "state": "merged"} for n in [self.merged[repository, commit]] if n]
        return reply(200, [{"iid": 99, "state": "opened"}, *merged])
