"""Does the kubelet's part for an admitted Pod, with a local process in place of a container."""

import base64
import re
import subprocess
import sys

from tests.support.tools import wait_until

ACCOUNT_MOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


def admitted_pod(plane, namespace, selector):
    path = f"/api/v1/namespaces/{namespace}/pods?labelSelector={selector}"
    return wait_until(lambda: plane.call("GET", path)["items"], 30)[0]


def pod_of_new_job(plane, namespace, cronjob, job):
    plane.kubectl("create", "job", "-n", namespace, f"--from=cronjob/{cronjob}", job)
    return admitted_pod(plane, namespace, f"job-name={job}")


class LocalPod:
    """Mounts land under `root`, and every mention of a mount's path is moved along with it."""

    def __init__(self, plane, pod, root):
        self._plane, self._pod, self._root = plane, pod, root
        self._namespace = pod["metadata"]["namespace"]
        self._api = f"/api/v1/namespaces/{self._namespace}"
        (self._container,) = pod["spec"]["containers"]
        volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
        self._mounts = {
            mount["mountPath"]: volumes[mount["name"]]
            for mount in self._container["volumeMounts"]
            if "emptyDir" not in volumes[mount["name"]]
        }

    def token(self):
        account = self._pod["spec"]["serviceAccountName"]
        bound = {"apiVersion": "v1", "kind": "Pod", "name": self._pod["metadata"]["name"]}
        path = f"{self._api}/serviceaccounts/{account}/token"
        reply = self._plane.call("POST", path, {"spec": {"boundObjectRef": bound}})
        return reply["status"]["token"]

    def start(self):
        for path, volume in self._mounts.items():
            folder = self._root / path.lstrip("/")
            folder.mkdir(parents=True, exist_ok=True)
            for name, text in self._files(volume).items():
                (folder / name).write_text(self._moved(text))
        assert "command" not in self._container, "only the image's own entrypoint is played here"
        return subprocess.Popen(
            [sys.executable, "-m", "reporter", *map(self._moved, self._container["args"])],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=self._environment(),
            cwd=self._root,
        )

    def _moved(self, text):
        paths = "|".join(map(re.escape, self._mounts))
        return re.sub(paths, lambda found: f"{self._root}{found[0]}", text)

    def _environment(self):
        variables = {
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(self._plane.port),
            "DRIFT_REPORTER_SERVICE_ACCOUNT_DIR": f"{self._root}{ACCOUNT_MOUNT}",
            "AWS_EC2_METADATA_DISABLED": "true",
            "HOME": str(self._root),
        }
        for source in self._container.get("envFrom", ()):
            variables |= self._secret(source["secretRef"]["name"])
        return variables | {
            one["name"]: self._moved(one["value"]) for one in self._container["env"]
        }

    def _secret(self, name):
        data = self._plane.call("GET", f"{self._api}/secrets/{name}")["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def _files(self, volume):
        if "projected" in volume:
            parts = map(self._files, volume["projected"]["sources"])
            return {name: text for part in parts for name, text in part.items()}
        if "secret" in volume:
            return self._secret(volume["secret"]["secretName"])
        if "serviceAccountToken" in volume:
            return {volume["serviceAccountToken"]["path"]: self.token()}
        if "downwardAPI" in volume:
            (item,) = volume["downwardAPI"]["items"]
            assert item["fieldRef"]["fieldPath"] == "metadata.namespace"
            return {item["path"]: self._namespace}
        path = f"{self._api}/configmaps/{volume['configMap']['name']}"
        wait_until(lambda: self._plane.request("GET", path).status == 200, 10)
        return self._plane.call("GET", path)["data"]
