"""A real Gitea on loopback, with one user, who owns the public repository `acme/shop`."""

import base64
import os
import subprocess
from itertools import count

import urllib3

from tests.support.tools import free_port, program, wait_until

CONFIG = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
[security]
INSTALL_LOCK = true
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
"""
REPOSITORY = "/repos/acme/shop"


class Gitea:
    def __init__(self, folder):
        self.folder, port = folder, free_port()
        self.url = f"http://127.0.0.1:{port}"
        (folder / "app.ini").write_text(CONFIG.format(port=port, folder=folder))
        self._command = [program("gitea"), "--work-path", folder, "--config", folder / "app.ini"]
        self._environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        self._branches = count()

    def __enter__(self):
        self._run("migrate")
        account = ["--username=acme", "--email=acme@example.test", "--random-password"]
        self._run("admin", "user", "create", *account, "--must-change-password=false")
        self._own_token = self.token("all")
        with (self.folder / "gitea.log").open("w") as log:
            self._process = subprocess.Popen(
                [*self._command, "web"], stdout=log, stderr=log, env=self._environment
            )
        try:
            wait_until(self._answers, 120)
            self.call("POST", "/user/repos", {"name": "shop", "auto_init": True})
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def token(self, scopes):
        flags = ["--username=acme", f"--token-name={scopes}", f"--scopes={scopes}", "--raw"]
        return self._run("admin", "user", "generate-access-token", *flags).split()[-1]

    def call(self, method, route, body=None):
        reply = self._request(method, route, body)
        assert reply.status < 300, reply.data
        return reply.json() if reply.data else None

    def push(self, path, text, **branches):
        """Commits one file, and returns the commit's id."""
        route = f"{REPOSITORY}/contents/{path}"
        body = {"content": base64.b64encode(text.encode()).decode(), **branches}
        if (present := self._request("GET", route)).status == 200:
            return self.call("PUT", route, body | {"sha": present.json()["sha"]})["commit"]["sha"]
        return self.call("POST", route, body)["commit"]["sha"]

    def merge(self, path, text):
        """Changes one file by a pull request. Returns its number and the commit that merged it."""
        branch = f"change-{next(self._branches)}"
        self.push(path, text, new_branch=branch)
        proposal = {"head": branch, "base": "main", "title": "Change"}
        route = f"{REPOSITORY}/pulls/{self.call('POST', f'{REPOSITORY}/pulls', proposal)['number']}"
        # Gitea refuses until it has found that there is no conflict.
        wait_until(lambda: self._request("POST", f"{route}/merge", {"Do": "merge"}).status == 200)
        request = self.call("GET", route)
        return request["number"], request["merge_commit_sha"]

    def statuses(self, commit):
        return self.call("GET", f"{REPOSITORY}/statuses/{commit}")

    def comments(self, request):
        return [one["body"] for one in self.call("GET", f"{REPOSITORY}/issues/{request}/comments")]

    def _request(self, method, route, body=None):
        headers = {"Authorization": f"token {self._own_token}"}
        url = f"{self.url}/api/v1{route}"
        return urllib3.request(method, url, json=body, headers=headers, retries=False, timeout=60)

    def _answers(self):
        assert self._process.poll() is None, f"see {self.folder}"
        try:
            return self._request("GET", "/version").status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def _run(self, *arguments):
        return subprocess.check_output(
            [*self._command, *arguments], env=self._environment, text=True
        )
