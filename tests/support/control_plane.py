"""A real etcd and kube-apiserver on loopback."""

import contextlib
import json
import secrets
import subprocess

import urllib3
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.tools import free_port, program, upstream_data, wait_until

RESOURCES = {
    "Application": ("argoproj.io/v1alpha1", "applications"),
    "AppProject": ("argoproj.io/v1alpha1", "appprojects"),
    "ApplicationSet": ("argoproj.io/v1alpha1", "applicationsets"),
    "Kustomization": ("kustomize.toolkit.fluxcd.io/v1", "kustomizations"),
    "HelmRelease": ("helm.toolkit.fluxcd.io/v2", "helmreleases"),
    "GitRepository": ("source.toolkit.fluxcd.io/v1", "gitrepositories"),
    "OCIRepository": ("source.toolkit.fluxcd.io/v1", "ocirepositories"),
    "Bucket": ("source.toolkit.fluxcd.io/v1", "buckets"),
    "HelmRepository": ("source.toolkit.fluxcd.io/v1", "helmrepositories"),
    "HelmChart": ("source.toolkit.fluxcd.io/v1", "helmcharts"),
    "ExternalArtifact": ("source.toolkit.fluxcd.io/v1", "externalartifacts"),
}
STATUS_INLINE = {"Application", "AppProject"}


def crd(kind):
    return crd_of(kind, *RESOURCES[kind])


def crd_of(kind, api_version, plural, scope="Namespaced"):
    """The upstream CRD if it is at hand, else a minimal one."""
    group, version = api_version.split("/")
    for folder in filter(None, map(upstream_data, ("crds", "more-crds"))):
        if (path := folder / f"{group}_{plural}.yaml").exists():
            return path.read_text()
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "schema": {
            "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        },
        "subresources": {} if kind in STATUS_INLINE else {"status": {}},
    }
    return yaml.safe_dump(
        {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.{group}"},
            "spec": {
                "group": group,
                "scope": scope,
                "names": {"kind": kind, "plural": plural},
                "versions": [served],
            },
        }
    )


class ControlPlane:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.ca_file = folder / "certs" / "apiserver.crt"
        self.signing_key = folder / "service-accounts.key"
        self.admin_token = secrets.token_hex(16)
        self.kubeconfig = self.write_kubeconfig("admin", self.admin_token)
        self._processes = []
        self.servers = {}
        """The latest process of each program."""
        self._namespaces = set()
        self._touched = set()

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in reversed(self._processes):
            process.kill()
            process.wait()

    def spawn(self, name, *flags):
        with (self.folder / f"{name}.log").open("w") as output:
            process = subprocess.Popen([program(name), *flags], stdout=output, stderr=output)
        self._processes.append(process)
        self.servers[name] = process
        return process

    def restart(self, name, meanwhile=lambda: None):
        process = self.servers[name]
        # etcd runs without fsync, and writes everything out only when it is asked to stop.
        process.terminate() if name == "etcd" else process.kill()
        process.wait()
        self._processes.remove(process)
        meanwhile()
        self.spawn(name, *process.args[1:])
        wait_until(self._ready, 120)

    def _start(self):
        key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
        self.signing_key.write_bytes(
            key.private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.TraditionalOpenSSL,
                serialization.NoEncryption(),
            )
        )
        tokens = self.folder / "tokens.csv"
        tokens.write_text(f"{self.admin_token},admin,1,system:masters\n")
        client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.spawn(
            "etcd",
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
        )
        self.spawn(
            "kube-apiserver",
            f"--etcd-servers={client}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--cert-dir={self.ca_file.parent}",
            f"--service-account-key-file={self.signing_key}",
            f"--service-account-signing-key-file={self.signing_key}",
            f"--service-account-issuer={self.url}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.96.0.0/16",
        )
        wait_until(self._ready, 120)

    def _ready(self):
        assert all(process.poll() is None for process in self._processes), f"see {self.folder}"
        with contextlib.suppress(urllib3.exceptions.HTTPError, OSError):
            self.http = urllib3.PoolManager(ca_certs=str(self.ca_file), retries=False, maxsize=8)
            return self.request("GET", "/readyz").status == 200
        return False

    def write_kubeconfig(self, name, token, *, server=None, user=None):
        """A kubeconfig whose context is `test`."""
        path = self.folder / f"{name}.kubeconfig"
        cluster = {"server": server or self.url, "certificate-authority": str(self.ca_file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user or {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }
        path.write_text(yaml.safe_dump(config))
        path.chmod(0o600)
        return path

    def request(self, method, path, body=None, *, content_type="application/json", token=None):
        headers = {"Authorization": f"Bearer {token or self.admin_token}"}
        return self.http.request(
            method,
            self.url + path,
            body=None if body is None else json.dumps(body),
            headers=headers | {"Content-Type": content_type},
            timeout=120,
        )

    def call(self, method, path, body=None, **options):
        response = self.request(method, path, body, **options)
        assert response.status < 300, response.data
        return response.json()

    def kubectl(self, *arguments, stdin=None, check=True):
        command = [program("kubectl"), f"--kubeconfig={self.kubeconfig}"]
        command += [f"--cache-dir={self.folder / 'cache'}", *map(str, arguments)]
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=180)
        assert not check or result.returncode == 0, result.stderr
        return result

    def install_crds(self, kinds=RESOURCES):
        self.kubectl("apply", "--server-side", "-f-", stdin="\n---\n".join(map(crd, kinds)))
        for kind in kinds:
            wait_until(lambda kind=kind: self.serves(kind))

    def serves(self, kind):
        return self.serves_resource(*RESOURCES[kind])

    def serves_resource(self, api_version, plural):
        discovery = self.request("GET", f"/apis/{api_version}")
        return discovery.status == 200 and f'"{plural}"'.encode() in discovery.data

    def ensure_namespace(self, name):
        if name not in self._namespaces:
            reply = self.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
            assert reply.status in (201, 409), reply.data
            self._namespaces.add(name)

    def service_account_token(self, namespace, name):
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token"
        return self.call("POST", path, {"spec": {"expirationSeconds": 7200}})["status"]["token"]

    def path_of(self, kind, namespace, name=""):
        api_version, plural = RESOURCES[kind]
        return f"/apis/{api_version}/namespaces/{namespace}/{plural}/{name}".rstrip("/")

    def create(self, *objects):
        """Create Argo CD or Flux objects, status included."""
        for wanted in objects:
            kind, namespace = wanted["kind"], wanted["metadata"]["namespace"]
            self.ensure_namespace(namespace)
            self._touched.add((kind, namespace))
            stored = self.call("POST", self.path_of(kind, namespace), wanted)
            if kind not in STATUS_INLINE and "status" in wanted:
                path = self.path_of(kind, namespace, wanted["metadata"]["name"])
                self.call("PUT", f"{path}/status", stored | {"status": wanted["status"]})

    def patch(self, kind, namespace, name, change):
        path = self.path_of(kind, namespace, name)
        if "status" in change and kind not in STATUS_INLINE:
            path += "/status"
        self.call("PATCH", path, change, content_type="application/merge-patch+json")

    def delete_created(self):
        while self._touched:
            self.request("DELETE", self.path_of(*self._touched.pop()))
