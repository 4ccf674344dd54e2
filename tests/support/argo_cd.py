"""A real Argo CD on loopback: Redis, the repo-server, the controller and a local Git repository.

    with ArgoCd(control_plane, folder) as argo:
        argo.commit({"shop/all.yaml": [manifest]})
        argo.create_app("shop")
        argo.sync("shop")
        argo.wait_for("shop", lambda app: app["status"]["sync"]["status"] == "Synced")

The controller acts on every Application in its namespace, so give it a control plane of its own.
"""

import base64
import json
import os
import secrets
import socket
import subprocess
import time
from pathlib import Path

import yaml

from tests.support.tools import free_port, program, wait_until

NAMESPACE = "argocd"
DEADLINE_SECONDS = 240
_REFRESH = "argocd.argoproj.io/refresh"
_SCRATCH_VARIABLES = (
    "HOME",
    "TMPDIR",
    "ARGOCD_GNUPGHOME",
    "ARGOCD_PLUGINSOCKFILEPATH",
    "ARGOCD_SSH_DATA_PATH",
    "ARGOCD_TLS_DATA_PATH",
)


class ArgoCd:
    def __init__(self, cluster, folder, *, settings=None, resync_seconds=10):
        """`settings` go into argocd-cm. With `resync_seconds=0` nothing is compared on a timer."""
        self.cluster, self.folder = cluster, folder
        self.repository = folder / "repository"
        self.revision = None
        self.processes = {}
        self._settings, self._resync_seconds = settings or {}, resync_seconds
        self._environment = {
            "PATH": f"{Path(program('argocd')).parent}{os.pathsep}{os.environ['PATH']}",
            "KUBECONFIG": str(cluster.kubeconfig),
            "ARGOCD_FAKE_IN_CLUSTER": "true",
            "ARGOCD_GPG_ENABLED": "false",
            "ARGOCD_REPO_ERROR_GRACE_PERIOD_SECONDS": "1s",
            # Collecting garbage only near this limit saves a third of the controller's CPU.
            "GOGC": "off",
            "GOMEMLIMIT": "1GiB",
        } | {name: str(folder / name.lower()) for name in _SCRATCH_VARIABLES}

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in self.processes.values():
            process.kill()
            process.wait()

    def commit(self, files):
        """Each file is text, a list of manifests, or None to delete it. Returns the commit's id."""
        for name, content in files.items():
            path = self.repository / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_text(content if isinstance(content, str) else _as_yaml(content))
        self._git("add", "--all")
        self._git("commit", "--allow-empty", "--message=Change")
        self.revision = self._git("rev-parse", "HEAD")
        return self.revision

    def create_app(self, name, *, path=None, namespace=None, annotations=None, **spec):
        """An app that deploys the folder `path` to `namespace`. Both default to its name."""
        self.cluster.ensure_namespace(namespace or name)
        source = {"repoURL": self.repository.as_uri(), "path": path or name}
        spec = {
            "project": "default",
            "source": source | {"targetRevision": "main"},
            "destination": {"server": self.cluster.url, "namespace": namespace or name},
        } | spec
        self.cluster.create(_argo_object("Application", name, spec, annotations))

    def app(self, name):
        return self.cluster.call("GET", self.cluster.path_of("Application", NAMESPACE, name))

    def patch_app(self, name, change):
        self.cluster.patch("Application", NAMESPACE, name, change)

    def wait_for(self, name, condition, seconds=DEADLINE_SECONDS):
        """Returns the app once `condition` holds for it. A field not yet written means not yet."""
        give_up = time.monotonic() + seconds
        while True:
            app = self.app(name)
            try:
                if condition(app):
                    return app
            except KeyError:
                pass
            assert time.monotonic() < give_up, f"still waiting for {name}: {app.get('status')}"
            time.sleep(0.2)

    def refresh(self, *names):
        """Has each app compared with the newest commit, and waits until it is."""
        for name in names:
            self.patch_app(name, {"metadata": {"annotations": {_REFRESH: "normal"}}})
        for name in names:
            self.wait_for(name, lambda app: _REFRESH not in app["metadata"].get("annotations", {}))

    def start_sync(self, name, *, prune=False):
        """Asks for a sync of the newest commit, with the app's options, as the CLI does."""
        options = self.app(name)["spec"].get("syncPolicy", {}).get("syncOptions", [])
        sync = {"revision": self.revision, "prune": prune, "syncOptions": options}
        self.patch_app(name, {"operation": {"initiatedBy": {"username": "test"}, "sync": sync}})

    def sync(self, *names, prune=False):
        """Syncs each app by hand and waits for the end, whether it succeeds or fails."""
        for name in names:
            self.start_sync(name, prune=prune)
        for name in names:
            self.wait_for(name, lambda app: "operation" not in app)

    def _start(self):
        for name in _SCRATCH_VARIABLES:
            Path(self._environment[name]).mkdir(parents=True)
        self.repository.mkdir()
        self._git("init", "--initial-branch=main")
        self.commit({})
        self._configure()
        redis, repo_server = free_port(), free_port()
        self._spawn("redis-server", "--bind", "127.0.0.1", "--port", redis, "--save", "")
        self._spawn(
            "argocd-repo-server",
            "--address=127.0.0.1",
            f"--port={repo_server}",
            "--metrics-address=127.0.0.1",
            f"--metrics-port={free_port()}",
            f"--redis=127.0.0.1:{redis}",
            "--revision-cache-expiration=1s",
        )
        wait_until(lambda: self._listens(redis) and self._listens(repo_server), DEADLINE_SECONDS)
        self._spawn(
            "argocd-application-controller",
            f"--namespace={NAMESPACE}",
            f"--redis=127.0.0.1:{redis}",
            f"--repo-server=127.0.0.1:{repo_server}",
            # The one exception to loopback: the controller serves its read-only metrics on every
            # interface, has no flag for the address, and exits if it cannot listen.
            f"--metrics-port={free_port()}",
            f"--app-resync={self._resync_seconds}",
            "--app-resync-jitter=0",
        )

    def _configure(self):
        cluster = self.cluster
        if not (cluster.serves("Application") and cluster.serves("AppProject")):
            cluster.install_crds(["Application", "AppProject"])
        cluster.ensure_namespace(NAMESPACE)
        ours = {"app.kubernetes.io/part-of": "argocd"}
        tls = {"caData": base64.b64encode(cluster.ca_file.read_bytes()).decode()}
        access = json.dumps({"bearerToken": cluster.admin_token, "tlsClientConfig": tls})
        self._store(
            "configmaps",
            "argocd-cm",
            ours,
            data={"cluster.inClusterEnabled": "false"} | self._settings,
        )
        self._store(
            "secrets", "argocd-secret", ours, stringData={"server.secretkey": secrets.token_hex()}
        )
        self._store(
            "secrets",
            "loopback",
            {"argocd.argoproj.io/secret-type": "cluster"},
            stringData={"name": "loopback", "server": cluster.url, "config": access},
        )
        project = {
            "sourceRepos": ["*"],
            "destinations": [{"server": cluster.url, "namespace": "*"}],
            "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        }
        cluster.create(_argo_object("AppProject", "default", project))

    def _store(self, plural, name, labels, **fields):
        body = {"metadata": {"name": name, "labels": labels}} | fields
        self.cluster.call("POST", f"/api/v1/namespaces/{NAMESPACE}/{plural}", body)

    def _spawn(self, name, *flags):
        # Argo CD is one binary, which this variable turns into each of its servers.
        binary = program("argocd" if name.startswith("argocd") else name)
        environment = self._environment | {"ARGOCD_BINARY_NAME": name}
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                [binary, *map(str, flags)], stdout=log, stderr=log, env=environment, cwd=self.folder
            )

    def _listens(self, port):
        assert all(p.poll() is None for p in self.processes.values()), f"see {self.folder}"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def _git(self, *arguments):
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
        command = [program("git"), "-C", self.repository, *author, *arguments]
        return subprocess.check_output(command, env=self._environment, text=True).strip()


def _argo_object(kind, name, spec, annotations=None):
    metadata = {"name": name, "namespace": NAMESPACE, "annotations": annotations or {}}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}


def _as_yaml(manifests):
    # The round trip keeps shared values from being written as anchors.
    return yaml.safe_dump_all(json.loads(json.dumps(list(manifests))))
